//! How to reach registries and log in to them.

use std::{collections::BTreeMap, env, fmt, net::SocketAddr, path::PathBuf, time::Duration};

use crate::files::path_variable;

/// Settings for all registries. The default reads no file of the user's; [`RegistryOptions::ambient`] does.
#[derive(Clone, Debug)]
pub struct RegistryOptions {
    /// Settings for single registries, by [`func_model::ImageRef::registry`].
    pub hosts: BTreeMap<String, HostOptions>,
    /// Files in the format of Docker's `config.json`, to be tried in this order. Missing ones are skipped.
    pub auth_files: Vec<PathBuf>,
    /// PEM files of authorities to trust beside the system's.
    pub ca_files: Vec<PathBuf>,
    /// Folders like Docker's `certs.d`, holding `<host>/*.crt` and client certificates.
    pub certs_dirs: Vec<PathBuf>,
    /// Takes base images from the cache alone, and tells package managers the same. Pushing still works.
    pub offline: bool,
    /// How long a registry may neither send nor accept a byte.
    pub timeout: Duration,
}

/// Settings for one registry.
#[derive(Clone, Debug, Default)]
pub struct HostOptions {
    /// The only login to try.
    pub credential: Option<Credential>,
    /// Accepts any certificate, and plain HTTP.
    pub insecure: bool,
    /// Further authorities to trust, as PEM.
    pub ca_pem: Vec<u8>,
    /// Connects here, such as to a forwarded port. TLS and the `Host` header still use the registry's name.
    pub via: Option<SocketAddr>,
}

/// A login to a registry.
#[derive(Clone, PartialEq, Eq)]
pub enum Credential {
    /// A name with its password or personal access token.
    Password {
        /// The name.
        username: String,
        /// The secret.
        password: String,
    },
    /// An identity token, to be exchanged for access; failing that, it is sent as a bearer token.
    Token(String),
}

impl Default for RegistryOptions {
    fn default() -> Self {
        let (hosts, auth_files, ca_files, certs_dirs) = Default::default();
        Self { hosts, auth_files, ca_files, certs_dirs, offline: false, timeout: Duration::from_secs(15) }
    }
}

impl RegistryOptions {
    /// With the logins and certificates that func, Docker and Podman keep for this user.
    pub fn ambient() -> Self {
        let in_home = |path| Some(env::home_dir()?.join(path));
        let config = path_variable("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
        let docker = path_variable("DOCKER_CONFIG").or_else(|| in_home(".docker"));
        let below = |dir: &Option<PathBuf>, path| dir.as_ref().map(|dir| dir.join(path));
        let auth_files = [
            path_variable("REGISTRY_AUTH_FILE"),
            below(&config, "func/auth.json"),
            below(&docker, "config.json"),
            below(&path_variable("XDG_RUNTIME_DIR"), "containers/auth.json"),
            below(&config, "containers/auth.json"),
        ];
        let certs_dirs = [
            below(&docker, "certs.d"),
            below(&config, "docker/certs.d"),
            below(&config, "containers/certs.d"),
            Some("/etc/docker/certs.d".into()),
            Some("/etc/containers/certs.d".into()),
        ];
        Self {
            auth_files: auth_files.into_iter().flatten().collect(),
            certs_dirs: certs_dirs.into_iter().flatten().collect(),
            ..Self::default()
        }
    }
}

impl fmt::Debug for Credential {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Password { username, .. } => write!(formatter, "Password({username:?}, ..)"),
            Self::Token(_) => formatter.write_str("Token(..)"),
        }
    }
}
