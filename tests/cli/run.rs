//! `func run`, with real processes that need no packages.

use std::net::{TcpListener, TcpStream};
use std::thread::sleep;
use std::time::{Duration, Instant};

use func_tests::{LocalRun, TestContext, http_get};
use serde_json::{Value, json};

/// Answers with its variables, and at `/other` with the port of a child that ignores SIGTERM.
const SERVER: &str = r#"
const { spawn } = require('node:child_process');
const stubborn = `process.on('SIGTERM', () => {});
  const server = require('node:net').createServer().listen(0, '127.0.0.1', () => process.send(server.address().port));`;
const serve = (other) => require('node:http').createServer((request, response) => {
  response.statusCode = process.env.UNREADY ? 503 : 200;
  response.end(JSON.stringify(request.url === '/other' ? other : process.env));
}).listen({ port: process.env.FUNC_PORT });
process.on('SIGTERM', () => { console.log('winding down'); process.exit(); });
if (process.env.QUIT) { console.error('giving up'); process.exit(3); }
if (process.env.CHILD) spawn('node', ['-e', stubborn], { stdio: [0, 1, 2, 'ipc'] }).on('message', serve);
else serve();
"#;

/// A Node function that needs nothing installed.
fn bare(settings: &str) -> TestContext {
    let t = TestContext::new();
    t.write_function(settings);
    t.edit("func.yaml", "runtime: go", "runtime: node");
    t.write("server.js", SERVER);
    t.write("package.json", r#"{"scripts": {"start": "node server.js"}}"#);
    t.write("node_modules/.package-lock.json", "{}");
    t
}

fn answer(url: &str) -> Value {
    serde_json::from_str(&http_get(url).unwrap()).unwrap()
}

#[track_caller]
fn await_closed(address: &str) {
    let start = Instant::now();
    while TcpStream::connect(address).is_ok() {
        assert!(start.elapsed() < Duration::from_secs(60), "{address} is still open");
        sleep(Duration::from_millis(50));
    }
}

#[test]
fn variables_come_from_the_settings_the_files_and_the_flags() {
    let t = bare(
        "run:\n  envs:\n  - {name: A, value: yaml}\n  - {name: B, value: yaml}\n  - {name: C, value: yaml}\n  \
         - {name: GONE, value: yaml}\n  - {name: MINE, value: '{{ env:OUTER }}'}\n  \
         - {name: KEY, value: '{{ secret:db:key }}'}\n  - {value: '{{ configMap:all }}'}\n\
         deploy:\n  envs:\n  - {name: A, value: cluster}\n",
    );
    t.write(".env", "\u{feff}# mine\r\nB=file\r\nexport C=file\r\nKEY=\"s3 cret\"\r\nFUNC_PORT=1\r\n");
    let before = t.read("func.yaml");
    let run = LocalRun::start(t.func("run --env-file .env -e C=flag -e GONE-").env("OUTER", "outer"));
    let seen = answer(&run.url);
    let seen = ["A", "B", "C", "GONE", "MINE", "KEY"].map(|name| &seen[name]);
    assert_eq!(json!(seen), json!(["yaml", "file", "flag", null, "outer", "s3 cret"]));
    let ended = run.func.interrupt().says("winding down").says("ConfigMap `all` is not read");
    assert_eq!((ended.code, ended.json()["host"].as_str(), t.read("func.yaml")), (0, Some("127.0.0.1"), before));

    let attempt = |flags: &str| t.func("run --json --address 127.0.0.1:0").args(flags).fails();
    assert_eq!(
        attempt("").says("ConfigMap `all` cannot be read").says("--env-file").error_code(),
        "variable_unresolved"
    );
    attempt("--env-file .env").says("needs MINE, and $OUTER is not set");
    t.write(".env", "A=1\nhunter2\n");
    assert!(!attempt("--env-file .env").says(".env:2").to_string().contains("hunter2"));
}

#[test]
fn no_child_outlives_func_however_it_ends() {
    let t = bare("");
    for end in [func_tests::Running::interrupt, func_tests::Running::kill] {
        let run = LocalRun::start(t.func("run -e CHILD=1"));
        let other = format!("127.0.0.1:{}", answer(&format!("{}/other", run.url)));
        t.func("invoke").ok().says("FUNC_PORT");
        end(run.func);
        await_closed(&other);
        await_closed(run.url.trim_start_matches("http://"));

        // Whatever has the port now is not the function.
        let _stranger = TcpListener::bind(run.url.trim_start_matches("http://"));
        assert_eq!(t.func("invoke --target local -o json").fails().error_code(), "not_running");
    }
}

#[test]
fn a_run_that_cannot_serve_says_why() {
    let t = bare("");
    let busy = TcpListener::bind("127.0.0.1:0").unwrap();
    for (flags, code, words) in [
        (format!("--address {}", busy.local_addr().unwrap()), "address_unavailable", "it is in use"),
        ("--address 8080".into(), "address_unavailable", "127.0.0.1:8081"),
        ("-e QUIT=1".into(), "function_exited", "giving up"),
        ("-e UNREADY=1 --start-timeout 500ms".into(), "function_not_ready", "/health/readiness"),
        ("-e TYPO-".into(), "invalid_env_change", "TYPO"),
    ] {
        assert_eq!(t.func("run --json --address 127.0.0.1:0").args(flags).fails().says(words).error_code(), code);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn its_own_output_is_no_edit() {
    let t = bare("");
    let mut run =
        t.func("run --watch --json --address 127.0.0.1:0").under(["sh", "-c", r#"exec "$0" "$@" 2>output"#]).spawn();
    run.wait_for("port");
    t.edit("server.js", "giving up", "giving in");
    let start = Instant::now();
    while !t.read("output").contains("winding down") {
        assert!(start.elapsed() < Duration::from_secs(60), "it has not started over");
        sleep(Duration::from_millis(50));
    }
    run.interrupt();
    let output = t.read("output");
    assert!(output.lines().filter(|it| it.starts_with("Changed")).all(|it| it == "Changed: server.js"), "{output}");
}
