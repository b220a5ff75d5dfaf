//! What is measured. A row sets a scene, and hands each tool's command to `Bench::time`.

mod build;
mod deploy;
mod local;
mod platform;
mod pods;
mod read;
mod remote;
mod repeated;
mod runtimes;
mod settings;

use super::measure::{Bench, DEADLINE, Tool};
use super::scene::Scene;

/// One line of the table.
pub struct Row {
    pub name: &'static str,
    pub needs_pods: bool,
    pub run: fn(&mut Bench),
}

pub fn all() -> impl Iterator<Item = &'static Row> {
    // The long lists come last, since their objects stay in the cluster.
    [
        local::ROWS,
        settings::ROWS,
        deploy::ROWS,
        build::ROWS,
        runtimes::ROWS,
        platform::ROWS,
        repeated::ROWS,
        pods::ROWS,
        remote::ROWS,
        read::ROWS,
    ]
    .into_iter()
    .flatten()
}

/// A row that runs in the API tier, where controllers are played.
const fn api(name: &'static str, run: fn(&mut Bench)) -> Row {
    Row { name, needs_pods: false, run }
}

/// A row that runs in the full tier, with real pods and a real Python base image.
const fn full(name: &'static str, run: fn(&mut Bench)) -> Row {
    Row { name, needs_pods: true, run }
}

/// The file of each `http` template that holds its answer.
const PYTHON: &str = "function/func.py";
const GO: &str = "function.go";

/// Runs a command, and succeeds if that is its exit code.
const EXITS_WITH_1: [&str; 3] = ["sh", "-c", r#""$0" "$@"; [ $? = 1 ]"#];

/// The arguments that deploy version `number` of an image that needs no build. Go func needs the two flags.
fn deploy_image(scene: &Scene, number: usize) -> String {
    format!("deploy --image {} --build=false --push=false", scene.image(&format!("v{number}")))
}

/// Compiles a [`plain_go_server`] to `../server`.
const GO_BUILD: &str = "CGO_ENABLED=0 go build -trimpath '-ldflags=-s -w' -o ../server ./main";

/// The Go template, and the smallest program that serves it at the address of its first argument.
fn plain_go_server() -> Scene {
    let scene = Scene::near();
    scene.create("go", "http");
    let serve = "http.ListenAndServe(os.Args[1], http.HandlerFunc(function.New().Handle))";
    scene.write(
        "main/main.go",
        format!(r#"package main; import ("function"; "net/http"; "os"); func main() {{ {serve} }}"#),
    );
    scene
}
