use std::ffi::OsString;

use clap::{Args, builder::styling::AnsiColor};
use func_client::{Action, Change};
use serde::Serialize;

use super::deploy::Deploy;
use crate::{
    failure::Failure,
    output::{Format, Report},
    printer::has_color,
    recursive::Done,
    session::Session,
};

pub(super) const DIFFERENT: u8 = 1;

/// The status of one of many functions.
pub(super) const DIFFERS: &str = "differs";

/// Show what a deploy would create, change and prune
#[derive(Debug, Args)]
#[command(mut_arg("dry_run", |flag| flag.hide(true)), mut_arg("watch", |flag| flag.hide(true)), after_help = "Examples:
  func diff
  func diff --expose=none                    # takes the flags of `func deploy`
  func build && func diff --build=false      # with the source's changes too

Builds and writes nothing. Exits with 0 if nothing would change, 1 if something would, and 2 on an error.")]
pub(crate) struct Diff {
    #[command(flatten)]
    deploy: Deploy,
}

impl Diff {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        self.deploy.rehearse(session)
    }
}

/// Whether the words ask for a diff. They may not parse, and that must not read as "there are differences".
pub(crate) fn is_asked_for(arguments: &[OsString]) -> bool {
    arguments.iter().any(|word| word == "diff" || word == "--dry-run")
}

pub(super) fn show(changes: Vec<Change>, format: Format, session: &Session) -> Result<(), Failure> {
    let shown = Shown { changes };
    session.printer.report(format, &shown)?;
    if shown.changes.is_empty() {
        session.printer.note("A deploy would change nothing");
        return Ok(());
    }
    session.printer.note(format_args!("A deploy would {}", tally(&shown.changes)));
    Err(Failure::silent(DIFFERENT))
}

pub(super) fn summarize(changes: Vec<Change>, format: Format) -> Done {
    let shown = Shown { changes };
    if shown.changes.is_empty() {
        return Done::new("unchanged", "", &shown);
    }
    let lines = if format == Format::Plain { shown.plain() } else { shown.human() };
    Done::new(DIFFERS, tally(&shown.changes), &shown).showing(lines)
}

fn tally(changes: &[Change]) -> String {
    let count = |action| changes.iter().filter(|change| change.action == action).count();
    let [create, change, prune] = [Action::Create, Action::Change, Action::Prune].map(count);
    format!("create {create}, change {change} and prune {prune}")
}

#[derive(Serialize)]
struct Shown {
    changes: Vec<Change>,
}

impl Report for Shown {
    fn human(&self) -> Vec<String> {
        let is_colored = has_color();
        let colored = |line: String| {
            let color = match line.chars().next() {
                Some('+') if is_colored => AnsiColor::Green.on_default(),
                Some('-') if is_colored => AnsiColor::Red.on_default(),
                _ => return line,
            };
            format!("{color}{line}{color:#}")
        };
        self.plain().into_iter().map(colored).collect()
    }

    fn plain(&self) -> Vec<String> {
        self.changes.iter().flat_map(|change| change.diff.lines()).map(str::to_owned).collect()
    }
}
