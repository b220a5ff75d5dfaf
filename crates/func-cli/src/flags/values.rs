//! Reading the values of flags.

use std::{ffi::OsStr, fmt::Display, marker::PhantomData, str::FromStr, time::Duration};

use clap::builder::{PossibleValue, TypedValueParser};
use func_client::{EnvChange, Override};
use func_model::{Diagnose, GoDuration};

use crate::failure::Failure;

/// A flag's text, unless that is empty.
pub(crate) fn filled(text: &Option<String>) -> Option<String> {
    text.clone().filter(|text| !text.is_empty())
}

/// What a flag does to its setting. An absent one keeps it.
pub(crate) fn given<T: Clone>(flag: &Option<Override<T>>) -> Override<T> {
    flag.clone().unwrap_or_default()
}

/// Parses the values of `--env`. clap would quote a faulty one, which may be a secret.
pub(crate) fn env_changes(words: &[String]) -> Result<Vec<EnvChange>, Failure> {
    Ok(words.iter().map(|word| word.parse()).collect::<Result<_, func_client::Error>>()?)
}

/// Parses a value, with the library's advice in the error.
pub(crate) fn explained<T: FromStr<Err: Diagnose>>(text: &str) -> Result<T, String> {
    text.parse().map_err(advice)
}

fn advice(error: impl Diagnose) -> String {
    error.hint().unwrap_or_else(|| error.to_string())
}

/// Parses a duration as Go writes it, such as `1m30s`.
pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    explained::<GoDuration>(text).map(|duration| duration.0)
}

/// Parses one of func.yaml's choices, and lists `offered` in help and completion.
pub(crate) fn choice<T, C: Display>(offered: impl IntoIterator<Item = C>) -> Choice<T> {
    Choice { words: offered.into_iter().map(|word| word.to_string()).collect(), parsed: PhantomData }
}

#[derive(Clone)]
pub(crate) struct Choice<T> {
    words: Vec<String>,
    parsed: PhantomData<T>,
}

impl<T: FromStr<Err: Diagnose> + Clone + Send + Sync + 'static> TypedValueParser for Choice<T> {
    type Value = T;

    fn parse_ref(&self, command: &clap::Command, arg: Option<&clap::Arg>, value: &OsStr) -> Result<T, clap::Error> {
        explained::<T>.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.words.iter().map(PossibleValue::new)))
    }
}
