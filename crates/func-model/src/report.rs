//! How every func library talks to its caller: errors that explain themselves, and progress as events.

use std::{fmt, sync::Arc};

/// An error that programs can tell apart and that tells people what to do next.
pub trait Diagnose: std::error::Error {
    /// A stable `snake_case` name for this kind of failure.
    fn code(&self) -> &'static str;

    /// The next step, where there is one.
    fn hint(&self) -> Option<String>;

    /// The message, followed by each cause that it does not already quote.
    fn message(&self) -> String {
        std::iter::successors(self.source(), |&cause| cause.source()).fold(self.to_string(), |message, cause| {
            let cause = cause.to_string();
            if message.contains(&cause) { message } else { format!("{message}: {cause}") }
        })
    }
}

/// Where a library sends its progress. The default discards it.
pub struct Events<E>(Arc<dyn Fn(E) + Send + Sync>);

impl<E: 'static> Events<E> {
    /// Calls `receive` with each event, possibly from several threads.
    pub fn new(receive: impl Fn(E) + Send + Sync + 'static) -> Self {
        Self(Arc::new(receive))
    }

    /// Reports one event.
    pub fn emit(&self, event: E) {
        (self.0)(event);
    }

    /// A sink for an inner library's events, which arrive here as `wrap` returns them.
    pub fn nested<Inner: 'static>(&self, wrap: impl Fn(Inner) -> E + Send + Sync + 'static) -> Events<Inner> {
        let outer = self.clone();
        Events::new(move |event| outer.emit(wrap(event)))
    }
}

impl<E: 'static> Default for Events<E> {
    fn default() -> Self {
        Self::new(|_| {})
    }
}

impl<E> Clone for Events<E> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<E> fmt::Debug for Events<E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Events")
    }
}

/// The message of an error's innermost cause, or its own if it has none.
pub fn root_cause(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or_else(|| error.to_string(), ToString::to_string)
}
