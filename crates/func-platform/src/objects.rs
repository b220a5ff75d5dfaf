//! From a manifest's documents to objects that can be applied, and the order to apply them in.

use std::collections::{BTreeMap, BTreeSet};

use func_deployers::{Cluster, Id, Kind, Object};
use serde_json::{Value, json};

use crate::{
    Component, Result,
    manifest::{Document, digest},
    together,
};

/// Names the component that func applied an object for.
pub(crate) const COMPONENT: &str = "platform.function.knative.dev/component";
/// A hash of the object as its manifest has it.
pub(crate) const CONTENT: &str = "platform.function.knative.dev/content";

/// When an object is applied. Those of one stage go side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Namespaces,
    Definitions,
    Rights,
    Configuration,
    Workloads,
    /// Of kinds that CRDs define. The API server establishes those one by one, while the stages before go on.
    Custom,
    /// What makes the API server call the workloads.
    Webhooks,
}

impl Stage {
    pub fn of(kind: &Kind) -> Self {
        match (kind.group(), &*kind.name) {
            ("", "Namespace") => Self::Namespaces,
            ("apiextensions.k8s.io", _) => Self::Definitions,
            ("rbac.authorization.k8s.io", _) | ("", "ServiceAccount") => Self::Rights,
            ("apps" | "batch" | "autoscaling" | "policy", _) | ("", "Service" | "Pod") => Self::Workloads,
            ("admissionregistration.k8s.io" | "apiregistration.k8s.io", _) => Self::Webhooks,
            (group, _) if group.contains('.') && !group.ends_with(".k8s.io") => Self::Custom,
            _ => Self::Configuration,
        }
    }
}

/// What makes an object the same one, at whichever version of its API.
pub(crate) fn identity(id: &Id) -> [String; 4] {
    [id.kind.group(), &id.kind.name, &id.namespace, &id.name].map(String::from)
}

pub(crate) fn belongs_to(live: &Object, component: &Component) -> bool {
    live.annotation(COMPONENT) == Some(&component.name)
}

/// The kinds that the cluster has or is about to get, each with whether it is namespaced.
pub(crate) struct Kinds(BTreeMap<(String, String), (Kind, bool)>);

impl Kinds {
    pub async fn of<'a>(cluster: &Cluster, documents: impl Iterator<Item = &'a Document> + Clone) -> Result<Self> {
        let mut kinds = Self(BTreeMap::new());
        kinds.extend(documents.clone().flat_map(defined_by));
        let unknown = documents.filter(|document| kinds.find(document).is_none());
        let apis: BTreeSet<_> = unknown.map(|document| document.text("/apiVersion")).filter(|it| is_api(it)).collect();
        kinds.extend(together(apis.into_iter().map(|api| cluster.kinds(api))).await?.into_iter().flatten());
        Ok(kinds)
    }

    /// The release's objects, by stage. Of two with one name the later counts, as it does for kubectl.
    pub fn objects(&self, component: &Component, documents: Vec<Document>) -> Result<Vec<Object>> {
        let mut objects = BTreeMap::new();
        for document in documents {
            let object = self.object(document)?;
            objects.insert((Stage::of(object.kind()), identity(&object.id())), object);
        }
        let mark = |object: Object| {
            let marks = json!({COMPONENT: component.name, CONTENT: digest(&object.to_string())});
            object.with("metadata", json!({"annotations": marks}))
        };
        Ok(objects.into_values().map(mark).collect())
    }

    fn object(&self, document: Document) -> Result<Object> {
        let Some((kind, is_namespaced)) = self.find(&document) else {
            let api = document.text("/apiVersion");
            return Err(document.refuse(&format!("is of a kind that this cluster does not have in `{api}`")));
        };
        if *is_namespaced && document.text("/metadata/namespace").is_empty() {
            return Err(document.refuse("names no namespace"));
        }
        let mut object = Object::from_json(kind.clone(), document.json).without_state();
        if !is_namespaced {
            remove(&mut object, "/metadata/namespace");
        }
        // The cluster fills these in. The manifest's empty list would take a running controller's rights away.
        if object["aggregationRule"].is_object() {
            remove(&mut object, "/rules");
        }
        Ok(object)
    }

    fn find(&self, document: &Document) -> Option<&(Kind, bool)> {
        self.0.get(&(document.text("/apiVersion").into(), document.text("/kind").into()))
    }

    fn extend(&mut self, kinds: impl Iterator<Item = (Kind, bool)>) {
        self.0.extend(kinds.map(|it| ((it.0.api_version.to_string(), it.0.name.to_string()), it)));
    }
}

pub(crate) fn kind(api_version: &str, name: &str, plural: &str) -> Kind {
    let [api_version, name, plural] = [api_version, name, plural].map(|text| text.to_owned().into());
    Kind { api_version, name, plural }
}

/// Removes the field at a JSON pointer, if there is one.
pub(crate) fn remove(object: &mut Value, pointer: &str) {
    if let Some((parent, field)) = pointer.rsplit_once('/')
        && let Some(Value::Object(fields)) = object.pointer_mut(parent)
    {
        fields.shift_remove(field);
    }
}

/// It goes into a URL.
fn is_api(text: &str) -> bool {
    let is_name = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c))
    };
    text.splitn(2, '/').all(is_name)
}

fn defined_by(document: &Document) -> Vec<(Kind, bool)> {
    let is_definition = document.text("/kind") == "CustomResourceDefinition";
    let versions = document.json["spec"]["versions"].as_array().filter(|_| is_definition);
    let of_version = |version: &Value| {
        let api = format!("{}/{}", document.text("/spec/group"), version["name"].as_str()?);
        let kind = kind(&api, document.text("/spec/names/kind"), document.text("/spec/names/plural"));
        Some((kind, document.text("/spec/scope") == "Namespaced"))
    };
    versions.into_iter().flatten().filter_map(of_version).collect()
}
