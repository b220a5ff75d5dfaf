//! A function's package.json, the workspace around it, and the packages on this machine that it uses.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use ignore::gitignore::GitignoreBuilder;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{Error, Result, job::Job, layer::HOME};

/// Where the packages beside a function are in its image.
const WORKSPACE: &str = "/workspace";

/// In npm's order of precedence.
const LOCKS: [&str; 2] = ["npm-shrinkwrap.json", "package-lock.json"];

pub(super) struct Project {
    pub own: Package,
    /// Where npm installs: the workspace's root, or the function itself.
    pub root: Package,
    /// npm's lock file in `root`.
    pub lock: Option<PathBuf>,
    /// All members of the workspace, used or not: the lock file is checked against each.
    pub members: Vec<Package>,
    /// Packages in folders that the function needs at run time, each after its own dependencies.
    pub shipped: Vec<Package>,
    /// Likewise, with those that only its development needs.
    pub used: Vec<Package>,
    /// The closest folder that holds all of these.
    pub top: PathBuf,
}

#[derive(Clone)]
pub(super) struct Package {
    /// Canonical.
    pub dir: PathBuf,
    pub json: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Lock {
    /// By path from the lock file's folder.
    pub packages: BTreeMap<String, Locked>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Locked {
    pub dev: bool,
    pub has_install_script: bool,
    pub optional_dependencies: BTreeMap<String, String>,
    pub cpu: Option<Value>,
}

pub(super) fn read_json<T: DeserializeOwned>(job: &Job<'_>, path: &Path) -> Result<Option<T>> {
    let Some(text) = job.read(path)? else { return Ok(None) };
    serde_json::from_str(&text)
        .map_err(|error| Error::project(format!("{}: {error}", path.display()), "correct the file's JSON"))
}

impl Package {
    fn read(job: &Job<'_>, dir: &Path) -> Result<Option<Self>> {
        let Some(json) = read_json::<Value>(job, &dir.join("package.json"))?.filter(Value::is_object) else {
            return Ok(None);
        };
        Ok(Some(Self { dir: fs_err::canonicalize(dir)?, json }))
    }

    pub(super) fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    /// Names, and the versions or places that are asked for.
    pub(super) fn dependencies(&self, with_development: bool) -> impl Iterator<Item = (&str, &str)> {
        let kinds = ["dependencies", "optionalDependencies", "peerDependencies"];
        let kinds = kinds.into_iter().chain(with_development.then_some("devDependencies"));
        let all = kinds.filter_map(|kind| self.json[kind].as_object()).flatten();
        all.filter_map(|(name, wanted)| Some((name.as_str(), wanted.as_str()?)))
    }

    /// The folder or tarball that `wanted` names, if it is on this machine.
    pub(super) fn path_of(&self, wanted: &str) -> Option<PathBuf> {
        let path = wanted.strip_prefix("file:").or(wanted.starts_with("./").then_some(wanted));
        self.dir.join(path.or(wanted.starts_with("../").then_some(wanted))?).canonicalize().ok()
    }

    /// Whether this is the root of a workspace that lists `dir`.
    fn has_member(&self, dir: &Path) -> bool {
        let list = &self.json["workspaces"];
        let mut globs = GitignoreBuilder::new(".");
        for pattern in list.as_array().or(list["packages"].as_array()).into_iter().flatten().filter_map(Value::as_str) {
            let (negation, pattern) = pattern.strip_prefix('!').map_or(("", pattern), |pattern| ("!", pattern));
            // npm itself reports a pattern that is not valid.
            let _ = globs.add_line(None, &format!("{negation}/{}", pattern.trim_start_matches("./")));
        }
        let inner = dir.strip_prefix(&self.dir).ok();
        globs.build().ok().zip(inner).is_some_and(|(globs, inner)| globs.matched(inner, true).is_ignore())
    }
}

impl Project {
    pub(super) fn read(job: &Job<'_>) -> Result<Self> {
        let own = Package::read(job, &job.root)?.ok_or_else(|| {
            let problem = format!("{} has no package.json", job.root.display());
            Error::project(problem, "run `npm init -y` and `npm install faas-js-runtime` there")
        })?;
        // A package.json far above, which npm would not read either, may well be broken.
        let mut above = job.root.ancestors().skip(1).filter_map(|dir| Package::read(job, dir).ok().flatten());
        let root = above.find(|package| package.has_member(&job.root)).unwrap_or_else(|| own.clone());
        let lock = LOCKS.iter().map(|name| root.dir.join(name)).find(|path| path.is_file());
        if lock.is_none() {
            refuse_other_locks(job, &root.dir)?;
        }
        let members = members(job, &root, lock.as_deref(), &own)?;
        let top = root.dir.clone();
        let mut project = Self { own, root, lock, members, shipped: Vec::new(), used: Vec::new(), top };
        (project.shipped, project.used) = (project.local_packages(job, false)?, project.local_packages(job, true)?);
        let dirs = project.used.iter().map(|package| package.dir.clone());
        for path in dirs.chain(project.tarballs()).collect::<Vec<_>>() {
            while !path.starts_with(&project.top) && project.top.pop() {}
        }
        Ok(project)
    }

    fn local_packages(&self, job: &Job<'_>, with_development: bool) -> Result<Vec<Package>> {
        // The root's own dependencies are within every member's reach.
        let mut pending = vec![(self.root.clone(), false), (self.own.clone(), false)];
        let (mut seen, mut ordered) = (Vec::new(), Vec::new());
        while let Some((package, is_expanded)) = pending.pop() {
            if is_expanded {
                ordered.push(package);
            } else if !seen.contains(&package.dir) {
                seen.push(package.dir.clone());
                pending.push((package.clone(), true));
                for (name, wanted) in package.dependencies(with_development) {
                    let found = match package.path_of(wanted) {
                        Some(dir) if dir.is_dir() => Package::read(job, &dir)?,
                        _ => self.members.iter().find(|member| member.json["name"] == name).cloned(),
                    };
                    pending.extend(found.map(|package| (package, false)));
                }
            }
        }
        ordered.retain(|package| package.dir != self.own.dir && package.dir != self.root.dir);
        Ok(ordered)
    }

    /// Every package.json that npm reads.
    pub(super) fn manifests(&self) -> impl Iterator<Item = &Package> {
        [&self.root, &self.own].into_iter().chain(&self.members).chain(&self.used)
    }

    pub(super) fn tarballs(&self) -> impl Iterator<Item = PathBuf> {
        let named = self.manifests().flat_map(|it| it.dependencies(true).filter_map(|(_, wanted)| it.path_of(wanted)));
        named.filter(|path| path.is_file())
    }

    /// The shipped packages that are not among the function's own files.
    pub(super) fn shipped_beside(&self) -> impl Iterator<Item = &Package> {
        self.shipped.iter().filter(|package| !package.dir.starts_with(&self.own.dir))
    }

    pub(super) fn below_top<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(&self.top).unwrap_or(path)
    }

    pub(super) fn place_in_image(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.own.dir) {
            Ok(inner) => Path::new(HOME).join(inner),
            Err(_) => Path::new(WORKSPACE).join(self.below_top(path)),
        }
    }

    /// The arguments that narrow an npm command in `root` to the function.
    pub(super) fn selection(&self) -> Vec<PathBuf> {
        match self.own.dir.strip_prefix(&self.root.dir) {
            Ok(member) if self.own.dir != self.root.dir => {
                vec!["--include-workspace-root".into(), "--workspace".into(), Path::new(".").join(member)]
            }
            _ => Vec::new(),
        }
    }
}

/// The lock file lists a workspace's members, which saves searching a whole repository for them.
fn members(job: &Job<'_>, root: &Package, lock: Option<&Path>, own: &Package) -> Result<Vec<Package>> {
    if root.json["workspaces"].is_null() {
        return Ok(Vec::new());
    }
    let lock: Lock = lock.map(|path| read_json(job, path)).transpose()?.flatten().unwrap_or_default();
    let dirs = lock.packages.keys().filter(|path| !path.is_empty() && !path.contains("node_modules/"));
    let members = dirs.filter_map(|path| Package::read(job, &root.dir.join(path)).transpose());
    let members = members.collect::<Result<Vec<_>>>()?;
    if lock.packages.is_empty() || members.iter().chain([root]).all(|member| member.dir != own.dir) {
        let problem =
            format!("the workspace in {} has no package-lock.json that lists this function", root.dir.display());
        return Err(Error::project(problem, "run `npm install` there"));
    }
    Ok(members)
}

/// npm follows Yarn 1's lock file. It would silently ignore these.
fn refuse_other_locks(job: &Job<'_>, dir: &Path) -> Result<()> {
    let is_new_yarn = job.read(dir.join("yarn.lock"))?.is_some_and(|text| text.contains("\n__metadata:"));
    let mut others = ["pnpm-lock.yaml", "bun.lock", "bun.lockb"].into_iter().chain(is_new_yarn.then_some("yarn.lock"));
    match others.find(|name| dir.join(name).exists()) {
        Some(name) => Err(Error::project(
            format!("the host builder installs with npm, which cannot follow {name}"),
            "run `npm install --package-lock-only`, or write a Dockerfile and use `--builder dockerfile`",
        )),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_workspace_holds_only_what_its_patterns_match() {
        for list in [json!(["./functions/*", "!functions/old"]), json!({"packages": ["functions/a/"]})] {
            let root = Package { dir: "/repo".into(), json: json!({"workspaces": list}) };
            for (dir, expected) in
                [("functions/a", true), ("functions/old", false), ("functions/a/b", false), ("x/functions/a", false)]
            {
                assert_eq!(root.has_member(&root.dir.join(dir)), expected, "{dir} in {list}");
            }
        }
    }
}
