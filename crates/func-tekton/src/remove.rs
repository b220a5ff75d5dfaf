//! Removing what func or Go func made for a function's pipelines.

use func_deployers::{Event, Kind, Object, Query, Result, names};
use futures::future::try_join_all;

use crate::{
    PIPELINE_RUN, Tekton,
    account::{ROLE, ROLE_BINDING},
    is_finished,
    pac::REPOSITORY,
};

pub(crate) const RUNS_KEPT: usize = 5;
const GO_FUNCS_PIPELINE: Kind = Kind::new("tekton.dev/v1", "Pipeline", "pipelines");
/// Both funcs make one of these before all else, and they go last. A function with neither has none of the [`REST`].
const FIRST_MADE: &[Kind] = &[Kind::CLAIM, Kind::SECRET];
const REST: &[Kind] = &[PIPELINE_RUN, GO_FUNCS_PIPELINE, REPOSITORY, Kind::SERVICE_ACCOUNT, ROLE, ROLE_BINDING];

impl Tekton {
    /// Deletes all that func or Go func made for the function's pipelines, and says whether that was anything.
    pub async fn remove(&self) -> Result<bool> {
        let first_made = self.removable(FIRST_MADE).await?;
        if first_made.iter().all(|found| found.as_ref().is_some_and(Vec::is_empty)) {
            return Ok(false);
        }
        let batches = [self.removable(REST).await?, first_made];
        let batches = batches.map(|found| found.into_iter().flatten().flatten().collect::<Vec<_>>());
        if batches.iter().flatten().any(|object| *object.kind() == REPOSITORY) {
            self.remove_hook().await;
        }
        for batch in &batches {
            try_join_all(batch.iter().map(|object| self.delete(object))).await?;
        }
        Ok(batches.iter().any(|batch| !batch.is_empty()))
    }

    /// Deletes the oldest finished runs, whose pods would pile up. One that stays does no harm.
    pub(crate) async fn prune_runs(&self) {
        let mut runs = self.runs().await.unwrap_or_default();
        runs.retain(is_finished);
        runs.sort_by_key(|run| run.text("/metadata/creationTimestamp").map(String::from));
        for run in runs.iter().rev().skip(RUNS_KEPT - 1) {
            self.delete(run).await.ok();
        }
    }

    pub(crate) async fn delete(&self, object: &Object) -> Result<()> {
        self.cluster().delete(object).await?;
        self.report(Event::Removed(object.id()));
        Ok(())
    }

    /// The objects of each kind, or `None` where the account may not look.
    async fn removable(&self, kinds: &[Kind]) -> Result<Vec<Option<Vec<Object>>>> {
        let is_removable = |object: &Object| self.is_own(object) || is_go_funcs(object, &self.function);
        let selector = format!("{}={}", names::NAME_LABEL, self.function);
        let query = |kind: &Kind| Query { metadata_only: true, ..Query::new(kind.clone(), &self.namespace, &selector) };
        try_join_all(kinds.iter().map(query).map(|query| async move {
            match self.cluster().list(&query).await {
                Err(error) if error.is_forbidden() => Ok(None),
                found => Ok(Some(found?.into_iter().filter(is_removable).collect())),
            }
        }))
        .await
    }
}

/// Go func has no mark of its own, but its names hold a hash of the function's.
fn is_go_funcs(object: &Object, function: &str) -> bool {
    let mut pipelines = ["pack-git", "pack-upload", "s2i-git", "s2i-upload"].into_iter().map(|variant| {
        format!("{}-{variant}", names::hashed("func", &format!("{function}-{variant}"), names::LABEL_LIMIT))
    });
    let ending = pipelines.find_map(|pipeline| object.name().strip_prefix(&pipeline));
    ending.is_some_and(|ending| match &*object.kind().name {
        "Pipeline" => ending.is_empty(),
        "PipelineRun" => ending.starts_with("-run"),
        "PersistentVolumeClaim" => ending == "-pvc",
        "Secret" => ending == "-secret",
        "Repository" => ending == "-repo",
        _ => false,
    })
}
