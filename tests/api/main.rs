//! `func` against a real API server, controller manager and registry, with played controllers. One module a topic.

mod build;
mod completion;
mod connection;
mod doctor;
mod environments;
mod exposure;
mod gitops;
mod harness;
mod keda;
mod knative;
mod platform;
mod raw;
mod remote;
mod repeated;
mod resource;
mod watching;
mod workflow;
mod workflow_failures;
mod workflow_images;
