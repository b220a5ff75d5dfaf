//! Noticing that a function's source has changed.
//!
//! The system's notices only say when to look. What has changed is found by comparing listings, so it does not matter
//! how an editor saves, or whether notices were lost.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, Instant, SystemTime},
};

use func_model::{FUNCTION_FILE, Function, MANIFESTS_FILE, is_overlay_file};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use notify::{Config, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use tokio::{sync::Notify, time::timeout};

use crate::{BuildOptions, Builder, Error, Result, job::Job, runtimes, source::is_clutter, text};

/// A save is over once nothing has happened for this long.
const QUIET: Duration = Duration::from_millis(20);

/// A file that is written all the time must not put off the look for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// What editors, tools and running functions leave about.
const NOISE: &[&str] = &[".git", ".func", ".#*", "\\#*#", "*.sw?", "*___jb_*", "4913", "*.log", "*.tmp"];

type Stamps = BTreeMap<PathBuf, (u64, Option<SystemTime>)>;

/// Watches a function's folder, its settings, `build.include` and the local packages that it uses, less build outputs
/// and what `.gitignore` lists.
pub struct Watcher {
    system: RecommendedWatcher,
    stirred: Arc<Notify>,
    root: PathBuf,
    files: Vec<PathBuf>,
    /// The folders and files outside of `root`.
    beside: BTreeSet<PathBuf>,
    /// Whether no manifest has changed since `beside` was found.
    is_adjusted: bool,
    outputs: Vec<&'static str>,
    stamps: Stamps,
    /// When each watched folder was made. One that is made anew must be watched anew.
    watched: BTreeMap<PathBuf, SystemTime>,
}

impl Watcher {
    /// Changes count from now. `files` are watched too, ignored or not.
    pub fn new(root: &Path, function: &Function, files: &[PathBuf]) -> Result<Self> {
        let stirred = Arc::new(Notify::new());
        let stir = Arc::clone(&stirred);
        let config = Config::default().with_event_kinds(EventKindMask::CORE);
        let system = RecommendedWatcher::new(move |_: notify::Result<notify::Event>| stir.notify_one(), config);
        let mut watcher = Self {
            system: system.map_err(Error::Watch)?,
            stirred,
            root: fs_err::canonicalize(root)?,
            files: files.iter().map(std::path::absolute).collect::<io::Result<_>>()?,
            beside: BTreeSet::new(),
            is_adjusted: false,
            outputs: outputs(&function.runtime),
            stamps: Stamps::new(),
            watched: BTreeMap::new(),
        };
        watcher.stamps = watcher.look()?;
        Ok(watcher)
    }

    /// Finds what the function uses outside of its folder. To be called before each build.
    pub async fn adjust(&mut self, builder: &Builder, function: &Function) -> Result<()> {
        if self.is_adjusted {
            return Ok(());
        }
        let options = BuildOptions::default();
        let job = Job::new(builder, &self.root, function, &options)?;
        let neighbours = async { runtimes::find(&function.runtime)?.neighbours(&job).await }.await;
        // The build reports a faulty manifest. Until that is mended, what was watched stays so.
        self.is_adjusted = neighbours.is_ok() && job.included().all(|path| path.exists());
        let places = job.included().chain(neighbours.unwrap_or_else(|_| self.beside.iter().cloned().collect()));
        let places = places.filter_map(|path| path.canonicalize().ok()).filter(|path| !path.starts_with(&self.root));
        let (beside, outputs) = (places.collect::<BTreeSet<_>>(), outputs(&function.runtime));
        if (&beside, &outputs) != (&self.beside, &self.outputs) {
            (self.beside, self.outputs) = (beside, outputs);
            self.stamps = self.look()?;
        }
        Ok(())
    }

    /// Waits for a change since the last one, and gives the files. It can be dropped without losing one.
    pub async fn changed(&mut self) -> Result<Vec<PathBuf>> {
        loop {
            self.stirred.notified().await;
            let (start, unfinished) = (Instant::now(), StirOnDrop(Some(Arc::clone(&self.stirred))));
            while start.elapsed() < LONGEST_WAIT && timeout(QUIET, self.stirred.notified()).await.is_ok() {}
            unfinished.disarm();
            let now = self.look()?;
            let before = std::mem::replace(&mut self.stamps, now);
            let differs = |path: &&PathBuf| before.get(*path) != self.stamps.get(*path);
            let changed: BTreeSet<_> = before.keys().chain(self.stamps.keys()).filter(differs).collect();
            if !changed.is_empty() {
                self.is_adjusted &= !changed.iter().any(|path| may_be_manifest(path));
                return Ok(changed.into_iter().map(|it| it.strip_prefix(&self.root).unwrap_or(it).into()).collect());
            }
        }
    }

    fn look(&mut self) -> Result<Stamps> {
        self.watched.retain(|dir, _| dir.exists());
        let (mut stamps, mut files) = (Stamps::new(), self.files.clone());
        for path in self.beside.iter().chain([&self.root]).cloned().collect::<Vec<_>>() {
            if path.is_dir() { self.walk(&path, &mut stamps)? } else { files.push(path) }
        }
        for file in files {
            self.listen(file.parent().unwrap_or(&file))?;
            stamps.extend(fs::metadata(&file).map(|metadata| (file, stamp(&metadata))));
        }
        // After `func run --watch >output`, each report of a change would be the next one.
        for own in ["/dev/stdout", "/dev/stderr"].into_iter().flat_map(fs::canonicalize) {
            stamps.remove(&own);
        }
        Ok(stamps)
    }

    /// Each folder is watched alone, and before it is read: node_modules would use up the system's allowance.
    fn walk(&mut self, top: &Path, stamps: &mut Stamps) -> Result<()> {
        let (ignored, mut dirs) = (self.ignored(top)?, vec![top.to_owned()]);
        while let Some(dir) = dirs.pop() {
            self.listen(&dir)?;
            // Anything may vanish meanwhile.
            for entry in fs::read_dir(&dir).into_iter().flatten().flatten() {
                let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
                let Ok(metadata) = entry.metadata() else { continue };
                let is_settings = [FUNCTION_FILE, MANIFESTS_FILE].contains(&name.as_str()) || is_overlay_file(&name);
                if !is_settings && (is_clutter(&name) || ignored.matched(&path, metadata.is_dir()).is_ignore()) {
                    continue;
                }
                if !metadata.is_dir() {
                    stamps.insert(path, stamp(&metadata));
                } else if path != self.root && !path.join("pyvenv.cfg").exists() {
                    dirs.push(path);
                }
            }
        }
        Ok(())
    }

    fn ignored(&self, top: &Path) -> Result<Gitignore> {
        let (own, mut builder) = (text::read(&top.join(".gitignore"))?.unwrap_or_default(), GitignoreBuilder::new(top));
        for line in NOISE.iter().chain(&self.outputs).copied().chain(own.lines()) {
            // Git, too, passes over a pattern that makes no sense.
            let _ = builder.add_line(None, line);
        }
        Ok(builder.build().map_err(io::Error::other)?)
    }

    fn listen(&mut self, dir: &Path) -> Result<()> {
        let made = fs::metadata(dir).and_then(|metadata| metadata.created());
        if made.is_ok_and(|made| self.watched.insert(dir.into(), made) == Some(made)) {
            return Ok(());
        }
        match self.system.watch(dir, RecursiveMode::NonRecursive) {
            Err(error) if fs::read_dir(dir).is_ok() => Err(Error::Watch(error)),
            _ => Ok(()),
        }
    }
}

/// Puts back a notice that was taken and not acted on.
struct StirOnDrop(Option<Arc<Notify>>);

impl StirOnDrop {
    fn disarm(mut self) {
        self.0 = None;
    }
}

impl Drop for StirOnDrop {
    fn drop(&mut self) {
        self.0.iter().for_each(|stirred| stirred.notify_one());
    }
}

fn stamp(metadata: &Metadata) -> (u64, Option<SystemTime>) {
    (metadata.len(), metadata.modified().ok())
}

fn may_be_manifest(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ["json", "mod", "toml", "txt", "work", "yaml"].iter().any(|it| ending == *it))
}

fn outputs(runtime: &str) -> Vec<&'static str> {
    runtimes::find(runtime).map(|language| [language.ignored(), language.generated()].concat()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cache, Registries};

    #[tokio::test]
    async fn only_source_counts_and_a_burst_is_one_change() {
        let dir = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = dir.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        };
        write("f/.gitignore", "*.db\n.env\n");
        write("shared/lib.ts", "");
        write("f/package.json", r#"{"dependencies": {"words": "file:../words"}}"#);
        write("words/package.json", "{}");
        let mut function = Function::new("f", "typescript");
        function.build.include.push("../shared".into());
        let mut watcher = Watcher::new(&dir.path().join("f"), &function, &[dir.path().join("f/.env")]).unwrap();
        let builder = Builder {
            cache: Cache::new(dir.path().join("cache")),
            registries: Registries::new(Default::default()),
            events: Default::default(),
        };
        watcher.adjust(&builder, &function).await.unwrap();
        let mut changed = async || -> Vec<_> {
            let paths = timeout(Duration::from_secs(60), watcher.changed()).await.unwrap().unwrap();
            paths.iter().map(|path| path.file_name().unwrap().to_string_lossy().into_owned()).collect()
        };

        let noise = ["build/a.js", "node_modules/a/b.js", "a.db", ".a.ts.swp", "a.ts~", "venv/pyvenv.cfg", ".func/a"];
        noise.iter().chain(&["func.yaml", "new/deep/a.ts"]).for_each(|path| write(&format!("f/{path}"), "1"));
        assert_eq!(changed().await, ["func.yaml", "a.ts"]);
        for path in ["f/new/deep/a.ts", "shared/lib.ts", "words/index.js", "f/.env"] {
            write(path, "22");
            assert_eq!(changed().await, [path.rsplit('/').next().unwrap()]);
        }
        fs::remove_dir_all(dir.path().join("f/new")).unwrap();
        assert_eq!(changed().await, ["a.ts"]);
    }
}
