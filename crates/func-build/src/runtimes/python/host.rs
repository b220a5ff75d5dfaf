//! This machine's Pythons, and the version that a function is built for.

use std::{
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::pyproject::pyproject;
use crate::{
    Error, Result,
    hash::Key,
    job::{Cached, Job},
    layer::Layer,
    tool::Tool,
};

/// Python 3 and this minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Version(pub u32);

impl Version {
    /// What func-python needs.
    pub(super) const OLDEST: Self = Self(10);
    const DEFAULT: Self = Self(13);

    /// The version at the start of `text`, as in `3.11.7`.
    pub(super) fn parse(text: &str) -> Option<Self> {
        text.trim().strip_prefix("3.")?.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().map(Self)
    }

    /// That of `.python-version`; else this machine's, which the tests run on, if the function allows it.
    pub(super) async fn for_project(job: &Job<'_>) -> Result<Self> {
        if let Some(pinned) = job.read(".python-version")? {
            let version = pinned.lines().find_map(|line| Self::parse(line.trim_start_matches("cpython-")));
            return version.filter(|version| *version >= Self::OLDEST).ok_or_else(|| {
                let fix = format!("write a version such as {} in it", Self::DEFAULT);
                Error::project(format!(".python-version does not name Python {} or later", Self::OLDEST), fix)
            });
        }
        let required = pyproject(job)?.and_then(|file| file.project.requires_python).unwrap_or_default();
        let allowed = |version: &Self| *version >= Self::OLDEST && version.meets(&required);
        let nearest_default = (Self::OLDEST.0..=Self::DEFAULT.0).rev().chain(Self::DEFAULT.0..99).map(Self);
        let mut candidates = Self::installed(job).await?.into_iter().chain(nearest_default);
        Ok(candidates.find(allowed).unwrap_or(Self::DEFAULT))
    }

    /// Whether some release of this version meets `requires-python`.
    fn meets(self, specifiers: &str) -> bool {
        specifiers.split(',').all(|specifier| {
            let (operator, bound) = specifier.trim().split_at(specifier.trim().find('3').unwrap_or(0));
            let Some(minor) = Self::parse(bound) else { return true };
            let has_patch = bound.split('.').nth(2).is_some_and(|patch| patch != "0");
            match operator.trim() {
                "~=" if bound.matches('.').count() > 1 => self == minor,
                ">=" | ">" | "~=" => self >= minor,
                "<" if !has_patch => self < minor,
                "<" | "<=" => self <= minor,
                "==" => self == minor,
                _ => true,
            }
        })
    }

    /// Remembered, since starting Python through a version manager takes longer than a whole rebuild.
    async fn installed(job: &Job<'_>) -> Result<Option<Self>> {
        let Some(program) = job.which("python3").or_else(|| job.which("python")) else { return Ok(None) };
        let program_file = fs_err::canonicalize(&program)?;
        let identity = (program_file.to_string_lossy(), fs_err::metadata(&program_file)?.len());
        let key =
            Key::new("python version", (identity, std::env::var("PYENV_VERSION").ok(), job.root.to_string_lossy()));
        job.cached(key, async { Ok(HostPython::probe(job, &program).await.map(|python| python.version)) }).await
    }
}

impl Cached for Option<Version> {
    fn layers(&self) -> &[Layer] {
        &[]
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "3.{}", self.0)
    }
}

#[derive(Deserialize)]
pub(super) struct HostPython {
    pub executable: PathBuf,
    pub version: Version,
    pub has_pip: bool,
}

impl HostPython {
    /// The first Python on PATH that is `suitable`, trying the name of `version` first.
    pub(super) async fn find(job: &Job<'_>, version: Version, suitable: impl Fn(&Self) -> bool) -> Option<Self> {
        for name in [&format!("python{version}"), "python3", "python"] {
            if let Some(program) = job.which(name)
                && let Some(python) = Self::probe(job, &program).await.filter(&suitable)
            {
                return Some(python);
            }
        }
        None
    }

    async fn probe(job: &Job<'_>, program: &Path) -> Option<Self> {
        const SCRIPT: &str = "import sys; sys.path.pop(0); import importlib.util, json; assert sys.version_info[0] == 3
print(json.dumps([sys.executable, sys.version_info[1], importlib.util.find_spec('pip') is not None]))";
        job.tool(program).args(["-c", SCRIPT]).json("python").await.ok()
    }

    /// This Python, set to run pip quietly, and whatever pip's own settings say of where to install.
    pub(super) fn for_pip(&self, job: &Job<'_>) -> Tool {
        let quiet = [("PIP_DISABLE_PIP_VERSION_CHECK", "1"), ("PIP_ROOT_USER_ACTION", "ignore"), ("PIP_NO_INPUT", "1")];
        let contained = [("PIP_REQUIRE_VIRTUALENV", "0"), ("PIP_USER", "0")];
        let settings = quiet.into_iter().chain(contained).chain(job.is_offline().then_some(("PIP_NO_INDEX", "1")));
        settings.fold(job.tool(&self.executable), |python, (name, value)| python.env(name, value))
    }

    /// Writes bytecode for all in `dir`, as it will be at `destination`. `validation` is a way to judge by content.
    pub(super) async fn compile(&self, job: &Job<'_>, dir: &Path, destination: &str, validation: &str) -> Result<()> {
        // One process, a fixed seed and no optimisation keep the bytes the same. A file that does not compile is
        // left to fail if it is ever imported.
        const SCRIPT: &str = "import sys; sys.path.pop(0); sys.pycache_prefix = None; import compileall, py_compile
compileall.compile_dir(sys.argv[1], ddir=sys.argv[2], force=True, quiet=2, optimize=0,
    invalidation_mode=py_compile.PycInvalidationMode[sys.argv[3]])";
        let python = job.tool(&self.executable).env("PYTHONHASHSEED", "0").args(["-S", "-W", "ignore", "-c", SCRIPT]);
        python.arg(dir).args([destination, validation]).run("python -m compileall").await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requires_python_narrows_the_versions() {
        for (specifiers, expected) in [
            ("", &[10, 11, 12][..]),
            (">=3.11,<4", &[11, 12]),
            (">= 3.9, < 3.12", &[10, 11]),
            ("<3.11.4", &[10, 11]),
            ("~=3.11", &[11, 12]),
            ("~=3.11.0", &[11]),
            ("==3.12.*", &[12]),
        ] {
            assert_eq!((10..=12).filter(|&minor| Version(minor).meets(specifiers)).collect::<Vec<_>>(), expected);
        }
    }
}
