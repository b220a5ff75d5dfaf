//! The top of func.yaml, and its `build` and `run` sections.
//!
//! The doc comments on fields are also the JSON schema's descriptions and the func.yaml reference.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::{
    Builder, Deploy, DeployerKind, Env, Expose, GoDuration, ImageRef, InvalidValue, InvokeFormat, Platform, Volume,
    is_default,
};

/// The newest `specVersion` that this library knows, and the one that it writes.
pub const SPEC_VERSION: Version = Version::new(0, 36, 0);

/// A function: how it is built, run and deployed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Function {
    /// The version of this file's format. Older files are migrated as they are read.
    #[schemars(with = "Option<String>", extend("format" = "semver"))]
    #[serde(skip_serializing_if = "is_default")]
    pub spec_version: Option<Version>,
    /// Required. The function's name on the cluster: at most 63 lower-case letters, digits and `-`, starting with a letter.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// The DNS name under which an exposed function is reached.
    #[serde(skip_serializing_if = "is_default")]
    pub domain: Option<String>,
    /// Required. The language or framework, such as `go`, `node`, `python`, `quarkus`, `rust`, `springboot` or `typescript`.
    #[serde(skip_serializing_if = "is_default")]
    pub runtime: String,
    /// Where images are pushed, as `[host/]namespace`. The image is `<registry>/<name>:latest`.
    #[serde(skip_serializing_if = "is_default")]
    pub registry: Option<String>,
    /// Talk to the registry without verifying its certificate.
    #[serde(skip_serializing_if = "is_default")]
    pub registry_insecure: bool,
    /// The full name of the image to build. Overrides `registry`.
    #[serde(skip_serializing_if = "is_default")]
    pub image: Option<String>,
    /// The kubeconfig context to use. When set, commands refuse any other.
    #[serde(skip_serializing_if = "is_default")]
    pub context: Option<String>,
    /// The namespace to deploy to.
    #[serde(skip_serializing_if = "is_default")]
    pub namespace: Option<String>,
    /// What runs the function: a Knative Service, a plain Deployment, or a Deployment scaled by KEDA.
    #[serde(skip_serializing_if = "is_default")]
    pub deployer: Option<DeployerKind>,
    /// How a `raw` or `keda` function is reached from outside the cluster. Unset or `none`, it is not.
    #[serde(skip_serializing_if = "is_default")]
    pub expose: Option<Expose>,
    /// When the function was created.
    #[schemars(with = "Option<String>", extend("format" = "date-time"))]
    #[serde(skip_serializing_if = "is_default")]
    pub created: Option<Timestamp>,
    /// What the function receives: plain HTTP requests (the default) or CloudEvents.
    #[serde(skip_serializing_if = "is_default")]
    pub invoke: Option<InvokeFormat>,
    /// How source becomes an image.
    #[serde(skip_serializing_if = "is_default")]
    pub build: Build,
    /// What the function is given wherever it runs.
    #[serde(skip_serializing_if = "is_default")]
    pub run: Run,
    /// Settings for the cluster, and what the last deploy produced.
    #[serde(skip_serializing_if = "is_default")]
    pub deploy: Deploy,
}

/// How source becomes an image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Build {
    /// The repository that builds on the cluster fetch the source from.
    #[serde(skip_serializing_if = "is_default")]
    pub git: Git,
    /// The builder image to use, by builder (`pack` or `s2i`).
    #[serde(skip_serializing_if = "is_default")]
    pub builder_images: BTreeMap<String, String>,
    /// Buildpacks for the `pack` builder to use in place of its own.
    #[serde(skip_serializing_if = "is_default")]
    pub buildpacks: Vec<String>,
    /// What builds the image. The default, `host`, needs no container engine.
    #[serde(skip_serializing_if = "is_default")]
    pub builder: Option<Builder>,
    /// Environment variables for the build. They do not reach the image.
    #[serde(skip_serializing_if = "is_default")]
    pub build_envs: Vec<Env>,
    /// The size of the volume for builds on the cluster, such as `750Mi`.
    #[serde(skip_serializing_if = "is_default")]
    pub pvc_size: Option<String>,
    /// The storage class of that volume.
    #[serde(skip_serializing_if = "is_default")]
    pub remote_storage_class: Option<String>,
    /// The image that the `host` builder builds upon.
    #[serde(skip_serializing_if = "is_default")]
    pub base_image: Option<String>,
    /// The platforms to build for, each as `os/arch[/variant]`. The default is `linux/amd64` and `linux/arm64`.
    #[serde(skip_serializing_if = "is_default")]
    pub platforms: Vec<Platform>,
    /// Shared files and folders outside the function's own that the build needs, as paths from the function's folder.
    #[serde(skip_serializing_if = "is_default")]
    pub include: Vec<String>,
    /// Folders of this machine to mount into local `pack` and `s2i` builds.
    #[serde(skip_serializing_if = "is_default")]
    pub volumes: Vec<BuildMount>,
}

/// A place in a Git repository.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Git {
    /// The repository's URL.
    #[serde(skip_serializing_if = "is_default")]
    pub url: Option<String>,
    /// A branch, tag or commit. The default is `main`.
    #[serde(skip_serializing_if = "is_default")]
    pub revision: Option<String>,
    /// The function's folder within the repository.
    #[serde(skip_serializing_if = "is_default")]
    pub context_dir: Option<String>,
}

impl Git {
    /// The revision where none is named.
    pub const DEFAULT_REVISION: &str = "main";

    /// `revision`, or its default.
    pub fn revision(&self) -> &str {
        self.revision.as_deref().unwrap_or(Self::DEFAULT_REVISION)
    }
}

/// A folder mounted into a build.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["hostPath", "path"]))]
pub struct BuildMount {
    /// The folder on this machine.
    pub host_path: String,
    /// Where the build sees it.
    pub path: String,
}

/// What the function is given wherever it runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    /// Files and folders to mount.
    #[serde(skip_serializing_if = "is_default")]
    pub volumes: Vec<Volume>,
    /// Environment variables.
    #[serde(skip_serializing_if = "is_default")]
    pub envs: Vec<Env>,
    /// How long a local run may take to become ready, such as `90s`. The default is a minute.
    #[serde(skip_serializing_if = "is_default")]
    pub start_timeout: Option<GoDuration>,
    /// A Kafka topic to consume. Needs `runtime: go` and `invoke: cloudevent`.
    #[serde(skip_serializing_if = "is_default")]
    pub kafka: Option<Kafka>,
}

/// A Kafka topic to consume.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["brokers", "topic", "consumerGroup"]))]
pub struct Kafka {
    /// The brokers' addresses, separated by commas.
    pub brokers: String,
    /// The topic.
    pub topic: String,
    /// The consumer group to join.
    pub consumer_group: String,
}

impl Kafka {
    /// The variables that tell the function to consume it.
    pub fn variables(&self) -> [(&'static str, &str); 4] {
        [
            ("FUNC_TRANSPORT", "kafka"),
            ("KAFKA_BROKERS", &self.brokers),
            ("KAFKA_TOPIC", &self.topic),
            ("KAFKA_CONSUMER_GROUP", &self.consumer_group),
        ]
    }
}

impl Function {
    /// A function created now, in the current format.
    pub fn new(name: impl Into<String>, runtime: impl Into<String>) -> Self {
        Self {
            spec_version: Some(SPEC_VERSION),
            name: name.into(),
            runtime: runtime.into(),
            created: Some(Timestamp::now()),
            ..Self::default()
        }
    }

    /// The variables that the function has on the cluster: `run.envs`, overridden by name by `deploy.envs`.
    ///
    /// An override keeps the place of what it replaces, because `$(NAME)` sees only earlier variables.
    pub fn cluster_envs(&self) -> Vec<Env> {
        let mut envs = self.run.envs.clone();
        let places: BTreeMap<_, _> = self.run.envs.iter().map(Env::identity).zip(0..).collect();
        for env in &self.deploy.envs {
            match places.get(env.identity()) {
                Some(&place) => envs[place] = env.clone(),
                None => envs.push(env.clone()),
            }
        }
        envs
    }

    /// The image that a build produces: `image`, else `<registry>/<name>:latest`; `None` when neither is set.
    pub fn image_to_build(&self) -> Result<Option<ImageRef>, InvalidValue> {
        match (&self.image, &self.registry) {
            (Some(image), _) => image.parse().map(Some),
            (None, Some(registry)) => ImageRef::in_registry(registry, &self.name).map(Some),
            (None, None) => Ok(None),
        }
    }

    /// The deployer that the last deploy used, if the function is recorded as deployed.
    pub fn deployed_with(&self) -> Option<DeployerKind> {
        // Go func recorded no deployer while Knative was its only one.
        self.deploy.namespace.as_ref().map(|_| self.deploy.deployer.unwrap_or(DeployerKind::Knative))
    }
}
