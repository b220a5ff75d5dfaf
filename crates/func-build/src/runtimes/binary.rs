//! The image of a compiled language: a static binary beside the function's files, with no base.

use std::path::Path;

use super::Contents;
use crate::{
    Result,
    job::Job,
    layer::{HOME, Layer},
};

/// The binary's name in the folder that [`layer`] is given.
pub(super) const NAME: &str = "f";

pub(super) async fn layer(job: &Job<'_>, dir: &Path) -> Result<Layer> {
    job.pack_dir("binary", dir, &format!("{HOME}/.func")).await
}

pub(super) fn contents(certificates: Layer, source: Vec<Layer>, binary: Layer) -> Contents {
    Contents {
        layers: [certificates].into_iter().chain(source).chain([binary]).collect(),
        command: vec![format!("{HOME}/.func/{NAME}")],
        env: Vec::new(),
    }
}
