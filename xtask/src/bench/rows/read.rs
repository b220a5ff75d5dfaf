//! Reading what is deployed.

use std::thread;

use func_tests::kind::{DEPLOYMENT, SERVICE};
use serde_json::json;

use super::{Bench, Row, Scene, Tool, api, deploy_image};

pub const ROWS: &[Row] = &[
    api("`describe`", |bench| describe(bench, Scene::near())),
    api("`describe`, 50 ms away", |bench| describe(bench, Scene::far())),
    api("`list`, 1 function", |bench| list(bench, Scene::near(), 1)),
    api("`list`, 500 functions", |bench| list(bench, Scene::near(), 500)),
    api("`list`, 500 functions, 50 ms away", |bench| list(bench, Scene::far(), 500)),
    api("`deploy` with nothing changed, among 500 functions", deploy_among_many),
    api("`list`, 5,000 functions", |bench| list(bench, Scene::near(), 5000)),
];

/// Go func holds itself to five requests a second, and sends two for each function.
const MOST_FOR_PEER: usize = 500;

/// How many copies are written at a time.
const WRITERS: usize = 8;

fn list(bench: &mut Bench, scene: Scene, functions: usize) {
    add_functions(&scene, functions);
    let listed = scene.func("list -o json").ok().json();
    assert_eq!(listed.as_array().map(Vec::len), Some(functions), "func lists them all");
    for tool in bench.tools() {
        if tool == Tool::Func || functions <= MOST_FOR_PEER {
            bench.time(tool, &scene, |_| scene.run(tool, "list -o json"));
        }
    }
    bench.time(Tool::Floor("kubectl get deploy,svc"), &scene, |_| scene.kubectl("get deploy,svc -o json"));
}

/// Deploys one function, and copies its objects. The copies are paused, so that no controller works on them.
fn add_functions(scene: &Scene, functions: usize) {
    scene.write_function("");
    scene.run(Tool::Func, deploy_image(scene, 1)).ok();
    for kind in [DEPLOYMENT, SERVICE] {
        let live = scene.ns.get(kind, "hello");
        let metadata = json!({"labels": live["metadata"]["labels"], "annotations": live["metadata"]["annotations"]});
        let spec = match kind {
            DEPLOYMENT => {
                json!({"paused": true, "selector": live["spec"]["selector"], "template": live["spec"]["template"]})
            }
            _ => json!({"selector": live["spec"]["selector"], "ports": live["spec"]["ports"]}),
        };
        let original = json!({"metadata": metadata, "spec": spec}).to_string();
        let add_copy = |number| {
            let name = format!("hello-{number}");
            let copy = serde_json::from_str(&original.replace("hello", &name)).expect("still JSON");
            scene.ns.create_as("func", kind, &name, copy);
        };
        thread::scope(|threads| {
            for first in 1..=WRITERS {
                threads.spawn(move || (first..functions).step_by(WRITERS).for_each(add_copy));
            }
        });
    }
}

fn deploy_among_many(bench: &mut Bench) {
    let scene = Scene::near();
    add_functions(&scene, 500);
    bench.time(Tool::Func, &scene, |_| scene.func("deploy"));
}

fn describe(bench: &mut Bench, scene: Scene) {
    add_functions(&scene, 1);
    for tool in bench.tools() {
        bench.time(tool, &scene, |_| scene.run(tool, "describe hello -o json"));
    }
    bench.time(Tool::Floor("kubectl get deploy,svc"), &scene, |_| scene.kubectl("get deploy,svc hello -o json"));
}
