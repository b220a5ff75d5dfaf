//! Node and TypeScript: the base's Node, a layer of dependencies, and the source with what its `build` script made.

mod arrange;
mod install;
mod native;
mod project;
mod scripts;
mod start;

use std::path::PathBuf;

use async_trait::async_trait;

use self::project::Project;
use super::{Contents, Language, Runtime, Start, Target};
use crate::{Error, Result, job::Job, layer::HOME, tool::Tool};

const FAAS_JS_RUNTIME: &str = "3.0.2";

/// The oldest that faas-js-runtime supports.
const OLDEST_NODE: u32 = 20;

const INSTALL: &str = "https://nodejs.org";

pub(super) struct Node;

#[async_trait]
impl Runtime for Node {
    fn middleware_version(&self) -> Option<&'static str> {
        Some(FAAS_JS_RUNTIME)
    }

    async fn default_base(&self, job: &Job<'_>) -> Result<Option<String>> {
        start::command(&Project::read(job)?)?;
        if job.function.build.base_image.is_some() {
            return Ok(None);
        }
        Ok(Some(format!("node:{}-slim", wanted_version(job).await?)))
    }

    async fn assemble(&self, job: &Job<'_>, target: &Target) -> Result<Contents> {
        let project = Project::read(job)?;
        let source = async {
            scripts::build(job, &project).await?;
            let mut layers = Vec::new();
            for package in project.shipped_beside() {
                layers.extend(job.folder_layers(&package.dir, &project.place_in_image(&package.dir)).await?);
            }
            layers.extend(job.source_layers().await?);
            Ok(layers)
        };
        let (dependencies, source) = tokio::try_join!(install::layer(job, &project, target), source)?;

        let Start { command, env: own } = start::command(&project)?;
        let inherited = target.base.as_ref().and_then(|base| base.variable("PATH"));
        let inherited = inherited.unwrap_or("/usr/local/bin:/usr/bin:/bin");
        let mut env = vec![
            ("PATH".into(), format!("{HOME}/node_modules/.bin:/node_modules/.bin:{inherited}")),
            ("NODE_ENV".into(), "production".into()),
        ];
        env.extend(own);
        let layers = [dependencies].into_iter().chain(source).collect();
        Ok(Contents { layers, command, env })
    }
}

#[async_trait]
impl Language for Node {
    async fn toolchain(&self, job: &Job<'_>) -> Result<Vec<String>> {
        job.versions(&["node", "npm"], INSTALL).await
    }

    fn ignored(&self) -> &'static [&'static str] {
        &["/.nyc_output/", "/coverage/", "*.tsbuildinfo", "npm-debug.log"]
    }

    fn generated(&self) -> &'static [&'static str] {
        &scripts::OUTPUTS
    }

    fn listens_by(&self) -> Option<[&'static str; 2]> {
        Some(["FUNC_HOST", "FUNC_PORT"])
    }

    /// Installs the dependencies and runs the `build` script, in the function's own folder.
    async fn local(&self, job: &Job<'_>) -> Result<Start> {
        let project = Project::read(job)?;
        let mut start = start::command(&project)?;
        scripts::install_for_development(job, &project).await?;
        scripts::build(job, &project).await?;
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let own = [&job.root, &project.root.dir].map(|dir| dir.join("node_modules/.bin"));
        let path = std::env::join_paths(own.into_iter().chain(std::env::split_paths(&inherited)));
        start.env.push(("PATH".into(), path.map_err(std::io::Error::other)?.to_string_lossy().into()));
        start.env.push(start::host_setting(job, &start)?);
        Ok(start)
    }

    async fn neighbours(&self, job: &Job<'_>) -> Result<Vec<PathBuf>> {
        let project = Project::read(job)?;
        let used = project.used.iter().map(|package| package.dir.clone());
        let shared = [project.root.dir.join("package.json")].into_iter().chain(project.lock.clone());
        Ok(used.chain(shared).chain(project.tarballs()).collect())
    }
}

fn npm(job: &Job<'_>) -> Result<Tool> {
    let npm = job.tool(&job.require("npm", INSTALL)?).env("npm_config_update_notifier", "false");
    let npm = npm.env("npm_config_audit", "false").env("npm_config_fund", "false");
    Ok(if job.is_offline() { npm.env("npm_config_offline", "true") } else { npm })
}

/// The major version that the project names, or else this machine's.
async fn wanted_version(job: &Job<'_>) -> Result<u32> {
    let named = [job.env.get("BP_NODE_VERSION").cloned(), job.read(".node-version")?, job.read(".nvmrc")?];
    match named.iter().flatten().find_map(|text| major(text)) {
        Some(old) if old < OLDEST_NODE => Err(Error::project(
            format!("this function asks for Node {old}, and functions need {OLDEST_NODE} or later"),
            "change .node-version, .nvmrc or BP_NODE_VERSION",
        )),
        Some(version) => Ok(version),
        None => Ok(host_version(job).await?.max(OLDEST_NODE)),
    }
}

async fn host_version(job: &Job<'_>) -> Result<u32> {
    let version = job.tool(&job.require("node", INSTALL)?).arg("--version").output("node --version").await?;
    Ok(major(&version).unwrap_or_default())
}

/// `None` for a name such as `lts/*`.
fn major(version: &str) -> Option<u32> {
    let version = version.trim_start_matches([' ', 'v', '^', '~']);
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_read_as_people_write_it() {
        for (text, expected) in [("v20.1.0\n", Some(20)), ("22\r\n", Some(22)), ("~24.*", Some(24)), ("lts/*", None)] {
            assert_eq!(major(text), expected, "{text}");
        }
    }
}
