//! The commands from `deploy` to `delete`: what they print, and what they save.

use func_tests::kind::*;
use func_tests::played::{Keda, Knative, Router, interceptor_in};
use func_tests::{ApiTest, Cmd, Fault, Namespace};
use serde_json::json;

pub fn deploy(t: &ApiTest, image: &str) -> Cmd {
    t.func(["deploy", "--deployer", "raw", "--image", &t.image(image)])
}

/// A test whose function is deployed, by an image that needs no build.
pub fn deployed() -> ApiTest {
    let t = ApiTest::new();
    t.write_function("# mine\n");
    deploy(&t, "good").ok();
    t
}

/// func.yaml, less the lines that every test's has.
fn saved(t: &ApiTest) -> String {
    t.masked(
        t.read("func.yaml").lines().filter(|line| !line.contains("created:")).skip(3).collect::<Vec<_>>().join("\n"),
    )
}

#[test]
fn only_what_was_given_is_saved_with_the_state() {
    let t = ApiTest::new();
    t.write_function("");
    let url = format!("http://hello.{}.svc\n", t.ns.name);
    let first = deploy(&t, "good").args("-e A=1,2 -e B=2").env("FUNC_SERVICE_ACCOUNT", "developer").ok();
    assert_eq!(first.says("Function deployed in namespace").stdout, url);
    insta::assert_snapshot!(saved(&t), @r#"
    image: [REGISTRY]/[NS]/good@[DIGEST]
    deployer: raw
    run:
      envs:
      - name: A
        value: "1,2"
      - name: B
        value: "2"
    deploy:
      namespace: [NS]
      image: [REGISTRY]/[NS]/good@[DIGEST]
      serviceAccountName: developer
      deployer: raw
    "#);

    let before = t.read("func.yaml");
    let again = t.func("deploy -o json").ok().json();
    assert_eq!((&again["status"], &again["url"]), (&"unchanged".into(), &url.trim().into()));
    assert_eq!(t.func("deploy --restart -o json").ok().json()["status"], "updated");
    assert_eq!(t.read("func.yaml"), before);

    t.func(["deploy", "-e", "A=3", "-e", "B-", "--service-account="]).ok().says("Function updated");
    let pod = &t.ns.get(DEPLOYMENT, "hello")["spec"]["template"]["spec"];
    assert_eq!(pod["containers"][0]["env"][0], json!({"name": "A", "value": "3"}));
    assert!(!saved(&t).contains("serviceAccountName") && !saved(&t).contains("name: B"), "{}", saved(&t));
}

#[test]
fn list_and_describe_have_go_funcs_shapes() {
    let t = ApiTest::new();
    let proxy = t.proxy();
    proxy.hide_group(ROUTE.group());
    assert_eq!(t.func("list").ok().says("no functions found").stdout, "");
    assert_eq!(t.func("ls -o json").ok().stdout, "[]\n");
    t.write_function("");
    deploy(&t, "good").ok();
    let lines =
        ["list", "list -o json", "list -o url", "describe", "desc hello -o plain", "info -o json", "info -o yaml"];
    let outputs = lines.map(|line| format!("$ func {line}\n{}", t.func(line).ok().stdout));
    insta::assert_snapshot!(t.masked(outputs.concat()), @r#"
    $ func list
    NAME   NAMESPACE   RUNTIME  DEPLOYER  URL                          READY  REPLICAS
    hello  [NS]  go       raw       http://hello.[NS].svc  True   1
    $ func list -o json
    [{"name":"hello","namespace":"[NS]","runtime":"go","url":"http://hello.[NS].svc","ready":"True","deployer":"raw","replicas":1}]
    $ func list -o url
    http://hello.[NS].svc
    $ func describe
    URLs:          http://hello.[NS].svc (cluster-local)
    Name:          hello
    Namespace:     [NS]
    Runtime:       go
    Deployer:      raw
    Image:         [REGISTRY]/[NS]/good@[DIGEST]
    Ready:         true
    Replicas:      1
    Labels:        boson.dev/function=true
                   function.knative.dev/name=hello
                   function.knative.dev/runtime=go
    $ func desc hello -o plain
    Name hello
    Image [REGISTRY]/[NS]/good@[DIGEST]
    Namespace [NS]
    Route http://hello.[NS].svc
    Ready true
    Deployer raw
    Label boson.dev/function true
    Label function.knative.dev/name hello
    Label function.knative.dev/runtime go
    $ func info -o json
    {"Route":"http://hello.[NS].svc","routes":["http://hello.[NS].svc"],"name":"hello","image":"[REGISTRY]/[NS]/good@[DIGEST]","namespace":"[NS]","deployer":"raw","subscriptions":[],"labels":{"boson.dev/function":"true","function.knative.dev/name":"hello","function.knative.dev/runtime":"go"},"middleware":{"version":""},"generation":1,"ready":"true"}
    $ func info -o yaml
    route: http://hello.[NS].svc
    routes:
    - http://hello.[NS].svc
    name: hello
    image: [REGISTRY]/[NS]/good@[DIGEST]
    namespace: [NS]
    deployer: raw
    subscriptions: []
    labels:
      boson.dev/function: "true"
      function.knative.dev/name: hello
      function.knative.dev/runtime: go
    generation: 1
    ready: "true"
    "#);
    assert_eq!(t.complete("describe h"), ["hello"]);
    assert!(t.complete("delete -n other h").is_empty());
}

#[test]
fn expose_is_the_intent_and_the_state_is_what_was_seen() {
    let t = deployed();
    let _router = Router::start(&t.ns);
    let settings = || saved(&t).lines().filter(|line| line.contains("expose:")).collect::<Vec<_>>().join("\n");
    let public = format!("https://hello-{}.apps.test", t.ns.name);
    for line in ["deploy --expose=route", "deploy"] {
        assert_eq!(t.func(line).ok().stdout.trim(), public);
        assert_eq!(settings(), "expose: route\n  expose: route");
    }
    let described = t.func("describe").ok().says(".svc (cluster-local)").stdout;
    assert!(described.lines().next().unwrap().ends_with(&format!("{public} (exposed)")), "{described}");
    assert_eq!(t.func("describe -o json").ok().json()["expose"], "route");

    let domain = format!("{}.corp.test", t.ns.name);
    assert_eq!(t.func(["deploy", "--domain", &domain]).ok().stdout.trim(), format!("https://{domain}"));
    assert_eq!(t.func("deploy --domain=").ok().stdout.trim(), public);

    for (flag, left) in [("--expose=none", "expose: none"), ("--expose=", "")] {
        t.func("deploy --expose=route").ok();
        t.func(["deploy", flag]).ok();
        assert_eq!((settings().as_str(), t.ns.names(ROUTE).len()), (left, 0));
    }
}

#[test]
fn knative_keeps_the_intent_and_records_no_exposure() {
    let t = ApiTest::new();
    let _knative = Knative::start(&t.ns);
    t.write_function("");
    let image = t.image("good");
    assert_eq!(t.func(["deploy", "--image", &image]).ok().stderr.matches("knative deployer").count(), 1);
    assert!(!t.func("deploy").ok().stderr.contains("deployer"));
    let output = t.func("deploy --expose=route").ok();
    assert_eq!(output.stderr.lines().filter(|line| line.contains("expose")).count(), 1, "{output}");
    assert!(saved(&t).contains("\nexpose: route") && !saved(&t).contains("  expose:"), "{}", saved(&t));
}

#[test]
fn the_interceptors_namespace_is_a_saved_setting() {
    let (t, elsewhere) = (ApiTest::new(), Namespace::fresh());
    let _keda = Keda::start(&t.ns);
    interceptor_in(&elsewhere);
    t.write_function("");
    deploy(&t, "good").args(["--deployer", "keda", "--interceptor-namespace", &elsewhere.name]).ok();
    t.func("deploy").ok().says("unchanged");
    let bridge = t.ns.get(SERVICE, "hello-interceptor-bridge");
    assert!(bridge["spec"]["externalName"].as_str().unwrap().contains(&elsewhere.name), "{bridge}");
}

#[test]
fn a_rename_points_out_the_function_that_it_leaves() {
    let t = ApiTest::new();
    t.write_function("");
    deploy(&t, "hello").ok();
    t.edit("func.yaml", "name: hello", "name: greeter");
    let (renamed, removal) = (t.read("func.yaml"), format!("`func delete hello --namespace {}`", t.ns.name));

    t.func("delete").ok().says("already gone").says(&removal);
    t.write("func.yaml", &renamed);
    deploy(&t, "greeter").ok().says(&removal);
    assert_eq!(t.ns.names(DEPLOYMENT), ["greeter", "hello"]);
    assert!(!t.func("deploy").ok().stderr.contains("renamed"));

    // Another function has the old name by now.
    t.func("delete").ok();
    t.write_function("");
    deploy(&t, "good").ok();
    t.write("func.yaml", &renamed);
    assert!(!deploy(&t, "greeter").ok().stderr.contains("renamed"));
}

#[test]
fn another_namespace_leaves_the_old_copy_unless_it_is_a_move() {
    let (t, other) = (deployed(), ApiTest::new());
    let (old, new) = (&t.ns.name, &other.ns.name);
    t.ns.grant_admin(new);
    let before = t.read("func.yaml");

    deploy(&t, "crash").args(["-n", new, "--move"]).fails();
    assert_eq!((t.read("func.yaml"), t.ns.names(DEPLOYMENT).len()), (before.clone(), 1));

    t.func(["deploy", "-n", new]).ok().says(&format!("`func delete hello --namespace {old}` removes it"));
    assert_eq!([t.ns.names(DEPLOYMENT), other.ns.names(DEPLOYMENT)], [["hello"], ["hello"]]);
    assert_eq!(t.func("describe -o json").ok().json()["namespace"], **new);

    t.write("func.yaml", &before);
    let proxy = t.proxy();
    proxy.on(|request| request.method == "DELETE", Fault::Status(403));
    assert_eq!(t.func(["deploy", "-n", new, "--move", "-ojson"]).fails().error_code(), "old_copy_remains");
    assert_eq!(t.read("func.yaml"), before);
    proxy.reset();
    t.func(["deploy", "-n", new, "--move"]).ok();
    assert_eq!((t.ns.names(DEPLOYMENT).len(), other.ns.names(DEPLOYMENT).len()), (0, 1));

    t.write("func.yaml", &before);
    t.func(["deploy", "-n", new, "--move"]).ok();
}

#[test]
fn delete_clears_the_state_and_believes_the_cluster() {
    let t = deployed();
    let recorded = t.read("func.yaml");
    t.write_function("");
    assert_eq!(t.func("rm --all false -o json").ok().json()["existed"], true, "a fresh clone finds it");
    assert!(t.ns.names(DEPLOYMENT).is_empty());
    assert_eq!(t.func("delete -o json").fails().error_code(), "function_not_found");
    assert_eq!(t.func("delete hello -o json").fails().error_code(), "function_not_found");

    t.write("func.yaml", recorded);
    t.func("delete").ok().says("already gone");
    assert!(saved(&t).contains("# mine") && !saved(&t).contains("namespace"), "{}", saved(&t));
}

#[test]
fn an_environment_keeps_its_own_state() {
    let (t, prod) = (deployed(), ApiTest::new());
    t.ns.grant_admin(&prod.ns.name);
    let before = t.read("func.yaml");
    t.write("func.prod.yaml", format!("namespace: {}\n", prod.ns.name));
    assert!(!t.func("deploy --environment prod -e A=1").ok().stderr.contains("old copy"));
    t.func("list --environment prod").ok().says(&prod.ns.name);
    t.func("delete --environment prod").ok();
    assert_eq!((t.read("func.yaml"), t.ns.names(DEPLOYMENT).len()), (before, 1));
    assert!(t.read("func.prod.yaml").contains("name: A"));
}

#[test]
fn logs_are_lines_or_json_and_ctrl_c_is_no_failure() {
    let t = deployed();
    let proxy = t.proxy();
    proxy.on(|request| request.path.ends_with("/log"), Fault::Body("one\ntwo\n".into()));
    let query = || proxy.requests().into_iter().rfind(|request| request.path.ends_with("/log")).unwrap().query;
    assert_eq!(t.func("logs --follow=false").ok().stdout, "one\ntwo\n");
    assert!(query().contains("sinceSeconds=60"), "{}", query());
    t.func("logs --name hello --follow=false --tail 5 --prefix").ok().says("[hello-");
    assert!(query().contains("tailLines=5") && !query().contains("since"), "{}", query());
    t.func("logs --follow=false --since= -o json").ok().says(r#""text":"two"}"#);

    // `head` leaves after both lines are written, so no write is left to fail.
    let piped = t.func("logs").under(["bash", "-c", r#"set -o pipefail; "$0" "$@" | head -2"#]).ok();
    assert_eq!((piped.stdout.as_str(), piped.stderr.as_str()), ("one\ntwo\n", ""));

    let mut following = t.func("logs").spawn();
    following.wait_for("two");
    assert_eq!(following.interrupt().code, 0);
}
