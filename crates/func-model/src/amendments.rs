//! What a project changes about its generated objects: func-manifests.yaml, and where its mutations are written.

use std::{io, path::PathBuf};

use serde_json::Value;

use crate::{
    Error, KeyPath, Location, Problem, ProblemKind, Project, Source,
    decode::{Decoder, Mode},
    files,
    shape::Shape,
    yaml::Node,
};

/// The name of the file, beside func.yaml, whose objects replace or accompany the generated ones.
pub const MANIFESTS_FILE: &str = "func-manifests.yaml";

/// The most objects in the file, and the most mutations.
const LIMIT: usize = 100;

/// What rendering needs of a project besides its settings. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Amendments {
    /// The objects in func-manifests.yaml, in order.
    pub manifests: Vec<Manifest>,
    /// Where each of `deploy.mutations` is written.
    pub mutation_places: Vec<Option<Location>>,
}

/// One Kubernetes object as the user wrote it.
#[derive(Clone, Debug, PartialEq)]
pub struct Manifest {
    /// It has an `apiVersion`, a `kind` and a `metadata.name`.
    pub object: Value,
    /// Where it starts.
    pub location: Option<Location>,
}

impl Project {
    /// Reads func-manifests.yaml, if there is one.
    pub fn amendments(&self) -> Result<Amendments, Error> {
        let (list, count) = (KeyPath::from("deploy.mutations"), self.function().deploy.mutations.len());
        if count > LIMIT {
            let message = format!("there are more than {LIMIT} mutations");
            let (fix, location) = ("join those that have one target into one `patch`", self.locate(&list));
            return Err(Problem::error(ProblemKind::InvalidValue, list, message, fix).at(location).into());
        }
        let source = Source::open(&self.root().join(MANIFESTS_FILE))?;
        Ok(Amendments {
            manifests: source.as_ref().map(manifests).transpose()?.unwrap_or_default(),
            mutation_places: (0..count).map(|index| self.locate(&list.index(index))).collect(),
        })
    }

    /// Writes a new func-manifests.yaml, and returns its path. `None` if there is one already, which stays.
    pub fn create_manifests(&self, text: &str) -> Result<Option<PathBuf>, Error> {
        let file = self.root().join(MANIFESTS_FILE);
        match files::create(&file, text) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
            outcome => Ok(outcome.map(|()| Some(file))?),
        }
    }
}

fn manifests(source: &Source) -> Result<Vec<Manifest>, Error> {
    let document = source.parse_stream()?;
    let locator = source.locator(&document);
    let mut decoder = Decoder::new(&locator, &Shape::Object, Mode::Whole);
    let mut manifests = Vec::new();
    for node in document.roots().flat_map(objects_in) {
        let manifest = Manifest { object: decoder.untyped(node), location: locator.locate(node.span.clone()) };
        if manifests.len() == LIMIT {
            let message = format!("the file has more than {LIMIT} objects");
            return Err(manifest.problem(message, "apply what is not this function's with another tool").into());
        }
        decoder.problems.extend(manifest.fault());
        manifests.push(manifest);
    }
    if decoder.problems.is_empty() { Ok(manifests) } else { Err(Error::Invalid(decoder.problems)) }
}

/// `kubectl get` and `func export -o json` wrap objects in a List.
fn objects_in(document: &Node) -> Vec<&Node> {
    match (document.at(&["kind"]).and_then(Node::text), document.at(&["items"]).and_then(Node::items)) {
        (Some("List"), Some(items)) => items.iter().map(|item| &*item.value).collect(),
        _ => vec![document],
    }
}

impl Manifest {
    fn fault(&self) -> Option<Problem> {
        let is_word = |text: &str| !text.is_empty() && text.chars().all(|c| c.is_ascii_graphic());
        let is_version =
            |text: &str| text.split('/').count() <= 2 && text.split('/').all(|part| crate::check_domain(part).is_ok());
        let text = |pointer| self.object.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let is_map = |key: &str| self.object["metadata"][key].is_null() || self.object["metadata"][key].is_object();
        let fields = [
            ("apiVersion", is_version(text("/apiVersion")), "write it as in `apiVersion: apps/v1`"),
            ("kind", is_word(text("/kind")), "write it as in `kind: ConfigMap`"),
            ("metadata.name", is_word(text("/metadata/name")), "name it in lower-case letters, digits, `-` and `.`"),
            ("metadata.labels", is_map("labels"), "write them as `key: value` lines"),
            ("metadata.annotations", is_map("annotations"), "write them as `key: value` lines"),
        ];
        let (field, _, fix) = fields.into_iter().find(|(_, is_sound, _)| !is_sound)?;
        Some(self.problem(format!("this object has no valid `{field}`"), fix))
    }

    fn problem(&self, message: String, fix: &str) -> Problem {
        Problem::error(ProblemKind::InvalidValue, KeyPath::default(), message, fix).at(self.location.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAP: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";

    fn read(text: &str) -> Result<Vec<Manifest>, Error> {
        manifests(&Source::read(MANIFESTS_FILE, text.as_bytes())?)
    }

    #[test]
    fn documents_and_lists_give_their_objects_with_lines() {
        let list = "kind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: b}}\n";
        let text = format!("\u{feff}---\n# none\n---\n{MAP}...\n--- # next\n{list}---\n").replace('\n', "\r\n");
        let found = read(&text).unwrap();
        let found: Vec<_> = found.iter().map(|it| (&it.object["kind"], it.location.as_ref().unwrap().line)).collect();
        assert_eq!(found, [(&"ConfigMap".into(), 4), (&"Secret".into(), 11)]);
        assert_eq!(read("# nothing yet\n").unwrap(), []);
    }

    #[test]
    fn faults_have_their_line() {
        for (second, expected) in [
            ("kind: A\n", ":5: this object has no valid `apiVersion`"),
            ("just text\n", ":5: this object has no valid `apiVersion`"),
            ("apiVersion: ../x\nkind: A\n", ":5: this object has no valid `apiVersion`"),
            ("apiVersion: v1\nkind: A\nmetadata: {generateName: a}\n", ":5: this object has no valid `metadata.name`"),
            (&format!("{MAP}kind: B\n"), ":8: `kind` is set twice"),
            ("a: [\n", "this is not valid YAML"),
            (&format!("{MAP}---\n").repeat(LIMIT), "more than 100 objects"),
        ] {
            let error = read(&format!("{MAP}---\n{second}")).unwrap_err().to_string();
            assert!(error.contains(expected), "{error}");
        }
    }
}
