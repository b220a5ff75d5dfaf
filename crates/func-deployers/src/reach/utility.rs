//! A short-lived pod of the utility image, in which to run commands.

use std::time::Duration;

use serde_json::json;

use crate::{
    Blueprint, Cluster, Deployers, Error, Id, Kind, Object, Result, Wait,
    deployer::pods::{self, warnings_query},
};

const START_DEADLINE: Duration = Duration::from_secs(60);
/// Ends the pod even if this process is killed.
const LIFETIME_SECONDS: u32 = 3600;

/// A running pod that waits for `exec`s.
pub struct UtilityPod {
    cluster: Cluster,
    pod: Object,
}

impl UtilityPod {
    /// The pod.
    pub fn id(&self) -> Id {
        self.pod.id()
    }

    /// Deletes the pod. If that fails, it ends by itself within the hour.
    pub async fn remove(self) {
        self.cluster.delete(&self.pod).await.ok();
    }
}

impl Deployers {
    /// Starts a pod named after its `purpose`, as `adapt` returns it, and waits until it runs.
    pub async fn start_utility_pod(
        &self,
        namespace: &str,
        purpose: &str,
        adapt: impl FnOnce(Object) -> Object,
    ) -> Result<UtilityPod> {
        // OpenShift gives out the user ids itself, and refuses others.
        let user = (!self.cluster.serves(&Kind::SECURITY_CONSTRAINTS).await.unwrap_or(false))
            .then(|| json!({"runAsUser": 1001, "runAsGroup": 0, "fsGroup": 1002}));
        let metadata = json!({
            "generateName": format!("func-{purpose}-"),
            "namespace": namespace,
            "labels": {"function.knative.dev/utility": purpose},
        });
        let pod = Object::from_json(Kind::POD, json!({})).with("metadata", metadata).with(
            "spec",
            json!({
                "restartPolicy": "Never",
                "activeDeadlineSeconds": LIFETIME_SECONDS,
                "terminationGracePeriodSeconds": 0,
                "automountServiceAccountToken": false,
                "securityContext": user,
                "containers": [{
                    "name": purpose,
                    "image": self.utils_image,
                    // Waits for an input that never ends. Go func's image has nothing else that is sure to.
                    "command": ["socat", "-u", "-", "OPEN:/dev/null"],
                    "stdin": true,
                    "securityContext": Blueprint::restricted(),
                }],
            }),
        );
        let pod = self.cluster.create(&adapt(pod)).await?;
        let started = UtilityPod { cluster: self.cluster.clone(), pod: pod.clone() };
        let wait =
            Wait { timeout: START_DEADLINE, related: vec![warnings_query(namespace)], events: self.events.clone() };
        match self.unless_cancelled(self.cluster.wait(pod, &wait, pods::progress)).await {
            Ok(_) => Ok(started),
            Err(error) => {
                started.remove().await;
                Err(match error {
                    Error::TimedOut { reason, .. } if reason.starts_with(pods::UNPLACED) => Error::refused(
                        "utility_pod_failed",
                        format!("the {purpose} pod did not start: {reason}"),
                        "check that a node has room and, for an upload, that its claim has a storage class",
                    ),
                    Error::Failed { reason, .. } | Error::TimedOut { reason, .. } => Error::refused(
                        "utility_pod_failed",
                        format!("the {purpose} pod did not start from {}: {reason}", self.utils_image),
                        "name an image that the cluster can pull, and that has `socat`, with --utils-image",
                    ),
                    other => other,
                })
            }
        }
    }
}
