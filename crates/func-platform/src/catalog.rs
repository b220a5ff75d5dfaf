//! The components that func knows, as catalog.yaml lists them.

use std::sync::LazyLock;

use func_deployers::{Kind, Query};
use semver::Version;
use serde::Deserialize;

use crate::{Error, Result, setting::Setting};

static CATALOG: LazyLock<Vec<Component>> =
    LazyLock::new(|| serde_yaml::from_str(include_str!("../catalog.yaml")).expect("a test parses the catalog"));

/// Something that can be installed on a cluster.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Component {
    /// What commands call it.
    pub name: String,
    /// The releases that can be downloaded, oldest first.
    pub versions: Vec<Version>,
    /// The components that must be installed first.
    #[serde(default)]
    pub(crate) needs: Vec<String>,
    /// The address of a release's files. Here and in `files`, `{version}` stands for its version.
    pub(crate) release: String,
    pub(crate) files: Vec<String>,
    /// Whether it moves one minor version at a time.
    #[serde(default)]
    pub(crate) stepwise: bool,
    marker: Marker,
    /// The kinds through which functions use it: API version, kind and plural.
    pub(crate) used_through: Vec<(String, String, String)>,
    /// What it sets in the configuration of a component that it needs.
    pub(crate) setting: Option<Setting>,
}

/// A Deployment that every install has, whoever made it and in whichever namespace.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Marker {
    name: String,
    #[serde(default)]
    labels: String,
}

impl Component {
    /// Every component, each after those that it needs.
    pub fn all() -> &'static [Self] {
        &CATALOG
    }

    /// The component with this name.
    pub fn named(name: &str) -> Result<&'static Self> {
        Self::all().iter().find(|known| known.name == name).ok_or_else(|| Error::UnknownComponent(name.into()))
    }

    pub(crate) fn marker(&self) -> Query {
        let fields = format!("metadata.name={}", self.marker.name);
        Query { fields, ..Query::new(Kind::DEPLOYMENT, "", &self.marker.labels) }
    }
}

impl PartialEq for Component {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_catalog_is_in_order_and_has_every_step() {
        for (at, component) in Component::all().iter().enumerate() {
            let earlier = &Component::all()[..at];
            assert!(component.needs.iter().all(|needed| earlier.iter().any(|it| it.name == *needed)));
            assert!(component.release.starts_with("https://") && component.release.contains("{version}"));
            for pair in component.versions.windows(2) {
                assert!(pair[0] < pair[1], "{} {}", component.name, pair[1]);
                assert!(!component.stepwise || pair[1].minor <= pair[0].minor + 1, "{} {}", component.name, pair[1]);
            }
        }
    }
}
