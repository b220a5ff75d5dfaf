//! Reads what a cluster has under one function's names, as far as the account may.

use std::sync::Arc;

use func_model::DeployerKind;
use futures::{future::join_all, join};

use crate::{
    Deployer, Deployers, Error, Id, Kind, Live, Object, Query, Result, related::inventory_id, render::triggers::TRIGGER,
};

/// A function's objects, and the kinds that the account may not read.
pub(crate) struct Reading {
    pub(crate) live: Live,
    pub(crate) forbidden: Vec<(Kind, Error)>,
}

impl Deployers {
    /// Reads, all at once, every workload of this name, the Service, Triggers, inventory and companions of `likely`.
    pub(crate) async fn read(&self, namespace: &str, name: &str, likely: &[DeployerKind]) -> Result<Reading> {
        func_model::check_namespace(namespace)?;
        func_model::check_function_name(name)?;
        let workloads = self.workload_kinds();
        let mut ids: Vec<Id> = workloads.iter().chain([&Kind::SERVICE]).map(|kind| kind.id(namespace, name)).collect();
        ids.extend(likely.iter().flat_map(|kind| self.deployer(*kind).companions(namespace, name)));
        ids.push(inventory_id(namespace, name));
        // Go func's Triggers have no labels to select by.
        let triggers = Query::new(TRIGGER, namespace, "");
        let if_named = |trigger: Object| trigger.name().starts_with(&name[..name.len().min(40)]).then_some(trigger);
        let (objects, triggers) =
            join!(join_all(ids.iter().map(|id| self.cluster.get(id))), self.cluster.list_with(&triggers, if_named));

        let objects = ids.into_iter().zip(objects).map(|(id, object)| (id.kind, object.map(|object| vec![object])));
        let mut reading = Reading { live: Live::new(namespace, name), forbidden: Vec::new() };
        for (kind, answer) in objects.chain([(TRIGGER, triggers)]) {
            match answer {
                Ok(found) if workloads.contains(&kind) => reading.live.workloads.extend(found.into_iter().flatten()),
                Ok(found) => reading.live.others.extend(found.into_iter().flatten()),
                Err(error) if error.is_forbidden() => reading.forbidden.push((kind, error)),
                Err(error) => return Err(error),
            }
        }
        Ok(reading)
    }

    /// A deployed function and its deployer.
    pub(crate) async fn find(&self, namespace: &str, name: &str) -> Result<(Live, &Arc<dyn Deployer>)> {
        let reading = self.read(namespace, name, &DeployerKind::ALL).await?;
        match reading.live.workload().and(reading.live.deployer()) {
            Some(kind) => Ok((reading.live, self.deployer(kind))),
            None => Err(reading.nothing_found(&self.workload_kinds())),
        }
    }
}

impl Reading {
    /// Fails if objects of `kind` could not be read.
    pub(crate) fn require(&self, kind: &Kind) -> Result<()> {
        self.forbidden.iter().find(|(unread, _)| unread == kind).map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    /// "Not found", unless the account could not have seen the function.
    pub(crate) fn nothing_found(&self, workloads: &[Kind]) -> Error {
        // Every deployer has a Service. Where there is none, a closed API of another's hides nothing.
        let has_service = self.live.get(&Kind::SERVICE.id(self.live.namespace(), self.live.name())).is_some();
        let telling = workloads.iter().filter(|kind| has_service || kind.is_built_in());
        telling.filter_map(|kind| self.require(kind).err()).next().unwrap_or_else(|| Error::NotFound {
            name: self.live.name().to_owned(),
            namespace: self.live.namespace().to_owned(),
        })
    }
}
