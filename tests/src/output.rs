//! What a command did.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// What differs from run to run, whatever the test.
static FILTERS: LazyLock<Vec<(Regex, &str)>> = LazyLock::new(|| {
    [
        (r"sha256:[0-9a-f]{12,64}", "[DIGEST]"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "[UID]"),
        (r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)", "[TIME]"),
        (r"-[bcdf-hj-np-tv-xz2-9]{6,10}-[bcdf-hj-np-tv-xz2-9]{5}\b", "-[POD]"),
        (r"\b(127\.0\.0\.1|localhost):\d{5}\b", "$1:[PORT]"),
        (r"\b\d+(\.\d+ ?m?s| ?ms)\b", "[DURATION]"),
    ]
    .map(|(pattern, mask)| (Regex::new(pattern).expect("a pattern"), mask))
    .into()
});

/// A finished command. Its `Display` masks what differs from run to run, and is made for `insta::assert_snapshot!`.
#[derive(Clone, Debug)]
pub struct Output {
    /// The exit code, or 128 plus the signal that ended it.
    pub code: i32,
    /// Standard output, as written.
    pub stdout: String,
    /// Standard error, as written.
    pub stderr: String,
    pub(crate) masks: Vec<(String, &'static str)>,
}

impl Output {
    /// Standard output, which must be JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        match serde_json::from_str(&self.stdout) {
            Ok(value) => value,
            Err(error) => panic!("stdout is not JSON ({error}):\n{self}"),
        }
    }

    /// The code of the error that `-o json` printed.
    #[track_caller]
    pub fn error_code(&self) -> String {
        let Value::String(code) = self.json()["error"]["code"].take() else { panic!("no error code in:\n{self}") };
        code
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?} in:\n{self}");
        self
    }
}

/// Masks a test's own values, then those that any test has.
pub(crate) fn mask(text: &str, masks: &[(String, &str)]) -> String {
    let text = masks.iter().fold(text.to_owned(), |text, (value, mask)| text.replace(value, mask));
    FILTERS.iter().fold(text, |text, (pattern, mask)| pattern.replace_all(&text, *mask).into_owned())
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "exit code: {}", self.code)?;
        for (name, text) in [("stdout", &self.stdout), ("stderr", &self.stderr)] {
            if !text.is_empty() {
                writeln!(f, "--- {name}\n{}", mask(text.trim_end_matches('\n'), &self.masks))?;
            }
        }
        Ok(())
    }
}
