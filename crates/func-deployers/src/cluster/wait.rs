//! Waiting: a watch, a pure predicate and a deadline.

use std::{collections::HashSet, time::Duration};

use func_model::Events;
use futures::{FutureExt, StreamExt, stream::select_all};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::{Cluster, Id, Object, Query, explain, write::deleted};
use crate::{Error, Event, Result};

/// A healthy rollout passes through several states, each sooner than this.
const LASTING: Duration = Duration::from_secs(3);
/// Related objects tell why a wait lasts or fails. One that is over this soon is spared their requests.
const QUICK: Duration = Duration::from_millis(100);

/// How far an object is from being usable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// It works.
    Ready,
    /// It is on its way, and waits for this.
    Pending(String),
    /// It has failed in a way that sometimes passes. Failed, if that lasts for the given time.
    Doubtful(String, Duration),
    /// It will not become ready.
    Failed(String),
}

impl Progress {
    /// What a controller has had no time to look at.
    pub fn unseen() -> Self {
        Self::Pending("its controller has not reported on it".to_owned())
    }

    /// Reads the usual `Ready` condition, unless that is about an earlier generation.
    pub fn of_ready_condition(object: &Object) -> Self {
        let Some(ready) = object.condition("Ready") else { return Self::unseen() };
        let observed = ready["observedGeneration"].as_i64().or(object["status"]["observedGeneration"].as_i64());
        match ready["status"].as_str() {
            _ if observed.is_some_and(|observed| observed < object.count("/metadata/generation")) => Self::unseen(),
            Some("True") => Self::Ready,
            // Controllers report a failure between two tries.
            Some("False") => Self::Doubtful(explain(ready), Duration::from_secs(2)),
            _ => Self::Pending(explain(ready)),
        }
    }
}

/// The terms of one wait.
#[derive(Clone, Debug)]
pub struct Wait {
    /// When to give up.
    pub timeout: Duration,
    /// Further objects that the predicate gets to see after a moment, as far as the account may watch them.
    pub related: Vec<Query>,
    /// Told that the wait has begun, and of each reason for it that lasts.
    pub events: Events<Event>,
}

impl Cluster {
    /// Watches `object` until `judge` finds it ready, and returns it. Makes no request if it already is.
    pub async fn wait(
        &self,
        object: Object,
        wait: &Wait,
        judge: impl Fn(&Object, &[&Object]) -> Progress,
    ) -> Result<Object> {
        let mut reason = match judge(&object, &[]) {
            Progress::Ready => return Ok(object),
            Progress::Pending(reason) | Progress::Doubtful(reason, _) | Progress::Failed(reason) => reason,
        };
        let subject = Box::new(object.id());
        let later = |query: &Query| {
            let watch = self.watch(query.clone());
            sleep(QUICK).map(|()| watch).flatten_stream().boxed()
        };
        let watches = std::iter::once(self.watch(Query::only(&subject))).chain(wait.related.iter().map(later));
        let mut changes = select_all(watches.enumerate().map(|(at, watch)| watch.map(move |change| (at, change))));
        let mut known = vec![Vec::new(); 1 + wait.related.len()];
        known[0].push(object.clone());
        let deadline = Instant::now() + wait.timeout;
        let mut verdict_at: Option<Instant> = None;
        let (mut reported, mut report_at) = (HashSet::new(), None);
        let mut report = |reason: &str| {
            let is_new = reported.insert(reason.to_owned());
            if is_new {
                wait.events.emit(Event::Waiting { subject: object.id(), reason: reason.to_owned() });
            }
            is_new
        };
        loop {
            let (at, change) = tokio::select! {
                Some(next) = changes.next() => next,
                () = sleep_until(report_at.unwrap_or(deadline)), if report_at.is_some() => {
                    report(&reason);
                    report_at = None;
                    continue;
                }
                () = sleep_until(verdict_at.map_or(deadline, |at| at.min(deadline))) => return Err(match verdict_at {
                    Some(_) => Error::Failed { subject, reason, logs: Vec::new() },
                    None => Error::TimedOut { subject, waited: wait.timeout, reason, logs: Vec::new() },
                }),
            };
            match change {
                Ok(change) => change.apply_to(&mut known[at]),
                Err(error) if at == 0 && error.is_forbidden() => return Err(error),
                // The watch tries again by itself.
                Err(error) if at == 0 && verdict_at.is_none() => {
                    reason = error.to_string();
                    continue;
                }
                Err(_) => continue,
            }
            let current = known[0].iter().find(|seen| seen.uid() == object.uid()).ok_or_else(|| deleted(&subject))?;
            let previous = reason;
            (reason, verdict_at) = match judge(current, &known[1..].iter().flatten().collect::<Vec<_>>()) {
                Progress::Ready => return Ok(current.clone()),
                Progress::Failed(reason) => return Err(Error::Failed { subject, reason, logs: Vec::new() }),
                Progress::Pending(reason) => (reason, None),
                Progress::Doubtful(reason, patience) => (reason, verdict_at.or(Some(Instant::now() + patience))),
            };
            if report("it is not ready yet") || reason != previous {
                report_at = Some(Instant::now() + LASTING);
            }
        }
    }

    /// Deletes `live` and waits until its finalizers have let it go.
    pub async fn remove(&self, live: &Object, patience: Duration) -> Result<()> {
        if self.delete(live).await? { self.await_gone(live, patience).await } else { Ok(()) }
    }

    pub(crate) async fn await_gone(&self, live: &Object, patience: Duration) -> Result<()> {
        let id = live.id();
        let mut changes = self.watch(Query::only(&id));
        let gone = async {
            let mut known = Vec::new();
            while let Some(change) = changes.next().await {
                let Ok(change) = change else { continue };
                change.apply_to(&mut known);
                if known.iter().all(|object| object.uid() != live.uid()) {
                    break;
                }
            }
        };
        timeout(patience, gone).await.map_err(|_| still_there(&id))
    }
}

pub(crate) fn still_there(id: &Id) -> Error {
    Error::refused(
        "still_deleting",
        format!("{id} is being deleted, and its finalizers have not let it go"),
        "check that the controller of that kind is running, then run the command again",
    )
}
