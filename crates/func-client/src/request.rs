//! One call to a function over HTTP: a plain request, or a CloudEvent in binary mode.

use std::{collections::BTreeMap, net::SocketAddr, time::Duration};

use func_model::InvokeFormat;
use jiff::Timestamp;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use reqwest::{
    Method, StatusCode,
    header::{CONTENT_TYPE, HOST, HeaderMap, HeaderName, HeaderValue},
};
use url::{Position, Url};
use uuid::Uuid;

use crate::Error;

/// What the CloudEvents HTTP binding escapes in a header, besides all that is not ASCII.
const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'%');

const STANDARD_ATTRIBUTES: [&str; 7] = ["specversion", "id", "source", "type", "time", "datacontenttype", "data"];

/// What to send to a function.
#[derive(Clone, Debug)]
pub struct Message {
    /// Unset, it is func.yaml's `invoke`, else plain HTTP.
    pub format: Option<InvokeFormat>,
    /// The HTTP method.
    pub method: Method,
    /// The body.
    pub data: Vec<u8>,
    /// The body's media type.
    pub content_type: String,
    /// The CloudEvent's ID. Unset, it is random.
    pub id: Option<String>,
    /// The CloudEvent's source.
    pub source: String,
    /// The CloudEvent's type.
    pub event_type: String,
    /// The CloudEvent's extension attributes.
    pub extensions: BTreeMap<String, String>,
    /// Accept any TLS certificate.
    pub insecure: bool,
    /// How long the whole exchange may take.
    pub timeout: Duration,
}

impl Message {
    /// The largest body that is sent or read, in bytes.
    pub const SIZE_LIMIT: usize = 256 << 20;
}

impl Default for Message {
    fn default() -> Self {
        Self {
            format: None,
            method: Method::POST,
            data: br#"{"message":"Hello World"}"#.into(),
            content_type: "application/json".into(),
            id: None,
            source: "/boson/fn".into(),
            event_type: "boson.fn".into(),
            extensions: BTreeMap::new(),
            insecure: false,
            timeout: Duration::from_secs(60),
        }
    }
}

/// What a function answered, whatever the status.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The URL that was called.
    pub url: Url,
    /// The headers that func set on the request.
    pub request_headers: HeaderMap,
    /// The answer's status.
    pub status: StatusCode,
    /// The answer's headers, which hold the attributes of a CloudEvent sent in reply.
    pub headers: HeaderMap,
    /// The answer's body.
    pub body: Vec<u8>,
}

impl Answer {
    /// An error unless the status is 2xx.
    pub fn check(&self) -> Result<(), Error> {
        if self.status.is_success() { Ok(()) } else { Err(Error::ErrorStatus { status: self.status }) }
    }
}

/// A message that is known to be fit to send.
pub(crate) struct Request<'a> {
    message: &'a Message,
    headers: HeaderMap,
    body: &'a [u8],
}

impl<'a> Request<'a> {
    pub(crate) fn new(message: &'a Message, format: InvokeFormat) -> Result<Self, Error> {
        if message.data.len() > Message::SIZE_LIMIT {
            return Err(Error::MessageTooLarge);
        }
        let mut headers = match format {
            InvokeFormat::CloudEvent => event_headers(message)?,
            InvokeFormat::Http if message.extensions.is_empty() => HeaderMap::new(),
            InvokeFormat::Http => return Err(Error::ExtensionWithoutEvent),
        };
        if format == InvokeFormat::CloudEvent && message.method == Method::GET {
            return Ok(Self { message, headers, body: &[] });
        }
        let content_type = HeaderValue::from_str(&message.content_type).map_err(|_| Error::ContentType)?;
        headers.insert(CONTENT_TYPE, content_type);
        Ok(Self { message, headers, body: &message.data })
    }

    /// Calls `url`, connecting to `via` in place of its host if given.
    pub(crate) async fn send(self, url: Url, via: Option<SocketAddr>) -> Result<Answer, Error> {
        let timeout = self.message.timeout;
        let failed = |source: reqwest::Error| match source.is_timeout() {
            true => Error::NoAnswer { url: shown(&url), timeout },
            false => Error::Unreachable { url: shown(&url), cause: func_model::root_cause(&source.without_url()) },
        };
        let client = self.client(&url, via).map_err(failed)?;
        let mut request = client.request(self.message.method.clone(), url.clone());
        if via.is_some() {
            // A port in the URL would beat the one in `via`, so it moves to the Host header.
            let mut portless = url.clone();
            let _ = portless.set_port(None);
            request = client.request(self.message.method.clone(), portless);
            request = request.header(HOST, &url[Position::BeforeHost..Position::AfterPort]);
        }
        let mut response =
            request.headers(self.headers.clone()).body(self.body.to_vec()).send().await.map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failed)? {
            if body.len() + chunk.len() > Message::SIZE_LIMIT {
                return Err(Error::AnswerTooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        let (status, headers) = (response.status(), response.headers().clone());
        Ok(Answer { url, request_headers: self.headers, status, headers, body })
    }

    fn client(&self, url: &Url, via: Option<SocketAddr>) -> reqwest::Result<reqwest::Client> {
        let host = url.host_str().unwrap_or_default();
        let builder = func_build::http_client(url.scheme() != "http").timeout(self.message.timeout);
        let mut builder = builder.tls_danger_accept_invalid_certs(self.message.insecure);
        if via.is_some() || matches!(host, "localhost" | "127.0.0.1" | "[::1]") {
            builder = builder.no_proxy();
        }
        via.into_iter().fold(builder, |builder, address| builder.resolve(host, address)).build()
    }
}

/// The URL without a password or query, either of which may be secret.
fn shown(url: &Url) -> String {
    format!("{}://{}", url.scheme(), &url[Position::BeforeHost..Position::AfterPath])
}

fn event_headers(message: &Message) -> Result<HeaderMap, Error> {
    let is_extension_name = |name: &str| {
        let is_word = name.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit());
        is_word && (1..=255).contains(&name.len()) && !STANDARD_ATTRIBUTES.contains(&name)
    };
    if let Some(name) = message.extensions.keys().find(|name| !is_extension_name(name)) {
        return Err(Error::ExtensionName { name: name.clone() });
    }
    let id = message.id.clone().unwrap_or_else(|| Uuid::new_v4().to_string());
    let time = Timestamp::now().to_string();
    let standard = [
        ("specversion", "1.0"),
        ("id", &id),
        ("source", &message.source),
        ("type", &message.event_type),
        ("time", &time),
    ];
    let extensions = message.extensions.iter().map(|(name, value)| (name.as_str(), value.as_str()));
    let header = |(name, value): (&str, &str)| {
        let name = HeaderName::try_from(format!("ce-{name}")).expect("the name was checked");
        (name, HeaderValue::try_from(utf8_percent_encode(value, ESCAPED).to_string()).expect("the value is escaped"))
    };
    Ok(standard.into_iter().chain(extensions).map(header).collect())
}
