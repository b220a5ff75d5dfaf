//! Which image a deploy runs, and what it costs to find out.

use func_tests::kind::*;
use func_tests::{ApiTest, Audit, Testbed, build_example};

fn running(t: &ApiTest) -> String {
    t.ns.get(DEPLOYMENT, "hello")["spec"]["template"]["spec"]["containers"][0]["image"].as_str().unwrap().into()
}

fn python() -> ApiTest {
    let t = ApiTest::new();
    t.create("python", "http");
    t
}

fn change_source(t: &ApiTest) {
    t.write("function/func.py", t.read("function/func.py") + "# changed\n");
}

#[test]
fn a_deploy_builds_and_pushes_only_what_changed() {
    let t = python();
    t.write(".env", "KEY=secret");
    let first = t.func("deploy --deployer raw -o json").ok().says("possible secrets: .env").json();
    assert_eq!(first["image"], running(&t));
    assert!(running(&t).starts_with(&format!("{}/hello@sha256:", t.registry)));
    assert!(!t.read("func.yaml").contains("registry:"), "a global setting is not frozen into func.yaml");
    assert_ne!(t.func("describe -o json").ok().json()["middleware"]["version"], "");

    let (audit, versions) = (Audit::start(&t.ns), || t.ns.get(SERVICE, "hello")["metadata"]["resourceVersion"].clone());
    let before = versions();
    assert!(!t.func("deploy").ok().says("Function unchanged").stderr.contains("Pushing"));
    let is_upload = |request: &String| request.contains(&t.ns.name) && !request.starts_with(['G', 'H']);
    assert!(!audit.registry_requests().iter().any(is_upload), "{:?}", audit.registry_requests());
    assert_eq!(versions(), before);

    change_source(&t);
    t.func("deploy").ok().says("Pushing").says("Function updated");
    assert_ne!(first["image"], running(&t));
}

#[test]
fn without_a_build_the_latest_known_image_is_deployed() {
    let t = python();
    let deploy = || t.func("deploy --deployer raw --build=false -o json");
    assert_eq!(deploy().fails().error_code(), "image_not_found");

    let built = t.func("build").ok().stdout;
    change_source(&t);
    deploy().ok();
    assert_eq!(running(&t), built.trim());
    assert_eq!(deploy().ok().json()["status"], "unchanged");

    // Someone else's tag is deployed as it is, and never overwritten by a build that was made here.
    t.func("build").ok();
    let theirs = format!("{}/library/busybox:latest", Testbed::get().registry);
    for flags in [vec!["--image", &theirs], vec![]] {
        assert!(!deploy().args(&flags[..]).ok().stderr.contains("Pushing"));
        assert!(running(&t).contains("/library/busybox@sha256:"), "{}", running(&t));
    }
}

#[test]
fn a_digest_needs_no_registry_and_an_unreadable_tag_restarts() {
    let t = ApiTest::new();
    t.write_function("deployer: raw\n");
    let pinned = t.image("good").replace(&t.registry, "127.0.0.1:0");
    assert!(!t.func(["deploy", "--image", &pinned]).ok().stderr.contains("Warning"));
    t.func("deploy").ok().says("the source is not built");
    t.func(["deploy", "--registry", &t.registry, "--move"]).ok().says("is not used while").says("no other namespace");
    assert_eq!(t.func("deploy --build -o json").fails().error_code(), "build_by_digest");
    for _ in 0..2 {
        t.func("deploy --build=false --image 127.0.0.1:0/good:v1").ok().says("by its tag").says("Function updated");
    }
}

#[test]
fn the_example_deploys_with_its_own_kube_client() {
    let t = ApiTest::new();
    // The example has no --base-mirror.
    let base = format!("{}/library/python:latest", Testbed::get().registry);
    t.create("python", "http");
    t.write("func.yaml", t.read("func.yaml") + &format!("deployer: raw\nbuild:\n  baseImage: {base}\n"));
    let example = t.command(build_example("deploy")).args([".", &t.registry]);
    // Half of what a thread has: an embedder's own futures need the rest, in a debug build too.
    let output = example.env("RUST_MIN_STACK", (1 << 20).to_string()).ok().says("Pushing").says("cluster: Applied");
    assert_eq!(output.stdout, format!("http://hello.{}.svc\n", t.ns.name));
    assert!(t.read("func.yaml").contains(&running(&t)));
}
