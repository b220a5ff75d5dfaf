use clap::{Args, Subcommand};
use clap_complete::ArgValueCandidates;
use func_client::Repositories;
use serde::Serialize;

use crate::{
    candidates,
    failure::Failure,
    output::{Output, Report},
    prompt::Confirm,
    session::Session,
};

/// Keep Git repositories of templates for `func create`
#[derive(Debug, Args)]
#[command(
    mut_arg("output", |output| output.global(true)),
    mut_arg("confirm", |confirm| confirm.global(true)),
    after_help = "Examples:
  func repository add team https://git.example.com/templates.git
  func create -l go -t team/metrics hello
  func repository                          # lists them"
)]
pub(crate) struct Repository {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    confirm: Confirm,
}

#[derive(Debug, Subcommand)]
enum Action {
    /// List the repositories; with --verbose, where each came from
    #[command(visible_alias = "ls", after_help = "Examples:\n  func repository list -v")]
    List,
    /// Clone a repository, whose templates are then called NAME/TEMPLATE
    #[command(after_help = "Examples:
  func repository add team https://git.example.com/templates.git
  func repository add next git@git.example.com:templates.git#next")]
    Add {
        /// What to call it
        name: String,
        /// A Git URL, with #BRANCH or #TAG if need be, or a folder
        url: String,
    },
    /// Give a repository another name
    #[command(visible_alias = "mv", after_help = "Examples:\n  func repository rename team platform")]
    Rename {
        /// Its name
        #[arg(add = ArgValueCandidates::new(candidates::repositories))]
        old: String,
        /// Its new name
        new: String,
    },
    /// Delete the clone of a repository
    #[command(visible_alias = "rm", after_help = "Examples:\n  func repository remove team")]
    Remove {
        /// Its name
        #[arg(add = ArgValueCandidates::new(candidates::repositories))]
        name: String,
    },
}

impl Repository {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let (installed, Self { action, output, confirm }) = (Repositories::ambient(), self);
        match action.unwrap_or(Action::List) {
            Action::List => {
                let names = [Repositories::BUILT_IN.to_owned()].into_iter().chain(installed.names()?);
                let entries = names.map(|name| Entry { url: installed.origin(&name), name }).collect();
                session.printer.report(output.format, &Listed { entries, with_urls: session.printer.is_verbose() })?;
            }
            Action::Add { name, url } => {
                confirm.ask(session, &format!("Add {name}?"))?;
                installed.add(&name, &url)?;
                session.printer.note(format_args!("Added {name}; `func templates` lists its templates"));
            }
            Action::Rename { old, new } => {
                confirm.ask(session, &format!("Rename {old} to {new}?"))?;
                installed.rename(&old, &new)?;
                session.printer.note(format_args!("Renamed {old} to {new}"));
            }
            Action::Remove { name } => {
                confirm.ask(session, &format!("Remove {name}?"))?;
                installed.remove(&name)?;
                session.printer.note(format_args!("Removed {name}"));
            }
        }
        Ok(())
    }
}

#[derive(Serialize)]
struct Entry {
    name: String,
    url: Option<String>,
}

#[derive(Serialize)]
#[serde(transparent)]
struct Listed {
    entries: Vec<Entry>,
    #[serde(skip)]
    with_urls: bool,
}

impl Report for Listed {
    fn human(&self) -> Vec<String> {
        let line = |Entry { name, url }: &Entry| match url {
            Some(url) if self.with_urls => format!("{name}\t{url}"),
            _ => name.clone(),
        };
        self.entries.iter().map(line).collect()
    }
}
