//! The report's keys, as scripts for Go func expect them.

use serde_json::{Map, Value};

use crate::output::Syntax;

/// Go func's keys are capitalised in JSON, and at the top of its YAML are in lower case.
pub(super) fn as_go_func_spells(report: Value, syntax: Syntax) -> Value {
    match (report, syntax) {
        (Value::Object(map), Syntax::Yaml) => map.into_iter().map(|(key, value)| (key.to_lowercase(), value)).collect(),
        (report, _) => capitalised(report),
    }
}

fn capitalised(value: Value) -> Value {
    /// Maps whose keys are data.
    const VERBATIM: [&str; 8] = [
        "defaultImageBuilders",
        "instance",
        "templates",
        "annotations",
        "builderImages",
        "filters",
        "exposure",
        "patch",
    ];
    let entry = |(mut key, value): (String, Value)| {
        let value = if VERBATIM.contains(&key.as_str()) { value } else { capitalised(value) };
        let capitals = match key.as_str() {
            "url" | "cpu" | "pvcSize" | "s2iImage" => 3,
            _ => 1,
        };
        if let Some(start) = key.get_mut(..capitals) {
            start.make_ascii_uppercase();
        }
        (key, value)
    };
    match value {
        Value::Object(map) => map.into_iter().map(entry).collect::<Map<_, _>>().into(),
        Value::Array(items) => items.into_iter().map(capitalised).collect(),
        scalar => scalar,
    }
}
