//! A function to and from text, with no folder.

use std::str::FromStr;

use jiff::Timestamp;
use serde_json::Value;

use crate::{
    Error, FUNCTION_FILE, Function, Problem, Source,
    decode::model,
    layer::Layer,
    shape::{FUNCTION, Shape},
    yaml::Data,
};

impl Function {
    /// The settings under func.yaml's keys, without empty values.
    pub fn to_value(&self) -> Value {
        let mut value = serde_json::json!(self);
        prune(&mut value, &FUNCTION);
        value
    }

    /// The text of a new func.yaml.
    pub fn to_yaml(&self) -> String {
        data_of(&self.to_value()).to_yaml()
    }
}

/// Reads the text of a func.yaml of any version. Unlike a [`crate::Project`], it need not name a function.
impl FromStr for Function {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let layer = Layer::base(Source::new(FUNCTION_FILE, text), Timestamp::UNIX_EPOCH)?;
        if layer.problems.iter().any(Problem::is_error) {
            Err(Error::Invalid(layer.problems))
        } else {
            model(&layer.value)
        }
    }
}

/// A function's settings, to be written.
pub(crate) fn data_of(settings: &Value) -> Data {
    let mut data = Data::from(settings);
    if let (Data::Map(entries), Some(time)) = (&mut data, settings["created"].as_str()) {
        entries.iter_mut().filter(|(key, _)| key == "created").for_each(|(_, value)| *value = Data::Plain(time.into()));
    }
    data
}

/// Drops optional text that is set but empty, which reads back as absent, and the sections that this empties.
fn prune(value: &mut Value, shape: &Shape) {
    match (value, shape) {
        (Value::Array(items), Shape::List(item)) => items.iter_mut().for_each(|value| prune(value, item)),
        (Value::Object(map), Shape::Section(fields)) => map.retain(|key, value| {
            let Some(field) = fields.iter().find(|field| field.key == *key) else { return true };
            prune(value, &field.shape);
            let is_empty = value == "" || value.as_object().is_some_and(|map| map.is_empty() && key != "emptyDir");
            field.required || !is_empty
        }),
        _ => {}
    }
}
