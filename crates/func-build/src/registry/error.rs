//! How talking to a registry fails, and which failures are worth another try.

use std::time::Duration;

use func_model::Diagnose;

use crate::{Error, Result};

/// A failure to read from or write to a registry.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "each variant's message says what it is")]
pub enum RegistryError {
    #[error("cannot reach the registry {registry}: {cause}")]
    Unreachable { registry: String, cause: String },
    #[error("no secure connection to the registry {registry}: {cause}")]
    Tls { registry: String, cause: String },
    #[error("the connection to the registry {registry} broke: {cause}")]
    Interrupted { registry: String, cause: String },
    #[error("the registry {registry} was silent for {waited:?}")]
    Silent { registry: String, waited: Duration },
    #[error("the base image {image} is not in the cache, and func is offline")]
    Offline { image: String },
    #[error("{registry} refused to let {who} {action} {repository}: {words}")]
    Denied { registry: String, repository: String, action: &'static str, who: String, words: String },
    #[error("{image} does not exist")]
    NotFound { image: String },
    #[error("the registry {registry} could not {action}: {words}")]
    Refused { registry: String, action: String, status: u16, words: String, retry_after: Option<Duration> },
    #[error("the registry {registry} {problem}")]
    Protocol { registry: String, problem: String },
    #[error("cannot use the certificates in {origin}: {cause}")]
    Certificate { origin: String, cause: String },
}

impl Diagnose for RegistryError {
    fn code(&self) -> &'static str {
        match self {
            Self::Unreachable { .. } | Self::Interrupted { .. } => "registry_unreachable",
            Self::Tls { .. } => "registry_tls",
            Self::Silent { .. } => "registry_timeout",
            Self::Offline { .. } => "offline",
            Self::Denied { .. } => "registry_denied",
            Self::NotFound { .. } => "image_not_found",
            Self::Refused { .. } => "registry_error",
            Self::Protocol { .. } => "registry_protocol",
            Self::Certificate { .. } => "invalid_certificate",
        }
    }

    fn hint(&self) -> Option<String> {
        const MIRROR: &str = "if it is a base image that is needed, `--base-mirror` takes it from another registry";
        let hub = func_model::ImageRef::DOCKER_HUB;
        Some(match self {
            Self::Unreachable { registry, .. } | Self::Silent { registry, .. } if registry == hub => {
                format!("check your network and HTTPS_PROXY; {MIRROR}")
            }
            Self::Unreachable { .. } | Self::Interrupted { .. } | Self::Silent { .. } => {
                "check the registry's name and port, that it is running, and your network and HTTPS_PROXY".into()
            }
            Self::Tls { registry, cause } if cause.contains("alert") && cause.contains("Certificate") => {
                format!("it wants a client certificate: put NAME.cert and NAME.key in ~/.docker/certs.d/{registry}")
            }
            Self::Tls { .. } => {
                "trust its authority with `--registry-ca FILE`, or pass `--registry-insecure` if it has no valid TLS"
                    .into()
            }
            Self::Offline { .. } => "run once without `--offline`".into(),
            Self::Denied { registry, .. } => format!(
                "check the repository's name, and log in with `docker login {0}` or `podman login {0}`, or pass \
                 `--username` and `--password`",
                registry.replace(hub, "docker.io")
            ),
            Self::NotFound { .. } => "check its name and tag".into(),
            Self::Refused { status: 429, .. } => format!("wait, or log in for a higher limit; {MIRROR}"),
            Self::Refused { status: 500.., .. } => "try again later, or see the registry's own log".into(),
            Self::Refused { .. } | Self::Protocol { .. } => {
                "check that the address is that of an OCI registry, and that the repository exists there".into()
            }
            Self::Certificate { .. } => "give a file of PEM certificates".into(),
        })
    }
}

/// Runs `attempt` until it succeeds, fails for good, or has failed four times.
pub(super) async fn retrying<T, F: Future<Output = Result<T>>>(attempt: impl Fn() -> F) -> Result<T> {
    const LONGEST_PAUSE: Duration = Duration::from_secs(10);
    for backoff in [200, 800, 2000].map(Duration::from_millis) {
        let pause = match attempt().await {
            Err(Error::Registry(RegistryError::Interrupted { .. })) => backoff,
            Err(Error::Registry(RegistryError::Refused {
                status: 408 | 429 | 500 | 502..=504, retry_after, ..
            })) if retry_after.is_none_or(|asked| asked <= LONGEST_PAUSE) => retry_after.unwrap_or(backoff),
            outcome => return outcome,
        };
        tokio::time::sleep(pause).await;
    }
    attempt().await
}
