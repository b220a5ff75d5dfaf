//! What holds for every command: flags, variables, output, errors and exit codes.

use std::process::Stdio;

use func_tests::TestContext;
use serde_json::json;

#[test]
fn results_have_go_funcs_shapes() {
    let t = TestContext::new();
    let version = t.func("version").ok().stdout;
    assert_eq!(version, format!("v{}\n", env!("CARGO_PKG_VERSION")));
    assert_eq!(t.func("version -o json").ok().json()["version"], version.trim());
    assert_eq!(t.func("version -o json").ok().json()["middlewareVersions"]["python"]["cloudevent"], "0.8.1");
    assert!(t.func("version -o yaml").ok().stdout.starts_with("version: v"));

    let languages = t.func("languages").ok().says("go\n").says("python\n").stdout;
    assert!(languages.lines().is_sorted());
    assert_eq!(t.func("languages --json").ok().json(), json!(languages.lines().collect::<Vec<_>>()));
    assert_eq!(t.func("templates go").ok().stdout, "cloudevents\nhttp\n");
    assert_eq!(t.func("templates -o json").ok().json()["python"], json!(["cloudevents", "http"]));
    assert_eq!(
        t.func("templates").ok().stdout.split_whitespace().take(2).collect::<Vec<_>>(),
        ["LANGUAGE", "TEMPLATE"]
    );
}

#[test]
fn a_mistake_gets_one_message_with_the_next_step() {
    let t = TestContext::new();
    insta::assert_snapshot!(t.func("deploy").run(), @r"
    exit code: 1
    --- stderr
    Error: there is no func.yaml in [TMP]/hello
    Hint: name the function's folder with `--path`, or make one with `func create`
    ");
    t.func("depoly").fails().says("Hint:").says("deploy");
    t.func("deploy --deployer kda").fails().says("did you mean `keda`?");
    t.func("deploy --expose public").fails().says("route");
    t.func("list -o xml").fails().says("xml");
    t.func("deploy --timeout soon").fails().says("--timeout");
}

#[test]
fn errors_are_json_when_that_was_asked_for() {
    let t = TestContext::new();
    for line in ["describe -o json", "describe -ojson", "describe --output=json"] {
        let error = &t.func(line).fails().json()["error"];
        assert_eq!(error["code"], "not_a_function");
        assert!(error["message"].is_string() && error["hint"].is_string(), "{error}");
    }
    assert_eq!(t.func("list --no-such-flag -o json").fails().error_code(), "usage");
    assert_eq!(t.func("templates cobol --json").fails().error_code(), "unknown_language");
    assert_eq!(t.func("delete").env("FUNC_OUTPUT", "json").fails().error_code(), "not_a_function");
    assert_eq!(t.func("delete -o human").env("FUNC_OUTPUT", "json").fails().stdout, "");
}

#[test]
fn flags_beat_variables_and_the_last_flag_wins() {
    let t = TestContext::new();
    let is_json = |command: func_tests::Cmd| command.ok().stdout.starts_with('[');
    assert!(is_json(t.func("languages").env("FUNC_JSON", "1")));
    assert!(!is_json(t.func("languages").env("FUNC_JSON", "")));
    assert!(!is_json(t.func("languages --json=F").env("FUNC_JSON", "true")));
    assert!(is_json(t.func("languages -o yaml -o json")));
    t.func("languages").env("FUNC_JSON", "perhaps").fails().says("unset the variable FUNC_JSON");
}

#[test]
fn flags_that_contradict_each_other_are_refused() {
    let t = TestContext::new();
    t.write_function("");
    let digest = t.image("good");
    for (line, code) in [
        ("describe hello --path .", "usage"),
        ("delete --namespace a", "usage"),
        ("logs --name hello --path .", "usage"),
        ("list -A -n a", "usage"),
        ("build --registry a.test/b --image a.test/b/c", "usage"),
        ("build --username alice", "usage"),
        ("build --username alice --password a --token b", "usage"),
        ("build --push", "no_registry"),
        (&format!("build --image {digest}"), "build_by_digest"),
        ("deploy -e ABSENT-", "invalid_env_change"),
        ("deploy --domain Not_A_Domain", "invalid_settings"),
        ("describe ../secrets", "invalid_value"),
        ("list -n a/b", "invalid_value"),
    ] {
        assert_eq!(t.func(line).args("-o json").fails().error_code(), code, "{line}");
    }
}

#[test]
fn secrets_are_not_echoed() {
    let t = TestContext::new();
    t.write_function("");
    for output in [
        t.func("deploy --help").env("FUNC_PASSWORD", "hunter2").ok(),
        t.func("deploy -e hunter2").fails(),
        t.func("build -v").env("FUNC_PASSWORD", "hunter2").fails(),
        t.func("invoke --target http://alice:hunter2@127.0.0.1:0/?key=hunter2").fails(),
    ] {
        assert!(!output.to_string().contains("hunter2"), "{output}");
    }
}

#[test]
fn broken_global_settings_are_only_a_warning() {
    let t = TestContext::new();
    t.write(t.home.join(".config/func/config.yaml"), "language: [");
    t.func("version").ok().says("Warning: the global settings are not used");
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let t = TestContext::new();
    for (line, code) in [("version", 0), ("templates", 0), ("--help", 0), ("completion bash", 0), ("list -o json", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            t.func(line).into_std().stdout(writer.try_clone().unwrap()).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(output.status.code(), Some(code), "{line}: {output:?}");
        assert_eq!(output.stderr.is_empty(), code == 0, "{line}: {output:?}");
        let both = t.func(line).into_std().stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(both.code(), Some(code), "{line}");
    }
}

/// func's own are checked in its crate.
#[test]
fn every_help_of_func_util_has_examples() {
    let t = TestContext::new();
    let help = t.util("--help").ok().says("Examples:").stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.starts_with("  help"));
    for name in listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next()) {
        t.util([name, "--help"]).ok().says(&format!("Examples:\n  func-util {name} "));
    }
}
