//! The gate: refuses, before anything is built or written, all that can be known to fail.
//!
//! Every probe has three answers: present, absent, and could not tell. The last is never read as the second.

mod amended;
mod choice;
pub(crate) mod examine;
mod plan;
mod references;
mod request;
mod surroundings;

use std::{sync::Arc, time::Instant};

use func_model::{DeployerKind, Expose, Function};
use futures::join;

pub use self::choice::UninstallProbe;
pub(crate) use self::choice::named as named_deployer;
pub use self::{plan::Plan, request::DeployRequest};
use crate::{
    Deployers, Error, Event, Kind, Live, Result,
    exposure::{self, plan::ExposurePlan, survey::Survey},
    related::Related,
    render::triggers::TRIGGER,
};

pub(crate) fn expose_is_ignored(deployer: DeployerKind, mode: Expose) -> String {
    format!("the {deployer} deployer ignores `expose: {mode}`: it has URLs of its own")
}

impl Deployers {
    /// Checks `request` against the cluster. Writes nothing.
    pub async fn gate(&self, mut request: DeployRequest) -> Result<Plan> {
        self.settle_interceptor(&mut request);
        let (plan, remarks) = self.unless_cancelled(self.plan(request)).await?;
        self.unless_cancelled(self.try_amendments(&plan)).await?;
        remarks.into_iter().for_each(|remark| self.events.emit(remark));
        Ok(plan)
    }

    /// The same plan from a new look at the cluster. The user has heard the gate's remarks already.
    pub(crate) async fn replan(&self, plan: &Plan) -> Result<Plan> {
        let mut request = plan.request.clone();
        request.function.deployer = Some(plan.deployer());
        Ok(self.unless_cancelled(self.plan(request)).await?.0)
    }

    async fn plan(&self, request: DeployRequest) -> Result<(Plan, Vec<Event>)> {
        let DeployRequest { function, namespace, .. } = &request;
        let likely = choice::named(&request, None);
        let expected = self.deployer(likely.unwrap_or(DeployerKind::Knative)).workload();
        let (reading, surroundings, settings, ..) = join!(
            self.read(namespace, &function.name, likely.as_slice()),
            self.surroundings(namespace),
            self.check_settings(&request),
            // Asked a round trip early. The cluster remembers the answers until their turn.
            self.cluster.serves(&expected),
            self.require_right("patch", &expected, namespace),
        );
        let (mut reading, surroundings) = (reading?, surroundings?);
        let (kind, is_default) = self.choose_deployer(&request, &reading).await?;
        let deployer = Arc::clone(self.deployer(kind));
        if likely != Some(kind) && !deployer.companions(namespace, &function.name).is_empty() {
            reading = self.read(namespace, &function.name, &[kind]).await?;
        }
        let mut facts = surroundings.facts(reading.live.clone(), settings.clone().unwrap_or_default());
        let exposes = deployer.backend(&facts).is_some();
        reading.require(&deployer.workload())?;
        if exposes {
            reading.require(&Kind::SERVICE)?;
        }
        settings?;

        let survey = async {
            if !exposes {
                return Ok(Default::default());
            }
            self.survey_for(function, &reading.live, kind).await
        };
        let workload = deployer.workload();
        let (warnings, survey, right, subscriptions) = join!(
            deployer.gate(&self.cluster, function, &mut facts),
            survey,
            self.require_right("patch", &workload, namespace),
            self.check_subscriptions(&request),
        );
        let mut warnings = warnings?;
        right.and(subscriptions)?;
        if !function.deploy.subscriptions.is_empty() {
            reading.require(&TRIGGER)?;
        }
        let exposure = match deployer.backend(&facts) {
            Some(backend) => self.plan_exposure(&request, backend, survey?).await?,
            None => {
                let ignored = exposure::asked_for(function);
                warnings.extend(ignored.map(|mode| expose_is_ignored(kind, mode)));
                ExposurePlan::default()
            }
        };
        warnings.extend(exposure.warnings.iter().cloned());
        warnings.extend(exposure.survey.warnings(function.expose == Some(Expose::None)));

        let node_platforms = surroundings.node_platforms;
        let related = Related::default();
        let mut plan = Plan { request, deployer, facts, exposure, related, node_platforms, made: Instant::now() };
        warnings.extend(Box::pin(self.plan_amendments(&mut plan, &reading)).await?);
        let chosen = is_default.then_some(Event::DeployerChosen(kind));
        Ok((plan, chosen.into_iter().chain(warnings.into_iter().map(Event::Warning)).collect()))
    }

    fn settle_interceptor(&self, request: &mut DeployRequest) {
        let named = &mut request.function.deploy.interceptor_namespace;
        *named = named.take().or_else(|| self.interceptor_namespace.clone());
    }

    async fn survey_for(&self, function: &Function, live: &Live, kind: DeployerKind) -> Result<Survey> {
        let mut shared = self.shared_namespaces(live, Some(kind)).await;
        shared.extend(function.deploy.interceptor_namespace.clone().filter(|_| !shared.is_empty()));
        self.survey(live, shared).await
    }

    /// Refuses if the cluster says that the account lacks this right. If it will not say, the write will.
    pub async fn require_right(&self, verb: &str, kind: &Kind, namespace: &str) -> Result<()> {
        let action = format!("{verb} {} in namespace `{namespace}`", kind.plural);
        let question = format!("right of {} to {action}", kind.group());
        let ask = async {
            match self.cluster.allows(verb, kind, namespace).await {
                Ok(false) => Err(Error::not_granted(action)),
                _ => Ok(()),
            }
        };
        self.cluster.remembered(question, Box::pin(ask)).await
    }
}
