//! Installing, upgrading and removing what the deployers need: Knative, KEDA and Tekton.
//!
//! Each change takes two calls, so that a caller can show the [`Plan`] or ask before it is carried out.

use std::path::PathBuf;

use func_deployers::Cluster;
use func_model::{DeployerKind, Events};
pub use func_platform::{
    Action, Change, Component, Manager, Mirror, Patience, Plan, State, Status, Step, Version, Wanted,
};
use func_platform::{Event as PlatformEvent, Installer, Source};

use crate::{Client, Event, Result};

/// What to install, and from where.
#[derive(Clone, Debug, Default)]
pub struct InstallRequest {
    /// The components, in any order.
    pub wanted: Vec<Wanted>,
    /// A folder of `COMPONENT/VERSION/*.yaml`, to use instead of downloading.
    pub folder: Option<PathBuf>,
    /// A server to download from, instead of each project's own.
    pub mirror: Option<Mirror>,
}

impl Client {
    /// What the cluster has of each component.
    pub async fn platform_status(&self) -> Result<Vec<Status>> {
        Ok(self.installer().await?.status().await?)
    }

    /// Plans an install, an upgrade or a downgrade. It changes nothing on the cluster.
    pub async fn plan_install(&self, request: &InstallRequest) -> Result<Plan> {
        let cache = self.options.cache.as_ref().map(|cache| cache.join("platform"));
        let download = Source::Download { mirror: request.mirror.clone(), cache };
        let source = request.folder.clone().map_or(download, Source::Folder);
        Ok(Box::pin(self.installer().await?.plan_install(&request.wanted, &source)).await?)
    }

    /// Plans the removal of components, with their CRDs if `purge`. It changes nothing on the cluster.
    pub async fn plan_uninstall(&self, components: &[&Component], purge: bool) -> Result<Plan> {
        Ok(Box::pin(self.installer().await?.plan_uninstall(components, purge)).await?)
    }

    /// Does what a plan says. If it fails or is dropped, the next plan goes on from there.
    pub async fn carry_out(&self, plan: Plan, patience: Patience) -> Result<()> {
        Ok(Box::pin(self.installer().await?.carry_out(plan, patience)).await?)
    }

    async fn installer(&self) -> Result<Installer> {
        let events = self.options.events.nested(|event| match event {
            PlatformEvent::Cluster(event) => Event::Cluster(event),
            event => Event::Platform(event),
        });
        Ok(Installer::new(self.connect(None).await?.cluster().clone(), events))
    }
}

/// The components that a deployer needs, of which the first has its API.
pub(crate) fn components_of(deployer: DeployerKind) -> &'static [&'static str] {
    match deployer {
        DeployerKind::Knative => &["serving", "kourier"],
        DeployerKind::Keda => &["keda-http", "keda"],
        DeployerKind::Raw => &[],
    }
}

/// The gate knows a deployer by its CRDs, which outlast an uninstall. Only an account that may read the record can tell.
pub(crate) async fn is_uninstalled(cluster: &Cluster, deployer: DeployerKind) -> bool {
    let Some(Ok(component)) = components_of(deployer).first().map(|name| Component::named(name)) else { return false };
    Installer::new(cluster.clone(), Events::default()).has_left_definitions(component).await.unwrap_or(false)
}
