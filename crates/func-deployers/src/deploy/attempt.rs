//! The writes of one deploy, and what it takes to undo them.

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicBool, Ordering},
};

use futures::future::{join_all, try_join_all};

use crate::{
    Applied, Cluster, Deployers, Event, Facts, Field, Manifests, Object, Plan, Query, Result, Wait,
    exposure::wanted::Wanted, render::secrets::Secrets,
};

pub(crate) struct Attempt<'a> {
    pub(crate) deployers: &'a Deployers,
    pub(crate) plan: &'a Plan,
    pub(crate) image: &'a str,
    /// Owns the other objects.
    workload: Option<Object>,
    edits: Mutex<Vec<Edit>>,
    /// What an undo deletes.
    provisional: Mutex<Vec<Object>>,
    changed: AtomicBool,
}

/// A change to an object that was there before.
struct Edit {
    before: Object,
    /// Unknown until the cluster has answered.
    written: Option<Object>,
    parts: &'static [&'static str],
}

impl<'a> Attempt<'a> {
    pub(super) fn new(deployers: &'a Deployers, plan: &'a Plan, image: &'a str) -> Self {
        let workload = plan.facts.live.workload().cloned();
        Self {
            deployers,
            plan,
            image,
            workload,
            edits: Mutex::default(),
            provisional: Mutex::default(),
            changed: AtomicBool::default(),
        }
    }

    /// The new version works, and stays whatever comes next.
    pub(super) fn after_rollout(self, workload: &Object) -> Self {
        Self { workload: Some(workload.clone()), edits: Mutex::default(), provisional: Mutex::default(), ..self }
    }

    pub(crate) fn cluster(&self) -> &'a Cluster {
        &self.deployers.cluster
    }

    pub(crate) fn emit(&self, event: Event) {
        self.deployers.events.emit(event);
    }

    pub(crate) fn mark_changed(&self) {
        self.changed.store(true, Ordering::Relaxed);
    }

    pub(super) fn has_changed(&self) -> bool {
        self.changed.load(Ordering::Relaxed)
    }

    pub(crate) fn wait_terms(&self, related: Vec<Query>) -> Wait {
        Wait { timeout: self.plan.request.timeout, related, events: self.deployers.events.clone() }
    }

    pub(super) fn render(&self, public_hosts: Vec<String>) -> Result<Manifests> {
        let facts = Facts { public_hosts, ..self.plan.facts.clone() };
        self.plan.render(self.image, &facts)
    }

    pub(crate) fn render_exposure(&self, wanted: &Wanted) -> Result<Object> {
        let manifests = self.plan.render_with(self.image, &self.plan.facts, Some(wanted))?;
        Ok(manifests.exposure.expect("it was asked for"))
    }

    pub(super) fn secrets(&self) -> Secrets {
        self.plan.blueprint(self.image, &self.plan.facts).secrets()
    }

    pub(super) fn owned(&self, object: &Object) -> Object {
        self.workload.iter().fold(object.clone(), Object::owned_by)
    }

    pub(crate) async fn apply(&self, desired: &Object, live: Option<&Object>, leave: &[Field]) -> Result<Applied> {
        let applied =
            self.cluster().apply(desired, live, leave).await.map_err(|it| self.secrets().scrub_refusal(it))?;
        if live.is_none_or(|live| differs(live, &applied.object)) {
            self.mark_changed();
            self.emit(Event::Applied(desired.id()));
            applied.warnings.iter().for_each(|warning| self.deployers.warn(format!("{}: {warning}", desired.id())));
        }
        Ok(applied)
    }

    /// Applies so that [`Attempt::undo`] puts the `parts` of a live object back, even if the answer never arrives.
    pub(crate) async fn apply_undoably(
        &self,
        desired: &Object,
        live: Option<&Object>,
        leave: &[Field],
        parts: &'static [&'static str],
    ) -> Result<Applied> {
        let Some(live) = live else { return self.apply(desired, None, leave).await };
        self.edits().push(Edit { before: live.clone(), written: None, parts });
        let applied = self.apply(desired, Some(live), leave).await;
        let mut edits = self.edits();
        if let Some(at) = edits.iter().rposition(|edit| edit.before.uid() == live.uid()) {
            match &applied {
                Ok(applied) if differs(live, &applied.object) => edits[at].written = Some(applied.object.clone()),
                Err(error) if !error.is_rejection() => {}
                _ => drop(edits.remove(at)),
            }
        }
        applied
    }

    /// Applies what routes requests to the Service. Returns those objects, and whether any changed.
    pub(crate) async fn apply_routing(&self, hosts: Vec<String>, earlier: &[Object]) -> Result<(Vec<Object>, bool)> {
        let apply = async |desired: &Object| {
            let id = desired.id();
            let live = earlier.iter().find(|object| object.id() == id).or_else(|| self.plan.facts.live.get(&id));
            let applied = self.apply_undoably(&self.owned(desired), live, &[], &["/spec"]).await?.object;
            // A later generation of the same spec means that this apply has overwritten another deploy's.
            let generation = |object: &Object| object.count("/metadata/generation");
            Ok((live.is_none_or(|live| differs(live, &applied) || generation(live) != generation(&applied)), applied))
        };
        // No request is left in flight when another fails: it could land after the undo.
        let applied =
            join_all(self.render(hosts)?.routing.iter().map(apply)).await.into_iter().collect::<Result<Vec<_>>>()?;
        let changed = applied.iter().any(|(changed, _)| *changed);
        Ok((applied.into_iter().map(|(_, object)| object).collect(), changed))
    }

    pub(crate) async fn await_routing(&self, routing: &[Object]) -> Result<()> {
        let wait = self.wait_terms(Vec::new());
        let judge = |object: &Object, _: &[&Object]| self.plan.deployer.readiness(object);
        try_join_all(routing.iter().map(|object| self.cluster().wait(object.clone(), &wait, judge))).await.map(drop)
    }

    pub(crate) async fn remove(&self, live: &Object) -> Result<()> {
        self.see_off(live, self.cluster().delete(live).await?).await
    }

    /// What follows a deletion: the wait for finalizers, if the object `lingers`, and the news.
    pub(crate) async fn see_off(&self, live: &Object, lingers: bool) -> Result<()> {
        if lingers {
            self.cluster().await_gone(live, self.plan.request.timeout).await?;
        }
        self.mark_changed();
        self.emit(Event::Removed(live.id()));
        Ok(())
    }

    pub(super) fn remove_on_undo(&self, object: &Object) {
        self.provisional.lock().unwrap_or_else(PoisonError::into_inner).push(object.clone());
    }

    /// Puts back what has been edited, the latest first. Goes on past a failure and returns the first.
    pub(crate) async fn undo(&self) -> Result<()> {
        let edits = std::mem::take(&mut *self.edits());
        let provisional = std::mem::take(&mut *self.provisional.lock().unwrap_or_else(PoisonError::into_inner));
        let mut outcome = Ok(());
        for object in provisional {
            outcome = outcome.and(self.cluster().delete(&object).await.map(drop));
        }
        for Edit { before, written, parts } in edits.into_iter().rev() {
            match self.cluster().restore(&before, written.as_ref(), parts).await {
                Ok(true) => self.emit(Event::Restored(before.id())),
                Ok(false) => {}
                Err(error) => outcome = outcome.and(Err(error)),
            }
        }
        outcome
    }

    fn edits(&self) -> MutexGuard<'_, Vec<Edit>> {
        self.edits.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn differs(before: &Object, after: &Object) -> bool {
    before.without_state() != after.without_state()
}
