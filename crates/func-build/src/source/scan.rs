//! Reads a folder into a [`Tree`], on all cores.

use std::{
    io::{self, Read},
    path::{Path, PathBuf},
    sync::Mutex,
    thread,
    time::SystemTime,
};

use super::{
    Entry, Kind, Rules, Tree,
    rules::{Verdict, holds_secret, is_image_archive},
    stamps::{self, Content, Stamp, Stamps},
};
use crate::{
    Cache, Error, Result,
    files::{is_executable, unless_missing},
    hash::{Key, hash_all},
};

const MOST_ENTRIES: usize = 1_000_000;

/// An entry as its directory lists it. A file's hash is filled in later.
struct Listed {
    entry: Entry,
    verdict: Verdict,
    stamp: Option<Stamp>,
    content: Option<Content>,
}

struct Scan<'a> {
    root: &'a Path,
    rules: &'a Rules,
    known: Stamps,
    start: SystemTime,
}

impl Tree {
    /// Reads a folder by `rules`, or a single file whatever they say of it.
    pub(crate) fn scan_any(path: &Path, rules: &Rules, cache: &Cache) -> Result<Self> {
        let path = fs_err::canonicalize(path)?;
        match path.parent().zip(path.file_name()).filter(|_| !path.is_dir()) {
            Some((dir, name)) => Self::scan(dir, &Rules::Only(name.into()), None),
            None => Self::scan(&path, rules, Some(cache)),
        }
    }

    /// Reads `root`. With a `cache`, files that have not changed since the last scan are not opened.
    pub(crate) fn scan(root: &Path, rules: &Rules, cache: Option<&Cache>) -> Result<Self> {
        let key = Key::of_path(if matches!(rules, Rules::Image(_)) { "image stamps" } else { "stamps" }, root);
        let known = cache.and_then(|cache| cache.read(&key)).map(|bytes| stamps::decode(&bytes)).unwrap_or_default();
        let scan = Scan { root, rules, known, start: SystemTime::now() };
        let mut listings = scan.walk()?;

        let unread: Vec<_> = listings.iter_mut().flatten().filter(|listed| listed.needs_reading()).collect();
        let learns = unread.iter().any(|listed| listed.stamp.is_some());
        in_parallel(unread, |listed| listed.read(root))?;
        if let Some(cache) = cache.filter(|_| learns) {
            cache.write(&key, &stamps::encode(listings.iter().flatten().filter_map(|it| it.stamp.zip(it.content))))?;
        }

        let entries = Vec::with_capacity(listings.iter().map(Vec::len).sum());
        let mut tree = Self { root: root.into(), entries, secrets: Vec::new() };
        for Listed { mut entry, verdict, content, .. } in listings.into_iter().flatten() {
            if let (Kind::File { sha, .. }, Some(content)) = (&mut entry.kind, content) {
                *sha = content.sha;
            }
            match verdict {
                Verdict::Secret => tree.secrets.push(entry.path),
                Verdict::Ordinary if content.is_some_and(|it| it.is_secret) => tree.secrets.push(entry.path),
                _ => tree.entries.push(entry),
            }
        }
        Ok(tree)
    }
}

impl Scan<'_> {
    /// Every directory's listing, level by level.
    fn walk(&self) -> Result<Vec<Vec<Listed>>> {
        let (mut listings, mut count) = (Vec::new(), 0);
        let mut level = vec![PathBuf::new()];
        while !level.is_empty() {
            let found = in_parallel(level, |dir| self.list(&dir))?;
            let directories =
                found.iter().flatten().filter(|it| it.is_kept() && matches!(it.entry.kind, Kind::Directory));
            level = directories.map(|listed| listed.entry.path.clone()).collect();
            count += found.iter().map(Vec::len).sum::<usize>();
            if count > MOST_ENTRIES {
                return Err(Error::project(
                    format!("{} holds more than {MOST_ENTRIES} files", self.root.display()),
                    "add what the function does not need to .funcignore",
                ));
            }
            listings.extend(found);
        }
        Ok(listings)
    }

    fn list(&self, dir: &Path) -> io::Result<Vec<Listed>> {
        let mut listing: Vec<Listed> = Vec::new();
        for child in fs_err::read_dir(self.root.join(dir))? {
            // Editors make and remove temporary files while we look.
            listing.extend(unless_missing(self.inspect(dir, &child?))?.flatten());
        }
        // Together, so that the waits for memory overlap. Between system calls, each lookup waits alone.
        for listed in &mut listing {
            listed.content = listed.stamp.and_then(|stamp| self.known.get(&stamp).copied());
        }
        listing.sort_unstable_by(|a, b| a.entry.path.as_os_str().cmp(b.entry.path.as_os_str()));
        Ok(listing)
    }

    fn inspect(&self, dir: &Path, child: &fs_err::DirEntry) -> io::Result<Option<Listed>> {
        let (name, file_type) = (child.file_name(), child.file_type()?);
        let path = dir.join(&name);
        let verdict = self.rules.judge(&path, &name.to_string_lossy(), file_type.is_dir());
        let is_virtualenv = || verdict != Verdict::Wanted && child.path().join("pyvenv.cfg").exists();
        let is_exported = || verdict == Verdict::Ordinary && file_type.is_file() && is_image_archive(self.root, &path);
        let (mode, kind, stamp) = match file_type {
            _ if verdict == Verdict::Ignored || is_exported() => return Ok(None),
            it if it.is_dir() && !is_virtualenv() => (0o755, Kind::Directory, None),
            it if it.is_symlink() => (0o777, Kind::Link(fs_err::read_link(child.path())?), None),
            it if it.is_file() => {
                let metadata = child.metadata()?;
                let kind = Kind::File { size: metadata.len(), sha: [0; 32] };
                (if is_executable(&metadata) { 0o755 } else { 0o644 }, kind, Stamp::of(&path, &metadata, self.start))
            }
            _ => return Ok(None),
        };
        Ok(Some(Listed { entry: Entry { path, mode, kind }, verdict, stamp, content: None }))
    }
}

impl Listed {
    fn is_kept(&self) -> bool {
        self.verdict != Verdict::Secret
    }

    fn needs_reading(&self) -> bool {
        self.content.is_none() && matches!(self.entry.kind, Kind::File { .. }) && self.is_kept()
    }

    fn read(&mut self, root: &Path) -> io::Result<()> {
        const HEAD: usize = 16 << 10;
        let mut file = fs_err::File::open(root.join(&self.entry.path))?;
        let mut head = Vec::with_capacity(HEAD);
        file.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        let (sha, _) = hash_all(head.as_slice().chain(file))?;
        self.content = Some(Content { sha, is_secret: holds_secret(&self.entry.path, &head) });
        Ok(())
    }
}

/// Maps `items` in order, on as many threads as they are worth.
fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> io::Result<R> + Sync) -> io::Result<Vec<R>> {
    const WORTH_A_THREAD: usize = 8;
    if items.len() <= WORTH_A_THREAD {
        return items.into_iter().map(work).collect();
    }
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len().div_ceil(WORTH_A_THREAD));
    let mut results: Vec<Option<io::Result<R>>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let next = || queue.lock().ok()?.next();
    thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item))));
        }
    });
    drop(queue);
    results.into_iter().flatten().collect()
}
