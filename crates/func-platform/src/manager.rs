//! Who installed a component, told by the marks that each tool leaves on its objects.

use std::fmt;

use func_deployers::Object;
use serde::{Serialize, Serializer};

use crate::objects::COMPONENT;

/// Who installed a component.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Manager {
    /// `func platform`.
    Func,
    /// Someone applied its manifests, and func can take over.
    Manifests,
    /// Helm.
    Helm,
    /// The Operator Lifecycle Manager.
    Olm,
    /// An operator, through an object of this kind.
    Operator(String),
    /// Argo CD.
    ArgoCd,
    /// Flux.
    Flux,
}

impl Manager {
    /// What would undo a change to `object`, or trip over it.
    pub(crate) fn of(object: &Object) -> Option<Self> {
        const OLM: [&str; 3] = ["olm.owner", "olm.managed", "olm.operatorframework.io/owner-kind"];
        if OLM.iter().any(|label| object.label(label).is_some()) {
            return Some(Self::Olm);
        }
        // Knative makes its namespace the owner of its webhooks, so only a custom resource counts.
        let mut owners = object.items("/metadata/ownerReferences").iter();
        if let Some(owner) = owners.find(|owner| owner["apiVersion"].as_str().is_some_and(|api| api.contains('.'))) {
            return Some(Self::Operator(owner["kind"].as_str().unwrap_or_default().into()));
        }
        let argos = object.annotation("argocd.argoproj.io/tracking-id").or(object.label("argocd.argoproj.io/instance"));
        let mut writers = object.items("/metadata/managedFields").iter();
        if argos.is_some() || writers.any(|entry| entry["manager"] == "argocd-controller") {
            return Some(Self::ArgoCd);
        }
        if object.label("kustomize.toolkit.fluxcd.io/name").is_some() {
            return Some(Self::Flux);
        }
        // The label alone is also in what `helm template` prints, which func may have been given to install.
        let is_helms = object.annotation("meta.helm.sh/release-name").is_some()
            || object.label("app.kubernetes.io/managed-by") == Some("Helm") && object.annotation(COMPONENT).is_none();
        is_helms.then_some(Self::Helm)
    }
}

impl fmt::Display for Manager {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Func => formatter.write_str("func"),
            Self::Manifests => formatter.write_str("manifests"),
            Self::Helm => formatter.write_str("Helm"),
            Self::Olm => formatter.write_str("OLM"),
            Self::ArgoCd => formatter.write_str("Argo CD"),
            Self::Flux => formatter.write_str("Flux"),
            Self::Operator(kind) => write!(formatter, "an operator ({kind})"),
        }
    }
}

impl Serialize for Manager {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Operator(_) => serializer.serialize_str("operator"),
            _ => serializer.serialize_str(&self.to_string().to_lowercase().replace(' ', "")),
        }
    }
}

#[cfg(test)]
mod tests {
    use func_deployers::Kind;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn other_installers_are_known_by_their_marks() {
        let of = |metadata: Value| Manager::of(&Object::from_json(Kind::DEPLOYMENT, json!({"metadata": metadata})));
        let owner = |api: &str, kind: &str| json!({"ownerReferences": [{"apiVersion": api, "kind": kind}]});
        let operator = Manager::Operator("KnativeServing".into());
        assert_eq!(of(owner("operator.knative.dev/v1beta1", "KnativeServing")), Some(operator));
        assert_eq!(of(owner("v1", "Namespace")), None);
        assert_eq!(of(json!({"labels": {"olm.owner": "keda.v2"}})), Some(Manager::Olm));
        assert_eq!(of(json!({"annotations": {"meta.helm.sh/release-name": "keda"}})), Some(Manager::Helm));
        assert_eq!(of(json!({"labels": {"app.kubernetes.io/managed-by": "kustomize"}})), None);
    }
}
