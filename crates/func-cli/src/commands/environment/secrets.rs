//! Keeps secrets out of the report.

use std::env;

use serde_json::Value;

const MASK: &str = "***";
/// A variable whose name holds one of these may hold a secret.
const SECRET_WORDS: [&str; 8] = ["PASS", "TOKEN", "SECRET", "KEY", "CREDENTIAL", "AUTH", "HEADER", "DATA"];

/// The `FUNC_*` variables, as `NAME=VALUE`.
pub(super) fn variables() -> Vec<String> {
    let ours = env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"FUNC_"));
    let mut lines: Vec<_> = ours
        .map(|(name, value)| {
            let name = name.to_string_lossy();
            let is_secret = name == "FUNC_ENV" || SECRET_WORDS.iter().any(|word| name.contains(word));
            format!("{name}={}", if is_secret { MASK.into() } else { value.to_string_lossy() })
        })
        .collect();
    lines.sort();
    lines
}

/// Hides the text of every variable, since any may be a secret, and the login in any URL. `value` is under `key`.
pub(super) fn mask(value: &mut Value, key: &str) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| mask(item, key)),
        Value::Object(map) => map.iter_mut().for_each(|(inner, value)| {
            let is_variable = inner == "value" && matches!(key, "envs" | "buildEnvs" | "env");
            match value.as_str() {
                Some(text) if is_variable && !text.starts_with("{{") => *value = MASK.into(),
                _ => mask(value, inner),
            }
        }),
        Value::String(text) => {
            if let Some((start, end)) = text.find("://").zip(text.rfind('@')).filter(|(start, end)| start < end) {
                text.replace_range(start + "://".len()..end, MASK);
            }
        }
        _ => {}
    }
}
