use std::time::Duration;

use clap::Args;
use func_client::{Check, Client};
use serde::Serialize;

use crate::{
    conventions::NoVariable,
    failure::Failure,
    flags::{Folder, ImageFlags, duration, placement::Placement},
    output::{Output, Report, hanging, word},
    session::Session,
};

/// Check all that a deploy needs, and say how to fix what is missing
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func doctor
  func doctor --deployer keda --expose route     # would that work here?
  func doctor --registry ghcr.io/alice -o json

It builds, deploys and saves nothing, and fails if a deploy would.")]
pub(crate) struct Doctor {
    /// How long each check may take
    #[arg(long, value_name = "DURATION", default_value = "5s", value_parser = duration, add = NoVariable)]
    timeout: Duration,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    image: ImageFlags,
}

impl Doctor {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let overrides = self.placement.over(self.image.overrides(session)?);
        let client = Client::new(self.image.client_options(session)?);
        let checks = Box::pin(client.doctor(self.folder.root(), session.environment(), &overrides, self.timeout));
        let checks = session.run(async { Ok::<_, Failure>(checks.await) })?;
        let ready = checks.iter().all(|check| !check.blocks);
        session.printer.report(self.output.format, &Diagnosis { ready, checks })?;
        if ready { Ok(()) } else { Err(Failure::silent(1)) }
    }
}

#[derive(Serialize)]
struct Diagnosis {
    ready: bool,
    checks: Vec<Check>,
}

impl Report for Diagnosis {
    fn human(&self) -> Vec<String> {
        let lines = |check: &Check| {
            let label = format!("{:8} {:12} ", word(&check.verdict), word(&check.subject));
            let text = check.detail.lines().map(String::from).chain(check.fix.iter().map(|fix| format!("fix: {fix}")));
            hanging(&label, text)
        };
        self.checks.iter().flat_map(lines).collect()
    }

    fn plain(&self) -> Vec<String> {
        let line = |check: &Check| {
            let (detail, fix) = (check.detail.replace('\n', " "), check.fix.clone().unwrap_or_default());
            [word(&check.verdict), word(&check.subject), detail, fix].join("\t")
        };
        self.checks.iter().map(line).collect()
    }
}
