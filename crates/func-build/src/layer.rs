//! Packs a [`Tree`] into a layer whose bytes depend on nothing but the tree.

use std::{
    io::{self, BufRead, BufReader, Read, Write},
    path::Path,
};

use flate2::bufread::MultiGzDecoder;
use func_model::Digest;
use gzp::{Compression, ZWriter, deflate::Gzip, par::compress::ParCompressBuilder};
use serde::{Deserialize, Serialize};
use tar::{EntryType, Header};

use crate::{
    Cache, Error, Result,
    hash::Hashing,
    oci::{self, Descriptor},
    source::{Entry, Kind, Tree},
};

/// Where a function's files are in its image.
pub(crate) const HOME: &str = "/func";

/// The user and group that own [`HOME`].
pub(crate) const OWNER: u64 = 1000;

/// 2 January 1980: zip, and so Python's packaging, cannot express anything earlier.
const MODIFIED: u64 = 315_619_200;

/// A layer whose blob is in the cache.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layer {
    /// What it holds, for the image's history.
    pub name: String,
    pub blob: Descriptor,
    pub diff_id: Digest,
}

/// Stores `tree` as a layer that unpacks at the absolute path `destination`.
pub(crate) fn pack(cache: &Cache, name: &str, tree: &Tree, destination: &Path) -> Result<Layer> {
    store(cache, name, |out| write_tar(out, tree, destination))
}

/// Stores the tar that `write` writes as a layer.
pub(crate) fn store(cache: &Cache, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Layer> {
    let compressed = Hashing::new(cache.scratch_file()?);
    let gzip = ParCompressBuilder::<Gzip>::new().compression_level(Compression::new(2)).from_writer(compressed);
    let mut plain = Hashing::new(gzip);
    let written = write(&mut plain);
    let (mut gzip, diff_id, _) = plain.finish();
    // Finished even after a failure: dropping it unfinished can panic.
    let compressed = gzip.finish();
    written?;
    let (file, sha, size) = compressed.map_err(io::Error::other)?.finish();
    let blob = Descriptor { media_type: oci::LAYER.into(), digest: Digest::from_sha256(sha), size, platform: None };
    cache.put_blob(file, &blob.digest)?;
    Ok(Layer { name: name.into(), blob, diff_id: Digest::from_sha256(diff_id) })
}

/// The tar in a layer's blob, which may be gzipped.
pub(crate) fn unzipped<'a>(blob: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
    let mut blob = BufReader::with_capacity(1 << 16, blob);
    let is_gzip = blob.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(blob)) } else { Box::new(blob) })
}

fn write_tar(out: impl Write, tree: &Tree, destination: &Path) -> Result<()> {
    let owner = if destination.starts_with(HOME) { OWNER } else { 0 };
    let prefix = destination.strip_prefix("/").unwrap_or(destination);
    let mut tar = tar::Builder::new(out);
    let parents: Vec<_> = prefix.ancestors().filter(|parent| !parent.as_os_str().is_empty()).collect();
    for parent in parents.into_iter().rev() {
        tar.append_data(&mut header(EntryType::Directory, 0o755, owner, 0), parent, io::empty())?;
    }
    for Entry { path, mode, kind } in &tree.entries {
        let name = prefix.join(path);
        match kind {
            Kind::Directory => {
                tar.append_data(&mut header(EntryType::Directory, *mode, owner, 0), name, io::empty())?
            }
            Kind::Link(target) => tar.append_link(&mut header(EntryType::Symlink, *mode, owner, 0), name, target)?,
            Kind::File { size, sha } => {
                let path = tree.root.join(path);
                let mut file = Hashing::new(fs_err::File::open(&path)?.take(*size));
                tar.append_data(&mut header(EntryType::Regular, *mode, owner, *size), name, &mut file)?;
                // The layer is cached under the hashes that the scan saw, so it must hold those very bytes.
                let (_, packed_sha, packed_size) = file.finish();
                if (packed_sha, packed_size) != (*sha, *size) {
                    return Err(Error::SourceChanged { path });
                }
            }
        }
    }
    Ok(tar.finish()?)
}

pub(crate) fn header(kind: EntryType, mode: u32, owner: u64, size: u64) -> Header {
    let mut header = Header::new_gnu();
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_uid(owner);
    header.set_gid(owner);
    header.set_mtime(MODIFIED);
    header.set_size(size);
    header
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Rules;

    #[test]
    fn a_file_edited_after_the_scan_is_not_packed_under_its_old_hash() {
        let (source, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        std::fs::write(source.path().join("a"), "old").unwrap();
        let tree = Tree::scan(source.path(), &Rules::Everything, None).unwrap();
        std::fs::write(source.path().join("a"), "new").unwrap();
        let packed = pack(&Cache::new(cache.path()), "source", &tree, Path::new(HOME));
        assert!(matches!(packed, Err(Error::SourceChanged { .. })));
    }
}
