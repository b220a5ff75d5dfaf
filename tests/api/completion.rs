//! Tab completes in real shells, on a terminal that `script` provides.

use std::io::{Read, Write};
use std::path::Path;
use std::process::Stdio;

use func_tests::ApiTest;

use crate::workflow::deployed;

const PROMPT: &str = "ready:";

/// What `line` has become after a Tab in `shell`.
fn after_tab(t: &ApiTest, shell: &str, line: &str) -> String {
    let func = t.func("").into_std().get_program().to_owned();
    let path = format!("{}:{}", Path::new(&func).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let start = format!("stty cols 120 rows 24; exec {shell} -i");
    let script = t.command("timeout").args(["180", "script", "-qec", &start, "/dev/null"]);
    let mut script = script.env("PATH", path).env("TERM", "vt100").into_std();
    let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keyboard, mut terminal) = (script.stdin.take().unwrap(), script.stdout.take().unwrap());
    let (mut screen, mut byte) = (Vec::new(), [0]);
    while !screen.ends_with(PROMPT.as_bytes()) && terminal.read(&mut byte).unwrap() == 1 {
        screen.push(byte[0]);
    }
    assert!(screen.ends_with(PROMPT.as_bytes()), "{shell} did not start:\n{}", String::from_utf8_lossy(&screen));
    // Ctrl-A goes to the start of the line.
    write!(keyboard, "{line}\t >typed; exit\x01echo \r").unwrap();
    terminal.read_to_end(&mut screen).unwrap();
    assert!(script.wait().unwrap().success(), "{}", String::from_utf8_lossy(&screen));
    t.read("typed").trim().into()
}

#[track_caller]
fn check(shell: &str, startup_file: &str, startup: &str) {
    let t = deployed();
    t.write(t.home.join(startup_file), startup);
    for (line, completed) in [
        ("func subs", "func subscribe"),
        ("func deploy --restar", "func deploy --restart"),
        ("func deploy --expose ro", "func deploy --expose route"),
        ("func deploy --expose=ro", "func deploy --expose=route"),
        ("func describe h", "func describe hello"),
    ] {
        assert_eq!(after_tab(&t, shell, line), completed);
    }
}

#[test]
fn in_bash() {
    check("bash", ".bashrc", &format!("source <(func completion bash); PS1={PROMPT}"));
}

#[test]
fn in_zsh() {
    check("zsh", ".zshrc", &format!("bindkey -e; source <(func completion zsh); PS1={PROMPT}"));
}

/// As Go func's help has it installed.
#[test]
fn in_zsh_from_a_file_on_its_fpath() {
    let install = "func completion zsh >~/_func; fpath=(~ $fpath); autoload -U compinit; compinit -u";
    check("zsh", ".zshrc", &format!("bindkey -e; {install}; PS1={PROMPT}"));
}

#[test]
fn in_fish() {
    // With this folder, fish does not start to make completions of all man pages.
    let startup = format!(
        "mkdir -p ~/.local/share/fish/generated_completions
        func completion fish | source
        function fish_prompt; echo {PROMPT}; end"
    );
    check("fish", ".config/fish/config.fish", &startup);
}
