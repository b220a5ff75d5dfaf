//! The steps of a Task. Scripts are constants: all that a user writes reaches them as variables and arguments.

use func_deployers::Blueprint;
use func_model::Builder;
use serde_json::{Value, json};

use super::{RESULTS, Task};

/// The user of Go func's pack builders, and of every step but buildah's.
const USER: u32 = 1001;
/// What steps rely on without setting it.
const INHERITED_VARIABLES: [&str; 4] = ["PATH", "KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"];
const BUILDAH_IMAGE: &str = "quay.io/buildah/stable:v1.41";

impl Task<'_> {
    /// Whether a step that is given the function's `{{ env:NAME }}` has a variable of its own by this name.
    pub(crate) fn reserves(&self, variable: &str) -> bool {
        let steps = self.steps();
        let readers = steps.iter().filter(|step| step["envFrom"].is_array());
        INHERITED_VARIABLES.contains(&variable)
            || readers.filter_map(|step| step["env"].as_array()).flatten().any(|env| env["name"] == variable)
    }

    pub(super) fn steps(&self) -> Vec<Value> {
        let [image, folder] = self.image_and_folder().map(|name| format!("$(params.{name})"));
        let (image, folder) = (image.as_str(), folder.as_str());
        let util = |name, command: &[&str]| step(name, "$(params.UTILS_IMAGE)").command(command).with_variables();
        let function = ["$(params.OPTIONS[*])", "--", folder, image];

        let mut steps = Vec::from_iter(self.git_image.map(|git| {
            step("fetch", git).script(include_str!("scripts/fetch.sh")).env(&[
                ("REPOSITORY", "$(params.GIT_REPOSITORY)"),
                ("REVISION", "$(params.GIT_REVISION)"),
                ("FOLDER", folder),
                ("SETTINGS", "$(params.SETTINGS)"),
                ("LOGIN", "$(workspaces.git-login.path)"),
            ])
        }));
        if !self.is_go_funcs() {
            steps.push(util("gate", &["func-util", "gate"]).args(&function));
        }
        match self.builder {
            Builder::Pack => steps.extend([util("scaffold", &["scaffold", folder, "pack"]), pack(image, folder)]),
            Builder::S2i => steps.extend([
                util("scaffold", &["scaffold", folder, "s2i"]),
                util("generate", &["s2i-generate"]).mount("generated", "/generated").args(&[
                    "--target=/generated",
                    &format!("--path-context={folder}"),
                    "--builder-image=$(params.BUILDER_IMAGE)",
                    "--registry=$(params.REGISTRY)",
                    "--image-script-url=$(params.S2I_IMAGE_SCRIPTS_URL)",
                    "--",
                    "$(params.ENV_VARS[*])",
                ]),
                buildah(image),
            ]),
            _ => steps.extend([
                util("install", &["func-util", "install", "/tools/func-util"]).mount("tools", "/tools"),
                host().args(&function),
            ]),
        }
        steps.push(if self.is_go_funcs() {
            util("deploy", &["deploy", folder, image])
        } else {
            let results = RESULTS.map(|(name, _)| format!("--result={name}=$(results.{name}.path)"));
            util("deploy", &["func-util", "deploy"]).args(&results.each_ref().map(String::as_str)).args(&function)
        });
        steps.into_iter().map(|step| step.0).collect()
    }
}

fn host() -> Step {
    let command = ["/tools/func-util", "build", "--base-mirror=$(params.BASE_MIRROR)"];
    step("build", "$(params.BUILDER_IMAGE)").command(&command).mount("tools", "/tools").with_variables().env(&[
        ("XDG_CACHE_HOME", "$(workspaces.cache.path)"),
        ("GOMODCACHE", "$(workspaces.cache.path)/go-modules"),
        ("CARGO_HOME", "$(workspaces.cache.path)/cargo"),
        ("npm_config_cache", "$(workspaces.cache.path)/npm"),
        ("MAVEN_OPTS", "-Dmaven.repo.local=$(workspaces.cache.path)/maven"),
        // Maven's image sets this to a folder, which `mvnw` would pass on as a goal.
        ("MAVEN_CONFIG", ""),
    ])
}

fn pack(image: &str, folder: &str) -> Step {
    let step = step("build", "$(params.BUILDER_IMAGE)").script(include_str!("scripts/pack.sh")).with_variables();
    let step = step.mount("app", "/app").mount("layers", "/layers").mount("platform", "/platform");
    step.args(&["$(params.ENV_VARS[*])"]).env(&[
        ("IMAGE", image),
        ("FOLDER", folder),
        ("CACHE", "$(workspaces.cache.path)"),
        ("CNB_PLATFORM_API", "0.10"),
        ("CNB_INSECURE_REGISTRIES", "$(params.INSECURE_REGISTRIES)"),
    ])
}

/// Runs a Dockerfile's commands as other users, which takes root.
fn buildah(image: &str) -> Step {
    let mut step = step("build", BUILDAH_IMAGE).script(include_str!("scripts/s2i.sh"));
    step.0["securityContext"] = json!({"capabilities": {"add": ["SETFCAP"]}});
    step.mount("generated", "/generated").mount("containers", "/var/lib/containers").env(&[
        ("IMAGE", image),
        ("CACHE", "$(workspaces.cache.path)"),
        ("TLSVERIFY", "$(params.TLSVERIFY)"),
    ])
}

struct Step(Value);

fn step(name: &str, image: &str) -> Step {
    let mut unprivileged = Blueprint::restricted();
    (unprivileged["runAsUser"], unprivileged["runAsGroup"]) = (json!(USER), json!(0));
    // OpenShift's constraints for pipelines admit no profile, and there the runtime's is the default anyway.
    unprivileged["seccompProfile"].take();
    let step = json!({"name": name, "image": image, "workingDir": "$(workspaces.source.path)", "securityContext": unprivileged});
    Step(step).env(&[("HOME", "/tekton/home"), ("DOCKER_CONFIG", "$(workspaces.dockerconfig.path)")])
}

impl Step {
    fn command(self, words: &[&str]) -> Self {
        self.add("command", words.iter().map(|word| json!(word)))
    }

    fn args(self, words: &[&str]) -> Self {
        self.add("args", words.iter().map(|word| json!(word)))
    }

    fn script(mut self, text: &'static str) -> Self {
        self.0["script"] = json!(text);
        self
    }

    fn env(self, pairs: &[(&str, &str)]) -> Self {
        self.add("env", pairs.iter().map(|(name, value)| json!({"name": name, "value": value})))
    }

    fn mount(self, volume: &str, path: &str) -> Self {
        self.add("volumeMounts", [json!({"name": volume, "mountPath": path})])
    }

    fn with_variables(self) -> Self {
        self.add("envFrom", [json!({"secretRef": {"name": "$(params.VARIABLES)", "optional": true}})])
    }

    fn add(mut self, list: &str, items: impl IntoIterator<Item = Value>) -> Self {
        let before = self.0[list].as_array().cloned().unwrap_or_default();
        self.0[list] = before.into_iter().chain(items).collect();
        self
    }
}
