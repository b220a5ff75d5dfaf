//! Bringing one release onto the cluster: record, apply by stage, wait, prune, record.

use std::{borrow::Cow, time::Duration};

use func_deployers::{Event as ClusterEvent, Id, Kind, Object, Progress, Query, Wait, explain, pods};
use futures::future::try_join_all;
use tokio::time::{Instant, sleep};

use crate::{
    Component, Error, Event, Installer, Patience, Result, Step,
    install::{Release, dropped},
    merge,
    objects::{Stage, belongs_to},
    record::{Record, Stored},
    together,
};

type ClusterResult<T> = func_deployers::Result<T>;

/// A component's pods crash, or lack a Secret, until others of them are up.
const START_UP: Duration = Duration::from_secs(120);
/// For the kubelet's second try at an image.
const SECOND_PULL: Duration = Duration::from_secs(20);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);

impl Installer {
    pub(crate) async fn roll_out(
        &self,
        stored: &mut Stored,
        step: &Step,
        release: &Release,
        patience: Patience,
    ) -> Result<()> {
        let component = stored.component;
        let ids = || release.objects.iter().map(Object::id);
        let surplus = dropped(&stored.record.inventory(), &release.objects);
        let mut record = Record { version: step.from.clone(), removing: false, ..stored.record.clone() };
        record.set_inventory(ids().chain(surplus.iter().cloned()));
        record.taking_over = release.is_takeover || release.replaces_kubectls;
        let setting = component.setting.as_ref().filter(|_| release.writes_setting);
        if let Some(setting) = setting {
            record.replaced_setting = self.read_setting(setting).await?;
        }
        if step.from.as_ref() != Some(&release.version) || record != stored.record {
            record.begun.insert(release.version.clone());
            record.goal = Some(release.goal.clone());
        }
        stored.write(&self.cluster, record.clone()).await?;

        let deployments = self.apply_all(component, release, patience.timeout).await?;
        if let Some(setting) = setting {
            self.write_setting(setting, Some(&setting.value), patience.timeout).await?;
        }
        let is_last = release.version == release.goal;
        if patience.rollout && (is_last || !release.is_takeover) {
            try_join_all(deployments.into_iter().map(|it| self.await_rollout(it, patience.timeout))).await?;
        } else if !is_last && !release.is_takeover {
            self.warn(format!("{} {} gets no time to run before the next step", component.name, release.version));
        }

        let kept = self.delete_all(component, &surplus, false, patience.timeout).await?;
        record.set_inventory(ids().chain(kept));
        record.begun.clear();
        record.goal = (!is_last).then(|| release.goal.clone());
        stored
            .write(&self.cluster, Record { version: Some(release.version.clone()), taking_over: false, ..record })
            .await
    }

    /// Returns the Deployments.
    async fn apply_all(&self, component: &Component, release: &Release, timeout: Duration) -> Result<Vec<Object>> {
        let (built_in, rest) =
            release.objects.split_at(release.objects.partition_point(|it| Stage::of(it.kind()) < Stage::Custom));
        let mut refused = Vec::new();
        let mut applied = self.apply_by_stage(component, release, built_in, &mut refused).await?;
        let definitions = applied.extract_if(.., |live| Stage::of(live.kind()) == Stage::Definitions);
        together(definitions.map(|definition| self.await_established(definition, timeout))).await?;
        self.apply_by_stage(component, release, rest, &mut refused).await?;
        // Only now, since this release's workloads may be what mends the webhook.
        let retries = refused.into_iter().map(|object| async move {
            self.until_admitted(&object.id(), timeout, || self.apply(component, release, object)).await
        });
        applied.extend(together(retries).await?);
        applied.retain(|live| *live.kind() == Kind::DEPLOYMENT);
        Ok(applied)
    }

    /// Adds to `refused` those of `objects` that may get through later.
    async fn apply_by_stage<'a>(
        &self,
        component: &Component,
        release: &Release,
        objects: &'a [Object],
        refused: &mut Vec<&'a Object>,
    ) -> Result<Vec<Object>> {
        let mut applied = Vec::new();
        for stage in objects.chunk_by(|a, b| Stage::of(a.kind()) == Stage::of(b.kind())) {
            let writes = stage.iter().map(|object| async move {
                match self.apply(component, release, object).await {
                    Err(error) if may_pass(&error, object.kind()) => Ok(Err(object)),
                    outcome => outcome.map(Ok),
                }
            });
            for outcome in together(writes).await? {
                match outcome {
                    Ok(live) => applied.push(live),
                    Err(object) => refused.push(object),
                }
            }
        }
        Ok(applied)
    }

    async fn apply(&self, component: &Component, release: &Release, desired: &Object) -> ClusterResult<Object> {
        let id = desired.id();
        let live = if release.absent.contains(&id) { None } else { self.cluster.get(&id).await? };
        let desired = match &live {
            Some(live) => merge::yielding(desired, live, release.replaces_kubectls),
            None => Cow::Borrowed(desired),
        };
        if let Some(current) = live.as_ref().filter(|live| merge::is_current(&desired, live)) {
            return Ok(current.clone());
        }
        let applied = self.cluster.apply(&desired, live.as_ref(), &[]).await?;
        applied.warnings.into_iter().for_each(|warning| self.warn(format!("{id}: {warning}")));
        self.report(ClusterEvent::Applied(id));
        match live {
            Some(live) if !belongs_to(&live, component) => {
                self.cluster.update(&applied.object, |current| Ok(merge::without_kubectl(current))).await
            }
            _ => Ok(applied.object),
        }
    }

    /// Repeats a write for as long as a webhook does not answer. There is nothing to watch for that.
    pub(crate) async fn until_admitted<T, F: Future<Output = ClusterResult<T>>>(
        &self,
        subject: &Id,
        timeout: Duration,
        write: impl Fn() -> F,
    ) -> Result<T> {
        let (start, mut pause, mut is_reported) = (Instant::now(), Duration::from_millis(100), false);
        loop {
            let error = match write().await {
                Err(error) if may_pass(&error, &subject.kind) => error,
                outcome => return Ok(outcome?),
            };
            if start.elapsed() >= timeout {
                return Err(if error.has_status(404) { error.into() } else { Error::WebhookDown(error.into()) });
            }
            if !std::mem::replace(&mut is_reported, true) {
                self.report(ClusterEvent::Waiting { subject: subject.clone(), reason: error.to_string() });
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    async fn await_established(&self, definition: Object, timeout: Duration) -> Result<Object> {
        // It takes a moment, which is not worth a line.
        let wait = Wait { timeout, related: Vec::new(), events: Default::default() };
        self.cluster.wait(definition, &wait, |definition, _| established(definition)).await.map_err(not_ready)
    }

    async fn await_rollout(&self, deployment: Object, timeout: Duration) -> Result<Object> {
        let labels = deployment.strings("/spec/selector/matchLabels");
        let selector = labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",");
        let namespace = deployment.namespace();
        let [sets, its_pods] = [Kind::REPLICA_SET, Kind::POD].map(|kind| Query::new(kind, namespace, &selector));
        let related = vec![sets, its_pods, pods::warnings_query(namespace)];
        let wait = Wait { timeout, related, events: self.events.nested(Event::Cluster) };
        let judge = |deployment: &Object, related: &[&Object]| match pods::rollout(deployment, related) {
            Progress::Failed(reason) if reason.contains("ImagePull") => Progress::Doubtful(reason, SECOND_PULL),
            Progress::Failed(reason) if reason.starts_with("CrashLoop") => Progress::Doubtful(reason, START_UP),
            Progress::Doubtful(reason, _) => Progress::Doubtful(reason, START_UP),
            progress => progress,
        };
        self.cluster.wait(deployment, &wait, judge).await.map_err(not_ready)
    }
}

fn established(definition: &Object) -> Progress {
    if definition.condition("Established").is_some_and(|it| it["status"] == "True") {
        return Progress::Ready;
    }
    let conflict = definition.condition("NamesAccepted").filter(|it| it["status"] == "False");
    conflict.map_or_else(Progress::unseen, |conflict| Progress::Failed(explain(conflict)))
}

/// Whether a write failed on a webhook that did not answer, or on a kind that this API server has yet to hear of.
fn may_pass(error: &func_deployers::Error, kind: &Kind) -> bool {
    let func_deployers::Error::Api { status, message, .. } = error else { return false };
    match status {
        404 => Stage::of(kind) == Stage::Custom && !message.starts_with("namespaces"),
        500.. => message.contains("failed calling webhook") || message.contains("conversion webhook"),
        _ => false,
    }
}

fn not_ready(error: func_deployers::Error) -> Error {
    match error {
        func_deployers::Error::Failed { .. } | func_deployers::Error::TimedOut { .. } => Error::NotReady(error.into()),
        _ => error.into(),
    }
}
