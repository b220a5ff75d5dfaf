//! Running a program with a deadline.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::Child;
use tokio::sync::watch;

use crate::output::Output;
use crate::runtime::{DEADLINE, Task, block_on, within};

/// Arguments: one string, split at spaces, or an array of them, taken as they are.
pub trait Args {
    /// The arguments, one by one.
    fn words(&self) -> Vec<&str>;
}

impl Args for str {
    fn words(&self) -> Vec<&str> {
        self.split_whitespace().collect()
    }
}

impl Args for String {
    fn words(&self) -> Vec<&str> {
        self.as_str().words()
    }
}

impl<T: AsRef<str>> Args for [T] {
    fn words(&self) -> Vec<&str> {
        self.iter().map(AsRef::as_ref).collect()
    }
}

impl<T: AsRef<str>, const N: usize> Args for [T; N] {
    fn words(&self) -> Vec<&str> {
        self.as_slice().words()
    }
}

impl<T: Args + ?Sized> Args for &T {
    fn words(&self) -> Vec<&str> {
        (**self).words()
    }
}

/// A command that has not started.
#[must_use = "nothing runs until `ok`, `fails`, `run` or `spawn`"]
pub struct Cmd {
    command: Command,
    stdin: Option<Vec<u8>>,
    deadline: Duration,
    masks: Vec<(String, &'static str)>,
}

impl Cmd {
    pub(crate) fn new(command: Command, masks: Vec<(String, &'static str)>) -> Self {
        Self { command, stdin: None, deadline: DEADLINE, masks }
    }

    /// Adds arguments.
    pub fn args(mut self, args: impl Args) -> Self {
        self.command.args(args.words());
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Unsets a variable.
    pub fn env_remove(mut self, name: &str) -> Self {
        self.command.env_remove(name);
        self
    }

    /// Runs in another folder, relative to the test's.
    pub fn dir(mut self, path: impl AsRef<Path>) -> Self {
        let dir = self.command.get_current_dir().expect("the test's folder").join(path);
        self.command.current_dir(dir);
        self
    }

    /// Feeds standard input, which is otherwise empty.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = Some(input.into());
        self
    }

    /// Allows another time than three minutes before the command counts as hung.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Has another program start this one: `wrapper` is that program and its own arguments.
    pub fn under(mut self, wrapper: impl Args) -> Self {
        let (words, inner) = (wrapper.words(), &self.command);
        let mut outer = Command::new(words[0]);
        outer.args(&words[1..]).arg(inner.get_program()).args(inner.get_args());
        outer.env_clear().envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))));
        outer.current_dir(inner.get_current_dir().expect("the test's folder"));
        self.command = outer;
        self
    }

    /// The plain command, for a test that handles its streams itself.
    pub fn into_std(self) -> Command {
        self.command
    }

    /// Runs to the end, however that goes.
    #[track_caller]
    pub fn run(self) -> Output {
        self.spawn().wait()
    }

    /// Runs to the end, which must be success.
    #[track_caller]
    pub fn ok(self) -> Output {
        let (line, output) = (self.line(), self.run());
        assert!(output.code == 0, "`{line}` failed\n{output}");
        output
    }

    /// Runs to the end, which must be an orderly failure: exit code 1.
    #[track_caller]
    pub fn fails(self) -> Output {
        let (line, output) = (self.line(), self.run());
        assert!(output.code == 1, "`{line}` should have failed with exit code 1\n{output}");
        output
    }

    /// Starts the command and leaves it running.
    pub fn spawn(self) -> Running {
        let line = self.line();
        let mut command = tokio::process::Command::from(self.command);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = block_on(async { command.spawn() }).unwrap_or_else(|error| panic!("start `{line}`: {error}"));
        let (mut stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (sender, streams) = watch::channel([Vec::new(), Vec::new()]);
        let pump = Task::spawn(async move {
            let feed = async move {
                if let (Some(stdin), Some(input)) = (&mut stdin, self.stdin) {
                    // A command may exit without reading it.
                    let _ = stdin.write_all(&input).await;
                }
                drop(stdin);
            };
            tokio::join!(feed, collect(stdout, &sender, 0), collect(stderr, &sender, 1));
        });
        Running { line, child, streams, deadline: self.deadline, masks: self.masks, _pump: pump }
    }

    fn line(&self) -> String {
        let program = Path::new(self.command.get_program()).file_name().unwrap_or_default();
        let words: Vec<_> = [program].into_iter().chain(self.command.get_args()).map(OsStr::to_string_lossy).collect();
        words.join(" ")
    }
}

/// Standard output and standard error so far.
type Streams = [Vec<u8>; 2];

async fn collect(stream: Option<impl AsyncRead + Unpin>, into: &watch::Sender<Streams>, index: usize) {
    let (mut stream, mut buffer) = (stream.expect("a pipe"), vec![0; 64 * 1024]);
    while let Ok(length @ 1..) = stream.read(&mut buffer).await {
        into.send_modify(|streams| streams[index].extend(&buffer[..length]));
    }
}

/// A command that has started. Dropping it kills it.
pub struct Running {
    line: String,
    child: Child,
    streams: watch::Receiver<Streams>,
    deadline: Duration,
    masks: Vec<(String, &'static str)>,
    _pump: Task,
}

impl Running {
    /// Waits until either stream holds `text`.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        let holds = |streams: &Streams| streams.iter().any(|stream| String::from_utf8_lossy(stream).contains(text));
        let seen = within(self.deadline, async { self.streams.wait_for(holds).await.is_ok() });
        assert!(seen == Some(true), "`{}` never said {text:?}\n{}", self.line, self.output(None));
    }

    /// What it has printed until now.
    pub fn so_far(&self) -> Output {
        self.output(None)
    }

    /// Waits for the command to end.
    #[track_caller]
    pub fn wait(mut self) -> Output {
        let status = within(self.deadline, self.exit());
        assert!(status.is_some(), "`{}` hangs\n{}", self.line, self.output(None));
        self.output(status)
    }

    /// Ends the command at once, as a power cut would.
    #[track_caller]
    pub fn kill(mut self) -> Output {
        // Fails only if it has ended already.
        let _ = self.child.start_kill();
        self.wait()
    }

    /// Presses Ctrl-C and waits for the command to end.
    #[cfg(unix)]
    #[track_caller]
    pub fn interrupt(self) -> Output {
        use rustix::process::{Pid, Signal, kill_process};
        if let Some(pid) = self.child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            kill_process(pid, Signal::INT).expect("send the signal");
        }
        self.wait()
    }

    /// Resolves when the command has exited and both streams are read to their end.
    pub(crate) async fn exit(&mut self) -> ExitStatus {
        let status = self.child.wait().await.expect("wait for the command");
        while self.streams.changed().await.is_ok() {}
        status
    }

    fn output(&self, status: Option<ExitStatus>) -> Output {
        let [stdout, stderr] = self.streams.borrow().each_ref().map(|bytes| String::from_utf8_lossy(bytes).into());
        Output { code: status.map_or(-1, exit_code), stdout, stderr, masks: self.masks.clone() }
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(-1)
}
