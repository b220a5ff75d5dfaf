//! The module around a function, complete enough to be built elsewhere, and written without running Go.

use std::{collections::BTreeMap, path::Path};

use func_model::Function;
use semver::Version;

use super::scaffold;
use crate::{Error, Result, files::unless_missing};

/// The way from the module's folder to the function's.
const UP: &str = "../..";

/// Fills `dir`, which is two levels below `root`. A buildpack vendors the module as it is, so its go.mod must list
/// every module at the version that Go would choose.
pub(crate) fn write_standalone(root: &Path, function: &Function, dir: &Path) -> Result<()> {
    let read = |name| unless_missing(fs_err::read_to_string(root.join(name))).map(Option::unwrap_or_default);
    let (own, sums) = (read("go.mod")?, read("go.sum")?);
    let module = directives(&own, "module").into_iter().flatten().next().ok_or_else(|| {
        let problem = format!("{} has no go.mod that names a module", root.display());
        Error::project(problem, "run `go mod init function` and `go mod tidy` there")
    })?;
    fs_err::write(dir.join("main.go"), scaffold::main(root, function, module)?)?;
    fs_err::write(dir.join("go.mod"), go_mod(&own, module))?;
    Ok(fs_err::write(dir.join("go.sum"), [include_str!("go.sum.tmpl"), &sums].concat())?)
}

fn go_mod(own: &str, module: &str) -> String {
    let go = scaffold::newest_go(directives(own, "go").into_iter().flatten());
    let mut text = format!("module func.invalid/main\n\ngo {go}\n\n");
    let parsed = |version: &str| Version::parse(version.trim_start_matches('v')).ok();
    let mut required = BTreeMap::new();
    for words in [include_str!("go.mod.tmpl"), own].into_iter().flat_map(|file| directives(file, "require")) {
        let [path, version] = words[..] else { continue };
        let chosen = required.entry(path).or_insert(version);
        *chosen = std::cmp::max_by_key(*chosen, version, |version| parsed(version));
    }
    text.extend(required.iter().map(|(path, version)| format!("require {path} {version}\n")));
    text += &format!("require {module} {}.0.0\nreplace {module} => {UP}\n", scaffold::major_version(module));
    for verb in ["godebug", "exclude", "replace"] {
        for words in directives(own, verb) {
            text += &format!("{verb} {}\n", words.join(" ").replace("=> .", &format!("=> {UP}/.")));
        }
    }
    text
}

/// The words of each line of a go.mod that begins with `verb`, or is in a block that does.
fn directives<'a>(file: &'a str, verb: &str) -> Vec<Vec<&'a str>> {
    let (mut found, mut block) = (Vec::new(), None);
    for line in file.trim_start_matches('\u{feff}').lines() {
        let code = line.split("//").next().unwrap_or_default();
        let words: Vec<_> = code.split_whitespace().map(|word| word.trim_matches(['"', '`'])).collect();
        match (block, &words[..]) {
            (_, []) => {}
            (None, [name, "("]) => block = Some(*name),
            (Some(_), [")"]) => block = None,
            (Some(name), _) if name == verb => found.push(words),
            (None, [name, rest @ ..]) if *name == verb => found.push(rest.into()),
            _ => {}
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_later_version_wins_and_folders_are_found_from_below() {
        let own = "module m/v2 // mine\r\ngo 1.26\nrequire (\n\tgo.uber.org/zap v1.100.0 // indirect\n\
            \tgolang.org/x/net v0.9.0\n)\nreplace a => ./a\nreplace (\n\tb v1.0.0 => c v1.0.0\n)\n";
        let text = go_mod(own, "m/v2");
        for line in [
            "go 1.26",
            "require go.uber.org/zap v1.100.0",
            "require m/v2 v2.0.0",
            "replace a => ../.././a",
            "replace b v1.0.0 => c v1.0.0",
        ] {
            assert!(text.lines().any(|it| it == line), "no `{line}` in:\n{text}");
        }
        assert!(text.contains("golang.org/x/net") && !text.contains("x/net v0.9.0"));
    }
}
