//! Versioned installs of Knative, KEDA and Tekton.
//!
//! [`Installer::plan_install`] and [`Installer::plan_uninstall`] read all that is needed and refuse what cannot work,
//! without writing. [`Installer::carry_out`] then does what the [`Plan`] says. Objects are applied, awaited and deleted
//! by `func-deployers`.

mod catalog;
mod download;
mod error;
mod event;
mod install;
mod manager;
mod manifest;
mod merge;
mod objects;
mod plan;
mod record;
mod rights;
mod rollout;
mod setting;
mod source;
mod status;
mod uninstall;
mod versions;

pub use catalog::Component;
pub use download::Mirror;
pub use error::{Error, Result};
pub use event::Event;
use func_deployers::Cluster;
use func_model::Events;
use futures::{StreamExt, TryStreamExt, stream};
pub use manager::Manager;
pub use plan::{Action, Change, Patience, Plan, Step};
pub use semver::Version;
pub use source::Source;
pub use status::{State, Status};
pub use versions::Wanted;

/// Each request under way takes a connection, and so a TLS handshake.
const REQUESTS_AT_ONCE: usize = 8;

/// Installs, upgrades and removes components on one cluster.
#[derive(Clone, Debug)]
pub struct Installer {
    cluster: Cluster,
    events: Events<Event>,
}

impl Installer {
    /// Makes no request.
    pub fn new(cluster: Cluster, events: Events<Event>) -> Self {
        Self { cluster, events }
    }

    fn report(&self, event: func_deployers::Event) {
        self.events.emit(Event::Cluster(event));
    }

    fn warn(&self, text: String) {
        self.report(func_deployers::Event::Warning(text));
    }
}

/// Runs `requests`, several at a time, and gives their answers in order.
async fn together<T, E>(requests: impl IntoIterator<Item: Future<Output = Result<T, E>>>) -> Result<Vec<T>, E> {
    let numbered = requests.into_iter().enumerate().map(|(at, request)| async move { Ok((at, request.await?)) });
    let mut answers: Vec<(usize, T)> = stream::iter(numbered).buffer_unordered(REQUESTS_AT_ONCE).try_collect().await?;
    answers.sort_by_key(|(at, _)| *at);
    Ok(answers.into_iter().map(|(_, answer)| answer).collect())
}
