mod repeated;
mod shown;

use std::time::Duration;

use clap::Args;
use func_client::{BuildPolicy, BuildSite, Client, ClientOptions, DeployRequest, Outcome, Override, Overrides};
use func_model::Project;

pub(crate) use self::shown::show;
use super::diff;
use crate::{
    conventions::{self, NoVariable},
    failure::Failure,
    flags::{
        Folder, ImageFlags, duration, env_changes, given,
        pipeline::{self, PipelineFlags},
        placement::{CLUSTER, Placement},
    },
    output::Output,
    prompt::{self, Confirm},
    recursive::Recursive,
    session::Session,
};

/// Build the function, push it, and roll it out
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func deploy --registry ghcr.io/alice         # the first time; after that, `func deploy`
  func deploy --expose=route                   # with a public URL, on OpenShift
  func deploy --expose=ingress --domain api.example.com --tls-secret api-tls
  func deploy -e LEVEL=debug -e OLD-           # set one variable and remove another
  func deploy --image ghcr.io/alice/hello@sha256:...   # an image as it is
  func deploy --remote                         # build on the cluster, with Tekton
  func deploy -n staging --move                # to another namespace, deleting the old copy
  func deploy --watch                          # again on every save
  func deploy --recursive --path functions     # every function below that folder

Prints the URL. Settings given here are saved to func.yaml once the deploy works; an empty value removes one.")]
pub(crate) struct Deploy {
    #[command(flatten)]
    image: ImageFlags,
    /// Whether to build: true, false, or auto, which builds unless the image is given by digest
    #[arg(long, value_name = "WHEN", default_value = "auto", value_parser = build_policy)]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    build: BuildPolicy,
    /// Whether to push what was built [default: true]
    #[arg(short = 'u', long)]
    push: Option<bool>,
    #[command(flatten)]
    placement: Placement,
    /// Once it works in the new namespace, delete it from the old one
    #[arg(long = "move", help_heading = CLUSTER)]
    move_here: bool,
    /// Set an environment variable as NAME=VALUE, or remove one as NAME-; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", add = NoVariable, help_heading = CLUSTER)]
    env: Vec<String>,
    /// The ServiceAccount that the pods run as
    #[arg(long, value_name = "NAME", help_heading = CLUSTER)]
    service_account: Option<Override<String>>,
    /// The Secret with which the cluster pulls the image
    #[arg(long, value_name = "NAME", help_heading = CLUSTER)]
    image_pull_secret: Option<Override<String>>,
    /// Restart the pods even if nothing changed
    #[arg(long, help_heading = CLUSTER)]
    restart: bool,
    /// How long the rollout may take, such as 90s or 10m [default: 2m]
    #[arg(long, value_name = "DURATION", value_parser = duration, help_heading = CLUSTER)]
    timeout: Option<Duration>,
    /// Change nothing, and show what would change, as `func diff` does
    #[arg(long)]
    dry_run: bool,
    /// Go func's flag for keeping its operator away from the function
    #[arg(long, hide = true)]
    management_disabled: Option<bool>,
    /// Build with Tekton, from Git or from an upload of this folder. It holds until --remote=false
    #[arg(short = 'R', long, help_heading = pipeline::HEADING)]
    remote: Option<bool>,
    #[command(flatten)]
    pipeline: PipelineFlags,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    recursive: Recursive,
    /// Deploy again whenever the source changes, and show the logs, until Ctrl-C
    #[arg(short, long)]
    watch: bool,
    #[command(flatten)]
    confirm: Confirm,
    #[command(flatten)]
    output: Output<true>,
}

impl Deploy {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        if self.dry_run {
            return self.rehearse(session);
        }
        let options = ClientOptions { pipelines: self.pipeline.options(), ..self.image.client_options(session)? };
        let overrides = self.pipeline.overrides(self.overrides(session)?)?;
        if self.recursive.is_wanted() {
            return self.deploy_all(&Client::new(options), overrides, session);
        }
        if self.watch {
            return self.keep_deployed(&Client::new(options), overrides, session);
        }
        let mut project = self.folder.load(session)?;
        let site = self.site(&project, session)?;
        self.confirm.ask(session, &format!("Deploy {}?", project.function().name))?;
        let deployment = prompt::with_registry(overrides, |overrides| {
            let (client, request) = (Client::new(options.clone()), self.request(overrides));
            session.run_to_end(client.deploy_from(site, &mut project, &request))
        })?;
        show(&session.printer, &deployment, self.output.format)?;
        // Whoever has just edited the source would wonder why nothing happened.
        let is_pinned = project.function().image.as_ref().is_some_and(|image| image.contains('@'));
        if is_pinned && self.image.is_image_unset() && deployment.outcome == Outcome::Unchanged {
            session.printer.hint("`image` is a digest, so the source is not built; `--image=\"\"` removes it");
        }
        Ok(())
    }

    fn site(&self, project: &Project, session: &Session) -> Result<BuildSite, Failure> {
        let site = match self.remote {
            Some(true) => BuildSite::Cluster,
            Some(false) => BuildSite::Here,
            None => BuildSite::remembered(project)?,
        };
        if site == BuildSite::Here && PipelineFlags::GIT.iter().any(|id| session.is_flag(id)) {
            return Err(Failure::usage("only a build on the cluster reads from Git").with_hint("add --remote"));
        }
        Ok(site)
    }

    /// Shows what this deploy would change.
    pub(super) fn rehearse(&self, session: &Session) -> Result<(), Failure> {
        if self.watch {
            return Err(Failure::usage("a diff cannot watch").with_hint("leave out --watch").into_trouble());
        }
        if self.recursive.is_wanted() {
            let any_differs = self.rehearse_all(session).map_err(Failure::into_trouble)?;
            return if any_differs { Err(Failure::silent(diff::DIFFERENT)) } else { Ok(()) };
        }
        let changes = || {
            let (client, request) =
                (Client::new(self.image.client_options(session)?), self.request(self.overrides(session)?));
            session.run(client.diff(&self.folder.load(session)?, &request))
        };
        diff::show(changes().map_err(Failure::into_trouble)?, self.output.format, session)
    }

    fn overrides(&self, session: &Session) -> Result<Overrides, Failure> {
        Ok(Overrides {
            service_account_name: given(&self.service_account),
            image_pull_secret: given(&self.image_pull_secret),
            envs: env_changes(&self.env)?,
            management_disabled: self.management_disabled,
            ..self.placement.over(self.image.overrides(session)?)
        })
    }

    fn request(&self, overrides: Overrides) -> DeployRequest {
        let defaults = DeployRequest::default();
        DeployRequest {
            overrides,
            build: self.build,
            push: self.push.unwrap_or(defaults.push),
            restart: self.restart,
            timeout: self.timeout.unwrap_or(defaults.timeout),
            remove_old_copy: self.move_here,
        }
    }
}

fn build_policy(text: &str) -> Result<BuildPolicy, &'static str> {
    match conventions::boolean(text) {
        Ok(true) => Ok(BuildPolicy::Always),
        Ok(false) => Ok(BuildPolicy::Never),
        Err(_) if text == "auto" => Ok(BuildPolicy::Auto),
        Err(_) => Err("expected auto, true or false"),
    }
}
