//! The host builder: what every runtime's build has in common.

use std::path::Path;

use func_model::{Events, Function, ImageRef, Platform};
use futures::future::try_join_all;

use crate::{
    Cache, Error, Event, Image, Registries, Result, base, containers,
    hash::{Key, to_json},
    job::Job,
    runtimes::{self, Runtime, Target},
};

/// Builds images with this machine's own toolchains or the builder that a function names, and pushes them.
#[derive(Clone, Debug)]
pub struct Builder {
    /// Where layers are kept between builds.
    pub cache: Cache,
    /// Where base images come from and images go.
    pub registries: Registries,
    /// Where progress goes.
    pub events: Events<Event>,
}

/// The settings of a build that are not in func.yaml.
#[derive(Clone, Debug, Default)]
pub struct BuildOptions {
    /// What to build for. Empty means `build.platforms`, or else as many of linux/amd64 and linux/arm64 as can be built.
    pub platforms: Vec<Platform>,
    /// `host[:port][/prefix]` of a registry that stands in for Docker Hub and the homes of the default base images.
    pub base_mirror: Option<String>,
    /// Looks up the base image's tag and resolves dependencies again, instead of trusting the cache.
    pub refresh: bool,
    /// Makes root the image's default user. A function's pods would refuse that.
    pub as_root: bool,
}

impl Builder {
    /// Builds the function in `root`. Whatever has not changed comes from the cache.
    pub async fn build(&self, root: &Path, function: &Function, options: &BuildOptions) -> Result<Image> {
        let job = Job::new(self, root, function, options)?;
        let last_build = last_build_key(&job.root);
        let (mut image, skipped) = match function.build.builder {
            None | Some(func_model::Builder::Host) => assemble(job, runtimes::find(&function.runtime)?).await?,
            Some(other) => (Box::pin(containers::build(&job, other)).await?, Vec::new()),
        };
        // The same image may now have its base in another registry.
        let (last, record) = (self.cache.read(&last_build), to_json(&image).into_bytes());
        if last.as_ref() != Some(&record) {
            self.cache.write(&last_build, &record)?;
        }
        let last = last.and_then(|last| serde_json::from_slice::<Image>(&last).ok());
        image.changed = last.is_none_or(|last| last.digest() != image.digest());
        if image.changed {
            skipped.into_iter().for_each(|event| self.events.emit(event));
        }
        // Not offline, when what is removed could not be fetched again.
        if !self.registries.options().offline
            && let Err(error) = self.cache.tidy()
        {
            self.events.emit(Event::Warning(format!("cannot prune the cache: {error}")));
        }
        Ok(image)
    }

    /// An image that is no function: all in `dir`, unpacked at `/` on top of `base`, that runs `command` as a user
    /// other than root. It also gets certificate authorities and a `/tmp`, so a static program needs no base.
    pub async fn build_from_folder(
        &self,
        dir: &Path,
        base: Option<&ImageRef>,
        command: Vec<String>,
        options: &BuildOptions,
    ) -> Result<Image> {
        let mut settings = Function::new("", "");
        settings.build.base_image = base.map(ImageRef::to_string);
        let (image, skipped) =
            assemble(Job::new(self, dir, &settings, options)?, &runtimes::Folder { command }).await?;
        skipped.into_iter().for_each(|event| self.events.emit(event));
        Ok(image)
    }

    /// The programs that a build of this function would run, each with its version. Fails if one is missing.
    pub async fn toolchain(&self, root: &Path, function: &Function) -> Result<Vec<String>> {
        let options = BuildOptions::default();
        let job = Job::new(self, root, function, &options)?;
        match function.build.builder {
            None | Some(func_model::Builder::Host) => runtimes::find(&function.runtime)?.toolchain(&job).await,
            Some(kind) => containers::toolchain(&job, kind).await,
        }
    }

    /// The image that was last built from `root`, whether or not the source has changed since.
    pub fn last_build(&self, root: &Path) -> Option<Image> {
        self.cache.get(&last_build_key(&root.canonicalize().ok()?))
    }
}

fn last_build_key(root: &Path) -> Key {
    Key::of_path("last build", root)
}

/// The image, and an [`Event::PlatformSkipped`] for each default platform that it lacks.
async fn assemble(mut job: Job<'_>, runtime: &dyn Runtime) -> Result<(Image, Vec<Event>)> {
    let chosen = job.chosen_platforms();
    let mut platforms = chosen.cloned().unwrap_or_else(|| ["amd64", "arm64"].map(Platform::linux).into());
    platforms.sort();
    platforms.dedup();
    let (targets, mut unbuildable) = targets(&job, runtime, platforms).await?;
    if chosen.is_some() && !unbuildable.is_empty() {
        return Err(unbuildable.swap_remove(0));
    }
    job.targets = targets;

    let job = &job;
    let outcomes = try_join_all(job.targets.iter().map(|target| async move {
        match runtime.assemble(job, target).await {
            Err(error @ Error::Platform { .. }) if chosen.is_none() => Ok(Err(error)),
            outcome => outcome.map(|contents| Ok((target, contents))),
        }
    }));
    let mut parts = Vec::new();
    for outcome in outcomes.await? {
        match outcome {
            Ok(part) => parts.push(part),
            Err(error) => unbuildable.push(error),
        }
    }
    if let Some(error) = unbuildable.pop_if(|_| parts.is_empty()) {
        return Err(error);
    }

    let skipped = unbuildable.into_iter().filter_map(|error| match error {
        Error::Platform { platform, reason } => Some(Event::PlatformSkipped { platform, reason }),
        _ => None,
    });
    Ok((Image::assemble(&parts, runtime.middleware_version(), job.options.as_root), skipped.collect()))
}

/// The platforms that have a base to build on, and an [`Error::Platform`] for each of the others.
async fn targets(job: &Job<'_>, runtime: &dyn Runtime, platforms: Vec<Platform>) -> Result<(Vec<Target>, Vec<Error>)> {
    if let Some(platform) = platforms.iter().find(|platform| platform.os != "linux") {
        return Err(Error::Platform { platform: platform.clone(), reason: "functions run on Linux".into() });
    }
    let Some(image) = base_image(job, runtime).await? else {
        return Ok((platforms.into_iter().map(|platform| Target { platform, base: None }).collect(), Vec::new()));
    };
    let (mut targets, mut unbuildable) = (Vec::new(), Vec::new());
    for (base, platform) in base::resolve(job, &image, &platforms).await?.into_iter().zip(platforms) {
        match base {
            Some(_) => targets.push(Target { platform, base }),
            None => unbuildable.push(Error::Platform { platform, reason: format!("the base image {image} lacks it") }),
        }
    }
    Ok((targets, unbuildable))
}

async fn base_image(job: &Job<'_>, runtime: &dyn Runtime) -> Result<Option<ImageRef>> {
    let default = runtime.default_base(job).await?;
    let named = job.function.build.base_image.as_ref();
    let Some(image) = named.or(default.as_ref()) else { return Ok(None) };
    let image: ImageRef = image.parse()?;
    match &job.options.base_mirror {
        Some(mirror) if named.is_none() || image.registry() == ImageRef::DOCKER_HUB => {
            base::mirrored(&image, mirror).map(Some)
        }
        _ => Ok(Some(image)),
    }
}

/// Compiles only while callers can run a build and its push on any thread.
#[cfg(test)]
fn _can_be_spawned(builder: Builder, function: Function, name: ImageRef) -> impl Future<Output = Result<()>> + Send {
    let work = async move {
        builder.registries.check_push(&name).await?;
        builder.registries.resolve(&name).await?;
        let image = builder.build(Path::new("."), &function, &BuildOptions::default()).await?;
        builder.push(&image, &name).await?;
        builder.export(&image, &name, Path::new("image.tar")).await
    };
    Box::pin(work)
}
