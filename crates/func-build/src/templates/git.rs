//! Fetches template repositories by running git, so that the user's logins and settings hold.

use std::{
    io,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use url::Url;

use crate::{Error, Result, files::path_variable, tool::without_passwords};

/// `URL[#BRANCH]`, where a URL may also be a folder's path.
pub(super) struct Origin<'a> {
    url: &'a str,
    branch: Option<&'a str>,
}

impl<'a> Origin<'a> {
    pub(super) fn parse(text: &'a str) -> Self {
        let (url, branch) = text.split_once('#').filter(|_| !Path::new(text).exists()).unwrap_or((text, ""));
        Self { url, branch: Some(branch).filter(|branch| !branch.is_empty()) }
    }

    /// The folder that it names, if that can be read as it is.
    pub(super) fn folder(&self) -> Option<PathBuf> {
        let path =
            Url::parse(self.url).ok().filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok());
        let is_bare = |dir: &Path| dir.join("HEAD").is_file() && dir.join("objects").is_dir();
        Some(path.unwrap_or_else(|| self.url.into()))
            .filter(|dir| self.branch.is_none() && dir.is_dir() && !is_bare(dir))
    }

    pub(super) fn shown(&self) -> String {
        without_passwords(self.url)
    }

    /// Clones the last commit into `dir`, which must be missing or empty.
    pub(super) fn clone_to(&self, dir: &Path) -> Result<()> {
        let mut clone = git();
        clone.args(["clone", "--quiet", "--depth=1"]).args(self.branch.map(|branch| format!("--branch={branch}")));
        let output = clone.args(["--", self.url]).arg(dir).output().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => Error::GitMissing,
            _ => error.into(),
        })?;
        let said = without_passwords(String::from_utf8_lossy(&output.stderr).trim());
        if output.status.success() { Ok(()) } else { Err(Error::Clone { url: self.shown(), said }) }
    }
}

/// `URL#BRANCH` of the clone in `dir`, without a password.
pub(super) fn origin_of(dir: &Path) -> Option<String> {
    let ask = |arguments: [&str; 2]| {
        let output = git().arg("--git-dir").arg(dir.join(".git")).args(arguments).output().ok()?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned()).filter(|answer| !answer.is_empty())
    };
    let url = without_passwords(&ask(["config", "remote.origin.url"])?);
    Some(ask(["branch", "--show-current"]).map_or(url.clone(), |branch| format!("{url}#{branch}")))
}

fn git() -> Command {
    let mut git = Command::new(path_variable("FUNC_GIT").unwrap_or("git".into()));
    // In a hook, these name the user's own repository.
    git.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE").stdin(Stdio::null());
    git
}
