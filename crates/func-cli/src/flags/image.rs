//! The flags that say how an image is built and where it goes.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use clap_complete::ArgValueCandidates;
use func_client::{ClientOptions, Credential, Override, Overrides};
use func_model::{Builder, Platform};

use super::{choice, explained, filled, given};
use crate::{candidates, failure::Failure, session::Session};

#[derive(Debug, Args)]
pub(crate) struct ImageFlags {
    /// Where to push, as [HOST/]NAMESPACE. The image is REGISTRY/NAME:latest
    #[arg(short, long)]
    registry: Option<Override<String>>,
    /// The image's full name, in place of --registry
    #[arg(short, long)]
    image: Option<Override<String>>,
    /// What builds the image [default: host, which needs no container engine]
    #[arg(short, long, value_parser = choice::<Override<Builder>, _>(Builder::ALL))]
    builder: Option<Override<Builder>>,
    /// The platforms to build for, as OS/ARCH, separated by commas [default: linux/amd64,linux/arm64]
    #[arg(long, value_delimiter = ',', value_parser = explained::<Override<Platform>>)]
    #[arg(add = ArgValueCandidates::new(|| candidates::of(["linux/amd64", "linux/arm64"])))]
    platform: Option<Vec<Override<Platform>>>,
    /// The image that the host builder builds upon
    #[arg(long, value_name = "IMAGE")]
    base_image: Option<Override<String>>,
    /// The image of the pack or s2i builder, or the host builder's toolchain on the cluster
    #[arg(long, value_name = "IMAGE")]
    builder_image: Option<Override<String>>,
    /// Go func's flag for dating images made by pack
    #[arg(long, hide = true)]
    build_timestamp: bool,
    /// A registry to fetch default base images from, in place of Docker Hub
    #[arg(long, value_name = "HOST", help_heading = REGISTRY)]
    base_mirror: Option<String>,
    /// Take base images and packages from the caches alone
    #[arg(long, conflicts_with = "refresh")]
    offline: bool,
    /// Look up the base image's tag and resolve dependencies again, whatever the cache holds
    #[arg(long)]
    refresh: bool,
    /// A PEM file of certificate authorities to trust, beside the system's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = REGISTRY)]
    registry_ca: Option<PathBuf>,
    /// Do not verify the registry's certificate, and allow plain HTTP
    #[arg(long, help_heading = REGISTRY)]
    registry_insecure: Option<bool>,
    /// A file of logins to try before Docker's and Podman's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = REGISTRY)]
    registry_authfile: Option<PathBuf>,
    /// The user to push as, with --password
    #[arg(long, help_heading = REGISTRY)]
    username: Option<String>,
    /// That user's password. FUNC_PASSWORD keeps it out of the list of processes
    #[arg(long, allow_hyphen_values = true, help_heading = REGISTRY)]
    password: Option<String>,
    /// A bearer token to push with. FUNC_TOKEN keeps it out of the list of processes
    #[arg(long, allow_hyphen_values = true, help_heading = REGISTRY)]
    token: Option<String>,
    #[command(flatten)]
    utils: UtilsImage,
}

const REGISTRY: &str = "Registry access";

impl ImageFlags {
    pub(crate) fn is_image_unset(&self) -> bool {
        self.image.is_none()
    }

    pub(crate) fn overrides(&self, session: &Session) -> Result<Overrides, Failure> {
        let (registry, mut image) = (given(&self.registry), given(&self.image));
        if session.is_flag("registry") && matches!((&registry, &image), (Override::Set(_), Override::Set(_))) {
            if session.is_flag("image") {
                return Err(Failure::usage("--registry and --image both name the image")
                    .with_hint("give --registry to have it named after the function, or --image to name it in full"));
            }
            image = Override::Keep;
        }
        if self.build_timestamp {
            session
                .printer
                .warning("--build-timestamp has no effect: images carry no date, so that they are reproducible");
        }
        Ok(Overrides {
            registry,
            image,
            registry_insecure: self.registry_insecure,
            builder: given(&self.builder),
            base_image: given(&self.base_image),
            builder_image: given(&self.builder_image),
            platforms: self.platform.clone().map(|list| list.into_iter().filter_map(Override::value).collect()),
            ..Overrides::default()
        })
    }

    pub(crate) fn client_options(&self, session: &Session) -> Result<ClientOptions, Failure> {
        let credential = match (filled(&self.username), filled(&self.password), filled(&self.token)) {
            (None, None, None) => None,
            (Some(username), Some(password), None) => Some(Credential::Password { username, password }),
            (None, None, Some(token)) => Some(Credential::Token(token)),
            _ => {
                return Err(Failure::usage("a registry login is a user with a password, or a token").with_hint(
                    "give both --username and --password, or only --token; FUNC_USERNAME, FUNC_PASSWORD and FUNC_TOKEN count too",
                ));
            }
        };
        let mut options = ClientOptions { credential, ..self.utils.client_options(session) };
        if let Some(file) = &self.registry_authfile {
            // The library skips a missing file, but this one was asked for by name.
            fs_err::metadata(file)?;
            options.registries.auth_files.insert(0, file.clone());
        }
        options.registries.ca_files.extend(self.registry_ca.clone());
        options.registries.offline = self.offline;
        options.build.refresh = self.refresh;
        options.build.base_mirror = filled(&self.base_mirror);
        Ok(options)
    }
}

/// The `--utils-image` flag.
#[derive(Debug, Args)]
pub(crate) struct UtilsImage {
    /// The func-util image: for pipelines, and for a pod that carries connections where a port-forward is not allowed
    #[arg(long, value_name = "IMAGE")]
    utils_image: Option<String>,
}

impl UtilsImage {
    pub(crate) fn client_options(&self, session: &Session) -> ClientOptions {
        ClientOptions { utils_image: filled(&self.utils_image), ..session.client_options() }
    }
}
