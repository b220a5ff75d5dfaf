//! What can go wrong between a function and a cluster.

use std::time::Duration;

use func_model::{Diagnose, GoDuration, InvalidValue};

use crate::Id;

/// The result of talking to a cluster.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with a stable code and a next step (see [`Diagnose`]).
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message says what it and its fields are")]
pub enum Error {
    #[error("no Kubernetes cluster is configured: {0}")]
    NoKubeconfig(String),
    #[error("the kubeconfig cannot be used: {0}")]
    BadKubeconfig(String),
    #[error("cannot reach {cluster}: {cause}")]
    Unreachable { cluster: String, cause: String },
    #[error("{cluster} did not answer within {}", GoDuration(*waited))]
    Silent { cluster: String, waited: Duration },
    #[error("cannot log in to {cluster}: {cause}")]
    Unauthorized { cluster: String, cause: String },
    #[error("not allowed to {action}: {message}")]
    Forbidden { action: String, message: String },
    #[error("the cluster refused to {action}: {message}")]
    Api { status: u16, action: String, message: String },
    #[error("there is no function `{name}` in namespace `{namespace}`")]
    NotFound { name: String, namespace: String },
    #[error("{0} exists and does not belong to this function")]
    Foreign(Box<Id>),
    #[error("{subject} failed: {reason}{}", log_section(logs))]
    Failed { subject: Box<Id>, reason: String, logs: Vec<String> },
    #[error("{subject} was not ready within {}: {reason}{}", GoDuration(*waited), log_section(logs))]
    TimedOut { subject: Box<Id>, waited: Duration, reason: String, logs: Vec<String> },
    #[error("another deploy changed this function at the same time")]
    Superseded,
    #[error("interrupted")]
    Cancelled,
    #[error("{cause}\nUndoing this attempt failed too: {undo}")]
    RollbackFailed { cause: Box<Error>, undo: Box<Error> },
    /// A check found that the request cannot succeed. Deployers and exposers bring codes of their own.
    #[error("{message}")]
    Refused { code: &'static str, message: String, hint: String },
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
}

impl Error {
    /// A refusal with its stable `code`, its cause and the next step.
    pub fn refused(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Refused { code, message: message.into(), hint: hint.into() }
    }

    /// What a review of the account's rights has found, before any request was refused.
    pub(crate) fn not_granted(action: String) -> Self {
        Self::Forbidden { action, message: "no role of this account grants that".to_owned() }
    }

    /// Whether the account lacks a right.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Forbidden { .. })
    }

    /// Whether the API server answered with this HTTP status.
    pub fn has_status(&self, wanted: u16) -> bool {
        matches!(self, Self::Api { status, .. } if *status == wanted)
    }

    /// Whether the API server turned a write down, so that it certainly had no effect.
    pub(crate) fn is_rejection(&self) -> bool {
        matches!(self, Self::Forbidden { .. } | Self::Api { status: 400..500, .. })
    }
}

fn log_section(lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("\nLast log lines:\n  {}", lines.join("\n  ")) }
}

impl Diagnose for Error {
    fn code(&self) -> &'static str {
        match self {
            Self::NoKubeconfig(_) => "no_kubeconfig",
            Self::BadKubeconfig(_) => "bad_kubeconfig",
            Self::Unreachable { .. } => "cluster_unreachable",
            Self::Silent { .. } => "cluster_timeout",
            Self::Unauthorized { .. } => "cluster_unauthorized",
            Self::Forbidden { .. } => "forbidden",
            Self::Api { status: 409, .. } | Self::Superseded => "conflict",
            Self::Api { status: 400..500, .. } => "cluster_refused",
            Self::Api { .. } => "cluster_error",
            Self::NotFound { .. } => "function_not_found",
            Self::Foreign(_) => "foreign_object",
            Self::Failed { .. } => "rollout_failed",
            Self::TimedOut { .. } => "rollout_timeout",
            Self::Cancelled => "interrupted",
            Self::RollbackFailed { .. } => "rollback_failed",
            Self::Refused { code, .. } => code,
            Self::Invalid(invalid) => invalid.code(),
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoKubeconfig(_) => "log in to a cluster, or name its kubeconfig with --kubeconfig or KUBECONFIG",
            Self::BadKubeconfig(_) => "see `kubectl config get-contexts`, and choose one with --context",
            Self::Unreachable { .. } | Self::Silent { .. } => {
                "check that the cluster is up and that your network or VPN reaches it, or choose another with --context"
            }
            Self::Unauthorized { .. } => "log in to the cluster again",
            Self::Forbidden { .. } => {
                "check that the namespace exists and is yours (--namespace), or ask the cluster's admin for this right"
            }
            Self::Api { status: 409, .. } | Self::Superseded => "run the command again once the other one has ended",
            Self::Api { status: 400..500, .. } => "change the setting that the cluster names, or ask its admin",
            Self::Api { .. } => "run the command again; it goes on where this one stopped",
            Self::NotFound { .. } => "deploy it with `func deploy`, or look for it with `func list --all-namespaces`",
            Self::Foreign(_) => {
                "func never takes over what it did not make: rename the function, or remove that object"
            }
            Self::Failed { .. } => "fix the cause and deploy again; whatever was serving before still is",
            Self::TimedOut { .. } => "allow more time with --timeout, or look for the cause with `func logs`",
            Self::Cancelled => return None,
            Self::RollbackFailed { .. } => "deploy again, or run `func delete`: either finds what was left behind",
            Self::Refused { hint, .. } => hint,
            Self::Invalid(invalid) => return invalid.hint(),
        };
        Some(hint.to_owned())
    }
}
