//! Reads from a Deployment and its pods whether a rollout is done, on its way, or hopeless.

use std::time::Duration;

use serde_json::Value;

use crate::{Kind, Object, Progress, Query, explain};

/// The kubelet will try these again, but only with ever longer pauses.
const HOPELESS: [&str; 7] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "CreateContainerError",
    "RunContainerError",
    "CrashLoopBackOff",
];
/// How the reason starts while no node takes a pod.
pub(crate) const UNPLACED: &str = "a pod waits for a node";
/// For what passes when a cache catches up.
const MOMENT: Duration = Duration::from_secs(2);
/// The pods of the rollout before count against a quota while they drain.
const DRAIN: Duration = Duration::from_secs(7);
const REVISION: &str = "deployment.kubernetes.io/revision";

/// Some of a pod's troubles, such as a volume that cannot be mounted, show only in events.
pub fn warnings_query(namespace: &str) -> Query {
    Query { fields: "type=Warning,involvedObject.kind=Pod".to_owned(), ..Query::new(Kind::EVENT, namespace, "") }
}

pub(crate) fn is_ready(pod: &Object) -> bool {
    pod.condition("Ready").is_some_and(|ready| ready["status"] == "True") && !pod.is_terminating()
}

/// How far a Deployment's latest change is. `related` holds ReplicaSets, pods and warning events.
pub fn rollout(deployment: &Object, related: &[&Object]) -> Progress {
    if deployment.count("/status/observedGeneration") < deployment.count("/metadata/generation") {
        return Progress::unseen();
    }
    let wanted = deployment.count("/spec/replicas");
    let [all, updated, available] =
        ["replicas", "updatedReplicas", "availableReplicas"].map(|count| deployment.count(&format!("/status/{count}")));
    if updated >= wanted && all == updated && available >= wanted {
        return Progress::Ready;
    }
    if deployment["spec"]["paused"] == true && updated < wanted {
        return Progress::Failed("it is paused (`kubectl rollout resume` lets it go on)".to_owned());
    }
    let is_current =
        |set: &&&Object| set.is_owned_by(deployment) && set.annotation(REVISION) == deployment.annotation(REVISION);
    let Some(set) = related.iter().filter(|object| *object.kind() == Kind::REPLICA_SET).find(is_current) else {
        return Progress::Pending("its pods are being created".to_owned());
    };
    if let Some(failure) = set.condition("ReplicaFailure").map(explain) {
        let patience = if failure.contains("exceeded quota") { DRAIN } else { MOMENT };
        return Progress::Doubtful(failure, patience);
    }
    worst(related.iter().filter(|pod| pod.is_owned_by(set)), related)
        .unwrap_or_else(|| Progress::Pending("its pods are being replaced".to_owned()))
}

/// The gravest state among the pods that are not ready.
pub(super) fn worst<'a>(pods: impl Iterator<Item = &'a &'a Object>, related: &[&Object]) -> Option<Progress> {
    let gravity = |progress: &Progress| match progress {
        Progress::Ready => 0,
        Progress::Pending(_) => 1,
        Progress::Doubtful(..) => 2,
        Progress::Failed(_) => 3,
    };
    // An evicted pod has a successor already.
    let counts = |pod: &&&Object| !pod.is_terminating() && pod["status"]["phase"] != "Failed";
    pods.filter(counts).map(|pod| progress(pod, related)).max_by_key(gravity).filter(|worst| *worst != Progress::Ready)
}

/// How far one pod is. `related` may hold warning events.
pub(crate) fn progress(pod: &Object, related: &[&Object]) -> Progress {
    if is_ready(pod) {
        return Progress::Ready;
    }
    if let Some(trouble) = containers(pod).find_map(trouble) {
        return trouble;
    }
    if pod["status"]["phase"] == "Failed" {
        return Progress::Failed(explain(&pod["status"]));
    }
    if let Some(unplaced) = pod.condition("PodScheduled").filter(|scheduled| scheduled["status"] == "False") {
        return Progress::Pending(format!("{UNPLACED}: {}", explain(unplaced)));
    }
    let is_running = pod["status"]["phase"] == "Running";
    let mut about_pod = related.iter().filter(|event| event["involvedObject"]["uid"] == pod["metadata"]["uid"]);
    let latest = about_pod.rfind(|event| (event["reason"] == "Unhealthy") == is_running);
    match latest.map(|event| (event["reason"] == "FailedMount", explain(event))) {
        Some((true, reason)) if reason.ends_with("not found") => Progress::Doubtful(reason, DRAIN),
        // A first probe often comes before the port is open.
        Some((_, reason)) if !reason.contains("connection refused") => Progress::Pending(reason),
        _ if is_running => {
            let port = if pod.label(crate::names::FUNCTION_LABEL).is_some() { " on port 8080" } else { "" };
            Progress::Pending(format!("a pod runs, and does not pass its readiness probe{port} yet"))
        }
        _ => Progress::Pending("a pod is starting".to_owned()),
    }
}

/// The container whose log would tell what is wrong.
pub(crate) fn troubled_container(pod: &Object) -> Option<&str> {
    containers(pod).find(|status| trouble(status).is_some())?["name"].as_str()
}

fn containers(pod: &Object) -> impl Iterator<Item = &Value> {
    pod.items("/status/initContainerStatuses").iter().chain(pod.items("/status/containerStatuses"))
}

fn trouble(container: &Value) -> Option<Progress> {
    let (waiting, ended) = (&container["state"]["waiting"], &container["state"]["terminated"]);
    let reason = waiting["reason"].as_str().unwrap_or_default();
    let last_end = if ended.is_object() { ended } else { &container["lastState"]["terminated"] };
    let crashes = container["restartCount"].as_i64().unwrap_or(0) + i64::from(ended.is_object());
    if container["ready"] == true {
        None
    } else if last_end.is_object() && (crashes >= 2 || reason == "CrashLoopBackOff") {
        let name = container["name"].as_str().unwrap_or_default();
        let code = &last_end["exitCode"];
        Some(Progress::Failed(format!(
            "CrashLoopBackOff: `{name}` keeps exiting, last with code {code} ({})",
            explain(last_end)
        )))
    } else if reason == "CreateContainerConfigError" {
        Some(Progress::Doubtful(explain(waiting), MOMENT))
    } else {
        HOPELESS.contains(&reason).then(|| Progress::Failed(explain(waiting)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(status: Value, container: Value, expected: &str) {
        let metadata = |uid: &str, owner: &str| json!({"uid": uid, "generation": 2, "annotations": {REVISION: "2"}, "ownerReferences": [{"uid": owner}]});
        let deployment = json!({"metadata": metadata("d", ""), "spec": {"replicas": 1}, "status": status});
        let set = Object::from_json(Kind::REPLICA_SET, json!({"metadata": metadata("r", "d")}));
        let pod = |owner, container| {
            Object::from_json(
                Kind::POD,
                json!({"metadata": metadata("p", owner), "status": {"containerStatuses": [container]}}),
            )
        };
        let of_older_set = pod("older", json!({"state": {"waiting": {"reason": "InvalidImageName"}}}));
        let progress =
            rollout(&Object::from_json(Kind::DEPLOYMENT, deployment), &[&set, &of_older_set, &pod("r", container)]);
        assert!(format!("{progress:?}").starts_with(expected), "{progress:?}");
    }

    fn status(generation: u8, all: u8) -> Value {
        json!({"observedGeneration": generation, "replicas": all, "updatedReplicas": 1, "availableReplicas": 1})
    }

    #[test]
    fn a_rollout_is_done_when_only_new_pods_are_left() {
        check(status(2, 1), json!({}), "Ready");
        check(status(1, 1), json!({}), "Pending");
        check(status(2, 2), json!({}), "Pending");
    }

    #[test]
    fn one_crash_is_forgiven_and_a_second_is_not() {
        let ended = json!({"terminated": {"exitCode": 3, "reason": "Error"}});
        check(status(2, 2), json!({"restartCount": 0, "state": ended}), "Pending");
        check(status(2, 2), json!({"restartCount": 1, "state": {"running": {}}, "lastState": ended}), "Pending");
        check(status(2, 2), json!({"restartCount": 1, "state": ended}), "Failed(\"CrashLoopBackOff");
        check(status(2, 2), json!({"state": {"waiting": {"reason": "ErrImagePull"}}}), "Failed(\"ErrImagePull");
    }
}
