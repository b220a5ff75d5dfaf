//! The result of a deploy.

use func_client::{Deployment, Outcome};
use func_model::{DeployerKind, Expose, ImageRef};
use serde::Serialize;

use crate::{
    commands::describe::how_to_call,
    failure::Failure,
    output::{Format, Report},
    printer::Printer,
    recursive::Done,
};

pub(crate) fn show(printer: &Printer, deployment: &Deployment, format: Format) -> Result<(), Failure> {
    let shown = Shown::from(deployment);
    printer.note(format_args!("✅ Function {} in namespace \"{}\" at URL:", shown.status, shown.namespace));
    printer.report(format, &shown)?;
    deployment.urls.first().and_then(how_to_call).into_iter().for_each(|line| printer.note(line));
    Ok(())
}

/// As one of many functions.
pub(super) fn summarize(deployment: &Deployment) -> Done {
    let shown = Shown::from(deployment);
    Done::new(shown.status, shown.url, &shown)
}

#[derive(Serialize)]
struct Shown<'a> {
    name: &'a str,
    namespace: &'a str,
    status: &'static str,
    deployer: DeployerKind,
    image: &'a ImageRef,
    url: &'a str,
    urls: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    expose: Option<Expose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
}

impl<'a> From<&'a Deployment> for Shown<'a> {
    fn from(deployment: &'a Deployment) -> Self {
        Self {
            name: &deployment.name,
            namespace: &deployment.namespace,
            status: match deployment.outcome {
                Outcome::Deployed => "deployed",
                Outcome::Updated => "updated",
                Outcome::Unchanged => "unchanged",
            },
            deployer: deployment.deployer,
            image: &deployment.image,
            url: deployment.url(),
            urls: deployment.urls.iter().map(|url| url.url.as_str()).collect(),
            expose: deployment.expose,
            address: deployment.urls.first().and_then(|url| url.address.as_deref()),
        }
    }
}

impl Report for Shown<'_> {
    fn human(&self) -> Vec<String> {
        vec![self.url.into()]
    }

    fn urls(&self) -> Vec<String> {
        self.human()
    }
}
