//! Brings the wanted object up, taking its host from the function's old one where both cannot have it.

use std::time::Duration;

use func_model::Expose;
use serde_json::json;

use super::Transition;
use crate::{
    Cluster, Error, Kind, Object, Progress, Query, Result, Wait, explain,
    exposure::{survey::Found, wanted::Wanted},
    names::selector,
};

/// On an object that one deploy has saved from another. Writing it is what counts: its value means nothing.
const CLAIM: &str = "function.knative.dev/claimed";
const RESTORED_PARTS: &[&str] = &["/spec", "/metadata/labels", "/metadata/annotations"];
const WEBHOOK_PAUSES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(2)];

impl<'a> Transition<'a> {
    /// Two functions can be minted the same host (`a-b` in `c`, `a` in `b-c`): the later one takes another name.
    pub(super) async fn bring_up(&mut self, wanted: &Wanted) -> Result<Object> {
        let attempt = self.attempt;
        let refusal = match self.admit(wanted).await {
            Err(refusal @ Error::Failed { .. }) if wanted.target.host.is_none() => refusal,
            outcome => return outcome,
        };
        let refused = attempt.cluster().get(&wanted.id).await?.filter(|object| wanted.exposer.is_host_taken(object));
        let (Some(refused), Some(renamed)) = (refused, wanted.renamed(&attempt.plan.exposure.survey.found)) else {
            return Err(refusal);
        };
        attempt.deployers.check_name_is_free(&renamed).await?;
        attempt.remove(&refused).await?;
        self.admit(&renamed).await
    }

    async fn admit(&mut self, wanted: &Wanted) -> Result<Object> {
        let Wanted { exposer, target, .. } = wanted;
        let attempt = self.attempt;
        let mut object = match self.apply(wanted).await {
            Err(refusal) if exposer.is_host_refusal(&refusal) => {
                let holders = self.holders(wanted, target.host.as_deref());
                if holders.is_empty() {
                    return Err(refusal);
                }
                self.displace(&holders).await?;
                self.apply_once_host_is_free(wanted).await?
            }
            applied => applied?,
        };
        let mut wait = attempt.wait_terms(Vec::new());
        wait.timeout = exposer.deadline().map_or(wait.timeout, |deadline| deadline.min(wait.timeout));

        let holders = self.holders(wanted, exposer.host(&object).as_deref());
        if let Some(holder) = holders.first() {
            let inheritance = exposer.inheritance(holder).filter(|_| holder.kind() == object.kind());
            object = attempt.cluster().update(&object, |_| Ok(inheritance.clone())).await?;
            object = self.await_answer(wanted, object, wait.timeout).await?;
            // The old object goes early only if it is what stands in the way.
            if exposer.admission(&object) != Progress::Ready {
                self.displace(&holders).await?;
            }
        }
        match attempt.cluster().wait(object.clone(), &wait, |object, _| exposer.admission(object)).await {
            Ok(admitted) if exposer.fits(target, &admitted) => Ok(admitted),
            Ok(_) => Err(Error::Superseded),
            Err(error) => Err(explained(attempt.cluster(), wanted, &object, error).await),
        }
    }

    /// Waits until `object` is admitted, or is refused only because another has its host.
    async fn await_answer(&self, wanted: &Wanted, object: Object, timeout: Duration) -> Result<Object> {
        let (attempt, exposer) = (self.attempt, &wanted.exposer);
        // OpenShift makes a Route of an Ingress, and only that Route is told of the refusal.
        let is_translated = attempt.plan.is_openshift() && exposer.mode() == Expose::Ingress;
        let routes = attempt.deployers.exposer(Expose::Route).ok().filter(|_| is_translated);
        let derived = routes.map(|it| Query::new(it.kind(), object.namespace(), selector(&wanted.target.name)));
        let wait = Wait { timeout, ..attempt.wait_terms(Vec::from_iter(derived)) };
        let judge = |object: &Object, derived: &[&Object]| {
            let is_refused =
                |route: &&Object| route.is_owned_by(object) && routes.is_some_and(|it| it.is_host_taken(route));
            let is_taken = exposer.is_host_taken(object) || derived.iter().any(is_refused);
            if is_taken { Progress::Ready } else { exposer.admission(object) }
        };
        match attempt.cluster().wait(object.clone(), &wait, judge).await {
            Err(error) => Err(explained(attempt.cluster(), wanted, &object, error).await),
            answered => answered,
        }
    }

    /// The function's other objects that have `host`, and can keep the wanted one from getting it.
    fn holders(&self, wanted: &Wanted, host: Option<&str>) -> Vec<&'a Object> {
        let plan = &self.attempt.plan.exposure;
        let has_host = |old: &&Found| host.is_some() && old.host().as_deref() == host;
        let holders = plan.survey.found.iter().chain(&plan.moving).filter(has_host).map(|old| &old.object);
        // Within a namespace, a Route and the one that OpenShift makes of an Ingress differ in their paths.
        let competes = |old: &&Object| *old.kind() == wanted.id.kind || old.namespace() != wanted.id.namespace;
        holders.filter(competes).filter(|old| old.id() != wanted.id).collect()
    }

    async fn displace(&mut self, holders: &[&Object]) -> Result<()> {
        for &holder in holders {
            self.displaced.push(holder.clone());
            self.attempt.remove(holder).await?;
        }
        Ok(())
    }

    /// A webhook learns a moment later that the holder has gone, and that cannot be watched.
    async fn apply_once_host_is_free(&mut self, wanted: &Wanted) -> Result<Object> {
        for pause in WEBHOOK_PAUSES {
            match self.apply(wanted).await {
                Err(refusal) if wanted.exposer.is_host_refusal(&refusal) => tokio::time::sleep(pause).await,
                outcome => return outcome,
            }
        }
        self.apply(wanted).await
    }

    async fn apply(&mut self, wanted: &Wanted) -> Result<Object> {
        let mut desired = self.attempt.render_exposure(wanted)?;
        if !wanted.target.is_shared() {
            desired = desired.owned_by(&self.service);
        }
        let Some(theirs) = wanted.others_metadata(&desired, &self.attempt.plan.exposure.moving) else {
            return self.write(wanted, &desired).await;
        };
        // There from the first moment, since it may be all that restricts the object.
        let written = self.write(wanted, &desired.with("metadata", theirs.clone())).await?;
        self.attempt.cluster().keep(&written, theirs).await
    }

    /// Another deploy's note dooms `live`. That deploy removes it only while it is unchanged, or the notes are.
    async fn claim(&mut self, wanted: &Wanted, live: &Object) -> Result<Object> {
        self.advance(self.ledger.with_note(&wanted.place(), live.name())).await?;
        let mark = json!({"metadata": {"annotations": {CLAIM: self.service["metadata"]["resourceVersion"]}}});
        match self.attempt.cluster().update(live, |_| Ok(Some(mark.clone()))).await {
            Err(error) if error.has_status(404) => Err(Error::Superseded),
            claimed => claimed,
        }
    }

    async fn write(&mut self, wanted: &Wanted, desired: &Object) -> Result<Object> {
        if let Some(live) = &wanted.live {
            let is_doomed = self.ledger.notes.get(&wanted.place()).is_some_and(|kept| kept != live.name());
            let live = if is_doomed { self.claim(wanted, live).await? } else { live.clone() };
            return Ok(self.attempt.apply_undoably(desired, Some(&live), &[], RESTORED_PARTS).await?.object);
        }
        self.advance(self.ledger.with_note(&wanted.place(), &wanted.id.name)).await?;
        self.made.push(wanted.clone());
        let applied = self.attempt.apply(desired, None, &[]).await;
        if applied.as_ref().map_or_else(Error::is_rejection, |applied| !applied.created) {
            self.made.pop();
        }
        Ok(applied?.object)
    }
}

/// A timeout with its reason, which the controllers of Ingresses and load balancers give in events alone.
async fn explained(cluster: &Cluster, wanted: &Wanted, object: &Object, mut error: Error) -> Error {
    let Error::TimedOut { reason, waited, .. } = &mut error else { return error };
    let fields = format!("type=Warning,involvedObject.uid={}", object.uid().unwrap_or_default());
    let events = cluster.list(&Query { fields, ..Query::new(Kind::EVENT, object.namespace(), "") }).await;
    if let Some(event) = events.unwrap_or_default().iter().max_by_key(|event| event.text("/lastTimestamp")) {
        *reason = explain(event);
    }
    if wanted.exposer.deadline() != Some(*waited) {
        return error;
    }
    // A longer timeout would not help.
    Error::refused(
        "rollout_timeout",
        error.to_string(),
        "ask the cluster's admin whether its controller is running, and serves this namespace and labels",
    )
}
