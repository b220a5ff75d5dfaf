//! Exposure: how requests from outside reach a function.
//!
//! An [`Exposer`] only says what its object looks like and how to read it. Finding such objects ([`survey`]),
//! choosing the one to have ([`wanted`]), recording it ([`ledger`]) and getting there ([`transition`]) exist once.

pub(crate) mod ledger;
pub(crate) mod plan;
pub(crate) mod survey;
pub(crate) mod transition;
pub(crate) mod wanted;

use std::{collections::BTreeMap, time::Duration};

use async_trait::async_trait;
use func_model::{Expose, Exposure, Function};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Cluster, Error, Id, Kind, Object, Progress, Result, names::LABEL_LIMIT};

/// How the function is to be exposed, unless it is to stay in the cluster.
pub(crate) fn asked_for(function: &Function) -> Option<Expose> {
    function.expose.filter(|mode| *mode != Expose::None)
}

/// The Service that requests from outside are sent to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Backend {
    /// The Service. The exposing object lives in its namespace.
    pub service: Id,
    /// The name of its port.
    pub port_name: &'static str,
    /// The number of that port.
    pub port: u16,
}

/// What is to be exposed, and how.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Target {
    /// The function's name.
    pub name: String,
    /// The function's namespace.
    pub namespace: String,
    /// Where requests must go.
    pub backend: Backend,
    /// The labels that select the function's pods.
    pub pod_labels: BTreeMap<String, String>,
    /// The function's `domain`.
    pub domain: Option<String>,
    /// The host to answer to: `domain`, unless the exposer has chosen another.
    pub host: Option<String>,
    /// The function's `deploy.exposure`, with whatever the exposer's gate has filled in.
    pub settings: Exposure,
    /// The listener to attach to, where the exposer's gate has chosen one.
    pub listener: Option<String>,
    /// The object of this exposer that the function has now.
    pub current: Option<Object>,
    /// Where `current` is recorded to answer. A gate may put here what its object will not tell.
    pub endpoint: Option<Endpoint>,
}

impl Target {
    /// Whether the exposing object lives in a namespace that functions share, where it can have no owner.
    pub fn is_shared(&self) -> bool {
        self.backend.service.namespace != self.namespace
    }

    /// The `deploy.exposure` that an exposing object was made with.
    pub fn settings_of(object: &Object) -> Exposure {
        let settings = object.annotation(wanted::SETTINGS_ANNOTATION);
        settings.and_then(|settings| serde_json::from_str(settings).ok()).unwrap_or_default()
    }
}

/// Where an exposed function answers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Endpoint {
    /// The URL to call.
    pub url: String,
    /// The `Host` that requests must carry, if they are routed by it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The host name or IP to connect to, where DNS may not know `host`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}

/// One way to reach a function from outside the cluster, through one object.
#[async_trait]
pub trait Exposer: Send + Sync {
    /// The value of `expose` that it answers to.
    fn mode(&self) -> Expose;

    /// The kind of its object.
    fn kind(&self) -> Kind;

    /// Refuses what cannot work, and settles in `target` what the user left open. It only reads, and returns warnings.
    async fn gate(&self, _cluster: &Cluster, _target: &mut Target) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Settles or refuses what is still open after the gate. Where there is no cluster, it runs without the gate.
    fn complete(&self, _target: &mut Target) -> Result<()> {
        Ok(())
    }

    /// The `spec` of the object called `name`, which is `live` if it exists.
    fn spec(&self, target: &Target, name: &str, live: Option<&Object>) -> Value;

    /// How far the object is from carrying requests.
    fn admission(&self, object: &Object) -> Progress;

    /// Where an admitted object answers.
    fn endpoint(&self, target: &Target, object: &Object) -> Endpoint;

    /// The host that an object claims, admitted or not. One that does not route by host claims none.
    fn host(&self, _object: &Object) -> Option<String> {
        None
    }

    /// Whether `live` can be changed in place to suit `target`. If not, another is brought up before it goes.
    fn fits(&self, target: &Target, live: &Object) -> bool {
        target.host.as_ref().zip(self.host(live)).is_none_or(|(wanted, claimed)| *wanted == claimed)
    }

    /// The name that the object should have in the function's own namespace, and how long any name may be.
    fn naming(&self, target: &Target) -> (String, usize) {
        (target.name.clone(), LABEL_LIMIT)
    }

    /// How long admission may take, if not as long as a rollout.
    fn deadline(&self) -> Option<Duration> {
        None
    }

    /// Whether the object is refused only because another has its host.
    fn is_host_taken(&self, _object: &Object) -> bool {
        false
    }

    /// Whether the cluster would not even store the object, only because another has its host.
    fn is_host_refusal(&self, _error: &Error) -> bool {
        false
    }

    /// Whether a replacement gets the labels and annotations that others put on the old object.
    ///
    /// Not by default: many controllers keep their own state there.
    fn passes_on_metadata(&self) -> bool {
        false
    }

    /// A merge patch that gives the successor of `old` what others have put there, such as a certificate.
    fn inheritance(&self, _old: &Object) -> Option<Value> {
        None
    }
}
