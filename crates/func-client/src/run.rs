//! Running a function on this machine.

use std::{collections::BTreeMap, future::pending, net::SocketAddr, path::PathBuf, time::Duration};

use func_build::{
    Registries,
    local::{Line, Listing, Port, Process, Program, Watcher},
};
use func_model::{Events, GoDuration, Project};

use crate::{Client, Deployment, EnvChange, Error, Event, LogLine, Overrides, Result, variables::Fetched};

/// How to run a function, beyond func.yaml. None of it is saved.
#[derive(Clone, Debug, Default)]
pub struct RunRequest {
    /// `HOST:PORT`, where port 0 is any free one. Unset, it is 127.0.0.1 with 8080, or else any free port.
    pub address: Option<String>,
    /// Changes to the variables, which beat all others.
    pub envs: Vec<EnvChange>,
    /// Files of variables, which beat func.yaml's and stand in for Secrets and ConfigMaps. The last wins.
    pub env_files: Vec<PathBuf>,
    /// In place of `run.startTimeout`.
    pub start_timeout: Option<Duration>,
    /// Start it again whenever its source changes, and outlast its failures.
    pub watch: bool,
}

/// What happens while a function is run or watched.
#[derive(Debug)]
pub enum Activity {
    /// The local process is ready, and listens here.
    Ready(SocketAddr),
    /// The local process wrote a line.
    Output(Line),
    /// A deploy has worked.
    Deployed(Box<Deployment>),
    /// A pod wrote a line.
    Log(LogLine),
    /// These files have changed, and the work starts over.
    Changed(Vec<PathBuf>),
    /// The work has failed, and waits for a change.
    Failed(Error),
}

struct Run<'a> {
    client: &'a Client,
    request: &'a RunRequest,
    activity: &'a Events<Activity>,
    port: Port,
    watcher: Option<Watcher>,
    process: Option<Process>,
    /// Kept across restarts, so that a call in between fails rather than goes to the cluster.
    listing: Option<Listing>,
    fetched: Fetched,
}

impl Client {
    /// Runs the function as a plain process until [`crate::ClientOptions::cancellation`], which is success.
    pub async fn run(&self, project: &Project, request: &RunRequest, activity: &Events<Activity>) -> Result<()> {
        let watcher = request.watch.then(|| Watcher::new(project.root(), project.function(), &request.env_files));
        let mut run = Run {
            client: self,
            request,
            activity,
            port: Port::reserve(request.address.as_deref())?,
            watcher: watcher.transpose()?,
            process: None,
            listing: None,
            fetched: Fetched::default(),
        };
        if !project.function().run.volumes.is_empty() {
            self.emit(Event::Warning("`run.volumes` are not mounted in a local run".into()));
        }
        let outcome = self.options.cancellation.run_until_cancelled(Box::pin(run.serve(project))).await;
        run.stop().await;
        outcome.unwrap_or(Ok(()))
    }
}

impl Run<'_> {
    async fn serve(&mut self, project: &Project) -> Result<()> {
        loop {
            let prepared = self.prepare(project).await;
            let Some(mut watcher) = self.watcher.take() else {
                self.start(project, prepared?).await?;
                return self.exited().await;
            };
            let attempt = async {
                // Only now is the old process stopped, so it serves on through a compile error.
                if let Err(error) = async { self.start(project, prepared?).await }.await {
                    self.activity.emit(Activity::Failed(error));
                }
                if let Err(error) = self.exited().await {
                    self.activity.emit(Activity::Failed(error));
                }
                pending().await
            };
            let changed = tokio::select! {
                changed = watcher.changed() => changed?,
                never = attempt => never,
            };
            self.activity.emit(Activity::Changed(changed));
            self.watcher = Some(watcher);
        }
    }

    async fn prepare(&mut self, project: &Project) -> Result<(Program, BTreeMap<String, String>)> {
        let (client, request) = (self.client, self.request);
        let project = Project::load(project.root(), project.environment())?;
        let mut function = client.resolve(&project, &Overrides::default())?;
        let builder = client.builder(&project, Registries::new(client.options.registries.clone()));
        if let Some(watcher) = &mut self.watcher {
            Box::pin(watcher.adjust(&builder, &function)).await?;
        }
        function.run.start_timeout = request.start_timeout.map(GoDuration).or(function.run.start_timeout);
        let variables = Box::pin(client.local_variables(&function, request, &mut self.fetched)).await?;
        Ok((Box::pin(builder.prepare(project.root(), &function, &client.options.build)).await?, variables))
    }

    async fn start(
        &mut self,
        project: &Project,
        (program, variables): (Program, BTreeMap<String, String>),
    ) -> Result<()> {
        self.stop().await;
        let process = program.start(&mut self.port, &variables, &self.activity.nested(Activity::Output))?;
        if let Err(error) = self.process.insert(process).ready().await {
            self.stop().await;
            return Err(error.into());
        }
        if self.listing.is_none() {
            self.listing = Some(Listing::add(project.root(), self.port.reachable())?);
        }
        self.activity.emit(Activity::Ready(self.port.address()));
        Ok(())
    }

    /// Waits for the process, if there is one, to end by itself. A server never should.
    async fn exited(&mut self) -> Result<()> {
        let Some(process) = &mut self.process else { return Ok(()) };
        let status = process.exited().await?;
        self.stop().await;
        Err(func_build::Error::Exited { status }.into())
    }

    /// If this is dropped halfway, the process is still here to be stopped.
    async fn stop(&mut self) {
        if let Some(process) = &mut self.process {
            process.stop().await;
        }
        self.process = None;
    }
}
