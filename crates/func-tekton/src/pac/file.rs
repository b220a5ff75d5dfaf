//! The PipelineRun that Pipelines-as-Code reads from the repository.

use std::{
    io,
    path::{Path, PathBuf},
};

use func_deployers::{Error, Result, names};
use serde_json::json;

use crate::{Pipeline, Tekton, UtilImage, remove::RUNS_KEPT};

/// The first line of every file that func may replace or remove.
const MARK: &str = "# Written by `func config git set`, which replaces this file.";

/// The file of one function in one namespace.
#[derive(Clone, Debug)]
pub struct RunFile {
    name: String,
    path: PathBuf,
}

impl RunFile {
    /// Pipelines-as-Code reads only the `.tekton` at the `top` of a repository.
    pub fn new(top: &Path, function: &str, environment: Option<&str>) -> Self {
        let name = [Some("func"), Some(function), environment].into_iter().flatten().collect::<Vec<_>>().join(".");
        Self { path: top.join(".tekton").join(format!("{name}.yaml")), name }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses if someone else's file is in its place.
    pub fn check(&self) -> Result<()> {
        if !self.path.exists() || self.is_ours() {
            return Ok(());
        }
        let message = format!("{} exists, and func did not write it", self.path.display());
        Err(Error::refused("foreign_file", message, "rename or remove it"))
    }

    /// Writes what [`Tekton::run_on_push`] gave.
    pub fn write(&self, text: &str) -> io::Result<()> {
        self.path.parent().map_or(Ok(()), fs_err::create_dir_all)?;
        fs_err::write(&self.path, text)
    }

    /// Removes it if func wrote it, and its folder if that is then empty. Says whether it did.
    pub fn remove(&self) -> io::Result<bool> {
        if !self.is_ours() {
            return Ok(false);
        }
        fs_err::remove_file(&self.path)?;
        self.path.parent().map(fs_err::remove_dir);
        Ok(true)
    }

    fn is_ours(&self) -> bool {
        fs_err::read_to_string(&self.path).is_ok_and(|text| text.trim_start_matches('\u{feff}').starts_with(MARK))
    }
}

impl Tekton {
    /// The text of `file`: a run of `pipeline` for each push to its branch.
    pub async fn run_on_push(&self, pipeline: &Pipeline, util: &UtilImage, file: &RunFile) -> Result<String> {
        let branch = pipeline.function.build.git.revision();
        // A comma would start another branch.
        let branches = format!("[{}]", branch.replace(',', "&#44;"));
        let annotations = json!({
            "pipelinesascode.tekton.dev/on-event": "[push]",
            "pipelinesascode.tekton.dev/on-target-branch": branches,
            "pipelinesascode.tekton.dev/max-keep-runs": RUNS_KEPT.to_string(),
        });
        let name = names::hashed(&self.function, &file.name, names::LABEL_LIMIT - 16);
        let run = pipeline.run(util, self.is_openshift().await?)?;
        Ok(format!(
            "{MARK}\n{}",
            func_model::to_yaml(&run.with("metadata", json!({"name": name, "annotations": annotations})))
        ))
    }
}
