//! A function's `vendor` folder. Go reads only the main module's, and the main module is func's. So each vendored
//! module replaces itself, and gets from an overlay the go.mod that `go mod vendor` has left out.

use std::{collections::BTreeMap, path::Path};

use serde::Serialize;
use serde_json::json;

use crate::{Result, files::link, text};

/// The link to the `vendor` folder. Under that name, Go would take it for its own.
const LINK: &str = "vendored";

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Vendored {
    pub path: String,
    /// Only this one is replaced, so a folder that lags behind go.mod is not compiled in silence.
    pub version: String,
    go: String,
}

impl Vendored {
    pub(super) fn folder(&self) -> String {
        format!("./{LINK}/{}", self.path)
    }
}

/// What the function in `root` has vendored.
pub(super) fn read(root: &Path) -> Result<Vec<Vendored>> {
    Ok(parse(&text::read(&root.join("vendor/modules.txt"))?.unwrap_or_default()))
}

/// Leaves out local folders, and the modules of func-go, which needs packages of theirs that were not vendored.
fn parse(listing: &str) -> Vec<Vendored> {
    /// What Go assumes of a module that names none.
    const UNNAMED_GO: &str = "1.16";
    let is_shared = |path: &str| include_str!("go.mod.tmpl").split_whitespace().any(|word| word == path);
    let module = |section: &str| {
        let mut lines = section.lines();
        let (path, version) = match lines.next()?.split_whitespace().collect::<Vec<_>>()[..] {
            [path, version] | [path, version, "=>", _, _] if !is_shared(path) => (path, version),
            _ => return None,
        };
        let notes = lines.next().filter(|line| line.starts_with("##")).unwrap_or_default();
        let go = notes.split_once(" go ").map_or(UNNAMED_GO, |(_, go)| go.trim());
        Some(Vendored { path: path.into(), version: version.into(), go: go.into() })
    };
    format!("\n{listing}").split("\n# ").skip(1).filter_map(module).collect()
}

/// Adds to the main module in `dir` what [`Vendored::folder`] names, and gives the flag that Go then needs.
pub(super) fn write(dir: &Path, root: &Path, modules: &[Vendored]) -> Result<Option<&'static str>> {
    if modules.is_empty() {
        return Ok(None);
    }
    link(&root.join("vendor"), &dir.join(LINK))?;
    let mut files = BTreeMap::new();
    for (number, module) in modules.iter().enumerate() {
        let file = format!("{LINK}{number}.mod");
        fs_err::write(dir.join(&file), format!("module {}\n\ngo {}\n", module.path, module.go))?;
        files.insert(format!("{}/go.mod", module.folder()), file);
    }
    fs_err::write(dir.join("overlay.json"), json!({"Replace": files}).to_string())?;
    Ok(Some("-overlay=overlay.json"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_copies_that_func_go_does_not_need_are_used() {
        let listing = "# a.test/old v1.0.0\r\n## explicit\r\na.test/old\n\
            # a.test/fork v1.1.0 => b.test/fork v1.2.0\n## explicit; go 1.22\na.test/fork/x\n\
            # a.test/local v0.0.0 => ../local\n## explicit; go 1.22\na.test/local\n\
            # go.uber.org/zap v1.27.0\n## explicit; go 1.19\ngo.uber.org/zap\n\
            # a.test/fork => b.test/fork v1.2.0\n# a.test/local => ../local\n";
        let found: Vec<_> = parse(listing).iter().map(|it| format!("{} {} {}", it.path, it.version, it.go)).collect();
        assert_eq!(found, ["a.test/old v1.0.0 1.16", "a.test/fork v1.1.0 1.22"]);
    }
}
