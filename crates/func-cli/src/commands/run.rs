use std::{path::PathBuf, time::Duration};

use clap::{Args, ValueHint};
use func_client::{Client, RunRequest};

use crate::{
    activity,
    conventions::NoVariable,
    failure::Failure,
    flags::{Folder, duration, env_changes, filled},
    output::Format,
    prompt::Confirm,
    session::Session,
};

/// Run the function on this machine, as a plain process
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func run                                 # until Ctrl-C; `func invoke` finds it
  func run --watch                         # and start it again on every save
  func run --address 127.0.0.1:9000 -e LEVEL=debug
  func run --env-file .env                 # in place of the cluster's Secrets")]
pub(crate) struct Run {
    /// Start it again whenever its source changes
    #[arg(short, long)]
    watch: bool,
    /// Where to listen; port 0 is any free one [default: 127.0.0.1:8080, or else any free port]
    #[arg(long, value_name = "HOST:PORT")]
    address: Option<String>,
    /// For this run, set a variable as NAME=VALUE, or remove one as NAME-; may be repeated
    #[arg(short, long, value_name = "NAME=VALUE", add = NoVariable)]
    env: Vec<String>,
    /// A file of NAME=VALUE lines, which beat func.yaml and stand in for Secrets and ConfigMaps; may be repeated
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    env_file: Vec<PathBuf>,
    /// How long it may take to become ready, such as 90s [default: func.yaml's, else 1m]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    start_timeout: Option<Duration>,
    /// Take packages from the caches alone
    #[arg(long)]
    offline: bool,
    /// Once it is ready, print its address as a line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    image: ImageRun,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    confirm: Confirm,
}

/// Go func's flags for running an image. They have no effect.
#[derive(Debug, Args)]
struct ImageRun {
    #[arg(short, long, hide = true)]
    builder: Option<String>,
    #[arg(short, long, hide = true)]
    registry: Option<String>,
    #[arg(short, long, hide = true)]
    image: Option<String>,
    #[arg(long, hide = true)]
    builder_image: Option<String>,
    #[arg(long, hide = true)]
    base_image: Option<String>,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    build: Option<String>,
}

impl Run {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let names_engine = session.is_flag("builder") && self.image.builder.as_deref() != Some("host");
        if names_engine || ["image", "builder_image", "base_image"].iter().any(|id| session.is_flag(id)) {
            session.printer.warning("flags for the image have no effect: the source is run as a plain process");
        }
        let request = RunRequest {
            address: filled(&self.address),
            envs: env_changes(&self.env)?,
            env_files: self.env_file,
            start_timeout: self.start_timeout,
            watch: self.watch,
        };
        let project = self.folder.load(session)?;
        self.confirm.ask(session, &format!("Run {}?", project.function().name))?;
        let mut options = session.client_options();
        options.registries.offline = self.offline;
        let shown = activity::show_on(session.printer.clone(), if self.json { Format::Json } else { Format::Human });
        session.run_to_end(Client::new(options).run(&project, &request, &shown))
    }
}
