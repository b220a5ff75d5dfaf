//! A settings file as it is on disk, and places in it.

use std::{
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
};

use crate::{
    Error, KeyPath, Location, Problem, ProblemKind,
    yaml::{Document, MAX_BYTES, SyntaxError},
};

/// A YAML file's name and text.
#[derive(Clone, Debug)]
pub struct Source {
    pub(crate) file: PathBuf,
    pub(crate) text: String,
}

impl Source {
    /// To YAML, a CR alone ends a line as LF does. All that counts or edits lines knows only LF and CRLF.
    pub(crate) fn new(file: impl Into<PathBuf>, text: &str) -> Self {
        let parts: Vec<_> = text.split("\r\n").map(|part| part.replace('\r', "\n")).collect();
        Self { file: file.into(), text: parts.join("\r\n") }
    }

    /// Reads at most 1 MiB of UTF-8; `file` is how problems name it.
    pub fn read(file: impl Into<PathBuf>, reader: impl Read) -> Result<Self, Error> {
        let mut bytes = Vec::new();
        reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        let too_large = bytes.len() > MAX_BYTES;
        match String::from_utf8(bytes) {
            Ok(text) if !too_large => Ok(Self::new(file, &text)),
            _ if too_large => Err(too_large_error(&file.into())),
            _ => Err(unreadable(&file.into(), "is not UTF-8 text", "save it as UTF-8")),
        }
    }

    /// Reads a file, if it exists.
    pub(crate) fn open(file: &Path) -> Result<Option<Self>, Error> {
        match fs_err::metadata(file) {
            Ok(metadata) if metadata.is_file() => Self::read(file, fs_err::File::open(file)?).map(Some),
            Ok(_) => Err(unreadable(file, "is not a regular file", "replace it with one")),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub(crate) fn parse(&self) -> Result<Document, Error> {
        self.parse_with(Document::parse)
    }

    pub(crate) fn parse_stream(&self) -> Result<Document, Error> {
        self.parse_with(Document::parse_stream)
    }

    fn parse_with(&self, parse: fn(&str) -> Result<Document, SyntaxError>) -> Result<Document, Error> {
        if self.text.len() > MAX_BYTES {
            return Err(too_large_error(&self.file));
        }
        parse(&self.text).map_err(|mut error| {
            if let Some((at, fix)) = usual_cause(self.content(), error.at) {
                (error.at, error.fix) = (at, fix);
            }
            let before = &self.content()[..error.at];
            let line = before.matches('\n').count();
            let column = before.len() - before.rfind('\n').map_or(0, |at| at + 1);
            let location = self.place(line, self.content().lines().nth(line).unwrap_or_default(), column..column + 1);
            Problem::error(ProblemKind::Unreadable, KeyPath::default(), error.message, error.fix)
                .at(Some(location))
                .into()
        })
    }

    /// Finds places in `document`, which is this file or an edit of it.
    pub(crate) fn locator<'a>(&'a self, document: &'a Document) -> Locator<'a> {
        Locator { source: self, document, lines: self.content().lines().collect() }
    }

    fn content(&self) -> &str {
        self.text.strip_prefix(Document::BOM).unwrap_or(&self.text)
    }

    fn place(&self, line: usize, text: &str, highlight: Range<usize>) -> Location {
        const LONGEST_SNIPPET: usize = 400;
        let snippet = text[..text.floor_char_boundary(LONGEST_SNIPPET)].replace(|c: char| c.is_ascii_control(), " ");
        let highlight = snippet.floor_char_boundary(highlight.start)..snippet.ceil_char_boundary(highlight.end);
        let column = snippet[..highlight.start].chars().count() + 1;
        Location { file: self.file.clone(), line: line + 1, column, snippet, highlight }
    }
}

/// Turns spans of a document into places in the file that it was read from.
pub(crate) struct Locator<'a> {
    source: &'a Source,
    pub(crate) document: &'a Document,
    lines: Vec<&'a str>,
}

impl Locator<'_> {
    pub(crate) fn locate(&self, span: Range<usize>) -> Option<Location> {
        let line = self.document.original_line(span.start);
        let text = *self.lines.get(line)?;
        let column = self.document.column(span.start);
        let token = self.document.slice(span).lines().next().unwrap_or_default();
        // A migration may have moved the token along its line, or renamed it.
        let is_in_place = text.get(column..).is_some_and(|rest| rest.starts_with(token));
        let highlight = match if is_in_place { Some(column) } else { text.find(token) } {
            Some(start) => start..start + token.len(),
            None => text.len() - text.trim_start().len()..text.len(),
        };
        Some(self.source.place(line, text, highlight))
    }
}

/// The place and fix of a common mistake, which the parser reports obscurely at `fault`.
fn usual_cause(text: &str, fault: usize) -> Option<(usize, &'static str)> {
    let starts_line = |at: &usize| *at == 0 || text[..*at].ends_with('\n');
    if let Some(at) = text.match_indices("<<<<<<< ").map(|(at, _)| at).find(starts_line) {
        return Some((at, "resolve the merge conflict that starts here"));
    }
    // Text copied from a web page has these, and nobody can see them.
    if let Some(at) = text.find('\u{a0}').filter(|&at| text[..at].ends_with([':', '\n'])) {
        return Some((at, "replace the no-break space here with an ordinary one"));
    }
    let start = text[..fault].rfind('\n').map_or(0, |at| at + 1);
    let (key, value) = text[start..].lines().next()?.split_once(':')?;
    let is_key = key.trim_start_matches([' ', '-']).chars().all(char::is_alphanumeric);
    (is_key && value.starts_with(|c: char| !c.is_whitespace()))
        .then_some((start + key.len(), "put a space after the colon"))
}

fn too_large_error(file: &Path) -> Error {
    unreadable(file, "is larger than 1 MiB, the most that func reads", "keep large values in a ConfigMap or Secret")
}

fn unreadable(file: &Path, fault: &str, fix: &str) -> Error {
    Problem::error(ProblemKind::Unreadable, KeyPath::default(), format!("{} {fault}", file.display()), fix).into()
}
