//! From source to an image in the registry.

use std::fs::File;
use std::io::Read;
use std::thread::sleep;
use std::time::Duration;

use super::{Bench, DEADLINE, GO, GO_BUILD, PYTHON, Row, Scene, Tool, api, full, plain_go_server};

pub const ROWS: &[Row] = &[
    api("`build --push` after a one-line Go edit", go_edit),
    full("`build --push` after a one-line Python edit", |bench| python_edit(bench, Scene::near, "")),
    full("`build --push` after a one-line Python edit, 50 ms away", |bench| python_edit(bench, Scene::far, "")),
    full("`build --push` after a one-line Python edit, with boto3 and Django", |bench| {
        python_edit(bench, Scene::near, r#""boto3", "django""#);
    }),
    full("`build --push`, Python, with empty caches", python_cold),
    api("`build`, 50,000 new files of 1 GB", large_tree_cold),
    api("`build`, those files unchanged", large_tree_unchanged),
];

fn python_edit(bench: &mut Bench, scene: fn() -> Scene, dependencies: &str) {
    for tool in bench.tools() {
        let scene = scene();
        scene.create("python", "http");
        scene.edit("pyproject.toml", "dependencies = []", &format!("dependencies = [{dependencies}]"));
        bench.time(tool, &scene, |number| {
            scene.edit_answer(PYTHON, number);
            scene.run(tool, "build --push")
        });
    }
}

/// Each run is a new project, for a new repository. Packages come from a local folder.
fn python_cold(bench: &mut Bench) {
    for tool in bench.tools() {
        let scene = Scene::near();
        bench.time(tool, &scene, |number| {
            let name = format!("hello-{number}");
            scene.func(["create", "--language", "python", &name]).ok();
            let empty = scene.home.join(&name);
            scene.run(tool, "build --push").dir(name).env("XDG_CACHE_HOME", empty)
        });
    }
}

/// Each tool builds for its default platforms: func for two, Go func for three.
fn go_edit(bench: &mut Bench) {
    for tool in bench.tools() {
        let scene = Scene::near();
        scene.create("go", "http");
        // Go func needs modules that the testbed has not downloaded.
        scene.run(tool, "build").env_remove("GOPROXY").deadline(DEADLINE).ok();
        bench.time(tool, &scene, |number| {
            scene.edit_answer(GO, number);
            scene.run(tool, "build --push")
        });
    }
    let scene = plain_go_server();
    bench.time(Tool::Floor("go build, one platform"), &scene, |number| {
        scene.edit_answer(GO, number);
        scene.shell(GO_BUILD)
    });
}

/// A Python function beside 1 GB that does not compress.
fn large_tree() -> Scene {
    let scene = Scene::near();
    scene.create("python", "http");
    let (mut random, mut contents) = (File::open("/dev/urandom").expect("random bytes"), vec![0; 20_000]);
    for number in 0..50_000 {
        random.read_exact(&mut contents).expect("random bytes");
        scene.write(format!("data/{}/{number}.bin", number / 100), &contents);
    }
    // Like git, func reads again what was written just before it last looked.
    sleep(Duration::from_secs(3));
    scene
}

fn large_tree_cold(bench: &mut Bench) {
    let scene = large_tree();
    bench.time(Tool::Func, &scene, |_| {
        scene.shell("rm -rf ../cache").ok();
        scene.func("build").env("FUNC_CACHE_DIR", "../cache")
    });
}

fn large_tree_unchanged(bench: &mut Bench) {
    let scene = large_tree();
    scene.commit_all();
    let build = || scene.func("build").env("FUNC_CACHE_DIR", "../cache");
    build().deadline(DEADLINE).ok();
    bench.time(Tool::Func, &scene, |_| build());
    bench.time(Tool::Floor("git status"), &scene, |_| scene.command("git").args("status"));
}
