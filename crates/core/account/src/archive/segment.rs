//! A stretch of old runs or ledger entries, as one blob. It never changes, and its name has its digest.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use toolbooth_sql::SqlError;
use toolbooth_wire::{json, text::digest};

const FORMAT: u32 = 1;
const DIGEST_CHARS: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Series {
    Runs,
    Ledger,
}

impl Series {
    pub fn table(self) -> &'static str {
        match self {
            Self::Runs => "runs",
            Self::Ledger => "ledger",
        }
    }
}

/// A record, with its number.
pub type Numbered = (i64, Box<RawValue>);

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
