//! Completion, and use as a plugin of kubectl and kn.

#![cfg(unix)]

use std::os::unix::fs::symlink;

use func_tests::{Cmd, TestContext};

/// `program`, with `func` on its PATH under all its names.
fn with_links(t: &TestContext, program: &str) -> Cmd {
    let func = t.func("").into_std().get_program().to_owned();
    for name in ["func", "kn-func", "kubectl-func", "kubectl_complete-func"] {
        let link = t.home.join(name);
        if !link.exists() {
            symlink(&func, link).unwrap();
        }
    }
    t.command(program).env("PATH", format!("{}:{}", t.home.display(), std::env::var("PATH").unwrap()))
}

#[test]
fn commands_flags_and_values_are_completed() {
    let t = TestContext::new();
    t.write("func.prod.yaml", "");
    t.write(t.kubeconfig(), "contexts: [{name: kind, context: {cluster: c, namespace: team}}]");
    for (line, candidate) in [
        ("dep", "deploy"),
        ("deploy --restar", "--restart"),
        ("deploy --expose r", "route"),
        ("deploy --expose=n", "--expose=none"),
        ("deploy --deployer ke", "keda"),
        ("create -l py", "python"),
        ("create -t c", "cloudevents"),
        ("invoke --target r", "remote"),
        ("list -o j", "json"),
        ("list --context k", "kind"),
        ("list -n t", "team"),
        ("deploy --environment p", "prod"),
    ] {
        assert_eq!(t.complete(line), [candidate], "{line}");
    }
    assert!(t.complete("describe hel").is_empty(), "a cluster that fails offers nothing");
}

/// The API tier runs the scripts of the other shells.
#[test]
fn powershell_gets_a_script_that_does_not_run_the_line() {
    let script = TestContext::new().func("completion powershell").ok().says("FUNC_COMPLETE").stdout;
    assert!(!script.contains("Invoke-Expression"), "{script}");
}

#[test]
fn it_is_a_plugin_under_a_plugins_name() {
    let t = TestContext::new();
    with_links(&t, "kubectl")
        .args("func deploy --help")
        .ok()
        .says("Usage: kubectl func deploy")
        .says("  kubectl func deploy -e");
    with_links(&t, "kubectl").args("func create -l go").ok().says("Created go function");
    with_links(&t, "kubectl").args("__complete func deploy --expose ro").ok().says("route\n:4");
    with_links(&t, "kn-func").args("--help").ok().says("Usage: kn func").says("  kn func invoke");
}
