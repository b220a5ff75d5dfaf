//! Moving a small component of our own from version to version.

use func_tests::Fault;
use func_tests::kind::{CLUSTER_ROLE, CONFIG_MAP, CRD, DEPLOYMENT, NAMESPACE, SECRET, VALIDATING_WEBHOOKS};
use serde_json::json;

use super::{RECORDS, Site, changes, writes};

#[test]
fn an_install_goes_by_stage_and_a_second_writes_nothing() {
    let t = Site::new();
    t.publish("serving", &["1.9.0", "1.10.0"]);
    let proxy = t.proxy();
    t.install("serving --dry-run").ok().says("Install serving 1.10.0: 8 to create").says("(context `admin`)");
    assert_eq!(writes(&proxy), [""; 0]);

    t.install("serving").ok().says("Installed serving 1.10.0: 8 created");
    let mut kinds: Vec<_> = writes(&proxy).into_iter().filter(|write| !write.contains(RECORDS)).collect();
    kinds = kinds.iter().map(|write| write.rsplit('/').nth(1).unwrap().to_owned()).collect();
    let stages = ["namespaces", "customresourcedefinitions", "clusterroles", "configmaps", "deployments", "widgets"];
    kinds.dedup();
    assert_eq!(kinds[..6], stages);
    assert_eq!(kinds[6], VALIDATING_WEBHOOKS.plural);
    let status = t.status("serving");
    assert_eq!([&status["state"], &status["version"], &status["managedBy"]], ["ready", "1.10.0", "func"]);

    t.publish("serving", &["1.11.0"]);
    proxy.reset();
    t.install("serving").ok().says("serving 1.10.0 is in place");
    assert_eq!(writes(&proxy), [""; 0]);

    t.own().delete(DEPLOYMENT, "controller");
    t.func("platform status").ok().says("not-ready: controller");
    t.install("serving").ok().says("Reapplied serving 1.10.0: 1 created");
}

#[test]
fn an_upgrade_prunes_without_the_old_manifest_and_keeps_what_is_the_users() {
    let t = Site::new();
    t.publish("serving", &["1.0.0"]);
    let dropped = |name: &str| {
        format!(
            "---\n{}\n",
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": t.name}})
        )
    };
    t.write("releases/serving/1.0.0/more.yaml", dropped("edited") + &dropped("replaced"));
    t.install("serving").ok();
    t.set_key("settings", "level", "debug");
    t.set_key("settings", "mine", "yes");
    t.set_key("edited", "mine", "yes");
    t.own().delete(CONFIG_MAP, "replaced");
    t.own().apply(CONFIG_MAP, "replaced", json!({}));
    t.own().scale("controller", 2);
    let mut webhooks = t.cluster.get(VALIDATING_WEBHOOKS, &t.name)["webhooks"].take();
    webhooks[0]["clientConfig"]["caBundle"] = json!("aW5qZWN0ZWQ=");
    t.cluster.patch(VALIDATING_WEBHOOKS, &t.name, json!({"webhooks": webhooks}));
    t.cluster.wait_for(CLUSTER_ROLE, &t.name, |role| role["rules"][0].is_object());

    std::fs::remove_dir_all(t.dir.join("releases")).unwrap();
    t.publish("serving", &["1.1.0"]);
    let proxy = t.proxy();
    t.install("serving@latest --wait=false").ok().says("Upgraded serving 1.0.0 -> 1.1.0").says("1 deleted, 1 kept");
    assert_eq!(t.config_maps(), ["edited", "only-1.1.0", "replaced", "settings"]);
    assert_eq!(
        t.own().get(CONFIG_MAP, "settings")["data"],
        json!({"level": "debug", "mine": "yes", "sidecar": "1.1.0"})
    );
    assert_eq!(t.own().get(DEPLOYMENT, "controller")["spec"]["replicas"], 2);
    let webhooks = t.cluster.get(VALIDATING_WEBHOOKS, &t.name);
    assert_eq!(webhooks["metadata"]["labels"]["release"], "1.1.0");
    assert_eq!(webhooks["webhooks"][0]["clientConfig"]["caBundle"], "aW5qZWN0ZWQ=");
    let role = proxy.requests().into_iter().find(|request| request.writes() && request.is(CLUSTER_ROLE)).unwrap();
    assert!(!role.body.contains(r#""rules""#), "{}", role.body);

    // A release with neither the CRD nor the namespace.
    t.write("releases/serving/1.2.0/all.yaml", dropped("last"));
    t.install("serving@1.2").ok();
    assert_eq!(t.config_maps(), ["edited", "last", "replaced", "settings"]);
    assert!(t.own().find(DEPLOYMENT, "controller").is_none() && t.cluster.find(CLUSTER_ROLE, &t.name).is_none());
    t.func("platform uninstall serving").ok().says("--purge");
    assert_eq!(t.config_maps(), ["edited", "replaced", "settings"]);
    assert!(t.cluster.get(CRD, &t.definition())["metadata"]["deletionTimestamp"].is_null());
    assert_eq!(t.status("serving")["state"], "absent");

    t.func("platform uninstall serving --purge").ok();
    assert_eq!(t.config_maps(), ["replaced"]);
    assert!(t.cluster.find(CRD, &t.definition()).is_none());
    assert_eq!(t.cluster.get(NAMESPACE, &t.name)["status"]["phase"], "Active");
    t.func("platform uninstall serving --purge").ok().says("serving is not installed");
}

#[test]
fn a_users_value_outlasts_a_release_that_has_the_same_and_a_users_secret_is_not_pruned() {
    let t = Site::new();
    t.publish("serving", &["1.0.0", "1.1.0", "1.2.0"]);
    let secret =
        |name: &str| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "namespace": t.name}});
    t.write("releases/serving/1.0.0/more.yaml", format!("{}\n---\n{}\n", secret("filled"), secret("empty")));
    t.install("serving@1.0.0").ok();
    t.set_key("settings", "sidecar", "1.1.0");
    t.own().patch(SECRET, "filled", json!({"data": {"tls.key": "bWluZQ=="}}));
    t.install("serving@1.2.0").ok();
    assert_eq!(t.own().get(CONFIG_MAP, "settings")["data"]["sidecar"], "1.1.0");
    assert_eq!(t.own().names(SECRET), ["filled"]);
}

#[test]
fn knative_takes_every_minor_step_or_names_the_missing_one() {
    let t = Site::new();
    t.publish("serving", &["1.8.0", "1.10.0"]);
    t.install("serving@1.8.0").ok();
    t.install("serving@1.7.0").fails().says("use one of: 1.8.0, 1.10.0");
    t.install("serving@latest").fails().says("has no 1.9 on the way to 1.10.0");
    t.publish("serving", &["1.9.0", "1.9.1"]);
    let proxy = t.proxy();
    t.install("serving@latest").ok().says("1.8.0 -> 1.9.1").says("1.9.1 -> 1.10.0");
    assert!(writes(&proxy).iter().any(|write| write.starts_with("DELETE") && write.ends_with("only-1.9.1")));
    assert_eq!(t.config_maps(), ["only-1.10.0", "settings"]);
    t.install("serving@1.8.0").ok().says("Downgraded serving 1.10.0 -> 1.9.1");
    assert_eq!(t.config_maps(), ["only-1.8.0", "settings"]);
}

#[test]
fn a_kill_after_any_write_is_finished_by_the_next_run() {
    let t = Site::new();
    t.publish("serving", &["1.0.0", "1.1.0"]);
    let proxy = t.proxy();
    let mut kills = 0;
    for fatal in 1.. {
        let before = kills;
        let mut kill = |command| {
            let mut seen = 0;
            let is_fatal = move |request: &_| {
                seen += usize::from(changes(request));
                changes(request) && seen == fatal
            };
            proxy.on(is_fatal, Fault::HoldReply);
            let output = proxy.run_until_held(command);
            assert!([0, 137].contains(&output.code), "{output}");
            kills += usize::from(output.code == 137);
            proxy.reset();
        };
        kill(t.install("serving@1.0.0"));
        t.install("serving@1.0.0").ok();
        assert_eq!(t.config_maps(), ["only-1.0.0", "settings"]);

        kill(t.install("serving@1.1.0"));
        if fatal == 1 {
            t.func("platform status").ok().says("installing 1.1.0");
        }
        t.install("serving").ok();
        assert_eq!(t.config_maps(), ["only-1.1.0", "settings"], "write {fatal}");
        assert_eq!(t.own().get(CONFIG_MAP, "settings")["data"]["sidecar"], "1.1.0");

        kill(t.func("platform uninstall serving --purge"));
        t.func("platform uninstall serving --purge").ok();
        assert_eq!(t.config_maps(), [""; 0]);
        assert!(t.cluster.find(CRD, &t.definition()).is_none() && t.own().names(DEPLOYMENT).is_empty());
        assert!(t.cluster.narrow(RECORDS).find(CONFIG_MAP, "serving").is_none());
        if kills == before {
            break;
        }
    }
    assert!(kills >= 25, "{kills}");
}

#[test]
fn going_back_from_half_an_upgrade_prunes_that_half() {
    let t = Site::new();
    t.publish("serving", &["1.0.0", "1.1.0"]);
    t.install("serving@1.0.0").ok();
    let proxy = t.proxy();
    proxy.once(|request| request.writes() && request.is(DEPLOYMENT), Fault::Status(422));
    t.install("serving@1.1.0").fails();
    assert_eq!(t.config_maps(), ["only-1.0.0", "only-1.1.0", "settings"]);
    t.install("serving@1.0.0").ok();
    assert_eq!(t.config_maps(), ["only-1.0.0", "settings"]);
    assert_eq!(t.status("serving")["state"], "ready");
}

#[test]
fn a_write_that_a_webhook_refuses_is_repeated_after_the_workloads() {
    let t = Site::new();
    t.publish("serving", &["1.0.0", "1.1.0"]);
    t.install("serving@1.0.0").ok();
    // Its Service does not exist, so the API server fails the call without making it.
    let down = format!("{}-down", t.name);
    let webhook = json!({
        "name": "down.example.test", "admissionReviewVersions": ["v1"], "sideEffects": "None",
        "clientConfig": {"service": {"namespace": t.name, "name": "webhook"}},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": t.name}},
        "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps"]}],
    });
    t.cluster.apply(VALIDATING_WEBHOOKS, &down, json!({"webhooks": [webhook]}));
    let probe = || t.kubectl(format!("-n {} label configmap settings a=b --dry-run=server", t.name)).run();
    assert!((0..200).any(|_| probe().stderr.contains("failed calling webhook")));

    assert_eq!(t.install("serving@1.1.0 --timeout 300ms -o json").fails().error_code(), "webhook_down");
    assert_eq!(t.own().get(DEPLOYMENT, "controller")["metadata"]["labels"]["app.kubernetes.io/version"], "1.1.0");
    let mut running = t.install("serving").spawn();
    running.wait_for("failed calling webhook");
    t.cluster.delete(VALIDATING_WEBHOOKS, &down);
    assert_eq!(running.wait().says("Upgraded").code, 0);
    assert_eq!(t.own().get(CONFIG_MAP, "settings")["data"]["sidecar"], "1.1.0");
}

#[test]
fn a_later_upgrade_with_kubectl_is_not_undone() {
    let t = Site::new();
    t.publish("serving", &["1.0.0", "1.1.0"]);
    t.install("serving@1.0.0").ok();
    t.kubectl("apply -f -").stdin(t.manifest("1.1.0")).ok();
    assert_eq!(t.status("serving")["version"], "1.1.0");
    t.install("serving").ok();
    assert_eq!(t.config_maps(), ["only-1.1.0", "settings"]);
}

#[test]
fn an_install_by_kubectl_is_taken_over() {
    for has_old_manifest in [true, false] {
        let t = Site::new();
        t.publish("serving", &["1.1.0"]);
        let mut documents: Vec<_> = t.manifest("1.0.0").split("---\n").map(String::from).collect();
        documents.retain(|document| !document.contains("Widget\nmetadata"));
        documents.reverse();
        t.kubectl("apply -f -").stdin(documents.join("---\n")).ok();
        t.set_key("settings", "level", "debug");
        assert_eq!(t.status("serving")["managedBy"], "manifests");
        t.func("platform uninstall serving").fails().says("func did not install serving");
        if has_old_manifest {
            t.publish("serving", &["1.0.0"]);
        }

        let proxy = t.proxy();
        proxy.once(|request| request.writes() && request.is(CRD), Fault::Status(422));
        let warned = t.install("serving@latest").fails().stderr.contains(r#"if "1.0.0" was your own"#);
        assert_eq!(warned, !has_old_manifest);
        t.install("serving").ok().says("1.0.0 -> 1.1.0");
        assert_eq!(t.own().get(CONFIG_MAP, "settings")["data"], json!({"level": "debug", "sidecar": "1.1.0"}));
        if has_old_manifest {
            assert_eq!(t.config_maps(), ["only-1.1.0", "settings"]);
            let pod = &t.own().get(DEPLOYMENT, "controller")["spec"]["template"]["spec"];
            assert_eq!(pod["containers"][0]["env"], json!([{"name": "ONLY_1.1.0"}]));
        }
    }
}
