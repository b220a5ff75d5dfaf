//! Checks all that a deploy needs, side by side, and goes on past what is missing.

use std::{path::Path, time::Duration};

use func_build::Registries;
use func_deployers::{Deployers, Examination, Finding};
use func_model::{DeployerKind, Diagnose, Function, GoDuration, Project};
use serde::Serialize;
use tokio::{join, time::timeout};

use crate::{
    Client, DeployRequest, Error, Overrides, Result, Target,
    build::{check_buildable, image_name},
    platform::{components_of, is_uninstalled},
    registry::RegistryService,
};

/// What a [`Check`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Subject {
    /// func.yaml, with the overrides.
    Settings,
    /// The programs that a build runs.
    Toolchain,
    /// The login, and the right to push.
    Registry,
    /// The connection, the login and the namespace.
    Cluster,
    /// The account's rights for this deploy.
    Rights,
    /// What the deployer needs of the cluster.
    Deployer,
    /// The way in from outside.
    Exposure,
    /// KEDA's HTTP interceptor.
    Interceptor,
    /// All else that a deploy checks before it builds.
    Gate,
}

/// The outcome of a [`Check`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It is there, or is not needed.
    Ok,
    /// It is certainly lacking or wrong.
    Missing,
    /// It could not be told.
    Unknown,
}

/// One line of a diagnosis.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Check {
    /// What it is about.
    #[serde(rename = "check")]
    pub subject: Subject,
    /// Its outcome.
    #[serde(rename = "status")]
    pub verdict: Verdict,
    /// What was found.
    pub detail: String,
    /// The code of the error that a deploy would meet.
    pub code: Option<&'static str>,
    /// What to do about it.
    pub fix: Option<String>,
    /// Whether a deploy would fail on it. A server that does not answer is unknown, and blocks all the same.
    pub blocks: bool,
}

const ON_CLUSTER: [Subject; 5] =
    [Subject::Rights, Subject::Deployer, Subject::Exposure, Subject::Interceptor, Subject::Gate];

impl Subject {
    fn ok(self, detail: impl Into<String>) -> Check {
        Check { subject: self, verdict: Verdict::Ok, detail: detail.into(), code: None, fix: None, blocks: false }
    }

    fn unknown(self, detail: impl Into<String>) -> Check {
        Check { verdict: Verdict::Unknown, ..self.ok(detail) }
    }

    fn missing(self, error: &impl Diagnose) -> Check {
        let (code, fix) = (Some(error.code()), error.hint());
        Check { verdict: Verdict::Missing, code, fix, blocks: true, ..self.ok(error.to_string()) }
    }

    fn found(self, finding: Finding) -> Check {
        match finding {
            Finding::Present(detail) => self.ok(detail),
            Finding::Absent(error) => self.missing(&error),
            // Only the interceptor is something that a deploy can do without knowing.
            Finding::Unknown(error) => {
                Check { verdict: Verdict::Unknown, blocks: self != Self::Interceptor, ..self.missing(&error) }
            }
        }
    }

    /// What `work` gives, else the line for its failure or its silence.
    async fn within<T>(self, patience: Duration, work: impl Future<Output = Result<T>>) -> Result<T, Check> {
        let silent = |_| Check {
            fix: Some("check the network, or allow more time with --timeout".into()),
            blocks: true,
            ..self.unknown(format!("no answer within {}", GoDuration(patience)))
        };
        timeout(patience, Box::pin(work)).await.map_err(silent)?.map_err(|error| self.missing(&error))
    }
}

impl Client {
    /// Checks what a deploy of the function in `root` needs. Each check gets `patience`, and none writes to the cluster.
    pub async fn doctor(
        &self,
        root: &Path,
        environment: Option<&str>,
        overrides: &Overrides,
        patience: Duration,
    ) -> Vec<Check> {
        let load = || -> Result<_> {
            let project = Project::load(root, environment)?;
            Ok((self.resolve(&project, overrides)?, project.amendments()?, project))
        };
        let (function, amendments, project) = match load() {
            Ok(loaded) => loaded,
            Err(error) => return self.doctor_without_function(&error, patience).await,
        };
        let settings = Subject::Settings.ok(format!("{}, in {}", function.name, function.runtime));
        let target = Subject::Cluster.within(patience, self.place(&project, function.clone(), amendments)).await;
        let (toolchain, registry, on_cluster) = join!(
            Subject::Toolchain.within(patience, self.check_toolchain(&project, &function)),
            Subject::Registry.within(patience, self.check_registry(&function, target.as_ref().ok())),
            async {
                Subject::Cluster.within(patience, self.check_cluster(target.as_ref().map_err(Check::clone)?)).await
            },
        );
        [settings, either(toolchain), either(registry)]
            .into_iter()
            .chain(on_cluster.unwrap_or_else(unreached))
            .collect()
    }

    async fn doctor_without_function(&self, error: &Error, patience: Duration) -> Vec<Check> {
        let reach = async { Ok(Subject::Cluster.ok(describe(&self.connect(None).await?).await?)) };
        let waits = |subject: Subject| subject.unknown("it depends on the settings");
        let cluster = either(Subject::Cluster.within(patience, reach).await);
        let first = [Subject::Settings.missing(error), waits(Subject::Toolchain), waits(Subject::Registry), cluster];
        first.into_iter().chain(ON_CLUSTER.map(waits)).collect()
    }

    async fn check_toolchain(&self, project: &Project, function: &Function) -> Result<Check> {
        match check_buildable(function) {
            Err(Error::BuildByDigest) => return Ok(Subject::Toolchain.ok(NOTHING_IS_BUILT)),
            buildable => buildable?,
        }
        let builder = self.builder(project, Registries::new(self.options.registries.clone()));
        Ok(Subject::Toolchain.ok(builder.toolchain(project.root(), function).await?.join(", ")))
    }

    async fn check_registry(&self, function: &Function, target: Option<&Target>) -> Result<Check> {
        let name = match (function.image_to_build()?, target) {
            (Some(name), _) => name,
            (None, None) => return Err(Error::NoRegistry),
            (None, Some(target)) => match image_name(function, &target.deployers, &target.namespace).await {
                Err(Error::Cluster(_)) => {
                    return Ok(Subject::Registry.unknown("none is set, and the cluster may have one"));
                }
                name => name?,
            },
        };
        if name.digest().is_some() {
            return Ok(Subject::Registry.ok(NOTHING_IS_BUILT));
        }
        if RegistryService::of(&name).is_some() {
            return Ok(
                Subject::Registry.unknown(format!("{name} is inside the cluster, and only a deploy opens a way there"))
            );
        }
        let repository = self.repository(function, name);
        repository.registries.check_push(&repository.name).await?;
        Ok(Subject::Registry.ok(format!("may push {}", repository.name)))
    }

    async fn check_cluster(&self, target: &Target) -> Result<Vec<Check>> {
        let examine = target.deployers.examine(self.gate_request(target, &DeployRequest::default()));
        let (cluster, examination) = join!(describe(&target.deployers), Box::pin(examine));
        let Examination { kind, rights, deployer, exposure, interceptor, gate, .. } = examination?;
        let deployer = match deployer {
            Finding::Present(_) if is_uninstalled(target.deployers.cluster(), kind).await => {
                Finding::Absent(uninstalled(kind))
            }
            finding => finding,
        };
        let mut checks = vec![
            Subject::Cluster.ok(format!("{}, namespace `{}`", cluster?, target.namespace)),
            Subject::Rights.found(rights),
            Subject::Deployer.found(deployer),
            Subject::Exposure.found(exposure),
            Subject::Interceptor.found(interceptor.unwrap_or(Finding::Present("only keda needs it".into()))),
        ];
        let gate = Subject::Gate.found(gate);
        let is_told = gate.blocks && checks.iter().any(|check| check.blocks && check.code == gate.code);
        checks.push(if is_told { Subject::Gate.unknown("it stops at what is missing above") } else { gate });
        Ok(checks)
    }
}

const NOTHING_IS_BUILT: &str = "not needed, since the image is given by digest";

async fn describe(deployers: &Deployers) -> Result<String> {
    let cluster = deployers.cluster();
    let version = cluster.minor_version().await?.map(|minor| format!(", Kubernetes 1.{minor}")).unwrap_or_default();
    Ok(format!("{cluster:?}{version}"))
}

fn uninstalled(deployer: DeployerKind) -> func_deployers::Error {
    let components = components_of(deployer).join(" ");
    func_deployers::Error::refused(
        "component_missing",
        format!("an uninstall has left only the CRDs of what the {deployer} deployer needs"),
        format!("install it with `func platform install {components}`, or deploy with `--deployer raw`"),
    )
}

fn unreached(cluster: Check) -> Vec<Check> {
    [cluster].into_iter().chain(ON_CLUSTER.map(|subject| subject.unknown("it depends on the cluster"))).collect()
}

fn either(outcome: Result<Check, Check>) -> Check {
    outcome.unwrap_or_else(|check| check)
}
