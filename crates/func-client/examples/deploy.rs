//! Deploys the function in a folder with the caller's own `kube::Client`, and prints each step.
//!
//! `cargo run --example deploy -- FOLDER REGISTRY`

#![expect(clippy::print_stdout, clippy::print_stderr, reason = "this is a program")]

use std::{env, error::Error};

use func_client::{Client, ClientOptions, Cluster, DeployRequest, Event, Override};
use func_model::{Events, Project};

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let (folder, registry) = env::args().nth(1).zip(env::args().nth(2)).ok_or("usage: deploy FOLDER REGISTRY")?;
    let kube = kube::Client::try_default().await?;
    let client = Client::new(ClientOptions {
        cluster: Some(Cluster::new(kube)),
        events: Events::new(|event: Event| match event {
            Event::Cluster(step) => eprintln!("cluster: {step}"),
            other => eprintln!("{other}"),
        }),
        ..ClientOptions::ambient()
    });

    let mut project = Project::load(folder.as_ref(), None)?;
    let mut request = DeployRequest::default();
    request.overrides.registry = Override::Set(registry);
    let deployment = tokio::spawn(async move { client.deploy(&mut project, &request).await }).await??;
    println!("{}", deployment.url());
    Ok(())
}
