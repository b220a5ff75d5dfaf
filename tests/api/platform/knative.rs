//! Knative's own manifests. Their images are out of reach, so no pod starts and no webhook answers.

use func_tests::kind::{CONFIG_MAP, CRD, DEPLOYMENT, KNATIVE_SERVICE, SECRET, VALIDATING_WEBHOOKS};
use serde_json::json;

use super::Site;

const WEBHOOK: &str = "webhook.serving.knative.dev";

#[test]
#[ignore = "needs Knative's manifests"]
fn release_manifests_install_upgrade_downgrade_and_uninstall() {
    let root = std::env::var("FUNC_TEST_MANIFESTS").expect("FUNC_TEST_MANIFESTS names Knative's manifests");
    let t = Site::new();
    let install = |args: &str| t.func(format!("platform install {args} --wait=false")).args(["--from", &root]);
    let serving = t.cluster.narrow("knative-serving");
    let network = || serving.get(CONFIG_MAP, "config-network")["data"].take();
    let assert_at = |version: &str| {
        let deployments = t.cluster.list(DEPLOYMENT);
        assert_eq!(deployments.len(), 6);
        for object in deployments.iter().chain(&t.cluster.select(CRD, "app.kubernetes.io/name=knative-serving")) {
            assert_eq!(object["metadata"]["labels"]["app.kubernetes.io/version"], version);
        }
        assert_eq!([&t.status("serving")["version"], &t.status("kourier")["version"]], [version; 2]);
        assert_eq!(network()["ingress-class"], "kourier.ingress.networking.knative.dev");
    };

    install("serving@1.22.1").ok();
    serving.patch(CONFIG_MAP, "config-network", json!({"data": {"ingress-class": "former", "mine": "yes"}}));
    install("kourier --dry-run").ok().says("kourier 1.23.0 is made for serving of the same minor version");
    install("kourier@1.22.1").ok();
    assert_at("1.22.1");
    serving.patch(SECRET, "webhook-certs", json!({"data": {"ca-cert.pem": "aW5qZWN0ZWQ="}}));
    let validation = format!("validation.{WEBHOOK}");
    let mut webhooks = t.cluster.get(VALIDATING_WEBHOOKS, &validation)["webhooks"].take();
    webhooks[0]["clientConfig"]["caBundle"] = json!("aW5qZWN0ZWQ=");
    t.cluster.patch(VALIDATING_WEBHOOKS, &validation, json!({"webhooks": webhooks}));

    for (wanted, version) in [("kourier@latest serving@latest", "1.23.0"), ("serving@1.22.1 kourier@1.22.1", "1.22.1")]
    {
        install(wanted).ok();
        assert_at(version);
        assert_eq!(network()["mine"], "yes");
        assert_eq!(serving.get(SECRET, "webhook-certs")["data"]["ca-cert.pem"], "aW5qZWN0ZWQ=");
        assert_eq!(t.cluster.get(VALIDATING_WEBHOOKS, &validation)["webhooks"], webhooks);
    }
    install("serving kourier").ok().says("serving 1.22.1 is in place").says("kourier 1.22.1 is in place");
    assert_eq!(t.status("serving")["state"], "not-ready");

    // Nothing would admit a function.
    t.kubectl(format!("delete mutatingwebhookconfiguration/{WEBHOOK} validatingwebhookconfiguration/{validation}"))
        .ok();
    let function = json!({"apiVersion": KNATIVE_SERVICE.api_version, "kind": "Service",
        "metadata": {"name": "hello", "labels": {"boson.dev/function": "true"}}});
    assert!((0..200).any(|_| t.kubectl("create -n dev -f -").stdin(function.to_string()).run().code == 0));
    t.func("platform uninstall serving kourier").fails().says("dev/hello");
    t.cluster.narrow("dev").delete(KNATIVE_SERVICE, "hello");
    t.func("platform uninstall serving").fails().says("kourier needs serving");
    t.func("platform uninstall kourier").ok();
    assert_eq!(network()["ingress-class"], "former");
    serving.patch(CONFIG_MAP, "config-network", json!({"data": {"mine": null}}));
    t.write_function("");
    let doctor =
        |flags| t.func("doctor --namespace dev --timeout 2m -o json").args(flags).run().json()["checks"][5].take();
    assert_eq!(doctor("")["detail"], "knative, the default on this cluster");
    t.func("platform uninstall serving").ok();
    assert_eq!(network()["ingress-class"], "former");
    assert_eq!(doctor("")["detail"], "raw, the default on this cluster");
    assert_eq!(doctor("--deployer knative")["code"], "component_missing");
    t.func("platform uninstall serving --purge").ok();
    assert!(t.cluster.list(DEPLOYMENT).is_empty());
    assert!(t.cluster.select(CRD, "app.kubernetes.io/name=knative-serving").is_empty());
}
