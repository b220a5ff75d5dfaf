//! func-manifests.yaml and `deploy.mutations` in a deploy.

use func_tests::Fault;
use func_tests::kind::*;
use serde_json::json;

use super::*;

const READS_SETTINGS: &str = "run:\n  envs: [{value: '{{ configMap:settings }}'}]\n";

fn claim(name: &str, labels: &str) -> String {
    format!(
        "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {{name: {name}, labels: {{{labels}}}}}\n\
         spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Mi}}}}}}\n"
    )
}

fn config_maps(t: &ApiTest) -> Vec<String> {
    t.ns.names(CONFIG_MAP).into_iter().filter(|name| !name.ends_with(".crt")).collect()
}

#[test]
fn related_objects_come_first_restart_their_readers_and_are_pruned() {
    let t = function(READS_SETTINGS);
    let proxy = t.proxy();
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: reader}\n";
    let binding = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: reader}\n\
                   roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}\n";
    write_objects(&t, &[binding, role, SETTINGS, LOGIN]);
    deploy(&t).ok();
    let applies = proxy.requests().into_iter().filter(|it| it.method == "PATCH" && !it.query.contains("dryRun"));
    let applied: Vec<String> = applies.map(|it| it.path.rsplit('/').next().unwrap().to_owned()).collect();
    assert_eq!(applied[..6], ["hello-func-inventory", "reader", "settings", "login", "reader", "hello"]);
    assert_eq!(outcome(&t), "unchanged");

    t.edit(FILE, "LEVEL: info", "LEVEL: debug");
    t.edit(FILE, "user: me, ", "");
    assert_eq!(outcome(&t), "updated");
    assert_eq!(t.ns.list(REPLICA_SET).len(), 2);
    assert!(t.ns.get(SECRET, "login")["data"]["user"].is_null());

    write_objects(&t, &[SETTINGS]);
    deploy(&t).ok();
    assert_eq!((t.ns.find(SECRET, "login"), t.ns.find(ROLE, "reader")), (None, None));
    assert_eq!(t.ns.get(CONFIG_MAP, "hello-func-inventory")["data"]["objects"], "v1 ConfigMap settings\n");
    rewrite(&t, "");
    std::fs::remove_file(t.dir.join(FILE)).unwrap();
    deploy(&t).ok();
    assert_eq!(config_maps(&t), [""; 0]);
}

#[test]
fn what_the_pods_need_is_not_pruned() {
    let t = function(READS_SETTINGS);
    write_objects(&t, &[SETTINGS]);
    deploy(&t).ok();
    std::fs::remove_file(t.dir.join(FILE)).unwrap();
    assert_eq!(deploy(&t).fails().says("would be deleted").error_code(), "reference_missing");
    t.kubectl("label configmap settings function.knative.dev/cleanup=false").ok();
    deploy(&t).ok();
    assert_eq!(config_maps(&t), ["settings"]);
}

#[test]
fn delete_needs_no_file_and_keeps_what_is_marked_and_claims() {
    let t = function("");
    let kept = SETTINGS.replace("name: settings", "name: kept, annotations: {function.knative.dev/cleanup: 'false'}");
    let scratch = claim("scratch", "function.knative.dev/cleanup: 'true'");
    write_objects(&t, &[SETTINGS, &kept, &claim("data", ""), &scratch]);
    deploy(&t).ok();
    t.func("delete hello").dir(&t.home).ok().says("/data is kept");
    assert_eq!((config_maps(&t), t.ns.names(PVC)), (vec!["kept".into()], vec!["data".into()]));
    // What was kept is still the function's own.
    deploy(&t).ok();
}

#[test]
fn a_deploy_killed_at_any_write_leaves_nothing_that_cannot_be_found() {
    let t = function("");
    let proxy = t.proxy();
    for (writes, cleanup) in (1..=4).flat_map(|writes| [(writes, "delete hello"), (writes, "deploy")]) {
        write_objects(&t, &[SETTINGS, LOGIN]);
        let mut seen = 0;
        let is_last = move |request: &func_tests::Request| {
            let counts = request.method == "PATCH" && !request.query.contains("dryRun");
            seen += u8::from(counts);
            counts && seen == writes
        };
        proxy.on(is_last, Fault::HoldReply);
        assert_eq!(proxy.run_until_held(deploy(&t).args("--restart")).code, 137);
        proxy.reset();
        write_objects(&t, &[]);
        t.func(cleanup).ok();
        assert_eq!((config_maps(&t), t.ns.find(SECRET, "login")), (vec![], None), "{cleanup} after {writes}");
    }
}

#[test]
fn a_failed_rollout_puts_related_objects_back() {
    let t = function(READS_SETTINGS);
    write_objects(&t, &[SETTINGS]);
    deploy(&t).ok();
    write_objects(&t, &[&SETTINGS.replace("info", "broken"), LOGIN]);
    t.func(["deploy", "--image", &t.image("crash")]).fails();
    assert_eq!(t.ns.get(CONFIG_MAP, "settings")["data"], json!({"LEVEL": "info"}));
    assert_eq!(t.ns.find(SECRET, "login"), None);
}

#[test]
fn an_autoscaler_keeps_its_count_and_survives_a_new_api_version() {
    let t = function("deploy:\n  options:\n    scale: {min: 2}\n");
    deploy(&t).ok();
    let scaler = "apiVersion: autoscaling/v1\nkind: HorizontalPodAutoscaler\nmetadata: {name: hello}\n\
                  spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: hello}}\n";
    write_objects(&t, &[scaler]);
    deploy(&t).ok();
    assert_eq!(t.ns.get(DEPLOYMENT, "hello")["spec"]["replicas"], 2);
    let uid = || t.kubectl("get hpa hello -o jsonpath={.metadata.uid}").ok().stdout;
    let before = uid();
    t.ns.scale("hello", 1);
    t.edit(FILE, "autoscaling/v1", "autoscaling/v2");
    t.func("deploy -e A=1").ok();
    assert_eq!((&t.ns.get(DEPLOYMENT, "hello")["spec"]["replicas"], uid()), (&json!(1), before));
}

#[test]
fn the_saved_objects_and_the_mutations_are_deployed_and_can_be_taken_back() {
    let t = function(
        "deploy:\n  mutations:\n  - target: {kind: Deployment}\n    patch:\n      spec:\n        template:\n          spec:\n\
         \x20           securityContext: {fsGroup: 2000}\n            containers: [{name: proxy, image: good}]\n",
    );
    t.func("export --write").ok();
    t.edit(FILE, "  strategy:", "  minReadySeconds: 0\n  revisionHistoryLimit: 3\n  strategy:");
    t.func("deploy -e A=1").ok().says("overrides `run.envs`");
    let spec = &t.ns.get(DEPLOYMENT, "hello")["spec"];
    let pod = &spec["template"]["spec"];
    assert_eq!((&spec["revisionHistoryLimit"], &pod["securityContext"]["fsGroup"]), (&json!(3), &json!(2000)));
    assert_eq!(
        (&pod["containers"][0]["image"], &pod["containers"][1]["name"]),
        (&json!(t.image("good")), &json!("proxy"))
    );

    rewrite(&t, "");
    std::fs::remove_file(t.dir.join(FILE)).unwrap();
    deploy(&t).ok();
    let spec = &t.ns.get(DEPLOYMENT, "hello")["spec"];
    assert_eq!((&spec["revisionHistoryLimit"], &spec["template"]["spec"]["containers"][1]), (&json!(10), &json!(null)));
}

#[test]
fn mistakes_are_refused_before_the_build() {
    // There is no source, so a build would fail in its own way.
    let t = ApiTest::new();
    t.ns.apply(CONFIG_MAP, "settings", json!({}));
    let rule = |rule: &str| format!("deploy:\n  mutations:\n  - target: {{kind: Deployment}}\n    {rule}\n");
    let reads = "patch: {spec: {template: {spec: {volumes: [{name: a, secret: {secretName: absent}}]}}}}";
    let on_service = |spec: &str| rule(&format!("patch: {{spec: {spec}}}")).replace("Deployment", "Service");
    let route = "{apiVersion: gateway.networking.k8s.io/v1, kind: GRPCRoute, metadata: {name: a}}";
    let list = "{apiVersion: networking.k8s.io/v1, kind: IngressList, metadata: {name: a}, items: []}";
    for (settings, file, code, text) in [
        (on_service("{type: LoadBalancer}"), "", "mutation_failed", "for `expose` to do"),
        (on_service("{externalIPs: [192.0.2.1]}"), "", "mutation_failed", "for `expose` to do"),
        (String::new(), route, "invalid_manifest", "for `expose` to do"),
        (String::new(), list, "invalid_manifest", "holds other objects"),
        (String::new(), &LOGIN.replace("stringData", "data"), "amendment_refused", "base64"),
        (rule("delete: {path: spec.nothing}"), "", "mutation_failed", "func.yaml:8"),
        (rule("patch: {spec: {replica: 2}}"), "", "amendment_refused", "func.yaml:8"),
        (rule("patch: {spec: {replicas: -1}}"), "", "amendment_refused", "spec.replicas"),
        (rule(reads), "", "reference_missing", "Secret `absent`"),
        (String::new(), SETTINGS, "foreign_object", "settings"),
        (String::new(), &LOGIN.replace("stringData", "dat"), "amendment_refused", "func-manifests.yaml:1"),
        (String::new(), &LOGIN.replace("me,", "12345,"), "invalid_manifest", "not text"),
        (String::new(), &SETTINGS.replace("ConfigMap", "Configmap"), "invalid_manifest", "does not serve"),
        (String::new(), &SETTINGS.replace("ConfigMap", "Namespace"), "invalid_manifest", "cluster-wide"),
        (String::new(), &SETTINGS.replace("ConfigMap", "LimitRange"), "forbidden", "LimitRange"),
    ] {
        t.write_function(&format!("deployer: raw\n{settings}"));
        t.write(FILE, file);
        assert_eq!(deploy(&t).fails().says(text).error_code(), code, "{settings}{file}");
    }
    assert_eq!((config_maps(&t), t.ns.list(DEPLOYMENT)), (vec!["settings".into()], vec![]));
}
