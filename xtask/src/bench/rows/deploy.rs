//! Deploying to a cluster whose played controllers answer at once, so that only the tool's own time is left.

use std::{env, path::PathBuf};

use func_tests::Testbed;
use func_tests::played::{Keda, Knative, Router, interceptor_in};

use super::{Bench, EXITS_WITH_1, Row, Scene, Tool, api, deploy_image};

pub const ROWS: &[Row] = &[
    api("`deploy` a ready image, raw", raw),
    api("`deploy` a ready image, raw, 50 ms away", |bench| new_image(bench, Scene::far, "raw")),
    api("`deploy` a ready image, keda", |bench| new_image(bench, Scene::near, "keda")),
    api("`deploy` a ready image, knative", |bench| new_image(bench, Scene::near, "knative")),
    api("`deploy --expose=route`, raw", |bench| expose(bench, "raw")),
    api("`deploy --expose=route`, keda", |bench| expose(bench, "keda")),
    api("`diff`", diff),
    api("`delete`", delete),
    api("`Client::deploy` with nothing changed, on the caller's `kube::Client`", library),
];

fn raw(bench: &mut Bench) {
    new_image(bench, Scene::near, "raw");
    let scene = Scene::near();
    scene.write_function("");
    scene.run(Tool::Func, deploy_image(&scene, 0)).ok();
    bench.time(Tool::Floor("kubectl set image, rollout status"), &scene, |number| {
        let image = scene.image(&format!("v{number}"));
        scene.shell(&format!(
            "kubectl set image deploy/hello user-container={image}; kubectl rollout status deploy/hello"
        ))
    });
}

fn new_image(bench: &mut Bench, scene: fn() -> Scene, deployer: &str) {
    for tool in bench.tools() {
        let scene = scene();
        let _controllers = (Keda::start(&scene.ns), Knative::start(&scene.ns));
        scene.write_function("");
        bench.time(tool, &scene, |number| scene.run(tool, deploy_image(&scene, number)).args(["--deployer", deployer]));
    }
}

/// From cluster-local to a public URL. Go func's releases cannot expose.
fn expose(bench: &mut Bench, deployer: &str) {
    let scene = Scene::near();
    let _controllers = (Keda::start(&scene.ns), Router::start(&scene.ns));
    interceptor_in(&scene.ns);
    scene.write_function(&format!("deploy:\n  interceptorNamespace: {}\n", scene.ns.name));
    let deploy = |expose| scene.func(deploy_image(&scene, 1)).args(["--deployer", deployer, "--expose", expose]);
    bench.time(Tool::Func, &scene, |_| {
        deploy("none").ok();
        deploy("route")
    });
}

/// Both exit with 1, since there is a difference.
fn diff(bench: &mut Bench) {
    let scene = Scene::near();
    scene.write_function("");
    scene.run(Tool::Func, deploy_image(&scene, 1)).ok();
    let image = ["--image".to_owned(), scene.image("v2")];
    scene.write("new.yaml", scene.func("export").args(&image[..]).ok().stdout);
    bench.time(Tool::Func, &scene, |_| scene.func("diff").args(&image[..]).under(EXITS_WITH_1));
    bench.time(Tool::Floor("kubectl diff --server-side"), &scene, |_| {
        scene.kubectl("diff --server-side --force-conflicts -f new.yaml").under(EXITS_WITH_1)
    });
}

/// The example of func-client, as a whole program.
fn library(bench: &mut Bench) {
    let func = PathBuf::from(env::var_os("FUNC_TEST_BINARY").expect("the benchmark sets it"));
    let (scene, base) = (Scene::near(), format!("{}/library/python:latest", Testbed::get().registry));
    scene.create("python", "http");
    scene.write("func.yaml", scene.read("func.yaml") + &format!("deployer: raw\nbuild:\n  baseImage: {base}\n"));
    let example = func.with_file_name("examples").join("deploy");
    bench.time(Tool::Func, &scene, |_| scene.command(&example).args([".", &scene.registry]));
    bench.time(Tool::Floor("func deploy"), &scene, |_| scene.func("deploy"));
}

fn delete(bench: &mut Bench) {
    let scene = Scene::near();
    scene.write_function("");
    let deploy = || scene.run(Tool::Func, deploy_image(&scene, 1)).ok();
    for tool in bench.tools() {
        bench.time(tool, &scene, |_| {
            deploy();
            scene.run(tool, "delete hello")
        });
    }
    bench.time(Tool::Floor("kubectl delete"), &scene, |_| {
        deploy();
        scene.kubectl("delete deploy,svc hello --ignore-not-found")
    });
}
