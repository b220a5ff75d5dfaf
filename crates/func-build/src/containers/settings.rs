//! Builder images and variables, as Go func has them. Builds on a cluster use the same.

use std::{collections::BTreeMap, path::Path};

use func_model::{Builder as Kind, Function};

use super::{SCAFFOLD_FOLDER, scaffold::is_parliament};
use crate::{Error, Result, runtimes};

/// Who may see registry logins and run as root in a build.
const TRUSTED: [&str; 6] = [
    "docker.io/heroku/",
    "docker.io/paketobuildpacks/",
    "gcr.io/buildpacks/",
    "gcr.io/paketo-buildpacks/",
    "ghcr.io/knative/",
    "quay.io/boson/",
];

/// The image that `pack` or `s2i` builds the function in `root` with: that of `build.builderImages`, or the default.
pub fn builder_image(root: &Path, function: &Function, kind: Kind) -> Result<String> {
    if let Some(image) = function.build.builder_images.get(kind.as_str()) {
        return Ok(image.clone());
    }
    let pack = |size| format!("ghcr.io/knative/builder-jammy-{size}:v2");
    let s2i = |name| format!("registry.access.redhat.com/ubi8/{name}");
    Ok(match (kind, function.runtime.as_str()) {
        (Kind::Pack, "go" | "quarkus") => pack("tiny"),
        (Kind::Pack, "node" | "nodejs" | "python" | "rust" | "springboot" | "typescript") => pack("base"),
        (Kind::S2i, "go") => s2i("go-toolset"),
        (Kind::S2i, "node" | "nodejs" | "typescript") => s2i("nodejs-20-minimal"),
        (Kind::S2i, "python") => s2i(if is_parliament(root, function) { "python-39" } else { "python-311" }),
        (Kind::S2i, "quarkus") => s2i("openjdk-21"),
        (_, runtime) => {
            return Err(Error::project(
                format!("the {kind} builder has no default image for `{runtime}` functions"),
                format!("name one as `build.builderImages.{kind}` in func.yaml, or use `--builder host`"),
            ));
        }
    })
}

/// What `pack` or `s2i` is given beside `build.buildEnvs`, which take precedence.
pub fn build_variables(root: &Path, function: &Function, kind: Kind) -> BTreeMap<String, String> {
    let is_pack = kind == Kind::Pack;
    let address = (if is_pack { "BPE_DEFAULT_LISTEN_ADDRESS" } else { "LISTEN_ADDRESS" }, "[::]:8080");
    let own = match function.runtime.as_str() {
        "python" if is_parliament(root, function) => Some(("PIP_CONSTRAINT", "constraints.txt")),
        "python" if is_pack => Some(("BP_PROCFILE_DEFAULT_PROCESS", "python -m service.main")),
        "go" if is_pack => Some(("BP_GO_WORKDIR", SCAFFOLD_FOLDER)),
        _ => None,
    };
    [address].into_iter().chain(own).map(|(name, value)| (name.into(), value.into())).collect()
}

/// The value of an image's `middleware-version` label: that of the library in func's scaffolding or template.
pub fn middleware_version(runtime: &str) -> Option<&'static str> {
    runtimes::find(runtime).ok()?.middleware_version()
}

pub(super) fn is_trusted(builder: &str) -> bool {
    let registry = builder.split_once('/').map_or("", |(registry, _)| registry);
    let host = registry.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(registry, |it| it.0);
    matches!(host, "localhost" | "127.0.0.1" | "[::1]") || TRUSTED.iter().any(|prefix| builder.starts_with(prefix))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_resembles_a_trusted_one_is_not_trusted() {
        for builder in ["ghcr.io/knative/builder:v2", "localhost:5000/b", "[::1]/b"] {
            assert!(is_trusted(builder), "{builder}");
        }
        for builder in ["ghcr.io/knative-x/b", "localhost.example.com/b", "localhost", "example.com/ghcr.io/knative/b"]
        {
            assert!(!is_trusted(builder), "{builder}");
        }
    }
}
