//! Function templates, OCI image builds and the registry client.
//!
//! A [`Builder`] turns a function's folder into an [`Image`] with this machine's own toolchains, and pushes it through
//! [`Registries`]. Every layer is cached under a hash of what it is made from, so building is also how to find out
//! that nothing has changed.

mod archive;
mod base;
mod builder;
mod cache;
pub mod containers;
mod error;
mod event;
mod files;
mod hash;
mod http;
mod image;
mod job;
mod layer;
pub mod local;
mod oci;
mod registry;
mod runtimes;
mod source;
pub mod templates;
mod text;
mod tool;

pub use base::mirrored;
pub use builder::{BuildOptions, Builder};
pub use cache::{Cache, CacheUsage};
pub use error::Error;
pub use event::{BlobOutcome, Direction, Event};
pub use http::http_client;
pub use image::Image;
pub use registry::{Credential, HostOptions, Pushed, Registries, RegistryError, RegistryOptions};
pub use source::{SourceFiles, source_files};

type Result<T, E = Error> = std::result::Result<T, E>;

/// Runs work that reads, hashes or compresses files off the async threads.
async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)?
}
