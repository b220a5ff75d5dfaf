//! How requests reach the API server: one shared connection, one login, and no writes that change nothing.

use std::sync::Arc;

use func_deployers::{Cluster, ConnectOptions, Error, Kind, Object, Query};
use func_tests::kind::*;
use func_tests::{ApiTest, Audit, block_on};
use futures::{StreamExt, future::join_all};
use rustls::pki_types::PrivatePkcs8KeyDer;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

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

/// Asks the API server for a right, through a front that answers any request over HTTP/2 with `frame`.
fn ask_through_a_front(frame: &'static [u8]) -> func_deployers::Result<bool> {
    const NO_SETTINGS: &[u8] = b"\0\0\0\x04\0\0\0\0\0";
    const HEADERS: u8 = 1;
    let t = ApiTest::new();
    let _plain = t.proxy();
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
    let provider = rustls::crypto::CryptoProvider::get_default().expect("the harness installs one").clone();
    let tls = rustls::ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let mut tls = tls.with_no_client_auth().with_single_cert(vec![identity.cert.der().clone()], key.into()).unwrap();
    tls.alpn_protocols = vec![b"h2".into()];
    let acceptor = tokio_rustls::TlsAcceptor::from(Arc::new(tls));
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let mut kubeconfig: Value = serde_json::from_str(&t.read(t.kubeconfig())).unwrap();
    let front =
        json!({"server": format!("https://{}", listener.local_addr().unwrap()), "insecure-skip-tls-verify": true});
    let behind = std::mem::replace(&mut kubeconfig["clusters"][0]["cluster"], front);
    t.write(t.kubeconfig(), kubeconfig.to_string());

    let serve = async {
        let mut shared = acceptor.accept(listener.accept().await?.0).await?;
        shared.write_all(NO_SETTINGS).await?;
        shared.read_exact(&mut [0; 24]).await?;
        let mut head = [0; 9];
        while head[3] != HEADERS {
            shared.read_exact(&mut head).await?;
            shared.read_exact(&mut vec![0; u16::from_be_bytes([head[1], head[2]]).into()]).await?;
        }
        shared.write_all(frame).await?;
        let mut second = acceptor.accept(listener.accept().await?.0).await?;
        let mut server = TcpStream::connect(behind["server"].as_str().unwrap().trim_start_matches("http://")).await?;
        tokio::io::copy_bidirectional(&mut second, &mut server).await
    };
    let ask = async {
        let cluster = Cluster::connect(&ConnectOptions { kubeconfig: Some(t.kubeconfig()), context: None }).await?;
        cluster.allows("get", &Kind::POD, &t.ns.name).await
    };
    block_on(async {
        tokio::select! {
            biased;
            answer = ask => answer,
            ended = serve => panic!("the front has ended: {ended:?}"),
        }
    })
}

#[test]
fn a_request_is_sent_again_only_if_the_server_has_not_acted_on_it() {
    const GO_AWAY_BEFORE_IT: &[u8] = b"\0\0\x08\x07\0\0\0\0\0\0\0\0\0\0\0\0\0";
    const REFUSED_STREAM: &[u8] = b"\0\0\x04\x03\0\0\0\0\x01\0\0\0\x07";
    const INTERNAL_ERROR: &[u8] = b"\0\0\x04\x03\0\0\0\0\x01\0\0\0\x02";
    assert!(ask_through_a_front(GO_AWAY_BEFORE_IT).unwrap());
    assert!(ask_through_a_front(REFUSED_STREAM).unwrap());
    assert!(matches!(ask_through_a_front(INTERNAL_ERROR), Err(Error::Unreachable { .. })));
}

#[test]
fn a_log_that_breaks_off_is_an_error() {
    let listener = block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let config = kube::Config::new(format!("http://{}", listener.local_addr().unwrap()).parse().unwrap());
    let serve = async {
        let (mut stream, _) = listener.accept().await?;
        stream.read_exact(&mut [0; 4]).await?;
        stream.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n6\r\nfirst\n\r\n").await?;
        stream.shutdown().await.map(|()| stream)
    };
    let read = async {
        let cluster = Cluster::new(config.try_into().unwrap());
        cluster.log_lines(Kind::POD.id("shop", "hello"), Default::default()).collect::<Vec<_>>().await
    };
    let (_stream, lines) = block_on(futures::future::join(serve, read));
    assert!(matches!(&lines[..], [Ok(line), Err(Error::Unreachable { .. })] if line.text == "first"), "{lines:?}");
}

#[test]
fn a_list_goes_on_past_its_first_page() {
    let t = ApiTest::new();
    let options = ConnectOptions { kubeconfig: Some(t.kubeconfig()), context: None };
    let cluster = block_on(Cluster::connect(&options)).unwrap();
    let make = async |number| {
        let map = Object::new(Kind::CONFIG_MAP.id(&t.ns.name, &format!("map-{number}")));
        cluster.create(&map.with("metadata", json!({"labels": {"many": "yes"}}))).await.unwrap();
    };
    block_on(futures::stream::iter(0..1001).for_each_concurrent(8, make));
    let audit = Audit::start(&t.ns);
    assert_eq!(block_on(cluster.list(&Query::new(Kind::CONFIG_MAP, &t.ns.name, "many"))).unwrap().len(), 1001);
    assert_eq!(audit.requests().iter().filter(|request| request.starts_with("list")).count(), 2);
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
