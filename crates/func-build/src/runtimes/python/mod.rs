//! Python: the base's interpreter, a layer of dependencies, and the source as it is.

mod host;
mod install;
mod interpreter;
mod listing;
mod local;
mod pyproject;
mod requirements;
mod tidy;

use std::path::PathBuf;

use async_trait::async_trait;
use func_model::InvokeFormat;

use self::{host::Version, interpreter::Interpreter, requirements::Requirements};
use super::{Contents, Language, Runtime, Start, Target, dependencies::Dependencies};
use crate::{
    Error, Result,
    hash::Key,
    job::Job,
    layer::{HOME, Layer},
};

pub(crate) const FUNC_PYTHON: &str = "0.8.1";
const PACKAGES: &str = "/func/.func/site-packages";
const MAIN: (&str, &str) = ("func_main.py", include_str!("func_main.py"));

pub(super) struct Python;

#[async_trait]
impl Runtime for Python {
    fn middleware_version(&self) -> Option<&'static str> {
        Some(FUNC_PYTHON)
    }

    async fn default_base(&self, job: &Job<'_>) -> Result<Option<String>> {
        package_folder(job)?;
        if job.function.build.base_image.is_some() {
            return Ok(None);
        }
        Ok(Some(format!("python:{}-slim", Version::for_project(job).await?)))
    }

    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents> {
        let interpreter = Interpreter::of(job).await?;
        let (dependencies, source) = tokio::try_join!(dependencies(job, target, &interpreter), job.source_layers())?;
        let invoke = job.function.invoke.unwrap_or(InvokeFormat::Http);
        let main = format!("{PACKAGES}/{}", MAIN.0);
        let mut command = ["python", &main, invoke.as_str(), PACKAGES, HOME].map(String::from).to_vec();
        command.extend(package_folder(job)?.map(|folder| format!("{HOME}/{folder}")));
        let inherited = target.base.as_ref().and_then(|base| base.variable("PYTHONPATH"));
        let path = inherited.map_or(PACKAGES.into(), |inherited| format!("{PACKAGES}:{inherited}"));
        Ok(Contents {
            layers: interpreter.bytecode.into_iter().chain([dependencies]).chain(source).collect(),
            command,
            env: vec![("PYTHONPATH".into(), path), ("PYTHONUNBUFFERED".into(), "1".into())],
        })
    }
}

#[async_trait]
impl Language for Python {
    async fn toolchain(&self, job: &Job<'_>) -> Result<Vec<String>> {
        install::toolchain(job, Version::for_project(job).await?).await
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["*.egg-info/", "/.coverage"]
    }

    async fn local(&self, job: &Job<'_>) -> Result<Start> {
        local::prepare(job).await
    }

    async fn neighbours(&self, job: &Job<'_>) -> Result<Vec<PathBuf>> {
        Ok(Requirements::read(job).await?.places)
    }
}

/// The folder that holds the package `function`, unless that is the function's own.
fn package_folder(job: &Job<'_>) -> Result<Option<&'static str>> {
    let holds_it = |folder| ["function", "function.py"].iter().any(|name| job.root.join(folder).join(name).exists());
    if holds_it("") {
        Ok(None)
    } else if holds_it("src") {
        Ok(Some("src"))
    } else if job.read("Procfile")?.is_some_and(|procfile| procfile.contains("parliament")) {
        Err(Error::project(
            "this function is written for parliament, which the host builder does not serve",
            "move the code into a package `function` that exports `new` or `handle`, as `func create -l python` does",
        ))
    } else {
        Err(Error::project(
            format!("{} has no Python package called `function`", job.root.display()),
            "add function/__init__.py, which must export `new` or `handle`",
        ))
    }
}

/// Pure-Python dependencies, the usual case, are installed once and serve every platform.
async fn dependencies(job: &Job<'_>, target: &Target, interpreter: &Interpreter) -> Result<Layer> {
    let requirements = Requirements::read(job).await?;
    Dependencies::layer(job, target, |target| installed(job, &requirements, target, interpreter)).await
}

async fn installed(
    job: &Job<'_>,
    requirements: &Requirements,
    target: &Target,
    interpreter: &Interpreter,
) -> Result<Dependencies> {
    let is_first = job.targets.first().is_none_or(|first| first.platform == target.platform);
    let install = async {
        match install::install(job, requirements, target, interpreter).await {
            // The same requirements have just been met for the first platform.
            Err(Error::ToolFailed { output, .. }) if !is_first && install::is_unsatisfiable(job, &output) => {
                let reason = format!("a dependency has no wheel for it (`--refresh` looks again):\n{output}");
                Ok(Dependencies::Unavailable { reason })
            }
            outcome => outcome,
        }
    };
    let inputs = (requirements, &target.platform, interpreter.version, interpreter.is_musl, &job.env, MAIN);
    job.cached(Key::new("python dependencies", inputs), install).await
}
