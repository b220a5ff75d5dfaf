//! Starting a function, knowing when it is ready, and stopping it.

use std::{
    collections::BTreeMap,
    io,
    net::SocketAddr,
    process::{ExitStatus, Stdio},
    time::Duration,
};

use func_model::Events;
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    process::{Child, Command},
    task::JoinSet,
    time::{sleep, timeout},
};

use super::{Port, Program, group::Group};
use crate::{Error, Result, http_client};

/// How long a function has to finish its requests before it is killed.
const GRACE: Duration = Duration::from_secs(5);

/// A longer line is delivered in pieces.
const LINE_LIMIT: u64 = 1 << 20;

/// A line that a function wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    /// Without its end.
    pub text: String,
    /// Whether it went to stderr.
    pub is_stderr: bool,
}

/// A function's process. Dropping it kills it, with all that it started.
pub struct Process {
    /// Until it has been stopped.
    group: Option<Group>,
    child: Child,
    /// These end when the last process that holds the pipes does.
    relays: JoinSet<()>,
    readiness_url: String,
    start_timeout: Duration,
}

impl Program {
    /// Starts it on `port`, with the caller's environment and `variables`. What it writes goes to `output`.
    pub fn start(
        &self,
        port: &mut Port,
        variables: &BTreeMap<String, String>,
        output: &Events<Line>,
    ) -> Result<Process> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).current_dir(&self.root).envs(self.environment(variables, port.address()));
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        port.release()?;
        let (group, mut child) = Group::spawn(&mut command)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot start `{}`: {error}", self.command[0])))?;
        let mut relays = JoinSet::new();
        relays.spawn(relay(child.stdout.take(), false, output.clone()));
        relays.spawn(relay(child.stderr.take(), true, output.clone()));
        let readiness_url = url(port.reachable(), &self.readiness_path);
        Ok(Process { group: Some(group), child, relays, readiness_url, start_timeout: self.start_timeout })
    }
}

impl Process {
    /// Waits until the readiness endpoint answers as Kubernetes wants it to.
    pub async fn ready(&mut self) -> Result<()> {
        let mut last = String::from("no answer");
        let probing = timeout(self.start_timeout, probe(&self.readiness_url, &mut last));
        let probed = tokio::select! {
            status = self.child.wait() => return Err(Error::Exited { status: status? }),
            probed = probing => probed,
        };
        probed.map_err(|_| Error::NotReady { url: self.readiness_url.clone(), waited: self.start_timeout, last })?
    }

    /// Waits until it ends by itself.
    pub async fn exited(&mut self) -> Result<ExitStatus> {
        Ok(self.child.wait().await?)
    }

    /// Asks it and all that it started to stop, and kills what is left after five seconds.
    pub async fn stop(&mut self) {
        let Self { group, child, relays, .. } = self;
        group.iter().for_each(Group::ask_to_stop);
        let mut gone = async |patience| {
            let waiting = async {
                let _ = child.wait().await;
                while relays.join_next().await.is_some() {}
            };
            timeout(patience, waiting).await.is_ok()
        };
        let has_stopped = gone(GRACE).await;
        *group = None;
        if !has_stopped {
            // Not for ever: a process that has left the group may hold the pipes.
            gone(Duration::from_secs(1)).await;
        }
    }
}

fn url(address: SocketAddr, path: &str) -> String {
    format!("http://{address}/{}", path.trim_start_matches('/'))
}

/// Asks until the answer is good, keeping the `last` bad one.
async fn probe(url: &str, last: &mut String) -> Result<()> {
    let client = http_client(false).no_proxy().timeout(GRACE).build().map_err(io::Error::other)?;
    loop {
        let pause = match client.get(url).send().await.map(|answer| answer.status()) {
            Ok(status) if status.is_success() || status.is_redirection() => return Ok(()),
            Ok(status) => {
                *last = status.to_string();
                100
            }
            Err(_) => 10,
        };
        sleep(Duration::from_millis(pause)).await;
    }
}

async fn relay(pipe: Option<impl AsyncRead + Unpin>, is_stderr: bool, output: Events<Line>) {
    let Some(pipe) = pipe else { return };
    let (mut reader, mut line) = (BufReader::new(pipe), Vec::new());
    while let Ok(1..) = (&mut reader).take(LINE_LIMIT).read_until(b'\n', &mut line).await {
        output.emit(Line { text: String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).into(), is_stderr });
        line.clear();
    }
}
