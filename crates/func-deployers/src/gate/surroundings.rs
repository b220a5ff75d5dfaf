//! What a deploy needs to know of the cluster as a whole. An ordinary account may see little of it.

use std::collections::BTreeSet;

use func_model::Platform;
use futures::join;

use super::references::Settings;
use crate::{Deployers, Error, Facts, Kind, Live, Object, Query, Result, render::has_dapr};

const FIRST_WITH_SLEEP_HOOK: u32 = 30;

/// `None` stands for "could not tell".
#[derive(Clone)]
pub(super) struct Surroundings {
    openshift: Option<bool>,
    dapr: Option<bool>,
    lacks_sleep_hook: bool,
    pub(super) node_platforms: Option<Vec<Platform>>,
}

impl Deployers {
    pub(super) async fn surroundings(&self, namespace: &str) -> Result<Surroundings> {
        let seen =
            self.cluster.remembered(format!("surroundings of {namespace}"), Box::pin(self.look_around(namespace)));
        let (seen, openshift) = join!(seen, self.is_openshift());
        Ok(Surroundings { openshift: openshift.ok(), ..seen? })
    }

    async fn look_around(&self, namespace: &str) -> Result<Surroundings> {
        let cluster = &self.cluster;
        let exists = async |name| cluster.get(&Kind::NAMESPACE.id("", name)).await.ok().map(|found| found.is_some());
        let nodes = Query { metadata_only: true, ..Query::new(Kind::NODE, "", "") };
        let (own, dapr, version, nodes) = join!(
            exists(namespace),
            exists("dapr-system"),
            cluster.minor_version(),
            cluster.list_with(&nodes, platform_of),
        );
        if own == Some(false) {
            return Err(Error::refused(
                "namespace_missing",
                format!("the namespace `{namespace}` does not exist"),
                format!("create it with `kubectl create namespace {namespace}`, or choose another with --namespace"),
            ));
        }
        let platforms: BTreeSet<_> = nodes.unwrap_or_default().into_iter().flatten().collect();
        let platforms: Vec<_> = platforms.into_iter().map(|(os, arch)| Platform { os, arch, variant: None }).collect();
        Ok(Surroundings {
            openshift: None,
            dapr,
            lacks_sleep_hook: matches!(version, Ok(Some(minor)) if minor < FIRST_WITH_SLEEP_HOOK),
            node_platforms: (!platforms.is_empty()).then_some(platforms),
        })
    }
}

impl Surroundings {
    /// What could not be told stays as the function has it, so that an account with fewer rights changes nothing.
    pub(super) fn facts(&self, live: Live, settings: Settings) -> Facts {
        let workload = live.workload();
        let on_template =
            |key: &str| workload?["spec"]["template"]["metadata"]["annotations"][key].as_str().map(str::to_owned);
        Facts {
            openshift: self.openshift.unwrap_or(workload.is_some_and(|it| it.label(Facts::INSTANCE).is_some())),
            dapr: self.dapr.unwrap_or(workload.is_some_and(has_dapr)),
            lacks_sleep_hook: self.lacks_sleep_hook,
            settings_hash: match settings {
                Settings::Unread => on_template(Facts::SETTINGS_HASH),
                Settings::Hashed(hash) => hash,
            },
            restarted_at: on_template(Facts::RESTARTED_AT),
            live,
            ..Facts::default()
        }
    }
}

fn platform_of(node: Object) -> Option<(String, String)> {
    Some((node.label("kubernetes.io/os")?.to_owned(), node.label("kubernetes.io/arch")?.to_owned()))
}
