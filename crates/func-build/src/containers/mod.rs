//! The builders that run other programs: `pack`, `s2i`, and a container engine for a Dockerfile.
//!
//! Each is given a copy of the source without what is ignored. The image that it makes is read back into the cache,
//! and from there on is pushed, exported and deployed like the host builder's.

mod engine;
mod import;
mod programs;
mod s2i;
mod scaffold;
mod settings;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use func_model::{Builder as Kind, Platform};
pub use scaffold::{SCAFFOLD_FOLDER, scaffold};
pub use settings::{build_variables, builder_image, middleware_version};

use self::{engine::Engine, import::Imported, programs::Run};
use crate::{
    Error, Event, Image, Result, base, blocking,
    files::link,
    hash::Key,
    job::Job,
    source::{Kind as EntryKind, Tree},
};

pub(crate) async fn build(job: &Job<'_>, kind: Kind) -> Result<Image> {
    let mut platforms: Vec<_> = job.chosen_platforms().into_iter().flatten().map(Some).collect();
    platforms.sort();
    platforms.dedup();
    if let (Kind::Pack | Kind::S2i, [_, Some(second), ..]) = (kind, &platforms[..]) {
        let reason = format!("the {kind} builder builds for one platform at a time");
        return Err(Error::Platform { platform: (*second).clone(), reason });
    }
    if platforms.is_empty() {
        platforms.push(None);
    }
    let builder = match kind {
        Kind::Pack | Kind::S2i => Some(mirrored_builder(job, kind)?),
        _ => None,
    };
    let source = Arc::new(job.read_source(&job.root, &job.function.build.include).await?);
    let fingerprints: Vec<_> = source.iter().map(|(at, tree)| (at.to_string_lossy(), tree.fingerprint())).collect();
    let (function, settings) = (job.function, &job.function.build);
    let scaffolding = (&function.runtime, function.invoke, crate::runtimes::go::may_use_kafka(function));
    // The engine reads these in place, even if `.funcignore` keeps them out of the source.
    let dockerfiles = programs::DOCKERFILES.map(|name| job.read(name).ok().flatten());
    let inputs =
        (kind, &builder, fingerprints, dockerfiles, scaffolding, &job.env, &settings.buildpacks, &settings.volumes);

    let mut images = Vec::new();
    for platform in platforms {
        let make = async {
            let scratch = job.cache.scratch_dir()?;
            let context = scratch.path().join("context");
            let (source, to) = (Arc::clone(&source), context.clone());
            blocking(move || Ok(source.iter().try_for_each(|(at, tree)| copy(tree, &to.join(at)))?)).await?;
            make(job, kind, builder.as_deref(), platform, &context).await
        };
        let image = job.cached(Key::new("container image build", (&inputs, platform)), make).await?;
        if !image.runs_as_provably_not_root() {
            let warning =
                "the image names no numeric user other than 0, so pods that must not run as root will not start";
            job.events.emit(Event::Warning(format!("{warning}: end its Dockerfile with `USER 1000`")));
        }
        images.push(image);
    }
    Ok(import::assemble(images))
}

/// The programs that a build would run. Fails if one is missing, or the engine does not answer.
pub(crate) async fn toolchain(job: &Job<'_>, kind: Kind) -> Result<Vec<String>> {
    let engine = Engine::find(job, kind).await?;
    let client = (kind != Kind::Dockerfile).then_some(kind.as_str());
    Ok(client.into_iter().chain([engine.name()]).map(String::from).collect())
}

/// `buildEnvs`, and for s2i the proxy settings, which pack passes on by itself and an engine has its own way to set.
fn variables(job: &Job<'_>, kind: Kind) -> BTreeMap<String, String> {
    let is_proxy = |name: &str| ["http_proxy", "https_proxy", "no_proxy"].contains(&name.to_lowercase().as_str());
    let inherited =
        std::env::vars_os().filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
    inherited.filter(|(name, _)| kind == Kind::S2i && is_proxy(name)).chain(job.env.clone()).collect()
}

fn mirrored_builder(job: &Job<'_>, kind: Kind) -> Result<String> {
    let image = builder_image(&job.root, job.function, kind)?;
    match &job.options.base_mirror {
        Some(mirror) if !job.function.build.builder_images.contains_key(kind.as_str()) => {
            Ok(base::mirrored(&image.parse()?, mirror)?.to_string())
        }
        _ => Ok(image),
    }
}

/// Everything beside `context` is scratch space.
async fn make(
    job: &Job<'_>,
    kind: Kind,
    builder: Option<&str>,
    platform: Option<&Platform>,
    context: &Path,
) -> Result<Imported> {
    // One name for each folder: the engine keeps only the latest image, and pack finds its cache by the name.
    let key = Key::of_path("container image", &job.root);
    // The host needs a dot: pack takes `localhost` for an account on Docker Hub, and Podman for a registry. pack also
    // refuses a path of one letter.
    let tag = format!("func.invalid/build/{}:{}", job.function.name, &key.hex()[..12]);
    let _lock = job.cache.lock(&key).await?;
    let engine = Engine::find(job, kind).await?;
    job.step(format!("Building with {}", if builder.is_some() { kind.as_str() } else { engine.name() }));
    let variables = variables(job, kind);
    let run = Run { job, engine: &engine, context, tag: &tag, platform, variables: &variables };
    match (kind, builder) {
        (Kind::Pack, Some(builder)) => run.pack(builder).await?,
        (_, Some(builder)) => run.s2i(builder).await?,
        (_, None) => run.dockerfile().await?,
    }
    let archive = context.with_file_name("image.tar");
    engine.save(job, &tag, &archive).await?;
    let (cache, label) = (job.cache.clone(), builder.and(middleware_version(&job.function.runtime)));
    let mut image = blocking(move || import::read(&cache, &archive, label)).await?;
    variables.iter().for_each(|(name, value)| image.hide_in_history(name, value));
    if let Some(builder) = builder.filter(|_| kind == Kind::S2i) {
        let (builder, defaults) =
            (engine.settings_of(job, builder).await?, build_variables(&job.root, job.function, kind));
        s2i::reset_variables(image.settings(), &builder, &variables, &defaults);
        s2i::reset_command(image.settings(), &builder, context);
    }
    match platform.filter(|wanted| !image.platform.serves(wanted)) {
        Some(wanted) => {
            let reason = format!("the {kind} builder made an image for {}", image.platform.architecture);
            Err(Error::Platform { platform: wanted.clone(), reason })
        }
        None => Ok(image),
    }
}

fn copy(tree: &Tree, to: &Path) -> std::io::Result<()> {
    fs_err::create_dir_all(to)?;
    tree.entries.iter().try_for_each(|entry| match &entry.kind {
        EntryKind::Directory => fs_err::create_dir_all(to.join(&entry.path)),
        EntryKind::Link(target) => link(target, &to.join(&entry.path)),
        EntryKind::File { .. } => fs_err::copy(tree.root.join(&entry.path), to.join(&entry.path)).map(drop),
    })
}
