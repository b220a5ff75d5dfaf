//! Passing requests on.

use std::convert::Infallible;
use std::future::pending;
use std::sync::Arc;

use bytes::Bytes;
use http::{Response, StatusCode, header};
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use kube::client::Body;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{Fault, Request, Shared};

/// Failing a request closes its connection.
type Error = Box<dyn std::error::Error + Send + Sync>;

pub(super) async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    let mut connections = JoinSet::new();
    while let Ok((stream, _)) = listener.accept().await {
        stream.set_nodelay(true).ok();
        let shared = shared.clone();
        let service = service_fn(move |request| answer(shared.clone(), request));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service).with_upgrades());
    }
}

async fn answer(shared: Arc<Shared>, mut incoming: http::Request<Incoming>) -> Result<Response<Body>, Error> {
    let upgrade = hyper::upgrade::on(&mut incoming);
    let (mut parts, body) = incoming.into_parts();
    let body = body.collect().await?.to_bytes();
    let (request, fault) = shared.record(&parts, &body);
    match &fault {
        Some(Fault::Status(code)) => return Ok(status(*code, &request)),
        Some(Fault::Body(text)) => return Ok(Response::new(text.clone().into_bytes().into())),
        Some(Fault::Disconnect) => return Err("disconnected on purpose".into()),
        Some(Fault::Hold) => match shared.hold().await {},
        Some(Fault::Pause) => {
            shared.holding.send_replace(true);
            shared.holding.subscribe().wait_for(|holding| !holding).await?;
        }
        Some(Fault::LoseReply | Fault::HoldReply) | None => {}
    }
    let hidden = shared.state.lock().unwrap().hidden.clone();
    if hidden.covers(&request) {
        return Ok(status(404, &request));
    }
    for name in [header::HOST, header::AUTHORIZATION, header::ACCEPT_ENCODING] {
        parts.headers.remove(name);
    }
    parts.extensions.clear();
    let mut response = shared.upstream.send(http::Request::from_parts(parts, body.into())).await?;
    match fault {
        Some(Fault::LoseReply) => return Err("reply lost on purpose".into()),
        Some(Fault::HoldReply) => match shared.hold().await {},
        _ => {}
    }
    if response.status() == StatusCode::SWITCHING_PROTOCOLS {
        tokio::spawn(splice(upgrade, hyper::upgrade::on(&mut response)));
    } else if response.status().is_success() && hidden.edits(&request) {
        let document = serde_json::from_slice(&response.body_mut().collect().await?.to_bytes())?;
        let Some(document) = hidden.edit(document) else { return Ok(status(404, &request)) };
        response.headers_mut().remove(header::CONTENT_LENGTH);
        response.headers_mut().remove(header::ETAG);
        *response.body_mut() = json_body(&document);
    }
    Ok(response)
}

impl Shared {
    fn record(&self, parts: &http::request::Parts, body: &Bytes) -> (Request, Option<Fault>) {
        let mut state = self.state.lock().unwrap();
        let request = Request {
            index: state.log.len(),
            method: parts.method.to_string(),
            path: parts.uri.path().into(),
            query: parts.uri.query().unwrap_or_default().into(),
            body: String::from_utf8_lossy(body).into(),
        };
        state.log.push(request.clone());
        let fault = state.rules.iter_mut().rev().find_map(|rule| (rule.matches)(&request).then(|| rule.fault.clone()));
        (request, fault)
    }

    async fn hold(&self) -> Infallible {
        self.holding.send_replace(true);
        pending().await
    }
}

async fn splice(client: OnUpgrade, server: OnUpgrade) -> Result<(), Error> {
    let (client, server) = tokio::try_join!(client, server)?;
    tokio::io::copy_bidirectional(&mut TokioIo::new(client), &mut TokioIo::new(server)).await?;
    Ok(())
}

fn status(code: u16, request: &Request) -> Response<Body> {
    let status = StatusCode::from_u16(code).expect("an HTTP status");
    let text = status.canonical_reason().unwrap_or_default();
    let reason = match code {
        422 => "Invalid".into(),
        500 => "InternalError".into(),
        _ => text.replace(' ', ""),
    };
    let body = json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason,
        "message": format!("{request}: {}", text.to_lowercase())});
    let response = Response::builder().status(status).header(header::CONTENT_TYPE, "application/json");
    response.body(json_body(&body)).expect("a response")
}

fn json_body(value: &Value) -> Body {
    value.to_string().into_bytes().into()
}
