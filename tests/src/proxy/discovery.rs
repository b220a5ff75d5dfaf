//! Making APIs seem absent.

use serde_json::Value;

use super::Request;
use crate::cluster::items;
use crate::kind::Kind;

#[derive(Clone, Default)]
pub(super) struct Hidden {
    pub(super) groups: Vec<&'static str>,
    pub(super) kinds: Vec<Kind>,
}

/// Such as `/apis/apps/v1`.
pub(super) fn version_path(kind: Kind) -> String {
    format!("/{}/{}", if kind.group().is_empty() { "api" } else { "apis" }, kind.api_version)
}

impl Hidden {
    /// Whether the request is for something hidden.
    pub(super) fn covers(&self, request: &Request) -> bool {
        let group = request.path.strip_prefix("/apis/").and_then(|rest| rest.split('/').next());
        group.is_some_and(|group| self.groups.contains(&group)) || self.kinds.iter().any(|&kind| request.is(kind))
    }

    /// Whether the reply is a discovery document that may name something hidden.
    pub(super) fn edits(&self, request: &Request) -> bool {
        let path = request.path.trim_end_matches('/');
        (path == "/apis" && !(self.groups.is_empty() && self.kinds.is_empty()))
            || self.kinds.iter().any(|&kind| path == version_path(kind))
    }

    /// A discovery document, of any form, without what is hidden; `None` for a version with nothing left.
    pub(super) fn edit(&self, mut document: Value) -> Option<Value> {
        if let Some(version) = document["groupVersion"].as_str().map(str::to_owned) {
            retain(&mut document, "resources", |resource| !self.hides(&version, &resource["name"]));
            return (!items(&document["resources"]).is_empty()).then_some(document);
        }
        retain(&mut document, "groups", |group| self.groups.iter().all(|&hidden| group["name"] != hidden));
        retain(&mut document, "items", |group| self.edit_aggregated(group));
        Some(document)
    }

    /// Says whether anything of the group is left.
    fn edit_aggregated(&self, group: &mut Value) -> bool {
        let name = group["metadata"]["name"].as_str().unwrap_or_default().to_owned();
        retain(group, "versions", |version| {
            let api_version = format!("{name}/{}", version["version"].as_str().unwrap_or_default());
            retain(version, "resources", |resource| !self.hides(&api_version, &resource["resource"]));
            !items(&version["resources"]).is_empty()
        });
        !self.groups.contains(&name.as_str()) && !items(&group["versions"]).is_empty()
    }

    fn hides(&self, api_version: &str, resource: &Value) -> bool {
        let plural = resource.as_str().and_then(|name| name.split('/').next());
        self.kinds.iter().any(|kind| kind.api_version == api_version && Some(kind.plural) == plural)
    }
}

fn retain(object: &mut Value, key: &str, keep: impl FnMut(&mut Value) -> bool) {
    if let Some(Value::Array(array)) = object.get_mut(key) {
        array.retain_mut(keep);
    }
}
