//! Deleting what func installed: a whole component, or what a new release has dropped.

use std::{collections::BTreeSet, time::Duration};

use func_deployers::{
    Event as ClusterEvent, Id, Kind, Object, Query,
    names::{FUNCTION_LABEL, NAME_LABEL},
};
use futures::{future::try_join_all, try_join};

use crate::{
    Action, Component, Error, Installer, Manager, Plan, Result, Step, merge,
    objects::{self, Stage, belongs_to},
    plan::Work,
    record::{Record, Stored},
    together,
};

#[derive(Debug)]
pub(crate) struct Removal {
    purge: bool,
    restores_setting: bool,
}

/// What becomes of an object that its component no longer has. Nothing, if another has taken its place.
pub(crate) fn fate(live: &Object, component: &Component, purge: bool) -> Option<Action> {
    let stays = match Stage::of(live.kind()) {
        Stage::Namespaces => true,
        Stage::Definitions => !purge,
        _ => !purge && (*live.kind() == Kind::CLAIM || merge::has_users_keys(live)),
    };
    let is_ours = belongs_to(live, component) && Manager::of(live).is_none();
    is_ours.then_some(if stays { Action::Keep } else { Action::Delete })
}

/// Webhooks go first, or they would refuse what follows. Custom resources go while controllers can still finalize them.
fn turn(live: &Object) -> u8 {
    match Stage::of(live.kind()) {
        Stage::Webhooks => 0,
        Stage::Custom => 1,
        Stage::Definitions => 2,
        Stage::Workloads => 3,
        // Before the roles that it gathers: the controller that follows their going would make it again.
        _ if live["aggregationRule"].is_object() => 3,
        _ => 4,
    }
}

impl Installer {
    /// Plans to remove components. With `purge` their CRDs go too, with every object of those kinds. It only reads.
    pub async fn plan_uninstall(&self, components: &[&Component], purge: bool) -> Result<Plan> {
        let ordered = Component::all().iter().rev().filter(|component| components.contains(component));
        let planned = try_join_all(ordered.map(|component| self.removal(component, components, purge))).await?;
        let (steps, records) = planned.into_iter().unzip();
        let plan = Plan { steps, records };
        self.check_rights(&plan).await?;
        Ok(plan)
    }

    async fn removal(
        &self,
        component: &'static Component,
        going: &[&Component],
        purge: bool,
    ) -> Result<((Step, Work), Stored)> {
        let presence = self.presence(component).await?;
        presence.require_changeable()?;
        if presence.manager() == Some(Manager::Manifests) {
            return Err(Error::NotRecorded(&component.name));
        }
        let record = &presence.stored.record;
        let found = self.in_turn(&record.inventory()).await?;
        if record.is_installed() || purge && !found.is_empty() {
            try_join!(self.check_unneeded(component, going), self.check_unused(component))?;
        }
        let mut changes = Vec::new();
        if let Some(setting) = component.setting.as_ref().filter(|_| record.is_installed()) {
            let is_set = self.read_setting(setting).await?.as_ref() == Some(&setting.value);
            changes.extend(is_set.then(|| Action::Update.on(setting.id())));
        }
        let removal = Removal { purge, restores_setting: !changes.is_empty() };
        changes.extend(found.iter().filter_map(|live| Some(fate(live, component, purge)?.on(live.id()))));
        let from = record.version.clone().or(record.goal.clone());
        let step = Step { component: &component.name, from, to: None, changes };
        Ok(((step, Work::Remove(removal)), presence.stored))
    }

    async fn check_unneeded(&self, component: &'static Component, going: &[&Component]) -> Result<()> {
        for other in Component::all().iter().filter(|it| it.needs.contains(&component.name) && !going.contains(it)) {
            if self.presence(other).await?.manager().is_some() {
                return Err(Error::NeededBy { component: &component.name, dependent: &other.name });
            }
        }
        Ok(())
    }

    async fn check_unused(&self, component: &'static Component) -> Result<()> {
        let lists = component.used_through.iter().map(|(api, name, plural)| async move {
            let query = Query { metadata_only: true, ..Query::new(objects::kind(api, name, plural), "", "") };
            self.cluster.list_with(&query, function_of).await
        });
        let functions: BTreeSet<_> = together(lists).await?.into_iter().flatten().flatten().collect();
        if functions.is_empty() {
            return Ok(());
        }
        Err(Error::InUse { component: &component.name, functions: functions.into_iter().collect() })
    }

    pub(crate) async fn remove(&self, stored: &mut Stored, removal: &Removal, timeout: Duration) -> Result<()> {
        let (component, record) = (stored.component, stored.record.clone());
        stored.write(&self.cluster, Record { removing: record.is_installed(), ..record.clone() }).await?;
        if let Some(setting) = component.setting.as_ref().filter(|_| removal.restores_setting) {
            self.write_setting(setting, record.replaced_setting.as_deref(), timeout).await?;
        }
        let kept = self.delete_all(component, &record.inventory(), removal.purge, timeout).await?;
        let mut left = Record::default();
        left.set_inventory(kept);
        stored.write(&self.cluster, left).await
    }

    /// Deletes those of `ids` that may go, and returns the ones that a later purge would delete.
    pub(crate) async fn delete_all(
        &self,
        component: &Component,
        ids: &[Id],
        purge: bool,
        timeout: Duration,
    ) -> Result<Vec<Id>> {
        let (mut going, mut kept) = (Vec::new(), Vec::new());
        for live in self.in_turn(ids).await? {
            match fate(&live, component, purge) {
                Some(Action::Delete) => going.push(live),
                Some(_) if *live.kind() != Kind::NAMESPACE => kept.push(live.id()),
                _ => {}
            }
        }
        for batch in going.chunk_by(|a, b| turn(a) == turn(b)) {
            let removals = batch.iter().map(|live| async move {
                self.until_admitted(&live.id(), timeout, || self.cluster.remove(live, timeout)).await?;
                self.report(ClusterEvent::Removed(live.id()));
                Ok::<_, Error>(())
            });
            together(removals).await?;
        }
        Ok(kept)
    }

    /// Those of `ids` that exist, in the order of their deletion.
    async fn in_turn(&self, ids: &[Id]) -> Result<Vec<Object>> {
        let found = together(ids.iter().map(|id| self.cluster.get(id))).await?;
        let mut found: Vec<_> = found.into_iter().flatten().collect();
        found.sort_by_key(turn);
        Ok(found)
    }
}

/// `namespace/name` of the function that an object is for.
fn function_of(object: Object) -> Option<String> {
    // Go func's Triggers have no labels, only the function's workload as their owner.
    let is_go_funcs = object.kind().name == "Trigger" && object.name().contains("-trigger-");
    let owner = object.text("/metadata/ownerReferences/0/name").filter(|_| is_go_funcs);
    let name = object.label(NAME_LABEL).or(object.label(FUNCTION_LABEL).map(|_| object.name())).or(owner)?;
    Some(format!("{}/{name}", object.namespace()))
}
