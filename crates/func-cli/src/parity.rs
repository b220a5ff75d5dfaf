//! Every command, alias and flag of Go func parses here too. docs/coming-from-go-func.md tells what is left out.

use clap::Command;

use crate::conventions::NoVariable;

/// Flags as `short/long=value`. One with no value is a switch, and one that ends in `!` has no `FUNC_*` variable.
const IMAGE: &str = "b/builder=pack r/registry=a.test/b i/image=a.test/b/c builder-image=a.test/d";
const PUSH: &str = "base-image=a.test/e registry-insecure registry-authfile=f username=u password=p token=t \
                    platform=linux/arm64 build-timestamp u/push";
const GIT: &str = "g/git-url=https://a.test/b#c t/git-branch=b d/git-dir=d";
const PATH: &str = "p/path=d";
const CONFIRM: &str = "c/confirm";

/// A command with its aliases, the words that it needs, and its flags.
const COMMANDS: &[(&str, &str, &[&str])] = &[
    ("create|init", "hello", &[PATH, CONFIRM, "l/language=go t/template=team/a r/repository=https://a.test/b"]),
    ("build", "", &[PATH, CONFIRM, IMAGE, PUSH]),
    (
        "deploy",
        "",
        &[
            PATH,
            CONFIRM,
            IMAGE,
            PUSH,
            GIT,
            "build e/env=A=b,c! deployer=keda expose=route domain=a.test n/namespace=n service-account=s",
            "image-pull-secret=s management-disabled R/remote pvc-size=1Gi remote-storage-class=c",
        ],
    ),
    (
        "run",
        "",
        &[PATH, CONFIRM, IMAGE, "base-image=a.test/e build e/env=A-! address=127.0.0.1:1 json start-timeout=1m"],
    ),
    (
        "invoke",
        "",
        &[
            PATH,
            CONFIRM,
            "t/target=local f/format=CloudEvents id=1 source=/a type=t data={} file=f content-type=text/plain",
            "request-type=get e/extension=a=b,c=d i/insecure",
        ],
    ),
    ("describe|info|desc", "hello", &[PATH, "n/namespace=n o/output=plain o/output=yaml o/output=url"]),
    ("list|ls", "", &["n/namespace=n A/all-namespaces o/output=plain o/output=yaml o/output=url"]),
    ("delete|rm", "hello", &[PATH, CONFIRM, "n/namespace=n a/all=false"]),
    ("logs", "", &[PATH, "name=hello n/namespace=n since=90s since="]),
    ("subscribe", "", &[PATH, "s/source=b f/filter=a=b!"]),
    ("config", "", &[PATH]),
    ("config envs|env", "", &[PATH, "o/output=human o/output=json"]),
    ("config envs|env add", "", &[PATH, "name=A! value=b!"]),
    ("config envs|env remove|rm", "", &[PATH, "name=A!"]),
    ("config labels|label", "", &[PATH, "o/output=human o/output=json"]),
    ("config labels|label add", "", &[PATH, "name=a! value=b!"]),
    ("config labels|label remove|rm", "", &[PATH, "name=a!"]),
    ("config volumes|volume", "", &[PATH]),
    (
        "config volumes|volume add",
        "",
        &[
            PATH,
            "t/type=configmap! t/type=emptydir! s/source=s! m/mount-path=/a! r/read-only! size=1Mi! medium=Memory!",
        ],
    ),
    ("config volumes|volume remove|rm", "", &[PATH, "m/mount-path=/a!"]),
    ("config git", "", &[PATH]),
    (
        "config git set",
        "",
        &[
            PATH,
            IMAGE,
            GIT,
            "n/namespace=n git-provider=gitlab gh-access-token=t gh-webhook-secret=s",
            "config-local config-cluster config-remote",
        ],
    ),
    ("config git remove", "", &[PATH, "delete-local delete-cluster"]),
    (
        "config ci",
        "",
        &[
            PATH,
            // FUNC_PLATFORM is the image's here.
            "platform=github! branch=b workflow-name=w kubeconfig-secret-name=K registry-login-url-variable-name=L",
            "registry-user-variable-name=U registry-pass-secret-name=P registry-url-variable-name=R",
            "registry-login test-step remote self-hosted-runner force workflow-dispatch",
        ],
    ),
    ("languages", "", &["json r/repository=https://a.test/b"]),
    ("templates", "go", &["json r/repository=https://a.test/b"]),
    ("repository|repo|repositories", "", &[CONFIRM]),
    ("repository|repo|repositories list|ls", "", &[CONFIRM]),
    ("repository|repo|repositories add", "team https://a.test/b", &[CONFIRM]),
    ("repository|repo|repositories rename|mv", "old new", &[CONFIRM]),
    ("repository|repo|repositories remove|rm", "team", &[CONFIRM]),
    ("environment|env", "", &[PATH, "f/format=json f/format=yaml"]),
    ("version", "", &["o/output=human o/output=plain o/output=json o/output=yaml"]),
    ("completion", "bash", &[]),
    ("completion", "zsh", &[]),
    ("completion", "fish", &[]),
    ("tkn-tasks", "", &[]),
];

/// Go func's defaults, where they are a flag's own.
const DEFAULTS: [(&str, &str, &str); 9] = [
    ("deploy", "build", "auto"),
    ("invoke", "source", "/boson/fn"),
    ("invoke", "type", "boson.fn"),
    ("invoke", "content-type", "application/json"),
    ("invoke", "request-type", "POST"),
    ("delete", "all", "true"),
    ("subscribe", "source", "default"),
    ("environment", "format", "json"),
    ("config ci", "kubeconfig-secret-name", "KUBECONFIG"),
];

fn tree() -> Command {
    let mut tree = crate::command();
    tree.build();
    tree
}

#[track_caller]
fn assert_parses(tree: &mut Command, line: &str) {
    if let Err(error) = tree.try_get_matches_from_mut(line.split_whitespace()) {
        panic!("{line}: {error}");
    }
}

#[track_caller]
fn below<'a>(command: &'a Command, name: &str) -> &'a Command {
    command.find_subcommand(name).unwrap_or_else(|| panic!("`{}` has no `{name}`", command.get_name()))
}

#[track_caller]
fn flag<'a>(command: &'a Command, long: &str) -> &'a clap::Arg {
    let found = command.get_arguments().find(|arg| arg.get_long() == Some(long));
    found.unwrap_or_else(|| panic!("`{}` has no --{long}", command.get_name()))
}

#[test]
fn go_funcs_commands_aliases_and_flags_are_taken() {
    let (tree, mut parser) = (tree(), tree());
    for (spellings, words, flags) in COMMANDS {
        let (mut command, mut line) = (&tree, "func".to_owned());
        for names in spellings.split(' ') {
            let parent = command;
            command = below(parent, names.split('|').next().unwrap());
            names.split('|').for_each(|name| assert_eq!(below(parent, name).get_name(), command.get_name()));
            line = format!("{line} {}", command.get_name());
        }
        for entry in flags.iter().flat_map(|group| group.split_whitespace()).chain(["v/verbose"]) {
            let spec = entry.trim_end_matches('!');
            let (names, value) = spec.split_once('=').map_or((spec, None), |(names, value)| (names, Some(value)));
            let (short, long) = names.split_once('/').map_or((None, names), |(short, long)| (Some(short), long));
            let arg = flag(command, long);
            assert_eq!(arg.get::<NoVariable>().is_some(), entry.ends_with('!'), "{line}: the variable of --{long}");
            assert!(short.is_none() || arg.get_short().map(String::from).as_deref() == short, "{line}: {entry}");
            for name in short.map(|short| format!("-{short}")).into_iter().chain([format!("--{long}")]) {
                let forms = match value {
                    Some("") => vec![format!("{name}=")],
                    Some(value) => vec![format!("{name} {value}"), format!("{name}={value}")],
                    None => vec![name.clone(), format!("{name}=F"), format!("{name}=1")],
                };
                for form in forms {
                    assert_parses(&mut parser, &format!("{line} {form} {words}"));
                    assert_parses(&mut parser, &format!("{line} {words} {form} {form}"));
                }
            }
        }
    }
}

#[test]
fn flags_have_go_funcs_defaults() {
    let tree = tree();
    for (path, long, default) in DEFAULTS {
        assert_eq!(flag(path.split(' ').fold(&tree, below), long).get_default_values(), [default], "{path} --{long}");
    }
}

#[test]
fn flags_stand_wherever_go_func_takes_them() {
    let mut tree = tree();
    for line in [
        "func build -uv",
        "func build -vcp d",
        "func list -Aojson",
        "func deploy --build=auto --expose= -e A=b -e C-",
        "func -v list",
        "func config -p d envs add --name A --value b",
        "func repository -c remove team",
        "func repository -v list",
        "func platform --context a install keda",
        "func cache -o json prune",
    ] {
        assert_parses(&mut tree, line);
    }
}
