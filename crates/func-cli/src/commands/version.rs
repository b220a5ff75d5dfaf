use std::collections::BTreeMap;

use clap::Args;
use func_model::RUNTIMES;
use serde::Serialize;

use crate::{
    conventions,
    failure::Failure,
    output::{Output, Report},
    session::Session,
};

pub(super) const VERSION: &str = concat!("v", env!("CARGO_PKG_VERSION"));

/// Print the version of func
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func version
  func version --verbose     # with the libraries that serve functions
  func version -o json")]
pub(crate) struct Version {
    #[command(flatten)]
    output: Output,
}

impl Version {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let libraries = |runtime| {
            let version = func_client::middleware_version(runtime)?;
            Some((runtime, [("cloudevent", version), ("http", version)].into()))
        };
        let middleware_versions = RUNTIMES.into_iter().filter_map(libraries).collect();
        let release = Release {
            version: VERSION,
            socat_image: tunnel_image(),
            tar_image: named_utils_image(),
            middleware_versions,
            is_verbose: session.printer.is_verbose(),
        };
        session.printer.report(self.output.format, &release)
    }
}

pub(super) fn named_utils_image() -> Option<String> {
    conventions::variable("utils-image")?.into_string().ok()
}

pub(super) fn tunnel_image() -> String {
    named_utils_image().unwrap_or_else(|| func_client::DEFAULT_UTILS_IMAGE.into())
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Release {
    version: &'static str,
    socat_image: String,
    /// With none named, each upload uses the image that is made for its pipeline.
    #[serde(skip_serializing_if = "Option::is_none")]
    tar_image: Option<String>,
    /// The version of the library that serves a function, by runtime and kind of request.
    middleware_versions: BTreeMap<&'static str, BTreeMap<&'static str, &'static str>>,
    #[serde(skip)]
    is_verbose: bool,
}

impl Report for Release {
    fn human(&self) -> Vec<String> {
        if !self.is_verbose {
            return self.plain();
        }
        let Self { version, socat_image, .. } = self;
        let head = format!("Version: {version}\nSocatImage: {socat_image}\nMiddleware Versions:");
        let libraries =
            self.middleware_versions.iter().map(|(runtime, kinds)| format!("  {runtime}: {}", kinds["http"]));
        std::iter::once(head).chain(libraries).collect()
    }

    fn plain(&self) -> Vec<String> {
        vec![self.version.to_owned()]
    }
}
