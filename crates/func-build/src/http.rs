//! What func's HTTP clients have in common.

use reqwest::{Client, ClientBuilder, redirect::Policy};

/// An HTTP client as func sets one up: it follows no redirect, and speaks HTTP/1.1, which gives each transfer a
/// connection, and so a congestion window, of its own. Without `tls` it trusts no authority, since loading the
/// system's takes longer than most calls to this machine.
pub fn http_client(tls: bool) -> ClientBuilder {
    // It fails only if the program has chosen a provider already.
    #[expect(deprecated, reason = "ring is the provider that kube uses")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().user_agent(concat!("func/", env!("CARGO_PKG_VERSION")));
    let builder = builder.http1_only().redirect(Policy::none());
    if tls { builder } else { builder.tls_certs_only([]) }
}
