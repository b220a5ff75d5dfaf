//! Reading and editing func.yaml.

use super::{Bench, Row, Scene, Tool, api};

pub const ROWS: &[Row] = &[
    api("`validate`", |bench| validate(bench, 3)),
    api("`validate`, 1,000 variables", |bench| validate(bench, 1_000)),
    api("`validate`, 10,000 variables", |bench| validate(bench, 10_000)),
    api("`config envs add`", |bench| add_variable(bench, 3)),
    api("`config envs add`, 1,000 variables", |bench| add_variable(bench, 1_000)),
    api("`config envs add`, 10,000 variables", |bench| add_variable(bench, 10_000)),
    api("`subscribe`", subscribe),
    api("`migrate`, 1,000 variables", migrate),
];

fn with_variables(count: usize) -> Scene {
    let scene = Scene::near();
    let variables: String = (0..count).map(|number| format!("  - name: V{number}\n    value: v{number}\n")).collect();
    scene.write_function(&format!("run:\n  envs:\n{variables}"));
    scene
}

/// Go func has no such command. The nearest is the one that reads func.yaml and lists its labels.
fn validate(bench: &mut Bench, variables: usize) {
    for tool in bench.tools() {
        let scene = with_variables(variables);
        let is_peer = matches!(tool, Tool::Peer);
        bench.time(tool, &scene, |_| scene.run(tool, if is_peer { "config labels" } else { "validate" }));
        if is_peer {
            bench.note("`config labels`, which only reads the file".into());
        }
    }
}

fn add_variable(bench: &mut Bench, variables: usize) {
    for tool in bench.tools() {
        let scene = with_variables(variables);
        bench.time(tool, &scene, |number| scene.run(tool, format!("config envs add --name NEW{number} --value new")));
    }
}

fn subscribe(bench: &mut Bench) {
    for tool in bench.tools() {
        let scene = with_variables(3);
        bench.time(tool, &scene, |number| scene.run(tool, format!("subscribe --filter type=event-{number}")));
    }
}

/// From the time when variables stood at the top. Go func has no such command.
fn migrate(bench: &mut Bench) {
    let scene = with_variables(1_000);
    let old = scene.read("func.yaml").replace("0.36.0", "0.25.0").replace("run:\n  envs:", "envs:");
    bench.time(Tool::Func, &scene, |_| {
        scene.write("func.yaml", &old);
        scene.func("migrate")
    });
}
