//! A GitHub Actions workflow that deploys on every push.

use std::path::PathBuf;

use func_model::{Git, Project};
use serde_json::{Value, json};

use super::checkout::Checkout;
use crate::{Error, Result};

/// What the workflow does, and the names of the repository's secrets and variables that it reads.
#[derive(Clone, Debug)]
pub struct Workflow {
    /// Its name.
    pub name: String,
    /// The branch whose pushes run it. The default is the current one.
    pub branch: Option<String>,
    /// The secret that holds a kubeconfig.
    pub kubeconfig_secret: String,
    /// The variable that holds the registry's host, with a login, or else the whole registry.
    pub registry_variable: String,
    /// The variable that holds the registry's user, and the secret that holds the password.
    pub login: Option<(String, String)>,
    /// Run the function's tests first.
    pub tests: bool,
    /// Build on the cluster.
    pub remote: bool,
    /// Run on the repository's own runners.
    pub self_hosted: bool,
    /// It can also be started by hand.
    pub dispatch: bool,
}

impl Workflow {
    /// The variable that holds the URL of func's release archive.
    pub const ARCHIVE_VARIABLE: &str = "FUNC_ARCHIVE_URL";

    /// Writes it in the project's repository and gives its path. A file that differs is replaced only by `force`.
    pub fn write(&self, project: &Project, force: bool) -> Result<PathBuf> {
        let checkout = Checkout::of(project.root())?;
        // Each function and environment of a repository has its own.
        let function = (!checkout.folder.is_empty()).then_some(project.function().name.as_str());
        let stem =
            [Some("func-deploy"), function, project.environment()].into_iter().flatten().collect::<Vec<_>>().join("-");
        let text = func_model::to_yaml(&self.render(project, &checkout, &stem)?);
        let folder = checkout.top.join(".github/workflows");
        let file = folder.join(format!("{stem}.yaml"));
        if !force && file.exists() && fs_err::read(&file)? != text.as_bytes() {
            return Err(Error::WorkflowExists { file });
        }
        fs_err::create_dir_all(folder)?;
        fs_err::write(&file, text)?;
        Ok(file)
    }

    /// The secrets and the variables that the repository must have.
    pub fn settings(&self, project: &Project) -> (Vec<&str>, Vec<&str>) {
        let (user, password) = self.login.as_ref().map(|(user, password)| (user.as_str(), password.as_str())).unzip();
        let registry = lacks_registry(project).then_some(self.registry_variable.as_str());
        let secrets = [Some(self.kubeconfig_secret.as_str()), password].into_iter().flatten();
        (secrets.collect(), [Some(Self::ARCHIVE_VARIABLE), registry, user].into_iter().flatten().collect())
    }

    fn render(&self, project: &Project, checkout: &Checkout, stem: &str) -> Result<Value> {
        let runtime = &project.function().runtime;
        let branch = self.branch.as_deref().or(checkout.branch.as_deref()).unwrap_or(Git::DEFAULT_REVISION);
        let mut steps = vec![json!({"uses": "actions/checkout@v5", "with": {"persist-credentials": false}})];
        let tools = tools_of(runtime, text(&checkout.folder)?);
        if let Some((setup, test)) = tools {
            steps.extend(setup.filter(|_| self.tests || !self.remote));
            steps.extend(self.tests.then(|| json!({"name": "Test", "run": test})));
        }
        steps.push(json!({
            "name": "Install func",
            "env": {"ARCHIVE": reference("vars", Self::ARCHIVE_VARIABLE)?},
            "run": "mkdir -p \"$RUNNER_TEMP/func\"\n\
                curl -fsSL \"${ARCHIVE:?set the variable FUNC_ARCHIVE_URL}\" | tar -xz --strip-components=1 -C \"$RUNNER_TEMP/func\"\n\
                echo \"$RUNNER_TEMP/func\" >>\"$GITHUB_PATH\"\n",
        }));
        let remote = if self.remote { " --remote" } else { "" };
        steps.push(json!({
            "name": "Deploy",
            "env": self.variables(project)?,
            "run": format!(
                "export KUBECONFIG=\"$RUNNER_TEMP/kubeconfig\"\n\
                 (umask 077 && printf '%s' \"$KUBECONFIG_TEXT\" >\"$KUBECONFIG\")\n\
                 unset KUBECONFIG_TEXT\n\
                 func deploy{remote}\n"
            ),
        }));
        let mut triggers = json!({"push": {"branches": [pattern_for(branch)]}});
        if self.dispatch {
            triggers["workflow_dispatch"] = json!({});
        }
        let folder = if checkout.folder.is_empty() { "." } else { &checkout.folder };
        Ok(json!({
            "name": text(&self.name)?,
            "on": triggers,
            "permissions": {"contents": "read"},
            "concurrency": stem,
            "jobs": {"deploy": {
                "runs-on": if self.self_hosted { "self-hosted" } else { "ubuntu-latest" },
                "defaults": {"run": {"shell": "bash", "working-directory": folder}},
                "steps": steps,
            }},
        }))
    }

    fn variables(&self, project: &Project) -> Result<Value> {
        let mut env = json!({"KUBECONFIG_TEXT": reference("secrets", &self.kubeconfig_secret)?});
        let mut registry = reference("vars", &self.registry_variable)?;
        if let Some((user, password)) = &self.login {
            let user = reference("vars", user)?;
            registry = format!("{registry}/{user}");
            (env["FUNC_USERNAME"], env["FUNC_PASSWORD"]) = (json!(user), json!(reference("secrets", password)?));
        }
        if lacks_registry(project) {
            env["FUNC_REGISTRY"] = json!(registry);
        }
        if let Some(environment) = project.environment() {
            env["FUNC_ENVIRONMENT"] = json!(environment);
        }
        Ok(env)
    }
}

fn lacks_registry(project: &Project) -> bool {
    project.function().registry.is_none() && project.function().image.is_none()
}

/// The step that installs a runtime's tools, unless GitHub's runners have them, and the command that tests.
fn tools_of(runtime: &str, folder: &str) -> Option<(Option<Value>, &'static str)> {
    let setup = |action: &str, with: Value| Some(json!({"uses": action, "with": with}));
    Some(match runtime {
        "go" => {
            let in_folder = |file| [folder, file].join("/").trim_start_matches('/').to_owned();
            let with = json!({"go-version": "stable", "cache-dependency-path": in_folder("go.mod")});
            (setup("actions/setup-go@v6", with), "go test ./...")
        }
        "python" => (
            setup("actions/setup-python@v6", json!({"python-version": "3.13"})),
            "pip install . pytest pytest-asyncio httpx\npython -m pytest\n",
        ),
        "node" | "nodejs" | "typescript" => {
            (setup("actions/setup-node@v5", json!({"node-version": "22"})), "npm install\nnpm test\n")
        }
        "quarkus" | "springboot" => (
            setup("actions/setup-java@v5", json!({"distribution": "temurin", "java-version": "21"})),
            "mvn --batch-mode test",
        ),
        "rust" => (None, "cargo test"),
        _ => return None,
    })
}

fn reference(context: &str, name: &str) -> Result<String> {
    let is_name =
        name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') && name.starts_with(|c: char| !c.is_ascii_digit());
    is_name.then(|| format!("${{{{ {context}.{name} }}}}")).ok_or_else(|| Error::WorkflowText { text: name.into() })
}

fn text(text: &str) -> Result<&str> {
    if text.contains("${{") { Err(Error::WorkflowText { text: text.into() }) } else { Ok(text) }
}

/// Git allows these two in a branch's name, and GitHub gives them a meaning in a filter.
fn pattern_for(branch: &str) -> String {
    branch.replace('+', "\\+").replace('!', "\\!")
}
