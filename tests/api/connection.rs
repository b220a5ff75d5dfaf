//! How requests reach the API server: one shared connection, one login, and no writes that change nothing.

use func_deployers::{Cluster, ConnectOptions, Kind, Query};
use func_tests::kind::*;
use func_tests::{ApiTest, Audit, block_on};
use futures::{StreamExt, future::join_all};
use serde_json::{Value, json};

use crate::workflow::deployed;

#[test]
fn a_login_plugin_runs_once() {
    let t = deployed();
    let mut kubeconfig: Value = serde_json::from_str(&t.read(t.kubeconfig())).unwrap();
    let (user, version) = (&mut kubeconfig["users"][0]["user"], "client.authentication.k8s.io/v1");
    t.write("../login", json!({"apiVersion": version, "kind": "ExecCredential", "status": user}).to_string());
    let script = "echo ran >>../runs; cat ../login";
    *user =
        json!({"exec": {"apiVersion": version, "command": "sh", "args": ["-c", script], "interactiveMode": "Never"}});
    t.write(t.kubeconfig(), kubeconfig.to_string());
    t.func("deploy -e A=1").ok();
    assert_eq!(t.read("../runs"), "ran\n");
}

#[test]
fn more_watches_than_a_connection_holds_all_work() {
    let t = ApiTest::new();
    let options = ConnectOptions { kubeconfig: Some(t.kubeconfig()), context: None };
    let cluster = block_on(Cluster::connect(&options)).unwrap();
    let api = kube::Api::<k8s_openapi::api::core::v1::ServiceAccount>::namespaced(cluster.client().clone(), &t.ns.name);
    let watch = async |_| cluster.request("watch", api.watch(&Default::default(), "0")).await.unwrap().boxed();
    let mut watches = block_on(join_all((0..300).map(watch)));
    assert!(
        block_on(join_all(watches.iter_mut().map(StreamExt::next))).iter().all(|first| matches!(first, Some(Ok(_))))
    );
    assert_eq!(block_on(cluster.list(&Query::new(Kind::SERVICE_ACCOUNT, &t.ns.name, ""))).unwrap().len(), 2);
}

#[test]
fn an_unchanged_deploy_writes_nothing_and_still_repairs_drift() {
    let t = deployed();
    t.write(
        "func.yaml",
        t.read("func.yaml") + "run:\n  envs:\n  - {name: A, value: a}\n  volumes:\n  - {emptyDir: {}, path: /c}\n",
    );
    t.func("deploy").ok();
    t.kubectl("set env deploy/hello THEIRS=1").ok();
    t.kubectl("rollout status deploy/hello").ok();
    let audit = Audit::start(&t.ns);
    t.func("deploy").ok().says("unchanged");
    let requests = audit.requests();
    assert!(requests.len() > 5 && requests.iter().all(|request| !request.starts_with("patch")), "{requests:#?}");

    t.kubectl("set env deploy/hello A=drifted").ok();
    t.func("deploy").ok().says("updated");
    let variables = t.ns.get(DEPLOYMENT, "hello")["spec"]["template"]["spec"]["containers"][0]["env"].to_string();
    assert!(variables.contains("THEIRS") && !variables.contains("drifted"), "{variables}");
    t.kubectl("label service hello function.knative.dev/runtime-").ok();
    t.func("deploy").ok().says("updated");
}
