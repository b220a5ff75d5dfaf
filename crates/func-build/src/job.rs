//! One build in progress: all that a runtime needs to make its layers.

use std::{
    collections::{BTreeMap, HashSet},
    io,
    ops::Deref,
    path::{Path, PathBuf},
    sync::Arc,
};

use func_model::{Digest, EnvValue, Function, Platform, state_directory};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::{Mutex, OnceCell};

use crate::{
    BuildOptions, Builder, Error, Event, Result, blocking,
    hash::Key,
    layer::{self, HOME, Layer},
    runtimes::{self, Target},
    source::{Rules, Source, Tree},
};

pub(crate) struct Job<'a> {
    builder: &'a Builder,
    /// The function's folder, canonical.
    pub root: PathBuf,
    pub function: &'a Function,
    pub options: &'a BuildOptions,
    /// `buildEnvs`, expanded. Tools get them; keys of what tools make should cover them.
    pub env: BTreeMap<String, String>,
    /// All that is being built, in a fixed order. What platforms can share is made for the first.
    pub targets: Vec<Target>,
    source: OnceCell<Vec<Layer>>,
    refreshed: Mutex<HashSet<Key>>,
}

/// Something that [`Job::cached`] can keep. It counts as cached only while its layers' blobs are.
pub(crate) trait Cached: Serialize + DeserializeOwned {
    fn layers(&self) -> &[Layer];
}

impl Cached for Layer {
    fn layers(&self) -> &[Layer] {
        std::slice::from_ref(self)
    }
}

impl Deref for Job<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.builder
    }
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        builder: &'a Builder,
        root: &Path,
        function: &'a Function,
        options: &'a BuildOptions,
    ) -> Result<Self> {
        let (root, env) = (fs_err::canonicalize(root)?, build_envs(function)?);
        let (targets, source, refreshed) = Default::default();
        Ok(Self { builder, root, function, options, env, targets, source, refreshed })
    }

    pub(crate) fn step(&self, what: impl Into<String>) {
        self.events.emit(Event::Step(what.into()));
    }

    /// The platforms that the user has named, if any.
    pub(crate) fn chosen_platforms(&self) -> Option<&'a Vec<Platform>> {
        [&self.options.platforms, &self.function.build.platforms].into_iter().find(|list| !list.is_empty())
    }

    pub(crate) fn is_offline(&self) -> bool {
        self.registries.options().offline
    }

    /// The text of one of the function's files, if it exists.
    pub(crate) fn read(&self, path: impl AsRef<Path>) -> io::Result<Option<String>> {
        crate::text::read(&self.root.join(path))
    }

    /// Whether `--refresh` wants `key` made again, which it does once in a build.
    pub(crate) async fn is_refreshing(&self, key: &Key) -> bool {
        self.options.refresh && self.refreshed.lock().await.insert(key.clone())
    }

    /// What `make` gave for `key` before, or else gives now. Other tasks and processes that want it wait for it.
    pub(crate) async fn cached<T: Cached>(&self, key: Key, make: impl Future<Output = Result<T>>) -> Result<T> {
        if self.is_refreshing(&key).await {
            self.cache.forget(&key)?;
        }
        let is_whole = |value: &T| value.layers().iter().all(|layer| self.cache.has_blob(&layer.blob));
        let lookup = || self.cache.get(&key).filter(is_whole);
        if let Some(value) = lookup() {
            return Ok(value);
        }
        let _lock = self.cache.lock(&key).await?;
        if let Some(value) = lookup() {
            return Ok(value);
        }
        let value = make.await?;
        self.cache.put(&key, &value)?;
        Ok(value)
    }

    /// Everything in `dir`, such as a scratch folder that a tool has filled, as a layer that unpacks at `destination`.
    pub(crate) async fn pack_dir(&self, name: &str, dir: &Path, destination: &str) -> Result<Layer> {
        let dir = dir.to_owned();
        let tree = blocking(move || Tree::scan(&dir, &Rules::Everything, None)).await?;
        self.pack(name, tree, destination.into()).await
    }

    pub(crate) async fn pack(&self, name: &str, tree: Tree, destination: PathBuf) -> Result<Layer> {
        let (cache, name, tree) = (self.cache.clone(), name.to_owned(), Arc::new(tree));
        let hashed = Arc::clone(&tree);
        let fingerprint = blocking(move || Ok(hashed.fingerprint())).await?;
        let key = Key::new("layer", (&name, destination.to_string_lossy(), fingerprint));
        self.cached(key, blocking(move || layer::pack(&cache, &name, &tree, &destination))).await
    }

    /// A hash of all at `path`, a folder or a file, that a compiler could read.
    pub(crate) async fn fingerprint(&self, path: &Path) -> Result<Digest> {
        let (cache, path) = (self.cache.clone(), path.to_owned());
        blocking(move || Ok(Tree::scan_any(&path, &Rules::CompilerInputs, &cache)?.fingerprint())).await
    }

    /// The folders and files of `build.include`.
    pub(crate) fn included(&self) -> impl Iterator<Item = PathBuf> {
        self.function.build.include.iter().map(|path| self.root.join(path))
    }

    /// The folder in `.func` for what local runs install and compile.
    pub(crate) fn workshop(&self) -> Result<PathBuf> {
        let dir = state_directory(&self.root).map_err(io::Error::other)?.join("local");
        fs_err::create_dir_all(&dir)?;
        Ok(dir)
    }

    /// The function's files and those of `build.include`, less what is ignored, at [`HOME`].
    pub(crate) async fn source_layers(&self) -> Result<Vec<Layer>> {
        let pack = || self.pack_source(&self.root, &self.function.build.include, HOME.as_ref());
        self.source.get_or_try_init(pack).await.cloned()
    }

    /// Another folder's files, less what is ignored, at `destination`.
    pub(crate) async fn folder_layers(&self, dir: &Path, destination: &Path) -> Result<Vec<Layer>> {
        self.pack_source(dir, &[], destination).await
    }

    async fn pack_source(&self, dir: &Path, includes: &[String], destination: &Path) -> Result<Vec<Layer>> {
        let pack = |(folder, tree): (PathBuf, Tree)| self.pack("source", tree, destination.join(folder));
        futures::future::try_join_all(self.read_source(dir, includes).await?.into_iter().map(pack)).await
    }

    /// The parts of [`Source`], after reporting the secrets that are not among them.
    pub(crate) async fn read_source(&self, dir: &Path, includes: &[String]) -> Result<Vec<(PathBuf, Tree)>> {
        let (cache, root, includes) = (self.cache.clone(), dir.to_owned(), includes.to_vec());
        let ignored = runtimes::ignored(&self.function.runtime);
        let source = blocking(move || Source::read(&root, &includes, ignored, &cache)).await?;
        if !source.secrets.is_empty() {
            let shown_in = dir.strip_prefix(&self.root).unwrap_or(dir);
            self.events.emit(Event::SecretsLeftOut(source.secrets.iter().map(|it| shown_in.join(it)).collect()));
        }
        Ok(source.parts)
    }
}

fn build_envs(function: &Function) -> Result<BTreeMap<String, String>> {
    let expand = |env: &func_model::Env| match env.parse()? {
        EnvValue::Literal { name, value } => Ok((name.into(), value.into())),
        EnvValue::Local { name, variable } => std::env::var(variable).map(|value| (name.into(), value)).map_err(|_| {
            Error::project(
                format!("the build variable {name} is read from ${variable}, which is not set"),
                "set it, or change `build.buildEnvs` in func.yaml",
            )
        }),
        _ => Err(Error::project(
            "`build.buildEnvs` cannot read a Secret or ConfigMap",
            "use text or `{{ env:VARIABLE }}`",
        )),
    };
    function.build.build_envs.iter().map(expand).collect()
}
