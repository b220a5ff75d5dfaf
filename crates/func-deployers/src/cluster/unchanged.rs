//! Tells from `managedFields` that an apply would change nothing. Any doubt counts as a change.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::{
    Field, Object,
    takeover::{is_funcs, managed_fields},
};

type Keys = Map<String, Value>;

impl Object {
    /// Whether this live object has every value of `desired`, and func has set no other field of it.
    pub(crate) fn is_applied(&self, desired: &Self, leave: &[Field]) -> bool {
        let ours = self.items("/metadata/managedFields").iter().find(|entry| is_funcs(entry));
        // What names an object has no owner.
        let mut fields = (**desired).clone();
        without(&mut fields["metadata"], ["name", "namespace"]);
        without(&mut fields, ["apiVersion", "kind"]);
        managed_fields(self, leave).is_none() && ours.is_some_and(|ours| holds(self, &fields, &ours["fieldsV1"]))
    }
}

fn without(map: &mut Value, keys: [&str; 2]) {
    map.as_object_mut().into_iter().for_each(|fields| fields.retain(|key, _| !keys.contains(&key.as_str())));
}

/// Whether `live` has the values of `desired`, and the field set `owned` is just those.
fn holds(live: &Value, desired: &Value, owned: &Value) -> bool {
    let Some(owned) = owned.as_object() else { return false };
    let members: Vec<_> = owned.iter().filter(|(member, _)| *member != ".").collect();
    match desired {
        _ if members.is_empty() => live == desired,
        Value::Object(fields) => {
            let is_held = |(key, field): (&String, _)| {
                owned.get(&format!("f:{key}")).is_some_and(|owned| holds(&live[key], field, owned))
            };
            fields.len() == members.len() && fields.iter().all(is_held)
        }
        Value::Array(items) => {
            // A set names each item by the values of the list's key fields, as in `k:{"name":"A"}`.
            let keys_of = |member: &str| serde_json::from_str::<Keys>(member.strip_prefix("k:")?).ok();
            let sets: HashMap<_, _> =
                members.iter().filter_map(|(member, set)| Some((keys_of(member)?, *set))).collect();
            let Some(first) = keys_of(members[0].0) else { return false };
            let set_of = |item: &Value| {
                sets.get(&first.keys().map(|key| (key.clone(), item[key].clone())).collect::<Keys>()).copied()
            };
            let live = live.as_array().into_iter().flatten();
            let ours: Vec<_> = live.filter_map(|item| Some((item, set_of(item)?))).collect();
            [ours.len(), members.len()] == [items.len(); 2]
                && ours.into_iter().zip(items).all(|((live, owned), item)| holds(live, item, owned))
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Kind;

    fn is_applied(manager: &str, spec: Value) -> bool {
        let item = json!({".": {}, "f:name": {}, "f:value": {}});
        let owned = json!({"f:metadata": {"f:labels": {"f:a": {}}}, "f:spec": {
            "f:selector": {}, "f:env": {r#"k:{"name":"A"}"#: item, r#"k:{"name":"B"}"#: item},
        }});
        let operation = if manager == "func" { "Apply" } else { "Update" };
        let live = json!({
            "metadata": {"labels": {"a": "1", "theirs": "2"}, "managedFields": [{"manager": manager, "operation": operation, "fieldsV1": owned}]},
            "spec": {"replicas": 3, "selector": {"a": "1"}, "env": [variable("A"), variable("THEIRS"), variable("B")]},
        });
        let desired = Object::new(Kind::DEPLOYMENT.id("shop", "hello")).with("metadata", json!({"labels": {"a": "1"}}));
        Object::from_json(Kind::DEPLOYMENT, live).is_applied(&desired.with("spec", spec), &[])
    }

    fn variable(name: &str) -> Value {
        json!({"name": name, "value": "1"})
    }

    fn spec(selector: Value, names: &[&str]) -> Value {
        json!({"selector": selector, "env": names.iter().map(|name| variable(name)).collect::<Vec<_>>()})
    }

    #[test]
    fn what_others_have_added_is_no_change() {
        assert!(is_applied("func", spec(json!({"a": "1"}), &["A", "B"])));
    }

    #[test]
    fn any_other_difference_is_one() {
        let same = json!({"a": "1"});
        let mut claimed = spec(same.clone(), &["A", "B"]);
        claimed["replicas"] = json!(3);
        let mut edited = spec(same.clone(), &["A", "B"]);
        edited["env"][1]["value"] = json!("2");
        for changed in [
            spec(json!({"a": "2"}), &["A", "B"]),
            spec(json!({}), &["A", "B"]),
            spec(Value::Null, &["A", "B"]),
            spec(same.clone(), &["A"]),
            spec(same.clone(), &["B", "A"]),
            spec(same.clone(), &["A", "THEIRS"]),
            spec(same.clone(), &["A", "B", "C"]),
            claimed,
            edited,
        ] {
            assert!(!is_applied("func", changed.clone()), "{changed}");
        }
        assert!(!is_applied("kn-func", spec(same.clone(), &["A", "B"])), "Go func's fields are yet to be taken over");
        assert!(!is_applied("kubectl", spec(same, &["A", "B"])));
    }
}
