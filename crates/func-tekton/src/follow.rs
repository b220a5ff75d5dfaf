//! Starts a run and follows it to its end.

use std::{collections::BTreeMap, pin::pin, time::Duration};

use func_deployers::{Change, Error, Kind, Object, Progress, Query, Result, Wait, explain, names};
use futures::{StreamExt, stream};
use kube::api::LogParams;
use serde_json::{Value, json};

use crate::{Event, Pipeline, Tekton, UtilImage, is_finished};

/// Tekton ends a run itself, after an hour unless its admin says otherwise.
const LONGEST_RUN: Duration = Duration::from_hours(24);
const CONTROLLER_PATIENCE: Duration = Duration::from_secs(60);
/// For the last lines of the logs, once the run has ended.
const LOG_PATIENCE: Duration = Duration::from_secs(5);
const STEP_PREFIX: &str = "step-";

impl Tekton {
    /// Runs `pipeline`, reporting each line that its steps write, and returns its results.
    ///
    /// A run that is no longer followed, for whatever reason, is cancelled.
    pub async fn run(&self, pipeline: &Pipeline, util: &UtilImage) -> Result<BTreeMap<String, String>> {
        let (is_openshift, ()) = futures::join!(self.is_openshift(), self.prune_runs());
        // Tekton adds `-build-pod` for the pod's name.
        let name = names::hashed(&self.function, &uuid::Uuid::new_v4().to_string(), names::LABEL_LIMIT - 10);
        let run =
            pipeline.run(util, is_openshift?)?.with("metadata", json!({"name": name, "namespace": self.namespace}));
        let run = self.cluster().apply(&run, None, &[]).await?.object;
        self.events.emit(Event::Started(run.id()));
        match self.deployers.unless_cancelled(self.follow(&run)).await {
            Ok(run) if run.condition("Succeeded").is_some_and(|it| it["status"] == "True") => Ok(results(&run)),
            Ok(run) => Err(self.failure(&run).await),
            Err(cause) => Err(self.cancel(&run, cause).await),
        }
    }

    async fn follow(&self, run: &Object) -> Result<Object> {
        let events = self.events.nested(Event::Cluster);
        let wait = Wait { timeout: LONGEST_RUN, related: vec![pods_of(run)], events };
        let mut ending = pin!(self.cluster().wait(run.clone(), &wait, progress));
        let mut logs = pin!(self.relay_logs(run));
        tokio::select! {
            () = &mut logs => ending.await,
            ended = &mut ending => {
                if ended.is_ok() && self.pod_of(run).await.is_some() {
                    tokio::time::timeout(LOG_PATIENCE, logs).await.ok();
                }
                ended
            }
        }
    }

    /// Relays one step's log after the other, up to the first that fails. A log that cannot be read is left out.
    async fn relay_logs(&self, run: &Object) {
        let mut states = self.cluster().watch(pod_of_steps(run)).flat_map(|change| {
            stream::iter(match change {
                Ok(Change::All(pods)) => pods,
                Ok(Change::Put(pod)) => vec![pod],
                Ok(Change::Gone(_)) | Err(_) => Vec::new(),
            })
        });
        let mut pod = Object::from_json(Kind::POD, json!({}));
        for step in steps(run) {
            while !["running", "terminated"].iter().any(|state| state_of(&pod, step)[state].is_object()) {
                match states.next().await {
                    Some(newer) if pod["status"]["phase"] != "Failed" => pod = newer,
                    _ => return,
                }
            }
            let container = Some(format!("{STEP_PREFIX}{step}"));
            let mut lines =
                self.cluster().log_lines(pod.id(), LogParams { container, follow: true, ..LogParams::default() });
            while let Some(Ok(line)) = lines.next().await {
                self.events.emit(Event::Output { step: step.into(), line: line.text });
            }
            // Later steps would only say that they were skipped.
            while !state_of(&pod, step)["terminated"].is_object() {
                let Some(newer) = states.next().await else { return };
                pod = newer;
            }
            if has_failed(&pod, step) {
                return;
            }
        }
    }

    async fn pod_of(&self, run: &Object) -> Option<Object> {
        self.cluster().list(&pod_of_steps(run)).await.ok()?.pop()
    }

    async fn failure(&self, run: &Object) -> Error {
        let pod = self.pod_of(run).await;
        let failed = pod.as_ref().and_then(|pod| Some((pod, steps(run).find(|step| has_failed(pod, step))?)));
        let message = match failed {
            Some((pod, step)) => {
                let tail = self.cluster().log_tail(&pod.id(), &format!("{STEP_PREFIX}{step}"), false).await;
                let tail: String = tail.unwrap_or_default().iter().map(|line| format!("\n  {line}")).collect();
                let end = &state_of(pod, step)["terminated"];
                let reason = end["reason"].as_str().unwrap_or("Error");
                format!("the step `{step}` of {} failed ({reason}, status {}){tail}", run.id(), end["exitCode"])
            }
            None => format!("{} failed: {}", run.id(), explain(run.condition("Succeeded").unwrap_or(&Value::Null))),
        };
        let details = format!("kubectl describe -n {} pipelinerun {}", run.namespace(), run.name());
        Error::refused("pipeline_failed", message, format!("fix the cause and deploy again; `{details}` tells more"))
    }

    async fn cancel(&self, run: &Object, cause: Error) -> Error {
        let cancel = |run: &Object| Ok((!is_finished(run)).then(|| json!({"spec": {"status": "Cancelled"}})));
        match self.cluster().update(run, cancel).await {
            Err(error) if !error.has_status(404) => Error::RollbackFailed { cause: cause.into(), undo: error.into() },
            _ => cause,
        }
    }
}

fn progress(run: &Object, pods: &[&Object]) -> Progress {
    if is_finished(run) {
        return Progress::Ready;
    }
    let Some(condition) = run.condition("Succeeded") else {
        return Progress::Doubtful("Tekton's controller has not taken it up".into(), CONTROLLER_PATIENCE);
    };
    let unplaced = pods.iter().find_map(|pod| pod.condition("PodScheduled").filter(|it| it["status"] == "False"));
    Progress::Pending(match unplaced {
        Some(unplaced) => format!("its pod waits for a node: {}", explain(unplaced)),
        None if pods.is_empty() && condition["reason"] != "Running" => explain(condition),
        None => "it is running".into(),
    })
}

/// With Tekton's affinity assistant, which is the one that waits for the claim.
fn pods_of(run: &Object) -> Query {
    Query::new(Kind::POD, run.namespace(), format!("tekton.dev/pipelineRun={}", run.name()))
}

fn pod_of_steps(run: &Object) -> Query {
    let all = pods_of(run);
    Query { labels: format!("{},tekton.dev/pipelineTask", all.labels), ..all }
}

fn steps(run: &Object) -> impl Iterator<Item = &str> {
    run.items("/spec/pipelineSpec/tasks/0/taskSpec/steps").iter().filter_map(|step| step["name"].as_str())
}

fn state_of<'a>(pod: &'a Object, step: &str) -> &'a Value {
    let mut statuses = pod.items("/status/containerStatuses").iter().chain(pod.items("/status/initContainerStatuses"));
    let is_step =
        |status: &&Value| status["name"].as_str().and_then(|name| name.strip_prefix(STEP_PREFIX)) == Some(step);
    statuses.find(is_step).map_or(&Value::Null, |status| &status["state"])
}

fn has_failed(pod: &Object, step: &str) -> bool {
    state_of(pod, step)["terminated"]["exitCode"].as_i64().is_some_and(|code| code != 0)
}

fn results(run: &Object) -> BTreeMap<String, String> {
    let pair = |result: &Value| Some((result["name"].as_str()?.into(), result["value"].as_str()?.into()));
    run.items("/status/results").iter().filter_map(pair).collect()
}
