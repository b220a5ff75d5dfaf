//! Running on this machine: its own Python, and dependencies in a folder of `.func`.

use std::path::{Path, PathBuf};

use func_model::InvokeFormat;

use super::{
    MAIN,
    host::{HostPython, Version},
    package_folder,
    requirements::Requirements,
    tidy::remove_own_code,
};
use crate::{
    Error, Event, Result,
    files::{link, unless_missing},
    hash::Key,
    job::Job,
    runtimes::Start,
};

/// Among the packages: the key that they were installed for, and on the next line the Python.
const STAMP: &str = ".installed";

/// Installs the dependencies, unless they are as they were.
pub(super) async fn prepare(job: &Job<'_>) -> Result<Start> {
    let own = package_folder(job)?.map(|folder| job.root.join(folder));
    let workshop = job.workshop()?;
    let (packages, included) = (workshop.join("site-packages"), workshop.join("included"));
    let _lock = job.cache.lock(&Key::of_path("python packages", &job.root)).await?;
    let python = installed(job, &packages).await?;
    link_included(job, &included)?;

    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    let invoke = job.function.invoke.unwrap_or(InvokeFormat::Http);
    // -S hides this machine's packages, which the image will not have. -B, because bytecode is judged by size and
    // whole seconds, and so can hide an edit.
    let mut command = vec![text(&python), "-SBu".into(), text(&packages.join(MAIN.0)), invoke.as_str().into()];
    command.extend([&packages, &job.root].into_iter().chain(&own).chain([&included]).map(text));
    Ok(Start { command, env: Vec::new() })
}

/// The Python that `packages` are for.
async fn installed(job: &Job<'_>, packages: &Path) -> Result<PathBuf> {
    let (version, requirements) = (Version::for_project(job).await?, Requirements::read(job).await?);
    let key = Key::new("local python", (version, &requirements, &job.env, MAIN));
    let stamp = unless_missing(fs_err::read_to_string(packages.join(STAMP)))?.unwrap_or_default();
    let current = stamp.strip_prefix(&format!("{}\n", key.hex())).map(PathBuf::from);
    if let Some(python) = current.filter(|python| python.exists() && !job.options.refresh) {
        return Ok(python);
    }
    let python = python_for(job, version).await?;
    job.step(format!("Installing dependencies for Python {}", python.version));
    let scratch = tempfile::tempdir_in(job.workshop()?)?;
    let fresh = scratch.path().join("packages");
    if let Some(uv) = job.which("uv") {
        let uv = job.tool(&uv).args(["pip", "install", "--compile-bytecode", "--no-progress", "--python"]);
        let uv = uv.arg(&python.executable).args(requirements.uv_rebuild_flag()).arg("--target").arg(&fresh);
        let uv = uv.args(job.is_offline().then_some("--offline"));
        uv.args(requirements.constrained(scratch.path())?).run("uv pip install").await?;
    } else {
        let pip = || python.for_pip(job).args(["-m", "pip", "install", "--quiet", "--target"]).arg(&fresh);
        requirements.install_by_pip(scratch.path(), &fresh, |wanted| pip().args(wanted).run("pip install")).await?;
    }
    remove_own_code(&fresh)?;
    fs_err::write(fresh.join(MAIN.0), MAIN.1)?;
    fs_err::write(fresh.join(STAMP), format!("{}\n{}", key.hex(), python.executable.display()))?;
    unless_missing(fs_err::remove_dir_all(packages))?;
    fs_err::rename(fresh, packages)?;
    Ok(python.executable)
}

async fn python_for(job: &Job<'_>, version: Version) -> Result<HostPython> {
    if let Some(python) = HostPython::find(job, version, |python| python.version == version).await {
        return Ok(python);
    }
    let missing = || Error::ToolMissing { program: format!("python{version}"), install: "https://www.python.org" };
    let python =
        HostPython::find(job, version, |python| python.version >= Version::OLDEST).await.ok_or_else(missing)?;
    job.events.emit(Event::Warning(format!("python{version} is not on PATH, so this runs on {}", python.version)));
    Ok(python)
}

/// Makes `build.include` importable under the names that it has in the image.
fn link_included(job: &Job<'_>, dir: &Path) -> Result<()> {
    unless_missing(fs_err::remove_dir_all(dir))?;
    fs_err::create_dir(dir)?;
    for path in job.included() {
        let path = fs_err::canonicalize(path)?;
        link(&path, &dir.join(path.file_name().unwrap_or_default()))?;
    }
    Ok(())
}
