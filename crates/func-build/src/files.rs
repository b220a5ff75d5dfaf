//! Small things that the standard library's file functions lack.

use std::{
    env,
    fs::Metadata,
    io,
    path::{Path, PathBuf},
};

use tempfile::{NamedTempFile, TempDir};

pub(crate) fn persist(file: NamedTempFile, path: &Path) -> io::Result<()> {
    fs_err::rename(file.into_temp_path(), path)
}

pub(crate) fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// The path in an environment variable, unless that is unset or empty.
pub(crate) fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A temporary folder that is closed to other users, since logins and variables end up there.
pub(crate) fn private_dir_in(parent: &Path) -> io::Result<TempDir> {
    let mut dir = tempfile::Builder::new();
    #[cfg(unix)]
    dir.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    dir.prefix("func").tempdir_in(parent)
}

pub(crate) fn link(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return fs_err::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return fs_err::os::windows::fs::symlink_dir(target, link);
}

#[cfg(unix)]
pub(crate) fn is_executable(metadata: &Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0
}

#[cfg(not(unix))]
pub(crate) fn is_executable(_: &Metadata) -> bool {
    false
}
