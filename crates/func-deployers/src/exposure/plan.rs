//! The gate's share of exposure: what the function has, what it should have, and whether it can.

use std::collections::BTreeMap;

use func_model::Exposure;
use futures::{future::join_all, join};

use super::{
    survey::{Found, Survey},
    wanted::Wanted,
};
use crate::{
    Backend, DeployRequest, Deployers, Error, Object, Query, Result, Target,
    names::{FUNCTION_LABEL, NAME_LABEL, NAMESPACE_LABEL},
};

#[derive(Clone, Default)]
pub(crate) struct ExposurePlan {
    pub(crate) survey: Survey,
    pub(crate) wanted: Option<Wanted>,
    /// What exposes the copy that the function is moving from, and may hold its host.
    pub(crate) moving: Vec<Found>,
    pub(crate) warnings: Vec<String>,
}

impl ExposurePlan {
    /// Whether the cluster already has the object that is wanted, or has none where none is.
    pub(crate) fn is_in_place(&self) -> bool {
        self.wanted.as_ref().map_or(self.survey.ledger.record.is_none(), |wanted| wanted.live.is_some())
    }
}

impl Deployers {
    pub(crate) async fn plan_exposure(
        &self,
        request: &DeployRequest,
        backend: Backend,
        survey: Survey,
    ) -> Result<ExposurePlan> {
        let function = &request.function;
        let Some(mode) = super::asked_for(function) else {
            let warnings = check_expose_is_meant_to_go(request, &survey)?;
            return Ok(ExposurePlan { survey, warnings, ..ExposurePlan::default() });
        };
        let exposer = self.exposer(mode)?;
        let moving = self.exposure_of_old_copy(request).await?;
        check_settings_remain(request, &survey, &moving)?;
        let mut target = Target::new(function, &request.namespace, backend).with_current(mode, &survey);
        let warnings = exposer.gate(&self.cluster, &mut target).await?;
        exposer.complete(&mut target)?;
        let wanted = Wanted::choose(exposer.clone(), target, function.domain.as_deref(), &survey);
        survey.require(&wanted.place())?;
        self.check_new_object(request, &wanted).await?;
        Ok(ExposurePlan { survey, wanted: Some(wanted), moving, warnings })
    }

    async fn check_new_object(&self, request: &DeployRequest, wanted: &Wanted) -> Result<()> {
        if wanted.live.is_some() {
            return Ok(());
        }
        let (right, name, host) = join!(
            self.require_right("create", &wanted.id.kind, &wanted.id.namespace),
            self.check_name_is_free(wanted),
            self.check_host_is_free(request, wanted),
        );
        right.and(name).and(host)
    }

    pub(crate) async fn check_name_is_free(&self, wanted: &Wanted) -> Result<()> {
        let Target { name, namespace, .. } = &wanted.target;
        match self.cluster.get(&wanted.id).await? {
            // Another deploy of this function may have made it since the survey.
            Some(holder) if function_of(&holder) != Some((namespace, name)) => {
                Err(Error::Foreign(Box::new(holder.id())))
            }
            _ => Ok(()),
        }
    }

    /// Looks at the whole cluster or, failing that, at the namespace of the wanted object.
    async fn check_host_is_free(&self, request: &DeployRequest, wanted: &Wanted) -> Result<()> {
        let Some(host) = &wanted.target.host else { return Ok(()) };
        let is_other = |(namespace, name): (&str, &str)| {
            name != request.function.name
                || (namespace != request.namespace && Some(namespace) != request.moving_from.as_deref())
        };
        let looks = self.exposers.iter().map(async |exposer| {
            let query =
                |namespace| Query::new(exposer.kind(), namespace, format!("{FUNCTION_LABEL}=true,{NAMESPACE_LABEL}"));
            let holder = |object: Object| {
                let (namespace, name) = function_of(&object).filter(|function| is_other(*function))?;
                (exposer.host(&object).as_ref() == Some(host))
                    .then(|| format!("function `{name}` in namespace `{namespace}`"))
            };
            match self.cluster.list_with(&query(""), holder).await {
                Ok(holders) => holders,
                Err(_) => self.cluster.list_with(&query(&wanted.id.namespace), holder).await.unwrap_or_default(),
            }
        });
        match join_all(looks).await.into_iter().flatten().flatten().next() {
            None => Ok(()),
            Some(holder) => Err(Error::refused(
                "host_taken",
                format!("the host `{host}` already leads to {holder}"),
                "choose another --domain or delete that function; to move a function to this namespace, use --move",
            )),
        }
    }

    async fn exposure_of_old_copy(&self, request: &DeployRequest) -> Result<Vec<Found>> {
        let Some(namespace) = request.moving_from.as_deref().filter(|old| *old != request.namespace) else {
            return Ok(Vec::new());
        };
        let live = self.read(namespace, &request.function.name, &func_model::DeployerKind::ALL).await?.live;
        Ok(self.survey(&live, self.shared_namespaces(&live, live.deployer()).await).await?.found)
    }
}

/// The namespace and name of the function that an exposing object is labelled for.
pub(super) fn function_of(object: &Object) -> Option<(&str, &str)> {
    object.label(NAMESPACE_LABEL).zip(object.label(NAME_LABEL))
}

/// Go func drops `expose` from func.yaml too. Removing the object would erase the last trace of its settings.
fn check_expose_is_meant_to_go(request: &DeployRequest, survey: &Survey) -> Result<Vec<String>> {
    let function = &request.function;
    if function.expose.is_some() {
        return Ok(Vec::new());
    }
    check_settings_remain(request, survey, &[])?;
    let warning = |found: &Found| {
        let (id, mode) = (found.object.id(), found.exposer.mode());
        format!("func.yaml has no `expose` (Go func drops it), so {id} goes; `--expose {mode}` exposes the function")
    };
    Ok(survey.found.iter().filter(|_| function.deploy.expose.is_none()).map(warning).collect())
}

/// Go func drops `deploy.exposure` from func.yaml, and those settings may be all that keeps a function private.
fn check_settings_remain(request: &DeployRequest, survey: &Survey, moving: &[Found]) -> Result<()> {
    let had: Vec<Exposure> = match survey.ledger.record.as_ref().filter(|record| record.uid.is_some()) {
        Some(record) => vec![record.settings.clone()],
        None => survey.found.iter().chain(moving).map(|found| Target::settings_of(&found.object)).collect(),
    };
    let kept = by_name(&request.function.deploy.exposure);
    let mut lost: BTreeMap<_, _> = had.iter().flat_map(by_name).collect();
    lost.retain(|name, _| !kept.contains_key(name) && !request.cleared_settings.contains(name));
    if lost.is_empty() {
        return Ok(());
    }
    let settings: Vec<_> = lost.iter().map(|(name, (value, _))| format!("`{name}` (`{value}`)")).collect();
    let flags: Vec<_> = lost.into_values().map(|(_, flag)| flag).collect();
    Err(Error::refused(
        "exposure_settings_lost",
        format!(
            "the function is exposed with {} under `deploy.exposure`, which func.yaml no longer has, and without \
             which it might turn public",
            settings.join(", ")
        ),
        format!(
            "put the settings back (Go func drops them, and `expose`), clear them with `{}`, or go cluster-local with \
             `--expose=none`",
            flags.join(" ")
        ),
    ))
}

/// Each setting's value, and the flag that clears it.
fn by_name(settings: &Exposure) -> BTreeMap<String, (&str, String)> {
    let Exposure { class, gateway, tls_secret, labels, annotations } = settings;
    let mut all = BTreeMap::new();
    for (name, value, flag) in
        [("class", class, "exposure-class"), ("gateway", gateway, "gateway"), ("tlsSecret", tls_secret, "tls-secret")]
    {
        all.extend(value.as_deref().map(|value| (name.to_owned(), (value, format!("--{flag}=")))));
    }
    for (name, map) in [("label", labels), ("annotation", annotations)] {
        for (key, value) in map {
            all.insert(format!("{name}s.{key}"), (value.as_str(), format!("--exposure-{name} {key}-")));
        }
    }
    all
}
