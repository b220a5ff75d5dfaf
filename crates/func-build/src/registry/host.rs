//! One registry: which scheme it speaks, whom to trust, and where its redirects may lead.

use std::{
    collections::HashMap,
    net::IpAddr,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, OnceLock},
};

use func_model::ImageRef;
use reqwest::{
    Certificate, Client, ClientBuilder, Identity, Method, StatusCode,
    header::{self, HeaderValue},
};
use url::Url;

use super::{
    HostOptions, RegistryError, RegistryOptions,
    auth::Sessions,
    locked,
    transport::{Body, Reply, Request, exchange},
};
use crate::{Error, Result, http_client};

const MOST_REDIRECTS: usize = 10;

pub(super) struct Host {
    pub name: String,
    pub own: HostOptions,
    pub shared: Arc<RegistryOptions>,
    pub sessions: Sessions,
    /// Known from the first answer on.
    origin: OnceLock<Url>,
    clients: Mutex<HashMap<Route, Client>>,
}

/// What tells apart the clients that a host needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Route {
    tls: bool,
    /// Past any proxy, as Docker goes to this machine's own addresses.
    direct: bool,
    forwarded: bool,
}

impl Host {
    pub(super) fn new(name: &str, shared: &Arc<RegistryOptions>) -> Arc<Self> {
        let own = shared.hosts.get(name).cloned().unwrap_or_default();
        let (sessions, origin, clients) = Default::default();
        Arc::new(Self { name: name.into(), own, shared: Arc::clone(shared), sessions, origin, clients })
    }

    pub(super) fn violation(&self, problem: impl Into<String>) -> Error {
        RegistryError::Protocol { registry: self.name.clone(), problem: problem.into() }.into()
    }

    pub(super) fn is_origin_of(&self, url: &Url) -> bool {
        self.origin.get().is_some_and(|origin| origin.origin() == url.origin())
    }

    /// Sends `request`. `authorization` goes to the registry itself and to nobody else.
    pub(super) async fn send(&self, request: &Request, authorization: Option<&HeaderValue>) -> Result<Reply> {
        if let Some(origin) = self.origin.get() {
            return self.follow(origin, request, authorization).await;
        }
        let (preferred, fallback) = self.origins()?;
        let first = self.follow(&preferred, request, authorization).await;
        // A TLS server answers plain HTTP with a 400, or hangs up.
        let is_wrong_scheme = match &first {
            Ok(reply) => preferred.scheme() == "http" && reply.status() == StatusCode::BAD_REQUEST,
            Err(error) => !matches!(error, Error::Registry(RegistryError::Silent { .. })),
        };
        let (origin, reply) = match fallback.filter(|_| is_wrong_scheme) {
            None => (preferred, first?),
            Some(fallback) => match self.follow(&fallback, request, authorization).await {
                Ok(reply) => (fallback, reply),
                Err(error) if first.is_ok() => return Err(error),
                Err(_) => return first,
            },
        };
        let _ = self.origin.set(origin);
        Ok(reply)
    }

    /// Where the registry most likely is, and where else it may be.
    fn origins(&self) -> Result<(Url, Option<Url>)> {
        let authority = if self.name == ImageRef::DOCKER_HUB { "registry-1.docker.io" } else { &self.name };
        let with = |scheme| {
            Url::parse(&format!("{scheme}://{authority}")).map_err(|error| self.violation(format!("has an {error}")))
        };
        let (https, http) = (with("https")?, with("http")?);
        Ok(if is_loopback(&http) { (http, Some(https)) } else { (https, self.own.insecure.then_some(http)) })
    }

    /// Sends `request`, whose target is relative to `origin`, and follows redirects. Secrets never leave `origin`.
    pub(super) async fn follow(
        &self,
        origin: &Url,
        request: &Request,
        authorization: Option<&HeaderValue>,
    ) -> Result<Reply> {
        let mut url = origin.join(&request.target).map_err(|error| self.violation(format!("named an {error}")))?;
        for _ in 0..MOST_REDIRECTS {
            let is_home = url.origin() == origin.origin();
            if !is_home && matches!(request.body, Body::Secret(_)) {
                return Err(self.violation("redirected a login to another host"));
            }
            let reply = self.send_once(url, request, authorization.filter(|_| is_home)).await?;
            let is_read = matches!(request.method, Method::GET | Method::HEAD);
            url = match reply.status().as_u16() {
                301..=303 if is_read => reply.location()?,
                307 | 308 => reply.location()?,
                _ => return Ok(reply),
            };
        }
        Err(self.violation("redirects in a circle"))
    }

    async fn send_once(&self, url: Url, request: &Request, authorization: Option<&HeaderValue>) -> Result<Reply> {
        let (home, _) = self.origins()?;
        let tls = url.scheme() == "https";
        if !(tls || self.own.insecure || is_loopback(&home)) {
            let cause = format!("it sent func on to plain HTTP at {}", url.host_str().unwrap_or_default());
            return Err(RegistryError::Tls { registry: self.name.clone(), cause }.into());
        }
        let via = self.own.via.filter(|_| url.host() == home.host());
        let route = Route { tls, direct: via.is_some() || is_loopback(&url), forwarded: via.is_some() };
        let client = self.client(route, &home)?;
        let mut dialled = url.clone();
        if let Some(via) = via {
            // A port in the URL would win over the resolver's.
            let _ = dialled.set_port(Some(via.port()));
        }
        let mut builder = client.request(request.method.clone(), dialled);
        if via.is_some() {
            builder = builder.header(header::HOST, url.authority());
        }
        if let Some(authorization) = authorization {
            builder = builder.header(header::AUTHORIZATION, authorization);
        }
        exchange(builder, request, url, &self.name, self.shared.timeout).await
    }

    fn client(&self, route: Route, home: &Url) -> Result<Client> {
        let mut clients = locked(&self.clients);
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let mut builder = http_client(route.tls);
        if route.direct {
            builder = builder.no_proxy();
        }
        if let Some((via, name)) = self.own.via.filter(|_| route.forwarded).zip(home.host_str()) {
            builder = builder.resolve(name, via);
        }
        if route.tls {
            builder = self.with_certificates(builder)?;
        }
        let client = builder.build().map_err(|error| bad_certificate("the trusted authorities", &error))?;
        Ok(clients.entry(route).or_insert(client).clone())
    }

    fn with_certificates(&self, mut builder: ClientBuilder) -> Result<ClientBuilder> {
        let dirs = self.shared.certs_dirs.iter().filter_map(|dir| std::fs::read_dir(dir.join(&self.name)).ok());
        let files: Vec<PathBuf> = dirs.flatten().filter_map(|entry| Some(entry.ok()?.path())).collect();
        let ending_in =
            |ending: &'static str| files.iter().filter(move |it| it.extension().is_some_and(|e| e == ending));
        let read = |file: &Path| std::fs::read(file).map_err(|error| bad_certificate(file.display(), &error));

        for file in self.shared.ca_files.iter().chain(ending_in("crt")) {
            builder = builder.tls_certs_merge(authorities(file.display(), &read(file)?)?);
        }
        if !self.own.ca_pem.is_empty() {
            builder = builder.tls_certs_merge(authorities(format!("the bundle for {}", self.name), &self.own.ca_pem)?);
        }
        if let Some(file) = ending_in("cert").min() {
            let pem = [read(file)?, read(&file.with_extension("key"))?].join(&b'\n');
            builder = builder.identity(Identity::from_pem(&pem).map_err(|it| bad_certificate(file.display(), &it))?);
        }
        Ok(builder.tls_danger_accept_invalid_certs(self.own.insecure))
    }
}

fn authorities(origin: impl ToString, pem: &[u8]) -> Result<Vec<Certificate>> {
    match Certificate::from_pem_bundle(pem) {
        Ok(found) if found.is_empty() => Err(bad_certificate(origin, &std::io::Error::other("there are none"))),
        found => found.map_err(|error| bad_certificate(origin, &error)),
    }
}

fn bad_certificate(origin: impl ToString, error: &dyn std::error::Error) -> Error {
    RegistryError::Certificate { origin: origin.to_string(), cause: error.source().unwrap_or(error).to_string() }.into()
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(url::Host::Ipv4(address)) => IpAddr::from(address).is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
