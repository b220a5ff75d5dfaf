//! Installing Knative's real manifests, on a cluster of the row's own. Their pods cannot start, so nobody waits for them.

use func_tests::kind::CRD;
use func_tests::{Cmd, SpareCluster};

use super::{Bench, Row, Scene, Tool, api};

pub const ROWS: &[Row] = &[
    api("`platform install serving kourier`", install),
    api("`platform status`", status),
    api("`doctor`", |bench| {
        let scene = Scene::near();
        scene.create("go", "http");
        bench.time(Tool::Func, &scene, |_| scene.run(Tool::Func, "doctor"));
    }),
];

const VERSION: &str = "1.23.0";

fn manifests() -> String {
    std::env::var("FUNC_TEST_MANIFESTS").expect("FUNC_TEST_MANIFESTS names Knative's manifests")
}

fn as_admin() -> (Scene, SpareCluster) {
    let (scene, cluster) = (Scene::near(), SpareCluster::start());
    scene.write(scene.kubeconfig(), cluster.admin.to_string());
    (scene, cluster)
}

fn install_knative(scene: &Scene) -> Cmd {
    scene
        .func(format!("platform install serving@{VERSION} kourier@{VERSION} --wait=false"))
        .args(["--from", &manifests()])
}

fn status(bench: &mut Bench) {
    let (scene, _cluster) = as_admin();
    install_knative(&scene).ok();
    bench.time(Tool::Func, &scene, |_| scene.func("platform status"));
}

fn install(bench: &mut Bench) {
    let (scene, cluster) = as_admin();
    let install = || install_knative(&scene);
    // Every run starts with nothing but the namespaces. func takes over what kubectl has applied.
    let clear = || {
        // No pod answers for them, so they would refuse the takeover's writes.
        scene.kubectl("delete mutatingwebhookconfigurations,validatingwebhookconfigurations --all").ok();
        install().ok();
        scene.func("platform uninstall serving kourier --purge").ok();
        cluster.wait_for_all(CRD, <[_]>::is_empty);
    };
    bench.time(Tool::Func, &scene, |_| {
        clear();
        install()
    });
    // One command cannot do it: kubectl would not know the kinds that the first file defines.
    let script = format!(
        r#"set -- "$ROOT"/serving/{VERSION}/*.yaml "$ROOT"/kourier/{VERSION}/*.yaml
        kubectl apply --server-side -f "$1"; shift
        for file; do shift; set -- "$@" -f "$file"; done
        kubectl apply --server-side "$@""#
    );
    bench.time(Tool::Floor("kubectl apply --server-side"), &scene, |_| {
        clear();
        scene.shell(&script).env("ROOT", manifests())
    });
}
