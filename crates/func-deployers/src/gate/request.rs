//! What the gate is asked about.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use func_model::{Amendments, DeployerKind, Function};

use crate::{Blueprint, Facts};

/// A function to deploy, with every setting resolved.
#[derive(Clone, Debug)]
pub struct DeployRequest {
    /// The function.
    pub function: Function,
    /// Where to deploy it.
    pub namespace: String,
    /// The objects of func-manifests.yaml, and where the mutations are written.
    pub amendments: Amendments,
    /// The values for `{{ env:X }}`.
    pub variables: BTreeMap<String, String>,
    /// Replace the pods even if nothing has changed.
    pub restart: bool,
    /// How long each object may take to become ready.
    pub timeout: Duration,
    /// The deployer for a function that names none and has never been deployed.
    pub fallback_deployer: Option<DeployerKind>,
    /// The namespace of the copy that this deploy replaces, and may take a host from.
    pub moving_from: Option<String>,
    /// The settings of `deploy.exposure` that the user has cleared on purpose, such as `class` or `labels.shard`.
    pub cleared_settings: BTreeSet<String>,
}

impl DeployRequest {
    /// A plain deploy with a timeout of two minutes.
    pub fn new(function: Function, namespace: impl Into<String>) -> Self {
        Self {
            function,
            namespace: namespace.into(),
            amendments: Amendments::default(),
            variables: BTreeMap::new(),
            restart: false,
            timeout: Duration::from_secs(120),
            fallback_deployer: None,
            moving_from: None,
            cleared_settings: BTreeSet::new(),
        }
    }

    /// Whether the objects may differ from the generated ones.
    pub(super) fn is_amended(&self) -> bool {
        !self.amendments.manifests.is_empty() || !self.function.deploy.mutations.is_empty()
    }

    pub(crate) fn blueprint<'a>(&'a self, image: &'a str, facts: &'a Facts) -> Blueprint<'a> {
        let Self { function, namespace, variables, .. } = self;
        Blueprint { function, namespace, image, variables, facts }
    }
}
