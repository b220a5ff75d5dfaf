//! The func command line: arguments, prompts, progress and output. The work is done by `func-client`.

mod activity;
mod candidates;
mod commands;
mod conventions;
mod failure;
mod flags;
mod habits;
mod output;
#[cfg(test)]
mod parity;
mod plugin;
mod printer;
mod progress;
mod prompt;
mod recursive;
mod session;

use std::{env, ffi::OsString, path::PathBuf, process::ExitCode};

use clap::{Args, CommandFactory, FromArgMatches, Parser, ValueHint};
use clap_complete::ArgValueCandidates;

use crate::{commands::Command, failure::Failure, output::Format, printer::Printer, session::Session};

/// Turn a folder of source code into a running, reachable Kubernetes service
#[derive(Debug, Parser)]
#[command(
    name = "func",
    version,
    after_help = "Examples:
  func create -l python hello && cd hello
  func deploy --registry ghcr.io/alice
  func invoke

A flag can also be set by a variable: --registry by FUNC_REGISTRY, --base-image by FUNC_BASE_IMAGE."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    globals: Globals,
}

/// The flags that every command takes.
#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
struct Globals {
    /// The kubeconfig context to use
    #[arg(long, global = true, value_name = "NAME", add = ArgValueCandidates::new(candidates::contexts))]
    context: Option<String>,
    /// The kubeconfig file to use, in place of KUBECONFIG and ~/.kube/config
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<PathBuf>,
    /// Lay func.NAME.yaml over func.yaml
    #[arg(long, global = true, value_name = "NAME", add = ArgValueCandidates::new(candidates::environments))]
    environment: Option<String>,
    /// Say more about what is happening
    #[arg(short, long, global = true)]
    verbose: Option<bool>,
}

/// The whole tree of commands and flags, for generating documentation.
pub fn command() -> clap::Command {
    conventions::apply(Cli::command())
}

/// As much of that tree as it takes to parse `arguments`.
fn command_for(arguments: &[OsString]) -> clap::Command {
    match arguments.get(1).and_then(|name| Command::definition(name.to_str()?)) {
        Some(named) => conventions::apply(Globals::augment_args(clap::Command::new("func").subcommand(named))),
        None => command(),
    }
}

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    commands::completion::answer_shell();
    let arguments: Vec<OsString> = env::args_os().collect();
    let Err(failure) = run(&arguments) else { return ExitCode::SUCCESS };
    failure.report(&Printer::default(), Format::asked_for(&arguments))
}

fn run(arguments: &[OsString]) -> Result<(), Failure> {
    if plugin::is_asked_for_candidates(arguments) {
        return Printer::default().lines(plugin::candidates(arguments));
    }
    let tree = || plugin::rename(command_for(arguments), arguments);
    let matches = conventions::parse(tree, arguments)
        .map_err(|failure| if commands::diff::is_asked_for(arguments) { failure.into_trouble() } else { failure })?;
    let cli = Cli::from_arg_matches(&matches)?;
    match cli.command {
        Some(chosen) => chosen.run(&Session::new(cli.globals, matches)),
        None => Ok(tree().print_help()?),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_alone_is_what_it_is_in_the_whole_tree() {
        for name in command().get_subcommands().map(clap::Command::get_name) {
            let arguments = ["func", name, "--help"].map(OsString::from);
            let help = |tree: clap::Command| tree.try_get_matches_from(&arguments).unwrap_err().to_string();
            assert_eq!(command_for(&arguments).get_subcommands().count(), 1);
            assert_eq!(help(command_for(&arguments)), help(command()));
        }
    }
}
