//! Rust: a static binary for each platform, beside the function's files. Cargo itself knows what has changed.

use std::path::{Path, PathBuf};

use async_trait::async_trait;
use func_model::Platform;
use serde::Deserialize;

use super::{
    Contents, Language, Runtime, Start, Target, binary, certificates,
    elf::{Elf, is_this_machine},
};
use crate::{
    Error, Result,
    hash::Key,
    job::Job,
    layer::{HOME, Layer},
    tool::Tool,
};

const INSTALL: &str = "https://rustup.rs";

pub(super) struct Rust;

#[async_trait]
impl Runtime for Rust {
    async fn default_base(&self, _: &Job<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents> {
        let (certificates, program) = tokio::try_join!(certificates::layer(job, target), compiled(job, target))?;
        // After cargo, which may have written Cargo.lock.
        Ok(binary::contents(certificates, job.source_layers().await?, program))
    }
}

#[async_trait]
impl Language for Rust {
    async fn toolchain(&self, job: &Job<'_>) -> Result<Vec<String>> {
        job.versions(&["cargo", "rustc"], INSTALL).await
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["/target/", "/.cargo/credentials*"]
    }

    /// Compiles for this machine, in cargo's development profile.
    async fn local(&self, job: &Job<'_>) -> Result<Start> {
        let program = Program::find(job).await?;
        program.compile(job, &[], &job.root)?.run("cargo build").await?;
        let path = program.target_directory.join("debug").join(&program.name);
        Ok(Start { command: vec![path.to_string_lossy().into()], env: Vec::new() })
    }

    async fn neighbours(&self, job: &Job<'_>) -> Result<Vec<PathBuf>> {
        let Metadata { packages, workspace_root, .. } = metadata(job).await?;
        let (mut found, mut pending) = (Vec::new(), vec![&job.root]);
        while let Some(dir) = pending.pop() {
            if !found.contains(dir) {
                found.push(dir.clone());
                let package = packages.iter().filter(|package| package.manifest_path.parent() == Some(dir));
                pending.extend(package.flat_map(|package| &package.dependencies).filter_map(|it| it.path.as_ref()));
            }
        }
        found.extend(["Cargo.toml", "Cargo.lock"].map(|name| workspace_root.join(name)));
        Ok(found)
    }
}

async fn compiled(job: &Job<'_>, target: &Target) -> Result<Layer> {
    let (program, triple) = tokio::join!(Program::find(job), triple(job, target));
    let (program, triple) = (program?, triple?);
    job.step(format!("Compiling for {}", target.platform));
    let build = program.compile(job, &["--release", "--target", &triple], HOME.as_ref())?;
    let build = build.arg("-Ctarget-feature=+crt-static");
    let build = build.args((!is_this_machine(&target.platform)).then_some("-Clinker=rust-lld"));

    let _lock = job.cache.lock(&Key::of_path("cargo", &program.target_directory)).await?;
    match build.run("cargo rustc").await {
        Err(Error::ToolFailed { output, .. }) if output.contains("failed to find tool") && triple.contains("musl") => {
            return Err(target.unsupported(format!("a dependency needs a C compiler for {triple}")));
        }
        outcome => outcome?,
    }
    let built = program.target_directory.join(&triple).join("release").join(&program.name);
    let elf = Elf::open(&built)?.filter(|elf| elf.is_for(&target.platform));
    if elf.ok_or_else(|| target.unsupported("cargo made a program for another"))?.needs_libraries()? {
        return Err(Error::project(
            format!("{} needs shared libraries, and its image has none", program.name),
            "link them statically, as a crate's `vendored` feature does, or use `--builder dockerfile`",
        ));
    }
    let out = job.cache.scratch_dir()?;
    fs_err::copy(built, out.path().join(binary::NAME))?;
    binary::layer(job, out.path()).await
}

/// musl if the toolchain has it, since that links anywhere. glibc needs this machine's own linker and archives.
async fn triple(job: &Job<'_>, target: &Target) -> Result<String> {
    let musl = musl_triple(&target.platform).ok_or_else(|| target.unsupported("Rust has no static target for it"))?;
    let sysroot = job.tool(&job.require("rustc", INSTALL)?).arg("--print=sysroot").output("rustc --print").await?;
    let installed = Path::new(sysroot.trim_end()).join("lib/rustlib");
    let glibc = is_this_machine(&target.platform).then(|| musl.replace("musl", "gnu"));
    let found = [musl.to_owned()].into_iter().chain(glibc).find(|triple| installed.join(triple).is_dir());
    found.ok_or_else(|| target.unsupported(format!("it needs `rustup target add {musl}`")))
}

fn musl_triple(platform: &Platform) -> Option<&'static str> {
    Some(match (platform.arch.as_str(), platform.variant.as_deref()) {
        ("amd64", _) => "x86_64-unknown-linux-musl",
        ("arm64", _) => "aarch64-unknown-linux-musl",
        ("arm", None | Some("v7")) => "armv7-unknown-linux-musleabihf",
        ("arm", Some("v6")) => "arm-unknown-linux-musleabihf",
        ("386", _) => "i686-unknown-linux-musl",
        ("ppc64le", _) => "powerpc64le-unknown-linux-musl",
        ("riscv64", _) => "riscv64gc-unknown-linux-musl",
        _ => return None,
    })
}

/// The binary target that serves the function.
struct Program {
    name: String,
    target_directory: PathBuf,
    is_locked: bool,
}

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    target_directory: PathBuf,
    workspace_root: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    default_run: Option<String>,
    targets: Vec<CargoTarget>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct CargoTarget {
    name: String,
    kind: Vec<String>,
}

impl Program {
    async fn find(job: &Job<'_>) -> Result<Self> {
        let manifest = job.root.join("Cargo.toml");
        let refuse = |problem: &str, fix| Error::project(format!("{} {problem}", manifest.display()), fix);
        if !manifest.exists() {
            return Err(refuse("does not exist", "run `cargo init` there"));
        }
        let metadata = metadata(job).await?;
        let package = metadata.packages.into_iter().find(|package| package.manifest_path == manifest);
        let package = package.ok_or_else(|| refuse("has no package", "move func.yaml into the member that serves"))?;
        let binaries: Vec<_> = package.targets.iter().filter(|target| target.kind == ["bin"]).collect();
        let name = match (package.default_run, &binaries[..]) {
            (Some(name), _) => name,
            (None, [only]) => only.name.clone(),
            (None, []) => return Err(refuse("has no binary", "add src/main.rs, which must serve HTTP on port 8080")),
            (None, _) => return Err(refuse("has several binaries", "name one as `default-run` under [package]")),
        };
        let is_locked = metadata.workspace_root.join("Cargo.lock").exists();
        Ok(Self { name, target_directory: metadata.target_directory, is_locked })
    }

    /// The binary calls the function's folder `home`. Further arguments are rustc's, for the last crate alone, so they
    /// replace none of the user's.
    fn compile(&self, job: &Job<'_>, options: &[&str], home: &Path) -> Result<Tool> {
        let cargo = cargo(job)?.args(["rustc", "--bin", &self.name]).args(self.is_locked.then_some("--locked"));
        // Cargo takes projects of one name that share a target folder for the same, unless their flags differ.
        Ok(cargo.args(options).arg("--").arg(format!("--remap-path-prefix={}={}", job.root.display(), home.display())))
    }
}

async fn metadata(job: &Job<'_>) -> Result<Metadata> {
    cargo(job)?.args(["metadata", "--no-deps", "--format-version=1"]).json("cargo metadata").await
}

fn cargo(job: &Job<'_>) -> Result<Tool> {
    Ok(job.tool(&job.require("cargo", INSTALL)?).args(job.is_offline().then_some("--offline")))
}
