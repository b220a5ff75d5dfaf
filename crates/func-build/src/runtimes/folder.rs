//! No language at all: files that are ready to run.

use async_trait::async_trait;

use super::{Contents, Runtime, Target, certificates};
use crate::{Result, job::Job};

pub(crate) struct Folder {
    pub command: Vec<String>,
}

#[async_trait]
impl Runtime for Folder {
    async fn default_base(&self, _: &Job<'_>) -> Result<Option<String>> {
        Ok(None)
    }

    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents> {
        let (certificates, files) =
            tokio::try_join!(certificates::layer(job, target), job.pack_dir("files", &job.root, "/"))?;
        let command = self.command.clone();
        Ok(Contents { layers: vec![certificates, files], command, env: Vec::new() })
    }
}
