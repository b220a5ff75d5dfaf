//! `func` against a cluster whose pods really run. One module a topic.

mod alternating;
mod builders;
mod export;
mod failures;
mod images;
mod internal_registry;
mod local;
mod packaged;
mod platform;
mod redeploy;
mod remote;
mod running;
mod runtimes;
mod templates;
mod traefik;
mod tutorial;
mod waking;
mod watching;
