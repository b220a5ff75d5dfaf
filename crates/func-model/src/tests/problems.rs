//! Every problem is reported at once, with its line and a fix.

use insta::assert_snapshot;

use super::{Folder, HEAD, listed};
use crate::{GlobalConfig, LocalSettings};

fn problems(body: &str) -> String {
    listed(&Folder::new(format!("{HEAD}{body}")).problems(None))
}

#[test]
fn misspelt_and_misplaced_keys() {
    let body = "\
regsitry: example.com/a
envs: [{name: A, value: a}]
colour: blue
x-mine: kept
run:
  resources: {limits: {cpu: 1}}
  envs:
  - name: B
    valueFrom: {secretKeyRef: {name: db, key: url}}
";
    assert_snapshot!(problems(body), @r"
    E func.yaml:5: `regsitry` is not a setting and has no effect; did you mean `registry`?
    E func.yaml:6: `envs` is not a setting and has no effect; did you mean `run.envs` or `deploy.envs`?
    W func.yaml:7: `colour` is not a setting and has no effect; remove it, or start its name with `x-` to keep it without this warning
    E func.yaml:10: `run.resources` is not a setting and has no effect; did you mean `deploy.options.resources`?
    E func.yaml:13: `run.envs[0].valueFrom` is not a setting and has no effect; did you mean `value: '{{ secret:db:url }}'`?
    ");
}

#[test]
fn wrong_types_and_values_together() {
    let body = "\
registryInsecure: maybe
deployer: kda
run:
  envs:
  - {name: A, value: a}
  - {name: A, value: '{{ secret:s }}'}
  - name: C
  volumes: {path: /a}
deploy:
  options:
    scale: {min: '1', target: 0}
    resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi, cpu: lots}}
  mutations:
  - target: {kind: Service}
";
    assert_snapshot!(problems(body), @r#"
    E func.yaml:5: `registryInsecure` must be true or false, not this value; write true or false, without quotes
    E func.yaml:6: `kda` is not a valid value for `deployer`; did you mean `keda`? Otherwise use one of: knative, raw, keda
    E func.yaml:10: a whole Secret or ConfigMap cannot be given one name; add the key, as in `{{ secret:NAME:KEY }}`, or remove `name` to take every key
    E func.yaml:10: `A` is set twice in `run.envs`; keep one of the two
    E func.yaml:11: `run.envs[2].value` is missing; add it; for an empty one, write `value: ""`
    E func.yaml:12: `run.volumes` must be a list, not a map; start each item on a line of its own with `- `
    E func.yaml:15: `scale.target` cannot be 0; use a number from 0.01 to 2147483647
    E func.yaml:15: `deploy.options.scale.min` must be a whole number, not quoted text; write a whole number, without quotes
    E func.yaml:16: `lots` is not a valid quantity; use a number with an optional unit, such as `500m` or `256Mi`
    E func.yaml:16: the memory request is above its limit; lower it, or raise the limit
    E func.yaml:18: this mutation has no action; set exactly one of `patch`, `delete`, `regex`, `template` and `cel`
    "#);
}

#[test]
fn settings_without_effect() {
    assert_snapshot!(problems("deployer: raw\nbuild: {buildpacks: [a]}\ndeploy: {options: {scale: {max: 3}}}\n"), @r"
    W func.yaml:6: `build.buildpacks` has no effect with the host builder; set `build.builder: pack`, or remove it
    W func.yaml:7: `deploy.options.scale.max` has no effect with the raw deployer; set `deployer` to `knative` or `keda`, or remove it
    ");
}

#[test]
fn slips_that_are_hard_to_see() {
    let found = |from, to| listed(&Folder::new(HEAD.replace(from, to)).problems(None));
    assert_eq!(found("go", "Go"), "W func.yaml:3: `Go` is not a built-in runtime; did you mean `go`?\n");
    assert_eq!(found("go", "zig"), "");
    let pasted = found("name: ", "name:\u{a0}");
    assert!(pasted.starts_with("E func.yaml:2: ") && pasted.contains("no-break space"), "{pasted}");
    let tight = problems("namespace:prod\n");
    assert!(tight.starts_with("E func.yaml:5: ") && tight.contains("a space after the colon"), "{tight}");
    let merged = problems("deploy:\n<<<<<<< HEAD\n  image: a\n=======\n  image: b\n>>>>>>> main\n");
    assert!(merged.starts_with("E func.yaml:6: ") && merged.contains("merge conflict"), "{merged}");
}

#[test]
fn a_problem_in_an_old_file_has_the_line_on_disk() {
    let old = "name: hello\nruntime: go\nenvVars:\n  A: a\n  B C: b\noptions:\n  scale:\n    min: -1\n";
    assert_snapshot!(listed(&Folder::new(old).problems(None)), @r"
    E func.yaml:5: this is not a valid name for an environment variable; use letters, digits, `_`, `-` and `.`, and do not start with a digit
    E func.yaml:8: `scale.min` cannot be -1; use a number from 0 to 2147483647
    ");
}

#[test]
fn files_that_are_no_func_yaml() {
    let bomb = (1..12).fold("a0: &a0 [x]\n".to_owned(), |text, level| {
        format!("{text}a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "))
    });
    let files = [
        String::new(),
        "- a\n".into(),
        "name: a\n\truntime: go\n".into(),
        format!("{HEAD}---\nname: b\n"),
        format!("{HEAD}name: again\n"),
        format!("{HEAD}domain: {{{{ env:X }}}}\n"),
        "specVersion: 1\nname: a\nruntime: go\n".into(),
        "schema_version: 20180708\nname: a\nruntime: go\n".into(),
        "apiVersion: v1\nkind: Service\n".into(),
        format!("a: {}{}\n", "[".repeat(100), "]".repeat(100)),
        bomb,
    ];
    assert_snapshot!(files.map(|text| listed(&Folder::new(text).problems(None))).concat(), @r"
    E `name` is missing; add the function's name, as in `name: hello`
    E `runtime` is missing; add the function's language, as in `runtime: python`
    E func.yaml:1: the file must be a map, not a list; write `key: value` lines; the keys are specVersion, name, domain, runtime, registry, registryInsecure, image, context, namespace, deployer, expose, created, invoke, build, run, deploy
    E func.yaml:1: this is not valid YAML: while scanning a plain scalar, found a tab; indent with spaces, and quote a value that holds `: ` or starts with a symbol
    E func.yaml:6: a second YAML document starts here; keep one in a file
    E func.yaml:5: `name` is set twice; keep one of the two
    E func.yaml:5: a key must be text, and this is a collection; if this is a reference, put it in quotes, as in '{{ env:NAME }}'
    E func.yaml:1: `1` is not a valid version; write three numbers, such as `0.36.0`
    E func.yaml:1: this func.yaml belongs to the Fn Project, another tool that uses the same file name; use the `fn` program with it, or start a function for Kubernetes with `func create`
    E func.yaml:2: this is a Kubernetes object, not a func.yaml; rename it, then run `func import` on it
    E func.yaml:1: this is nested more than 64 levels deep; flatten it
    E func.yaml:7: the aliases in this file expand to more than 2 MiB; use fewer aliases of aliases
    ");
    assert!(
        listed(&Folder::new(format!("{HEAD}#{}", " ".repeat(1 << 20))).problems(None)).contains("larger than 1 MiB")
    );
    assert!(listed(&Folder::new(b"name: \xe9\n").problems(None)).contains("not UTF-8"));
}

#[test]
fn files_as_people_save_them_read_as_a_clean_one() {
    let clean = format!("{HEAD}registryInsecure: true\ndeploy:\n  options:\n    scale:\n      min: 1\n      max: 2\n");
    let expected = Folder::new(&clean).load(None).function().clone();
    for text in [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "  \n\n"),
        format!("\u{feff}{clean}"),
        format!("%YAML 1.1\n---\n{clean}...\n"),
        format!("{clean}---\n"),
        clean.replace("true", "Yes"),
        format!("x-floor: &floor {{min: 1, max: 9}}\n{}", clean.replace("min: 1", "<<: *floor")),
        serde_json::to_string_pretty(&expected.to_value()).unwrap(),
    ] {
        let folder = Folder::new(&text);
        assert_eq!((folder.load(None).function(), folder.problems(None)), (&expected, Vec::new()), "{text}");
    }
}

#[test]
fn a_later_step_can_name_the_line_of_a_setting() {
    let rules = "deploy:\n  mutations:\n  - {target: {kind: Service}, delete: {path: a}}\n  - target: {kind: Deployment}\n    patch: {a: 0644, b: '1', c: null, d: [yes, '']}\n";
    let project = Folder::new(format!("{HEAD}{rules}")).load(None);
    let patch = &project.function().to_value()["deploy"]["mutations"][1]["patch"];
    assert_eq!(*patch, serde_json::json!({"a": 420, "b": "1", "c": null, "d": [true, ""]}));
    assert_eq!(project.amendments().unwrap().mutation_places[1].as_ref().unwrap().to_string(), "func.yaml:8");
}

#[test]
fn the_global_and_local_settings_are_read_alike() {
    let folder = Folder::new(HEAD).with("good", "\u{feff}confirm: yes\r\nregistery: a\r\n").with("bad", "builder: 1\n");
    let load = |name| GlobalConfig::load(&folder.0.path().join(name));
    assert_eq!(load("absent").unwrap(), GlobalConfig::default());
    assert!(load("good").unwrap().confirm);
    assert_snapshot!(listed(&load("good").unwrap().warnings), @"W good:2: `registery` is not a setting and has no effect; did you mean `registry`?");
    assert_snapshot!(load("bad").unwrap_err(), @"bad:1: `1` is not a valid value for `builder`");
    LocalSettings { remote: true }.save(folder.0.path()).unwrap();
    assert_eq!(folder.read(".func/local.yaml"), "remote: true\n");
    assert!(LocalSettings::load(folder.0.path()).unwrap().remote);
}
