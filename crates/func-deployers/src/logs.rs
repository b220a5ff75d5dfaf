//! What a function's pods write, whichever deployer runs them.

use std::{collections::HashSet, future::ready, io, time::Duration};

use func_model::root_cause;
use futures::{
    AsyncBufRead, AsyncBufReadExt, AsyncReadExt, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use kube::api::LogParams;
use serde_json::Value;

use crate::{Cluster, Deployers, Error, Id, Object, Result, cluster::Change, names::CONTAINER};

/// A longer line is delivered in pieces.
const LINE_LIMIT: u64 = 1 << 20;

/// Which lines to read.
#[derive(Clone, Debug, Default)]
pub struct LogOptions {
    /// Go on as lines are written, and as pods come and go.
    pub follow: bool,
    /// Leave out older lines.
    pub since: Option<Duration>,
    /// Start with so many of each pod's last lines.
    pub tail: Option<i64>,
}

/// One line of a log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogLine {
    /// The pod that wrote it.
    pub pod: String,
    /// The line, without its end.
    pub text: String,
}

impl Deployers {
    /// The logs of a function's pods.
    pub async fn logs(
        &self,
        namespace: &str,
        name: &str,
        options: LogOptions,
    ) -> Result<BoxStream<'static, Result<LogLine>>> {
        let query = self.find(namespace, name).await?.1.pods(namespace, name);
        let cluster = self.cluster.clone();
        let parameters = LogParams {
            container: Some(CONTAINER.to_owned()),
            follow: options.follow,
            since_seconds: options.since.map(|since| i64::try_from(since.as_secs()).unwrap_or(i64::MAX).max(1)),
            tail_lines: options.tail,
            ..LogParams::default()
        };
        let pods = self.cluster.list(&query).await?;
        if !options.follow {
            let started = pods.into_iter().filter(|pod| run_of(pod).is_some());
            return Ok(stream::iter(started)
                .flat_map(move |pod| cluster.log_lines(pod.id(), parameters.clone()))
                .boxed());
        }
        let mut seen = HashSet::new();
        let runs = self.cluster.watch(query).flat_map(|change| {
            stream::iter(match change {
                Ok(Change::All(pods)) => pods,
                Ok(Change::Put(pod)) => vec![pod],
                // The watch tries again by itself.
                Ok(Change::Gone(_)) | Err(_) => Vec::new(),
            })
        });
        let runs = runs.filter(move |pod| ready(run_of(pod).is_some_and(|run| seen.insert(run))));
        Ok(runs.flat_map_unordered(None, move |pod| cluster.log_lines(pod.id(), parameters.clone())).boxed())
    }
}

/// Tells each run of the function's container from the others; `None` until it has started once.
fn run_of(pod: &Object) -> Option<(String, i64)> {
    let status = pod.items("/status/containerStatuses").iter().find(|status| status["name"] == CONTAINER)?;
    let has_run = |state: &Value| state["running"].is_object() || state["terminated"].is_object();
    let restarts = status["restartCount"].as_i64().unwrap_or(0);
    (has_run(&status["state"]) || has_run(&status["lastState"])).then(|| (pod.name().to_owned(), restarts))
}

impl Cluster {
    /// The log of one container. It ends with the container or, if the pod has gone, at once. A broken connection is an error.
    pub fn log_lines(&self, pod: Id, parameters: LogParams) -> BoxStream<'static, Result<LogLine>> {
        let cluster = self.clone();
        let open = async move {
            let (pods, action) = (cluster.pods(&pod.namespace), format!("read the log of {pod}"));
            let reader = cluster.request(&action, pods.log_stream(&pod.name, &parameters)).await?;
            let lines = stream::try_unfold(Box::pin(reader), |mut reader| async {
                io::Result::Ok(next_line(&mut reader).await?.map(|line| (line, reader)))
            });
            let lines = lines.map_err(move |error| cluster.unreachable(root_cause(&error)));
            Ok::<_, Error>(lines.map_ok(move |text| LogLine { pod: pod.name.clone(), text }))
        };
        stream::once(open)
            .try_flatten()
            .filter(|line| ready(!line.as_ref().is_err_and(|error: &Error| error.has_status(404))))
            .boxed()
    }
}

async fn next_line(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    let length = reader.take(LINE_LIMIT).read_until(b'\n', &mut line).await?;
    Ok((length > 0).then(|| String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned()))
}
