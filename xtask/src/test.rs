//! `cargo xtask test`.

use std::env;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use func_tests::{build_func, cargo};

use crate::testbed::{self, run};

/// Run every tier of tests that this machine allows, installing what is missing
#[derive(Args)]
pub struct Test {
    /// Run this tier alone; it is then required
    tier: Option<Tier>,
    /// Run only the tests whose names contain one of these
    filters: Vec<String>,
    /// Fail if a tier cannot run
    #[arg(long)]
    require_all: bool,
    /// Run every case of the fault matrix, not a seeded share
    #[arg(long)]
    every_fault: bool,
    /// Use the cluster that `testbed up` started in this folder
    #[arg(long, value_name = "DIR", requires = "tier")]
    cluster: Option<PathBuf>,
    /// Go func, for the tests that work with it
    #[arg(long, value_name = "PATH", env = "FUNC_TEST_PEER")]
    peer: Option<PathBuf>,
    /// More arguments for the test binaries, such as --nocapture
    #[arg(last = true)]
    rest: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Tier {
    /// The crates' own tests, and the binary with no server
    Unit,
    /// Only the binary with no server
    Cli,
    /// A real API server, controller manager and registry
    Api,
    /// Also a node, so that pods run
    Full,
}

/// Tests that need what the project does not contain are `#[ignore]`d, and have a word in their name that says what.
const OPTIONAL: [(&str, &str); 4] = [
    ("packaged", "FUNC_TEST_PACKAGES"),
    ("peer", "FUNC_TEST_PEER"),
    ("corpus", "FUNC_TEST_CORPUS"),
    ("release_manifests", "FUNC_TEST_MANIFESTS"),
];

impl Test {
    pub fn run(&self) -> Result<()> {
        let tiers = self.tier.map_or(vec![Tier::Unit, Tier::Api, Tier::Full], |tier| vec![tier]);
        let func = build_func("dev");
        let (mut report, mut failed) = (Vec::new(), false);
        for tier in tiers {
            let outcome = match tier.obstacle() {
                Some(reason) if self.require_all || self.tier.is_some() => Err(format!("cannot run: {reason}")),
                Some(reason) => Ok(format!("left out: {reason}")),
                None => {
                    self.run_tier(tier, &func).map(|()| "passed".into()).map_err(|error| format!("FAILED: {error}"))
                }
            };
            failed |= outcome.is_err();
            report.push(format!("{} tier: {}", tier.name(), outcome.unwrap_or_else(|failure| failure)));
        }
        report.extend(self.lacking().map(|(word, variable)| format!("{word} tests: left out: {variable} is not set")));
        println!("\n{}", report.join("\n"));
        ensure!(!failed, "not every tier passed");
        Ok(())
    }

    fn lacking(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let given = |word, variable| env::var_os(variable).is_some() || (word == "peer" && self.peer.is_some());
        OPTIONAL.into_iter().filter(move |&(word, variable)| !given(word, variable))
    }

    fn run_tier(&self, tier: Tier, func: &Path) -> Result<()> {
        let mut tests = tier.cargo_test();
        tests.env("FUNC_TEST_BINARY", func).args(["--no-fail-fast", "--", "--include-ignored"]);
        tests.args(self.lacking().flat_map(|(word, _)| ["--skip", word])).args(&self.filters).args(&self.rest);
        tests.envs(self.every_fault.then_some(("FUNC_TEST_EVERY_FAULT", "1")));
        if let Some(peer) = &self.peer {
            tests.env("FUNC_TEST_PEER", absolute(peer)?);
        }
        match tier {
            Tier::Unit | Tier::Cli if cfg!(target_os = "linux") => run(&mut testbed::with_tools(&tests)),
            Tier::Unit | Tier::Cli => run(&mut tests),
            Tier::Api | Tier::Full => {
                // Compiled first: the full tier reaches no package registry.
                run(tier.cargo_test().arg("--no-run"))?;
                if tier == Tier::Api && env::var_os("RUST_TEST_THREADS").is_none() {
                    // These tests mostly wait.
                    tests.env("RUST_TEST_THREADS", "6");
                }
                run(&mut match &self.cluster {
                    Some(dir) => testbed::in_running_cluster(&absolute(dir)?, &tests),
                    None => testbed::in_new_cluster(tier.name(), &tests),
                })
            }
        }
    }
}

impl Tier {
    fn name(self) -> &'static str {
        match self {
            Self::Unit => "unit",
            Self::Cli => "cli",
            Self::Api => "api",
            Self::Full => "full",
        }
    }

    fn obstacle(self) -> Option<String> {
        matches!(self, Self::Api | Self::Full).then(|| testbed::obstacle(self.name())).flatten()
    }

    fn cargo_test(self) -> Command {
        let mut cargo = cargo();
        cargo.args(["test", "--workspace"]);
        if self != Self::Unit {
            cargo.args(["--test", self.name()]);
        }
        cargo
    }
}
