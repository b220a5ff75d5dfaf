//! The harness of the end-to-end tests and the benchmark. docs/testing.md shows how to use it.
//!
//! Tests are plain blocking functions. Whatever goes wrong in here panics, with the reason.

mod audit;
mod client;
mod cluster;
mod command;
mod context;
mod distance;
mod image;
pub mod kind;
mod local;
mod namespace;
mod output;
pub mod played;
mod programs;
mod proxy;
mod runtime;
mod spare;
mod testbed;

pub use audit::Audit;
pub use client::{SteadyClient, Traffic, await_answer, http_get};
pub use cluster::Objects;
pub use command::{Args, Cmd, Running};
pub use context::{ApiTest, FullTest, TestContext};
pub use distance::Distance;
pub use image::Unpacked;
pub use kind::Kind;
pub use local::LocalRun;
pub use namespace::Namespace;
pub use output::Output;
pub use programs::{build_example, build_func, build_func_util, cargo, func_util, peer, workspace};
pub use proxy::{Fault, Proxy, Request};
pub use runtime::block_on;
pub use spare::SpareCluster;
pub use testbed::Testbed;
