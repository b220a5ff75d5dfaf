//! The rules that a function's settings must meet.

use std::collections::{BTreeMap, HashSet};

use crate::{
    Build, Builder, Deploy, Env, EnvValue, Function, ImageRef, InvalidValue, InvokeFormat, KeyPath, Options, Problem,
    ProblemKind, Volume, VolumeSource,
    ineffective::ineffective,
    invalid::closest,
    names::{
        check_domain, check_env_name, check_function_name, check_label_key, check_label_value, check_namespace,
        check_object_name, parse_quantity,
    },
};

/// The languages that func itself can build.
pub const RUNTIMES: [&str; 7] = ["go", "node", "python", "quarkus", "rust", "springboot", "typescript"];

impl Function {
    /// Every error and warning in these settings. [`crate::Project::check`] adds where each is written.
    pub fn validate(&self) -> Vec<Problem> {
        let mut found = Findings::default();
        found.top(self);
        found.build(&self.build);
        found.run(self);
        found.deploy(&self.deploy);
        found.0.extend(ineffective(self));
        found.0
    }
}

#[derive(Default)]
struct Findings(Vec<Problem>);

impl Findings {
    fn top(&mut self, function: &Function) {
        if self.require(|| "name".into(), &function.name, "add the function's name, as in `name: hello`") {
            self.check(|| "name".into(), check_function_name(&function.name));
        }
        self.require(|| "runtime".into(), &function.runtime, "add the function's language, as in `runtime: python`");
        // Template repositories may add runtimes, so only a near miss is doubtful.
        if let Some(meant) = closest(&function.runtime, RUNTIMES).filter(|meant| *meant != function.runtime) {
            let message = format!("`{}` is not a built-in runtime", function.runtime);
            self.0.push(Problem::warning(
                ProblemKind::InvalidValue,
                "runtime".into(),
                message,
                format!("did you mean `{meant}`?"),
            ));
        }
        self.optional("domain", &function.domain, check_domain);
        self.optional("registry", &function.registry, |registry| ImageRef::in_registry(registry, "name"));
        self.optional("image", &function.image, str::parse::<ImageRef>);
        self.optional("namespace", &function.namespace, check_namespace);
    }

    fn build(&mut self, build: &Build) {
        self.optional("build.git.url", &build.git.url, check_git_url);
        self.optional("build.pvcSize", &build.pvc_size, parse_quantity);
        self.optional("build.baseImage", &build.base_image, str::parse::<ImageRef>);
        if build.base_image.is_some() && build.builder.is_some_and(|builder| builder != Builder::Host) {
            self.refuse(
                "build.baseImage",
                "only the host builder takes a base image",
                "remove it, or use `builder: host`",
            );
        }
        for (builder, image) in build.builder_images.iter().filter(|(_, image)| !image.is_empty()) {
            let checked = builder.parse::<Builder>().and_then(|_| image.parse::<ImageRef>());
            self.check(|| KeyPath::from("build.builderImages").key(builder), checked);
        }
        self.envs("build.buildEnvs", &build.build_envs, false);
        for (index, mount) in build.volumes.iter().enumerate() {
            self.require(|| item("build.volumes", index).key("hostPath"), &mount.host_path, "add it");
            self.require(|| item("build.volumes", index).key("path"), &mount.path, "add it");
        }
    }

    fn run(&mut self, function: &Function) {
        self.envs("run.envs", &function.run.envs, true);
        let mut paths = HashSet::new();
        for (index, volume) in function.run.volumes.iter().enumerate() {
            let at = || item("run.volumes", index);
            self.volume_source(at, volume);
            if self.require(|| at().key("path"), &volume.path, "add where to mount it")
                && !paths.insert(volume.clean_path())
            {
                self.duplicate(at().key("path"), "another volume is mounted at this path");
            }
        }
        let Some(kafka) = &function.run.kafka else { return };
        for (key, value) in
            [("brokers", &kafka.brokers), ("topic", &kafka.topic), ("consumerGroup", &kafka.consumer_group)]
        {
            self.require(|| KeyPath::from("run.kafka").key(key), value, "add it");
        }
        if function.runtime != "go" || function.invoke != Some(InvokeFormat::CloudEvent) {
            let fix = "set `runtime: go` and `invoke: cloudevent`, or remove `run.kafka`";
            self.refuse("run.kafka", "only a Go function that takes CloudEvents can consume Kafka", fix);
        }
    }

    fn volume_source(&mut self, at: impl Fn() -> KeyPath, volume: &Volume) {
        match volume.source() {
            Ok(VolumeSource::Secret(name)) => self.check(|| at().key("secret"), check_object_name("Secret name", name)),
            Ok(VolumeSource::ConfigMap(name)) => {
                self.check(|| at().key("configMap"), check_object_name("ConfigMap name", name));
            }
            Ok(VolumeSource::PersistentVolumeClaim(claim)) => {
                let at = || at().key("persistentVolumeClaim").key("claimName");
                self.check(at, check_object_name("claim name", &claim.claim_name));
            }
            Ok(VolumeSource::EmptyDir(scratch)) => {
                let at = |key| at().key("emptyDir").key(key);
                self.check(|| at("sizeLimit"), scratch.size_limit.as_deref().map(parse_quantity).transpose());
                if let Some(medium) = scratch.medium.as_deref().filter(|medium| !matches!(*medium, "" | "Memory")) {
                    self.0
                        .push(Problem::invalid(at("medium"), InvalidValue::not_one_of("medium", medium, &["Memory"])));
                }
            }
            Err(error) => self.0.push(Problem::invalid(at(), error)),
        }
    }

    fn envs(&mut self, list: &str, envs: &[Env], is_on_cluster: bool) {
        let mut names = HashSet::with_capacity(envs.len());
        for (index, env) in envs.iter().enumerate() {
            let at = |key| item(list, index).key(key);
            let has_valid_name = env.name.as_deref().is_some_and(|name| check_env_name(name).is_ok());
            match env.parse() {
                Err(error) => self.0.push(Problem::invalid(at(if has_valid_name { "value" } else { "name" }), error)),
                Ok(EnvValue::Literal { .. } | EnvValue::Local { .. }) => {}
                Ok(_) if is_on_cluster => {}
                Ok(_) => {
                    self.refuse(at("value"), "a build cannot read a Secret or ConfigMap", "use `{{ env:VARIABLE }}`")
                }
            }
            if has_valid_name && !names.insert(env.identity()) {
                self.duplicate(at("name"), format!("`{}` is set twice in `{list}`", env.identity()));
            }
        }
    }

    fn deploy(&mut self, deploy: &Deploy) {
        self.optional("deploy.namespace", &deploy.namespace, check_namespace);
        self.optional("deploy.image", &deploy.image, str::parse::<ImageRef>);
        self.optional("deploy.interceptorNamespace", &deploy.interceptor_namespace, check_namespace);
        for (path, what, name) in [
            ("deploy.serviceAccountName", "ServiceAccount name", &deploy.service_account_name),
            ("deploy.imagePullSecret", "Secret name", &deploy.image_pull_secret),
            ("deploy.exposure.tlsSecret", "Secret name", &deploy.exposure.tls_secret),
        ] {
            self.optional(path, name, |name| check_object_name(what, name));
        }
        // An IngressClass is named as an object, a load balancer's class as a label's key.
        let class = |class: &str| check_label_key(class).or_else(|_| check_object_name("class", class));
        self.optional("deploy.exposure.class", &deploy.exposure.class, class);
        self.optional("deploy.exposure.gateway", &deploy.exposure.gateway, check_gateway);
        self.metadata("deploy.annotations", &deploy.annotations, |_| Ok(()));
        self.metadata("deploy.exposure.annotations", &deploy.exposure.annotations, |_| Ok(()));
        self.metadata("deploy.exposure.labels", &deploy.exposure.labels, check_label_value);
        self.envs("deploy.envs", &deploy.envs, true);
        self.scale(&deploy.options);
        self.resources(&deploy.options);
        for (index, label) in deploy.labels.iter().enumerate() {
            self.check(|| item("deploy.labels", index).key("key"), check_label_key(&label.key));
            self.check(|| item("deploy.labels", index).key("value"), label.resolve(|_| None));
        }
        for (index, mutation) in deploy.mutations.iter().enumerate() {
            let at = || item("deploy.mutations", index);
            self.require(|| at().key("target").key("kind"), &mutation.target.kind, "add it, as in `kind: Deployment`");
            self.check(at, mutation.action());
        }
        for (index, subscription) in deploy.subscriptions.iter().enumerate() {
            let at = |key| item("deploy.subscriptions", index).key(key);
            self.check(|| at("source"), check_object_name("Broker name", &subscription.source));
            for attribute in subscription.filters.keys() {
                self.check(|| at("filters").key(attribute), check_attribute(attribute));
            }
        }
    }

    fn metadata(&mut self, path: &str, map: &BTreeMap<String, String>, rule: fn(&str) -> Result<(), InvalidValue>) {
        for (key, value) in map {
            // Kubernetes checks an annotation's key in lower case.
            let checked =
                if path.ends_with("annotations") { check_label_key(&key.to_lowercase()) } else { check_label_key(key) };
            self.check(|| KeyPath::from(path).key(key), checked.and_then(|()| rule(value)));
        }
    }

    fn scale(&mut self, Options { scale, resources }: &Options) {
        let most = f64::from(i32::MAX);
        let whole = |number: Option<i64>| number.map(|number| number as f64);
        for (key, value, allowed) in [
            ("scale.min", whole(scale.min), 0.0..=most),
            ("scale.max", whole(scale.max), 0.0..=most),
            ("scale.target", scale.target, 0.01..=most),
            ("scale.utilization", scale.utilization, 1.0..=100.0),
            ("resources.limits.concurrency", whole(resources.limits.concurrency), 0.0..=most),
        ] {
            if let Some(value) = value.filter(|value| !allowed.contains(value)) {
                let fix = format!("use a number from {} to {}", allowed.start(), allowed.end());
                self.refuse(format!("deploy.options.{key}").as_str(), format!("`{key}` cannot be {value}"), fix);
            }
        }
        if let Some((min, max)) = scale.min.zip(scale.max).filter(|&(min, max)| (0..min).contains(&max)) {
            let message = format!("`scale.max` is {max}, which is less than `scale.min`, {min}");
            self.refuse("deploy.options.scale.max", message, "raise it, or remove it for no limit");
        }
    }

    fn resources(&mut self, Options { resources, .. }: &Options) {
        for (key, request, limit) in [
            ("cpu", &resources.requests.cpu, &resources.limits.cpu),
            ("memory", &resources.requests.memory, &resources.limits.memory),
        ] {
            let [request_path, limit_path] =
                ["requests", "limits"].map(|kind| format!("deploy.options.resources.{kind}.{key}"));
            let request = self.optional(&request_path, request, parse_quantity);
            let limit = self.optional(&limit_path, limit, parse_quantity);
            // The margin allows for rounding in the units.
            if request.zip(limit).is_some_and(|(request, limit)| request > limit * (1.0 + 1e-9)) {
                self.refuse(
                    request_path.as_str(),
                    format!("the {key} request is above its limit"),
                    "lower it, or raise the limit",
                );
            }
        }
    }

    fn check<T>(&mut self, at: impl FnOnce() -> KeyPath, checked: Result<T, InvalidValue>) {
        self.0.extend(checked.err().map(|error| Problem::invalid(at(), error)));
    }

    fn optional<T>(
        &mut self,
        path: &str,
        value: &Option<String>,
        rule: impl Fn(&str) -> Result<T, InvalidValue>,
    ) -> Option<T> {
        let checked = rule(value.as_deref().filter(|value| !value.is_empty())?);
        checked.map_err(|error| self.0.push(Problem::invalid(path.into(), error))).ok()
    }

    fn require(&mut self, at: impl FnOnce() -> KeyPath, value: &str, fix: &str) -> bool {
        self.0.extend(value.is_empty().then(|| Problem::missing(at(), fix)));
        !value.is_empty()
    }

    fn refuse(&mut self, path: impl Into<KeyPath>, message: impl Into<String>, fix: impl Into<String>) {
        self.0.push(Problem::error(ProblemKind::InvalidValue, path.into(), message, fix));
    }

    fn duplicate(&mut self, path: KeyPath, message: impl Into<String>) {
        self.0.push(Problem::error(ProblemKind::Duplicate, path, message, "keep one of the two"));
    }
}

fn item(list: &str, index: usize) -> KeyPath {
    KeyPath::from(list).index(index)
}

/// The error does not quote the URL, which may hold a password.
fn check_git_url(url: &str) -> Result<(), InvalidValue> {
    let has_place =
        url.split_once(':').is_some_and(|(start, rest)| !start.is_empty() && !rest.trim_matches('/').is_empty());
    if has_place && !url.starts_with('-') && !url.contains(char::is_whitespace) {
        return Ok(());
    }
    Err(InvalidValue::new("this is not a Git URL", "write it like `https://host/repo.git` or `git@host:repo.git`"))
}

fn check_gateway(gateway: &str) -> Result<(), InvalidValue> {
    let (namespace, name) =
        gateway.split_once('/').ok_or_else(|| InvalidValue::not_a("Gateway", gateway, "write `namespace/name`"))?;
    check_namespace(namespace).and_then(|()| check_object_name("Gateway name", name))
}

fn check_attribute(name: &str) -> Result<(), InvalidValue> {
    if name.starts_with(|c: char| c.is_ascii_lowercase()) && name.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9')) {
        return Ok(());
    }
    Err(InvalidValue::not_a(
        "CloudEvent attribute",
        name,
        "use lower-case letters and digits, as in `type` or `source`",
    ))
}
