//! Reads YAML nodes as the shape that belongs in their place, noting every misfit and going on.

use std::{collections::HashSet, ops::Range};

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    Error, InvalidValue, KeyPath, Problem, ProblemKind, Severity,
    problem::Segment,
    scalar::{boolean, formatted, integer, number, typed},
    shape::{Field, Shape},
    source::Locator,
    suggest::suggest,
    yaml::{Entry, Node},
};

/// How to read a file.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    /// A whole function. Empty values are as good as absent.
    Whole,
    /// The same from a newer func, whose unknown keys are probably right.
    Newer,
    /// An overlay. Empty values are kept, as null.
    Overlay,
}

pub(crate) struct Decoder<'a> {
    locator: &'a Locator<'a>,
    mode: Mode,
    root: &'a Shape,
    path: KeyPath,
    pub(crate) problems: Vec<Problem>,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(locator: &'a Locator<'a>, root: &'a Shape, mode: Mode) -> Self {
        Self { locator, mode, root, path: KeyPath::default(), problems: Vec::new() }
    }

    /// The settings in `node`, less those with problems. The result always fits the shape's type.
    pub(crate) fn decode(&mut self, node: &Node) -> Value {
        self.value(node, self.root).filter(Value::is_object).unwrap_or_else(|| Map::new().into())
    }

    /// `None` after a problem, and null for an empty value.
    fn value(&mut self, node: &Node, shape: &Shape) -> Option<Value> {
        if node.is_null() || node.text() == Some("") {
            return Some(Value::Null);
        }
        let value = match (shape, node.text()) {
            (Shape::Boolean, _) => node.plain().and_then(boolean).map(Value::from),
            (Shape::Integer, _) => node.plain().and_then(integer).map(Value::from),
            (Shape::Number, _) => node.plain().and_then(number).map(Value::from),
            (Shape::Text(format), Some(text)) => return self.checked(node, formatted(text, *format)),
            (Shape::Choice(words), Some(text)) => return self.checked(node, self.chosen(text, words)),
            (Shape::Text(_) | Shape::Choice(_), None) => None,
            (Shape::List(item), _) => node.items().map(|items| self.list(items, item)),
            (Shape::Map, _) => node.entries().map(|entries| self.map(&entries)),
            (Shape::Section(fields), _) => node.entries().map(|entries| self.section(node, &entries, fields)),
            (Shape::Object, _) => node.entries().map(|_| self.untyped(node)),
        };
        // Go func wrote `labels: {}` for a list. In an overlay, taking that for null would remove settings.
        let is_collection = matches!(shape, Shape::List(_) | Shape::Map | Shape::Section(_));
        if value.is_none() && is_collection && node.has_no_entries() && self.mode != Mode::Overlay {
            return Some(Value::Null);
        }
        if value.is_none() {
            self.wrong_type(node, shape);
        }
        value
    }

    /// `node` with the types that kubectl would give its values.
    pub(crate) fn untyped(&mut self, node: &Node) -> Value {
        if let Some(entries) = node.entries() {
            let mut map = Map::new();
            self.each(&entries, |decoder, entry| drop(map.insert(entry.key.clone(), decoder.untyped(&entry.value))));
            return map.into();
        }
        if let Some(items) = node.items() {
            return items.iter().map(|item| self.untyped(&item.value)).collect();
        }
        node.plain().and_then(typed).unwrap_or_else(|| node.text().into())
    }

    fn list(&mut self, items: &[Entry], shape: &Shape) -> Value {
        let mut values = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            self.path.0.push(Segment::Index(index));
            match self.value(&item.value, shape) {
                Some(value) if !value.is_null() => values.push(value),
                faulty => {
                    if faulty.is_some() {
                        self.report(ProblemKind::WrongType, item.head.clone(), "is empty", "fill it in or remove it");
                    }
                    // A stand-in keeps the later items at their indexes, for the checks that follow.
                    values.extend(matches!(shape, Shape::Section(_)).then(|| Map::new().into()));
                }
            }
            self.path.0.pop();
        }
        values.into()
    }

    fn map(&mut self, entries: &[&Entry]) -> Value {
        let mut map = Map::new();
        self.each(entries, |decoder, entry| {
            let value = decoder.value(&entry.value, &Shape::Text(None));
            let removes = decoder.mode == Mode::Overlay && entry.value.is_null();
            map.extend(
                value.map(|value| (entry.key.clone(), if value.is_null() && !removes { "".into() } else { value })),
            );
        });
        map.into()
    }

    fn section(&mut self, node: &Node, entries: &[&Entry], fields: &[Field]) -> Value {
        let (mut map, mut meant) = (Map::new(), Vec::new());
        self.each(entries, |decoder, entry| {
            let Some(field) = fields.iter().find(|field| field.key == entry.key) else {
                return meant.extend(decoder.unknown_key(entry, fields));
            };
            match decoder.value(&entry.value, &field.shape) {
                // The value of a variable or label is the one place where empty text is a value.
                Some(Value::Null) if field.key == "value" && !entry.value.is_null() => {
                    map.extend([(field.key.clone(), "".into())]);
                }
                Some(Value::Null) if decoder.mode != Mode::Overlay => {}
                Some(value) => map.extend([(field.key.clone(), value)]),
                None => meant.push(field.key.clone()),
            }
        });
        // An overlay's sections are completed by the file beneath; its list items are not.
        if self.mode != Mode::Overlay || self.path.0.iter().any(|segment| matches!(segment, Segment::Index(_))) {
            let is_absent =
                |field: &&Field| field.required && !map.contains_key(&field.key) && !meant.contains(&field.key);
            for field in fields.iter().filter(is_absent) {
                let fix = if field.key == "value" { "add it; for an empty one, write `value: \"\"`" } else { "add it" };
                self.problems
                    .push(Problem::missing(self.path.key(&field.key), fix).at(self.locator.locate(node.span.clone())));
            }
        }
        map.into()
    }

    /// Visits each entry with the path set to it, and reports keys that come twice.
    fn each(&mut self, entries: &[&Entry], mut visit: impl FnMut(&mut Self, &Entry)) {
        let mut seen = HashSet::with_capacity(entries.len());
        for entry in entries {
            self.path.0.push(Segment::Key(entry.key.clone()));
            if seen.insert(&entry.key) {
                visit(self, entry);
            } else {
                self.report(ProblemKind::Duplicate, entry.head.clone(), "is set twice", "keep one of the two");
            }
            self.path.0.pop();
        }
    }

    /// Reports the key, and returns the field beside it that was meant, if one was.
    fn unknown_key(&mut self, entry: &Entry, siblings: &[Field]) -> Option<String> {
        if entry.key.starts_with("x-") || entry.key.starts_with('.') {
            return None;
        }
        let suggestion = suggest(entry, &self.path, siblings, self.root);
        if suggestion.is_none() && entry.value.has_anchor() {
            return None;
        }
        // With an evident meaning, it is a setting that the user counts on and would not get.
        let is_lost = suggestion.is_some() && !entry.value.is_empty() && self.mode != Mode::Newer;
        let (fix, sibling) = match suggestion {
            Some(suggestion) => (suggestion.fix, suggestion.sibling),
            None => ("remove it, or start its name with `x-` to keep it without this warning".into(), None),
        };
        let problem =
            self.report(ProblemKind::UnknownKey, entry.head.clone(), "is not a setting and has no effect", fix);
        if !is_lost {
            problem.severity = Severity::Warning;
        }
        sibling.filter(|_| is_lost)
    }

    fn chosen(&self, text: &str, words: &[String]) -> Result<String, InvalidValue> {
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let what = format!("value for `{}`", self.path);
        if words.contains(&text) { Ok(text.into()) } else { Err(InvalidValue::not_one_of(&what, text, &words)) }
    }

    fn checked(&mut self, node: &Node, text: Result<String, InvalidValue>) -> Option<Value> {
        let report = |error| {
            self.problems.push(Problem::invalid(self.path.clone(), error).at(self.locator.locate(node.span.clone())));
        };
        text.map(Value::from).map_err(report).ok()
    }

    fn wrong_type(&mut self, node: &Node, shape: &Shape) {
        let found = match (node.plain(), node.text(), node.items()) {
            (Some(_), ..) => "this value",
            (_, Some(_), _) => "quoted text",
            (.., Some(_)) => "a list",
            _ => "a map",
        };
        let fix = match shape {
            Shape::Boolean | Shape::Integer | Shape::Number => format!("write {}, without quotes", shape.noun()),
            Shape::Text(_) | Shape::Choice(_) => "write one value; if brackets are part of it, put it in quotes".into(),
            Shape::List(item) => match &item.fields().iter().map(|field| &field.key).collect::<Vec<_>>()[..] {
                [first, second] => format!("write each item as `- {first}: ...`, with `{second}: ...` below it"),
                _ => "start each item on a line of its own with `- `".into(),
            },
            Shape::Map | Shape::Object => "write `key: value` lines, indented below it".into(),
            Shape::Section(fields) => {
                let keys: Vec<_> = fields.iter().map(|field| field.key.as_str()).collect();
                format!("write `key: value` lines; the keys are {}", keys.join(", "))
            }
        };
        self.report(ProblemKind::WrongType, node.span.clone(), &format!("must be {}, not {found}", shape.noun()), fix);
    }

    fn report(&mut self, kind: ProblemKind, span: Range<usize>, fault: &str, fix: impl Into<String>) -> &mut Problem {
        let subject = if self.path.0.is_empty() { "the file".into() } else { format!("`{}`", self.path) };
        let problem = Problem::error(kind, self.path.clone(), format!("{subject} {fault}"), fix);
        self.problems.push_mut(problem.at(self.locator.locate(span)))
    }
}

/// The model for what a [`Decoder`] gave.
pub(crate) fn model<T: DeserializeOwned>(value: &Value) -> Result<T, Error> {
    T::deserialize(value).map_err(|error| {
        Problem::error(ProblemKind::WrongType, KeyPath::default(), error.to_string(), "correct that value").into()
    })
}
