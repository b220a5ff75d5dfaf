//! Deploys a ready image with an exposer of its own: `cargo run --example exposer -- FOLDER IMAGE`.

use std::{env, error::Error, io::Write};

use func_deployers::*;
use func_model::{Events, Expose, Project};
use serde_json::{Value, json};

/// Serves `expose: loadbalancer` with a node port. Recording, rollback and sweeping come with the trait.
struct NodePort;

impl Exposer for NodePort {
    fn mode(&self) -> Expose {
        Expose::LoadBalancer
    }
    fn kind(&self) -> Kind {
        Kind::SERVICE
    }
    fn complete(&self, target: &mut Target) -> Result<()> {
        LoadBalancerExposer.complete(target) // Refuses keda, whose interceptor this would bypass too.
    }
    fn naming(&self, target: &Target) -> (String, usize) {
        (format!("{}-node-port", target.name), names::LABEL_LIMIT)
    }
    fn spec(&self, target: &Target, _: &str, _: Option<&Object>) -> Value {
        json!({"type": "NodePort", "selector": target.pod_labels, "ports": [{"port": names::PORT}]})
    }
    fn admission(&self, _: &Object) -> Progress {
        Progress::Ready // The API server has assigned the port by the time it answers.
    }
    fn endpoint(&self, _: &Target, service: &Object) -> Endpoint {
        let port = service.count("/spec/ports/0/nodePort");
        Endpoint { url: format!("http://nodes.example.com:{port}"), ..Endpoint::default() }
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (folder, image) = env::args().nth(1).zip(env::args().nth(2)).ok_or("usage: exposer FOLDER IMAGE")?;
    let cluster = Cluster::connect(&ConnectOptions::default()).await?;
    let function = Project::load(folder.as_ref(), None)?.function().clone();
    let request = DeployRequest::new(function, cluster.default_namespace());
    let deployers = Deployers::new(cluster, Events::default()).with_exposer(NodePort);
    let deployed = deployers.deploy(deployers.gate(request).await?, &image.parse()?).await?;
    Ok(writeln!(std::io::stdout(), "{}", deployed.urls[0].url)?)
}
