//! The flags of builds on the cluster, which `deploy` and `config git set` share.

use std::env;

use clap::Args;
use func_client::{Override, Overrides, PipelineOptions};

use super::{filled, given};
use crate::failure::Failure;

pub(crate) const HEADING: &str = "Building on the cluster";

#[derive(Debug, Args)]
pub(crate) struct PipelineFlags {
    /// The repository to build from, as URL or URL#REVISION
    #[arg(short, long, value_name = "URL", help_heading = HEADING)]
    git_url: Option<String>,
    /// Its branch, tag or commit
    #[arg(short = 't', long, value_name = "REVISION", help_heading = HEADING)]
    git_branch: Option<Override<String>>,
    /// The function's folder in it
    #[arg(short = 'd', long, value_name = "DIR", help_heading = HEADING)]
    git_dir: Option<Override<String>>,
    /// The size of the volume for source and cache, when it is first made [default: 2Gi]
    #[arg(long, value_name = "SIZE", help_heading = HEADING)]
    pvc_size: Option<Override<String>>,
    /// The storage class of that volume
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    remote_storage_class: Option<Override<String>>,
    /// The ServiceAccount that the pipeline runs as [default: one that func makes; on OpenShift, Tekton's]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    pipeline_account: Option<String>,
    #[command(flatten)]
    git_image: GitImage,
}

/// The `--git-image` flag.
#[derive(Debug, Args)]
pub(crate) struct GitImage {
    /// The image, with git and sh, that fetches the repository [default: alpine/git]
    #[arg(long, value_name = "IMAGE", help_heading = HEADING)]
    pub(crate) git_image: Option<String>,
}

impl PipelineFlags {
    pub(crate) const GIT: [&str; 3] = ["git_url", "git_branch", "git_dir"];

    /// `others` with these flags' settings added.
    pub(crate) fn overrides(&self, others: Overrides) -> Result<Overrides, Failure> {
        let parsed = |text: &str| text.parse().unwrap_or_default();
        let (git_url, git_revision) =
            match self.git_url.as_deref().map(|url| url.split('#').collect::<Vec<_>>()).as_deref() {
                None => (Override::Keep, given(&self.git_branch)),
                Some([url]) => (parsed(url), given(&self.git_branch)),
                Some([url, revision]) if self.git_branch.is_none() => (parsed(url), parsed(revision)),
                Some(_) => {
                    return Err(Failure::usage("more than one revision is given")
                        .with_hint("write URL#REVISION, or use --git-branch"));
                }
            };
        Ok(Overrides {
            git_url,
            git_revision,
            git_dir: given(&self.git_dir),
            pvc_size: given(&self.pvc_size),
            remote_storage_class: given(&self.remote_storage_class),
            ..others
        })
    }

    pub(crate) fn options(&self) -> PipelineOptions {
        let program = env::current_exe().and_then(fs_err::canonicalize);
        PipelineOptions {
            util_binary: program.ok().map(|program| program.with_file_name("func-util")),
            account: filled(&self.pipeline_account),
            git_image: filled(&self.git_image.git_image),
            ..PipelineOptions::default()
        }
    }
}
