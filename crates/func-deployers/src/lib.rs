//! Runs functions on Kubernetes: the gate, the raw, keda and knative deployers, and exposure.
//!
//! [`Deployers`] is the way in. [`Deployers::gate`] refuses what cannot work and returns a [`Plan`], which
//! [`Deployers::deploy`] carries out once there is an image. [`Renderer`] gives the same objects with no cluster.

mod cluster;
mod delete;
mod deploy;
mod deployer;
mod deployers;
mod diff;
mod error;
mod event;
mod export;
mod exposers;
mod exposure;
mod gate;
mod inspect;
mod live;
mod logs;
pub mod names;
mod reach;
mod reading;
mod related;
mod render;

pub use async_trait::async_trait;
pub use cluster::{Applied, Change, Cluster, ConnectOptions, Field, Id, Kind, Object, Progress, Query, Wait, explain};
pub use deploy::{Deployed, Outcome};
pub use deployer::{
    Deployer, Interceptor, InterceptorResolver, KedaDeployer, KnativeDeployer, RawDeployer, Status, Url, pods,
};
pub use deployers::{DEFAULT_UTILS_IMAGE, Deployers};
pub use diff::Difference;
pub use error::{Error, Result};
pub use event::Event;
pub use export::{Rendered, Renderer};
pub use exposers::{GatewayExposer, IngressExposer, LoadBalancerExposer};
pub use exposure::{Backend, Endpoint, Exposer, Target};
pub use gate::{
    DeployRequest, Plan, UninstallProbe,
    examine::{Examination, Finding},
};
pub use inspect::{Description, Summary};
pub use live::Live;
pub use logs::{LogLine, LogOptions};
pub use reach::{Forward, Reach, UtilityPod};
pub use render::{Blueprint, Facts, Manifests};
pub use tokio_util::sync::CancellationToken;
