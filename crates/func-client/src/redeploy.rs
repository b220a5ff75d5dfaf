//! Deploying a function again whenever its source changes.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use func_build::{Registries, local::Watcher};
use func_model::{Events, FUNCTION_FILE, Function, Project, is_overlay_file};
use futures::TryStreamExt;
use tokio::task::JoinSet;

use crate::{Activity, Client, DeployRequest, Event, Locator, LogOptions, Overrides, Result};

/// Logs start this long before the deploy did, since clocks differ and a new pod is seen a moment late.
const LOG_MARGIN: Duration = Duration::from_secs(10);

impl Client {
    /// Deploys now and after every change, and follows the logs, until [`crate::ClientOptions::cancellation`].
    /// A deploy that fails is reported, and leaves what was serving, serving.
    pub async fn deploy_on_change(
        &self,
        project: &Project,
        mut request: DeployRequest,
        activity: &Events<Activity>,
    ) -> Result<()> {
        let load = || Project::load(project.root(), project.environment());
        let mut watcher = Watcher::new(project.root(), project.function(), &[])?;
        let (mut logs, mut followed) = (JoinSet::new(), None);
        loop {
            let start = Instant::now();
            let attempt = async {
                let mut project = load()?;
                let builder = self.builder(&project, Registries::new(self.options.registries.clone()));
                Box::pin(watcher.adjust(&builder, project.function())).await?;
                let mut saved = project.function().clone();
                let deployment = Box::pin(self.deploy(&mut project, &request)).await?;
                self.record(&mut saved, &request, &deployment);
                Ok((deployment, saved))
            };
            let saved: Option<Function> = match attempt.await {
                Err(error) if self.options.cancellation.is_cancelled() => return Err(error),
                Err(error) => {
                    activity.emit(Activity::Failed(error));
                    None
                }
                Ok((deployment, saved)) => {
                    let place = Some((Locator::of(&saved), deployment.deployer));
                    activity.emit(Activity::Deployed(deployment.into()));
                    if logs.try_join_next().is_some() || followed != place {
                        logs = JoinSet::new();
                        self.follow(&mut logs, &Locator::of(&saved), start.elapsed(), activity).await;
                        followed = place;
                    }
                    request = once_saved(request);
                    Some(saved)
                }
            };
            loop {
                let Some(changed) = self.options.cancellation.run_until_cancelled(watcher.changed()).await else {
                    return Ok(());
                };
                let changed = changed?;
                let is_own_save = changed.iter().all(|path| is_settings(path))
                    && load().is_ok_and(|now| Some(now.function()) == saved.as_ref());
                if !is_own_save {
                    activity.emit(Activity::Changed(changed));
                    break;
                }
            }
        }
    }

    /// Adds a task to `tasks` that ends if the logs do.
    async fn follow(&self, tasks: &mut JoinSet<()>, function: &Locator, since: Duration, activity: &Events<Activity>) {
        let options = LogOptions { follow: true, since: Some(since + LOG_MARGIN), tail: None };
        let opened = Box::pin(self.logs(function, options)).await;
        let (events, activity) = (self.options.events.clone(), activity.clone());
        tasks.spawn(async move {
            let relay = async {
                let mut lines = opened?;
                while let Some(line) = lines.try_next().await? {
                    activity.emit(Activity::Log(line));
                }
                Ok::<_, crate::Error>(())
            };
            if let Err(error) = relay.await {
                events.emit(Event::Warning(format!("the logs are not shown until the next deploy: {error}")));
            }
        });
    }
}

/// From then on func.yaml has the overrides, and an edit to it must count.
fn once_saved(request: DeployRequest) -> DeployRequest {
    // Its `false` is not saved, and has a global setting to beat.
    let registry_insecure = request.overrides.registry_insecure.filter(|insecure| !insecure);
    let overrides = Overrides { registry_insecure, ..Overrides::default() };
    DeployRequest { overrides, restart: false, remove_old_copy: false, ..request }
}

fn is_settings(path: &Path) -> bool {
    path.to_str().is_some_and(|name| name == FUNCTION_FILE || is_overlay_file(name))
}
