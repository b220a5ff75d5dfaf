//! The keda deployer: the raw objects, scaled by KEDA's HTTP add-on and reached through its interceptor.

mod objects;
mod readiness;

use std::sync::Arc;

use async_trait::async_trait;
use func_model::{DeployerKind, Function};
use futures::join;

use self::objects::{
    HTTP_SCALED_OBJECT, INTERCEPTOR_ROUTE, SCALED_OBJECT, bridge_name, bridge_target, registered_hosts,
};
use super::{
    Deployer, Interceptor, InterceptorResolver, RawDeployer, Status, interceptor::DefaultResolver, require_api,
};
use crate::{
    Backend, Blueprint, Cluster, Error, Facts, Id, Kind, Live, Manifests, Object, Progress, Query, Result, Url,
    names::FUNCTION_LABEL,
};

/// Runs a function as a Deployment that scales with its requests, down to zero.
#[derive(Clone)]
pub struct KedaDeployer {
    resolver: Arc<dyn InterceptorResolver>,
}

impl KedaDeployer {
    /// Looks for the interceptor where `resolver` says.
    pub fn new(resolver: impl InterceptorResolver + 'static) -> Self {
        Self { resolver: Arc::new(resolver) }
    }

    /// The namespaces that may hold the interceptor.
    async fn candidates(&self, cluster: &Cluster, function: &Function, live: &Live) -> Vec<String> {
        if let Some(named) = &function.deploy.interceptor_namespace {
            return vec![named.clone()];
        }
        let usual = self.resolver.candidates(cluster).await;
        // Go func drops the setting from func.yaml, and the bridge remembers it.
        bridge_target(live).filter(|bridged| !usual.contains(bridged)).into_iter().chain(usual).collect()
    }

    /// The namespace to send requests to. Only an exposed function needs it confirmed.
    async fn interceptor(
        &self,
        cluster: &Cluster,
        function: &Function,
        live: &Live,
    ) -> Result<(String, Option<String>)> {
        let named = function.deploy.interceptor_namespace.clone();
        let bridged = bridge_target(live);
        let candidates = self.candidates(cluster, function, live).await;
        let exposed = crate::exposure::asked_for(function).is_some();
        let absent = format!("KEDA's HTTP interceptor is not in namespace `{}`", candidates.join("` or `"));
        let known = named.or(bridged);
        match Interceptor::find_for(cluster, &candidates, known.as_ref()).await {
            Interceptor::Found(namespace) => Ok((namespace, None)),
            Interceptor::Absent if exposed => Err(Error::refused(
                "interceptor_absent",
                format!("{absent}, and an exposed keda function is reached through it"),
                "install the add-on, or name its namespace with --interceptor-namespace",
            )),
            Interceptor::Unknown(namespace, error) if exposed => Err(Error::refused(
                if error.is_forbidden() { "interceptor_forbidden" } else { "interceptor_unknown" },
                format!("could not tell whether KEDA's HTTP interceptor is in namespace `{namespace}`: {error}"),
                if error.is_forbidden() {
                    "exposing a keda function needs rights in the interceptor's namespace: see docs/exposure.md for the Role"
                } else {
                    "nothing has been changed: try again"
                },
            )),
            Interceptor::Unknown(namespace, _) => Ok((known.unwrap_or(namespace), None)),
            Interceptor::Absent => {
                let guess = known.or(candidates.into_iter().next()).unwrap_or(Interceptor::DEFAULT_NAMESPACE.into());
                let warning =
                    format!("{absent}: requests go to `{guess}` and fail until it is (--interceptor-namespace)");
                Ok((guess, Some(warning)))
            }
        }
    }
}

impl Default for KedaDeployer {
    fn default() -> Self {
        Self::new(DefaultResolver)
    }
}

#[async_trait]
impl Deployer for KedaDeployer {
    fn kind(&self) -> DeployerKind {
        DeployerKind::Keda
    }

    fn workload(&self) -> Kind {
        Kind::DEPLOYMENT
    }

    fn companions(&self, namespace: &str, name: &str) -> Vec<Id> {
        let scalers = [HTTP_SCALED_OBJECT, INTERCEPTOR_ROUTE, SCALED_OBJECT].map(|kind| kind.id(namespace, name));
        scalers.into_iter().chain([Kind::SERVICE.id(namespace, &bridge_name(name))]).collect()
    }

    fn listed(&self, namespace: &str) -> Vec<Query> {
        [HTTP_SCALED_OBJECT, INTERCEPTOR_ROUTE].map(|kind| Query::new(kind, namespace, FUNCTION_LABEL)).into()
    }

    async fn gate(&self, cluster: &Cluster, function: &Function, facts: &mut Facts) -> Result<Vec<String>> {
        let live = &facts.live;
        let serves = async |kind: Kind| cluster.serves(&kind).await;
        let (old_api, new_api, interceptor) =
            join!(serves(HTTP_SCALED_OBJECT), serves(INTERCEPTOR_ROUTE), self.interceptor(cluster, function, live),);
        // A function that has moved to the newer API stays there.
        facts.interceptor_routes = live.own(&INTERCEPTOR_ROUTE, live.name()).is_some() || !old_api?;
        if facts.interceptor_routes {
            require_api(new_api, self.kind(), "KEDA's HTTP add-on", "keda keda-http")?;
            require_api(cluster.serves(&SCALED_OBJECT).await, self.kind(), "KEDA", "keda")?;
        }
        let (namespace, unconfirmed) = interceptor?;
        facts.interceptor_namespace = Some(namespace);
        let bare_host = bridge_name(live.name());
        let shared = registered_hosts(live).contains(&bare_host.as_str()).then(|| {
            format!(
                "the host `{bare_host}` is the same in every namespace, so its requests can reach another namespace's \
                 function: call `{bare_host}.{}.svc` instead",
                live.namespace()
            )
        });
        Ok(unconfirmed.into_iter().chain(shared).collect())
    }

    async fn find_interceptor(&self, cluster: &Cluster, function: &Function, live: &Live) -> Option<Interceptor> {
        Some(Interceptor::find(cluster, &self.candidates(cluster, function, live).await).await)
    }

    fn render(&self, blueprint: &Blueprint<'_>) -> Result<Manifests> {
        objects::render(blueprint)
    }

    fn readiness(&self, object: &Object) -> Progress {
        readiness::of(object)
    }

    fn backend(&self, facts: &Facts) -> Option<Backend> {
        Some(Interceptor::backend(objects::interceptor_namespace(facts)))
    }

    async fn shared_namespaces(&self, cluster: &Cluster, live: &Live) -> Vec<String> {
        self.resolver.candidates(cluster).await.into_iter().chain(bridge_target(live)).collect()
    }

    fn status(&self, live: &Live) -> Status {
        let host = format!("{}.{}.svc", bridge_name(live.name()), live.namespace());
        let long_host = format!("{host}.cluster.local");
        let has_long_host = registered_hosts(live).contains(&long_host.as_str());
        let hosts = std::iter::once(host).chain(has_long_host.then_some(long_host));
        let scaler = [HTTP_SCALED_OBJECT, INTERCEPTOR_ROUTE].iter().find_map(|kind| live.own(kind, live.name()));
        let deployment = RawDeployer.status(live);
        let ready = match scaler.map(readiness::of) {
            // A Deployment at zero is available.
            Some(Progress::Ready) => Some(deployment.ready != Some(false)),
            Some(Progress::Pending(_)) => None,
            _ => Some(false),
        };
        Status {
            ready,
            urls: hosts.map(|host| Url::cluster_local(format!("http://{host}:{}", Interceptor::PORT))).collect(),
            wakes: true,
            waker: bridge_target(live).map(|namespace| Interceptor::backend(&namespace)),
            ..deployment
        }
    }
}
