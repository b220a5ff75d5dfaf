//! Where a command is measured: a project, a namespace, and the controllers that the tier lacks.

use std::ops::Deref;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use func_tests::kind::{DEPLOYMENT, POD};
use func_tests::played::Kubelet;
use func_tests::{Args, Cmd, Distance, Namespace, TestContext, Testbed};

use super::measure::{DEADLINE, Tool};

/// The round trip to a distant server.
const FAR: Duration = Duration::from_millis(50);

const COUNTING_KUBECONFIG: &str = ".kube/counting";

/// Kept until all is measured: deleting a namespace keeps the cluster busy for seconds.
static USED: Mutex<Vec<Arc<Namespace>>> = Mutex::new(Vec::new());

/// Deletes the namespaces of all past scenes.
pub fn delete_namespaces() {
    USED.lock().unwrap().clear();
}

/// A fresh project folder and namespace. It derefs to its [`TestContext`].
pub struct Scene {
    _kubelet: Option<Kubelet>,
    pub distance: Option<Distance>,
    pub ns: Arc<Namespace>,
    context: TestContext,
}

impl Scene {
    /// With the servers on loopback.
    pub fn near() -> Self {
        let ns = Arc::new(Namespace::fresh());
        USED.lock().unwrap().push(ns.clone());
        ns.grant_peer();
        let kubelet = (!Testbed::get().runs_pods).then(|| Kubelet::start(&ns));
        Self { _kubelet: kubelet, distance: None, context: TestContext::of(&ns), ns }
    }

    /// With the API server and the registry 50 ms away.
    pub fn far() -> Self {
        let mut scene = Self::near();
        let distance = Distance::start(&scene.ns, FAR);
        scene.context.use_registry(&distance.registry, &scene.ns);
        scene.write(scene.kubeconfig(), distance.kubeconfig.to_string());
        scene.write(scene.home.join(COUNTING_KUBECONFIG), distance.counting_kubeconfig.to_string());
        scene.distance = Some(distance);
        scene
    }

    /// func or Go func with arguments.
    pub fn run(&self, tool: Tool, args: impl Args) -> Cmd {
        match tool {
            Tool::Peer => self.peer(args),
            // Go func is set to the same.
            Tool::Func | Tool::Floor(_) => self.func(args).env("FUNC_DEPLOYER", "raw"),
        }
    }

    /// A line of shell, for a floor that takes several commands.
    pub fn shell(&self, line: &str) -> Cmd {
        self.command("sh").args(["-ec", line])
    }

    /// Makes the project's folder a Git repository that holds all its files.
    pub fn commit_all(&self) {
        let git = "git -c core.looseCompression=0 -c gc.auto=0 -c user.name=bench -c user.email=bench@example.test";
        self.shell(&format!("git init -q; {git} add -A; {git} commit -qm all")).deadline(DEADLINE).ok();
    }

    /// Changes the one line of a template's `file` that holds its answer. Edits are numbered from 1.
    pub fn edit_answer(&self, file: &str, number: usize) {
        let (old, new) = (self.answer(number - 1), self.answer(number));
        if number == 1 { self.edit(file, "Hello from", &new) } else { self.edit(file, &old, &new) }
    }

    /// What the answer holds after that edit. No other scene has it, so that no cache has seen it.
    pub fn answer(&self, number: usize) -> String {
        format!("{} edit {number}.", self.ns.name)
    }

    /// The command, set so that its round trips can be counted.
    pub(super) fn countable(&self, command: Cmd) -> Cmd {
        match self.distance {
            Some(_) => command.env("KUBECONFIG", self.home.join(COUNTING_KUBECONFIG)),
            None => command,
        }
    }
}

impl Deref for Scene {
    type Target = TestContext;

    fn deref(&self) -> &TestContext {
        &self.context
    }
}

impl Drop for Scene {
    /// Real pods would take CPU from the next scene.
    fn drop(&mut self) {
        if Testbed::get().runs_pods && !std::thread::panicking() {
            self.ns.names(DEPLOYMENT).iter().for_each(|name| self.ns.delete(DEPLOYMENT, name));
            self.ns.wait_for_all(POD, <[_]>::is_empty);
        }
    }
}
