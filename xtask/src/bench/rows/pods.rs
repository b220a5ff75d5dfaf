//! A Python function in real pods.

use std::{thread::sleep, time::Duration};

use func_tests::kind::POD;
use func_tests::{Cmd, SteadyClient, await_answer};

use super::{Bench, EXITS_WITH_1, PYTHON, Row, Scene, Tool, full};

pub const ROWS: &[Row] = &[
    full("`deploy` a one-line Python edit, until the new version answers", edit_until_answered),
    full("`deploy` that edit, until the command ends", edit),
    full("`deploy` that edit under a steady client", steady_client),
    full("`deploy` with nothing changed", |bench| unchanged(bench, Scene::near)),
    full("`deploy` with nothing changed, 50 ms away", |bench| unchanged(bench, Scene::far)),
    full("`deploy` an image that does not exist, until that is undone", hopeless),
    full("`invoke`, by port-forward", invoke),
    full("`logs`", logs),
];

fn serving(scene: Scene, tool: Tool) -> Scene {
    scene.create("python", "http");
    scene.run(tool, "deploy").ok();
    await_answer(&scene.ns.url_of("hello"), "Hello");
    scene
}

/// Waits for the last run's pods to go, since they would take the next run's CPU.
fn settle(scene: &Scene) {
    scene.ns.wait_for_all(POD, |pods| pods.len() == 1);
}

/// The kubelet looks at its containers once a second, and has just done so when the last pod goes. Runs that all
/// started then would all just make, or all just miss, the next look. This spreads them evenly over the second.
fn settle_off_beat(scene: &Scene, number: usize) {
    const GOLDEN_RATIO: f64 = 0.618;
    settle(scene);
    sleep(Duration::from_secs_f64((number as f64 * GOLDEN_RATIO).fract()));
}

fn deploy_edit(scene: &Scene, tool: Tool, number: usize) -> Cmd {
    settle_off_beat(scene, number);
    scene.edit_answer(PYTHON, number);
    scene.run(tool, "deploy")
}

/// After a rollout, old pods go on answering until kube-proxy next writes its rules.
fn edit_until_answered(bench: &mut Bench) {
    let answered = |scene: &Scene, number| _ = await_answer(&scene.ns.url_of("hello"), &scene.answer(number));
    for tool in bench.tools() {
        let scene = serving(Scene::near(), tool);
        bench.time_until(tool, &scene, |number| deploy_edit(&scene, tool, number), |number| answered(&scene, number));
    }
    let scene = answering_from_a_variable();
    bench.time_until(SET_ENV, &scene, |number| set_answer(&scene, number), |number| answered(&scene, number));
}

fn edit(bench: &mut Bench) {
    let scene = serving(Scene::near(), Tool::Func);
    bench.time(Tool::Func, &scene, |number| deploy_edit(&scene, Tool::Func, number));
    drop(scene);
    let scene = answering_from_a_variable();
    bench.time(SET_ENV, &scene, |number| set_answer(&scene, number));
}

const SET_ENV: Tool = Tool::Floor("kubectl set env, rollout status");

fn answering_from_a_variable() -> Scene {
    let scene = Scene::near();
    scene.create("python", "http");
    scene.edit(PYTHON, r#""Hello from Python""#, r#"__import__("os").getenv("ANSWER")"#);
    scene.run(Tool::Func, "deploy").ok();
    scene
}

fn set_answer(scene: &Scene, number: usize) -> Cmd {
    settle_off_beat(scene, number);
    let answer = scene.answer(number);
    scene.shell(&format!("kubectl set env deploy/hello 'ANSWER={answer}'; kubectl rollout status deploy/hello"))
}

fn steady_client(bench: &mut Bench) {
    for tool in bench.tools() {
        let scene = serving(Scene::near(), tool);
        let client = SteadyClient::start(&scene.ns.url_of("hello"));
        bench.time(tool, &scene, |number| deploy_edit(&scene, tool, number));
        settle(&scene);
        let traffic = client.stop();
        for reason in traffic.lost.iter().filter(|_| tool == Tool::Func) {
            eprintln!("lost a call: {reason}");
        }
        bench.note(format!("lost {} of {} calls", traffic.lost.len(), traffic.lost.len() + traffic.answers.len()));
    }
}

fn unchanged(bench: &mut Bench, scene: fn() -> Scene) {
    for tool in bench.tools() {
        let scene = serving(scene(), tool);
        let pods = scene.ns.names(POD);
        bench.time(tool, &scene, |_| {
            settle(&scene);
            scene.run(tool, "deploy")
        });
        bench.note(if scene.ns.names(POD) == pods { "no restart" } else { "restarts" }.into());
    }
    let scene = serving(scene(), Tool::Func);
    let live = scene.kubectl("get deploy,svc hello -o json").ok().stdout;
    let manifests: String = live.lines().filter(|line| !line.contains("\"resourceVersion\"")).collect();
    scene.write("manifests.json", manifests);
    bench.time(Tool::Floor("kubectl apply"), &scene, |_| {
        scene.kubectl("apply --server-side --force-conflicts --validate=false -f manifests.json")
    });
}

fn hopeless(bench: &mut Bench) {
    let scene = serving(Scene::near(), Tool::Func);
    bench.time(Tool::Func, &scene, |number| {
        settle_off_beat(&scene, number);
        scene.func(["deploy", "--image", &scene.image(&format!("absent-{number}"))]).under(EXITS_WITH_1)
    });
}

/// Go func cannot call a cluster-local function without pulling an image of its own.
fn invoke(bench: &mut Bench) {
    let scene = serving(Scene::near(), Tool::Func);
    bench.time(Tool::Func, &scene, |_| scene.func("invoke"));
    let path = format!("/api/v1/namespaces/{}/services/hello:80/proxy/", scene.ns.name);
    bench.time(Tool::Floor("kubectl get --raw"), &scene, |_| scene.kubectl(["get", "--raw", &path]));
}

/// Go func's never ends.
fn logs(bench: &mut Bench) {
    let scene = serving(Scene::near(), Tool::Func);
    bench.time(Tool::Func, &scene, |_| scene.func("logs --follow=false"));
    bench.time(Tool::Floor("kubectl logs"), &scene, |_| scene.kubectl("logs deploy/hello"));
}
