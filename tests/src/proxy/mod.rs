//! A proxy between `func` and the real API server that logs requests and injects faults.

mod discovery;
mod serve;

use std::fmt;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::cluster::connect;
use crate::command::{Cmd, Running};
use crate::kind::Kind;
use crate::namespace::Namespace;
use crate::output::Output;
use crate::runtime::{DEADLINE, Task, block_on, within};

/// A request that reached the proxy.
#[derive(Clone, Debug)]
pub struct Request {
    /// Its place in the log, from 0.
    pub index: usize,
    /// Such as `PATCH`.
    pub method: String,
    /// Without the query.
    pub path: String,
    /// Without the question mark.
    pub query: String,
    /// As sent.
    pub body: String,
}

impl Request {
    /// Whether it is about objects of a kind.
    pub fn is(&self, kind: Kind) -> bool {
        let Some(rest) = self.path.strip_prefix(&discovery::version_path(kind)) else { return false };
        match rest.split('/').collect::<Vec<_>>()[..] {
            ["", "namespaces", _, plural, ..] | ["", plural, ..] => plural == kind.plural,
            _ => false,
        }
    }

    /// Whether it is about a namespace or objects in it.
    pub fn is_in(&self, namespace: &str) -> bool {
        format!("{}/", self.path).contains(&format!("/namespaces/{namespace}/"))
    }

    /// Whether it is anything but a read.
    pub fn writes(&self) -> bool {
        self.method != "GET"
    }

    fn watches(&self) -> bool {
        self.query.split('&').any(|pair| pair == "watch=true")
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", if self.watches() { "WATCH" } else { &self.method }, self.path)
    }
}

/// What the proxy does in place of passing a request on and its reply back.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Answers with this code and a `Status`, as the API server would.
    Status(u16),
    /// Answers 200 with this body, such as a pod's log.
    Body(String),
    /// Closes the connection; the request has no effect.
    Disconnect,
    /// Closes the connection after the request has taken effect.
    LoseReply,
    /// Never answers; the request has no effect.
    Hold,
    /// Never answers, after the request has taken effect.
    HoldReply,
    /// Holds the request until [`Proxy::release`], then passes it on.
    Pause,
}

struct Rule {
    matches: Box<dyn FnMut(&Request) -> bool + Send>,
    fault: Fault,
}

#[derive(Default)]
struct State {
    log: Vec<Request>,
    rules: Vec<Rule>,
    hidden: discovery::Hidden,
}

struct Shared {
    upstream: kube::Client,
    state: Mutex<State>,
    holding: watch::Sender<bool>,
}

/// A running proxy, on loopback. It speaks to the API server as a namespace's account, and stops when dropped.
pub struct Proxy {
    shared: Arc<Shared>,
    kubeconfig: Value,
    _task: Task,
}

impl Proxy {
    /// Starts a proxy that changes nothing yet.
    pub fn start(namespace: &Namespace) -> Self {
        Self::before(namespace.kubeconfig())
    }

    /// Starts a proxy in front of the one cluster of a kubeconfig.
    pub(crate) fn before(mut kubeconfig: Value) -> Self {
        let parsed = serde_json::from_value(kubeconfig.clone()).expect("a kubeconfig");
        let upstream = connect(parsed, |config| config.default_retry = false);
        let shared = Arc::new(Shared { upstream, state: Mutex::default(), holding: watch::Sender::new(false) });
        let listener = block_on(TcpListener::bind("127.0.0.1:0")).expect("a free port");
        let server = format!("http://{}", listener.local_addr().expect("its address"));
        kubeconfig["clusters"][0]["cluster"] = json!({"server": server});
        Self { kubeconfig, _task: Task::spawn(serve::accept(listener, shared.clone())), shared }
    }

    /// A kubeconfig that leads through the proxy.
    pub fn kubeconfig(&self) -> &Value {
        &self.kubeconfig
    }

    /// The requests since the start or the last [`Self::reset`].
    pub fn requests(&self) -> Vec<Request> {
        self.shared.state.lock().unwrap().log.clone()
    }

    /// Forgets the requests and the faults. What is hidden stays hidden.
    pub fn reset(&self) {
        let mut state = self.shared.state.lock().unwrap();
        state.log.clear();
        state.rules.clear();
        self.shared.holding.send_replace(false);
    }

    /// Gives every request that matches a fault. Of several rules, the latest wins.
    pub fn on(&self, matches: impl FnMut(&Request) -> bool + Send + 'static, fault: Fault) {
        self.shared.state.lock().unwrap().rules.push(Rule { matches: Box::new(matches), fault });
    }

    /// Gives the first request that matches a fault.
    pub fn once(&self, matches: impl Fn(&Request) -> bool + Send + 'static, fault: Fault) {
        let mut spent = false;
        self.on(move |request| matches(request) && !std::mem::replace(&mut spent, true), fault);
    }

    /// Has the cluster seem to lack an API group, in discovery too.
    pub fn hide_group(&self, group: &'static str) {
        self.shared.state.lock().unwrap().hidden.groups.push(group);
    }

    /// Has the cluster seem to lack a kind, in discovery too.
    pub fn hide(&self, kind: Kind) {
        self.shared.state.lock().unwrap().hidden.kinds.push(kind);
    }

    /// Shows all that was hidden.
    pub fn unhide(&self) {
        self.shared.state.lock().unwrap().hidden = discovery::Hidden::default();
    }

    /// Lets paused requests go on.
    pub fn release(&self) {
        self.shared.holding.send_replace(false);
    }

    /// Waits until a request is held, or the command ends first. Says whether one is held.
    #[track_caller]
    pub fn wait_until_held(&self, running: &mut Running) -> bool {
        let mut holding = self.shared.holding.subscribe();
        let held = async {
            tokio::select! {
                biased;
                _ = holding.wait_for(|holding| *holding) => true,
                _ = running.exit() => false,
            }
        };
        within(DEADLINE, held).expect("the command neither ended nor reached the held request")
    }

    /// Runs a command to its end, or kills it once a request is held: its exit code is then 137.
    #[track_caller]
    pub fn run_until_held(&self, command: Cmd) -> Output {
        let mut running = command.spawn();
        if self.wait_until_held(&mut running) { running.kill() } else { running.wait() }
    }
}
