//! How a command ends when it does not succeed.

use std::{io, process::ExitCode};

use func_model::Diagnose;
use serde::Serialize;

use crate::{output::Format, printer::Printer};

const TROUBLE: u8 = 2;
const INTERRUPTED: u8 = 130;

/// What went wrong and what to do next. The libraries' errors convert with `?`, others with [`Failure::diagnosed`].
#[derive(Debug)]
pub(crate) struct Failure {
    /// Absent when there is nothing left to say.
    problem: Option<Box<Problem>>,
    status: u8,
}

#[derive(Debug, Serialize)]
struct Problem {
    code: &'static str,
    message: String,
    hint: Option<String>,
    /// What the command found out all the same, for JSON.
    #[serde(skip)]
    result: Option<serde_json::Value>,
}

impl Failure {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { problem: Some(Problem { code, message: message.into(), hint: None, result: None }.into()), status: 1 }
    }

    /// Arguments that make no sense.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new("usage", message)
    }

    /// Ends with `status` and no message.
    pub(crate) fn silent(status: u8) -> Self {
        Self { problem: None, status }
    }

    pub(crate) fn interrupted() -> Self {
        Self::new("interrupted", "interrupted").after_interrupt()
    }

    /// Gives this failure the status that shells expect after Ctrl-C.
    pub(crate) fn after_interrupt(self) -> Self {
        Self { status: INTERRUPTED, ..self }
    }

    /// For a diff, where 1 is an answer, as with kubectl.
    pub(crate) fn into_trouble(self) -> Self {
        if self.status == 1 { Self { status: TROUBLE, ..self } } else { self }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        if let Some(problem) = &mut self.problem {
            problem.hint = Some(hint.into());
        }
        self
    }

    /// Adds `result` beside `error` in the JSON.
    pub(crate) fn with_result(mut self, result: &impl Serialize) -> Self {
        if let Some(problem) = &mut self.problem {
            problem.result = serde_json::to_value(result).ok();
        }
        self
    }

    pub(crate) fn code(&self) -> Option<&'static str> {
        self.problem.as_ref().map(|problem| problem.code)
    }

    /// What JSON has as `error`.
    pub(crate) fn to_json(&self) -> serde_json::Value {
        serde_json::json!(self.problem)
    }

    /// Tells people on stderr, and programs that asked for JSON on stdout.
    pub(crate) fn report(self, printer: &Printer, format: Format) -> ExitCode {
        if let Some(problem) = &self.problem {
            printer.error(&problem.message, problem.hint.as_deref());
            if format == Format::Json {
                let mut json = serde_json::json!({ "error": problem });
                problem.result.iter().for_each(|result| json["result"] = result.clone());
                // If stdout is what failed, stderr and the status have said so.
                let _ = printer.json(&json);
            }
        }
        ExitCode::from(self.status)
    }

    pub(crate) fn diagnosed(error: &impl Diagnose) -> Self {
        error.hint().into_iter().fold(Self::new(error.code(), error.message()), Self::with_hint)
    }
}

impl From<func_client::Error> for Failure {
    fn from(error: func_client::Error) -> Self {
        Self::diagnosed(&error)
    }
}

impl From<func_client::BuildError> for Failure {
    fn from(error: func_client::BuildError) -> Self {
        Self::diagnosed(&error)
    }
}

impl From<func_model::Error> for Failure {
    fn from(error: func_model::Error) -> Self {
        Self::diagnosed(&error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // The reader has all that it wants, as with `func list | head -1`.
            io::ErrorKind::BrokenPipe => Self::silent(0),
            _ => Self::new("io", error.to_string()),
        }
    }
}

impl From<clap::Error> for Failure {
    fn from(error: clap::Error) -> Self {
        if !error.use_stderr() {
            return error.print().map_or_else(Self::from, |()| Self::silent(0));
        }
        // clap writes paragraphs: the fault, perhaps tips, the usage line, and a pointer to --help.
        let text = error.render().to_string();
        let fault = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        let tip = text.lines().find_map(|line| line.trim().strip_prefix("tip: ").filter(|tip| tip.contains("similar")));
        Self::usage(fault.lines().map(str::trim).collect::<Vec<_>>().join(" "))
            .with_hint(tip.unwrap_or("add --help to see the usage and examples"))
    }
}
