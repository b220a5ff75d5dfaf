//! Rendering from end to end, as `func export` does it.

use func_model::{Amendments, Diagnose, Manifest};
use serde_json::{Value, json};

use crate::{DeployRequest, Rendered, Renderer, Result};

const IMAGE: &str = "registry.test/team/hello:1";
const POD: &str = "/spec/template/spec";
const EVERYTHING: &str = r#"
domain: hello.example.com
invoke: cloudevent
run:
  envs:
  - {name: LEVEL, value: "on"}
  - {name: TOKEN, value: "{{ secret:login:token }}"}
  - {value: "{{ configMap:common }}"}
  volumes:
  - {secret: login, path: /login}
  - {emptyDir: {sizeLimit: 1Gi}, path: /scratch}
  kafka: {brokers: "kafka:9092", topic: orders, consumerGroup: hello}
deploy:
  labels: [{key: team, value: shop}]
  annotations: {autoscaling.knative.dev/window: 30s}
  serviceAccountName: runner
  imagePullSecret: pull
  healthEndpoints: {liveness: /alive}
  options:
    scale: {min: 2, max: 5, metric: rps, target: 50, utilization: 75}
    resources: {requests: {cpu: 100m}, limits: {memory: 128Mi, concurrency: 10}}
  subscriptions: [{source: default, filters: {type: order}}]
"#;

fn request(more: &str) -> DeployRequest {
    DeployRequest::new(format!("name: hello\nruntime: go\n{more}").parse().unwrap(), "shop")
}

fn render(request: &DeployRequest) -> Result<Rendered> {
    let mut renderer = Renderer::default();
    renderer.expand_env = true;
    renderer.render(request, &IMAGE.parse().unwrap())
}

fn with_file(mut request: DeployRequest, objects: impl IntoIterator<Item = Value>) -> DeployRequest {
    let manifests = objects.into_iter().map(|object| Manifest { object, location: None }).collect();
    request.amendments = Amendments { manifests, ..Amendments::default() };
    request
}

/// What `export --write` saves.
fn saved(request: &DeployRequest) -> Vec<Value> {
    Renderer::default().editable(request).unwrap().objects.iter().map(|object| json!(object)).collect()
}

/// The Deployment after one rule.
fn mutated(action: Value) -> Result<Value> {
    let mut rule = json!({"target": {"kind": "Deployment"}});
    json_patch::merge(&mut rule, &action);
    let mut request =
        request("deployer: raw\nrun: {envs: [{name: A, value: '{{ env:A }}'}]}\ndeploy: {options: {scale: {min: 2}}}");
    request.variables.insert("A".into(), "hunter2!".into());
    request.function.deploy.mutations.push(serde_json::from_value(rule).unwrap());
    Ok(json!(render(&request)?.objects[0]))
}

fn cel(expression: &str) -> Value {
    json!({"cel": {"path": "spec.result", "expression": expression}})
}

fn template(template: &str) -> Value {
    json!({"template": {"path": "spec.result", "template": template}})
}

#[test]
fn every_setting_reaches_each_deployers_objects() {
    for deployer in ["raw", "keda", "knative"] {
        let mut renderer = Renderer::default();
        renderer.facts.dapr = deployer == "knative";
        let rendered =
            renderer.render(&request(&format!("deployer: {deployer}\n{EVERYTHING}")), &IMAGE.parse().unwrap());
        insta::assert_snapshot!(deployer, rendered.unwrap().to_yaml());
    }
}

#[test]
fn a_file_as_it_was_saved_changes_nothing_wherever_the_function_goes() {
    for deployer in ["raw", "keda", "knative"] {
        let file = saved(&request(&format!("deployer: {deployer}\n{EVERYTHING}")));
        let mut elsewhere = request(&format!("deployer: {deployer}\nexpose: ingress\n{EVERYTHING}"));
        elsewhere.namespace = "other".into();
        let (plain, amended) = (render(&elsewhere).unwrap(), render(&with_file(elsewhere, file)).unwrap());
        assert_eq!((plain.objects, plain.warnings), (amended.objects, amended.warnings), "{deployer}");
    }
}

#[test]
fn overridden_settings_and_overruled_fields_are_named() {
    let mut file = saved(&request(&format!("deployer: raw\n{EVERYTHING}")));
    file[0]["spec"]["replicas"] = json!(3);
    file[0]["metadata"]["labels"]["function.knative.dev/name"] = json!("other");
    let container = &mut file[0]["spec"]["template"]["spec"]["containers"][0];
    container["env"][0]["value"] = json!("off");
    container["resources"]["limits"]["cpu"] = json!("1");
    container["image"] = json!("stale");
    let rendered = render(&with_file(request(&format!("deployer: raw\n{EVERYTHING}")), file)).unwrap();
    insta::assert_snapshot!(rendered.warnings.join("\n"), @r#"
    func-manifests.yaml: Deployment `hello` overrides `run.envs`, `deploy.options.scale.min` of func.yaml; make the two agree
    func-manifests.yaml: Deployment `hello` has `metadata.labels["function.knative.dev/name"]`, `spec.template.spec.containers[name=user-container].image`, which func sets itself
    "#);
    assert_eq!(rendered.objects[0]["spec"]["replicas"], 3);
    assert_eq!(rendered.objects[0].label("function.knative.dev/name"), Some("hello"));
    assert_eq!(rendered.objects[0].text(&format!("{POD}/containers/0/image")), Some(IMAGE));
}

#[test]
fn the_file_may_not_expose_repeat_or_keep_leftovers() {
    let object = |version: &str, kind: &str, spec: Value| json!({"apiVersion": version, "kind": kind, "metadata": {"name": "hello"}, "spec": spec});
    let map = object("v1", "ConfigMap", Value::Null);
    for (file, expected) in [
        (vec![object("networking.k8s.io/v1", "Ingress", json!({}))], "exposes the function"),
        (vec![object("v1", "Service", json!({"type": "NodePort"}))], "exposes the function"),
        (vec![map.clone(), map], "is in the file twice"),
        (vec![object("apps/v1", "Deployment", json!({"replicas": 2}))], "has no place for"),
        (vec![object("apps/v1", "Deployment", json!("text"))], "has no place for"),
        (saved(&request("deployer: knative")), "looks like one of func's"),
        (saved(&request("deployer: keda")), "looks like one of func's"),
        (saved(&request("deployer: raw\ndeploy: {subscriptions: [{source: a}]}")), "looks like one of func's"),
    ] {
        let error = render(&with_file(request("deployer: raw"), file)).unwrap_err();
        assert!(error.to_string().contains(expected), "{error}");
    }
}

#[test]
fn an_autoscaler_has_the_replicas() {
    let scaler = |target: &str| {
        let spec = json!({"scaleTargetRef": {"kind": "Deployment", "name": target}});
        json!({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "a"}, "spec": spec})
    };
    for (target, replicas) in [("hello", Value::Null), ("cache", json!(2))] {
        let request = with_file(request("deployer: raw\ndeploy: {options: {scale: {min: 2}}}"), [scaler(target)]);
        assert_eq!(render(&request).unwrap().objects[2]["spec"]["replicas"], replicas);
    }
}

#[test]
fn each_action_does_what_it_says() {
    let image = "spec.template.spec.containers[name=user-container].image";
    let containers = json!([{"name": "user-container", "tty": true}, {"name": "proxy", "image": "p"}]);
    let patch = json!({"patch": {"spec": {"template": {"spec": {"containers": containers}}}}});
    let container = |field: &str| format!("{POD}/containers/{field}");
    let regex = json!({"regex": {"path": image, "pattern": "^registry.test/(\\w+)", "replacement": "mirror.test/$1"}});
    let result = || "/spec/result".to_owned();
    for (action, pointer, expected) in [
        (patch.clone(), container("0/image"), json!(IMAGE)),
        (patch, container("1/name"), json!("proxy")),
        (
            json!({"delete": {"path": "spec.template.spec.containers[*].lifecycle"}}),
            container("0/lifecycle"),
            Value::Null,
        ),
        (regex, container("0/image"), json!("mirror.test/team/hello:1")),
        (
            template("{{ func.name | upper }}.{{ func.namespace }}: {{ object.kind }}"),
            result(),
            json!("HELLO.shop: Deployment"),
        ),
        (json!({"cel": {"path": "spec.replicas", "expression": "value * 2"}}), "/spec/replicas".into(), json!(4)),
        (cel("{'b': func.namespace, 'a': [1.5, null]}"), result(), json!({"a": [1.5, null], "b": "shop"})),
        (cel("object.spec.template.spec.containers.map(c, c.name)"), result(), json!(["user-container"])),
        (cel("func.name.matches('^h') && !matches(func.name, 'x')"), result(), json!(true)),
        (cel("has(func.domain) ? func.domain : 'none'"), result(), json!("none")),
    ] {
        assert_eq!(mutated(action).unwrap().pointer(&pointer).unwrap_or(&Value::Null), &expected, "{pointer}");
    }
}

#[test]
fn a_faulty_or_runaway_rule_is_refused() {
    let regex = |pattern: &str, to: &str| json!({"regex": {"path": "spec.strategy.type", "pattern": pattern, "replacement": to}});
    let digits = "[0,1,2,3,4,5,6,7,8,9]";
    for (action, expected) in [
        (json!({"target": {"name": "other"}, "patch": {}}), "matches none of Deployment `hello`, Service `hello`"),
        (json!({"delete": {"path": "spec.nothing"}}), "matches nothing"),
        (json!({"delete": {"path": "spec["}}), "is not closed"),
        (json!({"delete": {"path": "metadata"}}), "changes `metadata.name`"),
        (json!({"delete": {"path": "spec.template.spec.containers[0]"}}), "changes `spec.template.spec.containers"),
        (json!({"patch": {"metadata": {"namespace": "other"}}}), "changes `metadata.namespace`"),
        (json!({"patch": {"spec": {"selector": {"matchLabels": {"a": "b"}}}}}), "changes `spec.selector`"),
        (json!({"patch": {"spec": {"template": {"metadata": {"labels": {"boson.dev/function": "no"}}}}}}), "boson.dev"),
        (regex("Recreate", ""), "matches nothing"),
        (regex("(", ""), "does not compile: unclosed group"),
        (regex("\\w{1000}{1000}", ""), "does not compile"),
        (template("{{ func.name"), "syntax error"),
        (template("{{ func.nmae }}"), "undefined"),
        (template("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}"), "fuel"),
        (template("{{ 'a' * 99999999 }}"), "fuel"),
        (template(&"a".repeat(5000)), "longer than 4096 bytes"),
        (template(&format!("{{{{ {}1{} }}}}", "(".repeat(2000), ")".repeat(2000))), "recursion"),
        (template(&format!("{{{{ 1{}.a.b }}}}", "+1".repeat(2000))), "template that fails"),
        (cel("1 +"), "does not compile"),
        (cel(&format!("{}1{}", "(".repeat(2000), ")".repeat(2000))), "does not compile"),
        (cel(&format!("1{}", "+1".repeat(2000))), "does not compile"),
        (cel("func.nmae"), "No such key: nmae"),
        (cel("b'bytes'"), "JSON cannot hold"),
        (cel(&format!("{digits}.map(a, {digits}.map(b, {digits}.map(c, {digits}.map(d, 0))))")), "iteration budget"),
        (cel(&format!("['0123456789']{}", ".map(a, a+a+a+a+a+a+a+a)".repeat(12))), "reads more than 4 MiB"),
        (cel("object[object.spec.template.spec.containers[0].env[0].value]"), "No such key: ***"),
    ] {
        let error = mutated(action).unwrap_err();
        assert!(error.to_string().contains(expected), "{expected}: {error}");
        assert_eq!(error.code(), "mutation_failed");
    }
}

#[test]
fn rules_cannot_grow_an_object_without_end() {
    for rule in [
        json!({"regex": {"path": "spec.strategy.type", "pattern": ".+", "replacement": "$0".repeat(100)}}),
        json!({"cel": {"path": "spec.result", "expression": "has(object.spec.result) ? [[[[[value]]]]] : 0"}}),
    ] {
        let mut request = request("deployer: raw");
        let mut rule: func_model::Mutation = serde_json::from_value(rule).unwrap();
        rule.target.kind = "Deployment".into();
        request.function.deploy.mutations = vec![rule; 20];
        assert!(render(&request).unwrap_err().to_string().contains("larger than 1 MiB, or deeper"));
    }
}
