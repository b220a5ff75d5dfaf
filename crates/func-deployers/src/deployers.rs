//! A cluster, and the deployers and exposers to use on it.

use std::sync::Arc;

use func_model::{DeployerKind, Events, Expose};
use futures::FutureExt;

use crate::{
    CancellationToken, Cluster, Deployer, Error, Event, Exposer, InterceptorResolver, KedaDeployer, Kind, Result,
};

/// Has `socat`, which is all that a tunnel needs.
pub const DEFAULT_UTILS_IMAGE: &str = "ghcr.io/knative/func-utils:v2";

/// Deploys, inspects, reaches and deletes functions on one cluster.
#[derive(Clone)]
pub struct Deployers {
    pub(crate) cluster: Cluster,
    pub(crate) events: Events<Event>,
    pub(crate) deployers: Vec<Arc<dyn Deployer>>,
    pub(crate) exposers: Vec<Arc<dyn Exposer>>,
    pub(crate) interceptor_namespace: Option<String>,
    pub(crate) utils_image: String,
    pub(crate) cancellation: CancellationToken,
    openshift_marker: Option<Kind>,
    pub(crate) uninstall_probe: Option<crate::UninstallProbe>,
}

impl Deployers {
    /// The raw, keda and knative deployers, and the exposers that any cluster can have.
    pub fn new(cluster: Cluster, events: Events<Event>) -> Self {
        Self {
            cluster,
            events,
            exposers: crate::exposers::standard(),
            deployers: crate::deployer::standard(),
            interceptor_namespace: None,
            utils_image: DEFAULT_UTILS_IMAGE.to_owned(),
            cancellation: CancellationToken::new(),
            openshift_marker: None,
            uninstall_probe: None,
        }
    }

    /// Uses `deployer` in place of the one of the same kind.
    #[must_use]
    pub fn with_deployer(mut self, deployer: impl Deployer + 'static) -> Self {
        self.deployers.retain(|known| known.kind() != deployer.kind());
        self.deployers.push(Arc::new(deployer));
        self
    }

    /// Uses `exposer` for its value of `expose`, in place of any other.
    #[must_use]
    pub fn with_exposer(mut self, exposer: impl Exposer + 'static) -> Self {
        self.exposers.retain(|known| known.mode() != exposer.mode());
        self.exposers.push(Arc::new(exposer));
        self
    }

    /// Looks for KEDA's interceptor where `resolver` says.
    #[must_use]
    pub fn with_interceptor_resolver(self, resolver: impl InterceptorResolver + 'static) -> Self {
        self.with_deployer(KedaDeployer::new(resolver))
    }

    /// The interceptor's namespace for functions that name none. Sweeps look there too.
    #[must_use]
    pub fn with_interceptor_namespace(self, namespace: impl Into<String>) -> Self {
        Self { interceptor_namespace: Some(namespace.into()), ..self }
    }

    /// The image of tunnel pods. It must have `socat`.
    #[must_use]
    pub fn with_tunnel_image(self, image: impl Into<String>) -> Self {
        Self { utils_image: image.into(), ..self }
    }

    /// Once `token` is cancelled, a deploy undoes what it has begun and ends with [`Error::Cancelled`].
    #[must_use]
    pub fn with_cancellation(self, token: CancellationToken) -> Self {
        Self { cancellation: token, ..self }
    }

    /// Takes a cluster for OpenShift if it serves `kind`.
    #[must_use]
    pub fn with_openshift_marker(self, kind: Kind) -> Self {
        Self { openshift_marker: Some(kind), ..self }
    }

    /// The cluster.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Whether the cluster is OpenShift.
    pub async fn is_openshift(&self) -> Result<bool> {
        match &self.openshift_marker {
            Some(kind) => self.cluster.serves(kind).await,
            None => Ok(false),
        }
    }

    pub(crate) fn deployer(&self, kind: DeployerKind) -> &Arc<dyn Deployer> {
        let found = self.deployers.iter().find(|deployer| deployer.kind() == kind);
        found.expect("`new` adds every kind, and `with_deployer` only replaces one")
    }

    pub(crate) fn exposer(&self, mode: Expose) -> Result<&Arc<dyn Exposer>> {
        exposer_among(&self.exposers, mode)
    }

    pub(crate) fn warn(&self, text: impl Into<String>) {
        self.events.emit(Event::Warning(text.into()));
    }

    /// Drops `work` on cancellation, and ends with [`Error::Cancelled`].
    ///
    /// `work` is boxed, since each future that holds another by value doubles its size, and soon overflows a stack.
    pub fn unless_cancelled<T>(&self, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
        self.cancellation.run_until_cancelled(Box::pin(work)).map(|outcome| outcome.unwrap_or(Err(Error::Cancelled)))
    }

    pub(crate) fn workload_kinds(&self) -> Vec<Kind> {
        let mut kinds: Vec<Kind> = self.deployers.iter().map(|deployer| deployer.workload()).collect();
        kinds.sort();
        kinds.dedup();
        kinds
    }
}

pub(crate) fn exposer_among(exposers: &[Arc<dyn Exposer>], mode: Expose) -> Result<&Arc<dyn Exposer>> {
    exposers.iter().find(|exposer| exposer.mode() == mode).ok_or_else(|| {
        let message = format!("this program has no exposer for `expose: {mode}`");
        Error::refused("exposer_missing", message, "use `func`, or add the exposer with `with_exposer`")
    })
}

/// Embedders run these on tasks of their own.
#[cfg(test)]
#[expect(dead_code, reason = "it only has to compile")]
fn every_workflow_is_send(
    deployers: &Deployers,
    request: crate::DeployRequest,
    image: &func_model::ImageRef,
) -> impl Send {
    async move {
        let plan = deployers.gate(request).await?;
        deployers.diff(&plan, image).await?;
        deployers.deploy(plan, image).await?;
        deployers.list(None).await?;
        deployers.describe("", "").await?;
        deployers.logs("", "", crate::LogOptions::default()).await.map(drop)?;
        deployers.reach("", "").await?.close().await;
        deployers.delete("", "").await
    }
}
