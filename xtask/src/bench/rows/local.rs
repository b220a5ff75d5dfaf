//! Commands that need no server.

use super::{Bench, Row, Scene, Tool, api};

pub const ROWS: &[Row] = &[
    api("`version`", version),
    api("`--help`", |bench| _ = each_tool(bench, "--help")),
    api("`completion bash`", |bench| _ = each_tool(bench, "completion bash")),
    api("`languages`", |bench| _ = each_tool(bench, "languages")),
    api("`templates`", |bench| _ = each_tool(bench, "templates")),
    api("`repository list`", |bench| _ = each_tool(bench, "repository list")),
    api("`repository add`, from a local Git repository", add_repository),
    api("`environment`", |bench| _ = each_tool(bench, "environment")),
    api("`tkn-tasks`", |bench| _ = each_tool(bench, "tkn-tasks")),
    api("`cache`", |bench| _ = func_alone(bench, "cache")),
    api("`config ci`", workflow),
    api("`create`", create),
    api("`export`", export),
    api("`import`", import),
];

fn with_function() -> Scene {
    let scene = Scene::near();
    scene.write_function("");
    scene
}

fn each_tool(bench: &mut Bench, args: &str) -> Scene {
    let scene = with_function();
    for tool in bench.tools() {
        bench.time(tool, &scene, |_| scene.run(tool, args));
    }
    scene
}

/// For what Go func's releases lack.
fn func_alone(bench: &mut Bench, args: &str) -> Scene {
    let scene = with_function();
    bench.time(Tool::Func, &scene, |_| scene.func(args));
    scene
}

fn version(bench: &mut Bench) {
    let scene = each_tool(bench, "version");
    bench.time(Tool::Floor("true"), &scene, |_| scene.command("true"));
}

fn create(bench: &mut Bench) {
    for tool in bench.tools() {
        let scene = Scene::near();
        bench.time(tool, &scene, |number| scene.run(tool, format!("create --language python hello-{number}")));
    }
}

fn add_repository(bench: &mut Bench) {
    let scene = Scene::near();
    scene.write("python/greeting/function/func.py", "def new(): ...\n");
    scene.commit_all();
    let url = format!("file://{}", scene.dir.display());
    for (at, tool) in bench.tools().into_iter().enumerate() {
        bench.time(tool, &scene, |number| scene.run(tool, format!("repository add team-{at}-{number} {url}")));
    }
    bench
        .time(Tool::Floor("git clone"), &scene, |number| scene.command("git").args(format!("clone {url} ../{number}")));
}

fn workflow(bench: &mut Bench) {
    let scene = with_function();
    scene.commit_all();
    bench.time(Tool::Func, &scene, |_| scene.func("config ci --force"));
}

const EXPORT: &str = "export --image registry.example.test/hello:1 --namespace shop --deployer";

fn export(bench: &mut Bench) {
    let scene = func_alone(bench, &format!("{EXPORT} raw"));
    bench.time(Tool::Floor("func version"), &scene, |_| scene.func("version"));
}

fn import(bench: &mut Bench) {
    let scene = with_function();
    scene.write("service.yaml", scene.func(format!("{EXPORT} knative")).ok().stdout);
    bench.time(Tool::Func, &scene, |number| scene.func(format!("import service.yaml --path ../imported-{number}")));
}
