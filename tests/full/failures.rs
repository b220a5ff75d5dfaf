//! Rollouts that the real kubelet, scheduler and admission turn down.

use func_tests::kind::{DEPLOYMENT, LIMIT_RANGE, POD, RESOURCE_QUOTA, SECRET};
use func_tests::{FullTest, Output, SteadyClient, await_answer};
use serde_json::json;

/// Has `attempt` fail over a serving function, which must not notice, and gives what `attempt` printed.
fn check_old_version_survives(prepare: impl FnOnce(&FullTest), attempt: impl FnOnce(&FullTest) -> Output) -> Output {
    let t = FullTest::serving("python", "http");
    await_answer(&t.url(), "Hello from Python");
    let template = || t.ns.get(DEPLOYMENT, "hello")["spec"]["template"].clone();
    prepare(&t);
    let before = (t.ns.names(POD), template(), t.read("func.yaml"));
    let client = SteadyClient::start(&t.url());

    let output = attempt(&t);

    t.ns.wait_for_all(POD, |pods| pods.len() == 1);
    assert_eq!((t.ns.names(POD), template(), t.read("func.yaml")), before);
    assert_eq!(client.stop().lost, [""; 0]);
    t.func("invoke").ok().says("Hello from Python");
    output
}

/// The deploy must end because of the failure: the harness gives up long before this `--timeout`.
fn deploy(t: &FullTest, args: &[&str]) -> Output {
    t.func("deploy --timeout 1h -o json").args(args).fails()
}

#[test]
fn an_image_that_does_not_exist() {
    let output = check_old_version_survives(|_| {}, |t| deploy(t, &["--image", &t.image("absent")]));
    assert_eq!(output.says("absent").says("not found").error_code(), "rollout_failed");
}

#[test]
fn a_crash_loop() {
    let raise = "    import os; raise KeyError('no database at ' + os.environ['DSN'])";
    let crash = |t: &FullTest| t.edit("function/func.py", "    return Function()", raise);
    let output = check_old_version_survives(crash, |t| {
        t.func(["deploy", "--timeout=1h", "-o=json", "-e", "DSN={{ env:DSN }}"]).env("DSN", "admin:hunter2@db").fails()
    });
    assert_eq!(output.says("KeyError: 'no database at ***'").error_code(), "rollout_failed");
}

#[test]
fn a_missing_secret() {
    check_old_version_survives(|_| {}, |t| deploy(t, &["--env", "TOKEN={{ secret:absent:token }}"])).says("absent");
}

#[test]
fn a_missing_key_of_a_secret() {
    let secret = |t: &FullTest| _ = t.ns.apply(SECRET, "login", json!({"stringData": {"user": "alice"}}));
    check_old_version_survives(secret, |t| deploy(t, &["--env", "TOKEN={{ secret:login:absent }}"])).says("absent");
}

#[test]
fn a_full_quota() {
    let quota = |t: &FullTest| {
        t.ns.apply(RESOURCE_QUOTA, "one-pod", json!({"spec": {"hard": {"pods": "1"}}}));
        t.ns.wait_for(RESOURCE_QUOTA, "one-pod", |quota| quota["status"]["used"]["pods"] == "1");
    };
    let output = check_old_version_survives(quota, |t| deploy(t, &["--restart"]));
    assert_eq!(output.says("exceeded quota: one-pod").error_code(), "rollout_failed");
}

#[test]
fn a_pod_that_admission_refuses() {
    let limits = json!({"spec": {"limits": [{"type": "Pod", "max": {"memory": "1Gi"}}]}});
    let limit = |t: &FullTest| _ = t.ns.apply(LIMIT_RANGE, "bounded", limits);
    let output = check_old_version_survives(limit, |t| deploy(t, &["--restart"]));
    assert_eq!(output.says("maximum memory usage per Pod").error_code(), "rollout_failed");
}

#[test]
fn a_pod_that_waits_for_a_node_is_waited_for_until_interrupted() {
    let greedy = "deploy:\n  options: {resources: {requests: {cpu: '4000'}}}\n";
    let output = check_old_version_survives(
        |t| t.edit("func.yaml", "deploy:\n", greedy),
        |t| {
            let mut deploy = t.func("deploy --timeout 1h").spawn();
            deploy.wait_for("Insufficient cpu");
            deploy.interrupt()
        },
    );
    assert_eq!(output.code, 130, "{output}");
}
