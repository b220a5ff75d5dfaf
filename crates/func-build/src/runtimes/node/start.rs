//! What `npm start` would run. Running it directly saves each pod npm's own start and memory.

use super::project::Project;
use crate::{Error, Result, job::Job, runtimes::Start};

const SERVER: &str = "faas-js-runtime";

pub(super) fn command(project: &Project) -> Result<Start> {
    let own = &project.own;
    let start = match own.script("start") {
        None => {
            let main = own.json["main"].as_str().unwrap_or("index.js");
            Start { command: vec![SERVER.into(), main.into()], env: Vec::new() }
        }
        Some(script) => without_shell(script).filter(|_| own.script("prestart").is_none()).unwrap_or_else(|| Start {
            command: vec!["npm".into(), "start".into()],
            env: vec![
                ("npm_config_update_notifier".into(), "false".into()),
                ("npm_config_logs_max".into(), "0".into()),
            ],
        }),
    };
    let program = &start.command[0];
    let lists = |with_development| {
        let packages = [own, &project.root].into_iter().chain(&project.shipped);
        packages.flat_map(|package| package.dependencies(with_development)).any(|(name, _)| name == program)
    };
    if !lists(false) && (program == SERVER || lists(true) && program != "npm") {
        return Err(Error::project(
            format!("this function is started with `{program}`, which is not among its `dependencies`"),
            format!("run `npm install --save-prod {program}`, or change the `start` script in package.json"),
        ));
    }
    Ok(start)
}

/// The variable that has a local run listen on `FUNC_HOST`. faas-js-runtime listens on every interface, and has no
/// setting for that.
pub(super) fn host_setting(job: &Job<'_>, start: &Start) -> Result<(String, String)> {
    const NAME: &str = "NODE_OPTIONS";
    let script = job.workshop()?.join("listen.cjs");
    fs_err::write(&script, include_str!("listen.cjs"))?;
    let own = start.env.iter().find(|(name, _)| name == NAME).map(|(_, value)| value.clone());
    let own = own.or_else(|| std::env::var(NAME).ok()).unwrap_or_default();
    Ok((NAME.into(), format!("{own} --require {}", serde_json::json!(script.to_string_lossy()))))
}

/// `None` unless `script` is plain words: variables, then a program and its arguments.
fn without_shell(script: &str) -> Option<Start> {
    if !script.chars().all(|c| c.is_alphanumeric() || " -_./=:,@+".contains(c)) {
        return None;
    }
    let mut words = script.split_whitespace().peekable();
    let variables = std::iter::from_fn(|| words.next_if(|word| word.contains('='))?.split_once('='));
    let env = variables.map(|(name, value)| (name.into(), value.into())).collect();
    let command: Vec<_> = words.map(String::from).collect();
    command.first().is_some_and(|program| program != "exec").then_some(Start { command, env })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_script_of_plain_words_is_run_directly() {
        let start = without_shell("LEVEL=info  faas-js-runtime ./index.js --port=80").unwrap();
        assert_eq!(start.env, [("LEVEL".into(), "info".into())]);
        assert_eq!(start.command, ["faas-js-runtime", "./index.js", "--port=80"]);
        for script in ["a && b", "node $ENTRY", "node 'a b'", "node *.js", "A=1", "exec node a", "a\nb", ""] {
            assert!(without_shell(script).is_none(), "{script}");
        }
    }
}
