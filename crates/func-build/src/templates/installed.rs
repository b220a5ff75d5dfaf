//! The template repositories that a user has added: one folder each, as Go func keeps them.

use std::path::{Path, PathBuf};

use super::{
    git::{self, Origin},
    repository::Repository,
};
use crate::{
    Error, Result,
    files::{link, path_variable, unless_missing},
};

/// A folder of template repositories.
#[derive(Clone, Debug)]
pub struct Repositories {
    dir: PathBuf,
}

impl Repositories {
    /// The name of the built-in templates.
    pub const BUILT_IN: &str = "default";

    /// Those in `dir`, which is created when the first is added.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into() }
    }

    /// Those in `$FUNC_REPOSITORIES_PATH`, else in `repositories` beside the global settings.
    pub fn ambient() -> Self {
        let usual = || func_model::config_directory().join("repositories");
        Self::new(path_variable("FUNC_REPOSITORIES_PATH").unwrap_or_else(usual))
    }

    /// Their names, sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in unless_missing(fs_err::read_dir(&self.dir))?.into_iter().flatten() {
            let entry = entry?;
            let name = entry.file_name().into_string().ok();
            names.extend(
                name.filter(|name| !name.starts_with('.') && name != Self::BUILT_IN && !entry.path().is_file()),
            );
        }
        names.sort();
        Ok(names)
    }

    /// Where one came from, as `URL#BRANCH` or a folder's path.
    pub fn origin(&self, name: &str) -> Option<String> {
        let dir = self.existing(name).ok()?;
        dir.read_link().ok().map(|folder| folder.display().to_string()).or_else(|| git::origin_of(&dir))
    }

    /// Clones `URL[#BRANCH]` as `name`. A folder that is no Git repository is linked to instead.
    pub fn add(&self, name: &str, origin: &str) -> Result<()> {
        let (place, origin) = (self.vacant(name)?, Origin::parse(origin));
        let check = |dir: &Path| Repository::open(&origin.shown(), dir)?.names();
        fs_err::create_dir_all(&self.dir)?;
        if let Some(folder) = origin.folder().filter(|folder| !folder.join(".git").exists()) {
            check(&folder)?;
            return Ok(link(&fs_err::canonicalize(folder)?, &place)?);
        }
        let scratch = tempfile::tempdir_in(&self.dir)?;
        let clone = scratch.path().join(name);
        origin.clone_to(&clone)?;
        check(&clone)?;
        Ok(fs_err::rename(clone, place)?)
    }

    /// Gives one another name.
    pub fn rename(&self, old: &str, new: &str) -> Result<()> {
        Ok(fs_err::rename(self.existing(old)?, self.vacant(new)?)?)
    }

    /// Deletes the clone. Of a folder that is linked to, only the link goes.
    pub fn remove(&self, name: &str) -> Result<()> {
        Ok(fs_err::remove_dir_all(self.existing(name)?)?)
    }

    pub(super) fn open(&self, name: &str) -> Result<Repository> {
        Repository::open(name, &self.existing(name)?)
    }

    /// Only a name that is listed makes a path, so none leads out of the folder.
    fn existing(&self, name: &str) -> Result<PathBuf> {
        let known = self.names()?;
        match name {
            Self::BUILT_IN => {
                Err(Error::RepositoryName { name: name.into(), problem: "is that of the built-in templates" })
            }
            _ if known.iter().any(|it| it == name) => Ok(self.dir.join(name)),
            _ => Err(Error::UnknownRepository { name: name.into(), known }),
        }
    }

    fn vacant(&self, name: &str) -> Result<PathBuf> {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let problem = match name {
            _ if !is_plain || name.len() > 100 || !name.starts_with(char::is_alphanumeric) => "is not valid",
            Self::BUILT_IN => "is that of the built-in templates",
            _ if self.dir.join(name).symlink_metadata().is_ok() => "is taken",
            _ => return Ok(self.dir.join(name)),
        };
        Err(Error::RepositoryName { name: name.into(), problem })
    }
}
