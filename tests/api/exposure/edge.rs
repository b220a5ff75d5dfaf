//! Ingresses, HTTPRoutes and load balancers: what they look like, and how a function gets from each to every other.

use func_tests::kind::*;
use func_tests::played::{Edge, INTERCEPTOR, Verdict};
use func_tests::{Fault, Kind, Objects, build_example};
use serde_json::{Value, json};

use super::world::{World, listener, text, uid};

const MODES: [&str; 3] = ["ingress", "gateway --gateway OWN/public", "loadbalancer"];

#[test]
fn an_ingress_needs_no_dns_and_is_https_only_with_a_secret() {
    let w = World::new().with_edge();
    let host = format!("hello.{}.func.internal", w.ns.name);
    assert_eq!(w.deploy("--deployer raw --expose ingress").ok().stdout.trim(), format!("http://{host}"));
    let ingress = w.route();
    let path =
        json!({"path": "/", "pathType": "Prefix", "backend": {"service": {"name": "hello", "port": {"number": 80}}}});
    assert_eq!(
        ingress["spec"],
        json!({"ingressClassName": "public", "rules": [{"host": host, "http": {"paths": [path]}}]})
    );
    assert_eq!(ingress["metadata"]["ownerReferences"][0]["uid"], uid(&w.ns.get(SERVICE, "hello")));
    w.func("describe").ok().says(&format!("curl --connect-to '::{}:' http://{host}", Edge::PUBLIC));

    let secured = w.deploy("--tls-secret cert").ok().says("/cert does not exist");
    assert_eq!(secured.stdout.trim(), format!("https://{host}"));
    assert_eq!(w.route()["spec"]["tls"], json!([{"hosts": [host], "secretName": "cert"}]));
    assert_eq!(w.deploy("--tls-secret=").ok().stdout.trim(), format!("http://{host}"));
    assert_eq!(uid(&w.route()), uid(&ingress));
}

#[test]
fn an_http_route_takes_its_url_from_the_listener() {
    let w = World::new().with_edge();
    let plain = listener(&w.ns.name);
    let secure = json!({"name": "tls", "protocol": "HTTPS", "port": 8443, "hostname": "*.apps.test",
        "tls": {"certificateRefs": [{"name": "cert"}]}, "allowedRoutes": plain["allowedRoutes"]});
    Edge::gateway(&w.ns, "public", json!([plain, secure]));
    let url = |flags: &str| w.deploy(flags).ok().stdout.trim().to_owned();

    let minted = url("--deployer raw --expose gateway --gateway OWN/public");
    assert_eq!(minted, format!("https://{}:8443", text(&w.route(), "/spec/hostnames/0")));
    assert!(minted.starts_with(&format!("https://hello-{}", w.ns.name)) && minted.ends_with(".apps.test:8443"));
    assert_eq!(text(&w.route(), "/spec/parentRefs/0/sectionName"), "tls");
    let name = &w.ns.name;
    for domain in [name.clone(), format!("{name}.apps.test")] {
        assert_eq!(url(&format!("--domain {domain}")), format!("https://{name}.apps.test:8443"));
    }
    assert_eq!(url("--domain @a"), format!("http://{}", w.domain("a")));
    w.assert_settled(true, "on the other listener");
}

#[test]
fn a_load_balancer_keeps_its_address_unless_its_own_settings_change() {
    let w = World::new().with_edge();
    assert_eq!(w.deploy("--deployer raw --expose loadbalancer").ok().stdout.trim(), format!("http://{}", Edge::PUBLIC));
    let (balancer, service) = (w.route(), w.ns.get(SERVICE, "hello"));
    assert_eq!((text(&balancer, "/spec/type"), text(&service, "/spec/type")), ("LoadBalancer", "ClusterIP"));
    assert_eq!(balancer["spec"]["selector"], service["spec"]["selector"]);
    assert_eq!(w.func("list -o json").ok().json().as_array().unwrap().len(), 1);

    w.write_function("expose: loadbalancer\ndeploy:\n  annotations: {idle-timeout: '90'}");
    let deployed = w.deploy("--domain @a -o json").ok().json();
    assert_eq!([&deployed["url"], &deployed["address"]], [&format!("http://{}", w.domain("a")), Edge::PUBLIC]);
    assert_eq!((uid(&w.route()), text(&w.route(), "/metadata/annotations/idle-timeout")), (uid(&balancer), "90"));
}

#[test]
fn a_keda_function_is_reached_through_the_interceptor() {
    let w = World::new().with_interceptor().with_edge();
    for (mode, backend) in
        MODES.into_iter().zip(["/spec/rules/0/http/paths/0/backend/service", "/spec/rules/0/backendRefs/0"])
    {
        w.deploy(&format!("--deployer keda --expose {mode}")).ok();
        let object = w.route();
        assert_eq!(
            [text(&object, "/metadata/namespace"), text(&object, &format!("{backend}/name"))],
            ["keda", INTERCEPTOR]
        );
        assert!(w.registered_hosts().unwrap().contains(&format!("hello.{}.func.internal", w.ns.name)));
    }
    w.wipe_record();
    w.func("delete").ok();
    w.assert_nothing_left("swept");
}

#[test]
fn the_same_again_changes_nothing_and_keeps_what_others_added() {
    let w = World::new().with_edge();
    for (mode, kind) in MODES.into_iter().zip([INGRESS, HTTP_ROUTE, SERVICE]) {
        w.deploy(&format!("--deployer raw --expose {mode}")).ok();
        w.ns.patch(kind, text(&w.route(), "/metadata/name"), json!({"metadata": {"annotations": {"theirs": "kept"}}}));
        let before = w.route();
        assert_eq!(w.deploy("-o json").ok().json()["status"], "unchanged", "{mode}");
        assert_eq!(w.route(), before);
    }
}

/// Deploys `to`, and checks that the old object went only once the new one was recorded.
#[track_caller]
fn check_transition(w: &World, to: &str) {
    let old = w.exposing().pop();
    w.proxy.reset();
    w.deploy(to).ok();
    let is_exposed = !to.contains("none");
    w.assert_settled(is_exposed, to);
    if let Some(old) = old.filter(|_| is_exposed) {
        let (requests, new) = (w.proxy.requests(), w.route());
        let recorded = requests.iter().position(|it| it.writes() && it.is(SERVICE) && it.body.contains(uid(&new)));
        let removed = requests.iter().position(|it| it.method == "DELETE" && it.body.contains(uid(&old)));
        assert!(recorded.is_some() && recorded < removed, "{to}: recorded at {recorded:?}, removed at {removed:?}");
    }
}

/// One walk through every ordered pair of `modes`.
fn check_every_transition(deployer: &str, modes: &[&str]) {
    let w = World::new().with_interceptor().with_edge();
    let go = |mode: &str| check_transition(&w, &format!("--deployer {deployer} --gateway OWN/public --expose {mode}"));
    for (at, home) in modes.iter().enumerate() {
        go(home);
        // The pair of `home` and the next is left to the start of the next round, and to the walk back.
        for other in modes.iter().skip(at + 2) {
            go(other);
            go(home);
        }
    }
    modes.iter().rev().skip(1).for_each(|mode| go(mode));
}

#[test]
fn a_raw_function_gets_from_every_mode_to_every_other() {
    check_every_transition("raw", &["none", "route", "ingress", "gateway", "loadbalancer"]);
}

#[test]
fn a_keda_function_gets_from_every_mode_to_every_other() {
    check_every_transition("keda", &["none", "route", "ingress", "gateway"]);
}

#[test]
fn going_private_replaces_the_public_object_or_fails() {
    for (mode, private) in [
        (MODES[0], "--exposure-class internal"),
        (MODES[0], "--exposure-annotation internal=true"),
        (MODES[1], "--gateway OWN/internal"),
        (MODES[2], "--exposure-class func.test/internal"),
        (MODES[2], "--exposure-annotation internal=true"),
    ] {
        let w = World::new().with_edge();
        let public = format!("--deployer raw --expose {mode} --domain @a");
        w.deploy(&public).ok();
        let old = w.route();
        w.proxy.on(|request| request.method == "DELETE", Fault::Status(403));
        w.deploy(private).fails();
        assert!(w.exposing().iter().any(|object| uid(object) == uid(&old)));

        w.proxy.reset();
        assert_eq!(w.deploy(&format!("{private} -o json")).ok().json()["address"], Edge::INTERNAL, "{mode} {private}");
        w.assert_settled(true, private);
        check_transition(&w, "--exposure-label shard=b");
    }
}

#[test]
fn unexposing_fails_while_the_cloud_still_has_the_load_balancer() {
    let w = World::new().with_edge();
    w.deploy("--deployer raw --expose loadbalancer").ok();
    w.edge().load_balancers.pause();
    for _ in 0..2 {
        assert_eq!(w.deploy("--expose none --timeout 2s -o json").fails().error_code(), "still_deleting");
        assert!(w.record_is_true());
    }
    w.edge().load_balancers.resume();
    w.deploy("--expose none").ok();
    w.assert_settled(false, "released");
}

#[test]
fn what_no_controller_takes_up_is_removed_and_the_old_url_stays() {
    let w = World::new().with_edge();
    w.deploy("--deployer raw --expose route").ok();
    let (route, record) = (w.route(), w.record());
    w.edge().play(&Verdict::Failing("not from this namespace"));
    let reasons =
        ["no controller of class `public`", "NotAllowedByListeners: not from this namespace", "no load balancer"];
    for (mode, reason) in MODES.into_iter().zip(reasons) {
        // A refusal ends the wait by itself.
        let timeout = if mode.starts_with("gateway") { "2m" } else { "2s" };
        w.deploy(&format!("--expose {mode} --timeout {timeout}")).fails().says(reason);
        w.assert_settled(true, mode);
        assert_eq!((uid(&w.route()), w.record()), (uid(&route), record.clone()));
    }
}

#[test]
fn a_clouds_complaint_is_shown() {
    let w = World::new().with_edge();
    w.deploy("--deployer raw").ok();
    w.edge().play(&Verdict::Silent);
    w.proxy.on(|request| request.query.contains("involvedObject.uid"), Fault::Pause);
    let mut running = w.deploy("--expose loadbalancer --timeout 1s").spawn();
    assert!(w.proxy.wait_until_held(&mut running));
    let subject = json!({"kind": "Service", "namespace": w.ns.name, "uid": uid(&w.route())});
    let event =
        json!({"involvedObject": subject, "type": "Warning", "reason": "SyncLoadBalancerFailed", "message": "quota"});
    w.ns.apply(EVENT, "complaint", event);
    w.proxy.release();
    running.wait().says("SyncLoadBalancerFailed: quota");
}

/// Has the API server refuse a second Ingress for a host in the namespace, in the words of ingress-nginx's webhook.
fn refuse_second_ingress(w: &World) {
    let kind = |kind, plural| Kind { api_version: "admissionregistration.k8s.io/v1", kind, plural };
    let policy = json!({
        "paramKind": {"apiVersion": INGRESS.api_version, "kind": INGRESS.kind},
        "matchConstraints": {"namespaceSelector": {"matchLabels": {"one-ingress": "true"}}, "resourceRules": [
            {"apiGroups": [INGRESS.group()], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": [INGRESS.plural]},
        ]},
        "validations": [{"expression": "params.spec.rules[0].host != object.spec.rules[0].host",
            "message": "the host is already defined in ingress"}],
    });
    let binding = json!({"policyName": "one-ingress", "validationActions": ["Deny"],
        "paramRef": {"selector": {}, "parameterNotFoundAction": "Allow"}});
    let cluster = Objects::cluster();
    cluster.apply(
        kind("ValidatingAdmissionPolicy", "validatingadmissionpolicies"),
        "one-ingress",
        json!({"spec": policy}),
    );
    let bindings = kind("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings");
    cluster.apply(bindings, "one-ingress", json!({"spec": binding}));
    cluster.patch(NAMESPACE, &w.ns.name, json!({"metadata": {"labels": {"one-ingress": "true"}}}));
    // A policy takes effect a moment later, and that cannot be watched.
    let probe = format!("create ingress probe --dry-run=server --rule {}/=a:80", w.domain("a"));
    assert!((0..600).any(|_| w.kubectl(&probe).run().stderr.contains("already defined")), "the policy never applied");
}

#[test]
fn a_host_is_handed_over_where_two_ingresses_may_not_share_it() {
    let w = World::new().with_edge();
    w.deploy("--deployer raw --expose ingress --domain @a").ok();
    refuse_second_ingress(&w);

    w.edge().play(&Verdict::Silent);
    w.deploy("--exposure-class internal --timeout 2s").fails().says("no controller of class `internal`");
    assert_eq!(text(&w.route(), "/spec/ingressClassName"), "public");
    w.assert_settled(true, "put back");

    w.edge().play(&Verdict::Ready);
    assert_eq!(w.deploy("--exposure-class internal -o json").ok().json()["address"], Edge::INTERNAL);
    w.assert_settled(true, "handed over");
}

#[test]
fn the_example_brings_its_own_exposer() {
    let w = World::new();
    w.write_function("deployer: raw\nexpose: loadbalancer");
    let output = w.command(build_example("exposer")).args([".", &w.image("good")]).ok();
    let port: Value = w.ns.get(SERVICE, "hello-node-port")["spec"]["ports"][0]["nodePort"].take();
    assert_eq!(output.stdout, format!("http://nodes.example.com:{port}\n"));
    w.func("delete hello").ok();
    w.assert_nothing_left("deleted");
}

#[test]
fn the_example_brings_its_own_resolver() {
    let w = World::new();
    w.write_function(&format!("deployer: keda\nimage: {}", w.image("good")));
    w.command(build_example("resolver")).args(".").ok().says("hello-interceptor-bridge");
    assert!(text(&w.ns.get(SERVICE, "hello-interceptor-bridge"), "/spec/externalName").contains(".autoscaling.svc"));
}
