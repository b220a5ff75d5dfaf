//! From a folder to a running function.

use std::time::Duration;

use func_deployers::{Outcome, Url};
use func_model::{DeployerKind, Expose, Function, ImageRef, Project};

use crate::{Client, Error, Event, Overrides, Result, Target, build::forget_undeployed_build, openshift};

/// Whether a deploy builds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum BuildPolicy {
    /// Unless the image is given by digest. What has not changed comes from the cache.
    #[default]
    Auto,
    /// The same, but an image given by digest is an error.
    Always,
    /// Deploy what [`Client::build`] has made since the last deploy, else `image`, else the image last deployed.
    Never,
}

/// What to deploy, beyond func.yaml.
#[derive(Clone, Debug)]
pub struct DeployRequest {
    /// Saved to func.yaml if the deploy succeeds.
    pub overrides: Overrides,
    /// Whether to build.
    pub build: BuildPolicy,
    /// Whether to push what was built.
    pub push: bool,
    /// Restart the pods even if nothing changed.
    pub restart: bool,
    /// How long the rollout may take.
    pub timeout: Duration,
    /// When the namespace changes, delete the old copy once the new one works.
    pub remove_old_copy: bool,
}

impl Default for DeployRequest {
    fn default() -> Self {
        Self {
            overrides: Overrides::default(),
            build: BuildPolicy::Auto,
            push: true,
            restart: false,
            timeout: Duration::from_secs(120),
            remove_old_copy: false,
        }
    }
}

/// A function that works.
#[derive(Clone, Debug)]
pub struct Deployment {
    /// Its name.
    pub name: String,
    /// Where it runs.
    pub namespace: String,
    /// What the deploy did.
    pub outcome: Outcome,
    /// What runs it.
    pub deployer: DeployerKind,
    /// The image that it runs.
    pub image: ImageRef,
    /// Its URLs, a public one first.
    pub urls: Vec<Url>,
    /// How it was seen to be exposed.
    pub expose: Option<Expose>,
}

impl Deployment {
    /// The URL to hand out.
    pub fn url(&self) -> &str {
        self.urls.first().map_or("", |first| &first.url)
    }
}

impl Client {
    /// Builds, pushes and rolls out the function, and saves func.yaml once all of that has worked.
    ///
    /// To stop it, cancel [`crate::ClientOptions::cancellation`] and let it finish: dropping it skips the rollback.
    pub async fn deploy(&self, project: &mut Project, request: &DeployRequest) -> Result<Deployment> {
        // The steps are boxed because their futures, nested in one another, overflow a thread's stack.
        let target = self.target(project, &request.overrides).await?;
        let deployment = Box::pin(self.roll_out(project, &target, request)).await?;
        Box::pin(self.conclude(project, &target, request, &deployment)).await?;
        Ok(deployment)
    }

    /// A deploy that saves nothing and leaves any old copy alone, as in a pipeline.
    pub async fn roll_out(&self, project: &Project, target: &Target, request: &DeployRequest) -> Result<Deployment> {
        let (plan, image) = Box::pin(self.gate_and_build(project, target, request)).await?;
        let deployed = Box::pin(target.deployers.deploy(plan, &image)).await?;
        Ok(Deployment {
            name: target.function.name.clone(),
            namespace: target.namespace.clone(),
            outcome: deployed.status,
            deployer: deployed.deployer,
            image,
            urls: deployed.urls,
            expose: deployed.exposure,
        })
    }

    /// What follows a rollout, wherever that ran: sees to the old copy, and saves the overrides and what was observed.
    pub(crate) async fn conclude(
        &self,
        project: &mut Project,
        target: &Target,
        request: &DeployRequest,
        deployment: &Deployment,
    ) -> Result<()> {
        // Before saving, so that after a failure func.yaml still leads the next attempt to the old copy.
        match (&target.old_namespace, request.remove_old_copy) {
            (Some(old), true) => self.remove_old_copy(target, old).await?,
            (Some(old), false) => self.name_old_copy(target, old).await,
            (None, true) => self.emit(Event::Warning("func.yaml records no other namespace to move from".into())),
            (None, false) => {}
        }
        // An image that is named in full says nothing of a rename, and would cost every deploy a look.
        if deployment.outcome == Outcome::Deployed || project.function().image.is_none() {
            Box::pin(self.name_former_self(project.function())).await;
        }
        let saved = project.edit(|function| self.record(function, request, deployment));
        saved.map_err(|error| Error::NotSaved { url: deployment.url().into(), source: error.into() })?;
        Ok(forget_undeployed_build(project)?)
    }

    /// The change that a deploy saves.
    pub(crate) fn record(&self, function: &mut Function, request: &DeployRequest, deployment: &Deployment) {
        request.overrides.apply(function, &self.options.settings);
        openshift::follow_namespace(function, &deployment.namespace);
        function.deployer = Some(deployment.deployer);
        function.deploy.deployer = Some(deployment.deployer);
        function.deploy.namespace = Some(deployment.namespace.clone());
        function.deploy.image = Some(deployment.image.to_string());
        function.deploy.expose = deployment.expose;
    }

    async fn name_old_copy(&self, target: &Target, old: &str) {
        let name = &target.function.name;
        let state = match target.deployers.describe(old, name).await {
            Err(func_deployers::Error::NotFound { .. }) => return,
            Err(_) => "may still be",
            Ok(_) => "is still",
        };
        let removal = format!("`func delete {name} --namespace {old}` removes it");
        self.emit(Event::Warning(format!("the old copy {state} in namespace `{old}`; {removal}")));
    }

    /// With its pipelines, which hold a login and could deploy it again.
    async fn remove_old_copy(&self, target: &Target, old: &str) -> Result<()> {
        match self.delete_from(&target.deployers, old, &target.function.name).await {
            Ok(_) | Err(func_deployers::Error::NotFound { .. }) => Ok(()),
            Err(error) => {
                Err(Error::OldCopyRemains { new: target.namespace.clone(), old: old.into(), source: error.into() })
            }
        }
    }
}
