mod shown;

use std::{path::PathBuf, time::Duration};

use clap::{Args, Subcommand, ValueHint};
use clap_complete::{ArgValueCandidates, CompletionCandidate};
use func_client::{
    Client, ClientOptions,
    platform::{Action, Component, InstallRequest, Patience, Plan, Step},
};

use self::shown::{Outcome, summary};
use crate::{
    candidates,
    conventions::NoVariable,
    failure::Failure,
    flags::{Folder, duration},
    output::{Format, Output},
    prompt,
    session::Session,
};

/// Install, upgrade and remove Knative, KEDA and Tekton
#[derive(Debug, Args)]
#[command(
    mut_arg("output", |output| output.global(true)),
    after_help = "Examples:
  func platform status
  func platform install serving kourier      # for the knative deployer
  func platform install keda keda-http       # for the keda deployer
  func platform uninstall keda-http"
)]
pub(crate) struct Platform {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Show which components the cluster has, at which version, and who installed them
    #[command(after_help = "Examples:\n  func platform status\n  func platform status --context staging -o json")]
    Status,
    Install(Install),
    Uninstall(Uninstall),
}

/// Install components, or move them to another version
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func platform install serving kourier            # at the newest known version, if new
  func platform install serving@1.22.1             # upgrade or downgrade
  func platform install serving@latest --dry-run   # what would an upgrade do?
  func platform install serving --from DIR         # from DIR/serving/VERSION/*.yaml

The components are serving, kourier, eventing, keda, keda-http and tekton.")]
struct Install {
    /// What to install
    #[arg(required = true, value_name = "COMPONENT[@VERSION]", add = ArgValueCandidates::new(releases))]
    components: Vec<String>,
    /// Take manifests from DIR/COMPONENT/VERSION/*.yaml, and download nothing
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath, conflicts_with = "mirror")]
    from: Option<PathBuf>,
    /// Download from URL/COMPONENT/VERSION/FILE, in place of each project's releases
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
    /// Whether to wait until the Deployments are ready [default: true]
    #[arg(long)]
    wait: Option<bool>,
    #[command(flatten)]
    terms: Terms,
}

/// Remove components that func installed
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func platform uninstall kourier serving
  func platform uninstall tekton --purge --dry-run")]
struct Uninstall {
    /// What to remove
    #[arg(required = true, value_name = "COMPONENT", add = ArgValueCandidates::new(names))]
    components: Vec<String>,
    /// Also delete the CRDs, with every object of their kinds, and ConfigMaps and Secrets that hold your keys
    #[arg(long, add = NoVariable)]
    purge: bool,
    #[command(flatten)]
    terms: Terms,
}

#[derive(Debug, Args)]
struct Terms {
    /// Show the plan, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask, even on a terminal
    #[arg(short, long, add = NoVariable)]
    yes: bool,
    /// How long each Deployment, webhook or finalizer may take
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    timeout: Duration,
}

fn names() -> Vec<CompletionCandidate> {
    candidates::of(Component::all().iter().map(|component| &component.name))
}

fn releases() -> Vec<CompletionCandidate> {
    let versions = |it: &'static Component| it.versions.iter().map(move |version| format!("{}@{version}", it.name));
    let pinned = candidates::of(Component::all().iter().flat_map(versions));
    names().into_iter().chain(pinned.into_iter().map(|candidate| candidate.hide(true))).collect()
}

impl Platform {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let format = self.output.format;
        match self.command.unwrap_or(Command::Status) {
            Command::Status => {
                let status = async { Ok::<_, Failure>(connect(session).await?.platform_status().await?) };
                session.printer.report(format, &session.run(status)?)
            }
            Command::Install(Install { components, from, mirror, wait, terms }) => {
                // Parsed here because clap would quote a faulty mirror, which may hold a password.
                let mirror = mirror.map(|url| url.parse()).transpose().map_err(|error| Failure::diagnosed(&error))?;
                let wanted = components.iter().map(|text| text.parse()).collect::<Result<_, _>>();
                let wanted = wanted.map_err(|error| Failure::diagnosed(&error))?;
                let request = InstallRequest { wanted, folder: from.filter(|_| !session.is_flag("mirror")), mirror };
                session.run(terms.follow(
                    session,
                    format,
                    async |it| it.plan_install(&request).await,
                    wait.unwrap_or(true),
                ))
            }
            Command::Uninstall(Uninstall { components, purge, terms }) => {
                let components = components.iter().map(|name| Component::named(name)).collect::<Result<Vec<_>, _>>();
                let components = components.map_err(|error| Failure::diagnosed(&error))?;
                session.run(terms.follow(session, format, async |it| it.plan_uninstall(&components, purge).await, true))
            }
        }
    }
}

/// A client of the context that `--environment` pins, if it does.
async fn connect(session: &Session) -> Result<Client, Failure> {
    let pinned = Folder::default().environment(session)?.and_then(|place| place.context);
    let cluster = session.client().connect(pinned.as_deref()).await?.cluster().clone();
    Ok(Client::new(ClientOptions { cluster: Some(cluster), ..session.client_options() }))
}

impl Terms {
    /// Says where and what, asks, and carries the plan out.
    async fn follow(
        &self,
        session: &Session,
        format: Format,
        plan: impl AsyncFnOnce(&Client) -> func_client::Result<Plan>,
        rollout: bool,
    ) -> Result<(), Failure> {
        let client = connect(session).await?;
        let cluster = client.connect(None).await?.cluster().clone();
        session.printer.note(format_args!("Using {cluster:?}"));
        let plan = plan(&client).await?;
        let context = cluster.context().map(String::from);
        let outcome = Outcome { context, dry_run: self.dry_run, steps: plan.steps().cloned().collect() };
        if self.dry_run {
            return session.printer.report(format, &outcome);
        }
        if !self.yes && prompt::is_possible() && !plan.steps().all(Step::is_idle) {
            session.printer.clear_status();
            plan.steps().for_each(|step| session.printer.note(summary(step, true)));
            prompt::insist(&format!("Change the context `{}`?", cluster.context().unwrap_or_default()))?;
        }
        client.carry_out(plan, Patience { rollout, timeout: self.timeout }).await?;
        session.printer.report(format, &outcome)?;
        for step in outcome.steps.iter().filter(|step| step.to.is_none() && step.from.is_some()) {
            let is_definition = |kind: &str| kind == "CustomResourceDefinition";
            if step.changes.iter().any(|it| it.action == Action::Keep && is_definition(&it.object.kind.name)) {
                let name = step.component;
                session
                    .printer
                    .hint(format_args!("its CRDs stay, so {name} can still look installed; --purge removes them"));
            }
        }
        Ok(())
    }
}
