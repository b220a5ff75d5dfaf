//! The forms that a result can take.

use std::{ffi::OsString, fmt::Display, path::PathBuf};

use clap::{
    Args, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
};
use serde::Serialize;

use crate::conventions;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Human,
    Plain,
    Json,
    Yaml,
    Url,
}

impl Format {
    /// JSON if the arguments or variables ask for it. Reads the raw words, as it must work when they do not parse.
    pub(crate) fn asked_for(arguments: &[OsString]) -> Self {
        let switch =
            |word: &OsString| Some(word.to_str()?.strip_prefix("--json")?.strip_prefix('=').unwrap_or("1").into());
        let json: Option<OsString> = arguments.iter().rev().find_map(switch).or_else(|| conventions::variable("json"));
        let json = json.is_some_and(|value| conventions::boolean(&value.to_string_lossy()) == Ok(true));
        let output = conventions::raw_values(arguments, "output", Some('o')).into_iter().rfind(|it| !is_archive(it));
        if json || output.as_deref() == Some("json") { Self::Json } else { Self::Human }
    }
}

/// The `-o` flag. `Output<true>` also offers `url`.
#[derive(Debug, Args)]
pub(crate) struct Output<const URLS: bool = false> {
    /// The form of the result
    #[arg(id = "output", short, long, value_name = "FORMAT", default_value = "human", value_parser = formats(if URLS { Format::value_variants() } else { WITHOUT_URL }))]
    pub(crate) format: Format,
}

/// The `-o` flag, and the `--json` that Go func has in its place.
#[derive(Debug, Args)]
pub(crate) struct OutputOrJson {
    #[command(flatten)]
    output: Output,
    /// The same as `-o json`
    #[arg(long)]
    json: bool,
}

impl OutputOrJson {
    pub(crate) fn format(&self) -> Format {
        if self.json { Format::Json } else { self.output.format }
    }
}

/// The `-o` flag of `build`, which also names an archive to write.
#[derive(Debug, Args)]
pub(crate) struct OutputOrArchive {
    /// The form of the result: human, plain, json or yaml. Or FILE.tar, to write the image there as an OCI archive.
    /// Give it twice for both
    #[arg(short, long, value_name = "FORMAT|FILE", value_parser = format_or_archive)]
    output: Vec<String>,
}

impl OutputOrArchive {
    pub(crate) fn format(&self) -> Format {
        self.output.iter().rev().find_map(|word| Format::from_str(word, false).ok()).unwrap_or(Format::Human)
    }

    pub(crate) fn archive(&self) -> Option<PathBuf> {
        self.output.iter().rfind(|word| is_archive(word)).map(PathBuf::from)
    }
}

fn is_archive(word: &str) -> bool {
    word.ends_with(".tar")
}

fn format_or_archive(word: &str) -> Result<String, &'static str> {
    let is_known = is_archive(word) || Format::from_str(word, false).is_ok_and(|it| WITHOUT_URL.contains(&it));
    is_known.then(|| word.into()).ok_or("expected human, plain, json, yaml, or a file whose name ends in .tar")
}

const WITHOUT_URL: &[Format] = &[Format::Human, Format::Plain, Format::Json, Format::Yaml];

/// Parses one of the `offered` formats.
pub(crate) fn formats(offered: &'static [Format]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(offered.iter().filter_map(Format::to_possible_value))
        .try_map(|name| Format::from_str(&name, false))
}

/// The form of a result that is a document, and so has no form for people.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub(crate) enum Syntax {
    Json,
    Yaml,
}

impl Syntax {
    pub(crate) fn write(self, document: &serde_json::Value) -> String {
        match self {
            Self::Json => format!("{document:#}\n"),
            Self::Yaml => func_model::to_yaml(document),
        }
    }
}

/// A command's result. JSON and YAML come from `Serialize`; each other form is a list of lines.
pub(crate) trait Report: Serialize {
    fn human(&self) -> Vec<String>;

    fn plain(&self) -> Vec<String> {
        self.human()
    }

    fn urls(&self) -> Vec<String> {
        Vec::new()
    }
}

/// Lines up cells in columns, two spaces apart.
pub(crate) fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Vec<String> {
    let rows: Vec<[String; N]> = std::iter::once(header.map(String::from)).chain(rows).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: Vec<String> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

impl Report for Vec<String> {
    fn human(&self) -> Vec<String> {
        self.clone()
    }
}

/// An enum's variant as JSON spells it, so that people and programs read the same word.
pub(crate) fn word(variant: &impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|value| value.as_str().map(String::from)).unwrap_or_default()
}

/// A number with its noun, as in `1 error` and `2 errors`.
pub(crate) fn counted<N: Display + PartialEq + From<u8>>(number: N, noun: &str) -> String {
    format!("{number} {noun}{}", if number == N::from(1) { "" } else { "s" })
}

/// A value with lines of its own, the first beside `label` and the others below that one.
pub(crate) fn hanging(label: &str, lines: impl IntoIterator<Item = String>) -> Vec<String> {
    let labels = std::iter::once(label).chain(std::iter::repeat(""));
    labels.zip(lines).map(|(first, line)| format!("{first:0$}{line}", label.len())).collect()
}
