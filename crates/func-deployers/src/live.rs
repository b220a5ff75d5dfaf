//! What a cluster holds of one function, and which of it is the function's own.

use func_model::DeployerKind;

use crate::{
    Id, Kind, Object,
    names::{CONTAINER, DEPLOYER_ANNOTATION, FUNCTION_LABEL, NAME_LABEL},
};

/// The objects read for one function. Some may be other people's that merely have its names.
#[derive(Clone, Debug, Default)]
pub struct Live {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) workloads: Vec<Object>,
    pub(crate) others: Vec<Object>,
}

impl Live {
    pub(crate) fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.to_owned(), name: name.to_owned(), ..Self::default() }
    }

    /// The function's namespace.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The function's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The function's Deployment or Knative Service.
    pub fn workload(&self) -> Option<&Object> {
        self.workloads.iter().find(|workload| workload.name() == self.name && is_labelled(workload, &self.name))
    }

    pub(crate) fn image(&self) -> Option<&str> {
        image_of(self.workload()?)
    }

    /// The function's Service, which holds its exposure record.
    pub fn service(&self) -> Option<&Object> {
        self.own(&Kind::SERVICE, &self.name)
    }

    /// The object of this kind and name, if it is the function's.
    pub fn own(&self, kind: &Kind, name: &str) -> Option<&Object> {
        self.get(&kind.id(&self.namespace, name)).filter(|object| self.owns(object))
    }

    /// The object with this name, whoever made it.
    pub fn get(&self, id: &Id) -> Option<&Object> {
        self.all().find(|object| *object.kind() == id.kind && object.name() == id.name)
    }

    /// Whether func made `object` for this function. A name alone proves nothing.
    pub fn owns(&self, object: &Object) -> bool {
        let by_workload = |workload: &Object| workload.id() == object.id() || object.is_owned_by(workload);
        self.workload().is_some_and(by_workload) || is_made_for(object, &self.name)
    }

    /// The deployer that made the function, if it is deployed.
    pub fn deployer(&self) -> Option<DeployerKind> {
        let marked = |object: &Object| object.annotation(DEPLOYER_ANNOTATION)?.parse().ok();
        // Knative copies the annotation to a Service of its own, which tells even where its API is closed to us.
        let service = self.get(&Kind::SERVICE.id(&self.namespace, &self.name)).filter(|s| is_labelled(s, &self.name));
        let unmarked = |workload: &Object| match workload.kind() {
            kind if *kind == Kind::DEPLOYMENT => DeployerKind::Raw,
            _ => DeployerKind::Knative,
        };
        self.workload().and_then(marked).or_else(|| service.and_then(marked)).or_else(|| self.workload().map(unmarked))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Object> {
        self.workloads.iter().chain(&self.others)
    }

    /// The function's own objects, apart from its workload.
    pub(crate) fn dependents(&self) -> impl Iterator<Item = &Object> {
        self.others.iter().filter(|object| self.owns(object))
    }
}

/// The image of the function's container, which Go func leaves unnamed in a Knative Service.
pub(crate) fn image_of(workload: &Object) -> Option<&str> {
    let containers = workload.items("/spec/template/spec/containers");
    containers.iter().find(|container| container["name"] == CONTAINER).or(containers.first())?["image"].as_str()
}

fn is_labelled(object: &Object, function: &str) -> bool {
    object.label(FUNCTION_LABEL) == Some("true") && object.label(NAME_LABEL).unwrap_or(object.name()) == function
}

/// Labels are not enough: controllers copy them to what they derive from our objects.
pub(crate) fn is_made_for(object: &Object, function: &str) -> bool {
    let controller = object.items("/metadata/ownerReferences").iter().find(|owner| owner["controller"] == true);
    let is_function = |owner: &serde_json::Value| {
        owner["name"] == function && (owner["kind"] == "Deployment" || owner["kind"] == "Service")
    };
    is_labelled(object, function) && controller.is_none_or(is_function)
}
