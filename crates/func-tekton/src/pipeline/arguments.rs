//! The values of a Task's parameters: how settings reach the steps as they were written, or are refused.

use std::path::Component;

use base64::prelude::{BASE64_STANDARD, Engine};
use func_deployers::Result;
use func_model::{Builder, Env, EnvValue};
use serde_json::{Value, json};

use super::unfit;
use crate::{Pipeline, Source, Task, objects::Part};

/// Linux passes no variable above 128 KiB, and base64 adds a third.
const SETTINGS_LIMIT: usize = 90 << 10;

impl Pipeline {
    pub(super) fn arguments(&self, task: &Task) -> Result<Vec<Value>> {
        let (function, git) = (&self.function, &self.function.build.git);
        let [image, folder] = task.image_and_folder();
        let mut texts = vec![
            (image, self.image.to_string()),
            (folder, self.folder()?),
            ("BUILDER_IMAGE", self.builder_image.clone()),
            ("VARIABLES", Part::Variables.name(&function.name)),
        ];
        match self.source {
            Source::Upload { .. } => {}
            Source::Git => texts.extend([
                ("GIT_REPOSITORY", check_repository(git.url.as_deref().unwrap_or_default())?),
                ("GIT_REVISION", git.revision().into()),
                ("SETTINGS", encode(&self.settings())?),
            ]),
            Source::Push => {
                texts.extend([("GIT_REPOSITORY", "{{ repo_url }}".into()), ("GIT_REVISION", "{{ revision }}".into())]);
            }
        }
        let host = self.image.registry();
        let is_insecure =
            function.registry_insecure || matches!(host.split(':').next(), Some("localhost" | "127.0.0.1"));
        match task.builder {
            Builder::Pack => texts.extend(is_insecure.then(|| ("INSECURE_REGISTRIES", host.into()))),
            Builder::S2i => texts.extend([
                ("REGISTRY", function.registry.clone().unwrap_or_default()),
                ("TLSVERIFY", (!is_insecure).to_string()),
                ("S2I_IMAGE_SCRIPTS_URL", s2i_scripts(&function.runtime).into()),
            ]),
            _ => texts.extend(self.base_mirror.clone().map(|mirror| ("BASE_MIRROR", mirror))),
        }
        let mut arguments = Vec::new();
        for (name, text) in texts {
            arguments.push(json!({"name": name, "value": literal(name, &text)?}));
        }
        let options = self.options.iter().map(|option| literal("a flag", option)).collect::<Result<_>>()?;
        for (name, list) in [("OPTIONS", options), ("ENV_VARS", self.build_variables()?)] {
            arguments.extend((!list.is_empty()).then(|| json!({"name": name, "value": list})));
        }
        Ok(arguments)
    }

    fn folder(&self) -> Result<String> {
        let folder = match &self.source {
            Source::Upload { folder } => folder,
            Source::Git | Source::Push => self.function.build.git.context_dir.as_deref().unwrap_or_default(),
        };
        // Go func joins this to the workspace, so people write `/api` too.
        let folder = folder.trim_matches('/');
        if std::path::Path::new(folder).components().any(|part| part == Component::ParentDir) {
            return Err(unfit(
                "the function's folder lies outside the repository",
                "give --git-dir a path from its top",
            ));
        }
        Ok(if folder.is_empty() { "." } else { folder }.into())
    }

    /// `NAME=VALUE` for pack and s2i. The kubelet fills in `$(NAME)`, so that no such value is in the run.
    pub(super) fn build_variables(&self) -> Result<Vec<String>> {
        let pair = |env: &Env| match env.parse()? {
            EnvValue::Literal { name, value } => literal(name, &format!("{name}={value}")),
            EnvValue::Local { name, .. } if self.builder() == Builder::S2i => Err(unfit(
                format!("s2i would keep {name} in the image, and a value from `{{{{ env:... }}}}` may be a secret"),
                "write the value in func.yaml if it is none; else use `--builder host` or `pack`, or build locally",
            )),
            EnvValue::Local { name, variable } => Ok(format!("{name}=$({variable})")),
            _ => Err(unfit("`build.buildEnvs` cannot read a Secret or ConfigMap", "use text or `{{ env:VARIABLE }}`")),
        };
        let defaults = self.build_variables.iter().map(|(name, value)| Ok(format!("{name}={value}")));
        defaults
            .chain(self.function.build.build_envs.iter().filter(|_| self.builder() != Builder::Host).map(pair))
            .collect()
    }
}

/// Text that arrives as it is. The kubelet reads `$$` as `$`; Tekton has no such escape for its own variables.
fn literal(what: &str, text: &str) -> Result<String> {
    if text.contains("$(") {
        return Err(unfit(format!("{what} holds `$(`, which Tekton would take for a variable"), "write it without"));
    }
    Ok(text.replace('$', "$$"))
}

fn encode(settings: &str) -> Result<String> {
    if settings.len() > SETTINGS_LIMIT {
        let message = format!("the settings are larger than {} KiB", SETTINGS_LIMIT >> 10);
        return Err(unfit(message, "move large values to a ConfigMap, or upload the source with `--git-url=\"\"`"));
    }
    Ok(BASE64_STANDARD.encode(settings))
}

fn check_repository(url: &str) -> Result<String> {
    match url::Url::parse(url) {
        // Forges take a token in place of the user's name.
        Ok(url) if url.password().is_some() || url.scheme() != "ssh" && !url.username().is_empty() => Err(unfit(
            "the repository's URL holds a login, which would be saved in func.yaml and in the run",
            "leave it out, and give the pipeline's account a Secret for Git: see docs/remote-builds.md",
        )),
        Ok(parsed) if matches!(parsed.scheme(), "https" | "http" | "git" | "file") => Ok(url.into()),
        _ => Err(unfit("a pipeline does not fetch over SSH", "give --git-url the repository's https:// address")),
    }
}

fn s2i_scripts(runtime: &str) -> &'static str {
    match runtime {
        "go" | "python" => "file://.func/build/bin",
        "quarkus" => "image:///usr/local/s2i",
        _ => "image:///usr/libexec/s2i",
    }
}
