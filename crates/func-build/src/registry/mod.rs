//! A client for OCI registries.
//!
//! From the wire up: `transport` sends one request, `host` finds the scheme and follows redirects, `auth` answers
//! challenges with what `logins` finds, and `pull` and `push` speak the distribution API.

mod auth;
mod error;
mod host;
mod logins;
mod options;
mod pull;
mod push;
mod transport;

use std::{
    collections::{BTreeMap, HashMap},
    fmt,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use auth::Access;
pub use error::RegistryError;
use func_model::{Digest, ImageRef};
use host::Host;
pub use options::{Credential, HostOptions, RegistryOptions};
pub use push::Pushed;

use crate::{Result, oci::Manifest};

/// Connections and tokens for any number of registries. Clones share them.
#[derive(Clone)]
pub struct Registries {
    options: Arc<RegistryOptions>,
    hosts: Arc<Mutex<HashMap<String, Arc<Host>>>>,
}

/// One repository, and the rights to ask for on it.
#[derive(Clone)]
pub(crate) struct Repository {
    host: Arc<Host>,
    access: Access,
}

impl Registries {
    /// Nothing is read or contacted until it is needed.
    pub fn new(options: RegistryOptions) -> Self {
        Self { options: Arc::new(options), hosts: Arc::default() }
    }

    /// The settings in use.
    pub fn options(&self) -> &RegistryOptions {
        &self.options
    }

    /// The digest that `image` stands for now. One that is already pinned costs no request.
    pub async fn resolve(&self, image: &ImageRef) -> Result<Digest> {
        if let Some(digest) = image.digest() {
            return Ok(digest.clone());
        }
        let repository = self.to_pull(image);
        match repository.current_digest(image.reference()).await? {
            Some(digest) => Ok(digest),
            None => Ok(repository.manifest_bytes(image).await?.0),
        }
    }

    /// The logins that would be tried for `image`, in order.
    pub async fn logins(&self, image: &ImageRef) -> Vec<Credential> {
        self.to_pull(image).logins().await.found.iter().map(|login| login.credential.clone()).collect()
    }

    /// The labels of `image`, or of its first platform.
    pub async fn labels(&self, image: &ImageRef) -> Result<BTreeMap<String, String>> {
        let repository = self.to_pull(image);
        let (_, mut manifest) = repository.manifest(image).await?;
        if let Manifest::Index { manifests } = &manifest
            && let Some(first) = manifests.first()
        {
            (_, manifest) = repository.manifest(&image.with_digest(first.digest.clone())).await?;
        }
        let Manifest::Image { config, .. } = manifest else { return Ok(BTreeMap::new()) };
        Ok(repository.config(&config).await?.config.and_then(|process| process.labels).unwrap_or_default())
    }

    /// The repository of a base image, for what the cache lacks.
    pub(crate) fn of_base(&self, image: &ImageRef) -> Result<Repository> {
        if self.options.offline {
            return Err(RegistryError::Offline { image: image.to_string() }.into());
        }
        Ok(self.to_pull(image))
    }

    fn to_pull(&self, image: &ImageRef) -> Repository {
        self.repository(image, false)
    }

    fn repository(&self, image: &ImageRef, push: bool) -> Repository {
        let name = image.registry();
        let host = Arc::clone(locked(&self.hosts).entry(name.into()).or_insert_with(|| Host::new(name, &self.options)));
        Repository { host, access: Access { repository: image.repository().into(), push, mount_from: None } }
    }
}

impl fmt::Debug for Registries {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Registries").field(&self.options).finish()
    }
}

/// These locks guard only memos, which a panic cannot leave half-made.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
