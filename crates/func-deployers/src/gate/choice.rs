//! Which deployer a deploy uses. A deployed function keeps its own.

use func_model::DeployerKind;

use crate::{DeployRequest, Deployers, Error, Result, reading::Reading, render::written};

/// The deployer that someone has named: the user, the cluster, the last deploy, func-manifests.yaml or the
/// global settings.
pub(crate) fn named(request: &DeployRequest, live: Option<DeployerKind>) -> Option<DeployerKind> {
    let function = &request.function;
    let settled = function.deployer.or(live).or(function.deployed_with());
    settled.or_else(|| written::deployer(&request.amendments)).or(request.fallback_deployer)
}

impl Deployers {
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
                let suits = function.expose.is_none();
                let knative = self.deployer(DeployerKind::Knative).workload();
                let kind = if suits && self.cluster.serves(&knative).await? {
                    DeployerKind::Knative
                } else {
                    DeployerKind::Raw
                };
                Ok((kind, true))
            }
        }
    }
}
