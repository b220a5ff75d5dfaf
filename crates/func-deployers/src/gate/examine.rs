//! The gate's probes one by one, for whoever wants every answer and not only the first refusal.

use std::collections::BTreeSet;

use func_model::{DeployerKind, Diagnose, Events};
use futures::{future::join_all, join};

use crate::{Blueprint, DeployRequest, Deployer, Deployers, Error, Event, Facts, Interceptor, Kind, Object, Result};

/// The answer of one probe.
#[derive(Clone, Debug)]
pub enum Finding {
    /// All is as a deploy needs it. The text says what was found.
    Present(String),
    /// Something is certainly lacking or in the way.
    Absent(Error),
    /// The cluster would not tell.
    Unknown(Error),
}

/// What the gate's probes find for one deploy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Examination {
    /// The deployer that was asked about.
    pub kind: DeployerKind,
    /// Whether the account may write the function's objects.
    pub rights: Finding,
    /// Whether the cluster has what the deployer needs.
    pub deployer: Finding,
    /// Whether the function can be exposed as asked.
    pub exposure: Finding,
    /// Where the interceptor is, if the deployer has one.
    pub interceptor: Option<Finding>,
    /// The verdict of the whole gate, which also looks at Secrets, Brokers and names in use.
    pub gate: Finding,
}

impl Finding {
    /// A look that failed tells nothing of what was looked for.
    fn of(answer: Result<String>) -> Self {
        match answer {
            Ok(found) => Self::Present(found),
            Err(
                error @ (Error::Unreachable { .. } | Error::Silent { .. } | Error::Api { status: 429 | 500.., .. }),
            ) => Self::Unknown(error),
            Err(error) if error.code().ends_with("_unknown") => Self::Unknown(error),
            Err(error) => Self::Absent(error),
        }
    }
}

impl Deployers {
    /// Runs each of the gate's probes, whatever the others find. Fails if the cluster or the namespace is out of reach.
    pub async fn examine(&self, request: DeployRequest) -> Result<Examination> {
        // Only the gate's warnings are passed on: no deployer is being used.
        let (mut quiet, events) = (self.clone(), self.events.clone());
        quiet.events = Events::new(move |event| {
            if matches!(event, Event::Warning(_)) {
                events.emit(event);
            }
        });
        let (whole, parts) = join!(Box::pin(quiet.gate(request.clone())), Box::pin(self.examine_parts(request)));
        let gate = Finding::of(whole.map(|_| "nothing else stands in the way of a deploy".to_owned()));
        let (kind, [rights, deployer, exposure], interceptor) = parts?;
        Ok(Examination { kind, rights, deployer, exposure, interceptor, gate })
    }

    async fn examine_parts(&self, mut request: DeployRequest) -> Result<(DeployerKind, [Finding; 3], Option<Finding>)> {
        self.settle_interceptor(&mut request);
        let DeployRequest { function, namespace, .. } = &request;
        let (reading, surroundings) =
            join!(self.read(namespace, &function.name, &DeployerKind::ALL), self.surroundings(namespace));
        let (reading, surroundings) = (reading?, surroundings?);
        let chosen = self.choose_deployer(&request, &reading).await;
        let fallback = function.deployer.unwrap_or(DeployerKind::Raw);
        let deployer = &**self.deployer(chosen.as_ref().map_or(fallback, |(kind, _)| *kind));

        // Unexposed, so that a missing interceptor is not blamed on the deployer.
        let unexposed = func_model::Function { expose: None, ..function.clone() };
        let mut facts = surroundings.facts(reading.live.clone(), Default::default());
        let (served, interceptor) = join!(
            deployer.gate(&self.cluster, &unexposed, &mut facts),
            deployer.find_interceptor(&self.cluster, function, &reading.live),
        );
        let found = chosen.and_then(|(kind, is_default)| {
            served.map(|_| if is_default { format!("{kind}, the default on this cluster") } else { kind.to_string() })
        });
        let (rights, exposure) =
            join!(self.examine_rights(&request, deployer, &facts), self.examine_exposure(&request, deployer, &facts));
        Ok((deployer.kind(), [rights, found, exposure].map(Finding::of), interceptor.map(interceptor_finding)))
    }

    async fn examine_rights(&self, request: &DeployRequest, deployer: &dyn Deployer, facts: &Facts) -> Result<String> {
        let DeployRequest { function, namespace, variables, .. } = request;
        let rendered = deployer.render(&Blueprint { function, namespace, image: "image", variables, facts });
        let workload = deployer.workload();
        let kinds: BTreeSet<&Kind> = rendered.iter().flat_map(|it| it.objects()).map(Object::kind).collect();
        let mut needed: BTreeSet<_> = kinds
            .into_iter()
            .chain([&workload])
            .flat_map(|kind| ["get", "create", "patch"].map(|it| (kind, it)))
            .collect();
        needed.extend([(&workload, "list"), (&workload, "watch")]);
        let answers = join_all(needed.iter().map(|(kind, verb)| self.cluster.allows(verb, kind, namespace))).await;
        let mut lacking = Vec::new();
        for ((kind, verb), allowed) in needed.iter().zip(answers) {
            // No role covers a kind that is not installed, and that is the deployer's trouble.
            if !allowed? && self.cluster.serves(kind).await? {
                lacking.push(format!("{verb} {}", kind.plural));
            }
        }
        if lacking.is_empty() {
            return Ok(format!("the account may deploy to namespace `{namespace}`"));
        }
        Err(Error::not_granted(format!("{} in namespace `{namespace}`", lacking.join(", "))))
    }

    async fn examine_exposure(
        &self,
        request: &DeployRequest,
        deployer: &dyn Deployer,
        facts: &Facts,
    ) -> Result<String> {
        let Some(backend) = deployer.backend(facts) else {
            return Ok(format!("{} has URLs of its own", deployer.kind()));
        };
        let Some(mode) = crate::exposure::asked_for(&request.function) else {
            return Ok("none, so only the cluster's pods can call the function".to_owned());
        };
        let survey = self.survey_for(&request.function, &facts.live, deployer.kind()).await?;
        let host = self.plan_exposure(request, backend, survey).await?.wanted.and_then(|wanted| wanted.target.host);
        Ok(host.map_or_else(|| mode.to_string(), |host| format!("{mode}, at {host}")))
    }
}

fn interceptor_finding(interceptor: Interceptor) -> Finding {
    match interceptor {
        Interceptor::Found(namespace) => Finding::Present(format!("in namespace `{namespace}`")),
        Interceptor::Absent => Finding::Absent(Error::refused(
            "interceptor_absent",
            "KEDA's HTTP interceptor was not found",
            "install it with `func platform install keda keda-http`, or name its namespace with --interceptor-namespace",
        )),
        Interceptor::Unknown(namespace, error) => Finding::Unknown(Error::refused(
            "interceptor_unknown",
            format!("could not tell whether it is in namespace `{namespace}`: {error}"),
            "ask the cluster's admin; only exposing a keda function needs rights in that namespace",
        )),
    }
}
