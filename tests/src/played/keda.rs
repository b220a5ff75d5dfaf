//! The operators of KEDA and its HTTP add-on. They scale nothing: a test does that with [`Objects::scale`].

use serde_json::{Value, json};

use super::{Controller, Seen, Verdict, Write, condition, is_deleted};
use crate::cluster::{Objects, items, name_of};
use crate::kind::{HTTP_SCALED_OBJECT, INTERCEPTOR_ROUTE, NAMESPACE, SCALED_OBJECT, SERVICE};
use crate::namespace::Namespace;

/// The name of the interceptor's Service.
pub const INTERCEPTOR: &str = "keda-add-ons-http-interceptor-proxy";

const FINALIZER: &str = "httpscaledobject.http.keda.sh";

/// Played KEDA operators.
pub type Keda = Controller<KedaScript>;

/// The add-on's versions differ in the conditions of an HTTPScaledObject.
#[derive(Clone, Copy, Debug, Default)]
pub enum AddOn {
    /// 0.8 to 0.11: one `Ready` entry for each reason that ever applied, and no generation.
    Legacy,
    /// 0.12 and later: one standard condition.
    #[default]
    Current,
}

/// What [`Keda`] does.
#[derive(Default)]
pub struct KedaScript {
    /// The style of conditions.
    pub add_on: AddOn,
    /// The answer to HTTPScaledObjects and InterceptorRoutes. One that is ready stays so until its spec changes.
    pub verdict: Verdict,
}

impl Keda {
    /// Starts on the objects of a namespace.
    pub fn start(namespace: &Namespace) -> Self {
        Self::run(namespace, &[HTTP_SCALED_OBJECT, INTERCEPTOR_ROUTE, SCALED_OBJECT], KedaScript::default(), reconcile)
    }

    /// Sets the answer to HTTPScaledObjects and InterceptorRoutes.
    pub fn play(&self, verdict: Verdict) {
        self.script(|script| script.verdict = verdict);
    }
}

/// Makes the interceptor's Service in a namespace.
pub fn interceptor_in(namespace: &Objects) {
    namespace.apply(SERVICE, INTERCEPTOR, json!({"spec": {"ports": [{"name": "proxy", "port": 8080}]}}));
}

/// Makes an interceptor in a namespace that all tests share, `keda` or `openshift-keda`, and gives its objects.
///
/// Nobody removes it. A test's account has no rights there until granted.
pub fn shared_interceptor(namespace: &str) -> Objects {
    Objects::cluster().apply(NAMESPACE, namespace, json!({}));
    let objects = Objects::of(namespace);
    interceptor_in(&objects);
    objects
}

fn reconcile(script: &KedaScript, seen: &Seen) -> Vec<Write> {
    let mut writes: Vec<_> =
        seen[&HTTP_SCALED_OBJECT].iter().flat_map(|object| http_scaled_object(script, seen, object)).collect();
    for route in &seen[&INTERCEPTOR_ROUTE] {
        let status = standard_conditions(route, &script.verdict).map(|conditions| json!({"conditions": conditions}));
        writes.extend(status.map(|status| Write::Status(INTERCEPTOR_ROUTE, route.clone(), status)));
    }
    writes.extend(seen[&SCALED_OBJECT].iter().map(scaled_object));
    writes
}

fn http_scaled_object(script: &KedaScript, seen: &Seen, object: &Value) -> Vec<Write> {
    let finalizers = items(&object["metadata"]["finalizers"]);
    let finalized = finalizers.iter().any(|finalizer| finalizer == FINALIZER);
    if is_deleted(object) {
        let others = finalizers.iter().filter(|&finalizer| finalizer != FINALIZER).cloned().collect();
        return finalized.then(|| Write::Finalizers(HTTP_SCALED_OBJECT, object.clone(), others)).into_iter().collect();
    }
    if !finalized {
        return vec![Write::Finalizers(HTTP_SCALED_OBJECT, object.clone(), [finalizers, &[FINALIZER.into()]].concat())];
    }
    let conditions = match script.add_on {
        AddOn::Legacy => legacy_conditions(object, &script.verdict),
        AddOn::Current => standard_conditions(object, &script.verdict),
    };
    let child = matches!(script.verdict, Verdict::Ready).then(|| child(seen, object)).flatten();
    let status = conditions.map(|all| Write::Status(HTTP_SCALED_OBJECT, object.clone(), json!({"conditions": all})));
    child.into_iter().chain(status).collect()
}

/// The ScaledObject of an HTTPScaledObject: it has the same name, labels and annotations.
fn child(seen: &Seen, object: &Value) -> Option<Write> {
    let (metadata, spec) = (&object["metadata"], &object["spec"]);
    let mut body = json!({"spec": {
        "scaleTargetRef": {"name": spec["scaleTargetRef"]["name"]},
        "minReplicaCount": spec["replicas"]["min"].as_u64().unwrap_or(0),
        "maxReplicaCount": spec["replicas"]["max"].as_u64().unwrap_or(100),
        "triggers": [{"type": "external-push", "metadata": {"httpScaledObject": name_of(object)}}],
    }});
    for key in ["labels", "annotations"].into_iter().filter(|key| metadata[key].is_object()) {
        body["metadata"][key] = metadata[key].clone();
    }
    Write::child(seen, (HTTP_SCALED_OBJECT, object), SCALED_OBJECT, name_of(object), body)
}

fn standard_conditions(object: &Value, verdict: &Verdict) -> Option<Vec<Value>> {
    let (generation, live) = (&object["metadata"]["generation"], &object["status"]["conditions"][0]);
    let mut ready = match verdict {
        _ if live["status"] == "True" && live["observedGeneration"] == *generation => return None,
        Verdict::Silent => return None,
        Verdict::Ready => condition(object, "Ready", true, "Reconciled", "reconciled"),
        Verdict::Failing(message) => condition(object, "Ready", false, "CreateError", message),
    };
    ready["observedGeneration"] = generation.clone();
    Some(vec![ready])
}

fn legacy_conditions(object: &Value, verdict: &Verdict) -> Option<Vec<Value>> {
    let mut news = vec![("PendingCreation", "Unknown", "Identified HTTPScaledObject creation signal")];
    match verdict {
        Verdict::Silent => return None,
        Verdict::Ready => news.extend([
            ("AppScaledObjectCreated", "True", "App ScaledObject created"),
            ("HTTPScaledObjectIsReady", "True", "Finished object creation"),
        ]),
        Verdict::Failing(message) => news.push(("ErrorCreatingAppScaledObject", "False", message)),
    }
    let mut conditions = items(&object["status"]["conditions"]).to_vec();
    for (reason, status, message) in news {
        if conditions.iter().all(|entry| entry["reason"] != reason) {
            let timestamp = k8s_openapi::jiff::Timestamp::now().strftime("%FT%TZ").to_string();
            conditions.push(
                json!({"type": "Ready", "status": status, "reason": reason, "message": message, "timestamp": timestamp}),
            );
        }
    }
    Some(conditions)
}

fn scaled_object(object: &Value) -> Write {
    let message = "ScaledObject is defined correctly and is ready for scaling";
    let conditions = json!([{"type": "Ready", "status": "True", "reason": "ScaledObjectReady", "message": message},
        {"type": "Active", "status": "False", "reason": "ScalerNotActive"}]);
    Write::Status(SCALED_OBJECT, object.clone(), json!({"conditions": conditions}))
}
