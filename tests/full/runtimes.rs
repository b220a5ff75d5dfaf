//! Node, TypeScript, Rust, Quarkus and Spring Boot: their templates as pods, and what is particular to each.

use std::time::Duration;

use func_tests::kind::POD;
use func_tests::{Cmd, FullTest};
use serde_json::{Value, json};

const DATA: &str = r#"{"word":"ping"}"#;

/// Rust's first build compiles every dependency, and the others wait for it.
const PATIENCE: Duration = Duration::from_mins(15);

const OTHER_PLATFORM: &str = if cfg!(target_arch = "aarch64") { "linux/amd64" } else { "linux/arm64" };

fn func(t: &FullTest, args: &str) -> Cmd {
    t.func(args).under("nice").deadline(PATIENCE)
}

fn created(language: &str, template: &str) -> FullTest {
    let t = FullTest::new();
    t.create(language, template);
    t
}

fn answer(t: &FullTest, dir: &str) -> Value {
    func(t, "deploy").dir(dir).ok();
    t.func(["invoke", "--data", DATA]).dir(dir).ok().json()
}

fn push(t: &FullTest) -> String {
    func(t, "build --push -o json").ok().json()["image"].as_str().unwrap().into()
}

fn check_template(language: &str, template: &str, name: &str) -> FullTest {
    let t = created(language, template);
    // Their addresses reach pods in variables that frameworks read their own port from.
    for neighbour in ["func", "quarkus-http", "server"] {
        t.kubectl(["create", "service", "clusterip", neighbour, "--tcp=80"]).ok();
    }
    let answer = answer(&t, ".");
    assert_eq!(answer["message"], format!("Hello from {name}"));
    // Some frameworks parse JSON for the function, and some do not.
    assert!(answer["received"] == DATA || answer["received"] == json!({"word": "ping"}), "{answer}");
    assert_eq!(t.ns.list(POD)[0]["status"]["containerStatuses"][0]["restartCount"], 0);
    assert_eq!(func(&t, "build -o json").ok().json()["changed"], false);
    t.func("delete").ok();
    t
}

/// An edit reaches the image, and leaves the base and the layer above it alone.
fn check_edit(t: &FullTest, file: &str) {
    let before = t.unpack(&push(t));
    t.edit(file, "Hello from", "Edited in");
    let after = t.unpack(&push(t));
    let kept = if file.ends_with(".rs") { 1 } else { 2 };
    assert_eq!(before.layers()[..kept], after.layers()[..kept]);
    let changed = before.layers().iter().zip(after.layers()).filter(|(before, after)| before != after).count();
    assert_eq!(changed, if file.ends_with("js") || file.ends_with("ts") { 1 } else { 2 }, "the source, and its binary");
}

#[test]
fn node_http() {
    check_edit(&check_template("node", "http", "Node"), "index.js");
}

#[test]
fn node_cloudevents() {
    check_template("node", "cloudevents", "Node");
}

#[test]
fn typescript_http() {
    let t = check_template("typescript", "http", "TypeScript");
    assert!(!func(&t, "build").ok().stderr.contains("build script"));
    check_edit(&t, "src/index.ts");
    let image = t.unpack(&push(&t));
    assert!(image.read("func/build/index.js").contains("Edited in"));
    assert!(image.has("func/node_modules/fastify") && !image.has("func/node_modules/typescript"));

    t.edit("src/index.ts", "200", "'200'");
    func(&t, "build").fails().says("src/index.ts");
}

#[test]
fn typescript_cloudevents() {
    check_template("typescript", "cloudevents", "TypeScript");
}

#[test]
fn rust_http() {
    check_edit(&check_template("rust", "http", "Rust"), "src/function.rs");
}

#[test]
fn rust_cloudevents() {
    check_template("rust", "cloudevents", "Rust");
}

#[test]
fn quarkus_http() {
    check_edit(&check_template("quarkus", "http", "Quarkus"), "src/main/java/functions/Function.java");
}

#[test]
fn quarkus_cloudevents() {
    check_template("quarkus", "cloudevents", "Quarkus");
}

#[test]
fn springboot_http() {
    check_edit(&check_template("springboot", "http", "Spring Boot"), "src/main/java/functions/Application.java");
}

#[test]
fn springboot_cloudevents() {
    check_template("springboot", "cloudevents", "Spring Boot");
}

#[test]
fn npm_follows_the_lock_file_and_keeps_build_variables_out() {
    let t = created("node", "http");
    t.write(".npmrc", "//registry.invalid/:_authToken=hunter2\n");
    t.write("func.yaml", t.read("func.yaml") + "build:\n  buildEnvs:\n    - {name: TOKEN, value: hunter2}\n");
    t.edit("package.json", r#""start": "faas"#, r#""build": "echo $TOKEN | wc -c >seen", "start": "A=b faas"#);
    let image = t.unpack(&push(&t));
    assert_eq!(image.read("func/seen").trim(), "8");
    assert!(!image.has("func/.npmrc") && !image.config.to_string().contains("hunter2"));
    assert_eq!(image.config["config"]["Cmd"], json!(["faas-js-runtime", "index.js"]));

    t.write("extra/package.json", r#"{"name": "extra", "version": "1.0.0"}"#);
    t.edit("package.json", r#""dependencies": {"#, r#""dependencies": {"extra": "file:extra","#);
    func(&t, "build").fails().says("in sync");
    std::fs::rename(t.dir.join("package-lock.json"), t.dir.join("pnpm-lock.yaml")).unwrap();
    func(&t, "build").fails().says("cannot follow pnpm-lock.yaml");
}

#[test]
fn a_start_script_that_needs_a_shell_is_left_to_npm() {
    let t = created("node", "http");
    t.edit("package.json", r#""start": "faas"#, r#""start": "export WORD=shell && exec faas"#);
    t.edit("index.js", "'Hello from Node'", "process.env.WORD");
    assert_eq!(answer(&t, ".")["message"], "shell");
}

#[test]
fn an_npm_workspace_ships_the_members_that_are_used() {
    let t = FullTest::new();
    t.func("create --language node functions/hello").ok();
    let member = |name: &str, more: Value| {
        let mut manifest = json!({"name": name, "version": "1.0.0", "type": "module", "main": "index.js"});
        manifest.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        t.write(format!("lib/{name}/package.json"), manifest.to_string());
    };
    member("unused", json!({}));
    member("words", json!({"main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp source dist/index.js"}}));
    member("greeter", json!({"dependencies": {"words": "*", "qs": "*"}}));
    t.write("lib/words/source", "export const word = 'first';");
    t.write("lib/greeter/index.js", "import 'qs'; export { word } from 'words';");
    t.write("package.json", json!({"name": "repo", "workspaces": ["functions/*", "lib/*"]}).to_string());
    t.edit("functions/hello/package.json", r#""dependencies": {"#, r#""dependencies": {"greeter": "*","#);
    t.edit("functions/hello/index.js", "'Hello from Node'", "(await import('greeter')).word");
    func(&t, "build").dir("functions/hello").fails().says("run `npm install` there");

    // Its versions are the ones that the testbed has downloaded.
    std::fs::rename(t.dir.join("functions/hello/package-lock.json"), t.dir.join("package-lock.json")).unwrap();
    t.command("npm").args("install --package-lock-only").ok();
    assert_eq!(answer(&t, "functions/hello")["message"], "first");

    t.edit("lib/words/source", "first", "second");
    let built = func(&t, "build --push -o json").dir("functions/hello").ok().json();
    let image = t.unpack(built["image"].as_str().unwrap());
    assert!(image.read("workspace/lib/words/dist/index.js").contains("second"));
    assert!(!image.has("workspace/lib/unused"));
}

#[test]
fn a_cargo_workspace_builds_its_member_and_sees_its_neighbours() {
    let t = FullTest::new();
    let package = |name: &str| format!("[package]\nname = '{name}'\nedition = '2024'\n");
    t.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['hello', 'words']\n");
    t.write("words/Cargo.toml", package("words"));
    t.write("words/src/lib.rs", r#"pub const WORD: &str = "first";"#);
    t.write("hello/Cargo.toml", package("member") + "[dependencies]\nwords.path = '../words'\n");
    t.write("hello/src/main.rs", r#"fn main() { print!("{}", words::WORD) }"#);
    t.write("hello/func.yaml", "specVersion: 0.36.0\nname: hello\nruntime: rust\ncreated: 2026-01-01T00:00:00Z\n");
    let build = |more: &str| func(&t, &format!("build --push -o json {more}")).dir("hello");
    let word = || {
        let image = t.unpack(build("").ok().json()["image"].as_str().unwrap());
        t.command(image.root.join("func/.func/f")).ok().stdout
    };
    assert_eq!(word(), "first");
    t.edit("words/src/lib.rs", "first", "second");
    assert_eq!(word(), "second");
    assert_eq!(build("--platform linux/s390x").fails().error_code(), "unsupported_platform");

    t.write("hello/src/bin/tool.rs", "fn main() {}");
    build("").fails().says("default-run");
}

#[test]
fn an_addon_for_this_machine_is_never_shipped_for_another() {
    let t = created("node", "http");
    let install_addon = |version: &str| {
        let compile = "mkdir -p build/Release && cp /bin/true build/Release/addon.node";
        let manifest = json!({"name": "addon", "version": version, "scripts": {"install": compile}});
        t.write("addon/package.json", manifest.to_string());
        t.command("npm").args("pack ./addon").ok();
        t.command("npm").args(format!("install --package-lock-only ./addon-{version}.tgz")).ok();
    };
    install_addon("1.0.0");
    // A base for both platforms, which the testbed lacks.
    let base = FullTest::new();
    base.create("go", "http");
    t.write("func.yaml", t.read("func.yaml") + &format!("build:\n  baseImage: {}\n", push(&base)));

    let built = func(&t, "build -o json").ok().says("the package addon has compiled code").json();
    assert_eq!(built["platforms"].as_array().unwrap().len(), 1);
    let refused = func(&t, &format!("build -o json --platform {OTHER_PLATFORM}")).fails();
    assert_eq!(refused.error_code(), "unsupported_platform");

    let mut ready_made = std::fs::read("/bin/true").unwrap();
    // The machine, in an ELF header.
    ready_made[18] = if cfg!(target_arch = "aarch64") { 62 } else { 183 };
    t.write("addon/prebuilds/other.node", ready_made);
    install_addon("2.0.0");
    assert_eq!(func(&t, "build -o json").ok().json()["platforms"].as_array().unwrap().len(), 2);
}
