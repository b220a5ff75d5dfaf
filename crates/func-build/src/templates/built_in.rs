//! The templates that come with func.
//!
//! They are the folders `templates/<language>/<name>/` of this crate. Files directly in `templates/<language>/` belong
//! to each of that language's templates. A `.tmpl` ending is dropped: it hides files such as `Cargo.toml` and
//! `.gitignore` from our own tools. `manifest.yaml` is not copied, but holds defaults for func.yaml.

use std::collections::{BTreeMap, BTreeSet};

use super::{FUNCIGNORE, MANIFEST, Template, TemplateFile};
use crate::Result;

const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

/// The names of each language's templates, sorted.
pub(super) fn names() -> BTreeMap<String, Vec<String>> {
    folders("").into_iter().map(|language| (language.clone(), folders(&format!("{language}/")))).collect()
}

/// `language` and `name` must be among [`names`].
pub(super) fn template(language: &str, name: &str) -> Result<Template> {
    let (language, own) = (format!("{language}/"), format!("{language}/{name}/"));
    let shared = below(&language).filter(|(path, _)| !path.contains('/'));
    let mut files = BTreeMap::from([(".funcignore", FUNCIGNORE.as_bytes())]);
    let mut manifests = Vec::new();
    for (path, contents) in shared.chain(below(&own)) {
        if path == MANIFEST {
            manifests.push(serde_yaml::from_slice(contents).map_err(std::io::Error::other)?);
        } else {
            files.insert(path.strip_suffix(".tmpl").unwrap_or(path), contents);
        }
    }
    let file = |(path, contents): (&str, &'static [u8])| TemplateFile {
        path: path.into(),
        contents: contents.into(),
        executable: contents.starts_with(b"#!/"),
    };
    Ok(Template { files: files.into_iter().map(file).collect(), manifests })
}

fn below(prefix: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter_map(move |(path, contents)| Some((path.strip_prefix(prefix)?, *contents)))
}

fn folders(prefix: &str) -> Vec<String> {
    let names: BTreeSet<_> = below(prefix).filter_map(|(path, _)| Some(path.split_once('/')?.0)).collect();
    names.into_iter().map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use func_model::{Function, InvokeFormat};

    use super::*;

    #[test]
    fn every_language_has_both_templates_complete() {
        assert!(names().contains_key("python"));
        for language in names().keys() {
            for (name, invoke) in [("http", None), ("cloudevents", Some(InvokeFormat::CloudEvent))] {
                let (template, dir) = (template(language, name).unwrap(), tempfile::tempdir().unwrap());
                let mut function = Function::new("f", language);
                template.apply(&mut function);
                template.write_to(dir.path()).unwrap();
                assert_eq!(function.invoke, invoke);
                for file in ["README.md", ".gitignore", ".funcignore"] {
                    assert!(dir.path().join(file).is_file(), "{language}/{name} lacks {file}");
                }
                assert!(!dir.path().join("manifest.yaml").exists());
            }
        }
    }
}
