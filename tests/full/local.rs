//! `func run` of the runtimes whose packages only this tier has. The others are in the API tier.

use std::net::TcpListener;

use func_tests::{LocalRun, TestContext, await_answer};

fn check_run(language: &str, flags: &str) -> (TestContext, LocalRun) {
    let t = TestContext::new();
    t.create(language, "http");
    let run = LocalRun::start(t.func("run --offline").args(flags));
    t.func("invoke --target local").ok().says("Hello from");
    // This would fail if the function listened on every interface.
    TcpListener::bind(run.url.replace("http://127.0.0.1", "127.0.0.2")).unwrap();
    (t, run)
}

#[test]
fn node() {
    assert_eq!(check_run("node", "").1.func.interrupt().code, 0);
}

#[test]
fn typescript_starts_over_for_its_source_and_not_for_its_outputs() {
    let (t, run) = check_run("typescript", "--watch");
    t.edit("src/index.ts", "Hello from", "Again from");
    await_answer(&run.url, "Again from");
    let ended = run.func.interrupt();
    assert!(
        ended.stderr.lines().filter(|it| it.starts_with("Changed")).all(|it| it == "Changed: src/index.ts"),
        "{ended}"
    );
}

#[test]
fn quarkus() {
    assert_eq!(check_run("quarkus", "").1.func.interrupt().code, 0);
}

#[test]
fn springboot() {
    assert_eq!(check_run("springboot", "").1.func.interrupt().code, 0);
}

#[test]
fn rust() {
    // The template's dependencies are compiled only for release, so this server has none.
    const MAIN: &str = r#"use std::io::{BufRead, BufReader, Write};
    fn main() {
        let listener = std::net::TcpListener::bind(std::env::var("LISTEN_ADDRESS").unwrap()).unwrap();
        for mut stream in listener.incoming().flatten() {
            BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
            let _ = write!(stream, "HTTP/1.0 200 OK\r\n\r\nfirst {}", words::WORD);
        }
    }"#;
    let t = TestContext::new();
    t.write_function("");
    t.edit("func.yaml", "runtime: go", "runtime: rust");
    t.write("Cargo.toml", "[package]\nname = 'local'\nedition = '2024'\n[dependencies]\nwords.path = '../words'\n");
    t.write("../words/Cargo.toml", "[package]\nname = 'words'\nedition = '2024'\n");
    t.write("../words/src/lib.rs", r#"pub const WORD: &str = "old";"#);
    t.write("src/main.rs", MAIN);
    let run = LocalRun::start(t.func("run --watch"));
    await_answer(&run.url, "first");
    t.edit("src/main.rs", "first", "second");
    await_answer(&run.url, "second old");
    t.edit("../words/src/lib.rs", "old", "new");
    await_answer(&run.url, "second new");
}
