//! Quarkus and Spring Boot: the base's JVM, a layer of libraries, and one of the function's own classes.

mod jar;
mod layout;
mod maven;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use self::layout::Application;
use super::{Contents, Language, Runtime, Start, Target};
use crate::{
    Error, Event, Result, blocking,
    hash::Key,
    job::{Cached, Job},
    layer::Layer,
};

/// Where what Maven packaged is in the image.
const APP: &str = "/func/.func/app";

/// Unless `BP_JVM_VERSION` names another, or the classes need a later one.
const DEFAULT_JAVA: u32 = 21;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) enum Framework {
    Quarkus,
    SpringBoot,
}

/// The same for every platform.
#[derive(Serialize, Deserialize)]
struct Compiled {
    layers: Vec<Layer>,
    arguments: Vec<String>,
    /// The oldest that can load the function's classes.
    java: u32,
}

impl Cached for Compiled {
    fn layers(&self) -> &[Layer] {
        &self.layers
    }
}

#[async_trait]
impl Runtime for Framework {
    /// Of Quarkus or Spring Cloud, in the templates.
    fn middleware_version(&self) -> Option<&'static str> {
        Some(match self {
            Self::Quarkus => "3.33.2",
            Self::SpringBoot => "2026.0.0",
        })
    }

    /// Compiles first, since only the classes say for certain which Java they need.
    async fn default_base(&self, job: &Job<'_>) -> Result<Option<String>> {
        if job.env.get("BP_NATIVE_IMAGE").is_some_and(|value| value == "true") {
            let warning = "BP_NATIVE_IMAGE has no effect: the host builder builds for the JVM";
            job.events.emit(Event::Warning(warning.into()));
        }
        let named = job.env.get("BP_JVM_VERSION").and_then(|version| major(version));
        let needed = compiled(job, *self).await?.java;
        Ok(Some(format!("eclipse-temurin:{}-jre", long_term_release(named.unwrap_or(DEFAULT_JAVA).max(needed)))))
    }

    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents> {
        let Compiled { layers, arguments, java } = compiled(job, *self).await?;
        if let Some(base) = &target.base
            && let Some(has) = base.variable("JAVA_VERSION").and_then(major).filter(|has| *has < java)
        {
            return Err(base.unusable(format!("it has Java {has}, and the function is compiled for {java}")));
        }
        // A container's memory is the JVM's alone, which by default takes a quarter of it.
        let inherited = target.base.as_ref().and_then(|base| base.variable("JAVA_TOOL_OPTIONS"));
        let options = inherited.unwrap_or("-XX:MaxRAMPercentage=75");
        Ok(Contents {
            layers: layers.into_iter().chain(job.source_layers().await?).collect(),
            command: ["java".into()].into_iter().chain(arguments).collect(),
            env: vec![("JAVA_TOOL_OPTIONS".into(), options.into())],
        })
    }
}

#[async_trait]
impl Language for Framework {
    async fn toolchain(&self, job: &Job<'_>) -> Result<Vec<String>> {
        let maven = (!job.root.join("mvnw").is_file()).then(|| job.require("mvn", maven::INSTALL)).transpose()?;
        let java = job.tool(&java(job)?).arg("--version").version("java").await?;
        Ok([java].into_iter().chain(maven.map(|_| "mvn".into())).collect())
    }

    fn ignored(&self) -> &'static [&'static str] {
        &maven::OUTPUTS
    }

    fn listens_by(&self) -> Option<[&'static str; 2]> {
        Some(match self {
            Self::Quarkus => ["QUARKUS_HTTP_HOST", "QUARKUS_HTTP_PORT"],
            Self::SpringBoot => ["SERVER_ADDRESS", "SERVER_PORT"],
        })
    }

    /// Packages the function in its own `target` folder.
    async fn local(&self, job: &Job<'_>) -> Result<Start> {
        maven::package(job, *self).await?;
        let jar = layout::runnable_jar(&job.root.join("target"), *self)?;
        let java = java(job)?;
        let command = [java.to_string_lossy().into(), "-jar".into(), jar.to_string_lossy().into()];
        Ok(Start { command: command.into(), env: Vec::new() })
    }
}

fn java(job: &Job<'_>) -> Result<std::path::PathBuf> {
    let home = job.env.get("JAVA_HOME").map(Into::into).or_else(|| crate::files::path_variable("JAVA_HOME"));
    home.map_or_else(|| job.require("java", "https://adoptium.net"), |home| Ok(home.join("bin/java")))
}

async fn compiled(job: &Job<'_>, framework: Framework) -> Result<Compiled> {
    let inputs = maven::inputs(job).await?;
    let compile = async {
        let _lock = job.cache.lock(&Key::of_path("maven", &job.root)).await?;
        maven::package(job, framework).await?;
        // The result is cached under what was there before, so it must have been made from that.
        if maven::inputs(job).await? != inputs {
            return Err(Error::SourceChanged { path: job.root.clone() });
        }
        let (target, scratch) = (job.root.join("target"), job.cache.scratch_dir()?);
        let unpacked = scratch.path().to_owned();
        let Application { libraries, own, arguments, java } =
            blocking(move || Application::read(&target, framework, &unpacked)).await?;
        let (libraries, own) =
            tokio::try_join!(job.pack("dependencies", libraries, APP.into()), job.pack("classes", own, APP.into()))?;
        Ok(Compiled { layers: vec![libraries, own], arguments, java })
    };
    job.cached(Key::new("maven package", (framework, &inputs, &job.env)), compile).await
}

/// From `21`, `21.*` or `jdk-21.0.4+7`.
fn major(version: &str) -> Option<u32> {
    version.split(|c: char| !c.is_ascii_digit()).find(|part| !part.is_empty())?.parse().ok()
}

/// The next that gets images for years: 17, and every fourth after it.
fn long_term_release(java: u32) -> u32 {
    17 + java.saturating_sub(17).next_multiple_of(4)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_base_is_the_next_long_term_release() {
        let releases = ["11", "17.*", "jdk-21.0.4+7", "22"].map(|text| long_term_release(major(text).unwrap()));
        assert_eq!(releases, [17, 17, 21, 25]);
    }

    #[test]
    fn the_label_has_the_templates_version() {
        let has =
            |pom: &str, framework: Framework| pom.contains(&format!(">{}<", framework.middleware_version().unwrap()));
        assert!(has(include_str!("../../../templates/quarkus/pom.xml"), Framework::Quarkus));
        assert!(has(include_str!("../../../templates/springboot/pom.xml"), Framework::SpringBoot));
    }
}
