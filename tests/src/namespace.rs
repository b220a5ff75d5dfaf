//! A namespace of a test's own, and the account that is its admin.

use std::ops::Deref;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, Instant};

use kube::ResourceExt;
use kube::api::{DeleteParams, DynamicObject, ListParams, Patch, PostParams};
use serde_json::{Value, json};

use crate::cluster::{Objects, admin_kubeconfig, managed_by};
use crate::kind::{self, Kind};
use crate::runtime::{DEADLINE, block_on, within};

const ACCOUNT: &str = "developer";

/// The label by which a Route in a shared namespace names its function's.
pub(crate) const FUNCTION_NAMESPACE: &str = "function.knative.dev/namespace";

/// A fresh namespace, deleted when dropped. It derefs to its [`Objects`].
pub struct Namespace {
    /// Its name.
    pub name: String,
    objects: Objects,
    token: String,
    /// Other namespaces in which the account was given rights, and so may have left something.
    visited: Mutex<Vec<String>>,
}

impl Namespace {
    /// A namespace with a random name of 10 characters.
    pub fn fresh() -> Self {
        Self::named(&format!("t-{}", &uuid::Uuid::new_v4().simple().to_string()[..8]))
    }

    /// A namespace that must not exist yet. Tests run side by side: build the name from a fresh one's.
    pub fn named(name: &str) -> Self {
        Objects::cluster().create_as("test", kind::NAMESPACE, name, json!({}));
        let objects = Objects::of(name);
        objects.apply(kind::SERVICE_ACCOUNT, ACCOUNT, json!({}));
        // Pods are refused until it exists, and the controller that makes it may be busy.
        objects.apply(kind::SERVICE_ACCOUNT, "default", json!({}));
        let namespace = Self { name: name.into(), token: mint_token(&objects), objects, visited: Mutex::default() };
        namespace.grant_admin(name);
        namespace
    }

    /// The account's user name, as the audit log and RBAC know it.
    pub fn user(&self) -> String {
        format!("system:serviceaccount:{}:{ACCOUNT}", self.name)
    }

    /// The cluster-local URL of a Service in it, which only the full tier reaches.
    pub fn url_of(&self, service: &str) -> String {
        format!("http://{service}.{}.svc.cluster.local", self.name)
    }

    /// Makes the account the admin of a namespace, as it is of this one.
    pub fn grant_admin(&self, namespace: &str) {
        for role in ["custom-host", "admin"] {
            self.bind(namespace, "ClusterRole", role);
        }
        self.await_access(namespace, "create", "apps", "deployments", true);
    }

    /// Gives the account the `rules` of a Role in a namespace.
    pub fn grant(&self, namespace: &str, rules: Value) {
        Objects::of(namespace).apply(kind::ROLE, &self.name, json!({"metadata": self.metadata(), "rules": rules}));
        self.bind(namespace, "Role", &self.name);
        self.await_rules(namespace, &rules);
    }

    /// Gives the account the `rules` of a ClusterRole everywhere.
    pub fn grant_cluster_wide(&self, rules: Value) {
        let mut binding = self.binding_of("ClusterRole", &self.name);
        binding["metadata"] = self.metadata();
        Objects::cluster().apply(kind::CLUSTER_ROLE, &self.name, json!({"metadata": self.metadata(), "rules": rules}));
        Objects::cluster().apply(kind::CLUSTER_ROLE_BINDING, &self.name, binding);
        self.await_rules("", &rules);
    }

    fn await_rules(&self, namespace: &str, rules: &Value) {
        let first = |list: &str| rules[0][list][0].as_str().unwrap_or_default();
        let attributes = json!({"namespace": namespace, "verb": first("verbs"), "group": first("apiGroups"),
            "resource": first("resources"), "name": first("resourceNames")});
        self.await_review(&attributes, true);
    }

    /// Lets Go func deploy here. It sets `blockOwnerDeletion`, for which a namespace's admin lacks the right.
    pub fn grant_peer(&self) {
        self.grant(
            &self.name,
            json!([{"apiGroups": ["apps"], "resources": ["deployments/finalizers"], "verbs": ["update"]}]),
        );
    }

    /// Takes back what [`Self::grant_admin`] gave.
    pub fn revoke_admin(&self, namespace: &str) {
        self.revoke_custom_host(namespace);
        Objects::of(namespace).delete(kind::ROLE_BINDING, &self.binding("admin"));
        self.await_access(namespace, "create", "apps", "deployments", false);
    }

    /// Takes back the right to choose a Route's host or certificate.
    pub fn revoke_custom_host(&self, namespace: &str) {
        Objects::of(namespace).delete(kind::ROLE_BINDING, &self.binding("custom-host"));
        self.await_access(namespace, "create", kind::ROUTE.group(), "routes/custom-host", false);
    }

    /// A kubeconfig of the account, whose context is this namespace.
    pub fn kubeconfig(&self) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": ACCOUNT, "namespace": self.name}}],
            "clusters": [{"name": "test", "cluster": admin_kubeconfig().clusters[0].cluster}],
            "users": [{"name": ACCOUNT, "user": {"token": self.token}}],
        })
    }

    fn binding(&self, role: &str) -> String {
        format!("{}-{role}", self.name)
    }

    /// Has what is made for the account elsewhere collected with this namespace.
    pub(crate) fn metadata(&self) -> Value {
        let uid = &Objects::cluster().get(kind::NAMESPACE, &self.name)["metadata"]["uid"];
        json!({"ownerReferences": [{"apiVersion": "v1", "kind": "Namespace", "name": self.name, "uid": uid}]})
    }

    fn binding_of(&self, role_kind: &str, role: &str) -> Value {
        json!({
            "roleRef": {"apiGroup": kind::ROLE.group(), "kind": role_kind, "name": role},
            "subjects": [{"kind": "ServiceAccount", "namespace": self.name, "name": ACCOUNT}],
        })
    }

    fn bind(&self, namespace: &str, role_kind: &str, role: &str) {
        let mut binding = self.binding_of(role_kind, role);
        if namespace != self.name {
            binding["metadata"] = self.metadata();
            self.visited.lock().unwrap().push(namespace.into());
        }
        Objects::of(namespace).apply(kind::ROLE_BINDING, &self.binding(role), binding);
    }

    fn await_access(&self, namespace: &str, verb: &str, group: &str, resource: &str, allowed: bool) {
        let attributes = json!({"namespace": namespace, "verb": verb, "group": group, "resource": resource});
        self.await_review(&attributes, allowed);
    }

    /// The authorizer learns of a change a moment later, and that cannot be watched.
    fn await_review(&self, attributes: &Value, allowed: bool) {
        let review = json!({"spec": {"user": self.user(), "resourceAttributes": attributes}});
        let start = Instant::now();
        while Objects::cluster().create_as("test", kind::ACCESS_REVIEW, "", review.clone())["status"]["allowed"]
            != allowed
        {
            assert!(start.elapsed() < DEADLINE, "allowed never became {allowed} for {attributes}");
            sleep(Duration::from_millis(20));
        }
    }

    async fn clean_up(&self, cluster: &Objects, visited: &[String]) {
        let ours = ListParams::default().labels(&format!("{FUNCTION_NAMESPACE}={}", self.name));
        for namespace in visited {
            for kind in [kind::ROUTE, kind::INGRESS, kind::HTTP_ROUTE] {
                let _ = cluster.narrow(namespace).api(kind).delete_collection(&DeleteParams::default(), &ours).await;
            }
        }
        self.release(kind::SERVICE).await;
        self.release(kind::HTTP_SCALED_OBJECT).await;
        let _ = cluster.api(kind::NAMESPACE).delete(&self.name, &DeleteParams::default()).await;
    }

    /// Removes finalizers whose played controller has stopped.
    async fn release(&self, kind: Kind) {
        let (api, patch) = (self.api(kind), Patch::Merge(json!({"metadata": {"finalizers": null}})));
        let objects = api.list(&ListParams::default()).await.into_iter().flatten();
        for object in objects.filter(|object| !object.finalizers().is_empty()) {
            let _ = api.patch(&object.name_any(), &managed_by("test"), &patch).await;
        }
    }
}

fn mint_token(objects: &Objects) -> String {
    let request = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest",
        "spec": {"audiences": [], "expirationSeconds": 24 * 3600}});
    let accounts = objects.api(kind::SERVICE_ACCOUNT);
    let answer: DynamicObject =
        block_on(accounts.create_subresource("token", ACCOUNT, &PostParams::default(), &request)).expect("a token");
    answer.data["status"]["token"].as_str().expect("a token").into()
}

impl Deref for Namespace {
    type Target = Objects;

    fn deref(&self) -> &Objects {
        &self.objects
    }
}

impl Drop for Namespace {
    /// Never panics: the test may be failing already, and the cluster is thrown away in the end.
    fn drop(&mut self) {
        let mut visited = self.visited.get_mut().map(std::mem::take).unwrap_or_default();
        visited.dedup();
        within(DEADLINE, self.clean_up(&Objects::cluster(), &visited));
    }
}
