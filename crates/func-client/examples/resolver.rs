//! Deploys a function where KEDA has a namespace of its own: `cargo run --example resolver -- FOLDER`.

use std::{env, error::Error, io::Write, sync::Arc};

use func_client::{Client, ClientOptions, DeployRequest};
use func_deployers::{Cluster, InterceptorResolver, async_trait};
use func_model::Project;

/// Knows where this platform keeps KEDA's interceptor. It could also ask the cluster.
struct Autoscaling;

#[async_trait]
impl InterceptorResolver for Autoscaling {
    async fn candidates(&self, _: &Cluster) -> Vec<String> {
        vec!["autoscaling".to_owned()]
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let folder = env::args().nth(1).ok_or("usage: resolver FOLDER")?;
    let client = Client::new(ClientOptions {
        extension: Some(Arc::new(|deployers| deployers.with_interceptor_resolver(Autoscaling))),
        ..ClientOptions::ambient()
    });
    let deployment = client.deploy(&mut Project::load(folder.as_ref(), None)?, &DeployRequest::default()).await?;
    Ok(writeln!(std::io::stdout(), "{}", deployment.url())?)
}
