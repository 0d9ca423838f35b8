//! A stretch of old runs or ledger entries, as one blob. It never changes, and its name has its digest.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use toolbooth_sql::{Row, SqlError};
use toolbooth_wire::{json, text::digest};

const FORMAT: u32 = 1;
const DIGEST_CHARS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Series {
    Runs,
    Ledger,
}

/// More would make the account's row, in which they gather, outgrow a page of its database.
pub const CHARGES_PER_ROW: i64 = 8;

impl Series {
    pub const ALL: [Self; 2] = [Self::Ledger, Self::Runs];

    /// How many of its table's rows to read for up to `records` records.
    pub fn rows_for(self, records: i64) -> i64 {
        match self {
            Self::Runs => records,
            Self::Ledger => (records / CHARGES_PER_ROW).saturating_add(1),
        }
    }

    pub fn table(self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::Ledger => "ledger",
        }
    }
}

/// A record, with its number.
pub type Numbered = (i64, Box<RawValue>);

/// For a row of a record and its number. The ledger also has lists of records, each under the number of its last.
pub fn records_in(row: &Row) -> Result<Vec<Numbered>, SqlError> {
    let last = row.int(1).unwrap_or(0);
    let is_list = row.text(0).is_some_and(|text| text.starts_with('['));
    let records: Vec<Box<RawValue>> = if is_list { row.json(0)? } else { vec![row.json(0)?] };
    let before = last.saturating_sub(records.len() as i64);
    Ok((before..=last).skip(1).zip(records).collect())
}

pub fn decoded<T: DeserializeOwned>(record: &RawValue) -> Result<T, SqlError> {
    serde_json::from_str(record.get()).map_err(|error| SqlError(format!("an archived record cannot be read: {error}")))
}

#[derive(Serialize, Deserialize)]
pub struct Segment {
    format: u32,
    /// In order.
    rows: Vec<Numbered>,
}

/// Names a segment that is on its way to object storage.
#[derive(Clone, Debug)]
pub struct Parcel {
    pub(crate) series: Series,
    /// It has the rows after the first number, up to the second.
    pub(crate) range: (i64, i64),
    pub blob: String,
}

impl Segment {
    pub fn new(rows: Vec<Numbered>) -> Self {
        Self { format: FORMAT, rows }
    }

    /// `None` if it is not what was stored under that name.
    pub fn read(blob: &str, bytes: &[u8]) -> Option<Self> {
        if !blob.ends_with(&digest(bytes, DIGEST_CHARS)) {
            return None;
        }
        serde_json::from_slice(bytes).ok().filter(|segment: &Self| segment.format == FORMAT)
    }

    pub fn rows(&self) -> &[Numbered] {
        &self.rows
    }

    /// With its text.
    pub fn wrapped(&self, account_id: &str, series: Series, range: (i64, i64)) -> (Parcel, String) {
        let text = json::text(self);
        let blob = format!("{account_id}/archive/{}-{:012}-{}", series.table(), range.1, digest(&text, DIGEST_CHARS));
        (Parcel { series, range, blob }, text)
    }
}
