use clap::{Args, Subcommand};
use func_client::{Client, ClientOptions, GitLink, GitRequest, Hook, Override, Overrides, Provider};
use func_model::Project;
use serde::Serialize;

use crate::{
    failure::Failure,
    flags::{ImageFlags, choice, filled, given, pipeline::PipelineFlags},
    output::{Output, Report},
    prompt,
    session::Session,
};

/// Deploy on every push to a Git repository, with Pipelines-as-Code
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func config git          # the repository in func.yaml
  func config git set
  func config git remove")]
pub(super) struct Git {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Subcommand)]
#[allow(clippy::large_enum_variant, reason = "there is one in a process")]
enum Action {
    Set(Set),
    Remove(Remove),
}

/// Write the pipeline to .tekton, make its objects on the cluster, and add the webhook
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  FUNC_GH_ACCESS_TOKEN=... func config git set --registry ghcr.io/alice
  func config git set --config-local     # only write the pipeline again

The repository, branch and folder default to the checkout's. It is safe to run this again.")]
struct Set {
    #[command(flatten)]
    image: ImageFlags,
    /// The namespace to build in and deploy to [default: func.yaml's, else the context's]
    #[arg(short, long)]
    namespace: Option<Override<String>>,
    #[command(flatten)]
    pipeline: PipelineFlags,
    /// What hosts the repository [default: what its host's name says]
    #[arg(long, value_name = "NAME", value_parser = choice::<Provider, _>(["github", "gitlab"]))]
    git_provider: Option<Provider>,
    /// A GitHub or GitLab token that may read the repository and manage its webhooks. FUNC_GH_ACCESS_TOKEN keeps it
    /// out of the list of processes
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    gh_access_token: Option<String>,
    /// What the webhook signs its calls with [default: the one in use, else a random one]
    #[arg(long, value_name = "SECRET", allow_hyphen_values = true)]
    gh_webhook_secret: Option<String>,
    /// Where the webhook reaches Pipelines-as-Code [default: what the cluster says]
    #[arg(long, value_name = "URL")]
    controller_url: Option<String>,
    /// Write the pipeline and func.yaml. With none of these three flags, all is done
    #[arg(long)]
    config_local: Option<bool>,
    /// Make the objects on the cluster
    #[arg(long)]
    config_cluster: Option<bool>,
    /// Add the webhook
    #[arg(long)]
    config_remote: Option<bool>,
    #[command(flatten)]
    output: Output,
}

/// Stop deploying on every push; the function stays
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func config git remove
  func config git remove --delete-local")]
struct Remove {
    /// Remove func's file from .tekton, and `build.git` from func.yaml. With neither flag, both is done
    #[arg(long)]
    delete_local: Option<bool>,
    /// Remove the webhook, the Repository and its token
    #[arg(long)]
    delete_cluster: Option<bool>,
    #[command(flatten)]
    output: Output,
}

impl Git {
    pub(super) fn run(self, session: &Session, mut project: Project) -> Result<(), Failure> {
        match self.action {
            None => session.printer.report(self.output.format, &project.function().build.git),
            Some(Action::Set(set)) => set.run(session, project),
            Some(Action::Remove(remove)) => {
                let [local, cluster] = chosen([remove.delete_local, remove.delete_cluster]);
                let link = session.run(session.client().unlink_git(&mut project, local, cluster))?;
                session.printer.report(remove.output.format, &Done { verb: "Removed", link })
            }
        }
    }
}

impl Set {
    fn run(self, session: &Session, mut project: Project) -> Result<(), Failure> {
        let options = ClientOptions { pipelines: self.pipeline.options(), ..self.image.client_options(session)? };
        let overrides = Overrides { namespace: given(&self.namespace), ..self.image.overrides(session)? };
        let [local, cluster, remote] = chosen([self.config_local, self.config_cluster, self.config_remote]);
        let mut attempt = |overrides, token| {
            let hook =
                Hook { token, secret: filled(&self.gh_webhook_secret), controller_url: filled(&self.controller_url) };
            let request = GitRequest { overrides, provider: self.git_provider, hook, local, cluster, remote };
            session.run(Client::new(options.clone()).link_git(&mut project, &request))
        };
        let link = prompt::with_registry(self.pipeline.overrides(overrides)?, |overrides| {
            match attempt(overrides.clone(), filled(&self.gh_access_token)) {
                Err(failure) if failure.code() == Some(Hook::NO_TOKEN) && prompt::is_possible() => {
                    attempt(overrides, Some(prompt::secret("A token that may manage the repository's webhooks:")?))
                }
                outcome => outcome,
            }
        })?;
        session.printer.report(self.output.format, &Done { verb: "Set up", link })?;
        if local {
            session.printer.hint("commit .tekton and func.yaml: each push then deploys the function");
        }
        Ok(())
    }
}

/// Those that are named; with none named, all that are not turned off.
fn chosen<const N: usize>(flags: [Option<bool>; N]) -> [bool; N] {
    flags.map(|flag| flag.unwrap_or(!flags.contains(&Some(true))))
}

#[derive(Serialize)]
struct Done {
    #[serde(skip)]
    verb: &'static str,
    #[serde(flatten)]
    link: GitLink,
}

impl Report for Done {
    fn human(&self) -> Vec<String> {
        let GitLink { file, namespace, webhook } = &self.link;
        let parts = [
            namespace.as_ref().map(|namespace| format!("Pipelines-as-Code in namespace \"{namespace}\"")),
            webhook.as_ref().map(|repository| format!("the webhook of {repository}")),
            file.as_ref().map(|file| file.display().to_string()),
        ];
        let lines: Vec<_> = parts.into_iter().flatten().map(|part| format!("{} {part}", self.verb)).collect();
        if lines.is_empty() { vec!["Nothing to do".into()] } else { lines }
    }
}

impl Report for func_model::Git {
    fn human(&self) -> Vec<String> {
        let Some(url) = &self.url else { return vec!["No repository is set".into()] };
        let (revision, folder) = (self.revision(), self.context_dir.as_deref().unwrap_or("."));
        vec![format!("Repository: {url}"), format!("Revision:   {revision}"), format!("Folder:     {folder}")]
    }
}
