//! What pipelines keep in the function's namespace: checking for it, and providing it.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use func_deployers::{Error, Event, Kind, Object, Query, Result, names};
use futures::{future::try_join_all, join, try_join};
use serde_json::{Value, json};

use crate::{PIPELINE_RUN, Pipeline, Source, Tekton, is_finished};

/// Marks what func made for pipelines. The function's name alone is a label that users put on objects of their own.
const PIPELINE_LABEL: &str = "function.knative.dev/pipeline";
const CLAIM_SIZE: &str = "2Gi";

/// What the steps are given, and no object but a Secret holds.
#[derive(Clone, Default)]
pub struct Secrets {
    /// A Docker `config.json` with the login for the function's registry.
    pub docker_config: String,
    /// Further authorities to trust at that registry, as PEM.
    pub registry_ca: Vec<u8>,
    /// The values of [`Pipeline::variables`].
    pub variables: BTreeMap<String, String>,
}

/// Tells a function's objects of one kind apart.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    Main,
    Variables,
    Git,
}

impl Part {
    pub(crate) fn name(self, function: &str) -> String {
        let ending = match self {
            Self::Main => "",
            Self::Variables => "-variables",
            Self::Git => "-git",
        };
        names::fit(&format!("{function}-pipeline{ending}"), names::LABEL_LIMIT)
    }
}

pub(crate) fn labels(function: &str) -> Value {
    json!({names::NAME_LABEL: function, PIPELINE_LABEL: "true"})
}

impl Tekton {
    /// Refuses what can be known to keep `pipeline` from running. It only reads.
    pub async fn gate(&self, pipeline: &Pipeline) -> Result<()> {
        if !self.cluster().serves(&PIPELINE_RUN).await? {
            return Err(Error::refused(
                "tekton_missing",
                "this cluster does not have Tekton Pipelines (tekton.dev/v1)",
                "install it with `func platform install tekton`, or build here with `--remote=false`",
            ));
        }
        let parts = [(Kind::CLAIM, Part::Main), (Kind::SECRET, Part::Main), (Kind::SECRET, Part::Variables)];
        let (right, account, names, idle) = join!(
            async { self.deployers.require_right("create", &PIPELINE_RUN, &self.namespace).await },
            self.check_account(pipeline.account.as_deref()),
            try_join_all(parts.iter().map(|(kind, part)| self.own(kind, *part))),
            self.check_idle(pipeline),
        );
        right.and(account).and(names).and(idle)
    }

    /// Makes the claim, the Secrets and the account that runs of `pipeline` use.
    pub async fn provide(&self, pipeline: &Pipeline, secrets: &Secrets) -> Result<()> {
        let config = secrets.docker_config.as_bytes();
        let logins = [(".dockerconfigjson", config), ("config.json", config), ("ca.crt", &secrets.registry_ca)];
        let variables = secrets.variables.iter().map(|(name, value)| (name.as_str(), value.as_bytes()));
        let mut wanted = vec![
            self.secret(Part::Main, logins).with("type", json!("kubernetes.io/dockerconfigjson")),
            self.secret(Part::Variables, variables),
        ];
        // Little of a claim can be changed, so one that exists stays as it is.
        if self.own(&Kind::CLAIM, Part::Main).await?.is_none() {
            let build = &pipeline.function.build;
            let claim = json!({
                "accessModes": ["ReadWriteOnce"],
                "storageClassName": build.remote_storage_class,
                "resources": {"requests": {"storage": build.pvc_size.as_deref().unwrap_or(CLAIM_SIZE)}},
            });
            wanted.push(self.object(&Kind::CLAIM, Part::Main).with("spec", claim));
        }
        // These come first, since `remove` looks for the rest only where it finds one of them.
        try_join_all(wanted.iter().map(|object| self.put(object))).await?;
        if pipeline.account.is_none() && !self.is_openshift().await? {
            let [account, role, binding] = self.account_objects().await?;
            try_join!(self.put(&account), self.put(&role))?;
            // A binding is checked against the rules of its Role.
            self.put(&binding).await?;
        }
        Ok(())
    }

    pub(crate) fn object(&self, kind: &Kind, part: Part) -> Object {
        let id = kind.id(&self.namespace, &part.name(&self.function));
        Object::new(id).with("metadata", json!({"labels": labels(&self.function)}))
    }

    pub(crate) fn secret<'a>(&self, part: Part, data: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Object {
        let data = data.into_iter().map(|(key, value)| (key, BASE64_STANDARD.encode(value))).collect();
        self.object(&Kind::SECRET, part).with("data", data)
    }

    /// The function's object, if it exists. Someone else's under that name is an error.
    pub(crate) async fn own(&self, kind: &Kind, part: Part) -> Result<Option<Object>> {
        self.own_namesake(&self.object(kind, part)).await
    }

    pub(crate) async fn put(&self, object: &Object) -> Result<()> {
        let live = self.own_namesake(object).await?;
        self.cluster().apply(object, live.as_ref(), &[]).await?;
        self.report(Event::Applied(object.id()));
        Ok(())
    }

    pub(crate) fn is_own(&self, object: &Object) -> bool {
        object.label(PIPELINE_LABEL).is_some() && object.label(names::NAME_LABEL) == Some(&self.function)
    }

    async fn own_namesake(&self, object: &Object) -> Result<Option<Object>> {
        match self.cluster().get(&object.id()).await? {
            Some(live) if !self.is_own(&live) => Err(Error::Foreign(Box::new(live.id()))),
            Some(live) if live.is_terminating() => Err(Error::refused(
                "still_deleting",
                format!("{} is being deleted", live.id()),
                "run the command again when it has gone; a claim waits for the pods that use it",
            )),
            live => Ok(live),
        }
    }

    pub(crate) async fn runs(&self) -> Result<Vec<Object>> {
        let selector = format!("{PIPELINE_LABEL},{}={}", names::NAME_LABEL, self.function);
        self.cluster().list(&Query::new(PIPELINE_RUN, &self.namespace, selector)).await
    }

    /// An upload would replace the source under a run that still reads it.
    async fn check_idle(&self, pipeline: &Pipeline) -> Result<()> {
        if !matches!(pipeline.source, Source::Upload { .. }) {
            return Ok(());
        }
        let reads_upload = |run: &Object| run["spec"]["workspaces"][0]["persistentVolumeClaim"].is_object();
        let is_busy = |run: &Object| reads_upload(run) && !is_finished(run) && run.text("/spec/status").is_none();
        match self.runs().await?.into_iter().find(is_busy) {
            Some(run) => Err(Error::refused(
                "pipeline_busy",
                format!("{} is still building an earlier upload", run.id()),
                format!(
                    "wait for it, or end it with `kubectl delete -n {} pipelinerun {}`",
                    self.namespace,
                    run.name()
                ),
            )),
            None => Ok(()),
        }
    }
}
