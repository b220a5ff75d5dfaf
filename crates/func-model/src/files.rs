//! Writing files so that no reader sees half of one, and no writer undoes another.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

/// Replaces the file that `path` leads to, keeping its mode and owner and any symlink on the way.
pub(crate) fn replace(path: &Path, text: &str) -> io::Result<()> {
    let target = fs_err::canonicalize(path)?;
    let metadata = fs_err::metadata(&target)?;
    // A copy of a private file is private from the start.
    let sibling = sibling(&target, text, 0o600)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away; for anyone else it becomes theirs, as with any editor.
        let _ = fchown(sibling.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    sibling.as_file().set_permissions(metadata.permissions())?;
    sibling.persist(&target).map(drop).map_err(|error| cannot_write(path, &error.error))
}

/// Writes a file, failing with `AlreadyExists` if there is one.
pub(crate) fn create(path: &Path, text: &str) -> io::Result<()> {
    sibling(path, text, 0o644)?.persist_noclobber(path).map(drop).map_err(|error| cannot_write(path, &error.error))
}

/// Writes a file of func's own, unless it already holds `text`.
pub(crate) fn refresh(path: &Path, text: &str) -> io::Result<()> {
    if fs_err::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    sibling(path, text, 0o644)?.persist(path).map(drop).map_err(|error| cannot_write(path, &error.error))
}

fn sibling(
    path: &Path,
    text: &str,
    #[cfg_attr(not(unix), expect(unused_variables))] mode: u32,
) -> io::Result<NamedTempFile> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
        let mut file = builder.prefix(".func-").tempfile_in(folder(path))?;
        file.write_all(text.as_bytes())?;
        Ok(file)
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// Waits until no other func is editing `path`. The lock lasts as long as the result.
pub(crate) fn lock(path: &Path) -> io::Result<fs_err::File> {
    // Not the file itself, which each write replaces.
    let folder = folder(&fs_err::canonicalize(path)?);
    let file = if cfg!(unix) { fs_err::File::open(folder)? } else { fs_err::File::create(folder.join(".func.lock"))? };
    file.file().lock()?;
    Ok(file)
}

fn folder(path: &Path) -> PathBuf {
    path.with_file_name(".")
}

fn cannot_write(path: &Path, cause: &io::Error) -> io::Error {
    io::Error::new(cause.kind(), format!("cannot write {}: {}", path.display(), cause.kind()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_refreshed_file_stays_as_readable_as_a_new_one() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("file");
        let permissions = |text| refresh(&file, text).and_then(|()| file.metadata()).unwrap().permissions();
        assert_eq!(permissions("first"), permissions("second"));
    }
}
