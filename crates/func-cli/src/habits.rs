//! Next steps for what people type out of habit, from Go func or from other tools.

use std::ffi::OsString;

use clap::{
    Command,
    error::{ContextKind, ContextValue, ErrorKind},
};

use crate::{conventions::boolean, failure::Failure};

/// A command, the words that people try after it, and what to do in their place. `*` is any word but a flag.
const HABITS: &[(&str, &str, &str)] = &[
    ("", "mcp", "Go func's MCP server is left out; the commands give JSON with `-o json`"),
    ("", "cluster clusters", "make a cluster with kind or its like; `func platform install` adds Knative or KEDA"),
    ("", "new", "use `func create`"),
    ("", "start serve dev", "use `func run`"),
    ("", "push", "use `func build --push`"),
    ("", "up apply publish update", "use `func deploy`"),
    ("", "call emit", "use `func invoke`"),
    ("", "get show status", "use `func describe` or `func list`"),
    ("", "undeploy destroy down remove", "use `func delete`"),
    ("create init", "*", "the language is a flag, as in `func create --language python hello`"),
    ("config", "set unset get", "the verbs are `list`, `add` and `remove`, as in `func config envs add`"),
    ("config", "*", "flags give the parts, as in `func config envs add --name A --value b`; --help lists them"),
    ("run", "--port", "use `--address 127.0.0.1:PORT`"),
    (
        "deploy",
        "--replicas --scale --min-scale --max-scale",
        "set `min` or `max` under `deploy.options.scale` in func.yaml",
    ),
    ("deploy", "--name", "the name is `name` in func.yaml"),
    (
        "build deploy diff doctor export invoke run validate",
        "*",
        "it takes no name; --path picks another folder's function",
    ),
];

/// The failure for `arguments` that do not parse.
pub(crate) fn explain(error: clap::Error, tree: &Command, arguments: &[OsString]) -> Failure {
    let hint = match (error.kind(), error.get(ContextKind::InvalidSubcommand).or(error.get(ContextKind::InvalidArg))) {
        (ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument, Some(ContextValue::String(word))) => {
            for_detached_value(word, arguments).or_else(|| for_habit(word, error.kind(), arguments))
        }
        (ErrorKind::MissingRequiredArgument, _) => first_example(tree, arguments),
        _ => None,
    };
    hint.into_iter().fold(error.into(), Failure::with_hint)
}

fn first_example(tree: &Command, arguments: &[OsString]) -> Option<String> {
    let command = arguments.iter().skip(1).fold(tree, |command, word| command.find_subcommand(word).unwrap_or(command));
    let examples = command.get_after_help()?.to_string();
    let example = examples.lines().nth(1)?.split(" # ").next()?.trim();
    Some(format!("for example, `{example}`; --help has more"))
}

/// `--push false` leaves `false` over, as the value of a switch needs an `=`.
fn for_detached_value(word: &str, arguments: &[OsString]) -> Option<String> {
    let is_switch = |flag: &&str| flag.starts_with('-') && !flag.contains('=');
    let flag = arguments.windows(2).rfind(|pair| pair[1] == word)?[0].to_str().filter(is_switch)?;
    (boolean(word).is_ok() || word == "auto").then(|| format!("write `{flag}={word}`"))
}

fn for_habit(word: &str, fault: ErrorKind, arguments: &[OsString]) -> Option<String> {
    let command = arguments.get(1)?.to_str().filter(|first| *first != word).unwrap_or_default();
    let is_stray = fault == ErrorKind::UnknownArgument && !word.starts_with('-');
    let (_, _, hint) = HABITS.iter().find(|(commands, words, _)| {
        commands.split(' ').any(|it| it == command) && words.split(' ').any(|it| it == word || it == "*" && is_stray)
    })?;
    Some((*hint).into())
}
