//! Carries all requests over one HTTP/2 connection. kube's own client opens one, with its handshake, for each
//! request that runs beside another, and a deploy starts with ten.

use std::{
    error::Error,
    iter::successors,
    sync::{Arc, OnceLock},
    time::Duration,
};

use h2::Reason;
use http::{Request, Response, header, uri::Scheme};
use http_body_util::{BodyExt, combinators::BoxBody};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{
        Client,
        connect::{CaptureConnection, HttpConnector, capture_connection},
    },
    rt::{TokioExecutor, TokioTimer},
};
use kube::client::{Body, ConfigExt};
use rustls::pki_types::ServerName;
use tokio::sync::Semaphore;
use tower::{BoxError, ServiceBuilder};
use tower_http::decompression::DecompressionLayer;

/// An API server allows a connection 100, and more would wait for a watch or a log to end.
const STREAMS: usize = 90;
/// So that a log that nobody reads does not hold up the other streams.
const CONNECTION_WINDOW: u32 = 1 << 30;
/// Notices a dead connection, and keeps a live one open through a long build.
const PING_EVERY: Duration = Duration::from_secs(30);

type Pool = Client<HttpsConnector<HttpConnector>, Body>;

struct Transport {
    /// HTTP/2 where the server agrees to it.
    shared: Pool,
    /// HTTP/1.1, for upgrades to a WebSocket and for what the shared connection has no room for or turns away.
    separate: Pool,
    streams: Arc<Semaphore>,
    first_connection: OnceLock<CaptureConnection>,
}

pub(super) fn client(mut config: kube::Config) -> kube::Result<kube::Client> {
    let server_name = config.tls_server_name.clone().map(ServerName::try_from).transpose();
    let is_direct = config.proxy_url.is_none() && config.cluster_url.scheme() == Some(&Scheme::HTTPS);
    let (true, Ok(server_name)) = (is_direct, server_name) else { return config.try_into() };
    let login = config.auth_layer()?;
    // A login plugin takes up to seconds. One that has given a token need not be asked for a certificate.
    config.auth_info.exec.take_if(|_| login.is_some());
    let tls = config.rustls_client_config()?;

    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let secured = || {
        let builder = HttpsConnectorBuilder::new().with_tls_config(tls.clone()).https_only();
        let named = server_name.clone().map(FixedServerNameResolver::new);
        named.into_iter().fold(builder, |builder, name| builder.with_server_name_resolver(name)).enable_http1()
    };
    let mut pools = Client::builder(TokioExecutor::new());
    pools.timer(TokioTimer::new()).pool_timer(TokioTimer::new());
    pools.http2_initial_connection_window_size(CONNECTION_WINDOW);
    pools.http2_keep_alive_interval(PING_EVERY).http2_keep_alive_while_idle(true);
    let transport = Arc::new(Transport {
        shared: pools.build(secured().enable_http2().wrap_connector(tcp.clone())),
        separate: pools.build(secured().wrap_connector(tcp)),
        streams: Arc::new(Semaphore::new(STREAMS)),
        first_connection: OnceLock::new(),
    });
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!config.disable_compression))
        .option_layer(login)
        .layer(config.extra_headers_layer()?)
        .service_fn(move |request| Arc::clone(&transport).send(request));
    Ok(kube::Client::new(service, config.default_namespace))
}

impl Transport {
    async fn send(
        self: Arc<Self>,
        request: Request<Body>,
    ) -> Result<Response<BoxBody<bytes::Bytes, BoxError>>, BoxError> {
        let is_upgrade = request.headers().contains_key(header::UPGRADE);
        let stream = Arc::clone(&self.streams).try_acquire_owned().ok().filter(|_| !is_upgrade);
        let response = if stream.is_some() {
            let (head, body) = request.into_parts();
            let copy = body.try_clone().map(|body| Request::from_parts(head.clone(), body));
            let mut request = Request::from_parts(head, body);
            self.follow_the_first(&mut request).await;
            match (self.shared.request(request).await, copy) {
                (Err(error), Some(copy)) if was_turned_away(&error) => self.separate.request(copy).await,
                (response, _) => response,
            }
        } else {
            self.separate.request(request).await
        };
        Ok(response?.map(|body| {
            let holding_the_stream = move |error| {
                let _until_dropped = &stream;
                BoxError::from(error)
            };
            body.map_err(holding_the_stream).boxed()
        }))
    }

    /// The pool learns that a connection can be shared only once it has one. Until then, it opens more.
    async fn follow_the_first(&self, request: &mut Request<Body>) {
        let mut is_first = false;
        let first = self.first_connection.get_or_init(|| {
            is_first = true;
            capture_connection(request)
        });
        if !is_first {
            first.clone().wait_for_connection_metadata().await;
        }
    }
}

/// Whether the server has said that it did not act on the request. API servers and their fronts retire connections
/// to spread load (`--goaway-chance`), and drop the requests that were still on their way.
fn was_turned_away(error: &(dyn Error + 'static)) -> bool {
    let cause = successors(Some(error), |&error| error.source()).find_map(|cause| cause.downcast_ref::<h2::Error>());
    cause.filter(|cause| cause.is_remote()).is_some_and(|cause| {
        cause.reason() == Some(if cause.is_go_away() { Reason::NO_ERROR } else { Reason::REFUSED_STREAM })
    })
}
