//! Reads an archive in the format of `docker save` into the cache.

use std::{
    collections::HashMap,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use func_model::{Digest, Platform};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Cache, Image, Result,
    hash::Key,
    image::is_provably_not_root,
    job::Cached,
    layer::{self, Layer},
    oci::{self, Config, Document, OciPlatform},
};

/// One platform's image.
#[derive(Serialize, Deserialize)]
pub(super) struct Imported {
    pub platform: OciPlatform,
    config: Value,
    layers: Vec<Layer>,
}

impl Cached for Imported {
    fn layers(&self) -> &[Layer] {
        &self.layers
    }
}

impl Imported {
    pub(super) fn runs_as_provably_not_root(&self) -> bool {
        self.config["config"]["User"].as_str().is_some_and(is_provably_not_root)
    }

    /// Engines record each step with its build arguments.
    pub(super) fn hide_in_history(&mut self, name: &str, value: &str) {
        for step in self.config.get_mut("history").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(Value::String(command)) = step.get_mut("created_by") {
                *command = command.replace(&format!("{name}={value}"), &format!("{name}=***"));
            }
        }
    }

    /// What it runs with: `Env`, `Cmd` and the like.
    pub(super) fn settings(&mut self) -> &mut Value {
        &mut self.config["config"]
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Manifest {
    config: PathBuf,
    layers: Vec<PathBuf>,
}

pub(super) fn read(cache: &Cache, path: &Path, middleware_version: Option<&str>) -> Result<Imported> {
    let archive = Archive::open(path)?;
    let [manifest]: [Manifest; 1] = archive.json("manifest.json".as_ref())?;
    let (mut config, known): (Value, Config) = (archive.json(&manifest.config)?, archive.json(&manifest.config)?);
    if known.rootfs.diff_ids.len() != manifest.layers.len() {
        return Err(damaged("its manifest and its config list different layers").into());
    }
    if let Some(fields) = config.as_object_mut() {
        // Docker's note of the container that built the image, with its variables. Nothing runs by it.
        fields.remove("container_config");
    }
    if let Some(version) = middleware_version {
        config["config"]["Labels"]["middleware-version"] = json!(version);
    }
    let layers = manifest.layers.iter().zip(&known.rootfs.diff_ids).map(|(name, id)| layer(cache, &archive, name, id));
    Ok(Imported { layers: layers.collect::<Result<_>>()?, platform: known.platform, config })
}

/// Most layers are the builder's, and the same as last time.
fn layer(cache: &Cache, archive: &Archive, name: &Path, diff_id: &Digest) -> Result<Layer> {
    let key = Key::new("imported layer", diff_id);
    if let Some(layer) = cache.get::<Layer>(&key).filter(|layer| cache.has_blob(&layer.blob)) {
        return Ok(layer);
    }
    let mut tar = layer::unzipped(archive.file(name)?)?;
    let layer = layer::store(cache, "imported", |out| Ok(io::copy(&mut tar, out).map(drop)?))?;
    if layer.diff_id != *diff_id {
        return Err(damaged(&format!("{} is not the plain or gzipped tar {diff_id}", name.display())).into());
    }
    cache.put(&key, &layer)?;
    Ok(layer)
}

pub(super) fn assemble(images: Vec<Imported>) -> Image {
    Image::from_parts(images.into_iter().map(|Imported { platform, config, layers }| {
        let platform = Platform { os: platform.os, arch: platform.architecture, variant: platform.variant };
        (platform, Document::new(oci::CONFIG, &config), layers.into_iter().map(|it| (it.blob, None)).collect())
    }))
}

/// A tar whose files are read in place, in any order.
struct Archive {
    path: PathBuf,
    /// Offsets and sizes.
    files: HashMap<PathBuf, (u64, u64)>,
}

impl Archive {
    fn open(path: &Path) -> io::Result<Self> {
        let (mut files, mut links) = (HashMap::new(), Vec::new());
        for entry in tar::Archive::new(fs_err::File::open(path)?).entries_with_seek()? {
            let entry = entry?;
            let name = entry.path()?.into_owned();
            match entry.link_name()? {
                // A layer that repeats is written as `ID/layer.tar`, a link to `../OTHER/layer.tar`.
                Some(target) => links.push((name, target.strip_prefix("..").unwrap_or(&target).to_owned())),
                None => drop(files.insert(name, (entry.raw_file_position(), entry.size()))),
            }
        }
        for (name, target) in links {
            files.extend(files.get(&target).map(|&place| (name, place)));
        }
        Ok(Self { path: path.into(), files })
    }

    fn file(&self, name: &Path) -> io::Result<impl Read + use<>> {
        let &(offset, size) = self.files.get(name).ok_or_else(|| damaged(&format!("it lacks {}", name.display())))?;
        let mut file = fs_err::File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        Ok(file.take(size))
    }

    fn json<T: DeserializeOwned>(&self, name: &Path) -> io::Result<T> {
        serde_json::from_reader(BufReader::new(self.file(name)?))
            .map_err(|error| damaged(&format!("{}: {error}", name.display())))
    }
}

fn damaged(problem: &str) -> io::Error {
    io::Error::other(format!("the image that the engine saved cannot be read: {problem}"))
}
