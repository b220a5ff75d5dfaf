//! Why a workflow failed, and what to do about it.

use std::{io, path::PathBuf, time::Duration};

use func_model::{Diagnose, GoDuration, InvalidValue, Platform};
use reqwest::StatusCode;

use crate::Message;

/// A failure, with a stable code and a next step (see [`Diagnose`]).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's message says what it is")]
pub enum Error {
    #[error(transparent)]
    Project(#[from] func_model::Error),
    #[error(transparent)]
    Build(Box<func_build::Error>),
    #[error(transparent)]
    Cluster(#[from] func_deployers::Error),
    #[error(transparent)]
    Platform(Box<func_platform::Error>),
    #[error(transparent)]
    Invalid(#[from] InvalidValue),
    #[error(transparent)]
    Io(#[from] io::Error),

    #[error("a function is named after its folder")]
    FolderName(#[source] InvalidValue),
    #[error("{} is not empty: it holds {entry}", root.display())]
    FolderNotEmpty { root: PathBuf, entry: String },

    #[error("a change to a variable must be NAME=VALUE or NAME-")]
    EnvChangeSyntax,
    #[error("expected KEY=VALUE to set one, or KEY- to remove one")]
    EntryChangeSyntax,
    #[error("cannot remove the variable {name}, which is not set")]
    EnvNotSet { name: String },
    #[error("this function is pinned to the context `{pinned}`, and `{asked}` was asked for")]
    WrongContext { pinned: String, asked: String },

    #[error("no registry is set to hold the function's image")]
    NoRegistry,
    #[error("the function has no image to put in its objects")]
    NoImage,
    #[error("there is a {} already", func_model::MANIFESTS_FILE)]
    ManifestsExist,
    #[error("an image given by digest cannot be built")]
    BuildByDigest,
    #[error("the image is for {}, and the cluster's nodes are {}", list(image), list(nodes))]
    NoMatchingNode { image: Vec<Platform>, nodes: Vec<Platform> },
    #[error("the function works in `{new}`, but its old copy in `{old}` could not be deleted")]
    OldCopyRemains { new: String, old: String, source: Box<func_deployers::Error> },
    #[error("the function is deployed at {url}, but that could not be saved")]
    NotSaved { url: String, source: Box<func_model::Error> },

    #[error("pipelines need an image of func-util: none is named, and {0}")]
    NoUtilImage(String),
    #[error("the {builder} builder has no default image for `{runtime}` functions")]
    NoBuilderImage { builder: func_model::Builder, runtime: String },
    #[error("the settings read the variable {name}, which is not set")]
    VariableNotSet { name: String },
    #[error("a build on the cluster always pushes its image")]
    RemoteWithoutPush,
    #[error("{} is not in a Git checkout", root.display())]
    NoCheckout { root: PathBuf },
    #[error("{} exists, and differs", file.display())]
    WorkflowExists { file: PathBuf },
    #[error("`{text}` cannot stand in a workflow")]
    WorkflowText { text: String },
    #[error("there is no func.yaml at or below {}", top.display())]
    NoFunctions { top: PathBuf },
    #[error("the function in {} is also called `{name}`, in the same namespace", other.display())]
    SameName { name: String, other: PathBuf },
    #[error("the function needs {wanted}, and {reason}")]
    NoValue { wanted: String, reason: String },
    #[error("namespace `{namespace}` does not have it")]
    NotInNamespace { namespace: String },

    #[error("the target is not one that can be called")]
    UnknownInstance,
    #[error("the function is not running on this machine")]
    NotRunning,
    #[error("the request's body is larger than {} MiB", Message::SIZE_LIMIT >> 20)]
    MessageTooLarge,
    #[error("the answer is larger than {} MiB", Message::SIZE_LIMIT >> 20)]
    AnswerTooLarge,
    #[error("the content type is not fit for an HTTP header")]
    ContentType,
    #[error("only a CloudEvent has extensions")]
    ExtensionWithoutEvent,
    #[error("`{name}` cannot be the name of a CloudEvent's extension")]
    ExtensionName { name: String },
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: String, cause: String },
    #[error("{url} did not answer within {}", GoDuration(*timeout))]
    NoAnswer { url: String, timeout: Duration },
    #[error("the function answered {status}")]
    ErrorStatus { status: StatusCode },
}

impl Error {
    /// The code of [`Error::NoRegistry`], which a caller can put right by asking the user.
    pub const NO_REGISTRY: &str = "no_registry";
}

impl From<func_build::Error> for Error {
    fn from(error: func_build::Error) -> Self {
        Self::Build(Box::new(error))
    }
}

impl From<func_platform::Error> for Error {
    fn from(error: func_platform::Error) -> Self {
        Self::Platform(Box::new(error))
    }
}

fn list(platforms: &[Platform]) -> String {
    platforms.iter().map(Platform::to_string).collect::<Vec<_>>().join(",")
}

impl Diagnose for Error {
    fn code(&self) -> &'static str {
        match self {
            Self::Project(error) => error.code(),
            Self::Build(error) => error.code(),
            Self::Cluster(error) => error.code(),
            Self::Platform(error) => error.code(),
            Self::Invalid(error) | Self::FolderName(error) => error.code(),
            Self::Io(_) => "io",
            Self::FolderNotEmpty { .. } => "folder_not_empty",
            Self::EnvChangeSyntax | Self::EnvNotSet { .. } => "invalid_env_change",
            Self::EntryChangeSyntax => "invalid_entry_change",
            Self::WrongContext { .. } => "wrong_context",
            Self::NoRegistry => Self::NO_REGISTRY,
            Self::NoImage => "no_image",
            Self::ManifestsExist => "manifests_exist",
            Self::BuildByDigest => "build_by_digest",
            Self::NoMatchingNode { .. } => "no_matching_node",
            Self::OldCopyRemains { .. } => "old_copy_remains",
            Self::NotSaved { .. } => "not_saved",
            Self::NoUtilImage(_) => "no_utils_image",
            Self::NoBuilderImage { .. } => "no_builder_image",
            Self::VariableNotSet { .. } => "variable_unset",
            Self::RemoteWithoutPush => "usage",
            Self::NoCheckout { .. } => "no_git_checkout",
            Self::WorkflowExists { .. } => "workflow_exists",
            Self::WorkflowText { .. } => "invalid_value",
            Self::NoFunctions { .. } => "no_functions",
            Self::SameName { .. } => "duplicate_function",
            Self::NoValue { .. } | Self::NotInNamespace { .. } => "variable_unresolved",
            Self::UnknownInstance => "invalid_value",
            Self::NotRunning => "not_running",
            Self::MessageTooLarge | Self::ContentType | Self::ExtensionWithoutEvent | Self::ExtensionName { .. } => {
                "invalid_message"
            }
            Self::AnswerTooLarge => "answer_too_large",
            Self::Unreachable { .. } => "function_unreachable",
            Self::NoAnswer { .. } => "function_timeout",
            Self::ErrorStatus { .. } => "function_error",
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Project(error) => return error.hint(),
            Self::Build(error) => return error.hint(),
            Self::Cluster(error) => return error.hint(),
            Self::Platform(error) => return error.hint(),
            Self::Invalid(error) => return error.hint(),
            Self::Io(_) => "check that the path exists, that you may use it, and that the disk has room".into(),
            Self::FolderName(error) => format!("choose another folder: {}", error.hint()?),
            Self::FolderNotEmpty { .. } => "name a new folder, as in `func create --language python hello`".into(),
            Self::EnvChangeSyntax => {
                "write `-e NAME=VALUE` to set one, and `-e NAME-` to remove one; --environment picks a func.NAME.yaml"
                    .into()
            }
            Self::EntryChangeSyntax => "write it as in `shard=internal`, or `shard-`".into(),
            Self::EnvNotSet { .. } => "check its spelling against `run.envs` in func.yaml".into(),
            Self::WrongContext { .. } => {
                "leave out --context and FUNC_CONTEXT, or change `context` in the settings".into()
            }
            Self::NoRegistry => {
                "add `--registry HOST/NAMESPACE`, such as ghcr.io/alice: one that you can push to and the cluster can \
                 pull from"
                    .into()
            }
            Self::NoImage => "name one with --image; `func build --push` prints what it has pushed".into(),
            Self::ManifestsExist => "edit that file, or move it away to start again from func.yaml".into(),
            Self::BuildByDigest => {
                "name the image by a tag, or go back to the registry's name with `--image=\"\"`".into()
            }
            Self::NoMatchingNode { nodes, .. } => format!("build for them with `--platform {}`", list(nodes)),
            Self::OldCopyRemains { .. } => "run the command again, or leave out --move to keep both copies".into(),
            Self::NotSaved { .. } => "make func.yaml writable, and run the same command again".into(),
            Self::NoUtilImage(_) => {
                "keep the func-util of the release archive beside func, or name an image with --utils-image".into()
            }
            Self::NoBuilderImage { .. } => "name one with --builder-image, or choose another --builder".into(),
            Self::VariableNotSet { .. } => "set it, or change the `{{ env:NAME }}` in func.yaml".into(),
            Self::RemoteWithoutPush => "leave out --push=false, or build here with --remote=false".into(),
            Self::NoCheckout { .. } => {
                "run `git init` at the top of the repository, and check that git is on PATH".into()
            }
            Self::WorkflowExists { .. } => "add --force to replace it".into(),
            Self::WorkflowText { .. } => {
                "name secrets and variables with letters, digits and `_`, and leave out `${{`".into()
            }
            Self::NoFunctions { .. } => {
                "name another folder with --path; hidden folders and those in .gitignore are passed over".into()
            }
            Self::SameName { .. } => "change `name` or `namespace` in one of them".into(),
            Self::NoValue { .. } | Self::NotInNamespace { .. } => {
                "give the value in a file with `--env-file FILE`, or with `-e NAME=VALUE`".into()
            }
            Self::UnknownInstance => "write local, remote, or a URL that starts with http:// or https://".into(),
            Self::NotRunning => "start it with `func run`, or call the deployed one with `--target remote`".into(),
            Self::MessageTooLarge | Self::AnswerTooLarge => "use a client that streams, such as curl".into(),
            Self::ContentType => "give a media type, such as application/json".into(),
            Self::ExtensionWithoutEvent => "add `--format cloudevent`, or leave out --extension".into(),
            Self::ExtensionName { .. } => "use lower-case letters and digits, and no standard attribute's name".into(),
            Self::Unreachable { cause, .. } if cause.contains("certificate") => {
                "trust its authority with SSL_CERT_FILE, or pass --insecure".into()
            }
            Self::Unreachable { .. } => {
                "check the address, and that `func describe` shows the function as ready".into()
            }
            Self::NoAnswer { .. } => "allow more time with --timeout, or look for the cause with `func logs`".into(),
            Self::ErrorStatus { .. } => "look for the cause with `func logs`".into(),
        })
    }
}
