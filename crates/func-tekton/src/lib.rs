//! Builds and deploys functions on the cluster, with Tekton and Pipelines-as-Code.
//!
//! A [`Pipeline`] describes one function's build. [`Tekton`] checks for it, provides what it needs, and runs it.
//! The steps call `func-util`, so nothing here decides how a function is gated, built or deployed.

mod account;
pub mod archive;
mod follow;
mod objects;
mod pac;
mod pipeline;
mod remove;
mod task;
mod upload;

use std::fmt;

pub use account::role;
use func_deployers::{Cluster, Deployers, Id, Kind, Object, Result};
use func_model::Events;
pub use objects::Secrets;
pub use pac::{Forge, Hook, Provider, RunFile};
pub use pipeline::{Pipeline, Source};
pub use task::{DIGEST_FILE, GIT_IMAGE, Task, UtilImage, toolchain_image};
pub use upload::RECEIVE;

const PIPELINE_RUN: Kind = Kind::new("tekton.dev/v1", "PipelineRun", "pipelineruns");

/// One function's pipelines in one namespace.
#[derive(Clone)]
pub struct Tekton {
    /// The cluster, how to start pods on it, and the token that cancels a run.
    pub deployers: Deployers,
    /// The function's namespace.
    pub namespace: String,
    /// The function's name.
    pub function: String,
    /// Where progress goes.
    pub events: Events<Event>,
}

/// Progress of a build on the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The source is on its way.
    Uploading,
    /// This run was created.
    Started(Id),
    /// A step wrote a line.
    Output {
        /// The step's name.
        step: String,
        /// The line.
        line: String,
    },
    /// Something happened to an object.
    Cluster(func_deployers::Event),
}

impl fmt::Display for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uploading => formatter.write_str("Uploading the source"),
            Self::Started(run) => write!(formatter, "Started {run}"),
            Self::Output { step, line } => write!(formatter, "[{step}] {line}"),
            Self::Cluster(event) => event.fmt(formatter),
        }
    }
}

impl Tekton {
    fn cluster(&self) -> &Cluster {
        self.deployers.cluster()
    }

    fn report(&self, event: func_deployers::Event) {
        self.events.emit(Event::Cluster(event));
    }

    /// There, the cluster gives out user ids, and has an account for pipelines in each namespace.
    async fn is_openshift(&self) -> Result<bool> {
        self.cluster().serves(&Kind::SECURITY_CONSTRAINTS).await
    }
}

fn is_finished(run: &Object) -> bool {
    run.condition("Succeeded").is_some_and(|condition| condition["status"] != "Unknown")
}
