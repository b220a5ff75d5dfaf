//! What a Python function depends on, read without starting Python.

use std::{
    collections::BTreeMap,
    ffi::OsString,
    path::{Path, PathBuf},
};

use func_model::Digest;
use serde::Serialize;
use url::Url;

use super::{
    FUNC_PYTHON,
    listing::Listing,
    pyproject::{Lock, Pyproject, pyproject, read_toml, with_source},
};
use crate::{Error, Result, files::unless_missing, job::Job};

/// All that decides which packages get installed.
#[derive(Default, Serialize)]
pub(super) struct Requirements {
    /// Arguments for `pip install`, which runs in the function's folder.
    arguments: Vec<String>,
    /// The lock file's versions, as a constraints file.
    constraints: String,
    /// The files that the installer will read besides, so that they count in the cache key.
    files: BTreeMap<String, String>,
    local_packages: Vec<Digest>,
    /// Where those are.
    #[serde(skip)]
    pub places: Vec<PathBuf>,
    listing_has_hashes: bool,
}

impl Requirements {
    pub(super) async fn read(job: &Job<'_>) -> Result<Self> {
        let mut all = Self { arguments: vec![format!("func-python=={FUNC_PYTHON}")], ..Self::default() };
        let Pyproject { project, tool } = pyproject(job)?.unwrap_or_default();
        let is_dynamic = project.dynamic.iter().any(|field| field == "dependencies");
        let has_backend = !tool.poetry.is_empty() || job.root.join("setup.py").exists();
        let is_static = project.name.is_some() && !is_dynamic;
        if is_static && !project.dependencies.is_empty() {
            for dependency in &project.dependencies {
                all.add(job, dependency, &tool.uv).await?;
            }
        } else if !is_static && (is_dynamic || has_backend) {
            // Only the project's build backend knows.
            all.arguments.push(".".into());
            all.note_manifests(job)?;
        } else if job.root.join("requirements.txt").exists() {
            all.add_listing(job).await?;
            all.note_manifests(job)?;
        }
        all.files.insert("[tool.uv]".into(), tool.uv.to_string());
        for name in ["uv.lock", "pylock.toml", "poetry.lock"] {
            if let Some(lock) = read_toml::<Lock>(job, name)? {
                all.constraints = lock.constraints();
                break;
            }
        }
        Ok(all)
    }

    pub(super) fn mention(&self, text: &str) -> bool {
        self.arguments.iter().chain(self.files.values()).chain([&self.constraints]).any(|it| it.contains(text))
    }

    /// Writes the constraints into `scratch`, and gives the arguments that install everything within them.
    pub(super) fn constrained(&self, scratch: &Path) -> Result<Vec<OsString>> {
        constrained(&self.arguments, &self.constraints, scratch)
    }

    /// Has `pip` fill `packages`. It wants hashes for all packages or for none. So those that have them come first,
    /// in a run of their own, and func-python must fit.
    pub(super) async fn install_by_pip<F: Future<Output = Result<()>>>(
        &self,
        scratch: &Path,
        packages: &Path,
        pip: impl Fn(Vec<OsString>) -> F,
    ) -> Result<()> {
        let Some(hashed) = self.listing_arguments().filter(|_| self.listing_has_hashes) else {
            return pip(self.constrained(scratch)?).await;
        };
        pip(hashed.iter().map(OsString::from).collect()).await?;
        pip(constrained(&self.arguments[..self.arguments.len() - hashed.len()], &pins(packages)?, scratch)?).await
    }

    /// uv keeps the wheel of a folder that a requirements.txt names, whatever has changed in its source.
    pub(super) fn uv_rebuild_flag(&self) -> Option<&'static str> {
        (self.listing_arguments().is_some() && !self.local_packages.is_empty()).then_some("--reinstall")
    }

    fn listing_arguments(&self) -> Option<&[String]> {
        Some(&self.arguments[self.arguments.iter().position(|argument| argument == "-r")?..])
    }

    async fn add(&mut self, job: &Job<'_>, dependency: &str, uv: &toml::Table) -> Result<()> {
        if !dependency.trim_start().starts_with(|c: char| c.is_ascii_alphanumeric()) {
            let fix = "start it with a package's name, as in `httpx>=0.28`";
            return Err(Error::project(format!("`{dependency}` in pyproject.toml is not a dependency"), fix));
        }
        let root = Url::from_directory_path(&job.root).map(String::from).unwrap_or_default();
        let dependency = with_source(dependency.trim(), uv).replace("{root:uri}", root.trim_end_matches('/'));
        let address =
            dependency.split_once('@').and_then(|(_, rest)| rest.split_whitespace().next()?.parse::<Url>().ok());
        if let Some(path) = address.filter(|url| url.scheme() == "file").and_then(|url| url.to_file_path().ok()) {
            self.note_local(job, &path).await?;
        }
        self.arguments.push(dependency);
        Ok(())
    }

    async fn add_listing(&mut self, job: &Job<'_>) -> Result<()> {
        let listing = Listing::read(&job.root)?;
        for path in &listing.local_packages {
            self.note_local(job, path).await?;
        }
        self.arguments.extend(["-r".into(), listing.file_to_install(&job.root)?]);
        self.listing_has_hashes = listing.has_hashes();
        self.files.extend(listing.files);
        Ok(())
    }

    async fn note_local(&mut self, job: &Job<'_>, path: &Path) -> Result<()> {
        self.local_packages.push(job.fingerprint(path).await?);
        self.places.push(path.into());
        Ok(())
    }

    fn note_manifests(&mut self, job: &Job<'_>) -> Result<()> {
        for dir in ["", "requirements"].map(Path::new).into_iter().filter(|dir| job.root.join(dir).is_dir()) {
            for entry in fs_err::read_dir(job.root.join(dir))? {
                let path = dir.join(entry?.file_name());
                let name = path.to_string_lossy();
                let is_manifest =
                    ["pyproject.toml", "setup.", "requirements", "constraints"].map(|it| name.starts_with(it));
                if is_manifest.contains(&true) && job.root.join(&path).is_file() {
                    self.files.insert(name.to_string(), job.read(&path)?.unwrap_or_default());
                }
            }
        }
        Ok(())
    }
}

fn constrained(wanted: &[String], constraints: &str, scratch: &Path) -> Result<Vec<OsString>> {
    let file = scratch.join("requirements.txt");
    fs_err::write(scratch.join("constraints.txt"), constraints)?;
    // uv splits the value of `-c` at spaces, and so cannot be given the path itself. It warns of a file with no package.
    fs_err::write(&file, "-c constraints.txt\nfunc-python\n")?;
    Ok(["-r".into(), file.into()].into_iter().chain(wanted.iter().map(Into::into)).collect())
}

/// The versions installed in `packages`, as a constraints file.
fn pins(packages: &Path) -> Result<String> {
    let mut pins = String::new();
    for entry in unless_missing(fs_err::read_dir(packages))?.into_iter().flatten() {
        let name = entry?.file_name().to_string_lossy().into_owned();
        pins.extend(name.strip_suffix(".dist-info").map(|package| package.replacen('-', "==", 1) + "\n"));
    }
    Ok(pins)
}
