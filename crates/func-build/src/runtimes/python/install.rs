//! Installs dependencies for a platform and a Python that need not be this machine's.

use std::{
    ffi::{OsStr, OsString},
    path::Path,
};

use serde_json::json;

use super::{
    Dependencies, MAIN, PACKAGES,
    host::{HostPython, Version},
    interpreter::Interpreter,
    requirements::Requirements,
    tidy::tidy,
};
use crate::{Error, Event, Result, job::Job, runtimes::Target};

/// The newest glibc that wheels may need. Every maintained distribution has at least 2.28.
const GLIBC_MINOR: u32 = 28;

struct Install<'a> {
    job: &'a Job<'a>,
    requirements: &'a Requirements,
    version: Version,
    is_musl: bool,
    /// As `uname -m` says it.
    machine: &'a str,
    scratch: &'a Path,
}

pub(super) async fn install(
    job: &Job<'_>,
    requirements: &Requirements,
    target: &Target,
    &Interpreter { version, is_musl, .. }: &Interpreter,
) -> Result<Dependencies> {
    job.step(format!("Installing dependencies for Python {version} on {}", target.platform));
    let machine = match target.platform.arch.as_str() {
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        "arm" => "armv7l",
        "386" => "i686",
        other => other,
    };
    let scratch = job.cache.scratch_dir()?;
    let install = Install { job, requirements, version, is_musl, machine, scratch: scratch.path() };
    let packages = scratch.path().join("packages");

    let same_python = HostPython::find(job, version, |python| python.version == version).await;
    match job.which("uv").filter(|_| matches!(machine, "x86_64" | "aarch64")) {
        Some(uv) => install.with_uv(&uv, same_python.as_ref(), &packages).await?,
        None => match &same_python {
            Some(python) if python.has_pip => install.with_pip(python, &packages).await?,
            _ => {
                let python = HostPython::find(job, version, |python| python.has_pip).await;
                install.with_pip(&python.ok_or_else(no_installer)?, &packages).await?;
            }
        },
    }

    let is_portable = tidy(job, &packages)? && !requirements.mention("platform_machine");
    fs_err::write(packages.join(MAIN.0), MAIN.1)?;
    match same_python {
        Some(python) => python.compile(job, &packages, PACKAGES, "UNCHECKED_HASH").await?,
        None => job.events.emit(Event::Warning(format!(
            "python{version} is not on PATH, so the image has no bytecode and its pods will start more slowly"
        ))),
    }
    Ok(Dependencies::Installed { layer: job.pack_dir("dependencies", &packages, PACKAGES).await?, is_portable })
}

/// The installer that a build would use, and the Python that it is for.
pub(super) async fn toolchain(job: &Job<'_>, version: Version) -> Result<Vec<String>> {
    let installer = match job.which("uv") {
        Some(uv) => job.tool(&uv).arg("--version").version("uv").await?,
        None => HostPython::find(job, version, |python| python.has_pip)
            .await
            .map(|_| "pip".into())
            .ok_or_else(no_installer)?,
    };
    Ok(vec![format!("{installer}, for Python {version}")])
}

fn no_installer() -> Error {
    Error::ToolMissing { program: "uv` or `pip".into(), install: "https://docs.astral.sh/uv" }
}

/// Whether an installer's output says that no package fits, rather than that it could not look.
pub(super) fn is_unsatisfiable(job: &Job<'_>, output: &str) -> bool {
    let output = output.split_whitespace().collect::<Vec<_>>().join(" ");
    let says = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    says(&["No matching distribution", "ResolutionImpossible", "No solution found", "is not compatible with"])
        && !says(&["Retrying", "Could not fetch"])
        && !job.is_offline()
}

impl Install<'_> {
    async fn with_uv(&self, uv: &Path, python: Option<&HostPython>, packages: &Path) -> Result<()> {
        let libc = if self.is_musl { "unknown-linux-musl".into() } else { format!("manylinux_2_{GLIBC_MINOR}") };
        let uv = self.job.tool(uv).args(["pip", "install", "--link-mode=copy", "--no-progress", "--color=never"]);
        let uv = uv
            .env("UV_COMPILE_BYTECODE", "0")
            .arg(format!("--python-platform={}-{libc}", self.machine))
            .arg(format!("--python-version={}", self.version))
            .args(python.iter().flat_map(|python| [Path::new("--python"), &python.executable]))
            .args(self.requirements.uv_rebuild_flag())
            .args(self.job.is_offline().then_some("--offline"))
            .args(self.job.options.refresh.then_some("--refresh").filter(|_| !self.job.is_offline()));
        uv.arg("--target").arg(packages).args(self.requirements.constrained(self.scratch)?).run("uv pip install").await
    }

    async fn with_pip(&self, python: &HostPython, packages: &Path) -> Result<()> {
        self.requirements.install_by_pip(self.scratch, packages, |wanted| self.run_pip(python, packages, wanted)).await
    }

    /// pip takes only wheels for another platform, so source distributions are first built into wheels here. It then
    /// accepts those that are pure, or native to the target.
    async fn run_pip(&self, python: &HostPython, packages: &Path, wanted: Vec<OsString>) -> Result<()> {
        let wheels = self.scratch.join("wheels");
        fs_err::create_dir_all(&wheels)?;
        let markers = json!({
            "os_name": "posix",
            "sys_platform": "linux",
            "platform_system": "Linux",
            "platform_machine": self.machine,
            "python_version": self.version.to_string(),
            "python_full_version": format!("{}.99", self.version),
        });
        let script = self.scratch.join("pip_for_target.py");
        fs_err::write(&script, include_str!("pip_for_target.py"))?;
        let pip = |arguments: &[&OsStr]| python.for_pip(self.job).args(arguments);
        let install = || {
            let pip = pip(&[script.as_ref(), markers.to_string().as_ref(), "install".as_ref()])
                .args(["--only-binary=:all:", "--no-compile", "--no-warn-conflicts", "--implementation=cp", "--quiet"])
                .arg(format!("--python-version={}", self.version))
                .args(self.platform_tags().map(|tag| format!("--platform={tag}_{}", self.machine)));
            pip.arg("--find-links").arg(&wheels).arg("--target").arg(packages).args(&wanted).run("pip install")
        };
        match install().await {
            Err(Error::ToolFailed { output, .. }) if is_unsatisfiable(self.job, &output) => {
                let build = pip(&["-Im".as_ref(), "pip".as_ref(), "wheel".as_ref()]).args(["--quiet", "--wheel-dir"]);
                build.arg(&wheels).args(&wanted).run("pip wheel").await?;
                install().await
            }
            outcome => outcome,
        }
    }

    /// Best first. Plain `linux` is what a wheel built on a Linux machine says.
    fn platform_tags(&self) -> impl Iterator<Item = String> {
        let tags: Vec<_> = if self.is_musl {
            vec!["musllinux_1_2".into(), "musllinux_1_1".into()]
        } else {
            let numbered = (5..=GLIBC_MINOR).rev().map(|minor| format!("manylinux_2_{minor}"));
            numbered.chain(["manylinux2014".into(), "linux".into()]).collect()
        };
        tags.into_iter()
    }
}
