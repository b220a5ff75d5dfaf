//! A function's module and the local ones that it uses, as `go.mod` and `go.work` describe them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use func_model::Digest;
use serde::{Deserialize, Serialize};

use super::{
    go,
    vendor::{self, Vendored},
};
use crate::{
    Error, Result,
    hash::Key,
    job::{Cached, Job},
    layer::Layer,
};

/// Of Go's settings, those that change what it compiles.
const SETTINGS: [&str; 5] = ["GOVERSION", "GOFLAGS", "GOEXPERIMENT", "GOFIPS140", "GOWORK"];

/// All that a binary is made from, but for `main` and the platform.
#[derive(Default, Serialize)]
pub(super) struct Modules {
    pub settings: BTreeMap<String, String>,
    /// The function's own module path.
    pub path: String,
    /// The `go` lines of every file read.
    pub go_versions: Vec<String>,
    pub godebug: Vec<Setting>,
    /// The function's own module and its fellows in a workspace.
    pub members: Vec<String>,
    /// By `module` or `module version`.
    pub replacements: BTreeMap<String, Replacement>,
    pub sums: String,
    pub vendored: Vec<Vendored>,
    /// The `go.work` that lists the function.
    #[serde(skip)]
    workspace: Option<PathBuf>,
}

#[derive(Serialize)]
pub(super) enum Replacement {
    /// As go.mod names it.
    Module(String),
    Folder {
        #[serde(skip)]
        dir: PathBuf,
        fingerprint: Digest,
    },
}

/// `go.mod` or `go.work`, as `go mod edit -json` and `go work edit -json` print it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct File {
    module: Module,
    go: Option<String>,
    #[serde(alias = "Godebug")]
    go_debug: Option<Vec<Setting>>,
    replace: Option<Vec<Replace>>,
    r#use: Option<Vec<Use>>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    path: String,
    version: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Setting {
    pub key: String,
    pub value: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Replace {
    old: Module,
    new: Module,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Use {
    disk_path: String,
}

impl Cached for File {
    fn layers(&self) -> &[Layer] {
        &[]
    }
}

impl Modules {
    pub(super) async fn read(job: &Job<'_>) -> Result<Self> {
        if !job.root.join("go.mod").exists() {
            let problem = format!("{} has no go.mod", job.root.display());
            return Err(Error::project(problem, "run `go mod init function` and `go mod tidy` there"));
        }
        let mut settings: BTreeMap<String, String> =
            go(job)?.args(["env", "-json"]).args(SETTINGS).json("go env").await?;
        settings.entry("GOFLAGS".into()).or_default();
        let workspace =
            settings.remove("GOWORK").filter(|file| !matches!(file.as_str(), "" | "off")).map(PathBuf::from);
        let mut modules = Self { settings, ..Self::default() };

        let mut dirs = vec![job.root.clone()];
        let mut work = None;
        if let Some((path, dir)) = workspace.as_deref().and_then(|path| Some((path, path.parent()?))) {
            let file = parse(job, "work", path).await?;
            let used = file.r#use.iter().flatten().map(|it| fs_err::canonicalize(dir.join(&it.disk_path)));
            let used = used.collect::<std::io::Result<Vec<_>>>()?;
            // A workspace above that does not list the function has no say in it.
            if used.contains(&job.root) {
                dirs.extend(used.into_iter().filter(|dir| *dir != job.root));
                work = Some((file, dir));
                modules.workspace = Some(path.into());
            }
        }
        // Later files win: other members, the function's own, the workspace's, and then the members themselves.
        let mut members = Vec::new();
        for dir in dirs.into_iter().rev() {
            let file = parse(job, "mod", &dir.join("go.mod")).await?;
            modules.path.clone_from(&file.module.path);
            members.push((file.module.path.clone(), dir.clone()));
            modules.take_in(job, file, &dir, "go.sum").await?;
        }
        if let Some((file, dir)) = work {
            modules.take_in(job, file, dir, "go.work.sum").await?;
        }
        for (path, dir) in members {
            modules.replacements.insert(path.clone(), Replacement::folder(job, &dir).await?);
            modules.members.push(path);
        }
        // As for Go itself, a workspace or `-mod=mod` sets the folder aside.
        if modules.workspace.is_none() && !modules.settings["GOFLAGS"].contains("-mod=mod") {
            modules.vendored = vendor::read(&job.root)?;
            for module in &modules.vendored {
                let replaced = format!("{} {}", module.path, module.version);
                modules.replacements.insert(replaced, Replacement::Module(module.folder()));
            }
        }
        Ok(modules)
    }

    /// The local modules' folders, and the workspace's file.
    pub(super) fn places(self) -> Vec<PathBuf> {
        let dirs = self.replacements.into_values().filter_map(|replacement| match replacement {
            Replacement::Folder { dir, .. } => Some(dir),
            Replacement::Module(_) => None,
        });
        dirs.chain(self.workspace).collect()
    }

    async fn take_in(&mut self, job: &Job<'_>, file: File, dir: &Path, sums: &str) -> Result<()> {
        self.go_versions.extend(file.go);
        self.godebug = file.go_debug.unwrap_or_default();
        self.sums += &(job.read(dir.join(sums))?.unwrap_or_default() + "\n");
        for Replace { old, new } in file.replace.into_iter().flatten() {
            let replacement = match new.version.as_str() {
                "" => Replacement::folder(job, &dir.join(new.path)).await?,
                version => Replacement::Module(format!("{} {version}", new.path)),
            };
            self.replacements.insert(format!("{} {}", old.path, old.version).trim_end().into(), replacement);
        }
        Ok(())
    }
}

impl Replacement {
    async fn folder(job: &Job<'_>, dir: &Path) -> Result<Self> {
        let dir = dir.canonicalize().map_err(|error| {
            let problem = format!("a module is replaced by {}: {error}", dir.display());
            Error::project(problem, "correct the `replace` line in go.mod or go.work")
        })?;
        Ok(Self::Folder { fingerprint: job.fingerprint(&dir).await?, dir })
    }
}

async fn parse(job: &Job<'_>, kind: &str, path: &Path) -> Result<File> {
    let name = format!("go {kind} edit");
    let parse = async { go(job)?.args([kind, "edit", "-json"]).arg(path).json(&name).await };
    job.cached(Key::new(&name, fs_err::read(path)?), parse).await
}
