//! The cluster, for objects of any kind: connect, discover, read, apply, delete and wait.

mod apply;
mod connect;
mod discovery;
mod kind;
mod memo;
mod object;
mod read;
mod takeover;
mod transport;
mod unchanged;
mod wait;
mod watch;
mod wire;
mod write;

use std::sync::Arc;

pub use apply::{Applied, Field};
pub use connect::ConnectOptions;
pub use kind::{Id, Kind, Query};
pub use object::{Object, explain};
pub(crate) use wait::still_there;
pub use wait::{Progress, Wait};
pub use watch::Change;

/// A connection to one cluster. Clones share it.
#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    /// How messages name this cluster.
    description: Arc<str>,
    /// Absent when the caller brought its own client.
    config: Option<Arc<kube::Config>>,
    context: Option<Arc<str>>,
    inside: bool,
    memo: Arc<memo::Memo>,
}

impl Cluster {
    /// Uses the caller's own client.
    pub fn new(client: kube::Client) -> Self {
        let description = "the cluster".into();
        Self { client, description, config: None, context: None, inside: false, memo: Arc::default() }
    }

    /// The client underneath.
    pub fn client(&self) -> &kube::Client {
        &self.client
    }

    /// kube's own interface to pods, for their streams.
    pub fn pods(&self, namespace: &str) -> kube::Api<k8s_openapi::api::core::v1::Pod> {
        kube::Api::namespaced(self.client.clone(), namespace)
    }

    /// The settings that [`Cluster::connect`] read: the server's URL and the credentials.
    pub fn config(&self) -> Option<&kube::Config> {
        self.config.as_deref()
    }

    /// The kubeconfig context in use, if a kubeconfig is.
    pub fn context(&self) -> Option<&str> {
        self.context.as_deref()
    }

    /// The context's namespace, else the pod's, else `default`.
    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Whether this process runs in one of the cluster's pods, where Services resolve by name.
    pub fn is_inside(&self) -> bool {
        self.inside
    }
}

impl std::fmt::Debug for Cluster {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.description)
    }
}
