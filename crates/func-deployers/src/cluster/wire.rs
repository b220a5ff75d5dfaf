//! One request to the API server: its deadline, its retries and the meaning of its failure.

use std::time::Duration;

use bytes::Bytes;
use func_model::root_cause;
use http::{Method, Request, Response, header};
use kube::client::UpgradeConnectionError;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::Cluster;
use crate::{Error, Result};

const JSON: &str = "application/json";
const READ_DEADLINE: Duration = Duration::from_secs(15);
/// An admission webhook may take 30 s.
const WRITE_DEADLINE: Duration = Duration::from_secs(35);
const BODY_DEADLINE: Duration = Duration::from_secs(60);
/// The pauses before asking a busy server again.
const BACKOFF: [Duration; 3] = [Duration::from_millis(200), Duration::from_secs(1), Duration::from_secs(2)];

pub(super) struct Call {
    method: Method,
    path: String,
    content_type: &'static str,
    pub(super) accept: &'static str,
    body: Vec<u8>,
    /// Completes "not allowed to ...".
    action: String,
}

impl Call {
    pub(super) fn get(path: String, action: String) -> Self {
        Self { method: Method::GET, path, content_type: JSON, accept: JSON, body: Vec::new(), action }
    }

    pub(super) fn send(method: Method, path: String, body: &Value, action: String) -> Self {
        Self { method, body: body.to_string().into_bytes(), ..Self::get(path, action) }
    }

    pub(super) fn patch(content_type: &'static str, path: String, body: &Value, action: String) -> Self {
        Self { content_type, ..Self::send(Method::PATCH, path, body, action) }
    }
}

impl Cluster {
    pub(super) async fn call_json<T: DeserializeOwned>(&self, call: &Call) -> Result<T> {
        self.parse(self.call(call).await?.body())
    }

    pub(super) fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        serde_json::from_slice(body).map_err(|_| self.unreachable("its answer is not that of a Kubernetes API".into()))
    }

    pub(super) async fn call(&self, call: &Call) -> Result<Response<Bytes>> {
        let mut pauses = BACKOFF.into_iter();
        loop {
            let response = Box::pin(self.call_once(call)).await?;
            match (response.status().as_u16(), pauses.next()) {
                (200..300, _) => return Ok(response),
                (429 | 503, Some(pause)) => sleep(pause).await,
                (status, _) => {
                    let body: Value = serde_json::from_slice(response.body()).unwrap_or_default();
                    let message = body["message"].as_str().map_or_else(|| response.status().to_string(), str::to_owned);
                    return Err(self.refusal(status, &call.action, message));
                }
            }
        }
    }

    async fn call_once(&self, call: &Call) -> Result<Response<Bytes>> {
        let request = Request::builder()
            .method(&call.method)
            .uri(&call.path)
            .header(header::CONTENT_TYPE, call.content_type)
            .header(header::ACCEPT, call.accept)
            .header(header::USER_AGENT, concat!("func/", env!("CARGO_PKG_VERSION")))
            .body(call.body.clone().into())
            .map_err(|error| self.unreachable(error.to_string()))?;
        let deadline = if call.method == Method::GET { READ_DEADLINE } else { WRITE_DEADLINE };
        let (head, body) = self.within(deadline, &call.action, self.client.send(request)).await?.into_parts();
        Ok(Response::from_parts(head, self.within(BODY_DEADLINE, &call.action, body.collect_bytes()).await?))
    }

    /// Awaits a request made through kube itself, such as the start of a stream, under the usual deadline.
    pub async fn request<T>(&self, action: &str, request: impl Future<Output = kube::Result<T>>) -> Result<T> {
        self.within(READ_DEADLINE, action, request).await
    }

    async fn within<T>(
        &self,
        waited: Duration,
        action: &str,
        work: impl Future<Output = kube::Result<T>>,
    ) -> Result<T> {
        let silent = |_| Error::Silent { cluster: self.description.to_string(), waited };
        timeout(waited, work).await.map_err(silent)?.map_err(|error| self.failure(action, error))
    }

    pub(super) fn failure(&self, action: &str, error: kube::Error) -> Error {
        match error {
            kube::Error::Api(status) => self.refusal(status.code, action, status.message),
            kube::Error::Auth(cause) => self.refusal(401, action, cause.to_string()),
            kube::Error::UpgradeConnection(UpgradeConnectionError::ProtocolSwitch(status)) => {
                self.refusal(status.as_u16(), action, status.to_string())
            }
            _ => self.unreachable(root_cause(&error)),
        }
    }

    fn refusal(&self, status: u16, action: &str, message: String) -> Error {
        let action = action.to_owned();
        match status {
            401 => Error::Unauthorized { cluster: self.description.to_string(), cause: message },
            // Quotas and admission policies answer 403 too, and no right would help with those.
            403 if !is_policy(&message) => Error::Forbidden { action, message },
            _ => Error::Api { status, action, message },
        }
    }

    pub(crate) fn unreachable(&self, cause: String) -> Error {
        Error::Unreachable { cluster: self.description.to_string(), cause }
    }
}

fn is_policy(message: &str) -> bool {
    ["quota", "admission webhook", "AdmissionPolicy", "PodSecurity"].iter().any(|sign| message.contains(sign))
}
