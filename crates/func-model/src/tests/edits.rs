//! An edit changes its own lines and nothing else.

use std::fs;

use super::{Folder, HEAD, changed_lines};
use crate::{DeployerKind, Diagnose, Env, FUNCTION_FILE, Function, Label, Project};

#[track_caller]
fn check(body: &str, change: impl FnOnce(&mut Function), expected: &str) {
    let before = format!("{HEAD}{body}");
    assert_eq!(changed_lines(&before, &Folder::new(&before).edited(change)), expected);
}

fn add_env(function: &mut Function) {
    function.run.envs.push(Env::new("B", "2"));
}

#[test]
fn a_value_keeps_its_quotes_and_comment() {
    let set = |function: &mut Function| function.namespace = Some("new".into());
    check("namespace: old   # why\n", set, "-namespace: old   # why\n+namespace: new   # why\n");
    check("namespace: 'old'\n", set, "-namespace: 'old'\n+namespace: 'new'\n");
    check("namespace: \"\"\n", set, "-namespace: \"\"\n+namespace: \"new\"\n");
    check("namespace: # why\n", set, "-namespace: # why\n+namespace: new # why\n");
}

#[test]
fn lines_that_end_in_cr_alone_are_counted_and_edited() {
    let clean = format!("{HEAD}run:\n  # Why.\n  envs:\n  - name: A\n    value: |\n      a\nmine: 1\n");
    let (old_mac, unix) = (Folder::new(clean.replace('\n', "\r")), Folder::new(&clean));
    assert_eq!(old_mac.problems(None)[0].location.as_ref().unwrap().line, 11);
    assert_eq!(old_mac.edited(add_env), unix.edited(add_env));
}

#[test]
fn new_items_follow_the_layout() {
    check("", add_env, "+run:\n+  envs:\n+  - name: B\n+    value: \"2\"\n");
    let wide = "run:\n    envs:\n        - name: A\n          value: a\n# The end.\n";
    check(wide, add_env, "+        - name: B\n+          value: \"2\"\n");
    check(
        "run:\n  envs: [] # none\n",
        add_env,
        "-  envs: [] # none\n+  envs: # none\n+  - name: B\n+    value: \"2\"\n",
    );
    check("run:\n  envs: {}\n", add_env, "-  envs: {}\n+  envs:\n+  - name: B\n+    value: \"2\"\n");
    let flow = "run: {envs: [{name: A, value: a}]}\n";
    check(flow, add_env, &format!("-{flow}+run: {{envs: [{{name: A, value: a}}, {{name: B, value: \"2\"}}]}}\n"));
}

#[test]
fn empty_values_are_not_written() {
    let clear = |function: &mut Function| function.run.envs.clear();
    check("run:\n  envs:\n  - name: A\n    value: a\n", clear, "-run:\n-  envs:\n-  - name: A\n-    value: a\n");
    check("run:\n  x-mine: 1\n  envs:\n  - {name: A, value: a}\n", clear, "-  envs:\n-  - {name: A, value: a}\n");
    check("", |function| function.domain = Some(String::new()), "");
}

#[test]
fn text_that_looks_typed_is_quoted() {
    for text in
        ["yes", "N", "1.10", "010", "0x1f", "1e3", "1:30", "~", "null", "2026-01-01", "a: b", "- a", "#a", "=", "<<"]
    {
        let after = Folder::new(HEAD).edited(|function| function.run.envs.push(Env::new("A", text)));
        assert!(after.ends_with(&format!("value: \"{text}\"\n")), "{after}");
    }
}

#[test]
fn the_form_of_the_file_survives() {
    let before = format!("\u{feff}---\n# Top.\n{HEAD}mine: [1,  2]\n...\n").replace('\n', "\r\n");
    let after = Folder::new(&before).edited(|function| function.invoke = Some(crate::InvokeFormat::CloudEvent));
    assert_eq!(changed_lines(&before, &after), "+invoke: cloudevent\r\n");
    assert!(Folder::new(HEAD.trim_end()).edited(add_env).ends_with("value: \"2\""));
}

#[test]
fn an_edit_does_not_leak_through_an_anchor() {
    let shared = "run:\n  envs: &envs\n  - name: A\n    value: a\nbuild:\n  buildEnvs: *envs\n";
    check(shared, |function| function.deployer = Some(DeployerKind::Raw), "+deployer: raw\n");
    check(
        shared,
        add_env,
        "+  - name: B\n+    value: \"2\"\n-  buildEnvs: *envs\n+  buildEnvs: [{name: A, value: a}]\n",
    );
    let merged = "x-base: &base {min: 1, max: 5}\ndeploy:\n  options:\n    scale:\n      <<: *base\n";
    check(merged, |function| function.deploy.options.scale.max = Some(9), "+      max: 9\n");
    check(
        merged,
        |function| function.deploy.options.scale.max = None,
        "-      <<: *base\n+      <<:\n+        min: 1\n",
    );
}

#[test]
fn a_change_that_adds_an_error_is_refused() {
    let folder = Folder::new(HEAD);
    let error = folder.load(None).edit(|function| function.deploy.labels.push(Label::new("a b", "c"))).unwrap_err();
    assert_eq!((error.code(), folder.read(FUNCTION_FILE).as_str()), ("invalid_settings", HEAD));
}

#[test]
fn an_old_error_does_not_block_other_changes() {
    check("domain: Not_A_Domain\n", add_env, "+run:\n+  envs:\n+  - name: B\n+    value: \"2\"\n");
}

#[test]
fn no_change_writes_nothing_not_even_a_migration() {
    let old = "name: hello\nruntime: go\ntrigger: http\n";
    assert_eq!(Folder::new(old).edited(|_| {}), old);
}

#[test]
fn edits_at_the_same_time_all_land() {
    let folder = Folder::new(HEAD);
    let projects: Vec<_> = (0..16).map(|_| folder.load(None)).collect();
    std::thread::scope(|scope| {
        for (index, mut project) in projects.into_iter().enumerate() {
            scope.spawn(move || {
                project.edit(|function| function.run.envs.push(Env::new(format!("V{index}"), ""))).unwrap()
            });
        }
    });
    assert_eq!(folder.load(None).function().run.envs.len(), 16);
}

#[cfg(unix)]
#[test]
fn the_mode_and_a_symlink_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let (real, linked) = (Folder::new(HEAD), tempfile::tempdir().unwrap());
    let (file, link) = (real.0.path().join(FUNCTION_FILE), linked.path().join(FUNCTION_FILE));
    fs::set_permissions(&file, PermissionsExt::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    Project::load(linked.path(), None).unwrap().edit(add_env).unwrap();
    assert!(link.is_symlink() && real.read(FUNCTION_FILE).contains("name: B"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(real.0.path()).unwrap().count(), 1);
}

#[test]
fn a_created_project_points_editors_to_a_schema_beside_it() {
    let folder = Folder(tempfile::tempdir().unwrap());
    Project::create(folder.0.path(), &Function::new("hello", "go")).unwrap();
    let text = folder.read(FUNCTION_FILE);
    let (_, schema) = text.lines().next().unwrap().split_once("# yaml-language-server: $schema=").unwrap();
    assert_eq!(folder.read(schema).parse::<serde_json::Value>().unwrap(), crate::json_schema());
    assert_eq!(Project::create(folder.0.path(), &Function::new("other", "go")).unwrap_err().code(), "function_exists");
}
