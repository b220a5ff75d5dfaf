//! Groups of flags that several commands share. Those here say which function is meant.

mod image;
pub(crate) mod pipeline;
pub(crate) mod placement;
mod values;

use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};
use clap_complete::ArgValueCandidates;
use func_client::Locator;
use func_model::Project;

pub(crate) use self::{
    image::{ImageFlags, UtilsImage},
    values::{choice, duration, env_changes, explained, filled, given},
};
use crate::{candidates, failure::Failure, session::Session};

/// Where the function's source is.
#[derive(Debug, Default, Args)]
pub(crate) struct Folder {
    /// The function's folder [default: the current one]
    #[arg(short, long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub(crate) path: Option<PathBuf>,
}

impl Folder {
    pub(crate) fn load(&self, session: &Session) -> Result<Project, Failure> {
        Ok(Project::load(self.root(), session.environment())?)
    }

    pub(crate) fn root(&self) -> &Path {
        self.path.as_deref().unwrap_or(".".as_ref())
    }

    /// The context and namespace of `--environment`, which hold even for a command that needs no project.
    pub(crate) fn environment(&self, session: &Session) -> Result<Option<Locator>, Failure> {
        session.environment().map(|_| Ok(Locator::of(self.load(session)?.function()))).transpose()
    }
}

/// A deployed function: the one in a folder, or any by name. The command supplies the name, as the argument `name`.
#[derive(Debug, Args)]
pub(crate) struct Deployed {
    /// The namespace of the named function [default: the context's]
    #[arg(short, long, add = ArgValueCandidates::new(candidates::namespaces))]
    namespace: Option<String>,
    #[command(flatten)]
    folder: Folder,
}

impl Deployed {
    /// The function that is meant, with its project unless it was named.
    pub(crate) fn pick(self, name: Option<String>, session: &Session) -> Result<(Locator, Option<Project>), Failure> {
        if session.is_flag("name") && session.is_flag("path") {
            return Err(Failure::usage("a name and --path both pick a function").with_hint("give only one of them"));
        }
        if let Some(name) = name.filter(|_| !session.is_flag("path")) {
            let place = self.folder.environment(session)?.unwrap_or_else(|| Locator::named("", None));
            let namespace = filled(&self.namespace).or(place.namespace);
            return Ok((Locator { name, namespace, context: place.context }, None));
        }
        if session.is_flag("namespace") {
            return Err(Failure::usage("--namespace needs the function's name")
                .with_hint("name the function, or leave --namespace out to use the one in func.yaml"));
        }
        let project = self.folder.load(session)?;
        Ok((Locator::of(project.function()), Some(project)))
    }
}
