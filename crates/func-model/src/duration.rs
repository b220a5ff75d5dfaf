//! Durations as Go writes them.

use std::{borrow::Cow, fmt, str::FromStr, time::Duration};

use jiff::{
    SignedDuration,
    fmt::friendly::{Spacing, SpanPrinter},
};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use crate::{InvalidValue, invalid::serde_as_text};

/// A duration written like `90s`, `1m30s` or `1.5h`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GoDuration(pub Duration);

impl FromStr for GoDuration {
    type Err = InvalidValue;

    fn from_str(text: &str) -> Result<Self, InvalidValue> {
        let duration = if text == "0" { Some(SignedDuration::ZERO) } else { text.parse().ok() };
        duration.and_then(|duration| duration.try_into().ok()).map(Self).ok_or_else(|| {
            InvalidValue::not_a("duration", text, "write a number and a unit, as in `500ms`, `1m30s` or `24h`")
        })
    }
}

impl fmt::Display for GoDuration {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&SpanPrinter::new().spacing(Spacing::None).unsigned_duration_to_string(&self.0))
    }
}

impl From<GoDuration> for Duration {
    fn from(duration: GoDuration) -> Self {
        duration.0
    }
}

serde_as_text!(GoDuration);

impl JsonSchema for GoDuration {
    fn schema_name() -> Cow<'static, str> {
        "Duration".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "go-duration" })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_and_writes_as_go_does() {
        for (text, written) in
            [("90s", "1m30s"), ("1.5h", "1h30m"), ("1m30s", "1m30s"), ("300ms", "300ms"), ("0", "0s")]
        {
            assert_eq!(text.parse::<GoDuration>().unwrap().to_string(), written);
        }
        for text in ["", "90", "-1s", "s", "1d"] {
            assert!(text.parse::<GoDuration>().is_err(), "{text}");
        }
    }
}
