//! What is wrong with a function's settings, and where.

use std::{fmt, ops::Range, path::PathBuf};

use serde::Serialize;

use crate::{InvalidValue, invalid::excerpt};

/// One fault or doubtful setting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// Whether it stops a build or deploy.
    pub severity: Severity,
    /// Its kind.
    pub code: ProblemKind,
    /// The setting concerned; empty when that is the whole file.
    pub path: KeyPath,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// Where it is written, unless the setting is missing or did not come from a file.
    #[serde(flatten)]
    pub location: Option<Location>,
}

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The function cannot be built or deployed as it is.
    Error,
    /// It can, but perhaps not as the user expects.
    Warning,
}

/// The kinds of [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// The file is not YAML, is past a limit, or is another program's.
    Unreadable,
    /// A list where a map belongs, and the like.
    WrongType,
    /// A key that func does not read.
    UnknownKey,
    /// A required setting is absent.
    Missing,
    /// A key, name or path is used twice.
    Duplicate,
    /// A value breaks its rule.
    InvalidValue,
    /// Other settings keep this one from taking effect.
    NoEffect,
    /// The file is from a newer func.
    NewerVersion,
    /// A setting has no counterpart in the current format.
    Dropped,
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Location {
    /// The file.
    pub file: PathBuf,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The line's text, or its start if it is very long.
    pub snippet: String,
    /// The bytes of `snippet` at fault.
    #[serde(skip)]
    pub highlight: Range<usize>,
}

/// The file's name and the line, as in `func.yaml:12`.
impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file.file_name().unwrap_or_default().display(), self.line)
    }
}

impl Problem {
    pub(crate) fn error(code: ProblemKind, path: KeyPath, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Error, code, path, message: message.into(), fix: fix.into(), location: None }
    }

    pub(crate) fn warning(
        code: ProblemKind,
        path: KeyPath,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, path, message, fix) }
    }

    pub(crate) fn invalid(path: KeyPath, error: InvalidValue) -> Self {
        Self::error(ProblemKind::InvalidValue, path, error.message, error.fix)
    }

    pub(crate) fn missing(path: KeyPath, fix: impl Into<String>) -> Self {
        let message = format!("`{path}` is missing");
        Self::error(ProblemKind::Missing, path, message, fix)
    }

    pub(crate) fn at(self, location: Option<Location>) -> Self {
        Self { location, ..self }
    }

    /// The place and the message.
    pub(crate) fn summary(&self) -> String {
        match &self.location {
            Some(location) => format!("{location}: {}", self.message),
            None if self.code == ProblemKind::InvalidValue => format!("{}: {}", self.path, self.message),
            None => self.message.clone(),
        }
    }

    /// Whether it stops a build or deploy.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// One line: the place, the message and the fix.
impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}; {}", self.summary(), self.fix)
    }
}

/// The way to a setting, written like `run.envs[0].value`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct KeyPath(pub(crate) Vec<Segment>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Key(String),
    Index(usize),
}

impl KeyPath {
    /// The setting `key` within this one.
    pub(crate) fn key(&self, key: &str) -> Self {
        self.with(Segment::Key(key.into()))
    }

    /// This list's item at `index`, from 0.
    pub(crate) fn index(&self, index: usize) -> Self {
        self.with(Segment::Index(index))
    }

    fn with(&self, segment: Segment) -> Self {
        Self(self.0.iter().cloned().chain([segment]).collect())
    }
}

/// Splits at dots.
impl From<&str> for KeyPath {
    fn from(keys: &str) -> Self {
        Self(keys.split('.').map(|key| Segment::Key(key.into())).collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(place, segment)| match segment {
            Segment::Key(key) => write!(formatter, "{}{}", if place == 0 { "" } else { "." }, excerpt(key)),
            Segment::Index(index) => write!(formatter, "[{index}]"),
        })
    }
}

impl Serialize for KeyPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
