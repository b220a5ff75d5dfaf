//! Finds the cluster that the user means.

use std::{path::PathBuf, sync::Arc};

use func_model::root_cause;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};

use super::{Cluster, transport};
use crate::{Error, Result};

/// Which cluster to use. By default, kubectl's.
#[derive(Clone, Debug, Default)]
pub struct ConnectOptions {
    /// A kubeconfig to read instead of `KUBECONFIG` and `~/.kube/config`.
    pub kubeconfig: Option<PathBuf>,
    /// A context to use instead of the current one.
    pub context: Option<String>,
}

impl Cluster {
    /// Reads the kubeconfig or, inside a pod that has none, the pod's account. Makes no request.
    pub async fn connect(options: &ConnectOptions) -> Result<Self> {
        let (config, context) = match from_kubeconfig(options).await {
            Ok((config, context)) => (config, Some(context)),
            Err(missing @ Error::NoKubeconfig(_)) if options.kubeconfig.is_none() && options.context.is_none() => {
                (kube::Config::incluster().map_err(|_| missing)?, None)
            }
            Err(error) => return Err(error),
        };
        Self::with_config(config, context)
    }

    /// The cluster as this pod's account, whatever a kubeconfig says. `None` outside a pod, or in one with no token.
    pub fn of_pod() -> Result<Option<Self>> {
        kube::Config::incluster().ok().map(|config| Self::with_config(config, None)).transpose()
    }

    fn with_config(mut config: kube::Config, context: Option<String>) -> Result<Self> {
        // kube's own retries go on for minutes.
        config.default_retry = false;
        let server = config.cluster_url.to_string();
        let description = match &context {
            Some(context) => format!("the cluster at {} (context `{context}`)", server.trim_end_matches('/')),
            None => format!("the cluster at {}", server.trim_end_matches('/')),
        };
        // Fails only if the program has chosen a provider already.
        #[expect(deprecated, reason = "ring is the provider that kube uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = transport::client(config.clone()).map_err(|error| match error {
            kube::Error::Auth(cause) => Error::Unauthorized { cluster: description.clone(), cause: cause.to_string() },
            _ => Error::BadKubeconfig(root_cause(&error)),
        })?;
        Ok(Self {
            description: description.into(),
            config: Some(Arc::new(config)),
            inside: context.is_none(),
            context: context.map(Into::into),
            ..Self::new(client)
        })
    }
}

async fn from_kubeconfig(options: &ConnectOptions) -> Result<(kube::Config, String)> {
    let kubeconfig =
        options.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from).map_err(unusable)?;
    let known: Vec<&str> = kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
    let context = options.context.clone().or_else(|| kubeconfig.current_context.clone()).unwrap_or_default();
    if !known.contains(&context.as_str()) {
        return Err(match (context.as_str(), known.join(", ").as_str()) {
            (_, "") => Error::NoKubeconfig("the kubeconfig has no contexts".to_owned()),
            ("", known) => Error::BadKubeconfig(format!("no context is current; it has {known}")),
            (_, known) => Error::BadKubeconfig(format!("it has no context `{context}`, only {known}")),
        });
    }
    let choice = KubeConfigOptions { context: Some(context.clone()), ..KubeConfigOptions::default() };
    Ok((kube::Config::from_custom_kubeconfig(kubeconfig, &choice).await.map_err(unusable)?, context))
}

fn unusable(error: KubeconfigError) -> Error {
    match error {
        KubeconfigError::ReadConfig(cause, path) if cause.kind() == std::io::ErrorKind::NotFound => {
            Error::NoKubeconfig(format!("{} does not exist", path.display()))
        }
        KubeconfigError::FindPath => Error::NoKubeconfig("there is no home folder to hold a kubeconfig".to_owned()),
        // Later lines of a parse error quote the file, tokens included.
        _ => Error::BadKubeconfig(error.to_string().lines().next().unwrap_or_default().to_owned()),
    }
}
