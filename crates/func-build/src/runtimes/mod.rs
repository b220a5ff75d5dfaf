//! The languages that the host builder knows. Each says what goes into an image; none caches, packs or pushes itself.

mod binary;
mod bytes;
mod certificates;
mod dependencies;
mod elf;
mod folder;
pub(crate) mod go;
mod java;
mod node;
pub(crate) mod python;
mod rust;

use std::path::PathBuf;

use async_trait::async_trait;
pub(crate) use folder::Folder;
use func_model::Platform;

use crate::{Error, Result, base::Base, job::Job, layer::Layer};

const RUNTIMES: &[(&str, &dyn Language)] = &[
    ("go", &go::Go),
    ("node", &node::Node),
    ("nodejs", &node::Node),
    ("python", &python::Python),
    ("quarkus", &java::Framework::Quarkus),
    ("rust", &rust::Rust),
    ("springboot", &java::Framework::SpringBoot),
    ("typescript", &node::Node),
];

/// What an image is made of.
#[async_trait]
pub(crate) trait Runtime: Sync {
    /// The version of the library that serves the function.
    fn middleware_version(&self) -> Option<&'static str> {
        None
    }

    /// The image to build on unless `build.baseImage` names one; `None` for none at all. Called first in every
    /// build, so this is also where to refuse a project before anything is fetched.
    async fn default_base(&self, job: &Job<'_>) -> Result<Option<String>>;

    /// One platform's part of the image. Platforms run at the same time, and on every build: slow work belongs in
    /// [`Job::cached`]. [`Error::Platform`] drops a default platform, and fails the build for a chosen one.
    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents>;
}

/// A runtime whose functions have source, and can be run on this machine.
#[async_trait]
pub(crate) trait Language: Runtime {
    /// `.funcignore` patterns for this language's build outputs.
    fn ignored(&self) -> &'static [&'static str] {
        &[]
    }

    /// Patterns for the build outputs that belong in the image. A change in them is no edit.
    fn generated(&self) -> &'static [&'static str] {
        &[]
    }

    /// The variables for a local run's host and port, if it does not read `LISTEN_ADDRESS`.
    fn listens_by(&self) -> Option<[&'static str; 2]> {
        None
    }

    /// The programs that a build would run, each with its version. Fails if one is missing.
    async fn toolchain(&self, job: &Job<'_>) -> Result<Vec<String>>;

    /// Installs and compiles for this machine.
    async fn local(&self, job: &Job<'_>) -> Result<Start>;

    /// The folders and files that the project's manifests lead to, such as the members of a workspace that it uses.
    async fn neighbours(&self, _job: &Job<'_>) -> Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }
}

pub(crate) struct Target {
    pub platform: Platform,
    pub base: Option<Base>,
}

impl Target {
    pub(crate) fn unsupported(&self, reason: impl Into<String>) -> Error {
        Error::Platform { platform: self.platform.clone(), reason: reason.into() }
    }
}

pub(crate) struct Contents {
    /// On top of the base's, the least likely to change first.
    pub layers: Vec<Layer>,
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
}

/// How a function's process is started, in its folder.
pub(crate) struct Start {
    pub command: Vec<String>,
    pub env: Vec<(String, String)>,
}

pub(crate) fn find(name: &str) -> Result<&'static dyn Language> {
    let found = RUNTIMES.iter().find(|(known, _)| *known == name).map(|(_, runtime)| *runtime);
    found.ok_or_else(|| Error::UnknownRuntime {
        runtime: name.into(),
        known: RUNTIMES.iter().map(|(known, _)| *known).collect(),
    })
}

/// [`Language::ignored`], or nothing for a runtime that only another builder knows.
pub(crate) fn ignored(name: &str) -> &'static [&'static str] {
    find(name).map_or(&[], Language::ignored)
}
