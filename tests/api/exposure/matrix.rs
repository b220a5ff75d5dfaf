//! Every transition, with each of its requests failed, robbed of its reply, or the last before `func` is killed.
//!
//! A seeded share of the cases runs by default; `cargo xtask test api matrix --every-fault` runs them all.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;

use func_tests::played::Knative;
use func_tests::{Cmd, Fault, Request};
use serde_json::Value;

use super::world::{World, text, uid};

const SEED: u64 = 1;
/// How many cases of each transition run by default, among those that hit a write and among the rest.
const SHARE: (usize, usize) = (3, 1);
const FAULTS: [Fault; 3] = [Fault::Status(500), Fault::LoseReply, Fault::HoldReply];

/// What must be true of the function's URL wherever the command stops.
#[derive(Clone, Copy, PartialEq)]
enum Url {
    /// It had none, or is meant to lose it.
    Optional,
    /// The very object that served goes on serving.
    Kept,
    /// The old or the new one serves, and the record says which.
    Replaced,
    /// Likewise, unless the command was killed while the host passed from one object to the next.
    HandedOver,
}

struct Transition {
    /// The flags of the deploy that comes before, if any.
    before: Option<&'static str>,
    /// `delete`, or the flags of a deploy. `MOVED` stands for the namespace of another interceptor.
    command: &'static str,
    url: Url,
    ends_exposed: bool,
}

macro_rules! transitions {
    ($($name:ident: $before:expr, $command:literal, $url:ident, $ends_exposed:literal;)*) => {$(
        #[test]
        fn $name() {
            Transition { before: $before, command: $command, url: Url::$url, ends_exposed: $ends_exposed }.run(stringify!($name));
        }
    )*};
}

transitions! {
    raw_first_deploy: None, "--deployer raw --expose route", Optional, true;
    raw_expose: Some("--deployer raw"), "--expose route", Optional, true;
    raw_redeploy: Some("--deployer raw --expose route"), "-e A=1", Kept, true;
    raw_unexpose: Some("--deployer raw --expose route"), "--expose none", Optional, false;
    raw_domain_change: Some("--deployer raw --expose route --domain @a"), "--domain @b", Replaced, true;
    raw_delete: Some("--deployer raw --expose route"), "delete", Optional, false;
    keda_first_deploy: None, "--deployer keda --expose route --interceptor-namespace MOVED", Optional, true;
    keda_expose: Some("--deployer keda"), "--expose route", Optional, true;
    keda_redeploy: Some("--deployer keda --expose route"), "-e A=1", Kept, true;
    keda_unexpose: Some("--deployer keda --expose route"), "--expose none", Optional, false;
    keda_domain_change: Some("--deployer keda --expose route --domain @a"), "--domain @b", Replaced, true;
    keda_interceptor_move: Some("--deployer keda --expose route"), "--interceptor-namespace MOVED", Replaced, true;
    keda_host_handover: Some("--deployer keda --expose route --domain @a"), "--interceptor-namespace MOVED", HandedOver, true;
    keda_delete: Some("--deployer keda --expose route --interceptor-namespace MOVED"), "delete", Optional, false;
    ingress_first_deploy: None, "--deployer raw --expose ingress", Optional, true;
    ingress_going_private: Some("--deployer raw --expose ingress"), "--exposure-class internal", Replaced, true;
    ingress_keda_domain_change: Some("--deployer keda --expose ingress"), "--domain @b", Replaced, true;
    ingress_keda_interceptor_move: Some("--deployer keda --expose ingress"), "--interceptor-namespace MOVED", Replaced, true;
    ingress_keda_unexpose: Some("--deployer keda --expose ingress"), "--expose none", Optional, false;
    gateway_keda_from_route: Some("--deployer keda --expose route"), "--expose gateway --gateway OWN/public", Replaced, true;
    gateway_redeploy: Some("--deployer raw --expose gateway --gateway OWN/public"), "-e A=1", Kept, true;
    gateway_going_private: Some("--deployer raw --expose gateway --gateway OWN/public"), "--gateway OWN/internal", Replaced, true;
    gateway_keda_delete: Some("--deployer keda --expose gateway --gateway OWN/public --interceptor-namespace MOVED"), "delete", Optional, false;
    loadbalancer_expose: Some("--deployer raw"), "--expose loadbalancer", Optional, true;
    loadbalancer_going_private: Some("--deployer raw --expose loadbalancer"), "--exposure-annotation internal=true", Replaced, true;
    loadbalancer_unexpose: Some("--deployer raw --expose loadbalancer"), "--expose none", Optional, false;
    knative_first_deploy: None, "--deployer knative --expose route", Optional, false;
    knative_delete: Some("--deployer knative"), "delete", Optional, false;
}

/// One request of a run. Parallel ones arrive in any order, so it is known by what it asks and how often that was asked.
#[derive(Clone, Debug, Hash)]
struct Point {
    request: String,
    occurrence: usize,
    writes: bool,
}

impl Transition {
    fn run(&self, name: &str) {
        let w = World::new().with_interceptor().with_edge();
        let (moved, _knative) = (w.private_interceptor(), Knative::start(&w.ns));
        let command = |flags: &str| match flags {
            "delete" => w.func("delete hello -o json"),
            _ => w.deploy(&flags.replace("MOVED", &moved.name)),
        };
        let set_up = || {
            w.write_function("");
            self.before.map(|flags| command(flags).ok());
            w.proxy.reset();
            w.exposing()
        };
        set_up();
        command(self.command).ok();
        let cases = choose(points(&w.proxy.requests()), &w.ns.name);
        self.finish(&w, command(self.command), "no fault");

        let mut standing = None;
        for (point, fault) in &cases {
            let case = format!("{fault:?} at {point:?}");
            let before = standing.take().unwrap_or_else(set_up);
            let (target, mut seen) = (point.clone(), 0);
            w.proxy.reset();
            let is_target = move |request: &Request| {
                seen += usize::from(request.to_string() == target.request);
                request.to_string() == target.request && seen == target.occurrence
            };
            w.proxy.on(is_target, fault.clone());
            let outcome = w.proxy.run_until_held(command(self.command));
            let wrote = w.proxy.requests().iter().any(changes_something);
            w.proxy.reset();
            self.check(&w, &before, outcome.code, &format!("{case}\n{outcome}"));
            if outcome.code == 0 && self.command != "delete" {
                // It got over the fault, and has converged already.
                w.func("delete hello").ok();
                w.assert_nothing_left(&case);
            } else if wrote || outcome.code == 0 {
                self.finish(&w, command(self.command), &case);
            } else {
                // The cluster is as it was set up, from where the first run has converged already.
                standing = Some(before);
            }
        }
        // Past the test harness, which would hide what `eprintln!` writes.
        std::io::stderr().write_all(format!("{name}: {} cases\n", cases.len()).as_bytes()).unwrap();
    }

    fn check(&self, w: &World, before: &[Value], code: i32, case: &str) {
        assert!([0, 1, 137].contains(&code), "{case}");
        let (exposing, annotations) = (w.exposing(), w.annotations().to_string());
        for namespace in exposing.iter().map(|object| text(object, "/metadata/namespace")) {
            let is_swept = namespace == w.ns.name || namespace == "keda";
            assert!(is_swept || annotations.contains(namespace), "nothing leads to {namespace}: {case}");
        }
        if code == 0 {
            w.assert_settled(self.ends_exposed, case);
        } else if code == 1 && before.is_empty() && w.record().is_none() {
            assert!(exposing.is_empty(), "a failed command has exposed the function: {case}");
        }
        if self.url == Url::Kept {
            assert_eq!(uid(&w.route()), uid(&before[0]), "{case}");
        }
        if self.url != Url::Optional && !(self.url == Url::HandedOver && code == 137) {
            assert!(w.record_is_true(), "{annotations} {exposing:#?}: {case}");
        }
    }

    /// Running the command again converges, and `delete` leaves nothing.
    fn finish(&self, w: &World, again: Cmd, case: &str) {
        let outcome = again.run();
        if self.command == "delete" {
            assert!(outcome.code == 0 || outcome.error_code() == "function_not_found", "{case}\n{outcome}");
        } else {
            assert_eq!(outcome.code, 0, "{case}\n{outcome}");
            w.assert_settled(self.ends_exposed, case);
            w.func("delete hello").ok();
        }
        w.assert_nothing_left(case);
    }
}

fn changes_something(request: &Request) -> bool {
    request.writes() && !request.path.ends_with("accessreviews")
}

fn points(requests: &[Request]) -> Vec<Point> {
    let mut seen = HashMap::<String, usize>::new();
    let point = |request: &Request| {
        let occurrence = *seen.entry(request.to_string()).and_modify(|count| *count += 1).or_insert(1);
        Point { request: request.to_string(), occurrence, writes: changes_something(request) }
    };
    requests.iter().map(point).collect()
}

fn choose(points: Vec<Point>, namespace: &str) -> Vec<(Point, Fault)> {
    let mut cases: Vec<_> = points.into_iter().flat_map(|point| FAULTS.map(|fault| (point.clone(), fault))).collect();
    // A read has no effect to take, so to lose its reply is to fail it.
    cases.retain(|(point, fault)| point.writes || !matches!(fault, Fault::LoseReply));
    if std::env::var_os("FUNC_TEST_EVERY_FAULT").is_some() {
        return cases;
    }
    let count = cases.len();
    cases.sort_by_cached_key(|(point, fault)| {
        let mut hasher = DefaultHasher::new();
        (SEED, count, point.request.replace(namespace, ""), point.occurrence, format!("{fault:?}")).hash(&mut hasher);
        hasher.finish()
    });
    let (writes, reads): (Vec<_>, Vec<_>) = cases.into_iter().partition(|(point, _)| point.writes);
    writes.into_iter().take(SHARE.0).chain(reads.into_iter().take(SHARE.1)).collect()
}

/// The second deploy runs from start to end while the first is stopped before each of its writes in turn.
fn interleave(before: &str, first: &str, second: &str) {
    let w = World::new().with_interceptor();
    let clone = func_tests::TestContext::of(&w.ns);
    let other = |flags: &str| {
        clone.write("func.yaml", w.read("func.yaml"));
        clone.func(format!("deploy --image {} {}", w.image("good"), flags.replace("@b", &w.domain("b"))))
    };
    for stop in 1.. {
        w.write_function("");
        w.deploy(before).ok();
        w.proxy.reset();
        let mut writes = 0;
        let is_stop = move |request: &Request| {
            writes += usize::from(changes_something(request));
            changes_something(request) && writes == stop
        };
        w.proxy.on(is_stop, Fault::Pause);
        let mut running = w.deploy(first).spawn();
        if !w.proxy.wait_until_held(&mut running) {
            return assert!(stop > 2, "{}", running.wait());
        }
        let overtaking = other(second).run();
        w.proxy.release();
        let overtaken = running.wait();
        let case = format!("stopped at write {stop}\n{overtaken}\n{overtaking}");
        assert_eq!(overtaking.code, 0, "{case}");
        assert!(overtaken.code == 0 || first != second, "{case}");
        assert_eq!(w.exposing().len(), usize::from(w.record().is_some()), "{case}");
        assert!(w.record().is_none() || w.record_is_true(), "{case}");
        w.deploy(first).ok();
        w.assert_settled(!first.contains("none"), &case);
        w.func("delete").ok();
        w.assert_nothing_left(&case);
    }
}

#[test]
fn two_deploys_that_want_the_same_both_succeed() {
    interleave("--deployer keda", "--expose route", "--expose route");
}

#[test]
fn two_deploys_that_want_different_hosts_converge() {
    interleave("--deployer keda --expose route --domain @old", "--domain @a", "--domain @b");
}

#[test]
fn exposing_and_unexposing_at_once_converge() {
    interleave("--deployer keda --expose route", "--domain @a", "--expose none");
    interleave("--deployer keda --expose route", "--expose none", "--domain @b");
}

#[test]
fn a_deploy_that_keeps_the_route_saves_it_from_one_that_is_removing_it() {
    interleave("--deployer raw --expose route", "--expose none", "");
    interleave("--deployer keda --expose route --domain @old", "--domain @a", "");
}

#[test]
fn a_deploy_that_changes_nothing_does_not_unregister_anothers_host() {
    interleave("--deployer keda --expose route --domain @old", "", "--domain @b");
    interleave("--deployer keda", "--expose none", "--expose route");
}
