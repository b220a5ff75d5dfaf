//! A built image: its configs, manifests and index, and where each layer can be had.

use std::collections::BTreeMap;

use func_model::{Digest, ImageRef, Platform};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    layer::{HOME, OWNER},
    oci::{self, Config, Descriptor, Document, History},
    runtimes::{Contents, Target},
};

/// A multi-platform OCI image. Its own layers are in the cache that built it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Image {
    pub(crate) index: Document,
    pub(crate) manifests: Vec<Document>,
    pub(crate) configs: Vec<Document>,
    /// Each layer once, however many platforms share it.
    pub(crate) layers: Vec<ImageLayer>,
    platforms: Vec<Platform>,
    #[serde(skip)]
    pub(crate) changed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ImageLayer {
    pub blob: Descriptor,
    /// The base image that it belongs to, if it is not the function's own.
    pub origin: Option<ImageRef>,
}

/// Layers, lowest first, each with the base image that it belongs to.
type Stack<'a> = Vec<(Descriptor, Option<&'a ImageRef>)>;

impl Image {
    /// The digest of the index, which is what gets deployed.
    pub fn digest(&self) -> &Digest {
        &self.index.descriptor.digest
    }

    /// The platforms that it runs on.
    pub fn platforms(&self) -> &[Platform] {
        &self.platforms
    }

    /// Whether it differs from the previous build of the same folder.
    pub fn changed(&self) -> bool {
        self.changed
    }

    pub(crate) fn assemble(parts: &[(&Target, Contents)], middleware_version: Option<&str>, as_root: bool) -> Self {
        Self::from_parts(parts.iter().map(|(target, contents)| {
            let inherited =
                target.base.iter().flat_map(|base| base.layers.iter().map(|blob| (blob.clone(), Some(&base.image))));
            let stack = inherited.chain(contents.layers.iter().map(|layer| (layer.blob.clone(), None))).collect();
            (target.platform.clone(), config(target, contents, middleware_version, as_root), stack)
        }))
    }

    /// From each platform's config and layers.
    pub(crate) fn from_parts<'a>(parts: impl Iterator<Item = (Platform, Document, Stack<'a>)>) -> Self {
        let (mut manifests, mut configs, mut layers) = (Vec::new(), Vec::new(), Vec::<ImageLayer>::new());
        let mut platforms = Vec::new();
        for (platform, config, stack) in parts {
            let blobs: Vec<_> = stack.iter().map(|(blob, _)| blob).collect();
            let mut manifest = Document::new(
                oci::MANIFEST,
                &json!({"schemaVersion": 2, "mediaType": oci::MANIFEST, "config": config.descriptor, "layers": blobs}),
            );
            manifest.descriptor.platform = Some((&platform).into());
            platforms.push(platform);
            for (blob, origin) in stack {
                if layers.iter().all(|known| known.blob.digest != blob.digest) {
                    layers.push(ImageLayer { blob, origin: origin.cloned() });
                }
            }
            manifests.push(manifest);
            configs.push(config);
        }
        let entries: Vec<_> = manifests.iter().map(|manifest| &manifest.descriptor).collect();
        let index =
            Document::new(oci::INDEX, &json!({"schemaVersion": 2, "mediaType": oci::INDEX, "manifests": entries}));
        Self { index, manifests, configs, layers, platforms, changed: true }
    }
}

fn config(target: &Target, contents: &Contents, middleware_version: Option<&str>, as_root: bool) -> Document {
    let Config { config, rootfs, history, .. } = target.base.as_ref().map(|it| it.config.clone()).unwrap_or_default();
    let inherited = config.unwrap_or_default();

    let mut env = inherited.env.unwrap_or_default();
    for (name, value) in &contents.env {
        env.retain(|pair| pair.split_once('=').is_none_or(|(inherited, _)| inherited != name));
        env.push(format!("{name}={value}"));
    }
    let mut history = history.unwrap_or_default();
    // Tools refuse an image whose history does not account for exactly its layers.
    if history.iter().filter(|step| !step.empty_layer).count() != rootfs.diff_ids.len() {
        history = vec![History::default(); rootfs.diff_ids.len()];
    }
    let mut diff_ids = rootfs.diff_ids;
    for layer in &contents.layers {
        history.push(History { created_by: format!("func: {}", layer.name), empty_layer: false });
        diff_ids.push(layer.diff_id.clone());
    }
    let labels = BTreeMap::from_iter(middleware_version.map(|version| ("middleware-version", version)));

    let mut config = json!(oci::OciPlatform::from(&target.platform));
    config["created"] = json!("1980-01-02T00:00:00Z");
    config["config"] = json!({
        "User": inherited.user.filter(|user| is_provably_not_root(user)).unwrap_or(format!("{OWNER}:{OWNER}")),
        "ExposedPorts": {"8080/tcp": {}},
        "Env": env,
        "Cmd": contents.command,
        "WorkingDir": HOME,
        "Labels": labels,
        "StopSignal": "SIGTERM",
    });
    if as_root {
        config["config"]["User"] = json!("0:0");
    }
    config["rootfs"] = json!({"type": "layers", "diff_ids": diff_ids});
    config["history"] = json!(history);
    Document::new(oci::CONFIG, &config)
}

/// The kubelet can check `runAsNonRoot` only against a number.
pub(crate) fn is_provably_not_root(user: &str) -> bool {
    user.split(':').next().and_then(|uid| uid.parse::<u32>().ok()).is_some_and(|uid| uid != 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_numeric_non_root_user_is_inherited() {
        for (user, expected) in [("1001", true), ("65532:0", true), ("0:1000", false), ("root", false), ("", false)] {
            assert_eq!(is_provably_not_root(user), expected, "{user}");
        }
    }
}
