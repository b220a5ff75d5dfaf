//! Installs production dependencies for a platform that need not be this machine's, away from the user's own.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde_json::json;

use super::{
    arrange::arrange,
    host_version, major, native, npm,
    project::{Lock, Project, read_json},
};
use crate::{
    Error, Event, Result,
    files::unless_missing,
    hash::{Key, digest_of},
    job::Job,
    layer::Layer,
    runtimes::{Target, dependencies::Dependencies, elf::is_this_machine},
    source::{Rules, Tree},
    tool::Tool,
};

/// All that npm is shown, by path below the project's top.
type Inputs = BTreeMap<PathBuf, Vec<u8>>;

/// Plain JavaScript, the usual case, is installed once and serves every platform.
pub(super) async fn layer(job: &Job<'_>, project: &Project, target: &Target) -> Result<Layer> {
    let inputs = inputs(project)?;
    let digests: Vec<_> = inputs.iter().map(|(path, bytes)| (path.to_string_lossy(), digest_of(bytes))).collect();
    let own = project.below_top(&project.own.dir).to_string_lossy();
    let key = |target: &Target| {
        Key::new("node dependencies", (&digests, &own, &target.platform, node_of(target), is_musl(target), &job.env))
    };
    Dependencies::layer(job, target, |target| job.cached(key(target), install(job, project, &inputs, target))).await
}

fn node_of(target: &Target) -> Option<&str> {
    target.base.as_ref()?.variable("NODE_VERSION")
}

fn is_musl(target: &Target) -> bool {
    target.base.as_ref().is_some_and(|base| base.history_mentions("apk add"))
}

fn is_native(target: &Target) -> bool {
    is_this_machine(&target.platform) && !is_musl(target)
}

fn inputs(project: &Project) -> Result<Inputs> {
    let mut inputs = Inputs::new();
    for package in project.manifests() {
        let mut json = package.json.clone();
        // Scripts such as `prepare` need the source and the development tools, and neither is there.
        json["scripts"] = json!({});
        inputs.insert(project.below_top(&package.dir).join("package.json"), json.to_string().into());
    }
    let settings = [".npmrc", "yarn.lock"].map(|name| project.root.dir.join(name));
    for path in settings.into_iter().chain(project.lock.clone()).chain(project.tarballs()) {
        inputs.extend(unless_missing(fs_err::read(&path))?.map(|bytes| (project.below_top(&path).into(), bytes)));
    }
    Ok(inputs)
}

async fn install(job: &Job<'_>, project: &Project, inputs: &Inputs, target: &Target) -> Result<Dependencies> {
    refuse_outside_dependencies(project)?;
    if [&project.own, &project.root].iter().any(|package| package.script("postinstall").is_some()) {
        let warning = "the `postinstall` script is not run, so the image's node_modules lacks what it would change";
        job.events.emit(Event::Warning(warning.into()));
    }
    job.step(format!("Installing dependencies for {}", target.platform));
    let scratch = job.cache.scratch_dir()?;
    let mirror = fs_err::canonicalize(scratch.path())?.join("mirror");
    for (path, bytes) in inputs {
        fs_err::create_dir_all(mirror.join(path).parent().unwrap_or(&mirror))?;
        fs_err::write(mirror.join(path), bytes)?;
    }
    let root = mirror.join(project.below_top(&project.root.dir));
    let is_native = is_native(target);
    let lock = match run_npm(job, project, &root, target).await {
        Err(Error::ToolFailed { output, .. })
            if !is_native && ["EBADPLATFORM", "gyp ERR!"].iter().any(|sign| output.contains(sign)) =>
        {
            // Not kept: a missing compiler or a failed download looks the same.
            return Err(target.unsupported(format!("a dependency cannot be installed for it:\n{output}")));
        }
        // npm says this first, and then prints a page of usage.
        Err(Error::ToolFailed { output, .. }) if output.contains("npm help ci") => {
            let problem = format!("the lock file in {} is not in sync with package.json", project.root.dir.display());
            return Err(Error::project(problem, "run `npm install` there"));
        }
        outcome => outcome?,
    };
    let may_vary = lock.packages.iter().any(|(path, package)| {
        path.contains("node_modules/") && !package.dev && (package.has_install_script || package.cpu.is_some())
    });

    let tree = arrange(project, &mirror, &scratch.path().join("image"))?;
    let compiled = native::survey(&tree, &target.platform, is_musl(target))?;
    if let Some((package, _)) = compiled.iter().find(|(_, fits)| !is_native && !**fits) {
        let reason = format!("the package {package} has compiled code, but none for it");
        return Ok(Dependencies::Unavailable { reason });
    }
    let layer = job.pack("dependencies", tree, "/".into()).await?;
    Ok(Dependencies::Installed { layer, is_portable: !may_vary && compiled.is_empty() })
}

/// Gives the lock file, which npm writes if there was none.
async fn run_npm(job: &Job<'_>, project: &Project, root: &Path, target: &Target) -> Result<Lock> {
    let command = if project.lock.is_some() { "ci" } else { "install" };
    let install = npm_for(job, root, target).await?.args([command, "--package-lock"]).args(project.selection());
    // A lock file pins every version, so there is nothing to ask the registry about what is cached.
    let install = install.args(project.lock.as_ref().map(|_| "--prefer-offline"));
    install.args((!is_native(target)).then_some("--ignore-scripts")).run(&format!("npm {command}")).await?;
    let written = project.lock.as_ref().and_then(|lock| lock.file_name()).unwrap_or("package-lock.json".as_ref());
    let lock: Lock = read_json(job, &root.join(written))?.unwrap_or_default();
    if is_native(target) {
        return Ok(lock);
    }

    // A script would try the target's ready-made code on this machine, find it broken, and replace it.
    let compiled = native::survey(&Tree::scan(root, &Rules::Everything, None)?, &target.platform, is_musl(target))?;
    let with_scripts = lock.packages.iter().filter(|(path, package)| {
        package.has_install_script && path.contains("node_modules/") && root.join(path).exists()
    });
    let unready: Vec<_> = with_scripts
        .map(|(path, package)| (native::package_of(path), package.optional_dependencies.keys()))
        .filter(|(name, parts)| !parts.clone().chain([name]).any(|name| compiled.get(name) == Some(&true)))
        .map(|(name, _)| name)
        .collect();
    if !unready.is_empty() {
        npm_for(job, root, target).await?.args(["rebuild", "--"]).args(unready).run("npm rebuild").await?;
    }
    Ok(lock)
}

async fn npm_for(job: &Job<'_>, root: &Path, target: &Target) -> Result<Tool> {
    let cpu = match target.platform.arch.as_str() {
        "amd64" => "x64",
        "386" => "ia32",
        "ppc64le" => "ppc64",
        other => other,
    };
    let libc = if is_musl(target) { "musl" } else { "glibc" };
    // What install scripts read, to download or compile an addon.
    let mut npm = npm(job)?.dir(root).env("npm_config_platform", "linux").env("npm_config_arch", cpu);
    npm = npm.env("npm_config_target_platform", "linux").env("npm_config_target_arch", cpu);
    if let Some(version) = node_of(target)
        && major(version) != Some(host_version(job).await?)
    {
        npm = npm.env("npm_config_target", version);
    }
    Ok(npm.args(["--omit=dev", "--loglevel=error", "--os=linux", &format!("--cpu={cpu}"), &format!("--libc={libc}")]))
}

/// npm links a folder outside the project and leaves its dependencies to whoever works in there.
fn refuse_outside_dependencies(project: &Project) -> Result<()> {
    let mut outside = project.shipped.iter().filter(|package| !package.dir.starts_with(&project.root.dir));
    match outside.find(|package| package.json["dependencies"].as_object().is_some_and(|all| !all.is_empty())) {
        Some(package) => Err(Error::project(
            format!(
                "{} has dependencies of its own, which npm does not install through `file:`",
                package.dir.display()
            ),
            "make it and the function members of one npm workspace",
        )),
        None => Ok(()),
    }
}
