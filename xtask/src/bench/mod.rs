//! `cargo xtask bench`. docs/performance.md gives the method.

mod measure;
mod rows;
mod scene;
mod table;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{PathBuf, absolute};

use anyhow::{Result, bail, ensure};
use clap::Args;
use func_tests::{Testbed, build_func, build_func_util, cargo};

use self::measure::Bench;
use self::rows::Row;
use crate::testbed::{self, run};

/// Time whole commands beside Go func and kubectl, and print a Markdown table
#[derive(Args)]
pub struct Benchmark {
    /// Run only the rows that have one of these names or, for what is no row's name, contain it
    filters: Vec<String>,
    /// Go func, to compare with
    #[arg(long, value_name = "PATH")]
    peer: Option<PathBuf>,
    /// The func to time, with func-util and examples/deploy beside it [default: a release build of this tree]
    #[arg(long, value_name = "PATH")]
    func: Option<PathBuf>,
    /// Use the cluster that `testbed up` started in this folder, for the rows of its tier; may be repeated
    #[arg(long, value_name = "DIR")]
    cluster: Vec<PathBuf>,
    /// The most timed runs of each command
    #[arg(long, default_value_t = 11)]
    runs: usize,
    /// Set when this program starts itself in reach of a cluster
    #[arg(long, hide = true)]
    inside: bool,
}

impl Benchmark {
    pub fn run(&self) -> Result<()> {
        if self.inside {
            return self.run_rows();
        }
        ensure!(self.rows().next().is_some(), "no row's name contains any of {:?}", self.filters);
        let mut inside = testbed::this_task()?;
        let release = || {
            build_func_util("release");
            run(cargo().args(["build", "--release", "--workspace", "--example=deploy"]))?;
            Ok(build_func("release"))
        };
        inside.env("FUNC_TEST_BINARY", self.func.as_ref().map_or_else(release, |func| anyhow::Ok(absolute(func)?))?);
        match &self.peer {
            Some(peer) => inside.env("FUNC_TEST_PEER", absolute(peer)?),
            None => inside.env_remove("FUNC_TEST_PEER"),
        };
        let mut sessions = Vec::new();
        for dir in &self.cluster {
            sessions.push(testbed::in_running_cluster(&absolute(dir)?, &inside));
        }
        for (tier, needs_pods) in [("api", false), ("full", true)] {
            if self.cluster.is_empty() && self.rows().any(|row| row.needs_pods == needs_pods) {
                if let Some(reason) = testbed::obstacle(tier) {
                    bail!("some rows need the {tier} tier, which cannot run: {reason}");
                }
                sessions.push(testbed::in_new_cluster(tier, &inside));
            }
        }
        println!("{}", table::HEADER);
        let failures = sessions.iter_mut().map(run).filter(Result::is_err).count();
        ensure!(failures == 0, "not every row was measured");
        Ok(())
    }

    fn rows(&self) -> impl Iterator<Item = &'static Row> {
        let picks = |text: &String, name: &str| match rows::all().any(|row| row.name == text) {
            true => name == text,
            false => name.contains(text),
        };
        rows::all().filter(move |row| self.filters.is_empty() || self.filters.iter().any(|text| picks(text, row.name)))
    }

    fn run_rows(&self) -> Result<()> {
        let mut failed = Vec::new();
        for row in self.rows().filter(|row| row.needs_pods == Testbed::get().runs_pods) {
            let mut bench = Bench::new(self.runs);
            // The harness panics with the reason. The other rows are still worth having.
            let complete = catch_unwind(AssertUnwindSafe(|| (row.run)(&mut bench))).is_ok();
            println!("{}", table::line(row.name, &bench.results, complete));
            failed.extend((!complete).then_some(row.name));
        }
        scene::delete_namespaces();
        ensure!(failed.is_empty(), "these rows failed: {failed:?}");
        Ok(())
    }
}
