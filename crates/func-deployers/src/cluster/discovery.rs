//! What the cluster serves and allows. Each question has three answers: yes, no, and an error for "could not tell".

use http::Method;
use serde_json::{Value, json};

use super::{Cluster, Kind, kind::api_root, wire::Call};
use crate::Result;

impl Cluster {
    /// Whether the cluster has this kind.
    pub async fn serves(&self, kind: &Kind) -> Result<bool> {
        if kind.is_built_in() {
            return Ok(true);
        }
        let kinds =
            self.remembered(format!("kinds of {}", kind.api_version), Box::pin(self.kinds(&kind.api_version))).await?;
        Ok(kinds.iter().any(|(served, _)| served == kind))
    }

    /// The kinds of one API version, each with whether it is namespaced.
    pub async fn kinds(&self, api_version: &str) -> Result<Vec<(Kind, bool)>> {
        let call = Call::get(api_root(api_version), format!("discover {api_version}"));
        let found: Value = match self.call_json(&call).await {
            Err(error) if error.has_status(404) => return Ok(Vec::new()),
            found => found?,
        };
        let kind = |resource: &Value| {
            let plural = resource["name"].as_str().filter(|plural| !plural.contains('/'))?.to_owned().into();
            let name = resource["kind"].as_str()?.to_owned().into();
            Some((Kind { api_version: api_version.to_owned().into(), name, plural }, resource["namespaced"] == true))
        };
        Ok(found["resources"].as_array().into_iter().flatten().filter_map(kind).collect())
    }

    /// Whether this account may `verb` objects of `kind` in `namespace` (empty for cluster-wide).
    pub async fn allows(&self, verb: &str, kind: &Kind, namespace: &str) -> Result<bool> {
        let (resource, subresource) = kind.plural.split_once('/').unwrap_or((&kind.plural, ""));
        let review = json!({"spec": {"resourceAttributes": {
            "verb": verb, "group": kind.group(), "resource": resource, "subresource": subresource, "namespace": namespace,
        }}});
        let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews".to_owned();
        let call = Call::send(Method::POST, path, &review, "review this account's rights".to_owned());
        Ok(self.call_json::<Value>(&call).await?["status"]["allowed"] == true)
    }

    /// The `34` of Kubernetes 1.34.
    pub async fn minor_version(&self) -> Result<Option<u32>> {
        let version: Value = self.call_json(&Call::get("/version".into(), "read the version".into())).await?;
        Ok(version["minor"].as_str().and_then(|minor| minor.trim_end_matches('+').parse().ok()))
    }
}
