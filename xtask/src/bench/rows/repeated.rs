//! Work that comes in numbers: save after save, and function after function.

use std::net::TcpListener;

use func_tests::{LocalRun, await_answer};

use super::{Bench, GO, GO_BUILD, PYTHON, Row, Scene, Tool, api, plain_go_server};

pub const ROWS: &[Row] = &[
    api("A save under `run --watch`, Python", python_save),
    api("A save under `run --watch`, Go", go_save),
    api("20 unchanged functions, `deploy --recursive`", |bench| unchanged(bench, Scene::near())),
    api("20 unchanged functions, `deploy --recursive`, 50 ms away", |bench| unchanged(bench, Scene::far())),
];

/// From the save until the new answer. The command that is timed is the save itself.
fn save(bench: &mut Bench, language: &str, file: &str) -> Scene {
    let scene = Scene::near();
    scene.create(language, "http");
    let (run, template) = (LocalRun::start(scene.func("run --watch")), scene.read(file));
    let save = |number| {
        scene.write("../edited", template.replace("Hello from", &scene.answer(number)));
        scene.command("cp").args(["../edited", file])
    };
    bench.time_until(Tool::Func, &scene, save, |number| _ = await_answer(&run.url, &scene.answer(number)));
    run.func.interrupt();
    scene
}

fn python_save(bench: &mut Bench) {
    let scene = save(bench, "python", PYTHON);
    let packages = ".func/local/site-packages";
    let python = scene.read(format!("{packages}/.installed")).lines().last().expect("a path").to_owned();
    let start = format!("LISTEN_ADDRESS=$ADDRESS {python} -SB {packages}/func_main.py http {packages} .");
    restart(bench, "python func_main.py", &scene, &start, |_| {});
}

fn go_save(bench: &mut Bench) {
    save(bench, "go", GO);
    let (scene, start) = (plain_go_server(), format!("{GO_BUILD}; ../server $ADDRESS"));
    restart(bench, "go build, and start", &scene, &start, |number| scene.edit_answer(GO, number));
}

/// Times a line of shell until the server that it ends with answers at `$ADDRESS`.
fn restart(bench: &mut Bench, name: &'static str, scene: &Scene, start: &str, edit: impl Fn(usize)) {
    let address = TcpListener::bind("127.0.0.1:0").and_then(|free| free.local_addr()).expect("a free port");
    let stop = || _ = scene.shell("[ ! -f ../pid ] || kill -s KILL $(cat ../pid); sleep 0.2").ok();
    let restart = |number| {
        stop();
        edit(number);
        scene.shell(&format!("{start} >/dev/null 2>&1 & echo $! >../pid")).env("ADDRESS", address.to_string())
    };
    bench.time_until(Tool::Floor(name), scene, restart, |_| _ = await_answer(&format!("http://{address}"), "edit"));
    stop();
}

/// The goal is set against single deploys, so they stand where a floor would.
fn unchanged(bench: &mut Bench, scene: Scene) {
    (1..=20).for_each(|number| _ = scene.func(format!("create --language python f{number}")).ok());
    scene.run(Tool::Func, "deploy --recursive").ok();
    bench.time(Tool::Func, &scene, |_| scene.run(Tool::Func, "deploy --recursive"));
    let one_by_one = ["sh", "-ec", r#"for folder in f*; do "$0" deploy --path "$folder"; done"#];
    bench.time(Tool::Floor("func deploy, 20 times"), &scene, |_| scene.run(Tool::Func, "").under(one_by_one));
}
