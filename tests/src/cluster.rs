//! The cluster's objects as JSON, with every right.

use std::pin::pin;
use std::sync::LazyLock;

use futures::StreamExt;
use kube::api::{Api, DeleteParams, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Client, Config};
use serde_json::{Value, json};

use crate::kind::{DEPLOYMENT, Kind};
use crate::runtime::{DEADLINE, block_on, within};
use crate::testbed::Testbed;

/// The field manager of what tests write.
const MANAGER: &str = "test";

static ADMIN: LazyLock<Client> = LazyLock::new(|| connect(admin_kubeconfig(), |_| {}));

pub(crate) fn admin_kubeconfig() -> Kubeconfig {
    Kubeconfig::read_from(&Testbed::get().kubeconfig).expect("read the testbed's kubeconfig")
}

pub(crate) fn connect(kubeconfig: Kubeconfig, adjust: impl FnOnce(&mut Config)) -> Client {
    block_on(async {
        let mut config =
            Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.expect("a kubeconfig");
        config.proxy_url = None;
        config.disable_compression = true;
        adjust(&mut config);
        Client::try_from(config).expect("a client")
    })
}

/// The objects of one namespace, or of the whole cluster.
#[derive(Clone)]
pub struct Objects {
    client: Client,
    namespace: Option<String>,
}

impl Objects {
    /// Cluster-scoped objects, and lists over all namespaces.
    pub fn cluster() -> Self {
        Self::through(ADMIN.clone())
    }

    /// The objects of a namespace.
    pub fn of(namespace: &str) -> Self {
        Self::cluster().narrow(namespace)
    }

    pub(crate) fn through(client: Client) -> Self {
        Self { client, namespace: None }
    }

    /// The objects of a namespace of the same cluster.
    pub fn narrow(&self, namespace: &str) -> Self {
        Self { client: self.client.clone(), namespace: Some(namespace.into()) }
    }

    pub(crate) fn api(&self, kind: Kind) -> Api<DynamicObject> {
        match &self.namespace {
            Some(namespace) => Api::namespaced_with(self.client.clone(), namespace, &kind.resource()),
            None => Api::all_with(self.client.clone(), &kind.resource()),
        }
    }

    /// The object, if it exists.
    #[track_caller]
    pub fn find(&self, kind: Kind, name: &str) -> Option<Value> {
        request(kind, self.api(kind).get_opt(name)).as_ref().map(to_json)
    }

    /// The object, which must exist.
    #[track_caller]
    pub fn get(&self, kind: Kind, name: &str) -> Value {
        let Some(object) = self.find(kind, name) else { panic!("there is no {} {name}", kind.kind) };
        object
    }

    /// Every object of a kind, by name.
    #[track_caller]
    pub fn list(&self, kind: Kind) -> Vec<Value> {
        self.select(kind, "")
    }

    /// The objects that a label selector picks.
    #[track_caller]
    pub fn select(&self, kind: Kind, labels: &str) -> Vec<Value> {
        request(kind, self.api(kind).list(&ListParams::default().labels(labels))).iter().map(to_json).collect()
    }

    /// The names of every object of a kind, in order.
    #[track_caller]
    pub fn names(&self, kind: Kind) -> Vec<String> {
        self.list(kind).iter().map(|object| name_of(object).into()).collect()
    }

    /// Applies an object on the server, by force. Its `apiVersion`, `kind` and name are filled in.
    #[track_caller]
    pub fn apply(&self, kind: Kind, name: &str, object: Value) -> Value {
        let patch = Patch::Apply(complete(kind, name, object));
        to_json(&request(kind, self.api(kind).patch(name, &PatchParams::apply(MANAGER).force(), &patch)))
    }

    /// Creates an object with a plain POST under a field manager's name, as Go func does under `func`.
    #[track_caller]
    pub fn create_as(&self, manager: &str, kind: Kind, name: &str, object: Value) -> Value {
        let object = serde_json::from_value(complete(kind, name, object)).expect("an object");
        let params = PostParams { field_manager: Some(manager.into()), ..PostParams::default() };
        to_json(&request(kind, self.api(kind).create(&params, &object)))
    }

    /// Merges a patch into an object.
    #[track_caller]
    pub fn patch(&self, kind: Kind, name: &str, patch: Value) -> Value {
        to_json(&request(kind, self.api(kind).patch(name, &managed_by(MANAGER), &Patch::Merge(patch))))
    }

    /// Merges `status` into an object's status.
    #[track_caller]
    pub fn patch_status(&self, kind: Kind, name: &str, status: Value) -> Value {
        let patch = Patch::Merge(json!({"status": status}));
        to_json(&request(kind, self.api(kind).patch_status(name, &managed_by(MANAGER), &patch)))
    }

    /// Scales a Deployment as an autoscaler does: through the subresource, as another field manager.
    #[track_caller]
    pub fn scale(&self, name: &str, replicas: u32) {
        let patch = Patch::Merge(json!({"spec": {"replicas": replicas}}));
        request(DEPLOYMENT, self.api(DEPLOYMENT).patch_scale(name, &managed_by("autoscaler"), &patch));
    }

    /// Deletes an object, which must exist, without waiting for it or its dependents to go.
    #[track_caller]
    pub fn delete(&self, kind: Kind, name: &str) {
        request(kind, self.api(kind).delete(name, &DeleteParams::background()));
    }

    /// Watches until `done` holds for the objects of a kind, and gives them.
    #[track_caller]
    pub fn wait_for_all(&self, kind: Kind, done: impl Fn(&[Value]) -> bool) -> Vec<Value> {
        let mut last = Vec::new();
        let outcome = within(DEADLINE, async {
            let mut changes = pin!(self.watch(kind));
            while let Some(objects) = changes.next().await {
                last = objects;
                if done(&last) {
                    break;
                }
            }
        });
        assert!(outcome.is_some(), "gave up waiting for {}; they are: {:#}", kind.plural, json!(last));
        last
    }

    /// Watches until the object exists and `done` holds for it, and gives it.
    #[track_caller]
    pub fn wait_for(&self, kind: Kind, name: &str, done: impl Fn(&Value) -> bool) -> Value {
        let all = self.wait_for_all(kind, |all| all.iter().any(|object| name_of(object) == name && done(object)));
        all.into_iter().find(|object| name_of(object) == name).expect("it was just seen")
    }

    /// Watches until the object does not exist.
    #[track_caller]
    pub fn wait_until_gone(&self, kind: Kind, name: &str) {
        self.wait_for_all(kind, |all| all.iter().all(|object| name_of(object) != name));
    }

    /// Every object of a kind: at first, and after each change.
    pub(crate) fn watch(&self, kind: Kind) -> impl futures::Stream<Item = Vec<Value>> + use<> {
        let mut known = std::collections::BTreeMap::new();
        let key = |object: &DynamicObject| (object.metadata.namespace.clone(), object.metadata.name.clone());
        watcher(self.api(kind), watcher::Config::default()).default_backoff().filter_map(move |event| {
            let complete = match event {
                Ok(watcher::Event::Init) => {
                    known.clear();
                    false
                }
                Ok(watcher::Event::InitApply(object)) => {
                    known.insert(key(&object), to_json(&object));
                    false
                }
                Ok(watcher::Event::Apply(object)) => {
                    known.insert(key(&object), to_json(&object));
                    true
                }
                Ok(watcher::Event::Delete(object)) => known.remove(&key(&object)).is_some(),
                Ok(watcher::Event::InitDone) => true,
                Err(_) => false,
            };
            std::future::ready(complete.then(|| known.values().cloned().collect()))
        })
    }
}

#[track_caller]
fn request<T>(kind: Kind, request: impl Future<Output = kube::Result<T>>) -> T {
    match within(DEADLINE, request) {
        Some(Ok(answer)) => answer,
        Some(Err(error)) => panic!("a request for {} failed: {error}", kind.plural),
        None => panic!("a request for {} got no answer", kind.plural),
    }
}

pub(crate) fn managed_by(manager: &str) -> PatchParams {
    PatchParams { field_manager: Some(manager.into()), ..PatchParams::default() }
}

pub(crate) fn complete(kind: Kind, name: &str, mut object: Value) -> Value {
    object["apiVersion"] = kind.api_version.into();
    object["kind"] = kind.kind.into();
    object["metadata"]["name"] = name.into();
    object
}

pub(crate) fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub(crate) fn namespace_of(object: &Value) -> &str {
    object["metadata"]["namespace"].as_str().unwrap_or_default()
}

/// The elements of an array; none if it is something else.
pub(crate) fn items(array: &Value) -> &[Value] {
    array.as_array().map_or(&[], Vec::as_slice)
}

fn to_json(object: &DynamicObject) -> Value {
    serde_json::to_value(object).expect("objects are JSON")
}
