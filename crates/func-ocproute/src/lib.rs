//! OpenShift for func: exposure through Routes, and where OpenShift keeps KEDA's interceptor.

mod admission;
mod route;

use func_deployers::{Cluster, Deployers, Interceptor, InterceptorResolver, Kind, Renderer, async_trait};
use func_model::Expose;
pub use route::RouteExposer;

/// OpenShift's Route. A cluster that serves it is taken for OpenShift.
pub const ROUTE: Kind = Kind::new("route.openshift.io/v1", "Route", "routes");

/// Where OpenShift's operator puts KEDA.
const OPERATORS_NAMESPACE: &str = "openshift-keda";

/// Teaches `deployers` all that this crate knows.
pub fn install(deployers: Deployers) -> Deployers {
    deployers.with_exposer(RouteExposer).with_interceptor_resolver(OpenShiftResolver).with_openshift_marker(ROUTE)
}

/// Teaches `renderer` Routes. Objects with one are for OpenShift, so they get what a deploy there would give them.
pub fn prepare(mut renderer: Renderer, expose: Option<Expose>) -> Renderer {
    if expose == Some(Expose::Route) {
        renderer.facts.openshift = true;
        renderer.facts.interceptor_namespace = Some(OPERATORS_NAMESPACE.to_owned());
    }
    renderer.with_exposer(RouteExposer)
}

/// Looks for the interceptor where OpenShift's operator puts it, then where the add-on's chart does.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenShiftResolver;

#[async_trait]
impl InterceptorResolver for OpenShiftResolver {
    async fn candidates(&self, cluster: &Cluster) -> Vec<String> {
        let mut namespaces = vec![OPERATORS_NAMESPACE.to_owned(), Interceptor::DEFAULT_NAMESPACE.to_owned()];
        match cluster.serves(&ROUTE).await {
            Ok(true) => {}
            Ok(false) => drop(namespaces.remove(0)),
            // It may be OpenShift, but that is no longer the better guess.
            Err(_) => namespaces.reverse(),
        }
        namespaces
    }
}
