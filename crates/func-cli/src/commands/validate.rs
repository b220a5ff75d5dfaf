use std::{env, path::Path};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use clap::Args;
use func_model::Problem;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    failure::Failure,
    flags::Folder,
    output::{Format, Output, Report, counted},
    printer::has_color,
    recursive::{Done, Functions, Recursive},
    session::Session,
};

/// Check func.yaml, and show every problem in its place
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func validate
  func validate --environment prod     # with func.prod.yaml laid over it
  func validate --all-environments -o json")]
pub(crate) struct Validate {
    /// Check func.yaml alone, and then under each func.NAME.yaml
    #[arg(long)]
    all_environments: bool,
    #[command(flatten)]
    folder: Folder,
    #[command(flatten)]
    recursive: Recursive,
    #[command(flatten)]
    output: Output,
}

impl Validate {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        if self.recursive.is_wanted() {
            let summary = Functions::below(&self.folder, session)?.each(|root| {
                let verdict = self.judge(root, session)?;
                let done =
                    Done::new(if verdict.valid { "valid" } else { "invalid" }, tally(&verdict.problems), &verdict);
                let lines = if self.output.format == Format::Plain { verdict.plain() } else { verdict.in_place() };
                Ok(done.showing(lines).failing(verdict.error))
            });
            return summary.conclude(self.output.format, session);
        }
        let verdict = self.judge(self.folder.root(), session)?;
        session.printer.report(self.output.format, &verdict)?;
        if verdict.valid { Ok(()) } else { Err(Failure::silent(1)) }
    }

    fn judge(&self, root: &Path, session: &Session) -> Result<Verdict, Failure> {
        Ok(Verdict::of(match self.all_environments {
            true => func_client::validate_all_environments(root, &session.settings)?,
            false => func_client::validate(root, session.environment(), &session.settings)?,
        }))
    }
}

#[derive(Serialize)]
struct Verdict {
    valid: bool,
    problems: Vec<Problem>,
    /// As from any command that fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

impl Verdict {
    fn of(problems: Vec<Problem>) -> Self {
        let valid = !problems.iter().any(Problem::is_error);
        let error =
            || json!({ "code": "invalid_settings", "message": tally(&problems), "hint": "each problem has a fix" });
        Self { valid, error: (!valid).then(error), problems }
    }

    fn in_place(&self) -> Vec<String> {
        let renderer = if has_color() { Renderer::styled() } else { Renderer::plain() };
        let here = env::current_dir().unwrap_or_default();
        self.problems.iter().map(|problem| in_its_place(problem, &renderer, &here) + "\n").collect()
    }
}

impl Report for Verdict {
    fn human(&self) -> Vec<String> {
        self.in_place().into_iter().chain([tally(&self.problems)]).collect()
    }

    fn plain(&self) -> Vec<String> {
        let level = |problem: &Problem| if problem.is_error() { "error" } else { "warning" };
        self.problems.iter().map(|problem| format!("{}: {problem}", level(problem))).collect()
    }
}

fn in_its_place(problem: &Problem, renderer: &Renderer, here: &Path) -> String {
    let level = if problem.is_error() { Level::ERROR } else { Level::WARNING };
    let snippet = problem.location.as_ref().map(|at| {
        Snippet::source(&at.snippet)
            .line_start(at.line)
            .path(at.file.strip_prefix(here).unwrap_or(&at.file).to_string_lossy())
            .annotation(AnnotationKind::Primary.span(at.highlight.clone()))
    });
    let fix = Level::HELP.with_name("fix").message(&problem.fix);
    renderer.render(&[level.primary_title(&problem.message).elements(snippet).element(fix)])
}

fn tally(problems: &[Problem]) -> String {
    let errors = problems.iter().filter(|problem| problem.is_error()).count();
    match (errors, problems.len() - errors) {
        (0, 0) => "The settings are valid".into(),
        (0, warnings) => format!("The settings are valid, with {}", counted(warnings, "warning")),
        (errors, 0) => format!("Found {}", counted(errors, "error")),
        (errors, warnings) => format!("Found {} and {}", counted(errors, "error"), counted(warnings, "warning")),
    }
}
