//! The `func` binary with no server at all. One module a topic.

mod builders;
mod config;
mod conventions;
mod create;
mod embedding;
mod export;
mod failures;
mod habits;
mod harness;
mod invoke;
mod manual;
mod parity_peer;
mod pipelines;
mod prompts;
mod recursive;
mod repositories;
mod run;
mod settings;
mod settings_peer;
mod shell;
