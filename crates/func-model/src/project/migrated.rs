//! What a migration does to func.yaml.

use std::time::Duration;

use super::Project;
use crate::{Error, FUNCTION_FILE, Problem, ProblemKind, files};

/// func.yaml before and after its migration. The two are equal when it is current.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Migrated {
    /// The text as it was.
    pub before: String,
    /// The text in the current format.
    pub after: String,
    /// The settings that have no successor.
    pub dropped: Vec<Problem>,
}

impl Migrated {
    /// The change as a unified diff, which is empty if there is none.
    pub fn diff(&self) -> String {
        // A migration may move every line, and finding the shortest diff of that takes quadratic time.
        let mut differ = similar::TextDiff::configure();
        let diff = differ.timeout(Duration::from_millis(200)).diff_lines(&self.before, &self.after);
        diff.unified_diff().header(FUNCTION_FILE, FUNCTION_FILE).to_string()
    }
}

impl Project {
    /// What [`Project::migrate`] would write.
    pub fn migration(&self) -> Migrated {
        let dropped =
            self.base.problems.iter().filter(|problem| problem.code == ProblemKind::Dropped).cloned().collect();
        Migrated { before: self.base.source.text.clone(), after: self.base.document.source(), dropped }
    }

    /// Writes func.yaml in the current format, unless it is in it already.
    pub fn migrate(&mut self) -> Result<Migrated, Error> {
        let file = self.base.source.file.clone();
        let _lock = files::lock(&file)?;
        self.refresh()?;
        let migration = self.migration();
        if migration.after != migration.before {
            let migrated = self.with_base(migration.after.clone())?;
            files::replace(&file, &migration.after)?;
            *self = migrated;
        }
        Ok(migration)
    }
}
