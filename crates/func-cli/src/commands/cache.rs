use std::{path::PathBuf, time::Duration};

use clap::{Args, Subcommand};
use func_client::{CacheUsage, Error};
use indicatif::HumanBytes;
use serde::Serialize;

use crate::{
    conventions::NoVariable,
    failure::Failure,
    flags,
    output::{Output, Report, counted},
    session::Session,
};

/// Show or prune the cache of layers that all builds share
#[derive(Debug, Args)]
#[command(
    mut_arg("output", |output| output.global(true)),
    after_help = "Examples:
  func cache
  func cache prune --all

The cache is in $FUNC_CACHE_DIR, else $XDG_CACHE_HOME/func, else ~/.cache/func."
)]
pub(crate) struct Cache {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
}

#[derive(Debug, Subcommand)]
enum Action {
    Prune(Prune),
}

/// Remove what no recent build has used
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func cache prune
  func cache prune --unused-for 12h")]
struct Prune {
    /// Remove what has been unused for this long
    #[arg(long, value_name = "DURATION", default_value = "168h", value_parser = flags::duration)]
    unused_for: Duration,
    /// Remove every layer
    #[arg(long, conflicts_with = "unused_for", add = NoVariable)]
    all: bool,
}

impl Cache {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let path = func_client::Cache::default_dir().ok_or_else(|| {
            Failure::usage("there is no home folder, so each function has its own cache in .func/cache")
                .with_hint("set FUNC_CACHE_DIR to the cache that you mean")
        })?;
        let cache = func_client::Cache::new(path);
        let (label, usage) = match self.action {
            None => ("Holds", cache.usage()),
            Some(Action::Prune(Prune { unused_for, all })) => {
                ("Removed", cache.prune(if all { Duration::ZERO } else { unused_for }))
            }
        };
        let amount = Amount { label, path: cache.dir().into(), usage: usage.map_err(Error::from)? };
        session.printer.report(self.output.format, &amount)
    }
}

#[derive(Serialize)]
struct Amount {
    #[serde(skip)]
    label: &'static str,
    path: PathBuf,
    #[serde(flatten)]
    usage: CacheUsage,
}

impl Report for Amount {
    fn human(&self) -> Vec<String> {
        let CacheUsage { layers, bytes } = self.usage;
        vec![
            self.path.display().to_string(),
            format!("{} {}, {}", self.label, counted(layers, "layer"), HumanBytes(bytes)),
        ]
    }
}
