//! The Route that exposes a function.

use std::time::Duration;

use func_deployers::{
    Cluster, Endpoint, Error, Exposer, Kind, Object, Progress, Result, Target, async_trait, names::LABEL_LIMIT,
};
use func_model::Expose;
use serde_json::{Map, Value, json};

use crate::{ROUTE, admission};

/// The shortest name that still has room for a letter and a hash.
const SHORTEST_NAME: usize = 10;
/// What others, such as cert-manager, put under `spec.tls`.
const CERTIFICATE_FIELDS: [&str; 4] = ["certificate", "key", "caCertificate", "externalCertificate"];

/// Exposes a function at an `https` URL of OpenShift's router.
#[derive(Clone, Copy, Debug, Default)]
pub struct RouteExposer;

#[async_trait]
impl Exposer for RouteExposer {
    fn mode(&self) -> Expose {
        Expose::Route
    }

    fn kind(&self) -> Kind {
        ROUTE
    }

    async fn gate(&self, cluster: &Cluster, _: &mut Target) -> Result<Vec<String>> {
        match cluster.serves(&ROUTE).await {
            Ok(true) => Ok(Vec::new()),
            Ok(false) => Err(Error::refused(
                "route_api_missing",
                "`expose: route` needs OpenShift Routes, which this cluster does not have",
                "choose `--expose ingress`, `gateway` or `loadbalancer`, or stay cluster-local with `--expose none`",
            )),
            Err(error) => Err(Error::refused(
                "route_api_unknown",
                format!(
                    "could not tell whether this cluster has OpenShift Routes, which `expose: route` needs: {error}"
                ),
                "nothing has been changed: try again, or ask the cluster's admin whether its Route API is up",
            )),
        }
    }

    fn spec(&self, target: &Target, name: &str, live: Option<&Object>) -> Value {
        let chosen_earlier = live.filter(|route| route.annotation("openshift.io/host.generated").is_none());
        let host = target.host.as_deref().or_else(|| chosen_earlier?.text("/spec/host"));
        // In a namespace whose name leaves no room for a minted host, each router makes one from this.
        let subdomain = (host.is_none() && name.len() > room_for_name(target))
            .then(|| func_deployers::names::hashed(name, &format!("{}/{name}", target.namespace), LABEL_LIMIT));
        json!({
            "host": host,
            "subdomain": subdomain,
            "to": {"kind": "Service", "name": target.backend.service.name},
            "port": {"targetPort": target.backend.port_name},
            "tls": {
                "termination": "edge",
                "insecureEdgeTerminationPolicy": "Redirect",
                "externalCertificate": target.settings.tls_secret.as_ref().map(|name| json!({"name": name})),
            },
        })
    }

    fn admission(&self, route: &Object) -> Progress {
        admission::progress(route)
    }

    fn endpoint(&self, _: &Target, route: &Object) -> Endpoint {
        let host = admission::admitted_host(route).or(route.text("/spec/host")).unwrap_or_default();
        Endpoint { url: format!("https://{host}"), host: Some(host.to_owned()), address: None }
    }

    fn host(&self, route: &Object) -> Option<String> {
        route.text("/spec/host").or_else(|| admission::admitted_host(route)).map(str::to_owned)
    }

    /// Changing a host needs a right that admins lack. And a status has no generation, so after a change of the labels
    /// that pick a router shard, nothing would tell the new router's answer from the old one's.
    fn fits(&self, target: &Target, live: &Object) -> bool {
        (target.host.is_none() || self.host(live) == target.host)
            && Target::settings_of(live).labels == target.settings.labels
    }

    fn naming(&self, target: &Target) -> (String, usize) {
        let room = room_for_name(target);
        let is_minted = target.host.is_none() && room >= SHORTEST_NAME;
        (target.name.clone(), if is_minted { room } else { LABEL_LIMIT })
    }

    fn deadline(&self) -> Option<Duration> {
        Some(Duration::from_secs(30))
    }

    fn is_host_taken(&self, route: &Object) -> bool {
        admission::is_host_taken(route)
    }

    /// An admin's allowlist or shard label may be all that keeps the function private.
    fn passes_on_metadata(&self) -> bool {
        true
    }

    fn inheritance(&self, old: &Object) -> Option<Value> {
        let own = Target::settings_of(old).tls_secret.map(|_| "externalCertificate");
        let fields = CERTIFICATE_FIELDS.into_iter().filter(|field| Some(*field) != own);
        let tls: Map<_, _> =
            fields.filter_map(|field| Some((field.to_owned(), old["spec"]["tls"].get(field)?.clone()))).collect();
        (!tls.is_empty()).then(|| json!({"spec": {"tls": tls}}))
    }
}

/// A minted host starts with `<name>-<namespace>`, which must be one DNS label.
fn room_for_name(target: &Target) -> usize {
    LABEL_LIMIT.saturating_sub(target.backend.service.namespace.len() + 1)
}
