//! The gate's share of func-manifests.yaml and the mutations, whose mistakes only the API server can see.

use func_model::MANIFESTS_FILE;
use futures::future::join_all;

use super::references;
use crate::{
    Deployers, Error, Kind, Object, Plan, Result,
    diff::Write,
    names::CLEANUP_KEY,
    reading::Reading,
    related::Related,
    render::{mutate, overridden, written},
};

impl Deployers {
    /// Completes `plan` with what depends on the rendered objects, and returns warnings.
    pub(super) async fn plan_amendments(&self, plan: &mut Plan, reading: &Reading) -> Result<Vec<String>> {
        let (image, file) = (plan.stand_in_image(), &plan.request.amendments.manifests);
        written::check_nothing_exposes(file, &self.exposers)?;
        let manifests = plan.rehearse(&image)?;
        if !manifests.related.is_empty() {
            reading.require(&Kind::CONFIG_MAP)?;
        }
        plan.related = Related::read(&self.cluster, &plan.facts.live, &manifests.related, file).await?;
        check_none_is_needed(plan.related.dropped(&manifests.related), &manifests.workload)?;
        if plan.request.is_amended() {
            let related: Vec<Object> = manifests.related.iter().map(|object| plan.related.pair(object).0).collect();
            plan.facts.settings_hash = self.settings_hash(&manifests.workload, &related, &plan.facts).await?;
        }
        overridden::warnings(&*plan.deployer, &plan.blueprint(&image, &plan.facts), file)
    }

    /// Has the API server check every object that the user has written or changed.
    pub(super) async fn try_amendments(&self, plan: &Plan) -> Result<()> {
        if !plan.request.is_amended() {
            return Ok(());
        }
        let image = plan.stand_in_image();
        let manifests = plan.render(&image, &plan.facts)?;
        let attempt = async |write: &Write<'_>| {
            let places = plan.places_of(&write.desired);
            // A dry run cannot take Go func's fields over first, and they may clash with ours.
            if places.is_empty() || write.live.is_some_and(Object::awaits_takeover) {
                return Ok(());
            }
            match self.dry_run(write).await {
                Err(error @ Error::Api { .. }) if is_about_the_object(&error) => Err(Error::refused(
                    "amendment_refused",
                    plan.blueprint(&image, &plan.facts).secrets().scrub(&error.to_string()),
                    format!("correct what is written at {}; `func export` prints the result", places.join(" or ")),
                )),
                Err(Error::Api { .. }) => Ok(()),
                outcome => outcome.map(drop),
            }
        };
        join_all(plan.writes(&manifests).iter().map(attempt)).await.into_iter().collect()
    }
}

impl Plan {
    /// The lines that have a say in `object`.
    fn places_of(&self, object: &Object) -> Vec<String> {
        let amendments = &self.request.amendments;
        let rules = self.request.function.deploy.mutations.iter().enumerate();
        let rules = rules.filter(|(_, mutation)| mutate::targets(mutation, object));
        let in_file = written::find(&amendments.manifests, &object.id()).map(written::place);
        in_file.into_iter().chain(rules.map(|(at, _)| mutate::place(&amendments.mutation_places, at))).collect()
    }
}

/// The object is there for the rollout, so the deploy would succeed, and no pod could start after it.
fn check_none_is_needed<'a>(mut dropped: impl Iterator<Item = &'a Object>, workload: &Object) -> Result<()> {
    let needed = references::needed(workload);
    dropped.find(|old| needed.contains(&old.id())).map_or(Ok(()), |old| {
        Err(Error::refused(
            "reference_missing",
            format!("the function needs {}, which has left {MANIFESTS_FILE} and would be deleted", old.id()),
            format!(
                "put it back, stop using it, or keep it by giving it the label `{CLEANUP_KEY}=false` on the cluster"
            ),
        ))
    })
}

/// A policy may refuse the image, which is not built yet, and that says nothing about the deploy to come.
fn is_about_the_object(error: &Error) -> bool {
    let Error::Api { status, message, .. } = error else { return false };
    let is_policy = message.contains("admission webhook") || message.contains("AdmissionPolicy");
    let is_malformed = matches!(status, 400 | 422)
        || ["typed patch object", "convert new object"].iter().any(|sign| message.contains(sign));
    is_malformed && (!is_policy || message.contains(".knative.dev\" denied"))
}
