//! What Go func's own help and reports hold, func has too. The table in func-cli's `parity.rs` needs no peer.

use func_tests::TestContext;
use regex::Regex;
use serde_json::Value;

/// Checks the command at `path` and all below it, and counts their flags.
fn check_help(t: &TestContext, path: &str) -> usize {
    let help = t.peer(format!("{path} --help")).env("FUNC_ENABLE_CI_CONFIG", "true").ok().stdout;
    let found = |pattern: &str, text: &str| -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()).collect()
    };
    let flags = found(r"(?m)^  (?:-\w,|   ) (--[a-z-]+)", &help);
    // func stops at the first flag that it does not know, before it comes to --help or to a value that is missing.
    for flag in flags.iter().filter(|flag| *flag != "--help") {
        let answer = t.func(format!("{path} {flag} --help")).run();
        assert!(answer.code == 0 || !answer.stderr.contains("unexpected argument"), "{path} {flag}: {answer}");
    }
    t.func(format!("{path} --help")).ok();
    let lists = found(r"(?m)Commands:\n((?:  .*\n)+)", &help).concat();
    let below = found(r"(?m)^  ([a-z-]+) ", &lists).into_iter().filter(|name| name != "mcp");
    flags.len() + below.map(|name| check_help(t, &format!("{path} {name}"))).sum::<usize>()
}

#[test]
#[ignore = "needs FUNC_TEST_PEER"]
fn every_flag_in_the_peers_help_is_taken() {
    let checked = check_help(&TestContext::new(), "");
    assert!(checked > 150, "only {checked} flags were found in its help");
}

#[test]
#[ignore = "needs FUNC_TEST_PEER"]
fn reports_have_the_peers_keys() {
    let t = TestContext::new();
    let cluster = "clusters: [{name: a, cluster: {server: 'https://127.0.0.1:0'}}]";
    t.write(t.kubeconfig(), format!("current-context: a\ncontexts: [{{name: a, context: {{cluster: a}}}}]\n{cluster}"));
    for (line, part) in [
        ("version -o json", ""),
        ("version -o yaml", ""),
        ("environment", ""),
        ("environment", "/Defaults"),
        ("environment -f yaml", ""),
    ] {
        let [ours, theirs] = [t.func(line).env("FUNC_UTILS_IMAGE", "a.test/util"), t.peer(line)]
            .map(|command| serde_yaml::from_str::<Value>(&command.ok().stdout).unwrap().pointer(part).unwrap().clone());
        // func belongs to no release of Knative.
        for (key, value) in theirs.as_object().unwrap().iter().filter(|(key, _)| *key != "knative") {
            assert_eq!(std::mem::discriminant(&ours[key]), std::mem::discriminant(value), "{line}: {key}");
        }
    }
}
