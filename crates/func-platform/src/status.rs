//! What a cluster has of each component.

use func_deployers::{Kind, Object, Progress, pods};
use futures::{future::try_join_all, try_join};
use semver::Version;
use serde::Serialize;

use crate::{Component, Error, Installer, Manager, Result, objects::Stage, record::Stored, together, versions};

const VERSION_LABEL: &str = "app.kubernetes.io/version";

/// What a cluster has of one component.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Status {
    /// The component's name.
    pub component: &'static str,
    /// Whether it is there, and works.
    pub state: State,
    /// Its version, if it is installed and tells.
    pub version: Option<Version>,
    /// The version that an unfinished install is heading for.
    pub goal: Option<Version>,
    /// The newest version in the catalog.
    pub latest: Option<Version>,
    /// Who installed it.
    pub managed_by: Option<Manager>,
    /// The names of its Deployments that are not ready. Of others' installs, only the main one is looked at.
    pub not_ready: Vec<String>,
}

/// How far a component is from working.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// It is not installed.
    Absent,
    /// An install is under way, or was interrupted.
    Installing,
    /// An uninstall is under way, or was interrupted.
    Uninstalling,
    /// Some of its Deployments are not ready.
    NotReady,
    /// Its Deployments are ready.
    Ready,
}

/// The traces of a component on the cluster.
pub(crate) struct Presence {
    pub stored: Stored,
    pub marker: Option<Object>,
}

impl Presence {
    pub fn manager(&self) -> Option<Manager> {
        let ours = self.stored.record.is_installed().then_some(Manager::Func);
        self.marker.as_ref().and_then(Manager::of).or(ours).or(self.marker.as_ref().map(|_| Manager::Manifests))
    }

    pub fn version(&self) -> Option<Version> {
        match self.manager()? {
            Manager::Func if !self.was_changed_with_kubectl() => self.stored.record.version.clone(),
            _ => versions::parse(self.marker.as_ref()?.label(VERSION_LABEL)?),
        }
    }

    /// Whether someone has applied another release over the one that func finished installing.
    fn was_changed_with_kubectl(&self) -> bool {
        let set_version = |entry: &serde_json::Value| {
            let is_kubectls = entry["manager"].as_str().is_some_and(|manager| manager.starts_with("kubectl"));
            is_kubectls && entry["fieldsV1"]["f:metadata"]["f:labels"][format!("f:{VERSION_LABEL}")].is_object()
        };
        let mut writers = self.marker.iter().flat_map(|marker| marker.items("/metadata/managedFields"));
        self.stored.record.goal.is_none() && writers.any(set_version)
    }

    /// Whether some of its objects may still be as kubectl applied them.
    pub fn is_unowned(&self) -> bool {
        self.stored.record.taking_over || self.manager() == Some(Manager::Manifests)
    }

    /// Refuses what another tool manages.
    pub fn require_changeable(&self) -> Result<()> {
        match self.manager() {
            None | Some(Manager::Func | Manager::Manifests) => Ok(()),
            Some(manager) => Err(Error::ManagedElsewhere { what: self.stored.component.name.clone(), manager }),
        }
    }
}

impl Installer {
    /// Every component of the catalog, installed or not.
    pub async fn status(&self) -> Result<Vec<Status>> {
        try_join_all(Component::all().iter().map(|component| self.status_of(component))).await
    }

    /// Whether func has uninstalled `component` and left its CRDs, by which it still looks installed.
    pub async fn has_left_definitions(&self, component: &'static Component) -> Result<bool> {
        let record = Stored::read(&self.cluster, component).await?.record;
        let has_definitions = record.inventory().iter().any(|id| Stage::of(&id.kind) == Stage::Definitions);
        Ok(has_definitions && !record.is_installed() && self.presence(component).await?.manager().is_none())
    }

    pub(crate) async fn presence(&self, component: &'static Component) -> Result<Presence> {
        let markers = async { Ok(self.cluster.list(&component.marker()).await?) };
        let (stored, markers) = try_join!(Stored::read(&self.cluster, component), markers)?;
        Ok(Presence { stored, marker: markers.into_iter().max_by_key(|marker| Manager::of(marker).is_some()) })
    }

    async fn status_of(&self, component: &'static Component) -> Result<Status> {
        let presence = self.presence(component).await?;
        let (record, manager) = (&presence.stored.record, presence.manager());
        let is_ours = manager == Some(Manager::Func);
        let mut ids = if is_ours { record.inventory() } else { presence.marker.iter().map(Object::id).collect() };
        ids.retain(|id| id.kind == Kind::DEPLOYMENT);
        let deployments = together(ids.iter().map(|id| self.cluster.get(id))).await?;
        let is_ready =
            |live: &Option<Object>| live.as_ref().is_some_and(|it| pods::rollout(it, &[]) == Progress::Ready);
        let not_ready: Vec<_> =
            ids.into_iter().zip(deployments).filter(|it| !is_ready(&it.1)).map(|it| it.0.name).collect();
        let state = match manager {
            None => State::Absent,
            _ if is_ours && record.removing => State::Uninstalling,
            _ if is_ours && record.goal.is_some() => State::Installing,
            _ if not_ready.is_empty() => State::Ready,
            _ => State::NotReady,
        };
        Ok(Status {
            component: &component.name,
            state,
            version: presence.version(),
            goal: record.goal.clone().filter(|_| is_ours),
            latest: component.versions.last().cloned(),
            managed_by: manager,
            not_ready,
        })
    }
}
