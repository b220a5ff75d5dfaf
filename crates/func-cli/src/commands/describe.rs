use std::collections::BTreeMap;

use clap::Args;
use clap_complete::ArgValueCandidates;
use func_client::{Description, Provenance, Url};
use func_model::Expose;
use serde::Serialize;

use crate::{
    candidates,
    failure::Failure,
    flags::Deployed,
    output::{Format, Output, Report, hanging},
    session::Session,
};

/// Show a deployed function: its URLs, its image, and whether it is ready
#[derive(Debug, Args)]
#[command(after_help = "Examples:
  func describe                       # the function in this folder
  func describe hello -n staging      # any function, by name
  curl \"$(func describe -o url)\"")]
pub(crate) struct Describe {
    /// The function's name [default: the one in func.yaml]
    #[arg(add = ArgValueCandidates::new(candidates::functions))]
    name: Option<String>,
    #[command(flatten)]
    deployed: Deployed,
    #[command(flatten)]
    output: Output<true>,
}

impl Describe {
    pub(crate) fn run(self, session: &Session) -> Result<(), Failure> {
        let (function, _) = self.deployed.pick(self.name, session)?;
        let (client, format) = (session.client(), self.output.format);
        let (description, provenance) = session.run(async {
            let description = client.describe(&function).await?;
            // It costs requests to the registry, and only these forms show it.
            let provenance = match format {
                Format::Json | Format::Yaml => client.provenance(&description.image).await,
                _ => Provenance::default(),
            };
            Ok::<_, Failure>((description, provenance))
        })?;
        session.printer.report(format, &Shown::new(&description, provenance, format))
    }
}

/// The command that calls a URL whose name need not be in DNS.
pub(super) fn how_to_call(url: &Url) -> Option<String> {
    let address = url.address.as_deref()?;
    let address = if address.parse::<std::net::Ipv6Addr>().is_ok() { format!("[{address}]") } else { address.into() };
    let port = if address.trim_end_matches(']') == address && address.contains(':') { "" } else { ":" };
    Some(format!("Without DNS for that name: curl --connect-to '::{address}{port}' {}", url.url))
}

/// Go func's shape, in which the first key differs between JSON and YAML.
#[derive(Serialize)]
pub(super) struct Shown<'a> {
    #[serde(flatten)]
    primary: BTreeMap<&'static str, &'a str>,
    routes: Vec<&'a str>,
    name: &'a str,
    image: &'a str,
    namespace: &'a str,
    deployer: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    expose: Option<Expose>,
    #[serde(skip_serializing_if = "Option::is_none")]
    address: Option<&'a str>,
    subscriptions: Vec<Subscription<'a>>,
    labels: &'a BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    middleware: Option<Middleware>,
    #[serde(skip_serializing_if = "Option::is_none")]
    revision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    generation: Option<i64>,
    ready: &'static str,
    #[serde(skip)]
    description: &'a Description,
}

#[derive(Serialize)]
struct Subscription<'a> {
    source: &'a str,
    #[serde(rename = "type")]
    event_type: &'a str,
    broker: &'a str,
}

#[derive(Serialize)]
struct Middleware {
    version: String,
}

impl<'a> Shown<'a> {
    pub(super) fn new(description: &'a Description, provenance: Provenance, format: Format) -> Self {
        let (summary, is_json) = (&description.summary, format == Format::Json);
        let routes: Vec<_> = summary.urls.iter().map(|url| url.url.as_str()).collect();
        let subscription = |it: &'a func_model::Subscription| {
            let filter = |name| it.filters.get(name).map_or("", String::as_str);
            Subscription { source: filter("source"), event_type: filter("type"), broker: &it.source }
        };
        let version = provenance.middleware_version.or(is_json.then(String::new));
        Self {
            primary: [(if is_json { "Route" } else { "route" }, routes.first().copied().unwrap_or_default())].into(),
            routes,
            name: &summary.name,
            image: &description.image,
            namespace: &summary.namespace,
            deployer: summary.deployer.as_str(),
            expose: summary.exposure,
            address: summary.urls.first().and_then(|url| url.address.as_deref()),
            subscriptions: description.subscriptions.iter().map(subscription).collect(),
            labels: &description.labels,
            middleware: version.map(|version| Middleware { version }),
            revision: provenance.revision,
            generation: Some(description.generation).filter(|generation| *generation != 0),
            ready: summary.ready.map_or("unknown", |ready| if ready { "true" } else { "false" }),
            description,
        }
    }
}

impl Report for Shown<'_> {
    fn human(&self) -> Vec<String> {
        let summary = &self.description.summary;
        let url = |url: &Url| {
            let reach = if url.exposed { "exposed" } else { "cluster-local" };
            [format!("{} ({reach})", url.url)].into_iter().chain(how_to_call(url))
        };
        let subscription = |it: &func_model::Subscription| {
            let filters = it.filters.iter().map(|(name, value)| format!(" {name}={value}"));
            format!("broker {}{}", it.source, filters.collect::<String>())
        };
        let sections: [(&str, Vec<String>); 10] = [
            ("URLs", summary.urls.iter().flat_map(url).collect()),
            ("Name", vec![self.name.into()]),
            ("Namespace", vec![self.namespace.into()]),
            ("Runtime", vec![summary.runtime.clone()]),
            ("Deployer", vec![self.deployer.into()]),
            ("Image", vec![self.image.into()]),
            ("Ready", vec![self.ready.into()]),
            ("Replicas", vec![summary.replicas.to_string()]),
            ("Subscriptions", self.description.subscriptions.iter().map(subscription).collect()),
            ("Labels", self.labels.iter().map(|(key, value)| format!("{key}={value}")).collect()),
        ];
        sections
            .into_iter()
            .flat_map(|(heading, values)| hanging(&format!("{:15}", format!("{heading}:")), values))
            .collect()
    }

    fn plain(&self) -> Vec<String> {
        let mut lines = vec![
            format!("Name {}", self.name),
            format!("Image {}", self.image),
            format!("Namespace {}", self.namespace),
        ];
        lines.extend(self.routes.iter().map(|url| format!("Route {url}")));
        lines.extend([format!("Ready {}", self.ready), format!("Deployer {}", self.deployer)]);
        lines.extend(
            self.subscriptions.iter().map(|it| format!("Subscription {} {} {}", it.source, it.event_type, it.broker)),
        );
        lines.extend(self.labels.iter().map(|(key, value)| format!("Label {key} {value}")));
        lines
    }

    fn urls(&self) -> Vec<String> {
        self.routes.iter().take(1).map(|url| (*url).into()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_of_any_kind_fits_curl() {
        for (address, rule) in [
            ("10.0.0.1", "::10.0.0.1:"),
            ("lb.example.com", "::lb.example.com:"),
            ("10.0.0.1:8443", "::10.0.0.1:8443"),
            ("fd00::1", "::[fd00::1]:"),
            ("[fd00::1]:8443", "::[fd00::1]:8443"),
        ] {
            let url = Url { url: "http://a.b.func.internal".into(), exposed: true, address: Some(address.into()) };
            assert!(how_to_call(&url).unwrap().ends_with(&format!("--connect-to '{rule}' http://a.b.func.internal")));
        }
    }
}
