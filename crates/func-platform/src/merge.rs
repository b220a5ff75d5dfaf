//! What an apply leaves to others. Server-side apply keeps the fields that a manifest lacks; this keeps some that it has.

use std::borrow::Cow;

use func_deployers::{Cluster, Kind, Object};
use serde_json::{Value, json};

use crate::{
    Component,
    objects::{CONTENT, remove},
};

/// Knative's documentation inside a ConfigMap. Its webhook checks it against the release's checksum.
const EXAMPLE: &str = "_example";
const KUBECTL_APPLY: [&str; 2] = ["kubectl", "kubectl-client-side-apply"];

/// A field, as a JSON pointer and as a path in `managedFields`.
struct Place {
    pointer: String,
    managed: Vec<String>,
}

impl Place {
    fn of(path: &[&str]) -> Self {
        let pointer = path.iter().map(|field| format!("/{field}")).collect();
        Self { pointer, managed: path.iter().map(|field| format!("f:{field}")).collect() }
    }

    fn managers<'a>(&self, live: &'a Object) -> Vec<&'a str> {
        let has = |entry: &&Value| self.managed.iter().try_fold(&entry["fieldsV1"], Value::get).is_some();
        live.items("/metadata/managedFields").iter().filter(has).filter_map(|entry| entry["manager"].as_str()).collect()
    }

    /// Whether the value came from a release alone. A user's own stays theirs though a release has since had the same.
    fn is_released(&self, live: &Object, kubectl_installed: bool) -> bool {
        let (kubectls, others): (Vec<&str>, Vec<&str>) =
            self.managers(live).into_iter().partition(|manager| KUBECTL_APPLY.contains(manager));
        others == [Cluster::MANAGER] || others.is_empty() && kubectl_installed && !kubectls.is_empty()
    }
}

/// `desired`, less the settings, certificates and replica counts that someone else has changed on `live`.
///
/// Where `kubectl_installed` another release, what kubectl applied is that release's and not the user's.
pub(crate) fn yielding<'a>(desired: &'a Object, live: &Object, kubectl_installed: bool) -> Cow<'a, Object> {
    let mut result = Cow::Borrowed(desired);
    for (place, theirs) in changeable(desired, live) {
        let is_changed = theirs.is_some() && desired.pointer(&place.pointer).is_some_and(|it| Some(it) != theirs);
        if is_changed && !place.is_released(live, kubectl_installed) {
            remove(result.to_mut(), &place.pointer);
        }
    }
    result
}

/// The places in `desired` that users and controllers write to, each with its value on `live`.
fn changeable<'a>(desired: &Object, live: &'a Object) -> Vec<(Place, Option<&'a Value>)> {
    let fixed: [&[&str]; 3] =
        [&["spec", "replicas"], &["spec", "caBundle"], &["spec", "conversion", "webhook", "clientConfig", "caBundle"]];
    let places = fixed.into_iter().map(Place::of).chain(keys(desired).map(|(_, place)| place));
    let with_value = |place: Place| {
        let value = live.pointer(&place.pointer);
        (place, value)
    };
    let mut found: Vec<_> = places.map(with_value).collect();
    for (at, webhook) in desired.items("/webhooks").iter().enumerate() {
        let managed =
            ["f:webhooks", &format!("k:{}", json!({"name": webhook["name"]})), "f:clientConfig", "f:caBundle"]
                .map(String::from);
        let same = live.items("/webhooks").iter().find(|it| it["name"] == webhook["name"]);
        let place = Place { pointer: format!("/webhooks/{at}/clientConfig/caBundle"), managed: managed.into() };
        found.push((place, same.and_then(|it| it.pointer("/clientConfig/caBundle"))));
    }
    found
}

fn keys(object: &Object) -> impl Iterator<Item = (&str, Place)> {
    ["data", "binaryData"].into_iter().flat_map(|map| {
        let keys = object[map].as_object().into_iter().flat_map(|entries| entries.keys());
        keys.filter(|key| *key != EXAMPLE).map(move |key| (key.as_str(), Place::of(&[map, key])))
    })
}

/// Whether this is a ConfigMap or a Secret with a key that did not come from func.
pub(crate) fn has_users_keys(live: &Object) -> bool {
    let is_setting = |key: &str| Component::all().iter().flat_map(|it| &it.setting).any(|it| it.is_at(live, key));
    [Kind::CONFIG_MAP, Kind::SECRET].contains(live.kind())
        && keys(live).any(|(key, place)| !place.is_released(live, false) && !is_setting(key))
}

/// The keys of a ConfigMap that kubectl applied and `desired` replaces, with their values. Any may have been the user's.
pub(crate) fn kubectls_replaced<'a>(desired: &Object, live: &'a Object) -> Vec<(&'a str, &'a Value)> {
    let replaced = |(key, place): (&'a str, Place)| {
        let (old, new) = (live.pointer(&place.pointer)?, desired.pointer(&place.pointer)?);
        (old != new && place.is_released(live, true) && !place.is_released(live, false)).then_some((key, old))
    };
    keys(live).filter(|_| *live.kind() == Kind::CONFIG_MAP).filter_map(replaced).collect()
}

/// Whether applying `desired` would change nothing: func has applied the same before, and all of it still holds.
pub(crate) fn is_current(desired: &Object, live: &Object) -> bool {
    desired.annotation(CONTENT) == live.annotation(CONTENT) && holds(desired, live)
}

fn holds(desired: &Value, live: &Value) -> bool {
    match (desired, live) {
        (Value::Object(fields), _) => {
            fields.iter().all(|(key, field)| holds(field, &live[key]) || is_same_quantity(key, field, &live[key]))
        }
        (Value::Array(items), Value::Array(live)) => {
            items.len() == live.len() && items.iter().zip(live).all(|(item, live)| holds(item, live))
        }
        // The API server leaves empty values out.
        (_, Value::Null) => [json!(null), json!([]), json!(""), json!(false), json!(0)].contains(desired),
        _ => desired.is_null() || desired == live,
    }
}

/// The API server rewrites `1000m` as `1`.
fn is_same_quantity(key: &str, desired: &Value, live: &Value) -> bool {
    let amount = |value: &Value| func_model::parse_quantity(value.to_string().trim_matches('"')).ok();
    ["cpu", "memory", "ephemeral-storage"].contains(&key) && amount(desired).is_some_and(|it| Some(it) == amount(live))
}

/// The patch that ends kubectl's share in an object's fields, which would keep them after a release has dropped them.
pub(crate) fn without_kubectl(live: &Object) -> Option<Value> {
    let entries = live.items("/metadata/managedFields");
    let others: Vec<_> =
        entries.iter().filter(|entry| KUBECTL_APPLY.iter().all(|it| entry["manager"] != *it)).collect();
    (others.len() < entries.len()).then(|| json!({"metadata": {"managedFields": others}}))
}
