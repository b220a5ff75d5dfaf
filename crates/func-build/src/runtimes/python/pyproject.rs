//! pyproject.toml, and the lock files beside it.

use std::{collections::BTreeMap, path::Path};

use serde::{Deserialize, de::DeserializeOwned};

use crate::{Error, Result, job::Job};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pyproject {
    pub project: Project,
    pub tool: Tools,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct Project {
    pub requires_python: Option<String>,
    pub name: Option<String>,
    pub dependencies: Vec<String>,
    pub dynamic: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tools {
    pub uv: toml::Table,
    pub poetry: toml::Table,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lock {
    #[serde(alias = "packages")]
    package: Vec<Locked>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Locked {
    name: String,
    version: Option<String>,
    source: toml::Table,
    resolution_markers: Vec<String>,
}

pub(super) fn pyproject(job: &Job<'_>) -> Result<Option<Pyproject>> {
    read_toml(job, "pyproject.toml")
}

pub(super) fn read_toml<T: DeserializeOwned>(job: &Job<'_>, name: &str) -> Result<Option<T>> {
    let Some(text) = job.read(name)? else { return Ok(None) };
    toml::from_str(&text).map(Some).map_err(|error| {
        // The error's own text quotes the line, which may hold an index's password.
        let line = text.bytes().take(error.span().unwrap_or_default().start).filter(|&byte| byte == b'\n').count() + 1;
        Error::project(format!("{name}:{line}: {}", error.message()), "correct it and build again")
    })
}

/// `dependency` as a direct reference, if `[tool.uv.sources]` says where it comes from. Else a namesake from the
/// package index would be installed in its place.
pub(super) fn with_source(dependency: &str, uv: &toml::Table) -> String {
    let normalised = |name: &str| name.to_ascii_lowercase().replace(['_', '.'], "-");
    let name_end = dependency.find(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c));
    let name = &dependency[..name_end.unwrap_or(dependency.len())];
    let mut sources = uv.get("sources").and_then(toml::Value::as_table).into_iter().flatten();
    let Some((_, source)) = sources.find(|(key, _)| normalised(key) == normalised(name)) else {
        return dependency.into();
    };
    let field = |key: &str| source.get(key).and_then(toml::Value::as_str);
    let mut address = match (field("path"), field("git"), field("url")) {
        (Some(path), ..) if Path::new(path).is_absolute() => format!("file://{}", path.replace(' ', "%20")),
        (Some(path), ..) => format!("{{root:uri}}/{}", path.replace(' ', "%20")),
        (_, Some(git), _) => match ["rev", "tag", "branch"].into_iter().find_map(field) {
            Some(revision) => format!("git+{git}@{revision}"),
            None => format!("git+{git}"),
        },
        (_, _, Some(url)) => url.into(),
        _ => return dependency.into(),
    };
    address.extend(field("subdirectory").map(|folder| format!("#subdirectory={folder}")));
    let (specification, marker) =
        dependency.split_once(';').map_or((dependency, None), |(it, marker)| (it, Some(marker)));
    let with_extras = specification.find(']').map_or(name, |end| &specification[..=end]);
    format!("{with_extras} @ {address}{}", marker.map(|marker| format!(" ;{marker}")).unwrap_or_default())
}

impl Lock {
    pub(super) fn constraints(&self) -> String {
        let mut counts = BTreeMap::<_, usize>::new();
        self.package.iter().for_each(|package| *counts.entry(&package.name).or_default() += 1);
        let pin = |package: &Locked| {
            let is_from_index = package.source.is_empty() || package.source.contains_key("registry");
            let pin = format!("{}=={}", package.name, package.version.as_ref().filter(|_| is_from_index)?);
            match &package.resolution_markers[..] {
                [] => (counts[&package.name] == 1).then(|| pin + "\n"),
                markers => Some(format!("{pin} ; ({})\n", markers.join(") or ("))),
            }
        };
        self.package.iter().filter_map(pin).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uv_sources_become_direct_references() {
        let uv = "sources = { my-lib = { path = '../lib' }, g = { git = 'https://h/g', tag = 'v1' } }".parse().unwrap();
        for (dependency, expected) in [
            ("My_Lib[x]>=1; os_name == 'posix'", "My_Lib[x] @ {root:uri}/../lib ; os_name == 'posix'"),
            ("g", "g @ git+https://h/g@v1"),
            ("other>=2", "other>=2"),
        ] {
            assert_eq!(with_source(dependency, &uv), expected);
        }
    }

    #[test]
    fn a_lock_file_pins_what_comes_from_an_index() {
        let lock = r#"package = [
            { name = "function", version = "0.1.0", source = { editable = "." } },
            { name = "a", version = "1", source = { registry = "r" } },
            { name = "b", version = "2", resolution-markers = ["x", "y"] },
        ]"#;
        assert_eq!(toml::from_str::<Lock>(lock).unwrap().constraints(), "a==1\nb==2 ; (x) or (y)\n");
    }
}
