//! The steps that gate, build and deploy.

use std::{
    env, io,
    path::{Path, PathBuf},
};

use clap::Args;
use func_client::{
    BuildEvent, BuildPolicy, BuildRequest, Client, ClientOptions, Cluster, DeployRequest, Event, ExposureOverrides,
    Override, Overrides, Target,
};
use func_model::{Events, GoDuration, ImageRef, Project};
use func_tekton::DIGEST_FILE;

use crate::Result;

/// Every step of a pipeline takes the same.
#[derive(Args)]
pub struct Function {
    /// The function's folder [default: the working one]
    path: Option<String>,
    /// Its image, in place of func.yaml's
    image: Option<String>,
    /// Lay func.NAME.yaml over func.yaml
    #[arg(long, value_name = "NAME")]
    environment: Option<String>,
    /// The namespace to deploy to [default: func.yaml's, else the pod's]
    #[arg(long)]
    namespace: Option<String>,
    /// How long the rollout may take
    #[arg(long, value_name = "DURATION")]
    timeout: Option<GoDuration>,
    /// Restart the pods even if nothing changed
    #[arg(long)]
    restart: bool,
    /// The namespace of the copy that this deploy replaces, and may take a host from. It is not deleted
    #[arg(long, value_name = "NAMESPACE")]
    move_from: Option<String>,
    /// A setting of deploy.exposure that goes on purpose, such as class or labels.shard
    #[arg(long, value_name = "NAME")]
    clear_exposure: Vec<String>,
}

#[derive(Args)]
pub struct Build {
    #[command(flatten)]
    function: Function,
    /// A registry to fetch default base images from
    #[arg(long, value_name = "HOST")]
    base_mirror: Option<String>,
}

#[derive(Args)]
pub struct Deploy {
    #[command(flatten)]
    function: Function,
    /// Write url, digest, expose or outcome to a file, as Tekton takes results
    #[arg(long, value_name = "NAME=FILE", value_parser = result)]
    result: Vec<(usize, PathBuf)>,
}

const RESULTS: [&str; 4] = ["url", "digest", "expose", "outcome"];

fn result(text: &str) -> std::result::Result<(usize, PathBuf), String> {
    let known = |(name, file): (&str, &str)| Some((RESULTS.iter().position(|known| *known == name)?, file.into()));
    text.split_once('=')
        .and_then(known)
        .ok_or_else(|| format!("expected one of {}, then = and a file", RESULTS.join(", ")))
}

impl Function {
    pub async fn gate(self) -> Result {
        let (client, request) = (Client::new(options()?), self.request());
        let target = self.target(&client, &self.project()?, &request).await?;
        client.check(&target, &request).await?;
        eprintln!("{} can be deployed to namespace \"{}\"", target.function.name, target.namespace);
        Ok(())
    }

    fn project(&self) -> Result<Project> {
        Ok(Project::load(Path::new(self.path.as_deref().unwrap_or_default()), filled(&self.environment))?)
    }

    /// The settings that a pipeline is sent do not say where the function was.
    async fn target(&self, client: &Client, project: &Project, request: &DeployRequest) -> Result<Target> {
        Ok(Target { old_namespace: self.move_from.clone(), ..client.target(project, &request.overrides).await? })
    }

    fn request(&self) -> DeployRequest {
        let given = |text| filled(text).map_or(Override::Keep, |text| Override::Set(text.to_owned()));
        let overrides = Overrides {
            image: given(&self.image),
            namespace: given(&self.namespace),
            exposure: ExposureOverrides::clearing(&self.clear_exposure),
            ..Overrides::default()
        };
        let defaults = DeployRequest::default();
        DeployRequest {
            overrides,
            restart: self.restart,
            remove_old_copy: self.move_from.is_some(),
            timeout: self.timeout.map_or(defaults.timeout, Into::into),
            ..defaults
        }
    }
}

impl Build {
    pub async fn run(self) -> Result {
        let mut options = options()?;
        options.build.base_mirror = filled(&self.base_mirror).map(String::from);
        let request =
            BuildRequest { overrides: self.function.request().overrides, push: true, ..BuildRequest::default() };
        let built = Client::new(options).build(&mut self.function.project()?, &request).await?;
        eprintln!("Built {}", built.digest);
        Ok(fs_err::write(DIGEST_FILE, built.digest.as_str())?)
    }
}

impl Deploy {
    pub async fn run(self) -> Result {
        let project = self.function.project()?;
        let mut request = DeployRequest { build: BuildPolicy::Never, ..self.function.request() };
        request.overrides.image = match (filled(&self.function.image), &project.function().deploy.image) {
            (Some(image), _) if Path::new(DIGEST_FILE).exists() => {
                let digest = fs_err::read_to_string(DIGEST_FILE)?.trim().parse()?;
                Override::Set(image.parse::<ImageRef>()?.with_digest(digest).to_string())
            }
            (None, Some(deployed)) => Override::Set(deployed.clone()),
            _ => request.overrides.image,
        };
        let client = Client::new(options()?);
        let target = self.function.target(&client, &project, &request).await?;
        let deployment = client.roll_out(&project, &target, &request).await?;

        let outcome = serde_json::json!(deployment.outcome);
        let values = [
            deployment.url(),
            deployment.image.digest().map_or("", |digest| digest.as_str()),
            deployment.expose.map_or("none", |expose| expose.as_str()),
            outcome.as_str().unwrap_or_default(),
        ];
        self.result.iter().try_for_each(|(name, file)| fs_err::write(file, values[*name]))?;
        eprintln!("Function {} in namespace \"{}\" at {}", values[3], deployment.namespace, deployment.url());
        Ok(())
    }
}

/// Pipelines pass an empty parameter for one that is not set.
fn filled(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.is_empty())
}

pub fn log(event: Event) {
    match event {
        _ if event.is_warning() => eprintln!("Warning: {event}"),
        Event::Build(BuildEvent::Transfer { .. } | BuildEvent::Blob { .. }) => {}
        _ => eprintln!("{event}"),
    }
}

fn options() -> Result<ClientOptions> {
    let mut options =
        ClientOptions { cluster: Cluster::of_pod()?, events: Events::new(log), ..ClientOptions::ambient() };
    let authorities = env::var_os("DOCKER_CONFIG").filter(|it| !it.is_empty()).map(|it| Path::new(&it).join("ca.crt"));
    options.registries.ca_files.extend(authorities.filter(|file| file.metadata().is_ok_and(|it| it.len() > 0)));
    let (cancellation, stop) = (options.cancellation.clone(), stop_signal()?);
    tokio::spawn(async move {
        stop.await;
        cancellation.cancel();
    });
    Ok(options)
}

/// A cancelled run's pod is told to stop, and a deploy then undoes what it has begun.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(std::future::pending())
}
