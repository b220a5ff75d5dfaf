//! Which deployer a deploy uses. A deployed function keeps its own.

use func_model::DeployerKind;
use futures::future::BoxFuture;

use crate::{Cluster, DeployRequest, Deployers, Error, Result, reading::Reading, render::written};

/// Whether what runs a deployer's functions is known to have been uninstalled, though its CRDs stay.
pub type UninstallProbe = fn(&Cluster, DeployerKind) -> BoxFuture<'_, bool>;

/// The deployer that someone has named: the user, the cluster, the last deploy, func-manifests.yaml or the
/// global settings.
pub(crate) fn named(request: &DeployRequest, live: Option<DeployerKind>) -> Option<DeployerKind> {
    let function = &request.function;
    let settled = function.deployer.or(live).or(function.deployed_with());
    settled.or_else(|| written::deployer(&request.amendments)).or(request.fallback_deployer)
}

impl Deployers {
    /// Does not take knative for the default where `probe` finds it uninstalled.
    #[must_use]
    pub fn with_uninstall_probe(mut self, probe: UninstallProbe) -> Self {
        self.uninstall_probe = Some(probe);
        self
    }

    /// The deployer, and whether it is a default that nobody named.
    pub(super) async fn choose_deployer(
        &self,
        request: &DeployRequest,
        reading: &Reading,
    ) -> Result<(DeployerKind, bool)> {
        let function = &request.function;
        // func.yaml is believed only where the cluster will not tell.
        let is_here = function.deploy.namespace.as_ref() == Some(&request.namespace);
        let hidden = |kind: &DeployerKind| is_here && reading.require(&self.deployer(*kind).workload()).is_err();
        let deployed = reading.live.deployer().or(function.deployed_with().filter(hidden));
        match (named(request, deployed), deployed) {
            (Some(wanted), Some(deployed)) if wanted != deployed => Err(Error::refused(
                "deployer_switch",
                format!(
                    "`{}` is deployed with the {deployed} deployer, and switching to {wanted} would leave its resources stranded",
                    function.name
                ),
                format!("run `func delete` first, or stay with `--deployer {deployed}`"),
            )),
            (Some(wanted), _) => Ok((wanted, false)),
            (None, _) => {
                // Knative would ignore `expose`, and its URLs are public even where that says `none`.
                let is_knative = function.expose.is_none() && self.has_knative().await?;
                Ok((if is_knative { DeployerKind::Knative } else { DeployerKind::Raw }, true))
            }
        }
    }

    async fn has_knative(&self) -> Result<bool> {
        let is_served = self.cluster.serves(&self.deployer(DeployerKind::Knative).workload()).await?;
        match self.uninstall_probe {
            Some(is_uninstalled) if is_served => Ok(!is_uninstalled(&self.cluster, DeployerKind::Knative).await),
            _ => Ok(is_served),
        }
    }
}
