//! The libraries as other programs get them. The examples that need a cluster are tested in the API tier.

use func_tests::{TestContext, build_example, cargo};

#[test]
fn the_example_migrates_and_edits_with_the_model_alone() {
    insta::assert_snapshot!(TestContext::new().command(build_example("edit")).ok(), @r"
    exit code: 0
    --- stdout
    specVersion: 0.36.0
    name: greeter
    runtime: node
    created: [TIME]
    invoke: cloudevent
    run:
      # Shown to every caller.
      envs:
        - name: GREETING
          value: hello
        - name: TOKEN
          value: '{{ secret:greeter:token }}'
    deploy:
      options:
        scale:
          min: 2
    ");
}

#[test]
fn the_example_renders_with_no_cluster() {
    let output = TestContext::new().command(build_example("render")).ok();
    let kinds: Vec<_> = output.stdout.lines().filter_map(|line| line.strip_prefix("kind: ")).collect();
    assert_eq!(kinds, ["Deployment", "Service", "Ingress"]);
    output.says("pool: functions").says("host: hello.example.com").says("registry.example.com/shop/hello:1.0");
}

/// Each crate that a program compiles for `selection`, as `NAME VERSION FEATURES`.
fn compiled_for(selection: &str) -> String {
    let mut tree = cargo();
    tree.args(["tree", "--frozen", "--edges=no-dev", "--prefix=none", "--format={p} {f}"]);
    let output = tree.args(selection.split(' ')).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
fn assert_free_of(selection: &str, unwanted: &[&str]) {
    let among = |crates: String| -> Vec<&str> {
        let has = |name: &&str| crates.lines().any(|line| line.split(' ').next() == Some(name));
        unwanted.iter().copied().filter(has).collect()
    };
    assert_eq!(among(compiled_for("-p func-client")), unwanted, "these are not the crates that func uses");
    assert_eq!(among(compiled_for(selection)), [""; 0], "{selection} has gained a dependency");
}

#[test]
fn the_model_pulls_in_no_kube_tokio_or_http() {
    assert_free_of("-p func-model", &["kube-core", "k8s-openapi", "tokio", "http", "hyper", "reqwest", "rustls"]);
}

#[test]
fn the_deployers_pull_in_no_builder() {
    assert_free_of("-p func-deployers -p func-ocproute", &["func-build", "func-tekton", "tar", "reqwest"]);
}

#[test]
fn a_program_can_pick_its_own_version_of_the_kubernetes_api() {
    let picks_one = |selection: &str| {
        compiled_for(selection).lines().any(|line| line.starts_with("k8s-openapi ") && line.contains("v1_"))
    };
    for library in ["func-client", "func-deployers", "func-ocproute", "func-platform", "func-tekton"] {
        assert!(picks_one(&format!("-p {library}")), "{library} does not compile by itself");
        assert!(!picks_one(&format!("-p {library} --no-default-features")), "{library} leaves no choice");
    }
}
