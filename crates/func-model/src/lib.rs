//! func.yaml: types, validation, migrations and lossless edits.

mod amendments;
mod changes;
mod choices;
mod config;
mod decode;
mod deploy;
mod duration;
mod env;
mod error;
mod files;
mod function;
mod image;
mod import;
mod ineffective;
mod invalid;
mod layer;
mod local;
mod migrate;
mod mutation;
mod names;
mod overlay;
mod platform;
mod problem;
mod project;
mod report;
mod resource;
mod scalar;
mod schema;
mod shape;
mod source;
mod suggest;
#[cfg(test)]
mod tests;
mod text;
mod validate;
mod volume;
mod yaml;

pub use amendments::{Amendments, MANIFESTS_FILE, Manifest};
pub use choices::{Builder, DeployerKind, Expose, InvokeFormat, Metric};
pub use config::{GlobalConfig, config_directory};
pub use deploy::{Deploy, Exposure, HealthEndpoints, Limits, Options, Requests, Resources, Scale, Subscription};
pub use duration::GoDuration;
pub use env::{Env, EnvValue, Label};
pub use error::Error;
pub use function::{Build, BuildMount, Function, Git, Kafka, Run, SPEC_VERSION};
pub use image::{Digest, ImageRef};
pub use import::{Imported, import};
pub use invalid::InvalidValue;
pub use local::{LocalSettings, STATE_DIRECTORY, state_directory};
pub use mutation::{
    CelMutation, DeleteMutation, Mutation, MutationAction, MutationTarget, RegexMutation, TemplateMutation,
};
pub use names::{check_domain, check_env_name, check_function_name, check_namespace, parse_quantity};
pub use overlay::{environments, is_overlay_file};
pub use platform::Platform;
pub use problem::{KeyPath, Location, Problem, ProblemKind, Severity};
pub use project::{FUNCTION_FILE, Migrated, Project};
pub use report::{Diagnose, Events, root_cause};
pub use resource::custom_resource_definition;
pub use schema::{json_schema, reference};
pub use source::Source;
pub use validate::RUNTIMES;
pub use volume::{EmptyDir, PersistentVolumeClaim, Volume, VolumeSource};
pub use yaml::to_yaml;

/// Empty values are not written.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
