//! Writes an image as a tar of an OCI layout.

use std::{
    fs::File,
    io::{self, BufWriter, Read, Write},
    path::Path,
};

use func_model::{Digest, ImageRef};
use futures::future::try_join_all;
use serde_json::json;
use tar::EntryType;

use crate::{Builder, Cache, Image, Result, blocking, files::persist, layer::header, oci};

impl Builder {
    /// Writes `image`, base layers included, to the file `path` as an OCI archive. Importers will call it `name`.
    pub async fn export(&self, image: &Image, name: &ImageRef, path: &Path) -> Result<()> {
        try_join_all(image.layers.iter().map(|layer| self.registries.materialize(layer, &self.cache, &self.events)))
            .await?;
        let (cache, image, name, path) = (self.cache.clone(), image.clone(), name.clone(), std::path::absolute(path)?);
        blocking(move || {
            let cannot_write = |error: io::Error| io::Error::other(format!("cannot write {}: {error}", path.display()));
            // Made as any new file is, where a temporary one would be private.
            let file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |path| File::create_new(path));
            let mut file = file.map_err(cannot_write)?;
            write(BufWriter::with_capacity(1 << 20, &mut file), &cache, &image, &name).map_err(cannot_write)?;
            Ok(persist(file, &path)?)
        })
        .await
    }
}

fn write(out: impl Write, cache: &Cache, image: &Image, name: &ImageRef) -> io::Result<()> {
    let mut tar = tar::Builder::new(out);
    let mut add = |path: &str, size: u64, contents: &mut dyn Read| {
        tar.append_data(&mut header(EntryType::Regular, 0o644, 0, size), path, contents)
    };
    let blob_path = |digest: &Digest| format!("blobs/sha256/{}", digest.hex());

    let mut entry = json!(image.index.descriptor);
    entry["annotations"] = json!({
        // containerd knows Docker Hub only as `docker.io`.
        "io.containerd.image.name": name.to_string().replacen(ImageRef::DOCKER_HUB, "docker.io", 1),
        "org.opencontainers.image.ref.name": name.tag().unwrap_or("latest"),
    });
    let index = json!({"schemaVersion": 2, "mediaType": oci::INDEX, "manifests": [entry]});
    for (path, value) in [("oci-layout", json!({"imageLayoutVersion": "1.0.0"})), ("index.json", index)] {
        let text = value.to_string();
        add(path, text.len() as u64, &mut text.as_bytes())?;
    }
    for document in [&image.index].into_iter().chain(&image.manifests).chain(&image.configs) {
        add(&blob_path(&document.descriptor.digest), document.descriptor.size, &mut document.text.as_bytes())?;
    }
    for blob in image.layers.iter().map(|layer| &layer.blob) {
        add(&blob_path(&blob.digest), blob.size, &mut fs_err::File::open(cache.blob_path(&blob.digest))?)?;
    }
    tar.into_inner()?.flush()
}
