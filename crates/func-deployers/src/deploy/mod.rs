//! A deploy, in three stages: the workload, its exposure, and its subscriptions.
//!
//! A stage that fails is undone. The stages before it stay: a healthy new version is not rolled back for a Route.

mod attempt;
mod related;
mod subscriptions;
mod workload;

use func_model::{DeployerKind, Expose, ImageRef};
use futures::future::try_join_all;
use jiff::Timestamp;
use serde::Serialize;

pub(crate) use self::attempt::Attempt;
use crate::{
    Deployers, Error, Live, Manifests, Object, Plan, Result, Url,
    exposure::{ledger::Record, transition::Transition},
};

/// What a deploy did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The function is new in this namespace.
    Deployed,
    /// Something of it has changed.
    Updated,
    /// It already was as wanted.
    Unchanged,
}

/// A function that is ready.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Deployed {
    /// What the deploy did.
    pub status: Outcome,
    /// What runs the function.
    pub deployer: DeployerKind,
    /// Its URLs, the public one first.
    pub urls: Vec<Url>,
    /// How it is exposed, as recorded on the cluster.
    pub exposure: Option<Expose>,
}

impl Deployers {
    /// Rolls `image` out as planned, and returns once the function is ready.
    pub async fn deploy(&self, plan: Plan, image: &ImageRef) -> Result<Deployed> {
        let mut plan = if plan.is_fresh() { plan } else { self.replan(&plan).await? };
        if plan.must_restart(image) {
            plan.facts.restarted_at = Some(Timestamp::now().to_string());
        }
        let image = image.to_string();
        let attempt = Attempt::new(self, &plan, &image);
        let roll_out = async {
            let manifests = attempt.apply_related().await?;
            Ok((attempt.roll_out(&manifests).await?, manifests))
        };
        let ((workload, service), manifests) = match self.unless_cancelled(roll_out).await {
            Ok(rolled_out) => rolled_out,
            Err(cause) => return Err(with_undo(cause, attempt.undo().await)),
        };
        let attempt = attempt.after_rollout(&workload);
        let (record, routing) = match &service {
            Some(service) => self.expose(&attempt, service).await?,
            None => (None, Vec::new()),
        };
        self.unless_cancelled(attempt.subscribe_and_prune(&manifests)).await?;

        let others = service.into_iter().chain(routing).collect();
        let live = Live {
            workloads: vec![workload],
            others,
            ..Live::new(&plan.request.namespace, &plan.request.function.name)
        };
        let status = match plan.facts.live.workload() {
            None => Outcome::Deployed,
            Some(_) if attempt.has_changed() => Outcome::Updated,
            Some(_) => Outcome::Unchanged,
        };
        plan.deployer.remarks(&plan.request.function, &plan.facts.live, &live).into_iter().for_each(|it| self.warn(it));
        let urls = record.iter().map(Record::url).chain(plan.deployer.status(&live).urls).collect();
        Ok(Deployed { status, deployer: plan.deployer(), urls, exposure: record.map(|record| record.place.mode) })
    }

    /// Gives way to another deploy, but tries once more if that one has made just what this one wants.
    async fn expose(&self, attempt: &Attempt<'_>, service: &Object) -> Result<(Option<Record>, Vec<Object>)> {
        match self.expose_once(attempt, service).await {
            Err(Error::Superseded) => {}
            outcome => return outcome,
        }
        let plan = self.replan(attempt.plan).await?;
        match plan.facts.live.service().filter(|_| plan.exposure.is_in_place()) {
            Some(service) => self.expose_once(&Attempt::new(self, &plan, attempt.image), service).await,
            None => Err(Error::Superseded),
        }
    }

    async fn expose_once(&self, attempt: &Attempt<'_>, service: &Object) -> Result<(Option<Record>, Vec<Object>)> {
        let mut transition = Transition::new(attempt, service.clone());
        match self.unless_cancelled(transition.run()).await {
            Err(cause) => Err(with_undo(cause, transition.undo().await)),
            done => done,
        }
    }
}

impl Plan {
    /// The function's generated objects that it no longer has a use for.
    pub(crate) fn unwanted<'a>(&'a self, manifests: &'a Manifests) -> impl Iterator<Item = &'a Object> {
        self.facts.live.dependents().filter(|old| manifests.objects().all(|wanted| wanted.id() != old.id()))
    }

    pub(crate) fn must_restart(&self, image: &ImageRef) -> bool {
        let live = &self.facts.live;
        let status = self.deployer.status(live);
        // Pods that have been failing are backed off for minutes, however well the cause has been fixed.
        let is_down = status.ready == Some(false) && status.replicas == 0;
        live.workload().is_some() && (self.request.restart || image.digest().is_none() || is_down)
    }
}

impl Attempt<'_> {
    async fn subscribe_and_prune(&self, manifests: &Manifests) -> Result<()> {
        self.subscribe(&manifests.triggers).await?;
        try_join_all(self.plan.unwanted(manifests).map(|old| self.remove(old))).await?;
        self.prune_related(manifests).await
    }
}

fn with_undo(cause: Error, undone: Result<()>) -> Error {
    match undone {
        Ok(()) => cause,
        Err(undo) => Error::RollbackFailed { cause: Box::new(cause), undo: Box::new(undo) },
    }
}
