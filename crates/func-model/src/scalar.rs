//! What the text of a scalar means.

use std::time::Duration;

use serde_json::Value;

use crate::{GoDuration, InvalidValue, Platform, shape::Format};

/// The boolean or number that kubectl takes a bare word for, if it takes it for one.
pub(crate) fn typed(word: &str) -> Option<Value> {
    let numeric = || integer(word).map(Value::from).or_else(|| number(word).map(Value::from));
    boolean(word).map(Value::from).or_else(numeric)
}

/// YAML 1.1's booleans, which Go func reads.
pub(crate) fn boolean(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" | "y" => Some(true),
        "false" | "no" | "off" | "n" => Some(false),
        _ => None,
    }
}

/// YAML 1.1's integers, in which a leading zero means octal, and whole numbers written with a fraction.
pub(crate) fn integer(word: &str) -> Option<i64> {
    let (sign, unsigned) = word.split_at(usize::from(word.starts_with(['+', '-'])));
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) || unsigned.contains(['+', '-']) {
        return None;
    }
    let digits = unsigned.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
    let digits = digits.map_or(unsigned, |(whole, _)| whole).replace('_', "");
    let mut prefixes = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8), ("", 10)].into_iter();
    prefixes.find_map(|(prefix, radix)| i64::from_str_radix(&[sign, digits.strip_prefix(prefix)?].concat(), radix).ok())
}

pub(crate) fn number(word: &str) -> Option<f64> {
    integer(word).map(|whole| whole as f64).or_else(|| word.parse().ok()).filter(|number| number.is_finite())
}

pub(crate) fn formatted(text: &str, format: Option<Format>) -> Result<String, InvalidValue> {
    match format {
        None => Ok(text.into()),
        Some(Format::Platform) => text.parse::<Platform>().map(|_| text.into()),
        // Go writes a bare duration in nanoseconds.
        Some(Format::Duration) => text
            .parse()
            .map(|nanoseconds| GoDuration(Duration::from_nanos(nanoseconds)))
            .or_else(|_| text.parse())
            .map(|duration| duration.to_string()),
        Some(Format::Version) => semver::Version::parse(text).map(|_| text.into()).map_err(|_| {
            InvalidValue::not_a("version", text, format!("write three numbers, such as `{}`", crate::SPEC_VERSION))
        }),
        Some(Format::Timestamp) => {
            // YAML reads a date or time without an offset as UTC.
            let in_utc =
                || text.parse::<jiff::civil::DateTime>().and_then(|time| jiff::tz::Offset::UTC.to_timestamp(time));
            let time = text.parse().or_else(|_| in_utc()).map(|time| time.to_string());
            time.map_err(|_| InvalidValue::not_a("time", text, "write it like `2026-01-31T12:00:00Z`"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_have_the_types_that_kubectl_gives_them() {
        for (word, number) in [("0", 0), ("010", 8), ("-010", -8), ("+7", 7), ("0x1f", 31), ("1_000", 1000), ("2.0", 2)]
        {
            assert_eq!(typed(word), Some(number.into()), "{word}");
        }
        assert_eq!([typed("1e-3"), typed("off")], [Some(0.001.into()), Some(false.into())]);
        for word in ["0-3", "0+1", "0x-1", "--1", "_1", "1.2.3", "-", "inf", "1:30"] {
            assert_eq!(typed(word), None, "{word}");
        }
    }
}
