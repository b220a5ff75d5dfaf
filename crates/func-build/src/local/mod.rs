//! A function as a plain process on this machine.
//!
//! [`Builder::prepare`] installs and compiles, [`Program::start`] gives a ready [`Process`], a [`Listing`] lets other
//! commands find it, and a [`Watcher`] says when to do it all again.

mod address;
mod env_file;
mod group;
mod listing;
mod process;
mod watch;

use std::{
    collections::BTreeMap,
    net::SocketAddr,
    path::{Path, PathBuf},
    time::Duration,
};

pub use address::Port;
pub use env_file::read_env_file;
use func_model::Function;
pub use listing::Listing;
pub use process::{Line, Process};
pub use watch::Watcher;

use crate::{
    BuildOptions, Builder, Result,
    job::Job,
    runtimes::{self, Start},
};

const START_TIMEOUT: Duration = Duration::from_secs(60);

/// A function that is ready to be started.
pub struct Program {
    root: PathBuf,
    command: Vec<String>,
    /// What the runtime needs, under the function's own variables.
    env: Vec<(String, String)>,
    listens_by: Option<[&'static str; 2]>,
    readiness_path: String,
    start_timeout: Duration,
}

impl Builder {
    /// Installs and compiles what the function in `root` needs to run on this machine, whatever its builder.
    pub async fn prepare(&self, root: &Path, function: &Function, options: &BuildOptions) -> Result<Program> {
        let (language, job) = (runtimes::find(&function.runtime)?, Job::new(self, root, function, options)?);
        let Start { command, env } = language.local(&job).await?;
        Ok(Program {
            root: job.root,
            command,
            env,
            listens_by: language.listens_by(),
            readiness_path: function.deploy.health_endpoints.readiness_path().into(),
            start_timeout: function.run.start_timeout.map_or(START_TIMEOUT, |timeout| timeout.0),
        })
    }
}

impl Program {
    /// All that is added to the caller's environment. Where to listen is not the function's to change.
    fn environment(&self, variables: &BTreeMap<String, String>, address: SocketAddr) -> BTreeMap<String, String> {
        let (host, port) = (address.ip().to_string(), address.port().to_string());
        let mut place = vec![("LISTEN_ADDRESS", address.to_string()), ("PORT", port.clone())];
        place.extend(self.listens_by.into_iter().flatten().zip([host, port]));
        let place = place.into_iter().map(|(name, value)| (name.into(), value));
        self.env.iter().cloned().chain(variables.clone()).chain(place).collect()
    }
}
