//! The one place that writes to the terminal. Results go to stdout; all else goes to stderr.

use std::{
    fmt::Display,
    io::{self, Write},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};
use serde::Serialize;

use crate::{
    failure::Failure,
    output::{Format, Report},
};

const SPINNER: &str = "{spinner:.cyan} {wide_msg}";
const TRANSFER: &str = "{spinner:.cyan} {bar:24.cyan/dim} {bytes}/{total_bytes} {wide_msg}";

/// Clones share one status line, which shows only on a terminal.
#[derive(Clone, Debug, Default)]
pub(crate) struct Printer {
    verbose: bool,
    status: Arc<Mutex<Option<ProgressBar>>>,
}

impl Printer {
    pub(crate) fn new(verbose: bool) -> Self {
        Self { verbose, ..Self::default() }
    }

    pub(crate) fn is_verbose(&self) -> bool {
        self.verbose
    }

    /// Prints a command's result.
    pub(crate) fn report(&self, format: Format, result: &impl Report) -> Result<(), Failure> {
        match format {
            Format::Human => self.lines(result.human()),
            Format::Plain => self.lines(result.plain()),
            Format::Url => self.lines(result.urls()),
            Format::Json => self.json(result),
            Format::Yaml => {
                self.bytes(func_model::to_yaml(&serde_json::to_value(result).map_err(io::Error::other)?).as_bytes())
            }
        }
    }

    /// Prints one line of JSON.
    pub(crate) fn json(&self, value: &impl Serialize) -> Result<(), Failure> {
        self.lines([serde_json::to_string(value).map_err(io::Error::other)?])
    }

    pub(crate) fn lines(&self, lines: impl IntoIterator<Item = String>) -> Result<(), Failure> {
        self.bytes(lines.into_iter().map(|line| line + "\n").collect::<String>().as_bytes())
    }

    /// Writes to stdout as is.
    pub(crate) fn bytes(&self, bytes: &[u8]) -> Result<(), Failure> {
        self.clear_status();
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes)?;
        Ok(stdout.flush()?)
    }

    /// Says something that stays on the screen.
    pub(crate) fn note(&self, message: impl Display) {
        // With stderr gone there is nobody to tell, and the work should go on.
        let write = || drop(anstream::stderr().write_all(format!("{message}\n").as_bytes()));
        match &*self.status_line() {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// Says something only under `--verbose`.
    pub(crate) fn detail(&self, message: impl Display) {
        if self.verbose {
            self.note(message);
        }
    }

    pub(crate) fn warning(&self, message: impl Display) {
        self.labelled("Warning:", AnsiColor::Yellow, message);
    }

    pub(crate) fn hint(&self, message: impl Display) {
        self.labelled("Hint:", AnsiColor::Cyan, message);
    }

    pub(crate) fn error(&self, message: &str, hint: Option<&str>) {
        self.labelled("Error:", AnsiColor::Red, message);
        if let Some(hint) = hint {
            self.hint(hint);
        }
    }

    fn labelled(&self, label: &str, color: AnsiColor, message: impl Display) {
        let style: Style = color.on_default().bold();
        self.note(format_args!("{style}{label}{style:#} {message}"));
    }

    /// Says what is going on now: on the status line of a terminal, else as a note.
    pub(crate) fn status(&self, message: impl Display) {
        if !self.show(SPINNER, &message, |_| {}) {
            self.note(message);
        }
    }

    /// Shows how far a transfer has come, on a terminal only.
    pub(crate) fn transfer(&self, message: impl Display, done: u64, total: u64) {
        self.show(TRANSFER, &message, |bar| {
            bar.set_length(total);
            bar.set_position(done);
        });
    }

    pub(crate) fn clear_status(&self) {
        if let Some(bar) = self.status_line().take() {
            bar.finish_and_clear();
        }
    }

    /// Whether there is a status line to show it on.
    fn show(&self, template: &str, message: &dyn Display, update: impl FnOnce(&ProgressBar)) -> bool {
        if self.verbose || ProgressDrawTarget::stderr().is_hidden() {
            return false;
        }
        let mut line = self.status_line();
        let bar = line.get_or_insert_with(|| {
            let bar = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
            bar.enable_steady_tick(Duration::from_millis(100));
            bar
        });
        update(bar);
        bar.set_style(ProgressStyle::with_template(template).expect("the templates are constants"));
        bar.set_message(message.to_string());
        true
    }

    fn status_line(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.status.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether stdout takes colour.
pub(crate) fn has_color() -> bool {
    anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
}

/// Resolves once stdout is a pipe that nobody reads, which a command with nothing to write would never learn.
pub(crate) async fn reader_left() {
    #[cfg(unix)]
    {
        use std::os::fd::AsFd;

        use tokio::{io::Interest, net::unix::pipe::Sender};
        // It is only watched, so it may stay blocking. A plain file cannot be watched, and has no reader to lose.
        let stdout = io::stdout().as_fd().try_clone_to_owned().and_then(Sender::from_owned_fd_unchecked);
        if let Ok(stdout) = stdout
            && stdout.ready(Interest::ERROR).await.is_ok()
        {
            return;
        }
    }
    std::future::pending().await
}
