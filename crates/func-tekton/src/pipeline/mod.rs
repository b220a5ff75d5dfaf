//! One function's build, and what it needs of this machine.

mod arguments;
mod run;

use std::collections::{BTreeMap, BTreeSet};

use func_deployers::{Error, Result};
use func_model::{Builder, EnvValue, Function, ImageRef};
pub(crate) use run::SOURCE_FOLDER;

use crate::{Task, UtilImage};

/// Where a run gets the source.
#[derive(Clone, Debug)]
pub enum Source {
    /// From the function's claim, where it has been uploaded.
    Upload {
        /// The function's folder in the upload.
        folder: String,
    },
    /// From `build.git`.
    Git,
    /// From the commit that Pipelines-as-Code was told of. That commit's func.yaml holds the settings.
    Push,
}

/// All that a run is made from.
#[derive(Clone, Debug)]
pub struct Pipeline {
    /// The settings to deploy.
    pub function: Function,
    /// Where it runs.
    pub namespace: String,
    /// Where the source is.
    pub source: Source,
    /// The image to build.
    pub image: ImageRef,
    /// The toolchain of the host builder, or the builder of pack or s2i.
    pub builder_image: String,
    /// What pack or s2i is given before `build.buildEnvs`.
    pub build_variables: BTreeMap<String, String>,
    /// The image that fetches from Git.
    pub git_image: String,
    /// Stands in for Docker Hub as the home of default base images.
    pub base_mirror: Option<String>,
    /// The account to run as, in place of one that func makes.
    pub account: Option<String>,
    /// Flags for `func-util`.
    pub options: Vec<String>,
}

impl Pipeline {
    fn task<'a>(&'a self, util: Option<&'a UtilImage>) -> Task<'a> {
        let git_image = (!matches!(self.source, Source::Upload { .. })).then_some(self.git_image.as_str());
        Task { builder: self.builder(), util, git_image }
    }

    /// The func.yaml that the steps read. It has no state, on which Go func would delete an old copy.
    pub(crate) fn settings(&self) -> String {
        let mut function = Function { namespace: Some(self.namespace.clone()), context: None, ..self.function.clone() };
        let state = &mut function.deploy;
        (state.namespace, state.image, state.deployer, state.expose) = (None, None, None, None);
        function.to_yaml()
    }

    /// The variables of this machine that the settings read.
    pub fn variables(&self) -> Result<BTreeSet<String>> {
        let mut names = BTreeSet::new();
        for env in self.function.cluster_envs().iter().chain(&self.function.build.build_envs) {
            if let EnvValue::Local { variable, .. } = env.parse()? {
                names.insert(variable.to_owned());
            }
        }
        for label in &self.function.deploy.labels {
            names.extend(label.variable()?.map(String::from));
        }
        match names.iter().find(|name| self.task(None).reserves(name)) {
            Some(name) => Err(unfit(
                format!("the settings read the variable {name}, which a pipeline sets for itself"),
                "put its value in a variable of another name, and read that one",
            )),
            None => Ok(names),
        }
    }

    /// Refuses settings that could not reach the steps as they are.
    pub fn check(&self, util: Option<&UtilImage>) -> Result<()> {
        self.task(util).check()?;
        self.variables()?;
        self.arguments(&self.task(util)).map(drop)
    }

    fn builder(&self) -> Builder {
        self.function.build.builder.unwrap_or_default()
    }
}

fn unfit(message: impl Into<String>, hint: &str) -> Error {
    Error::refused("unfit_for_pipeline", message, hint)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn pipeline(settings: &str) -> Pipeline {
        Pipeline {
            function: format!("specVersion: 0.36.0\nname: hello\nruntime: go\n{settings}").parse().unwrap(),
            namespace: "shop".into(),
            source: Source::Git,
            image: "registry.test/hello".parse().unwrap(),
            builder_image: "builder".into(),
            build_variables: BTreeMap::new(),
            git_image: "git".into(),
            base_mirror: None,
            account: None,
            options: Vec::new(),
        }
    }

    fn util() -> UtilImage {
        UtilImage { name: "registry.test/func-util".parse().unwrap(), arch: None }
    }

    #[test]
    fn what_cannot_travel_is_refused() {
        for (settings, reason) in [
            ("build: {git: {url: 'https://me:hush@git.test/a'}}", "holds a login"),
            ("build: {git: {url: 'git@git.test:a'}}", "over SSH"),
            ("build: {git: {url: 'https://git.test/a', revision: '$(params.IMAGE)'}}", "holds `$(`"),
            ("build: {git: {url: 'https://git.test/a', contextDir: a/../..}}", "outside the repository"),
            ("run: {envs: [{name: A, value: '{{ env:HOME }}'}]}", "sets for itself"),
            (
                "build: {git: {url: 'https://git.test/a'}, builder: s2i, buildEnvs: [{name: A, value: '{{ env:TOKEN }}'}]}",
                "would keep A in the image",
            ),
            ("build: {builder: dockerfile}", "does not run on the cluster"),
        ] {
            let refusal = pipeline(settings).check(None).unwrap_err().to_string();
            assert!(refusal.contains(reason) && !refusal.contains("hush"), "{settings}: {refusal}");
        }
    }

    #[test]
    fn build_variables_are_escaped_or_left_to_the_kubelet() {
        let envs = "[{name: A, value: 'x $$ y'}, {name: B, value: '{{ env:TOKEN }}'}]";
        let pipeline = pipeline(&format!("build: {{builder: pack, buildEnvs: {envs}}}"));
        assert_eq!(pipeline.build_variables().unwrap(), ["A=x $$$$ y", "B=$(TOKEN)"]);
        assert_eq!(Vec::from_iter(pipeline.variables().unwrap()), ["TOKEN"]);
    }

    #[test]
    fn openshift_keeps_its_own_account_and_group() {
        let run = pipeline("build: {git: {url: 'https://git.test/a'}}").run(&util(), true).unwrap();
        let pod = json!({"imagePullSecrets": [{"name": "hello-pipeline"}]});
        assert_eq!(run["spec"]["taskRunTemplate"], json!({"podTemplate": pod}));
    }
}
