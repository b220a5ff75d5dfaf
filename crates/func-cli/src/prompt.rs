//! Questions, which are asked only on a terminal.

use std::io::{self, IsTerminal};

use clap::{Args, ValueEnum};
use func_client::{Override, Overrides};
use inquire::{InquireError, Select, Text};

use crate::{failure::Failure, session::Session};

pub(crate) fn is_possible() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

pub(crate) fn select(question: &str, choices: Vec<String>) -> Result<String, Failure> {
    Ok(Select::new(question, choices).prompt()?)
}

/// Offers the values that a flag of type `T` takes.
pub(crate) fn select_value<T: ValueEnum>(question: &str) -> Result<T, Failure> {
    let names = T::value_variants().iter().filter_map(T::to_possible_value).map(|value| value.get_name().to_owned());
    T::from_str(&select(question, names.collect())?, false).map_err(Failure::usage)
}

pub(crate) fn text(question: &str) -> Result<String, Failure> {
    Ok(Text::new(question).prompt()?)
}

/// Asks for text that must not show.
pub(crate) fn secret(question: &str) -> Result<String, Failure> {
    Ok(inquire::Password::new(question).without_confirmation().prompt()?.trim().to_owned())
}

/// The value that was `given`, else on a terminal the answer to `ask`, else an error that names `flag`.
pub(crate) fn unless_given<T>(
    given: Option<T>,
    flag: &str,
    ask: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    match given {
        Some(value) => Ok(value),
        None if is_possible() => ask(),
        None => {
            Err(Failure::usage(format!("{flag} is missing")).with_hint("add it, or run this on a terminal to be asked"))
        }
    }
}

/// On a terminal, fails unless the user says yes. Elsewhere nobody is asked.
pub(crate) fn insist(question: &str) -> Result<(), Failure> {
    if is_possible() { require_yes(question, false) } else { Ok(()) }
}

fn require_yes(question: &str, default: bool) -> Result<(), Failure> {
    match inquire::Confirm::new(question).with_default(default).prompt()? {
        true => Ok(()),
        false => Err(Failure::new("interrupted", "declined, so nothing was done").after_interrupt()),
    }
}

/// Runs `attempt`, and if all that it lacks is a registry, asks for one and runs it again.
pub(crate) fn with_registry<T>(
    mut overrides: Overrides,
    mut attempt: impl FnMut(Overrides) -> Result<T, Failure>,
) -> Result<T, Failure> {
    match attempt(overrides.clone()) {
        Err(failure) if failure.code() == Some(func_client::Error::NO_REGISTRY) && is_possible() => {
            let registry = Text::new("Which registry should hold the image?")
                .with_help_message("one that you can push to and the cluster can pull from, such as ghcr.io/alice")
                .with_validator(inquire::required!())
                .prompt()?;
            overrides.registry = Override::Set(registry.trim().to_owned());
            attempt(overrides)
        }
        outcome => outcome,
    }
}

/// The `--confirm` flag.
#[derive(Debug, Args)]
pub(crate) struct Confirm {
    /// On a terminal, ask before going ahead
    #[arg(short, long)]
    confirm: Option<bool>,
}

impl Confirm {
    pub(crate) fn is_wanted(&self, session: &Session) -> bool {
        self.confirm.unwrap_or(session.settings.confirm) && is_possible()
    }

    /// Fails if the user wanted to be asked and says no.
    pub(crate) fn ask(&self, session: &Session, question: &str) -> Result<(), Failure> {
        if self.is_wanted(session) { require_yes(question, true) } else { Ok(()) }
    }
}

impl From<InquireError> for Failure {
    fn from(error: InquireError) -> Self {
        match error {
            InquireError::OperationCanceled | InquireError::OperationInterrupted => Self::interrupted(),
            error => Self::new("io", error.to_string()),
        }
    }
}
