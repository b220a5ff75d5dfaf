//! The build cache, which all of a user's functions and processes share.
//!
//! Entries appear by rename, so a reader never sees half of one. Whatever cannot be read is a miss.

use std::{
    env,
    fs::{self, FileTimes, Metadata, TryLockError},
    io::{self, Write},
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use func_model::Digest;
use serde::{Serialize, de::DeserializeOwned};
use tempfile::{NamedTempFile, TempDir};

use crate::{
    Result,
    files::{path_variable, persist, private_dir_in, unless_missing},
    hash::{Key, hash_all, to_json},
    oci::Descriptor,
};

const BLOBS: &str = "blobs";
const RECORDS: &str = "records";
const LOCKS: &str = "locks";
const SCRATCH: &str = "scratch";

/// Blobs carry this modification time, so one that has any other was written to since it was verified.
const SEALED: Duration = Duration::from_secs(1_000_000_000);

/// Scratch files and locks younger than this may belong to a running build.
const IN_USE: Duration = Duration::from_hours(6);

/// A folder of layers, base images and notes on what they were made from.
#[derive(Clone, Debug)]
pub struct Cache {
    dir: PathBuf,
}

/// An amount of cache entries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct CacheUsage {
    /// How many layers, of functions and of base images.
    pub layers: u64,
    /// Their size, with that of the records about them.
    pub bytes: u64,
}

impl Cache {
    /// The cache in `dir`, which is created when first written to.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        let dir = dir.into();
        // Tools are given paths in here while they run in other folders.
        Self { dir: std::path::absolute(&dir).unwrap_or(dir) }
    }

    /// `$FUNC_CACHE_DIR`, else `$XDG_CACHE_HOME/func`, else `~/.cache/func`.
    pub fn default_dir() -> Option<PathBuf> {
        let user_cache = || path_variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        path_variable("FUNC_CACHE_DIR").or_else(|| Some(user_cache()?.join("func")))
    }

    /// Where the cache is.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// What the cache holds.
    pub fn usage(&self) -> Result<CacheUsage> {
        self.tally(&[BLOBS, RECORDS], |_, _, _| Ok(true))
    }

    /// Removes what no build has used for `unused_for`, and says how much that was.
    pub fn prune(&self, unused_for: Duration) -> Result<CacheUsage> {
        self.tally(&[BLOBS, RECORDS, LOCKS, SCRATCH], |section, path, metadata| {
            let limit = if matches!(section, LOCKS | SCRATCH) { unused_for.max(IN_USE) } else { unused_for };
            let last_use = metadata.accessed()?.max(metadata.modified()?);
            if last_use.elapsed().unwrap_or_default() < limit {
                return Ok(false);
            }
            if metadata.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) }.map(|()| true)
        })
    }

    /// Once a day, prunes what has been unused for a month. Every edit leaves layers behind.
    pub(crate) fn tidy(&self) -> Result<()> {
        const DAY: Duration = Duration::from_hours(24);
        let key = Key::new("last tidied", ());
        if !self.get::<SystemTime>(&key).is_some_and(|last| last.elapsed().is_ok_and(|age| age < DAY)) {
            self.put(&key, &SystemTime::now())?;
            self.prune(30 * DAY)?;
        }
        Ok(())
    }

    fn tally(
        &self,
        sections: &[&str],
        counts: impl Fn(&str, &Path, &Metadata) -> io::Result<bool>,
    ) -> Result<CacheUsage> {
        let mut usage = CacheUsage::default();
        for &section in sections {
            for entry in unless_missing(fs_err::read_dir(self.dir.join(section)))?.into_iter().flatten() {
                let entry = entry?;
                // A build or another prune may take an entry away at any moment.
                let Some(metadata) = unless_missing(entry.metadata())? else { continue };
                if unless_missing(counts(section, &entry.path(), &metadata))? == Some(true) {
                    usage.layers += u64::from(section == BLOBS);
                    usage.bytes += metadata.len();
                }
            }
        }
        Ok(usage)
    }

    pub(crate) fn blob_path(&self, digest: &Digest) -> PathBuf {
        self.dir.join(BLOBS).join(digest.hex())
    }

    pub(crate) fn has_blob(&self, blob: &Descriptor) -> bool {
        let is_sound = || -> io::Result<bool> {
            let file = fs::File::open(self.blob_path(&blob.digest))?;
            let metadata = file.metadata()?;
            let is_sealed = metadata.modified()? == UNIX_EPOCH + SEALED;
            let is_sound =
                metadata.len() == blob.size && (is_sealed || Digest::from_sha256(hash_all(&file)?.0) == blob.digest);
            if is_sound {
                seal(&file);
            }
            Ok(is_sound)
        };
        is_sound().unwrap_or(false)
    }

    /// Files `file` as the blob `digest`, which the caller has computed from its bytes.
    pub(crate) fn put_blob(&self, file: NamedTempFile, digest: &Digest) -> io::Result<()> {
        seal(file.as_file());
        persist(file, &self.section(BLOBS)?.join(digest.hex()))
    }

    pub(crate) fn forget_blob(&self, digest: &Digest) -> io::Result<()> {
        unless_missing(fs_err::remove_file(self.blob_path(digest))).map(drop)
    }

    pub(crate) fn read(&self, key: &Key) -> Option<Vec<u8>> {
        fs::read(self.dir.join(RECORDS).join(key.hex())).ok()
    }

    pub(crate) fn write(&self, key: &Key, bytes: &[u8]) -> io::Result<()> {
        let mut file = self.scratch_file()?;
        file.write_all(bytes)?;
        persist(file, &self.section(RECORDS)?.join(key.hex()))
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        serde_json::from_slice(&self.read(key)?).ok()
    }

    pub(crate) fn put(&self, key: &Key, value: &impl Serialize) -> io::Result<()> {
        self.write(key, to_json(value).as_bytes())
    }

    pub(crate) fn forget(&self, key: &Key) -> io::Result<()> {
        unless_missing(fs_err::remove_file(self.dir.join(RECORDS).join(key.hex()))).map(drop)
    }

    /// Waits until no other task or process is making `key`. The lock lasts as long as the returned file.
    pub(crate) async fn lock(&self, key: &Key) -> io::Result<fs_err::File> {
        let file = fs_err::File::create(self.section(LOCKS)?.join(key.hex()))?;
        // Polled, since a blocked thread could not be cancelled. Where locks do not work, work is merely repeated.
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Ok(file)
    }

    pub(crate) fn scratch_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.section(SCRATCH)?)
    }

    pub(crate) fn scratch_dir(&self) -> io::Result<TempDir> {
        private_dir_in(&self.section(SCRATCH)?)
    }

    fn section(&self, name: &str) -> io::Result<PathBuf> {
        let dir = self.dir.join(name);
        fs_err::create_dir_all(&dir).map(|()| dir)
    }
}

/// Marks a blob as verified and just used. A cache that refuses this is only slower.
fn seal(file: &fs::File) {
    let _ = file.set_times(FileTimes::new().set_modified(UNIX_EPOCH + SEALED).set_accessed(SystemTime::now()));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cache_with_blob(dir: &Path) -> (Cache, Descriptor) {
        let (cache, blob) = (Cache::new(dir), Descriptor::of("text/plain", b"right"));
        let mut file = cache.scratch_file().unwrap();
        file.write_all(b"right").unwrap();
        cache.put_blob(file, &blob.digest).unwrap();
        (cache, blob)
    }

    #[test]
    fn a_damaged_blob_is_a_miss_and_a_merely_copied_one_is_not() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, blob) = cache_with_blob(dir.path());
        for (contents, expected) in [("wrong", false), ("rig", false), ("right", true)] {
            fs::write(cache.blob_path(&blob.digest), contents).unwrap();
            assert_eq!(cache.has_blob(&blob), expected, "{contents}");
        }
    }

    #[test]
    fn tidying_takes_what_is_long_unused_at_most_once_a_day() {
        let dir = tempfile::tempdir().unwrap();
        for is_kept in [false, true] {
            let (cache, blob) = cache_with_blob(dir.path());
            let path = cache.blob_path(&blob.digest);
            fs::File::open(&path).unwrap().set_times(FileTimes::new().set_accessed(UNIX_EPOCH)).unwrap();
            cache.tidy().unwrap();
            assert_eq!(path.exists(), is_kept);
        }
    }

    #[cfg(unix)]
    #[test]
    fn scratch_folders_are_private() {
        let dir = tempfile::tempdir().unwrap();
        let scratch = Cache::new(dir.path()).scratch_dir().unwrap();
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&scratch.path().metadata().unwrap()) & 0o777, 0o700);
    }

    #[test]
    fn pruning_spares_what_is_in_use() {
        let dir = tempfile::tempdir().unwrap();
        let (cache, blob) = cache_with_blob(dir.path());
        let scratch = cache.scratch_dir().unwrap();
        assert_eq!(cache.prune(Duration::from_hours(1)).unwrap(), CacheUsage::default());
        assert_eq!(cache.prune(Duration::ZERO).unwrap(), CacheUsage { layers: 1, bytes: 5 });
        assert!(!cache.has_blob(&blob) && scratch.path().exists());
    }
}
