//! Builds on the cluster. The steps of a pipeline come back to this crate, through `func-util`.

mod checkout;
mod deploy;
mod git;
mod login;
mod util_image;
mod workflow;

use std::path::PathBuf;

use func_build::containers;
use func_deployers::Deployers;
use func_model::{Builder, Function, GoDuration, Project};
use func_tekton::{GIT_IMAGE, Pipeline, Secrets, Source, Task, Tekton, UtilImage};
pub use git::{GitLink, GitRequest};
use serde_json::{Value, json};
pub use util_image::UtilBinary;
pub use workflow::Workflow;

use crate::{Client, DeployRequest, Error, Event, Result, Target, build::image_name};

/// The settings of builds on the cluster that func.yaml does not hold.
#[derive(Clone, Debug, Default)]
pub struct PipelineOptions {
    /// A static Linux `func-util`, to make an image of when [`crate::ClientOptions::utils_image`] names none.
    pub util_binary: Option<PathBuf>,
    /// The ServiceAccount that pipelines run as, in place of one that func makes.
    pub account: Option<String>,
    /// The image that fetches from Git.
    pub git_image: Option<String>,
    /// Deleting a function leaves its pipelines' objects, and so their cache.
    pub outlive_function: bool,
}

/// A pipeline that has passed the gate.
struct Planned {
    tekton: Tekton,
    pipeline: Pipeline,
    util: Util,
}

enum Util {
    Named(UtilImage),
    Shipped(UtilBinary),
}

impl Client {
    /// The Tasks that pipelines run, as objects of their own.
    pub fn tasks(&self) -> Result<Vec<Value>> {
        let (util, git_image) = (self.named_util()?, self.git_image()?);
        let task = |builder| Task { builder, util: util.as_ref(), git_image: Some(&git_image) };
        Ok(Builder::ALL.map(task).iter().filter(|task| task.check().is_ok()).map(|task| json!(task.object())).collect())
    }

    /// The Role with which a pipeline's account can deploy.
    pub fn pipeline_role() -> Value {
        json!(func_tekton::role())
    }

    pub(crate) fn tekton(&self, deployers: &Deployers, namespace: &str, function: &str) -> Tekton {
        Tekton {
            deployers: deployers.clone(),
            namespace: namespace.into(),
            function: function.into(),
            events: self.options.events.nested(|event| match event {
                func_tekton::Event::Cluster(event) => Event::Cluster(event),
                event => Event::Pipeline(event),
            }),
        }
    }

    /// Passes the function's gate, and then Tekton's. It only reads.
    async fn plan_pipeline(
        &self,
        project: &Project,
        target: &Target,
        request: &DeployRequest,
        source: Source,
    ) -> Result<Planned> {
        let Target { function, namespace, deployers, .. } = target;
        let image = image_name(function, deployers, namespace).await?;
        if image.digest().is_some() {
            return Err(Error::BuildByDigest);
        }
        let mut options =
            vec![format!("--namespace={namespace}"), format!("--timeout={}", GoDuration(request.timeout))];
        options.extend(request.restart.then(|| "--restart".into()));
        let old = target.old_namespace.as_ref().filter(|_| request.remove_old_copy);
        options.extend(old.map(|old| format!("--move-from={old}")));
        options.extend(request.overrides.exposure.cleared().iter().map(|name| format!("--clear-exposure={name}")));
        let mut pipeline = Pipeline {
            function: function.clone(),
            namespace: namespace.clone(),
            source,
            image,
            builder_image: self.builder_image(project, function)?,
            build_variables: match function.build.builder {
                Some(builder @ (Builder::Pack | Builder::S2i)) => {
                    containers::build_variables(project.root(), function, builder)
                }
                _ => Default::default(),
            },
            git_image: self.git_image()?,
            base_mirror: self.options.build.base_mirror.clone(),
            account: self.options.pipelines.account.clone(),
            options,
        };
        let named = self.named_util()?;
        pipeline.check(named.as_ref())?;
        let tekton = self.tekton(deployers, namespace, &function.name);
        let (plan, possible) = tokio::join!(self.gate(target, request), tekton.gate(&pipeline));
        pipeline.function.deployer = Some(plan?.deployer());
        possible?;
        if let Some(name) = pipeline.variables()?.into_iter().find(|name| !self.options.variables.contains_key(name)) {
            return Err(Error::VariableNotSet { name });
        }
        let util = match (named, &self.options.pipelines.util_binary) {
            (Some(image), _) => Util::Named(image),
            (None, Some(file)) => Util::Shipped(UtilBinary::open(file)?),
            (None, None) => return Err(Error::NoUtilImage("there is no func-util to make one from".into())),
        };
        Ok(Planned { tekton, pipeline, util })
    }

    /// The image of `func-util`, pushed if need be, and what the steps need to know that must stay secret.
    async fn equip(&self, project: &Project, planned: &Planned) -> Result<(UtilImage, Secrets)> {
        let Planned { tekton, pipeline, util } = planned;
        let name = pipeline.image.clone();
        let repository = self.repository_via(&tekton.deployers, &tekton.namespace, &pipeline.function, name).await?;
        let work = async {
            let util = match util {
                Util::Named(image) => image.clone(),
                Util::Shipped(binary) => self.push_util(project, binary, &repository).await?,
            };
            Ok((util, login::docker_config(&pipeline.image, &repository).await))
        };
        let outcome = self.unless_cancelled(Box::pin(work)).await;
        repository.close().await;
        let (util, docker_config) = outcome?;

        let (mut variables, read) = (self.options.variables.clone(), pipeline.variables()?);
        variables.retain(|name, _| read.contains(name));
        let authorities = self.options.registries.ca_files.iter().map(fs_err::read).collect::<Result<Vec<_>, _>>()?;
        Ok((util, Secrets { docker_config, registry_ca: authorities.join(&b'\n'), variables }))
    }

    fn named_util(&self) -> Result<Option<UtilImage>> {
        self.options.utils_image.as_ref().map(|name| Ok(UtilImage { name: name.parse()?, arch: None })).transpose()
    }

    fn git_image(&self) -> Result<String> {
        self.options.pipelines.git_image.clone().map_or_else(|| self.mirrored(GIT_IMAGE), Ok)
    }

    fn builder_image(&self, project: &Project, function: &Function) -> Result<String> {
        let builder = function.build.builder.unwrap_or_default();
        if let Some(image) = function.build.builder_images.get(builder.as_str()) {
            return Ok(image.clone());
        }
        if matches!(builder, Builder::Pack | Builder::S2i) {
            return self.mirrored(&containers::builder_image(project.root(), function, builder)?);
        }
        match func_tekton::toolchain_image(&function.runtime) {
            Some(image) => self.mirrored(image),
            None => Err(Error::NoBuilderImage { builder, runtime: function.runtime.clone() }),
        }
    }

    fn mirrored(&self, image: &str) -> Result<String> {
        let Some(mirror) = &self.options.build.base_mirror else { return Ok(image.into()) };
        Ok(func_build::mirrored(&image.parse()?, mirror)?.to_string())
    }
}
