//! What holds for every flag without each command saying so: Go's booleans, the last flag wins, `FUNC_*` variables.

use std::{any::TypeId, env, ffi::OsString};

use clap::{
    Arg, ArgAction, ArgMatches, Command,
    builder::ArgExt,
    error::{ContextKind, ContextValue},
    parser::ValueSource,
};

use crate::{failure::Failure, habits};

/// Marks a flag that no `FUNC_*` variable sets: `#[arg(add = NoVariable)]`.
#[derive(Clone, Debug)]
pub(crate) struct NoVariable;

impl ArgExt for NoVariable {}

/// Gives the conventions to `command` and all below it.
pub(crate) fn apply(command: Command) -> Command {
    command.args_override_self(true).max_term_width(110).mut_args(as_go_boolean).mut_subcommands(apply)
}

/// Makes a `bool` or `Option<bool>` take `--flag` and `--flag=false`, unless it sets `num_args` itself.
fn as_go_boolean(arg: Arg) -> Arg {
    let is_switch = matches!(arg.get_action(), ArgAction::SetTrue);
    if arg.get_num_args().is_some() || !(is_switch || arg.get_value_parser().type_id() == TypeId::of::<bool>()) {
        return arg;
    }
    let arg = if is_switch && arg.get_default_values().is_empty() { arg.default_value("false") } else { arg };
    arg.action(ArgAction::Set)
        .value_parser(boolean)
        .value_name("BOOL")
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .hide_default_value(true)
}

/// Reads a boolean in any of Go's spellings.
pub(crate) fn boolean(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
        _ => Err("expected true or false"),
    }
}

/// Parses the arguments, with `FUNC_*` variables standing in for absent flags.
///
/// Variables become defaults, so they never count as a flag that conflicts with or requires another. They come in a
/// second pass, so that help shows none of their values and a fault in one is blamed on the variable.
pub(crate) fn parse(tree: impl Fn() -> Command, arguments: &[OsString]) -> Result<ArgMatches, Failure> {
    let flags = tree().try_get_matches_from(arguments).map_err(|error| habits::explain(error, &tree(), arguments))?;
    if !env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"FUNC_")) {
        return Ok(flags);
    }
    with_variables(tree(), &flags).try_get_matches_from(arguments).map_err(blame_variable)
}

fn with_variables(command: Command, flags: &ArgMatches) -> Command {
    let command = command.mut_args(|arg| {
        let long = arg.get_long().filter(|_| arg.get::<NoVariable>().is_none());
        match long.and_then(variable) {
            Some(value) => arg.default_value(value),
            None => arg,
        }
    });
    match flags.subcommand() {
        Some((name, flags)) => command.mut_subcommand(name, |command| with_variables(command, flags)),
        None => command,
    }
}

/// The value of the variable for the flag `--long`. An empty one is unset.
pub(crate) fn variable(long: &str) -> Option<OsString> {
    env::var_os(variable_name(long)).filter(|value| !value.is_empty())
}

/// The value of a flag or its variable, from words that need not parse as a whole.
pub(crate) fn raw_value(arguments: &[OsString], long: &str, short: Option<char>) -> Option<String> {
    raw_values(arguments, long, short).pop().filter(|value| !value.is_empty())
}

/// The same, for a flag that may be repeated: the variable's value, then each flag's.
pub(crate) fn raw_values(arguments: &[OsString], long: &str, short: Option<char>) -> Vec<String> {
    let flags: Vec<String> = [format!("--{long}")].into_iter().chain(short.map(|short| format!("-{short}"))).collect();
    let mut values = Vec::from_iter(variable(long).and_then(|value| value.into_string().ok()));
    let mut words = arguments.iter().map(|word| word.to_string_lossy()).take_while(|word| word != "--");
    while let Some(word) = words.next() {
        match flags.iter().find_map(|flag| word.strip_prefix(flag)) {
            Some("") => values.extend(words.next().map(String::from)),
            Some(rest) if rest.starts_with('=') => values.push(rest[1..].into()),
            Some(rest) if !word.starts_with("--") => values.push(rest.into()),
            _ => {}
        }
    }
    values
}

fn variable_name(long: &str) -> String {
    format!("FUNC_{}", long.to_uppercase().replace('-', "_"))
}

fn blame_variable(mut error: clap::Error) -> Failure {
    let Some(ContextValue::String(flag)) = error.get(ContextKind::InvalidArg) else { return error.into() };
    let name = variable_name(flag.trim_start_matches('-').split([' ', '[', '=']).next().unwrap_or_default());
    let hint = format!("correct or unset the variable {name}");
    error.insert(ContextKind::InvalidArg, ContextValue::String(name));
    Failure::from(error).with_hint(hint)
}

/// Whether the innermost command was given the argument `id` on the command line, rather than by a variable.
pub(crate) fn is_flag(matches: &ArgMatches, id: &str) -> bool {
    match matches.subcommand() {
        Some((_, inner)) => is_flag(inner, id),
        None => matches.value_source(id) == Some(ValueSource::CommandLine),
    }
}

#[cfg(test)]
mod tests {
    use clap::Command;

    fn every_command(command: &Command) -> Vec<&Command> {
        std::iter::once(command).chain(command.get_subcommands().flat_map(every_command)).collect()
    }

    #[test]
    fn the_tree_is_consistent() {
        crate::command().debug_assert();
    }

    #[test]
    fn every_command_has_examples_that_parse() {
        let mut tree = crate::command();
        for command in every_command(&crate::command()) {
            let after = command.get_after_help().map(ToString::to_string).unwrap_or_default();
            assert!(after.contains("Examples:"), "`{}` has no examples", command.get_name());
            // Of the shell's syntax, only what is quoted is kept, as one word.
            let examples =
                after.split("\n\n").next().unwrap().split('\'').step_by(2).collect::<Vec<_>>().join("QUOTED");
            let calls: Vec<_> = examples.split(['\n', '#', '|', '&', '>', '(', ')']).map(str::trim).collect();
            for call in calls.iter().filter(|call| call.starts_with("func ")) {
                tree.try_get_matches_from_mut(call.split_whitespace())
                    .unwrap_or_else(|error| panic!("{call}: {error}"));
            }
        }
    }
}
