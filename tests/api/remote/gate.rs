//! One gate, whichever program asks.

use func_tests::ApiTest;
use func_tests::kind::{PIPELINE_RUN, SECRET, SERVICE};
use serde_json::json;

use super::{deploy, has_written};

/// Settings, the API group to hide, and the code of the refusal.
const CASES: &[(&str, &str, &str)] = &[
    ("deployer: raw\nexpose: route", "route.openshift.io", "route_api_missing"),
    ("deployer: keda", "http.keda.sh", "deployer_api_missing"),
    ("deployer: knative", "serving.knative.dev", "deployer_api_missing"),
    ("deployer: raw\nrun: {envs: [{name: A, value: '{{ secret:absent:key }}'}]}", "", "reference_missing"),
    ("deployer: raw\ndeploy: {serviceAccountName: absent}", "", "reference_missing"),
    ("deployer: raw\ndeploy: {subscriptions: [{source: absent}]}", "", "broker_missing"),
    ("deployer: raw\ndeploy: {subscriptions: [{source: a}]}", "eventing.knative.dev", "eventing_api_missing"),
    ("deployer: raw\nnamespace: kube-system", "", "forbidden"),
    ("deployer: raw\nexpose: everywhere", "", "invalid_settings"),
];

#[test]
fn remote_and_local_gates_give_the_same_codes() {
    let t = ApiTest::new();
    let (proxy, image) = (t.proxy(), t.image("good"));
    let check = |settings: &str, expected: &str| {
        t.write_function(settings);
        proxy.reset();
        let commands = [
            t.func(["deploy", "--image", &image]),
            deploy(&t, ""),
            t.util(["gate", ".", &image]),
            t.util(["deploy", ".", &image]),
        ];
        assert_eq!(commands.map(|command| command.args("-o json").fails().error_code()), [expected; 4], "{settings}");
        assert!(!has_written(&proxy), "{settings}");
    };
    for &(settings, hidden, expected) in CASES {
        proxy.unhide();
        if !hidden.is_empty() {
            proxy.hide_group(hidden);
        }
        check(settings, expected);
    }
    t.ns.apply(SERVICE, "hello", json!({"spec": {"ports": [{"port": 80}]}}));
    check("deployer: raw", "foreign_object");
    t.ns.delete(SERVICE, "hello");
    t.util(["deploy", ".", &image]).ok();
    check("deployer: knative", "deployer_switch");
}

#[test]
fn remote_refusals_come_before_any_write() {
    let t = ApiTest::new();
    t.write_function("deployer: raw\nbuild: {buildEnvs: [{name: A, value: '{{ env:TOKEN }}'}]}");
    let (proxy, before) = (t.proxy(), t.read("func.yaml"));
    let code = |flags: &str| deploy(&t, flags).args("-o json").env("TOKEN", "hush").fails().error_code();

    assert_eq!(deploy(&t, "-o json").fails().error_code(), "variable_unset");
    assert_eq!(code("--pipeline-account absent"), "pipeline_account_missing");
    assert_eq!(code(&format!("--utils-image {}", super::GO_FUNCS_UTIL)), "unsupported_builder");
    t.ns.apply(SECRET, "hello-pipeline", json!({}));
    assert_eq!(code(""), "foreign_object");
    t.ns.delete(SECRET, "hello-pipeline");

    let alone = t.home.join("func");
    std::fs::copy(t.func("").into_std().get_program(), &alone).unwrap();
    let upload = || t.command(&alone).args("deploy --remote -o json").env("TOKEN", "hush").fails();
    assert_eq!(upload().says("func-util does not exist").error_code(), "no_utils_image");
    t.write(t.home.join("func-util"), "#!/bin/sh");
    assert_eq!(upload().says("not a static Linux program").error_code(), "no_utils_image");

    proxy.hide_group(PIPELINE_RUN.group());
    assert_eq!(code(""), "tekton_missing");
    assert!(!has_written(&proxy));
    assert_eq!(t.read("func.yaml"), before);
}
