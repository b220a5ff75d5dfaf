//! Where a deploy builds: on this machine, or on the cluster.

use func_model::{LocalSettings, Project};

use crate::{Client, DeployRequest, Deployment, Result};

/// Where a function is built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildSite {
    /// On this machine.
    Here,
    /// In a Tekton pipeline.
    Cluster,
}

impl BuildSite {
    /// The one that this checkout last deployed from with [`Client::deploy_from`]; at first, this machine.
    pub fn remembered(project: &Project) -> Result<Self> {
        Ok(if LocalSettings::load(project.root())?.remote { Self::Cluster } else { Self::Here })
    }
}

impl Client {
    /// [`Client::deploy`] or [`Client::deploy_remote`]. Once that has worked, the checkout remembers which.
    pub async fn deploy_from(
        &self,
        site: BuildSite,
        project: &mut Project,
        request: &DeployRequest,
    ) -> Result<Deployment> {
        let is_new = site != BuildSite::remembered(project)?;
        let deployment = match site {
            BuildSite::Here => Box::pin(self.deploy(project, request)).await?,
            BuildSite::Cluster => Box::pin(self.deploy_remote(project, request)).await?,
        };
        if is_new {
            LocalSettings { remote: site == BuildSite::Cluster }.save(project.root())?;
        }
        Ok(deployment)
    }
}
