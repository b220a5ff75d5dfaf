//! `func export`, with no cluster and no kubeconfig.

use func_tests::TestContext;
use serde_json::Value;

const EXPORT: &str = "export --image registry.test/hello:1";

fn function(more: &str) -> TestContext {
    let t = TestContext::new();
    t.write_function(more);
    t
}

fn objects(t: &TestContext, flags: &str) -> Vec<Value> {
    let list = t.func(format!("{EXPORT} -o json {flags}")).ok().json();
    assert_eq!(list["kind"], "List");
    list["items"].as_array().unwrap().clone()
}

fn kinds(objects: &[Value]) -> Vec<&str> {
    objects.iter().map(|object| object["kind"].as_str().unwrap()).collect()
}

#[test]
fn a_plain_function_needs_only_an_image_and_nothing_is_written() {
    let t = function("");
    let before = t.read("func.yaml");
    insta::assert_snapshot!(t.func(EXPORT).ok());
    assert_eq!((t.read("func.yaml"), std::fs::read_dir(&t.dir).unwrap().count()), (before, 1));
}

#[test]
fn every_deployer_and_exposure_has_its_objects() {
    let t = function("namespace: shop\n");
    for (flags, expected) in [
        ("--deployer knative", "Service"),
        ("--deployer raw --expose route", "Deployment Service Route"),
        ("--deployer raw --expose ingress", "Deployment Service Ingress"),
        ("--deployer raw --expose gateway --gateway edge/main", "Deployment Service HTTPRoute"),
        ("--deployer raw --expose loadbalancer", "Deployment Service Service"),
        ("--deployer keda --expose ingress", "Deployment Service Ingress Service HTTPScaledObject"),
    ] {
        assert_eq!(kinds(&objects(&t, flags)).join(" "), expected, "{flags}");
    }
    let keda = objects(&t, "--deployer keda --expose route --domain hello.test");
    assert_eq!(keda[2]["metadata"]["namespace"], "openshift-keda");
    assert_eq!(keda[4]["spec"]["hosts"][2], "hello.test");
}

#[test]
fn a_missing_fact_names_its_flag() {
    let t = function("");
    t.func("export").fails().says("--image");
    for (flags, flag) in [
        ("--deployer keda", "--namespace"),
        ("--expose ingress", "--namespace"),
        ("-n shop --deployer keda --expose route", "--domain"),
        ("-n shop --expose gateway", "--gateway"),
    ] {
        assert_eq!(t.func(format!("{EXPORT} {flags}")).fails().says(flag).stdout, "");
    }
}

#[test]
fn an_environment_is_laid_over() {
    let t = function("deployer: raw\n");
    t.write("func.prod.yaml", "namespace: prod\ndeploy:\n  options:\n    scale: {min: 3}\n");
    let deployment = &objects(&t, "--environment prod")[0];
    assert_eq!((&deployment["metadata"]["namespace"], &deployment["spec"]["replicas"]), (&"prod".into(), &3.into()));
}

#[test]
fn a_local_variable_is_printed_only_when_asked_for() {
    for setting in
        ["run:\n  envs: [{name: A, value: '{{ env:PW }}'}]", "deploy:\n  labels: [{key: a, value: '{{ env:PW }}'}]"]
    {
        let t = function(setting);
        for command in [EXPORT, "export --write"] {
            let refusal = t.func(command).env("PW", "hunter2").fails().says("--expand-env");
            assert!(!refusal.to_string().contains("hunter2") && !t.dir.join("func-manifests.yaml").exists());
        }
        t.func(format!("{EXPORT} --expand-env")).env("PW", "hunter2").ok().says("hunter2");
    }
}

#[test]
fn the_saved_file_wins_and_is_never_overwritten() {
    let t = function("expose: ingress\nnamespace: shop\nrun:\n  envs: [{name: LEVEL, value: info}]\n");
    let (before, generated) = (t.func(EXPORT).ok().stdout, objects(&t, ""));
    t.func("export --write").ok();
    assert!(!t.read("func-manifests.yaml").contains("Ingress"));
    assert_eq!(objects(&t, ""), generated);

    t.edit("func-manifests.yaml", "value: info", "value: debug");
    t.func(EXPORT).ok().says("value: debug").says("func-manifests.yaml:4: Deployment `hello` overrides `run.envs`");
    t.func("export --write").fails().says("already");
    assert!(t.read("func-manifests.yaml").contains("value: debug"));

    t.write("func-manifests.yaml", before);
    t.func(EXPORT).fails().says("Ingress `hello` exposes the function");
}

#[test]
fn a_faulty_mutation_is_told_with_its_line() {
    let t = function("deployer: raw\n");
    t.write("func.prod.yaml", "deploy:\n  mutations:\n  - target: {kind: Job}\n    patch: {a: b}\n");
    insta::assert_snapshot!(t.func(format!("{EXPORT} --environment prod")).fails(), @r"
    exit code: 1
    --- stderr
    Error: func.prod.yaml:3: the mutation matches none of Deployment `hello`, Service `hello`
    Hint: correct `target`, or remove the mutation
    ");
}

#[test]
fn trouble_with_a_diff_is_not_taken_for_a_difference() {
    let t = function("");
    for command in ["diff", "diff --no-such-flag", "deploy --dry-run", "deploy --dry-run --deployer=nope"] {
        assert_eq!(t.func(command).run().code, 2, "{command}");
    }
}

#[test]
fn the_manuals_mutations_work() {
    let manual = std::fs::read_to_string(func_tests::workspace().join("docs/mutations.md")).unwrap();
    let t = function(manual.split("```").nth(1).unwrap().trim_start_matches("yaml"));
    let objects = objects(&t, "--namespace prod");
    let (spec, owner) = (&objects[0]["spec"], &objects[1]["metadata"]["annotations"]["example.com/owner"]);
    assert_eq!(spec["template"]["spec"]["containers"][1]["image"], "mirror.example.com/proxy:1");
    assert_eq!((&spec["revisionHistoryLimit"], owner), (&10.into(), &"hello in prod".into()));
}
