//! The pod that runs a function, as every deployer has it.

use std::collections::HashSet;

use func_model::{DeployerKind, EnvValue, VolumeSource};
use serde_json::{Map, Value, json};

use super::Blueprint;
use crate::{
    Error, Facts, Result,
    names::{CONTAINER, LABEL_LIMIT, PORT, fit, hashed},
};

impl Facts {
    /// Set on OpenShift alone.
    pub(crate) const INSTANCE: &str = "app.kubernetes.io/instance";
    /// On the pod template, so that new settings make new pods.
    pub(crate) const SETTINGS_HASH: &str = "function.knative.dev/settings-hash";
    pub(crate) const RESTARTED_AT: &str = "function.knative.dev/restarted-at";
}

/// Where a runtime reads its port. Unless it is set, Kubernetes puts a URL there if a Service has such a name, as `func`.
fn port_variable(runtime: &str) -> Option<&'static str> {
    match runtime {
        "node" | "nodejs" | "typescript" => Some("FUNC_PORT"),
        "quarkus" => Some("QUARKUS_HTTP_PORT"),
        "springboot" => Some("SERVER_PORT"),
        _ => None,
    }
}

impl Blueprint<'_> {
    /// The pod template, with the function in its only container.
    pub fn pod_template(&self, deployer: DeployerKind) -> Result<Value> {
        let deploy = &self.function.deploy;
        let mut metadata = self.workload_metadata(deployer)?;
        metadata["annotations"][Facts::SETTINGS_HASH] = json!(self.facts.settings_hash);
        metadata["annotations"][Facts::RESTARTED_AT] = json!(self.facts.restarted_at);
        let (env, env_from) = self.environment()?;
        let (volumes, mounts) = self.volumes()?;
        let probe = |path| json!({"httpGet": {"path": path, "port": PORT}});
        Ok(json!({"metadata": metadata, "spec": {
            "containers": [{
                "name": CONTAINER,
                "image": self.image,
                "env": env,
                "envFrom": env_from,
                "volumeMounts": mounts,
                "resources": self.resources(),
                "livenessProbe": probe(deploy.health_endpoints.liveness_path()),
                "readinessProbe": probe(deploy.health_endpoints.readiness_path()),
                "securityContext": Self::restricted(),
            }],
            "volumes": volumes,
            "serviceAccountName": deploy.service_account_name,
            "imagePullSecrets": deploy.image_pull_secret.as_ref().map(|name| [json!({"name": name})]),
        }}))
    }

    /// The security context of a container that Pod Security's `restricted` level admits.
    pub fn restricted() -> Value {
        json!({
            "runAsNonRoot": true,
            "allowPrivilegeEscalation": false,
            "capabilities": {"drop": ["ALL"]},
            "seccompProfile": {"type": "RuntimeDefault"},
        })
    }

    fn environment(&self) -> Result<(Vec<Value>, Vec<Value>)> {
        let (mut named, mut whole) = (Vec::new(), Vec::new());
        let text =
            |name: &str, value: &str| json!({"name": name, "value": Some(value).filter(|text| !text.is_empty())});
        let key_of = |name, source: &str, object, key| json!({"name": name, "valueFrom": {source: {"name": object, "key": key}}});
        let envs = self.function.cluster_envs();
        for env in &envs {
            match env.parse()? {
                EnvValue::Literal { name, value } => named.push(text(name, value)),
                EnvValue::Local { name, variable } => named.push(text(name, &unexpandable(self.variable(variable)?))),
                EnvValue::SecretKey { name, secret, key } => named.push(key_of(name, "secretKeyRef", secret, key)),
                EnvValue::ConfigMapKey { name, config_map, key } => {
                    named.push(key_of(name, "configMapKeyRef", config_map, key));
                }
                EnvValue::Secret { secret } => whole.push(json!({"secretRef": {"name": secret}})),
                EnvValue::ConfigMap { config_map } => whole.push(json!({"configMapRef": {"name": config_map}})),
            }
        }
        if named.iter().all(|env| env["name"] != "ADDRESS") {
            named.push(text("ADDRESS", "0.0.0.0"));
        }
        if let Some(port) =
            port_variable(&self.function.runtime).filter(|port| named.iter().all(|env| env["name"] != *port))
        {
            named.push(text(port, &PORT.to_string()));
        }
        if let Some(kafka) = &self.function.run.kafka {
            for (name, value) in kafka.variables() {
                named.retain(|env| env["name"] != name);
                named.push(text(name, value));
            }
        }
        Ok((named, whole))
    }

    fn variable(&self, name: &str) -> Result<&str> {
        self.variables.get(name).map(String::as_str).ok_or_else(|| {
            Error::refused(
                "variable_unset",
                format!("func.yaml asks for `{{{{ env:{name} }}}}`, and {name} is not set"),
                format!("set {name} in this shell, or give the value in func.yaml"),
            )
        })
    }

    /// One volume for each source, however often it is mounted.
    fn volumes(&self) -> Result<(Vec<Value>, Vec<Value>)> {
        let (mut volumes, mut mounts, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        let all = &self.function.run.volumes;
        for volume in all {
            let mut read_only = None;
            let (name, field, source) = match volume.source()? {
                VolumeSource::Secret(name) => (volume_name("secret", name), "secret", json!({"secretName": name})),
                VolumeSource::ConfigMap(name) => (volume_name("config-map", name), "configMap", json!({"name": name})),
                VolumeSource::PersistentVolumeClaim(claim) => {
                    let mut uses = all.iter().filter_map(|other| other.persistent_volume_claim.as_ref());
                    let written = uses.any(|other| other.claim_name == claim.claim_name && !other.read_only);
                    read_only = (claim.read_only && written).then_some(true);
                    let source = json!({"claimName": claim.claim_name, "readOnly": (!written).then_some(true)});
                    (volume_name("pvc", &claim.claim_name), "persistentVolumeClaim", source)
                }
                VolumeSource::EmptyDir(dir) => {
                    let source = json!({"medium": dir.medium, "sizeLimit": dir.size_limit});
                    (hashed("empty-dir", &volume.clean_path(), LABEL_LIMIT), "emptyDir", source)
                }
            };
            mounts.push(json!({"name": name, "mountPath": volume.path, "readOnly": read_only}));
            if seen.insert(name.clone()) {
                volumes.push(json!({"name": name, field: source}));
            }
        }
        Ok((volumes, mounts))
    }

    fn resources(&self) -> Option<Value> {
        let resources = &self.function.deploy.options.resources;
        let sections = [
            ("requests", &resources.requests.cpu, &resources.requests.memory),
            ("limits", &resources.limits.cpu, &resources.limits.memory),
        ];
        let set = sections.into_iter().filter(|(_, cpu, memory)| cpu.is_some() || memory.is_some());
        let set: Map<_, _> =
            set.map(|(name, cpu, memory)| (name.into(), json!({"cpu": cpu, "memory": memory}))).collect();
        (!set.is_empty()).then_some(Value::Object(set))
    }
}

/// A volume's name is a DNS label; its source's may be longer and have dots.
fn volume_name(prefix: &str, source: &str) -> String {
    let name = format!("{prefix}-{source}");
    if name.contains('.') { hashed(&name.replace('.', "-"), &name, LABEL_LIMIT) } else { fit(&name, LABEL_LIMIT) }
}

/// The kubelet reads `$(NAME)` as a reference and `$$` as `$`, which would garble a password.
pub(super) fn unexpandable(value: &str) -> String {
    if value.contains("$$") || value.contains("$(") { value.replace('$', "$$") } else { value.to_owned() }
}
