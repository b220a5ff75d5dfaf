//! The starting points for new functions: a [`Catalog`] of those that come with func and those of Git repositories.

mod built_in;
mod catalog;
mod git;
mod installed;
mod repository;

use std::{
    borrow::Cow,
    collections::BTreeMap,
    io::Write,
    path::{Path, PathBuf},
};

use func_model::{Env, Function, HealthEndpoints, InvokeFormat};
use serde::Deserialize;

pub use self::{catalog::Catalog, installed::Repositories};
use crate::Result;

const MANIFEST: &str = "manifest.yaml";

const FUNCIGNORE: &str = "\
# What to leave out of the function's image, in the syntax of .gitignore.
# func.yaml, .git, virtualenvs and files that look like secrets are left out already; `!name` brings one back.
";

/// The files and settings of a new function.
#[derive(Clone, Debug)]
pub struct Template {
    /// What to write into the function's folder.
    pub files: Vec<TemplateFile>,
    /// From the most general to the template's own.
    manifests: Vec<Manifest>,
}

/// One file of a [`Template`].
#[derive(Clone, Debug)]
pub struct TemplateFile {
    /// Relative to the function's folder.
    pub path: PathBuf,
    /// Its bytes.
    pub contents: Cow<'static, [u8]>,
    /// Whether it is a program.
    pub executable: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    invoke: Option<InvokeFormat>,
    builder_images: BTreeMap<String, String>,
    buildpacks: Option<Vec<String>>,
    build_envs: Option<Vec<Env>>,
    run_envs: Option<Vec<Env>>,
    health_endpoints: HealthEndpoints,
}

impl Template {
    /// Gives a new `function` this template's settings.
    pub fn apply(&self, function: &mut Function) {
        fn replace<T>(setting: &mut T, value: Option<T>) {
            value.into_iter().for_each(|value| *setting = value);
        }
        for manifest in self.manifests.iter().cloned() {
            let health = &mut function.deploy.health_endpoints;
            replace(&mut health.liveness, manifest.health_endpoints.liveness.map(Some));
            replace(&mut health.readiness, manifest.health_endpoints.readiness.map(Some));
            replace(&mut function.invoke, manifest.invoke.map(|it| (it != InvokeFormat::Http).then_some(it)));
            replace(&mut function.build.buildpacks, manifest.buildpacks);
            replace(&mut function.build.build_envs, manifest.build_envs);
            replace(&mut function.run.envs, manifest.run_envs);
            function.build.builder_images.extend(manifest.builder_images);
        }
    }

    /// Writes the files below `dir`. One that exists already, such as a repository's `.gitignore`, is left as it is.
    pub fn write_to(&self, dir: &Path) -> Result<()> {
        for file in &self.files {
            let path = dir.join(&file.path);
            fs_err::create_dir_all(path.parent().unwrap_or(dir))?;
            let mut options = fs_err::OpenOptions::new();
            #[cfg(unix)]
            fs_err::os::unix::fs::OpenOptionsExt::mode(&mut options, if file.executable { 0o777 } else { 0o666 });
            match options.write(true).create_new(true).open(path) {
                Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
                created => created?.write_all(&file.contents)?,
            }
        }
        Ok(())
    }
}
