//! Templates in a folder, laid out as `[<templates>/]<language>/<template>/`.
//!
//! Others wrote it, so every path is resolved, and must then be inside the folder.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, de::DeserializeOwned};

use super::{FUNCIGNORE, MANIFEST, Manifest, Template, TemplateFile};
use crate::{Error, Result, files::is_executable, text};

const MANIFEST_LIMIT: u64 = 1 << 20;
const MOST_ENTRIES: usize = 10_000;
const MOST_BYTES: u64 = 256 << 20;

/// What func writes itself, or would take for its own state.
const NOT_COPIED: [&str; 4] = [MANIFEST, func_model::FUNCTION_FILE, func_model::STATE_DIRECTORY, ".git"];

#[derive(Debug)]
pub(super) struct Repository {
    /// What errors call it.
    name: String,
    /// Canonical, as is `languages`.
    root: PathBuf,
    languages: PathBuf,
}

#[derive(Default, Deserialize)]
struct Layout {
    templates: Option<PathBuf>,
}

impl Repository {
    pub(super) fn open(name: &str, dir: &Path) -> Result<Self> {
        let root = fs_err::canonicalize(dir)?;
        let mut repository = Self { name: name.into(), languages: root.clone(), root };
        let layout: Layout = repository.manifest(&repository.root)?;
        repository.languages = repository.inside(&repository.root.join(layout.templates.unwrap_or_default()))?;
        Ok(repository)
    }

    /// The names of each language's templates, sorted. It is an error to have none.
    pub(super) fn names(&self) -> Result<BTreeMap<String, Vec<String>>> {
        let mut all = BTreeMap::new();
        for language in self.folders(&self.languages, "certs")? {
            let names = self.folders(&self.languages.join(&language), "scaffolding")?;
            all.extend((!names.is_empty()).then_some((language, names)));
        }
        match all.is_empty() {
            true => Err(self.fault("it has no folder LANGUAGE/TEMPLATE".into())),
            false => Ok(all),
        }
    }

    /// `language` and `name` must be among [`Self::names`].
    pub(super) fn template(&self, language: &str, name: &str) -> Result<Template> {
        let (shared, own) = (self.languages.join(language), self.languages.join(language).join(name));
        let manifests = [&self.root, &shared, &own].map(|dir| self.manifest::<Manifest>(dir));
        let manifests = manifests.into_iter().collect::<Result<Vec<_>>>()?;
        for env in manifests.iter().flat_map(|it| [&it.build_envs, &it.run_envs]).flatten().flatten() {
            env.parse().map_err(|error| self.fault(format!("a variable in {MANIFEST} is not valid: {error}")))?;
        }
        let mut files = self.files(&own)?;
        // Last, so that the template's own is written first and stays.
        files.push(TemplateFile {
            path: ".funcignore".into(),
            contents: FUNCIGNORE.as_bytes().into(),
            executable: false,
        });
        Ok(Template { files, manifests })
    }

    /// A link is copied as what it points to.
    fn files(&self, top: &Path) -> Result<Vec<TemplateFile>> {
        let (mut files, mut entries, mut bytes) = (Vec::new(), 0, 0);
        let mut dirs = vec![PathBuf::new()];
        while let Some(dir) = dirs.pop() {
            for entry in fs_err::read_dir(top.join(&dir))? {
                let name = entry?.file_name();
                if NOT_COPIED.iter().any(|it| name.eq_ignore_ascii_case(it)) {
                    continue;
                }
                let path = dir.join(name);
                let real = self.inside(&top.join(&path))?;
                let metadata = fs_err::metadata(&real)?;
                (entries, bytes) = (entries + 1, bytes + metadata.len());
                if entries > MOST_ENTRIES || bytes > MOST_BYTES {
                    return Err(self.fault(format!("{} has more than 10,000 files or 256 MiB", self.shown(top))));
                }
                if metadata.is_dir() {
                    dirs.push(path);
                } else if metadata.is_file() {
                    let executable = is_executable(&metadata);
                    files.push(TemplateFile { path, contents: fs_err::read(real)?.into(), executable });
                }
            }
        }
        Ok(files)
    }

    fn folders(&self, dir: &Path, reserved: &str) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in fs_err::read_dir(dir)? {
            let name = entry?.file_name().to_string_lossy().into_owned();
            let is_offered = !name.starts_with('.') && name != reserved && !name.contains(char::is_control);
            if is_offered && self.inside(&dir.join(&name)).is_ok_and(|path| path.is_dir()) {
                names.push(name);
            }
        }
        names.sort();
        Ok(names)
    }

    fn manifest<T: DeserializeOwned + Default>(&self, dir: &Path) -> Result<T> {
        let path = dir.join(MANIFEST);
        if !path.is_file() {
            return Ok(T::default());
        }
        if fs_err::metadata(self.inside(&path)?)?.len() > MANIFEST_LIMIT {
            return Err(self.fault(format!("{} is larger than 1 MiB", self.shown(&path))));
        }
        let parsed = serde_yaml::from_str::<Option<T>>(&text::read(&path)?.unwrap_or_default());
        parsed.map(Option::unwrap_or_default).map_err(|error| self.fault(format!("{}: {error}", self.shown(&path))))
    }

    /// Where `path` really is. `.git` counts as outside, since it may hold a login.
    fn inside(&self, path: &Path) -> Result<PathBuf> {
        let real = path.canonicalize().map_err(|error| self.fault(format!("{}: {error}", self.shown(path))))?;
        match real.strip_prefix(&self.root) {
            Ok(below) if !below.iter().any(|part| part.eq_ignore_ascii_case(".git")) => Ok(real),
            _ => Err(self.fault(format!("{} leads out of it", self.shown(path)))),
        }
    }

    fn shown(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    fn fault(&self, problem: String) -> Error {
        Error::InvalidRepository { name: self.name.clone(), problem }
    }
}
