//! The manual's links lead somewhere, and its lists are whole.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use func_tests::workspace;
use regex::Regex;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(workspace().join(path)).unwrap()
}

fn entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    fs::read_dir(workspace().join(folder)).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn files_below(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() { entries(path).into_iter().flat_map(files_below).collect() } else { vec![path] }
}

/// The first group of each match.
fn found(pattern: &str, text: &str) -> Vec<String> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|groups| groups[1].to_owned()).collect()
}

/// A page without its code blocks.
fn prose(page: &Path) -> String {
    read(page).split("```").step_by(2).collect()
}

/// As GitHub makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let is_kept = |c: &char| c.is_alphanumeric() || "-_".contains(*c);
    let anchor = |heading: &String| heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect();
    found(r"(?m)^#+ (.*)", &prose(page)).iter().map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let pages = entries("").into_iter().chain(entries("docs"));
    let mut broken = Vec::new();
    for page in pages.filter(|path| path.extension().is_some_and(|ending| ending == "md")) {
        for link in found(r"\]\(([^):]+)\)", &prose(&page)) {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            if !target.exists() || !anchor.is_empty() && !anchors(&target).iter().any(|it| it == anchor) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_lists_every_page() {
    let listed = found(r"\(docs/([^)#]+)\)", read("README.md").split_once("## Manual").unwrap().1);
    let pages = entries("docs").into_iter().map(|page| page.file_name().unwrap().to_str().unwrap().to_owned());
    assert_eq!(pages.filter(|page| !listed.contains(page)).collect::<Vec<_>>(), [""; 0]);
}

/// The places in which the crates name a code. The text of each holds no other string.
const PLACES: [&str; 4] = [
    r"(?s)fn code\(&self\) -> &'static str \{(.*?)\n    \}",
    r"(?:::refused|Failure::new|Self::new)\(\s*(\x22[a-z_]+\x22|if [^,]*),",
    r"(?:const NO_[A-Z_]+: &(?:'static )?str = |code: Some\()(\x22[a-z_]+\x22)",
    r"(\x22[a-z]+_api_(?:missing|unknown)\x22)",
];

fn codes_in(tables: &str) -> BTreeSet<String> {
    found(r"`([a-z_]+)`", &found(r"(?m)^\| ([^|]*)\|", tables).concat()).into_iter().collect()
}

#[test]
fn every_error_code_is_explained_and_none_is_stale() {
    let sources = entries("crates").into_iter().flat_map(|folder| files_below(folder.join("src")));
    let sources = sources.filter(|file| file.extension().is_some_and(|ending| ending == "rs"));
    let sources: String = sources.map(read).collect();
    let places: String = PLACES.iter().flat_map(|place| found(place, &sources)).collect();
    let used: BTreeSet<_> = found(r#""([a-z_]+)""#, &places).into_iter().collect();
    let listed = codes_in(read("docs/errors.md").split_once("## Problems in settings").unwrap().0);
    let (unlisted, stale): (Vec<_>, Vec<_>) = (used.difference(&listed).collect(), listed.difference(&used).collect());
    assert!(unlisted.is_empty() && stale.is_empty(), "docs/errors.md lacks {unlisted:?}, and nothing gives {stale:?}");
}

#[test]
fn every_kind_of_problem_is_explained() {
    let kinds = found(r"(?s)pub enum ProblemKind \{(.*?)\n\}", &read("crates/func-model/src/problem.rs")).concat();
    let kinds: BTreeSet<_> = found(r"(?m)^    (\w+),", &kinds).iter().map(|kind| kind.to_lowercase()).collect();
    let listed = codes_in(read("docs/errors.md").split_once("## Problems in settings").unwrap().1);
    assert_eq!(kinds, listed.iter().map(|code| code.replace('_', "")).collect());
}
