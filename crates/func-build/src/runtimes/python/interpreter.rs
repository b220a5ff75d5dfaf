//! The Python in a base image: which it is, and bytecode for its standard library where the image has none.
//!
//! Docker's official images ship without bytecode, so that every pod would compile asyncio, ssl and a hundred other
//! modules before its first answer.

use std::{
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::host::{HostPython, Version};
use crate::{
    Result,
    base::Base,
    blocking,
    hash::Key,
    image::ImageLayer,
    job::{Cached, Job},
    layer::{Layer, unzipped},
    source::{Kind, Rules, Tree},
};

/// Parts of the standard library that a service has no use for.
const UNUSED: &[&str] = &[
    "config-",
    "curses",
    "distutils",
    "ensurepip",
    "idlelib",
    "lib2to3",
    "pydoc",
    "site-packages",
    "test",
    "tkinter",
    "turtle",
    "unittest",
    "venv",
    "_pyrepl",
    "_sysconfigdata",
    "__phello__",
];

#[derive(Serialize, Deserialize)]
pub(super) struct Interpreter {
    pub version: Version,
    pub is_musl: bool,
    pub bytecode: Option<Layer>,
}

impl Cached for Interpreter {
    fn layers(&self) -> &[Layer] {
        self.bytecode.as_slice()
    }
}

/// A standard library, as one layer has it.
#[derive(Debug, PartialEq)]
struct Library {
    /// Such as `usr/local/lib/python3.13`.
    dir: PathBuf,
    version: Version,
    is_musl: bool,
    is_compiled: bool,
}

impl Interpreter {
    /// Read from the first platform's base. The bytecode suits the others too: Python checks it against the source.
    pub(super) async fn of(job: &Job<'_>) -> Result<Self> {
        let base = job.targets.iter().find_map(|target| target.base.as_ref());
        let base = base.ok_or_else(|| io::Error::other("a Python function needs a base image"))?;
        let found = job.cached(Key::new("python interpreter", base.image.digest()), Self::inspect(job, base)).await?;
        if found.version < Version::OLDEST {
            return Err(base.unusable(format!("it has Python {}, and {} is needed", found.version, Version::OLDEST)));
        }
        Ok(found)
    }

    async fn inspect(job: &Job<'_>, base: &Base) -> Result<Self> {
        let declared = base.variable("PYTHON_VERSION").and_then(Version::parse);
        if let Some(version) = declared.filter(|_| !base.history_mentions("*.pyc")) {
            return Ok(Self { version, is_musl: base.history_mentions("apk add"), bytecode: None });
        }
        job.step("Reading the base image's Python");
        for blob in base.layers.iter().rev() {
            let layer = ImageLayer { blob: blob.clone(), origin: Some(base.image.clone()) };
            let path = job.registries.materialize(&layer, &job.cache, &job.events).await?;
            let scratch = job.cache.scratch_dir()?;
            let sources = scratch.path().to_owned();
            let library = blocking(move || Ok(unpack_library(fs_err::File::open(path)?, declared, &sources))).await?;
            let library = library.map_err(|error| base.unusable(format!("cannot read {}: {error}", blob.digest)))?;
            if let Some(library) = library {
                let bytecode = compile(job, &library, scratch.path()).await?;
                return Ok(Self { version: library.version, is_musl: library.is_musl, bytecode });
            }
        }
        Err(base.unusable("it has no Python 3"))
    }
}

async fn compile(job: &Job<'_>, library: &Library, sources: &Path) -> Result<Option<Layer>> {
    if library.is_compiled {
        return Ok(None);
    }
    let is_same = |python: &HostPython| python.version == library.version;
    let Some(python) = HostPython::find(job, library.version, is_same).await else { return Ok(None) };
    job.step("Compiling Python's standard library, for faster starts");
    let (dir, destination) = (sources.join(&library.dir), Path::new("/").join(&library.dir));
    python.compile(job, &dir, &destination.to_string_lossy(), "CHECKED_HASH").await?;
    let mut tree = blocking(move || Tree::scan(&dir, &Rules::Everything, None)).await?;
    tree.entries.retain(|it| matches!(it.kind, Kind::Directory) || it.path.extension().is_some_and(|it| it == "pyc"));
    job.pack("bytecode of the standard library", tree, destination).await.map(Some)
}

/// Finds the standard library in `layer`, and writes the sources that are worth compiling below `into`.
fn unpack_library(layer: impl Read, wanted: Option<Version>, into: &Path) -> io::Result<Option<Library>> {
    let (mut found, mut compiled, mut is_musl) = (None, Vec::new(), false);
    for entry in tar::Archive::new(unzipped(layer)?).entries()? {
        let mut entry = entry?;
        let path: PathBuf = entry.path()?.components().filter(|part| matches!(part, Component::Normal(_))).collect();
        let Some((dir, version)) = library_of(&path).filter(|(_, version)| wanted.is_none_or(|it| it == *version))
        else {
            continue;
        };
        let inner = path.strip_prefix(dir).unwrap_or(&path).to_string_lossy();
        is_musl |= inner.starts_with("lib-dynload") && inner.contains("-musl");
        if inner.starts_with("asyncio/__pycache__/") && inner.ends_with(".pyc") {
            compiled.push(dir.to_owned());
        } else if inner == "os.py" {
            found = found.max(Some((dir.starts_with("usr/local"), version, dir.to_owned())));
        }
        let is_used = inner.ends_with(".py") && !UNUSED.iter().any(|unused| inner.starts_with(unused));
        if is_used && entry.header().entry_type().is_file() {
            let file = into.join(&path);
            fs_err::create_dir_all(file.parent().unwrap_or(into))?;
            io::copy(&mut entry, &mut fs_err::File::create(file)?)?;
        }
    }
    Ok(found.map(|(_, version, dir)| Library { is_compiled: compiled.contains(&dir), dir, version, is_musl }))
}

fn library_of(path: &Path) -> Option<(&Path, Version)> {
    path.ancestors()
        .skip(1)
        .find_map(|dir| Some((dir, Version::parse(dir.file_name()?.to_str()?.strip_prefix("python")?)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_that_comes_first_on_path_is_found_and_unpacked() {
        let mut tar = tar::Builder::new(Vec::new());
        for path in [
            "./usr/lib/python3.13/os.py",
            "./usr/lib/python3.13/asyncio/__pycache__/tasks.cpython-313.pyc",
            "usr/local/lib/python3.12/os.py",
            "usr/local/lib/python3.12/tkinter/ttk.py",
            "usr/local/lib/python3.12/lib-dynload/_ssl.cpython-312-x86_64-linux-musl.so",
        ] {
            tar.append_data(&mut crate::layer::header(tar::EntryType::Regular, 0o644, 0, 0), path, io::empty())
                .unwrap();
        }
        let into = tempfile::tempdir().unwrap();
        let library = unpack_library(&tar.into_inner().unwrap()[..], None, into.path()).unwrap();
        let dir = PathBuf::from("usr/local/lib/python3.12");
        assert!(into.path().join(&dir).join("os.py").exists() && !into.path().join(&dir).join("tkinter").exists());
        assert_eq!(library, Some(Library { dir, version: Version(12), is_musl: true, is_compiled: false }));
    }
}
