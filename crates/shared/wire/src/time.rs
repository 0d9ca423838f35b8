//! Instants. Nothing here reads a clock: the time is always an argument.

use std::{borrow::Cow, str::FromStr};

use jiff::{Timestamp, civil, tz::Offset};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

pub const SECOND_MS: i64 = 1_000;
pub const MINUTE_MS: i64 = 60 * SECOND_MS;
pub const HOUR_MS: i64 = 60 * MINUTE_MS;
pub const DAY_MS: i64 = 24 * HOUR_MS;

/// Milliseconds since the Unix epoch, written as RFC 3339 in UTC.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    derive_more::Display,
    serde_with::SerializeDisplay,
    serde_with::DeserializeFromStr,
)]
#[display("{:.3}", self.timestamp())]
pub struct Millis(pub i64);

impl Millis {
    /// Such as `Wed, 21 Oct 2026 07:28:00 GMT`.
    pub fn from_http_date(text: &str) -> Option<Self> {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
        Some(Self(time.as_millisecond()))
    }

    pub fn plus(self, ms: impl Into<i64>) -> Self {
        Self(self.0.saturating_add(ms.into()))
    }

    pub fn minus(self, ms: i64) -> Self {
        Self(self.0.saturating_sub(ms))
    }

    /// Milliseconds since `earlier`, or zero.
    pub fn since(self, earlier: Self) -> i64 {
        self.0.saturating_sub(earlier.0).max(0)
    }

    pub fn floor(self, step_ms: i64) -> Self {
        self.minus(self.0.checked_rem_euclid(step_ms).unwrap_or(0))
    }

    pub fn day_start(self) -> Self {
        self.floor(DAY_MS)
    }

    pub fn month_start(self) -> Self {
        self.day_start().minus(i64::from(self.civil().day()).saturating_sub(1).saturating_mul(DAY_MS))
    }

    pub fn next_month_start(self) -> Self {
        self.month_start().plus(i64::from(self.civil().days_in_month()).saturating_mul(DAY_MS))
    }

    /// `YYYY-MM-DD`.
    pub fn date(self) -> String {
        self.civil().date().to_string()
    }

    /// `YYYY-MM`.
    pub fn month(self) -> String {
        self.civil().strftime("%Y-%m").to_string()
    }

    fn timestamp(self) -> Timestamp {
        Timestamp::from_millisecond(self.0).unwrap_or(if self.0 < 0 { Timestamp::MIN } else { Timestamp::MAX })
    }

    fn civil(self) -> civil::DateTime {
        Offset::UTC.to_datetime(self.timestamp())
    }
}

/// Those that cannot be read in two ways, as `01/02/2026` can.
const DATE_SPELLINGS: [&str; 5] = ["%Y/%m/%d", "%d %B %Y", "%d %b %Y", "%B %d, %Y", "%b %d, %Y"];

impl FromStr for Millis {
    type Err = String;

    /// A date or a time without an offset is in UTC.
    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<Timestamp>()
            .or_else(|_| text.parse::<civil::DateTime>().and_then(|local| Offset::UTC.to_timestamp(local)))
            .or_else(|error| {
                let date = DATE_SPELLINGS
                    .iter()
                    .find_map(|spelling| civil::Date::strptime(spelling, text).ok().filter(|date| date.year() >= 1970));
                Offset::UTC.to_timestamp(date.ok_or(error)?.into())
            })
            .map(|instant| Self(instant.as_millisecond()))
            .map_err(|_| {
                let text = crate::text::shorten(text, 40);
                format!("`{text}` is not a date: write it year first, as 2026-12-01 or 2026-12-01T09:30:00Z")
            })
    }
}

impl JsonSchema for Millis {
    fn schema_name() -> Cow<'static, str> {
        "Time".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        if generator.contract().is_serialize() {
            json_schema!({"type": "string", "format": "date-time"})
        } else {
            json_schema!({"type": "string", "anyOf": [{"format": "date"}, {"format": "date-time"}]})
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_are_in_utc() {
        let at: Millis = "2028-03-01T01:30:00+02:00".parse().unwrap();
        assert_eq!(at.to_string(), "2028-02-29T23:30:00.000Z");
        assert_eq!(at.day_start(), "2028-02-29".parse().unwrap());
        assert_eq!(at.month_start().date(), "2028-02-01");
        assert_eq!(at.next_month_start().to_string(), "2028-03-01T00:00:00.000Z");
        assert!("01/02/2028".parse::<Millis>().unwrap_err().contains("year first"));
    }
}
