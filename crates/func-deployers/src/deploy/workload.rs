//! The first stage of a deploy: the workload and its Service, until the new pods work.

use futures::join;
use serde_json::json;

use super::Attempt;
use crate::{
    Error, Kind, Manifests, Object, Result,
    deployer::pods::{self, warnings_query},
    exposure::ledger::GO_FUNCS_RECORD,
    live::image_of,
    names::{CONTAINER, FUNCTION_LABEL},
};

const TEMPLATE: &str = "/spec/template";

impl Attempt<'_> {
    /// Returns the workload once it is ready, and the Service.
    pub(super) async fn roll_out(&self, manifests: &Manifests) -> Result<(Object, Option<Object>)> {
        let live = self.plan.facts.live.workload();
        if let Some(workload) = live.filter(|workload| self.is_applied(manifests, workload)) {
            let service = self.plan.facts.live.service().filter(|_| manifests.service.is_some());
            return Ok((self.await_rollout(workload.clone()).await?, service.cloned()));
        }
        let at_zero = live.filter(|live| is_at_zero(live) && !manifests.unowned.is_empty());
        if let Some(live) = at_zero {
            // Before the apply, or a request could wake a version that does not work.
            self.prove(live, &self.cluster().dry_run(&manifests.workload, Some(live)).await?.object).await?;
        }
        let workload = self.apply_undoably(&manifests.workload, live, &manifests.unowned, &[TEMPLATE]);
        let (workload, service) = match live {
            Some(live) => {
                let (workload, service) = join!(workload, self.apply_service(manifests, live));
                (workload?.object, service?)
            }
            None => {
                let workload = workload.await?.object;
                let service = self.apply_service(manifests, &workload).await?;
                (workload, service)
            }
        };
        let ready = self.await_rollout(workload).await?;
        if let Some(live) = live.filter(|_| at_zero.is_none() && is_at_zero(&ready)) {
            self.prove(live, &ready).await?;
        }
        Ok((ready, service))
    }

    /// Whether applying the workload and the Service would change nothing.
    fn is_applied(&self, manifests: &Manifests, workload: &Object) -> bool {
        let is_live = |service: &Object| {
            let live = self.plan.facts.live.service();
            live.is_some_and(|live| live.is_applied(&service.clone().owned_by(workload), &GO_FUNCS_RECORD))
        };
        workload.is_applied(&manifests.workload, &manifests.unowned) && manifests.service.as_ref().is_none_or(is_live)
    }

    async fn apply_service(&self, manifests: &Manifests, workload: &Object) -> Result<Option<Object>> {
        let Some(service) = &manifests.service else { return Ok(None) };
        let live = self.plan.facts.live.service();
        Ok(Some(self.apply(&service.clone().owned_by(workload), live, &GO_FUNCS_RECORD).await?.object))
    }

    async fn await_rollout(&self, workload: Object) -> Result<Object> {
        let deployer = &self.plan.deployer;
        let pods = deployer.pods(workload.namespace(), workload.name());
        let wait = self.wait_terms(deployer.watched(workload.namespace(), workload.name()));
        let image = image_of(&workload).map(str::to_owned);
        match self.cluster().wait(workload, &wait, |workload, related| deployer.rollout(workload, related)).await {
            Ok(ready) if image_of(&ready) == image.as_deref() => Ok(ready),
            Ok(_) => Err(Error::Superseded),
            Err(error) => {
                let pods = self.cluster().list(&pods).await.unwrap_or_default();
                let troubled = pods.iter().filter(|pod| !pods::is_ready(pod) && !pod.is_terminating());
                Err(self.with_logs(error, troubled.max_by_key(|pod| pod.text("/metadata/creationTimestamp"))).await)
            }
        }
    }

    /// A Deployment at zero rolls out at once whatever its template, so a changed one is tried in a pod of its own.
    async fn prove(&self, before: &Object, after: &Object) -> Result<()> {
        if before.pointer(TEMPLATE) == after.pointer(TEMPLATE) {
            return Ok(());
        }
        let mut pod = Object::from_json(Kind::POD, after["spec"]["template"].clone())
            .with(
                "metadata",
                json!({"generateName": format!("{}-trial-", after.name()), "namespace": after.namespace()}),
            )
            // Ends the pod even if this process is killed.
            .with("spec", json!({"activeDeadlineSeconds": self.plan.request.timeout.as_secs() + 1}))
            .owned_by(after);
        // Keeps the Service from selecting it.
        pod["metadata"]["labels"][FUNCTION_LABEL] = json!("trial");
        let pod = self.cluster().create(&pod).await?;
        let wait = self.wait_terms(vec![warnings_query(pod.namespace())]);
        self.remove_on_undo(&pod);
        match self.cluster().wait(pod.clone(), &wait, pods::progress).await {
            Ok(_) => self.cluster().delete(&pod).await.map(drop),
            Err(error) => Err(self.with_logs(error, self.cluster().get(&pod.id()).await.ok().flatten().as_ref()).await),
        }
    }

    async fn with_logs(&self, mut error: Error, pod: Option<&Object>) -> Error {
        if let (Error::Failed { logs, .. } | Error::TimedOut { logs, .. }, Some(pod)) = (&mut error, pod) {
            let container = pods::troubled_container(pod).unwrap_or(CONTAINER);
            // A container that has just been restarted has not written anything yet.
            for previous in [false, true] {
                if logs.is_empty() {
                    *logs = self.cluster().log_tail(&pod.id(), container, previous).await.unwrap_or_default();
                }
            }
            // A function that fails to start often prints its settings.
            let secrets = self.secrets();
            logs.iter_mut().for_each(|line| *line = secrets.scrub(line));
        }
        error
    }
}

fn is_at_zero(workload: &Object) -> bool {
    workload["spec"]["replicas"] == 0
}
