//! Go: a static binary for each platform, beside the function's files.

mod entry;
mod modules;
mod scaffold;
mod standalone;
mod vendor;

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use func_model::Platform;

use self::modules::Modules;
pub(crate) use self::{scaffold::may_use_kafka, standalone::write_standalone};
use super::{Contents, Language, Runtime, Start, Target, binary, certificates};
use crate::{Error, Result, hash::Key, job::Job, layer::Layer, tool::Tool};

const FUNC_GO: &str = "v0.22.0";

pub(super) struct Go;

#[async_trait]
impl Runtime for Go {
    fn middleware_version(&self) -> Option<&'static str> {
        Some(FUNC_GO)
    }

    async fn default_base(&self, _: &Job<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents> {
        let (certificates, source, program) =
            tokio::try_join!(certificates::layer(job, target), job.source_layers(), compiled(job, target))?;
        Ok(binary::contents(certificates, source, program))
    }
}

#[async_trait]
impl Language for Go {
    async fn toolchain(&self, job: &Job<'_>) -> Result<Vec<String>> {
        // Not the toolchain that go.mod may ask for, which Go would download.
        Ok(vec![go(job)?.env("GOTOOLCHAIN", "local").arg("version").version("go").await?])
    }

    /// Compiles for this machine. Go itself knows what has changed.
    async fn local(&self, job: &Job<'_>) -> Result<Start> {
        let modules = Modules::read(job).await?;
        let main = scaffold::main(&job.root, job.function, &modules.path)?;
        let program = job.workshop()?.join(format!("function{}", std::env::consts::EXE_SUFFIX));
        job.step("Compiling");
        compile(job, go(job)?.env("GOOS", "").env("GOARCH", ""), &modules, &main, &program).await?;
        Ok(Start { command: vec![program.to_string_lossy().into()], env: Vec::new() })
    }

    async fn neighbours(&self, job: &Job<'_>) -> Result<Vec<PathBuf>> {
        Ok(Modules::read(job).await?.places())
    }
}

fn go(job: &Job<'_>) -> Result<Tool> {
    let program = std::env::var("FUNC_GO").ok().filter(|program| !program.is_empty());
    let go = job.tool(&job.require(program.as_deref().unwrap_or("go"), "https://go.dev/dl")?);
    Ok(if job.is_offline() { go.env("GOPROXY", "off") } else { go })
}

async fn compiled(job: &Job<'_>, target: &Target) -> Result<Layer> {
    let platform = &target.platform;
    let modules = Modules::read(job).await?;
    let main = scaffold::main(&job.root, job.function, &modules.path)?;
    let make = async {
        job.step(format!("Compiling for {platform}"));
        let out = job.cache.scratch_dir()?;
        let go = go(job)?.env("GOOS", &platform.os).env("GOARCH", &platform.arch);
        let go = go.env(variant_variable(platform), variant(platform));
        match compile(job, go, &modules, &main, &out.path().join(binary::NAME)).await {
            Err(Error::ToolFailed { output, .. }) if output.contains("unsupported GOOS/GOARCH") => {
                Err(target.unsupported("Go does not compile for it"))
            }
            Err(error) => Err(error),
            Ok(()) => binary::layer(job, out.path()).await,
        }
    };
    job.cached(Key::new("go binary", (&modules, &main, platform, &job.env)), make).await
}

async fn compile(job: &Job<'_>, go: Tool, modules: &Modules, main: &str, program: &Path) -> Result<()> {
    let module = job.cache.scratch_dir()?;
    scaffold::write(module.path(), modules, main)?;
    let overlay = vendor::write(module.path(), &job.root, &modules.vendored)?;
    let mut build = go.dir(module.path()).env("GOWORK", "off");
    if !job.env.contains_key("CGO_ENABLED") {
        build = build.env("CGO_ENABLED", "0");
    }
    // A flag here would replace the user's own.
    let strip = (!modules.settings["GOFLAGS"].contains("-ldflags")).then_some("-ldflags=-s -w");
    let build = build.args(["build", "-mod=mod", "-trimpath", "-buildvcs=false"]).args(strip).args(overlay);
    build.arg("-o").arg(program).run("go build").await.map_err(|error| match error {
        Error::ToolFailed { command, status, output } => {
            Error::ToolFailed { command, status, output: scaffold::with_own_paths(&output) }
        }
        error => error,
    })
}

fn variant_variable(platform: &Platform) -> &'static str {
    match platform.arch.as_str() {
        "arm" => "GOARM",
        "arm64" => "GOARM64",
        _ => "GOAMD64",
    }
}

/// Always set, so that a level chosen for this machine does not reach an image that claims the baseline.
fn variant(platform: &Platform) -> &str {
    match (platform.arch.as_str(), platform.variant.as_deref()) {
        ("arm", variant) => variant.unwrap_or("v7").trim_start_matches('v'),
        ("arm64", None | Some("v8")) => "v8.0",
        (_, variant) => variant.unwrap_or("v1"),
    }
}
