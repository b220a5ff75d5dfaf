//! All the templates that a function can be created from.

use std::collections::BTreeMap;

use tempfile::TempDir;

use super::{Repositories, Template, built_in, git::Origin, repository::Repository};
use crate::{Error, Result};

/// Templates by language and name.
#[derive(Debug)]
pub struct Catalog {
    names: BTreeMap<String, Vec<String>>,
    /// By the prefix of their templates' names, which is empty for one that stands in for the built-in ones.
    repositories: BTreeMap<String, Repository>,
    unusable: Vec<Error>,
    _clone: Option<TempDir>,
}

impl Catalog {
    /// The templates that come with func.
    pub fn built_in() -> Self {
        Self { names: built_in::names(), repositories: BTreeMap::new(), unusable: Vec::new(), _clone: None }
    }

    /// The built-in templates, then those of `installed` as `REPOSITORY/TEMPLATE`.
    pub fn with(installed: &Repositories) -> Self {
        let mut catalog = Self::built_in();
        match installed.names() {
            Err(error) => catalog.unusable.push(error),
            Ok(names) => names.into_iter().for_each(|name| {
                let added = installed.open(&name).and_then(|repository| catalog.add(format!("{name}/"), repository));
                catalog.unusable.extend(added.err());
            }),
        }
        catalog
    }

    /// The templates at `URL[#BRANCH]` and no others. A folder on this machine is read in place.
    pub fn at(origin: &str) -> Result<Self> {
        let origin = Origin::parse(origin);
        let (dir, clone) = match origin.folder() {
            Some(folder) => (folder, None),
            None => {
                let clone = crate::files::private_dir_in(&std::env::temp_dir())?;
                origin.clone_to(clone.path())?;
                (clone.path().into(), Some(clone))
            }
        };
        let mut catalog = Self { names: BTreeMap::new(), _clone: clone, ..Self::built_in() };
        catalog.add(String::new(), Repository::open(&origin.shown(), &dir)?)?;
        Ok(catalog)
    }

    fn add(&mut self, prefix: String, repository: Repository) -> Result<()> {
        for (language, names) in repository.names()? {
            self.names.entry(language).or_default().extend(names.iter().map(|name| format!("{prefix}{name}")));
        }
        self.repositories.insert(prefix, repository);
        Ok(())
    }

    /// Why some installed repositories are left out.
    pub fn unusable(&self) -> &[Error] {
        &self.unusable
    }

    /// The names of every language's templates.
    pub fn all(&self) -> &BTreeMap<String, Vec<String>> {
        &self.names
    }

    /// The languages that have templates, sorted.
    pub fn languages(&self) -> Vec<String> {
        self.names.keys().cloned().collect()
    }

    /// The names of one language's templates.
    pub fn names(&self, language: &str) -> Result<Vec<String>> {
        let unknown = || Error::UnknownLanguage { language: language.into(), known: self.languages() };
        self.names.get(language).cloned().ok_or_else(unknown)
    }

    /// Reads one template.
    pub fn get(&self, language: &str, name: &str) -> Result<Template> {
        let (known, name) = (self.names(language)?, name.strip_prefix("default/").unwrap_or(name));
        if !known.iter().any(|it| it == name) {
            return Err(Error::UnknownTemplate { language: language.into(), name: name.into(), known });
        }
        let (prefix, name) = name.split_at(name.find('/').map_or(0, |slash| slash + 1));
        match self.repositories.get(prefix) {
            Some(repository) => repository.template(language, name),
            None => built_in::template(language, name),
        }
    }
}
