//! What Git knows of a function's folder.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use func_model::Git;

use crate::{Error, Override, Overrides, Result};

/// The Git work tree that a function is in.
pub(super) struct Checkout {
    pub top: PathBuf,
    /// The function's folder, from the top. Empty if it is the top.
    pub folder: String,
    pub branch: Option<String>,
    origin: Option<String>,
}

impl Checkout {
    pub(super) fn of(root: &Path) -> Result<Self> {
        let git = |arguments: &[&str]| {
            let output = Command::new("git").current_dir(root).args(arguments).output().ok()?;
            let text = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
            Some(text.trim_end_matches(['\n', '\r']).to_owned()).filter(|text| !text.is_empty())
        };
        Ok(Self {
            top: git(&["rev-parse", "--show-toplevel"]).ok_or_else(|| Error::NoCheckout { root: root.into() })?.into(),
            folder: git(&["rev-parse", "--show-prefix"]).unwrap_or_default().trim_end_matches('/').into(),
            branch: git(&["branch", "--show-current"]),
            origin: git(&["remote", "get-url", "origin"]),
        })
    }

    /// `overrides`, with the Git settings of this checkout that neither they nor func.yaml have.
    pub(super) fn complete(&self, mut overrides: Overrides, stored: &Git) -> Overrides {
        let folder = Some(self.folder.clone()).filter(|folder| !folder.is_empty());
        for (given, stored, found) in [
            (&mut overrides.git_url, &stored.url, &self.origin),
            (&mut overrides.git_revision, &stored.revision, &self.branch),
            (&mut overrides.git_dir, &stored.context_dir, &folder),
        ] {
            if let (Override::Keep, None, Some(found)) = (&given, stored, found) {
                *given = Override::Set(found.clone());
            }
        }
        overrides
    }
}
