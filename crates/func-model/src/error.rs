//! Why a function's files could not be read or written.

use std::{
    io,
    path::{Path, PathBuf},
};

use crate::{Diagnose, FUNCTION_FILE, Problem};

/// Why a function's files could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The folder holds no function.
    #[error("there is no func.yaml in {}", root.display())]
    NotFound {
        /// The folder.
        root: PathBuf,
    },
    /// The folder already holds a function.
    #[error("there is already a func.yaml in {}", root.display())]
    AlreadyExists {
        /// The folder.
        root: PathBuf,
    },
    /// The environment has no overlay.
    #[error("there is no environment `{name}`")]
    UnknownEnvironment {
        /// The name asked for.
        name: String,
        /// The environments that exist.
        known: Vec<String>,
    },
    /// The settings have errors.
    #[error("{}", list_errors(.0))]
    Invalid(
        /// Every problem found, warnings too.
        Vec<Problem>,
    ),
    /// The file is laid out so that the change cannot be made without making others.
    #[error("{} cannot be changed without disturbing other settings in it, and was left as it is", file.display())]
    Uneditable {
        /// The file.
        file: PathBuf,
    },
    /// The file system refused.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self::Invalid(vec![problem])
    }
}

impl Diagnose for Error {
    fn code(&self) -> &'static str {
        match self {
            Self::NotFound { .. } => "not_a_function",
            Self::AlreadyExists { .. } => "function_exists",
            Self::UnknownEnvironment { .. } => "unknown_environment",
            Self::Invalid(_) => "invalid_settings",
            Self::Uneditable { .. } => "uneditable_file",
            Self::Io(_) => "io",
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NotFound { root } if root.join("func.yml").is_file() => "rename func.yml to func.yaml".into(),
            Self::NotFound { root } => match function_near(root) {
                Some(near) => format!("there is one in {}: go there, or name it with `--path`", near.display()),
                None => "name the function's folder with `--path`, or make one with `func create`".into(),
            },
            Self::AlreadyExists { .. } => "choose another folder".into(),
            Self::UnknownEnvironment { known, .. } if known.is_empty() => {
                "this function has none; to add one, write func.<name>.yaml beside func.yaml".into()
            }
            Self::UnknownEnvironment { known, .. } => format!("use one of: {}", known.join(", ")),
            Self::Invalid(problems) => {
                match problems.iter().filter(|problem| problem.is_error()).collect::<Vec<_>>()[..] {
                    [only] => only.fix.clone(),
                    _ => "correct these; `func validate` shows those in func.yaml in their place".into(),
                }
            }
            Self::Uneditable { .. } => "make the change by hand, or write that part as plain `key: value` lines".into(),
            Self::Io(_) => return None,
        })
    }
}

/// A function's folder above `root`, or else the only one right below it.
fn function_near(root: &Path) -> Option<PathBuf> {
    const ENTRIES_SEEN: usize = 1000;
    let has_function = |folder: &PathBuf| folder.join(FUNCTION_FILE).is_file();
    root.ancestors().skip(1).map(PathBuf::from).find(has_function).or_else(|| {
        let entries = fs_err::read_dir(root).ok()?.take(ENTRIES_SEEN).flatten();
        let mut below = entries.map(|entry| entry.path()).filter(has_function);
        below.next().filter(|_| below.next().is_none())
    })
}

fn list_errors(problems: &[Problem]) -> String {
    const SHOWN: usize = 20;
    let errors: Vec<_> = problems.iter().filter(|problem| problem.is_error()).collect();
    if let [only] = errors[..] {
        return only.summary();
    }
    let lines: String = errors.iter().take(SHOWN).map(|error| format!("\n  {error}")).collect();
    let text = format!("the settings have {} errors:{lines}", errors.len());
    if errors.len() > SHOWN { format!("{text}\n  and {} more", errors.len() - SHOWN) } else { text }
}
