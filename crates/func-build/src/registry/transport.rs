//! One HTTP exchange, which ends when the other side falls silent however long the transfer is.

use std::{
    error::Error as _,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::Duration,
};

use bytes::Bytes;
use futures::TryStreamExt;
use reqwest::{Method, RequestBuilder, StatusCode, header};
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::io::ReaderStream;
use url::Url;

use super::{RegistryError, locked};
use crate::{Error, Result};

/// Manifests, configs, tokens and error pages are far smaller than this.
const LARGEST_DOCUMENT: usize = 8 << 20;

#[derive(Clone)]
pub(super) struct Request {
    pub method: Method,
    /// A path on the registry, or a whole URL.
    pub target: String,
    pub headers: Vec<(header::HeaderName, String)>,
    pub body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    Empty,
    Bytes(Bytes),
    /// A form with a credential in it.
    Secret(Bytes),
    File {
        path: PathBuf,
        size: u64,
        progress: Arc<dyn Fn(u64) + Send + Sync>,
    },
}

impl Request {
    pub(super) fn new(method: Method, target: impl Into<String>) -> Self {
        Self { method, target: target.into(), headers: Vec::new(), body: Body::Empty }
    }

    pub(super) fn with_body(mut self, media_type: &str, body: Body) -> Self {
        self.headers.push((header::CONTENT_TYPE, media_type.into()));
        Self { body, ..self }
    }
}

pub(super) struct Reply {
    /// Who answered, after redirects.
    pub url: Url,
    response: reqwest::Response,
    registry: String,
    patience: Duration,
}

pub(super) async fn exchange(
    builder: RequestBuilder,
    request: &Request,
    url: Url,
    registry: &str,
    patience: Duration,
) -> Result<Reply> {
    let deadline = Arc::new(Mutex::new(Instant::now() + patience));
    let builder = request.headers.iter().fold(builder, |builder, (name, value)| builder.header(name, value));
    let builder = match &request.body {
        Body::Empty if request.method == Method::POST => builder.header(header::CONTENT_LENGTH, 0),
        Body::Empty => builder,
        Body::Bytes(bytes) | Body::Secret(bytes) => builder.body(bytes.clone()),
        Body::File { path, size, progress } => {
            let file = tokio::fs::File::from_std(fs_err::File::open(path)?.into_file());
            let (deadline, progress, size, mut done) = (Arc::clone(&deadline), Arc::clone(progress), *size, 0);
            let stream = ReaderStream::with_capacity(file, 256 << 10).inspect_ok(move |chunk| {
                done += chunk.len() as u64;
                progress(done);
                // After the last byte, buffers drain and the registry verifies and moves the whole blob.
                let settling = if done == size { patience.saturating_mul(3 + (size >> 27) as u32) } else { patience };
                *locked(&deadline) = Instant::now() + settling;
            });
            builder.header(header::CONTENT_LENGTH, size).body(reqwest::Body::wrap_stream(stream))
        }
    };
    let mut sending = std::pin::pin!(builder.send());
    loop {
        let until = *locked(&deadline);
        match timeout_at(until, &mut sending).await {
            Ok(Ok(response)) => return Ok(Reply { url, response, registry: registry.into(), patience }),
            Ok(Err(error)) => return Err(classify(registry, error)),
            Err(_) if *locked(&deadline) > until => {}
            Err(_) => return Err(RegistryError::Silent { registry: registry.into(), waited: patience }.into()),
        }
    }
}

fn classify(registry: &str, error: reqwest::Error) -> Error {
    // Addresses of uploads and of storage back ends carry signatures.
    let error = error.without_url();
    let (registry, cause) = (registry.into(), func_model::root_cause(&error));
    let mut inner = std::iter::successors(error.source(), |&cause| cause.source()).last();
    while let Some(io) = inner.and_then(|it| it.downcast_ref::<std::io::Error>()) {
        inner = io.get_ref().map(|it| it as _);
    }
    Error::Registry(match error {
        _ if inner.is_some_and(|it| it.is::<rustls::Error>()) => RegistryError::Tls { registry, cause },
        error if error.is_connect() || error.is_builder() => RegistryError::Unreachable { registry, cause },
        _ => RegistryError::Interrupted { registry, cause },
    })
}

impl Reply {
    pub(super) fn status(&self) -> StatusCode {
        self.response.status()
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).next()
    }

    pub(super) fn headers(&self, name: &str) -> impl Iterator<Item = &str> {
        self.response.headers().get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    pub(super) fn location(&self) -> Result<Url> {
        let location = self.header("location").and_then(|location| self.url.join(location).ok());
        location.ok_or_else(|| self.violation(format!("answered {} without a usable Location", self.status())))
    }

    pub(super) fn violation(&self, problem: impl Into<String>) -> Error {
        RegistryError::Protocol { registry: self.registry.clone(), problem: problem.into() }.into()
    }

    pub(super) async fn chunk(&mut self) -> Result<Option<Bytes>> {
        match timeout(self.patience, self.response.chunk()).await {
            Ok(chunk) => chunk.map_err(|error| classify(&self.registry, error)),
            Err(_) => Err(RegistryError::Silent { registry: self.registry.clone(), waited: self.patience }.into()),
        }
    }

    pub(super) async fn bytes(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.chunk().await? {
            if bytes.len() + chunk.len() > LARGEST_DOCUMENT {
                return Err(self.violation(format!("sent a document of more than {} MiB", LARGEST_DOCUMENT >> 20)));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    }

    pub(super) async fn json<T: DeserializeOwned>(&mut self) -> Option<T> {
        serde_json::from_slice(&self.bytes().await.ok()?).ok()
    }

    /// The status, and the registry's own explanation if it gave one.
    pub(super) async fn words(&mut self) -> String {
        let body: serde_json::Value = self.json().await.unwrap_or_default();
        let first = &body["errors"][0];
        let said = [&first["code"], &first["message"], &body["details"], &body["error_description"], &body["error"]];
        let said: Vec<_> = said.into_iter().filter_map(|value| value.as_str()).collect();
        let said: String = said.join(": ").chars().filter(|c| !c.is_control()).take(500).collect();
        if said.is_empty() { self.status().to_string() } else { format!("{said} ({})", self.status()) }
    }

    /// This reply if it tells of success. `action` completes "the registry could not ...".
    pub(super) async fn success(mut self, action: impl Into<String>) -> Result<Self> {
        if self.status().is_success() {
            return Ok(self);
        }
        let retry_after = self.header("retry-after").and_then(|it| it.parse().ok()).map(Duration::from_secs);
        let (status, words) = (self.status().as_u16(), self.words().await);
        Err(RegistryError::Refused { registry: self.registry, action: action.into(), status, words, retry_after }
            .into())
    }
}
