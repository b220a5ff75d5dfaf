//! Runs `build` scripts where the user would: in the packages' own folders, with their development tools.

use std::path::Path;

use func_model::Digest;

use super::{
    npm,
    project::{Package, Project},
};
use crate::{
    Result, blocking,
    hash::Key,
    job::Job,
    source::{Rules, Tree},
};

/// Where build scripts usually write.
pub(super) const OUTPUTS: [&str; 3] = ["/build/", "/dist/", "/out/"];

/// Hashes of the packages' folders.
struct State {
    everything: Vec<Digest>,
    without_outputs: Vec<Digest>,
}

/// Runs the scripts of the function and of the workspace's members that it uses, unless all is as they last left it.
pub(super) async fn build(job: &Job<'_>, project: &Project) -> Result<()> {
    let members = project.used.iter().filter(|package| package.dir.starts_with(&project.root.dir));
    let own = job.env.get("BP_NODE_RUN_SCRIPTS").map_or("build", String::as_str).split(',').map(str::trim);
    let mut scripts: Vec<(&Package, &str)> = members.map(|member| (member, "build")).collect();
    scripts.extend(own.map(|name| (&project.own, name)));
    scripts.retain(|(package, name)| package.script(name).is_some());
    if scripts.is_empty() {
        return Ok(());
    }
    // One at a time in a workspace, whose functions share node_modules and members.
    let _lock = job.cache.lock(&Key::of_path("npm scripts", &project.root.dir)).await?;
    let key = Key::new("npm build", (job.root.to_string_lossy(), &job.env));
    let before = state(job, project).await?;
    if job.cache.get::<Vec<Digest>>(&key).as_ref() == Some(&before.everything) && !job.is_refreshing(&key).await {
        return Ok(());
    }
    install_for_development(job, project).await?;
    for (package, name) in scripts {
        job.step(format!("Running the {name} script of {}", package.json["name"].as_str().unwrap_or("the function")));
        npm(job)?.dir(&package.dir).args(["run", "--", name]).run(&format!("npm run {name}")).await?;
    }
    // A file that changed meanwhile may be an edit that the compiler has not seen.
    let after = state(job, project).await?;
    if after.without_outputs == before.without_outputs {
        job.cache.put(&key, &after.everything)?;
    }
    Ok(())
}

async fn state(job: &Job<'_>, project: &Project) -> Result<State> {
    let (cache, root) = (job.cache.clone(), project.root.dir.clone());
    let mut paths: Vec<_> = project.used.iter().chain([&project.own]).map(|package| package.dir.clone()).collect();
    paths.extend(job.included());
    // A workspace's lock file and shared compiler settings.
    let beside = fs_err::read_dir(&root)?.flatten().map(|entry| entry.path());
    paths.extend(beside.filter(|path| root != job.root && path.extension().is_some_and(|it| it == "json")));
    paths.sort();
    blocking(move || {
        let mut state = State { everything: Vec::new(), without_outputs: Vec::new() };
        for path in paths {
            let mut tree = Tree::scan_any(&path, &Rules::CompilerInputs, &cache)?;
            state.everything.push(tree.fingerprint());
            tree.entries.retain(|entry| !is_output(&entry.path));
            state.without_outputs.push(tree.fingerprint());
        }
        Ok(state)
    })
    .await
}

fn is_output(path: &Path) -> bool {
    OUTPUTS.iter().any(|folder| path.starts_with(folder.trim_matches('/')))
        || path.extension().is_some_and(|it| it == "tsbuildinfo")
}

/// Brings the user's own node_modules up to date, and changes no other file.
pub(super) async fn install_for_development(job: &Job<'_>, project: &Project) -> Result<()> {
    let root = &project.root.dir;
    let _lock = job.cache.lock(&Key::of_path("npm install", root)).await?;
    let modified = |path: &Path| path.metadata().and_then(|metadata| metadata.modified()).ok();
    let manifests = project.manifests().map(|package| package.dir.join("package.json"));
    let newest = manifests.chain(project.lock.clone()).filter_map(|path| modified(&path)).max();
    // npm writes this file last. After `--omit=dev` it is recent, and yet the compiler is missing.
    let is_recent = modified(&root.join("node_modules/.package-lock.json")) >= newest;
    let is_installed = |name: &str| [&job.root, root].iter().any(|dir| dir.join("node_modules").join(name).exists());
    let mut tools = project.own.json["devDependencies"].as_object().into_iter().flatten();
    if is_recent && tools.all(|(name, _)| is_installed(name)) {
        return Ok(());
    }
    job.step("Installing dependencies for development");
    let install = ["install", "--no-save", "--include=dev", "--prefer-offline", "--loglevel=error"];
    npm(job)?.dir(root).args(install).run("npm install").await
}
