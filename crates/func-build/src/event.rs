//! Progress of builds and pushes.

use std::path::PathBuf;

use func_model::{Digest, Platform};

/// Something that happened during a build or a push.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// Work that takes noticeable time has begun, such as "Installing dependencies for linux/amd64".
    Step(String),
    /// A line that a compiler or package manager printed.
    Output(String),
    /// These files look like secrets and are not in the image. `!pattern` in `.funcignore` brings one back.
    SecretsLeftOut(Vec<PathBuf>),
    /// A default platform is not in the image. A build that changes nothing does not say so again.
    PlatformSkipped {
        /// The platform.
        platform: Platform,
        /// Why it cannot be built.
        reason: String,
    },
    /// The build goes on, but the user should know this.
    Warning(String),
    /// Bytes of a blob have moved. `done` starts over when a transfer is retried.
    Transfer {
        /// Which way.
        direction: Direction,
        /// The blob.
        digest: Digest,
        /// Bytes so far.
        done: u64,
        /// The blob's size.
        total: u64,
    },
    /// A blob is now in the target repository.
    Blob {
        /// The blob.
        digest: Digest,
        /// How it got there.
        outcome: BlobOutcome,
    },
}

/// Which way a blob moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// To a registry.
    Up,
    /// From a registry.
    Down,
}

/// How a blob came to be in a repository, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlobOutcome {
    /// It was there already.
    Existing,
    /// The registry linked it from another of its repositories.
    Mounted,
    /// Its bytes were sent.
    Uploaded,
}
