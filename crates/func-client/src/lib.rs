//! The workflows of func: create, build, deploy, invoke and delete.
//!
//! A [`Client`] wires the other crates together. It never prints, prompts or exits: progress arrives as [`Event`]s,
//! and each [`Error`] has a stable code and a next step. `examples/deploy.rs` is a whole program.
//!
//! A deploy flows one way, and other workflows share its first steps:
//! [`Client::resolve`], [`Client::target`], [`Client::gate`], then build, push, roll out and save.

mod archive;
mod build;
mod client;
mod create;
mod delete;
mod deploy;
mod diff;
mod doctor;
mod error;
mod event;
mod export;
mod exposure;
mod image;
mod inspect;
mod invoke;
mod monorepo;
mod openshift;
mod overrides;
pub mod platform;
mod redeploy;
mod registry;
mod remote;
mod renamed;
mod request;
mod run;
mod site;
mod target;
mod validate;
mod variables;

pub use build::{BuildRequest, Built};
pub use client::{Client, ClientOptions, Extension};
pub use create::create;
pub use delete::Deleted;
pub use deploy::{BuildPolicy, DeployRequest, Deployment};
pub use diff::{Action, Change};
pub use doctor::{Check, Subject, Verdict};
pub use error::Error;
pub use event::Event;
pub use export::ExportRequest;
pub use exposure::{EntryChange, ExposureOverrides};
pub use func_build::containers::{builder_image, middleware_version};
pub use func_build::{BuildOptions, Cache, CacheUsage, Credential, Direction, Event as BuildEvent, RegistryOptions};
pub use func_build::{
    Error as BuildError,
    local::Line,
    templates::{Catalog, Repositories},
};
pub use func_deployers::{
    Cluster, ConnectOptions, DEFAULT_UTILS_IMAGE, Deployers, Description, Event as ClusterEvent, LogLine, LogOptions,
    Outcome, Rendered, Summary, Url,
};
pub use func_tekton::{Hook, Provider};
pub use inspect::{Locator, Provenance, Scope};
pub use invoke::Instance;
pub use monorepo::find_functions;
pub use overrides::{EnvChange, Override, Overrides};
pub use remote::{GitLink, GitRequest, PipelineOptions, UtilBinary, Workflow};
pub use request::{Answer, Message};
pub use reqwest::{Method, header::HeaderMap};
pub use run::{Activity, RunRequest};
pub use site::BuildSite;
pub use target::Target;
pub use validate::{validate, validate_all_environments};

/// The result of a workflow.
pub type Result<T, E = Error> = std::result::Result<T, E>;
