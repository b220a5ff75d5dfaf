//! Deploying on every push, with Pipelines-as-Code.

use std::path::PathBuf;

use func_model::{Git, Project};
use func_tekton::{Forge, Hook, Provider, RunFile, Source};
use serde::Serialize;

use super::checkout::Checkout;
use crate::{Client, DeployRequest, Locator, Overrides, Result};

/// What links a repository to the cluster, and which of the three parts to set up.
#[derive(Clone, Default)]
pub struct GitRequest {
    /// Saved to func.yaml with the local part. Git settings that neither has come from the checkout.
    pub overrides: Overrides,
    /// What hosts the repository, where its name does not tell.
    pub provider: Option<Provider>,
    /// The token and the webhook.
    pub hook: Hook,
    /// Write the file in `.tekton`.
    pub local: bool,
    /// Make the objects on the cluster.
    pub cluster: bool,
    /// Make the webhook.
    pub remote: bool,
}

/// What was set up or removed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct GitLink {
    /// The file in `.tekton`.
    pub file: Option<PathBuf>,
    /// The namespace of the objects.
    pub namespace: Option<String>,
    /// The repository whose webhook was set.
    pub webhook: Option<String>,
}

impl Client {
    /// Has each push to the function's branch deploy it. Doing it again changes only what is asked for.
    pub async fn link_git(&self, project: &mut Project, request: &GitRequest) -> Result<GitLink> {
        let checkout = Checkout::of(project.root())?;
        let overrides = checkout.complete(request.overrides.clone(), &project.function().build.git);
        let deploy = DeployRequest { overrides, ..DeployRequest::default() };
        let target = self.target(project, &deploy.overrides).await?;
        let forge = Forge::new(target.function.build.git.url.as_deref().unwrap_or_default(), request.provider)?;
        let file = RunFile::new(&checkout.top, &target.function.name, project.environment());
        file.check()?;
        let mut planned = Box::pin(self.plan_pipeline(project, &target, &deploy, Source::Push)).await?;
        planned.pipeline.options.extend(project.environment().map(|name| format!("--environment={name}")));
        let (tekton, pipeline) = (&planned.tekton, &planned.pipeline);
        let hook = match request.cluster || request.remote {
            true => Box::pin(tekton.plan_hook(&forge, request.hook.clone(), request.cluster, request.remote)).await?,
            false => None,
        };
        let webhook = hook.as_ref().filter(|_| request.remote);
        if let Some(hook) = webhook {
            forge.check(hook).await?;
        }

        let (util, secrets) = Box::pin(self.equip(project, &planned)).await?;
        if request.cluster {
            Box::pin(tekton.provide(pipeline, &secrets)).await?;
        }
        if let Some(hook) = hook.as_ref().filter(|_| request.cluster) {
            tekton.link(&forge, hook).await?;
        }
        if let Some(hook) = webhook {
            forge.set_hook(hook).await?;
        }
        if request.local {
            file.write(&tekton.run_on_push(pipeline, &util, &file).await?)?;
            project.edit(|function| {
                deploy.overrides.apply(function, &self.options.settings);
                function.build.git.url = Some(forge.url());
                // A pipeline has no global settings to take these from.
                function.deployer = pipeline.function.deployer;
                function.build.builder = pipeline.function.build.builder;
                function.registry_insecure = pipeline.function.registry_insecure;
            })?;
        }
        Ok(GitLink {
            file: request.local.then(|| file.path().into()),
            namespace: request.cluster.then(|| target.namespace.clone()),
            webhook: webhook.map(|_| forge.url()),
        })
    }

    /// Undoes [`Client::link_git`]: on the `cluster` with the webhook, and in the `local` files. The function stays.
    pub async fn unlink_git(&self, project: &mut Project, local: bool, cluster: bool) -> Result<GitLink> {
        let (function, mut removed) = (Locator::of(project.function()), GitLink::default());
        if cluster {
            let (deployers, namespace) = self.locate(&function).await?;
            let was_linked = Box::pin(self.tekton(&deployers, &namespace, &function.name).unlink()).await?;
            removed.namespace = was_linked.then_some(namespace);
        }
        if local {
            let file = RunFile::new(&Checkout::of(project.root())?.top, &function.name, project.environment());
            removed.file = file.remove()?.then(|| file.path().into());
            project.edit(|function| function.build.git = Git::default())?;
        }
        Ok(removed)
    }
}
