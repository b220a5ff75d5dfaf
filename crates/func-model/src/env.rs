//! Environment variables and labels, whose values may be `{{ ... }}` references.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    InvalidValue, is_default,
    names::{check_env_name, check_label_value, check_object_name, is_data_key},
};

/// An environment variable, or all those of one Secret or ConfigMap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["value"]))]
pub struct Env {
    /// The variable's name. Leave it out to take every key of a Secret or ConfigMap.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    /// Text, or one reference: `{{ env:VARIABLE }}`, `{{ secret:NAME:KEY }}`, `{{ configMap:NAME:KEY }}`, or without
    /// a `name`, `{{ secret:NAME }}` or `{{ configMap:NAME }}`.
    pub value: String,
}

/// What an [`Env`] stands for. `name` is the name of the variable that the function sees.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum EnvValue<'a> {
    /// `value`, as it is.
    Literal { name: &'a str, value: &'a str },
    /// The value of `variable` where func runs.
    Local { name: &'a str, variable: &'a str },
    /// One `key` of a `secret`.
    SecretKey { name: &'a str, secret: &'a str, key: &'a str },
    /// One `key` of a `config_map`.
    ConfigMapKey { name: &'a str, config_map: &'a str, key: &'a str },
    /// Every key of a `secret`.
    Secret { secret: &'a str },
    /// Every key of a `config_map`.
    ConfigMap { config_map: &'a str },
}

impl Env {
    /// A named variable.
    pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
        Self { name: Some(name.into()), value: value.into() }
    }

    /// What this entry stands for. Errors never quote the value.
    pub fn parse(&self) -> Result<EnvValue<'_>, InvalidValue> {
        let name = self.name.as_deref();
        name.map(check_env_name).transpose()?;
        match (name, reference(&self.value)?) {
            (Some(name), None) => Ok(EnvValue::Literal { name, value: &self.value }),
            (Some(name), Some(Reference::Local(variable))) => Ok(EnvValue::Local { name, variable }),
            (Some(name), Some(Reference::Secret(secret, Some(key)))) => Ok(EnvValue::SecretKey { name, secret, key }),
            (Some(name), Some(Reference::ConfigMap(config_map, Some(key)))) => {
                Ok(EnvValue::ConfigMapKey { name, config_map, key })
            }
            (None, Some(Reference::Secret(secret, None))) => Ok(EnvValue::Secret { secret }),
            (None, Some(Reference::ConfigMap(config_map, None))) => Ok(EnvValue::ConfigMap { config_map }),
            (Some(_), Some(_)) => Err(InvalidValue::new(
                "a whole Secret or ConfigMap cannot be given one name",
                "add the key, as in `{{ secret:NAME:KEY }}`, or remove `name` to take every key",
            )),
            (None, _) => Err(InvalidValue::new("this variable has no name", "add `name`")),
        }
    }

    /// What tells this entry from the others in its list: its name, else its reference.
    pub fn identity(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.value)
    }
}

/// A Kubernetes label.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("required" = ["key"]))]
pub struct Label {
    /// The label's key.
    pub key: String,
    /// Text, or `{{ env:VARIABLE }}`.
    #[serde(skip_serializing_if = "is_default")]
    pub value: String,
}

impl Label {
    /// A label.
    pub fn new(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self { key: key.into(), value: value.into() }
    }

    /// The variable that the value is read from, if it is `{{ env:VARIABLE }}`.
    pub fn variable(&self) -> Result<Option<&str>, InvalidValue> {
        match reference(&self.value)? {
            None => Ok(None),
            Some(Reference::Local(variable)) => Ok(Some(variable)),
            Some(_) => Err(InvalidValue::new(
                "a label cannot be read from a Secret or ConfigMap",
                "use text or `{{ env:VARIABLE }}`",
            )),
        }
    }

    /// The checked value, with a variable read through `lookup`. An unset variable gives an empty value.
    pub fn resolve(&self, lookup: impl FnOnce(&str) -> Option<String>) -> Result<String, InvalidValue> {
        let Some(variable) = self.variable()? else {
            return check_label_value(&self.value).map(|()| self.value.clone());
        };
        let value = lookup(variable).unwrap_or_default();
        check_label_value(&value).map_err(|error| {
            InvalidValue::new(
                format!("${variable} does not hold a valid value for the label `{}`", self.key),
                error.fix,
            )
        })?;
        Ok(value)
    }
}

enum Reference<'a> {
    Local(&'a str),
    Secret(&'a str, Option<&'a str>),
    ConfigMap(&'a str, Option<&'a str>),
}

/// The reference that `value` is; `None` for plain text.
fn reference(value: &str) -> Result<Option<Reference<'_>>, InvalidValue> {
    let Some(rest) = value.strip_prefix("{{") else { return Ok(None) };
    let malformed = || {
        InvalidValue::new(
            "this value starts with `{{` but is not a reference",
            "write the whole value as `{{ env:VARIABLE }}`, `{{ secret:NAME:KEY }}` or `{{ configMap:NAME:KEY }}`",
        )
    };
    let inner = rest.strip_suffix("}}").ok_or_else(malformed)?.trim();
    let (kind, target) = inner.split_once(':').ok_or_else(malformed)?;
    let (object, key) = target.split_once(':').map_or((target, None), |(object, key)| (object, Some(key)));
    let is_variable = !target.is_empty() && target.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let reference = match kind {
        _ if !key.is_none_or(is_data_key) => return Err(malformed()),
        "env" if is_variable => Reference::Local(target),
        "secret" => check_object_name("Secret name", object).map(|()| Reference::Secret(object, key))?,
        "configMap" => check_object_name("ConfigMap name", object).map(|()| Reference::ConfigMap(object, key))?,
        _ => return Err(malformed()),
    };
    Ok(Some(reference))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Function;

    fn nameless(value: &str) -> Env {
        Env { name: None, value: value.into() }
    }

    #[test]
    fn every_form_parses() {
        let name = "A";
        for (env, expected) in [
            (Env::new(name, ""), EnvValue::Literal { name, value: "" }),
            (Env::new(name, "x {{ env:B }}"), EnvValue::Literal { name, value: "x {{ env:B }}" }),
            (Env::new(name, "{{env:B}}"), EnvValue::Local { name, variable: "B" }),
            (Env::new(name, "{{ secret:a.b--c:k }}"), EnvValue::SecretKey { name, secret: "a.b--c", key: "k" }),
            (Env::new(name, "{{ configMap:c:k }}"), EnvValue::ConfigMapKey { name, config_map: "c", key: "k" }),
            (nameless("{{ secret:s }}"), EnvValue::Secret { secret: "s" }),
            (nameless("{{ configMap:c }}"), EnvValue::ConfigMap { config_map: "c" }),
        ] {
            assert_eq!(env.parse(), Ok(expected));
        }
    }

    #[test]
    fn malformed_entries_are_refused() {
        for value in ["{{", "{{ env:B }}x", "{{ env: B }}", "{{ secret:s }}", "{{ secret:s: }}", "{{ vault:a:b }}"] {
            assert!(Env::new("A", value).parse().is_err(), "{value}");
        }
        for value in ["text", "{{ env:B }}", "{{ secret:s:k }}"] {
            assert!(nameless(value).parse().is_err(), "{value}");
        }
    }

    #[test]
    fn deploy_envs_override_in_place() {
        let mut function = Function::default();
        function.run.envs = vec![Env::new("A", "1"), nameless("{{ secret:s }}"), Env::new("B", "2")];
        function.deploy.envs = vec![Env::new("C", "3"), Env::new("A", "4"), nameless("{{ secret:s }}")];
        let expected = [Env::new("A", "4"), nameless("{{ secret:s }}"), Env::new("B", "2"), Env::new("C", "3")];
        assert_eq!(function.cluster_envs(), expected);
    }

    #[test]
    fn a_label_is_checked_after_expansion_without_showing_the_value() {
        let label = Label::new("team", "{{ env:TEAM }}");
        assert_eq!(label.resolve(|_| None), Ok(String::new()));
        assert!(!label.resolve(|_| Some("top secret".into())).unwrap_err().to_string().contains("top secret"));
    }
}
