//! Moves the fields that Go func wrote to our field manager, so that leaving one out of an apply removes it.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{Field, Object, apply::MANAGER, write::ROLLBACK};

/// The `managedFields` that `live` should have before an apply, or `None` if it has them.
pub(super) fn managed_fields(live: &Object, leave: &[Field]) -> Option<Vec<Value>> {
    let (mine, mut entries): (Vec<Value>, Vec<Value>) =
        live.items("/metadata/managedFields").iter().cloned().partition(is_funcs);
    let mut fields = mine.iter().map(|entry| entry["fieldsV1"].clone()).reduce(union)?;
    for field in leave {
        disown(&mut fields, field);
    }
    if matches!(mine.as_slice(), [only] if only["operation"] == "Apply" && only["fieldsV1"] == fields) {
        return None;
    }
    entries.push(json!({
        "manager": MANAGER, "operation": "Apply", "apiVersion": live.kind().api_version,
        "fieldsType": "FieldsV1", "fieldsV1": fields,
    }));
    Some(entries)
}

impl Object {
    /// Whether the next apply first takes over fields that Go func wrote.
    pub(crate) fn awaits_takeover(&self) -> bool {
        self.items("/metadata/managedFields").iter().any(|entry| is_taken_over(entry) && entry["manager"] != ROLLBACK)
    }

    /// Those of its `labels` or `annotations` that someone other than func has set.
    pub(crate) fn set_by_others(&self, map: &str) -> BTreeMap<String, String> {
        let mut all = self.strings(&format!("/metadata/{map}"));
        all.retain(|key, _| self.is_set_by_another(&["metadata", map, key.as_str()]));
        all
    }

    /// Whether func, or Go func, was the last to set `field`.
    pub(crate) fn is_set_by_func(&self, field: Field) -> bool {
        self.items("/metadata/managedFields").iter().any(|entry| is_funcs(entry) && owns(entry, field))
    }

    /// Whether `field` stays when an apply leaves it out.
    pub(crate) fn is_set_by_another(&self, field: &[&str]) -> bool {
        self.items("/metadata/managedFields").iter().any(|entry| !is_funcs(entry) && owns(entry, field))
    }

    /// The result of a dry run, less what a real apply would have taken over and so removed.
    pub(super) fn without_leftovers(&self) -> Self {
        let fields = |taken: bool| {
            let entries = self.items("/metadata/managedFields").iter().filter(|entry| is_taken_over(entry) == taken);
            entries.map(|entry| entry["fieldsV1"].clone()).reduce(union).unwrap_or_default()
        };
        let mut object = self.clone();
        drop_unclaimed(&mut object, &fields(true), &fields(false));
        object
    }
}

fn owns(entry: &Value, field: &[&str]) -> bool {
    field.iter().fold(&entry["fieldsV1"], |set, key| &set[format!("f:{key}")]).is_object()
}

fn is_taken_over(entry: &Value) -> bool {
    is_funcs(entry) && entry["operation"] == "Update"
}

/// Removes from `value` what the field set `taken` has and `claimed` has not.
fn drop_unclaimed(value: &mut Value, taken: &Value, claimed: &Value) {
    for (member, below) in taken.as_object().into_iter().flatten() {
        let goes = claimed[member].is_null() && (*below == json!({}) || below.get(".").is_some());
        match (member.split_once(':'), &mut *value) {
            (Some(("f", key)), Value::Object(fields)) if goes => drop(fields.shift_remove(key)),
            (Some(("f", key)), Value::Object(fields)) => {
                fields.get_mut(key).into_iter().for_each(|field| drop_unclaimed(field, below, &claimed[member]));
            }
            (Some(("k", keys)), Value::Array(items)) => match items.iter().position(|item| has_keys(item, keys)) {
                Some(at) if goes => drop(items.remove(at)),
                Some(at) => drop_unclaimed(&mut items[at], below, &claimed[member]),
                None => {}
            },
            _ => {}
        }
    }
}

/// Whether `item` is the one of its list that a field set names by `keys`.
fn has_keys(item: &Value, keys: &str) -> bool {
    let keys = serde_json::from_str::<Map<String, Value>>(keys);
    keys.is_ok_and(|keys| keys.iter().all(|(key, wanted)| item[key] == *wanted))
}

/// Go func writes with Update, under the name of its executable.
pub(super) fn is_funcs(entry: &Value) -> bool {
    let manager = entry["manager"].as_str().unwrap_or_default();
    let by_name = match entry["operation"].as_str() {
        Some("Update") => manager.starts_with("func") || manager.starts_with("kn-func") || manager == "deploy",
        _ => manager == MANAGER,
    };
    by_name && entry["subresource"].is_null()
}

fn union(left: Value, right: Value) -> Value {
    let (Value::Object(mut left), Value::Object(right)) = (left, right) else { return json!({}) };
    // An empty set stands for the field itself, which is spelt `.` once it has members.
    if left.is_empty() != right.is_empty() {
        left.insert(".".to_owned(), json!({}));
    }
    for (key, members) in right {
        let merged = left.remove(&key).into_iter().fold(members, union);
        left.insert(key, merged);
    }
    Value::Object(left)
}

fn disown(fields: &mut Value, path: &[&str]) {
    let (Some(members), Some((first, rest))) = (fields.as_object_mut(), path.split_first()) else { return };
    let key = format!("f:{first}");
    let Some(member) = members.get_mut(&key) else { return };
    let was_leaf = *member == json!({});
    disown(member, rest);
    // Left empty, the parent would read as "owns this field as a whole".
    if rest.is_empty() || (!was_leaf && *member == json!({})) {
        members.remove(&key);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    fn entry(manager: &str, operation: &str, spec: Value) -> Value {
        json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": spec}})
    }

    fn owners(entries: &[Value], leave: &[Field]) -> Option<Vec<(Value, Value)>> {
        let live = Object::from_json(Kind::DEPLOYMENT, json!({"metadata": {"managedFields": entries}}));
        let summary = |entry: Value| (entry["manager"].clone(), entry["fieldsV1"]["f:spec"].clone());
        Some(managed_fields(&live, leave)?.into_iter().map(summary).collect())
    }

    #[test]
    fn go_funcs_fields_join_ours_and_others_keep_theirs() {
        let entries = [
            entry("func_linux_amd64", "Update", json!({"f:a": {}})),
            entry("kubectl-edit", "Update", json!({"f:b": {}})),
            entry("deploy", "Update", json!({"f:a": {"f:x": {}}})),
            entry("func", "Apply", json!({"f:c": {}})),
        ];
        let ours = json!({"f:a": {".": {}, "f:x": {}}, "f:c": {}});
        let expected = vec![(json!("kubectl-edit"), json!({"f:b": {}})), (json!("func"), ours)];
        assert_eq!(owners(&entries, &[]), Some(expected));
    }

    #[test]
    fn a_field_to_leave_is_given_up() {
        let entries = [entry("func", "Apply", json!({"f:replicas": {}, "f:template": {}}))];
        let expected = vec![(json!("func"), json!({"f:template": {}}))];
        assert_eq!(owners(&entries, &[&["spec", "replicas"]]), Some(expected));
    }

    #[test]
    fn nothing_is_rewritten_once_we_own_our_fields() {
        let entries = [entry("func", "Apply", json!({"f:a": {}})), entry("deployer", "Update", json!({"f:b": {}}))];
        assert_eq!(owners(&entries, &[&["spec", "replicas"]]), None);
    }
}
