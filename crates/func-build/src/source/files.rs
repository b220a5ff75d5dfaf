//! The files that a build elsewhere needs.

use std::path::{Path, PathBuf};

use func_model::{FUNCTION_FILE, Function, MANIFESTS_FILE};

use super::{Rules, Tree};
use crate::{Result, runtimes};

/// No part of an image, but read wherever a function is built and deployed.
const SETTINGS: [&str; 2] = [".funcignore", MANIFESTS_FILE];

/// What a function is built from, by the same rules as its image.
#[derive(Clone, Debug, Default)]
pub struct SourceFiles {
    /// The function's folder, canonical.
    pub root: PathBuf,
    /// Files, folders and links, parents first. Those of `build.include` lie outside `root`. func.yaml is not among them.
    pub paths: Vec<PathBuf>,
    /// What was left out for looking like a secret.
    pub secrets: Vec<PathBuf>,
}

/// Lists the source of the function in `root`.
pub fn source_files(root: &Path, function: &Function) -> Result<SourceFiles> {
    let ignored = runtimes::ignored(&function.runtime);
    let mut files = SourceFiles { root: fs_err::canonicalize(root)?, ..SourceFiles::default() };
    for part in function.build.include.iter().map(Path::new).chain([Path::new("")]) {
        let path = fs_err::canonicalize(files.root.join(part))?;
        files.paths.push(path.clone());
        if path.is_dir() {
            let tree = Tree::scan(&path, &Rules::for_image(&path, ignored)?, None)?;
            let is_sent =
                |entry: &PathBuf| SETTINGS.iter().chain([&FUNCTION_FILE]).all(|name| entry != Path::new(name));
            files
                .paths
                .extend(tree.entries.into_iter().map(|entry| entry.path).filter(is_sent).map(|it| path.join(it)));
            files.paths.extend(SETTINGS.iter().map(|name| path.join(name)).filter(|file| file.exists()));
            files.secrets.extend(tree.secrets.iter().map(|secret| part.join(secret)));
        }
    }
    Ok(files)
}
