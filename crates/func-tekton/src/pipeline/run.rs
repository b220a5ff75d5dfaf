//! The PipelineRun that carries a build out. It holds its whole pipeline, so it needs no other.

use func_deployers::{Object, Result};
use func_model::Builder;
use serde_json::{Value, json};

use crate::{
    PIPELINE_RUN, Pipeline, Source, UtilImage,
    objects::{Part, labels},
};

/// Owns the volumes, where the cluster does not choose a group. The pod that uploads has the same.
const VOLUME_GROUP: u32 = 1002;
/// The folder of the claim that uploads replace. The cache is beside it.
pub(crate) const SOURCE_FOLDER: &str = "source";

impl Pipeline {
    /// The run, with no name yet. OpenShift has its own account and group for pipelines.
    pub(crate) fn run(&self, util: &UtilImage, is_openshift: bool) -> Result<Object> {
        let (name, task) = (&self.function.name, self.task(Some(util)));
        let claim = json!({"claimName": Part::Main.name(name)});
        let mut workspaces = vec![
            match self.source {
                Source::Upload { .. } => {
                    json!({"name": "source", "persistentVolumeClaim": claim, "subPath": SOURCE_FOLDER})
                }
                Source::Git | Source::Push => json!({"name": "source", "emptyDir": {}}),
            },
            json!({"name": "cache", "persistentVolumeClaim": claim, "subPath": "cache"}),
            json!({"name": "dockerconfig", "secret": {"secretName": Part::Main.name(name)}}),
        ];
        if matches!(self.source, Source::Push) {
            workspaces.push(json!({"name": "git-login", "secret": {"secretName": "{{ git_auth_secret }}"}}));
        }
        let result =
            |(name, _): &(&str, &str)| json!({"name": name, "value": format!("$(tasks.build.results.{name})")});
        let pipeline = json!({
            "workspaces": workspaces.iter().map(|it| json!({"name": it["name"]})).collect::<Value>(),
            "results": task.results().iter().map(result).collect::<Value>(),
            "tasks": [{
                "name": "build",
                "params": self.arguments(&task)?,
                "workspaces": workspaces.iter().map(|it| json!({"name": it["name"], "workspace": it["name"]})).collect::<Value>(),
            }],
        });
        let mut pod = self.placement(util);
        // A `restricted` namespace asks for the profile, which forbids calls that buildah may need.
        let profile = (task.builder != Builder::S2i).then(|| json!({"type": "RuntimeDefault"}));
        let security = json!({"fsGroup": VOLUME_GROUP, "seccompProfile": profile});
        pod["securityContext"] = json!((!is_openshift).then_some(security));
        let account = self.account.clone().or_else(|| (!is_openshift).then(|| Part::Main.name(name)));
        let template = json!({"serviceAccountName": account, "podTemplate": pod});
        let run = Object::from_json(PIPELINE_RUN, json!({})).with("metadata", json!({"labels": labels(name)}));
        let mut run =
            run.with("spec", json!({"taskRunTemplate": template, "workspaces": workspaces, "pipelineSpec": pipeline}));
        run["spec"]["pipelineSpec"]["tasks"][0]["taskSpec"] = task.object()["spec"].take();
        Ok(run)
    }

    /// The fields of a pod that let it pull and run `util`.
    pub(crate) fn placement(&self, util: &UtilImage) -> Value {
        let secrets = [Some(Part::Main.name(&self.function.name)), self.function.deploy.image_pull_secret.clone()];
        json!({
            "nodeSelector": util.arch.as_ref().map(|arch| json!({"kubernetes.io/arch": arch})),
            "imagePullSecrets": secrets.into_iter().flatten().map(|name| json!({"name": name})).collect::<Value>(),
        })
    }
}
