//! A function's objects with no cluster, for others to apply.

use std::sync::Arc;

use func_model::{DeployerKind, Expose, ImageRef, MANIFESTS_FILE};
use serde_json::json;

use crate::{
    Blueprint, DeployRequest, Deployer, Error, Exposer, Facts, Live, Object, Result, Target,
    deployer::standard,
    exposure::{ledger::Ledger, survey::Survey, wanted::Wanted},
    gate::named_deployer,
    related::inventory,
    render::{compose, overridden, written},
};

/// Stands in for a namespace that was not given, to see whether anything depends on it.
const NO_NAMESPACE: &str = "no-namespace-given";

/// Renders what [`Deployers::deploy`](crate::Deployers::deploy) would apply to an empty cluster. It does no I/O.
#[derive(Clone)]
pub struct Renderer {
    /// What is known of the cluster that the objects are meant for.
    pub facts: Facts,
    /// Whether the values of `{{ env:X }}` may be in the objects. If not, having one is an error.
    pub expand_env: bool,
    deployers: Vec<Arc<dyn Deployer>>,
    exposers: Vec<Arc<dyn Exposer>>,
}

/// A function's objects.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendered {
    /// In an order in which they can be applied.
    pub objects: Vec<Object>,
    /// What the user should know of them.
    pub warnings: Vec<String>,
}

impl Rendered {
    /// One YAML document for each object.
    pub fn to_yaml(&self) -> String {
        self.objects.iter().map(|object| func_model::to_yaml(object)).collect::<Vec<_>>().join("---\n")
    }

    /// The objects as one `List`.
    pub fn to_list(&self) -> serde_json::Value {
        json!({"apiVersion": "v1", "kind": "List", "items": self.objects})
    }
}

/// Has the deployers and exposers that any cluster can have.
impl Default for Renderer {
    fn default() -> Self {
        Self {
            facts: Facts::default(),
            expand_env: false,
            deployers: standard(),
            exposers: crate::exposers::standard(),
        }
    }
}

impl Renderer {
    /// Uses `deployer` in place of the one of the same kind.
    #[must_use]
    pub fn with_deployer(mut self, deployer: impl Deployer + 'static) -> Self {
        self.deployers.insert(0, Arc::new(deployer));
        self
    }

    /// Uses `exposer` for its value of `expose`, in place of any other.
    #[must_use]
    pub fn with_exposer(mut self, exposer: impl Exposer + 'static) -> Self {
        self.exposers.insert(0, Arc::new(exposer));
        self
    }

    /// All the objects. With an empty namespace in `request` they have none, if nothing in them depends on it.
    pub fn render(&self, request: &DeployRequest, image: &ImageRef) -> Result<Rendered> {
        let (function, amendments, image) = (&request.function, &request.amendments, image.to_string());
        let (deployer, mut facts, mut warnings) = self.begin(request)?;
        let live = facts.live.clone();
        written::check_nothing_exposes(&amendments.manifests, &self.exposers)?;
        let wanted = self.exposure(request, deployer, &facts, &mut warnings)?;
        let mut ledger = Ledger::default();
        if let Some(wanted) = &wanted {
            let object = wanted.render(&blueprint(request, &image, &facts), deployer.kind())?;
            let (host, record) = (wanted.exposer.host(&object), wanted.record(&object));
            // No deploy follows to write the record, by which `list` shows the URL and `delete` finds the object.
            if host.is_some() && record.endpoint.host == host {
                if record.place.mode == Expose::Gateway {
                    warnings.push(format!(
                        "`func list` will show {}, whatever the Gateway's scheme and port",
                        record.url().url
                    ));
                }
                ledger.record = Some(record);
            } else {
                ledger = ledger.with_note(&wanted.place(), &wanted.id.name);
                warnings.push("only the cluster will know the public URL, so `func list` will not show it".to_owned());
            }
            facts.public_hosts.extend(host);
        }
        let blueprint = blueprint(request, &image, &facts);
        let mut manifests = compose(deployer, &blueprint, amendments, wanted.as_ref())?;
        if wanted.is_some() && facts.public_hosts.is_empty() && !manifests.routing.is_empty() {
            let message =
                format!("the {} deployer routes by the public host, which the cluster mints", deployer.kind());
            return Err(Error::refused("cluster_fact_needed", message, "name the host with --domain"));
        }
        if !manifests.routing.is_empty() && function.deploy.interceptor_namespace.is_none() {
            let assumed = deployer.backend(&facts).map(|backend| backend.service.namespace).unwrap_or_default();
            warnings.push(format!("KEDA's interceptor is taken to be in `{assumed}` (see --interceptor-namespace)"));
        }
        if let Some(service) = manifests.service.take_if(|_| wanted.is_some()) {
            manifests.service = Some(service.with("metadata", json!({"annotations": ledger.annotations()})));
        }
        warnings.extend(overridden::warnings(deployer, &blueprint, &amendments.manifests)?);
        let related = inventory(&live, &manifests.related).into_iter().chain(manifests.related.iter().cloned());
        let mut objects: Vec<Object> = related.chain(manifests.objects().cloned()).collect();
        if request.namespace.is_empty() {
            objects.iter_mut().try_for_each(without_namespace)?;
        }
        Ok(Rendered { objects, warnings })
    }

    /// The objects for a new func-manifests.yaml: before any mutation, less the exposing one and what func always sets.
    pub fn editable(&self, request: &DeployRequest) -> Result<Rendered> {
        let (deployer, facts, mut warnings) = self.begin(request)?;
        let blueprint = blueprint(request, "", &facts);
        let manifests = deployer.render(&blueprint)?;
        let saved =
            |variable| format!("{MANIFESTS_FILE} holds the value of ${variable}: if it is a secret, do not commit it");
        warnings.extend(blueprint.secrets().variables.into_iter().map(saved));
        Ok(Rendered { objects: manifests.objects().map(written::editable).collect(), warnings })
    }

    /// What the gate would settle first: the deployer and the facts.
    fn begin(&self, request: &DeployRequest) -> Result<(&dyn Deployer, Facts, Vec<String>)> {
        let function = &request.function;
        let namespace = Some(&*request.namespace).filter(|given| !given.is_empty()).unwrap_or(NO_NAMESPACE);
        func_model::check_namespace(namespace)?;
        let mut facts = Facts { live: Live::new(namespace, &function.name), ..self.facts.clone() };
        facts.interceptor_namespace = function.deploy.interceptor_namespace.clone().or(facts.interceptor_namespace);
        if let Some(variable) = blueprint(request, "", &facts).secrets().variables.first().filter(|_| !self.expand_env)
        {
            return Err(Error::refused(
                "env_not_expanded",
                format!("the objects would hold the value of `{{{{ env:{variable} }}}}`, which may be a secret"),
                "read it from a Secret with `{{ secret:NAME:KEY }}`, or allow it with --expand-env",
            ));
        }
        let named = named_deployer(request, None);
        let is_guess = named.is_none() && function.expose.is_none();
        let guess = is_guess.then(|| "no deployer is named, so these objects are for raw (see --deployer)".to_owned());
        let deployer = self.deployers.iter().find(|deployer| deployer.kind() == named.unwrap_or(DeployerKind::Raw));
        Ok((&**deployer.expect("the standard ones are of every kind"), facts, guess.into_iter().collect()))
    }

    fn exposure(
        &self,
        request: &DeployRequest,
        deployer: &dyn Deployer,
        facts: &Facts,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Wanted>> {
        let function = &request.function;
        let Some(mode) = crate::exposure::asked_for(function) else { return Ok(None) };
        let Some(backend) = deployer.backend(facts) else {
            warnings.push(crate::gate::expose_is_ignored(deployer.kind(), mode));
            return Ok(None);
        };
        let exposer = crate::deployers::exposer_among(&self.exposers, mode)?;
        let mut target = Target::new(function, facts.live.namespace(), backend);
        exposer.complete(&mut target)?;
        Ok(Some(Wanted::choose(exposer.clone(), target, function.domain.as_deref(), &Survey::default())))
    }
}

fn blueprint<'a>(request: &'a DeployRequest, image: &'a str, facts: &'a Facts) -> Blueprint<'a> {
    Blueprint { namespace: facts.live.namespace(), ..request.blueprint(image, facts) }
}

fn without_namespace(object: &mut Object) -> Result<()> {
    if object.namespace() == NO_NAMESPACE {
        object["metadata"].as_object_mut().map(|metadata| metadata.shift_remove("namespace"));
    }
    if !object.to_string().contains(NO_NAMESPACE) {
        return Ok(());
    }
    let message = format!("the {} depends on the function's namespace, and none is set", object.kind().name);
    Err(Error::refused("cluster_fact_needed", message, "name it with --namespace"))
}
