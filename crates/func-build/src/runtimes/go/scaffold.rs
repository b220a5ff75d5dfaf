//! The module around a function: a `main` that hands it to func-go.

use std::path::Path;

use func_model::{Function, InvokeFormat};

use super::{
    entry::Entry,
    modules::{Modules, Replacement, Setting},
};
use crate::{Result, files::link};

/// What func-go needs.
const OLDEST_GO: &str = "1.25.0";

/// The link to the function's folder.
const OWN: &str = "function";

/// Kafka's client doubles the binary and the time to link it, so only a function that may use it gets it.
pub(crate) fn may_use_kafka(function: &Function) -> bool {
    function.run.kafka.is_some() || function.cluster_envs().iter().any(|env| env.identity() == "FUNC_TRANSPORT")
}

/// The text of `main.go`, for the function in `root` whose module path is `module`.
pub(super) fn main(root: &Path, function: &Function, module: &str) -> Result<String> {
    let is_event = function.invoke == Some(InvokeFormat::CloudEvent);
    let handler = match (Entry::find(root)?, is_event) {
        (Entry::Instance, _) => "function.New()",
        (Entry::Function, true) => "server.DefaultHandler{Handler: function.Handle}",
        (Entry::Function, false) => "handler(function.Handle)",
    };
    let template = match (is_event, may_use_kafka(function)) {
        (false, _) => include_str!("http.go.tmpl"),
        (true, false) => include_str!("cloudevents.go.tmpl"),
        (true, true) => include_str!("kafka.go.tmpl"),
    };
    Ok(template.replace("HANDLER", handler).replace("MODULE", &format!("{module:?}")))
}

/// Fills the empty folder `dir`. Local modules are linked into it, since their paths end up in the binary.
pub(super) fn write(dir: &Path, modules: &Modules, main: &str) -> Result<()> {
    let go = newest_go(modules.go_versions.iter().map(String::as_str));
    let mut go_mod = include_str!("go.mod.tmpl").replace(&format!("\ngo {OLDEST_GO}\n"), &format!("\ngo {go}\n"));
    for Setting { key, value } in &modules.godebug {
        go_mod += &format!("godebug {key}={value}\n");
    }
    for member in &modules.members {
        go_mod += &format!("require {member} {}.0.0\n", major_version(member));
    }
    for (number, (module, replacement)) in modules.replacements.iter().enumerate() {
        go_mod += &match replacement {
            Replacement::Module(other) => format!("replace {module} => {other}\n"),
            Replacement::Folder { dir: target, .. } => {
                let name = if *module == modules.path { OWN.into() } else { format!("module{number}") };
                link(target, &dir.join(&name))?;
                format!("replace {module} => ./{name}\n")
            }
        };
    }
    fs_err::write(dir.join("go.mod"), go_mod)?;
    fs_err::write(dir.join("go.sum"), [include_str!("go.sum.tmpl"), &modules.sums].concat())?;
    Ok(fs_err::write(dir.join("main.go"), main)?)
}

/// The latest of `versions`, or what func-go needs if that is later.
pub(super) fn newest_go<'a>(versions: impl Iterator<Item = &'a str>) -> &'a str {
    let numbers = |version: &&str| version.split(['.', 'r']).map_while(|it| it.parse::<u32>().ok()).collect::<Vec<_>>();
    versions.chain([OLDEST_GO]).max_by_key(numbers).unwrap_or(OLDEST_GO)
}

/// The compiler's `output`, with the function's files named as from its own folder.
pub(super) fn with_own_paths(output: &str) -> String {
    let prefix = format!("{OWN}/");
    output.lines().map(|line| line.strip_prefix(&prefix).unwrap_or(line)).collect::<Vec<_>>().join("\n")
}

/// A module whose path ends in `/v2` can only be required at a `v2` version.
pub(super) fn major_version(module: &str) -> &str {
    let last = module.rsplit_once('/').map_or("", |(_, last)| last);
    if last.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok()) { last } else { "v0" }
}
