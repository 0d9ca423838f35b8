//! Exact seven-day health, and the operator's margin, across accounts.
//!
//! Runs are tallied in ten-second buckets. A tool's window is a running sum that buckets enter and leave, so a
//! refresh reads the buckets that crossed an edge and never the runs between them. A delivery mostly writes only its
//! bucket: all else that follows from it is stored later, for many buckets at once. It writes that bucket
//! over one that has left the window, because deleting a row is billed as writing one.

mod brief;
mod calls;
mod counter;
mod ingest;
mod margin;
mod refresh;
pub mod runs;
mod tally;
pub mod totals;
mod window;

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use toolbooth_sql::{Sql, SqlError};
use toolbooth_wire::{Millis, RunStatus, SECOND_MS, admin::Takings, health::WINDOW_MS, run::Origin};

use self::counter::Counter;

/// Tools are spread over this many objects. Changing it would strand what they hold.
pub const SHARDS: u8 = 4;
pub const BUCKET_MS: i64 = 10 * SECOND_MS;

const MIGRATIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE buckets (at INTEGER, tool_id TEXT, record TEXT NOT NULL, PRIMARY KEY (at, tool_id)) WITHOUT ROWID",
        "CREATE TABLE windows (tool_id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE latencies (tool_id TEXT, page INTEGER, record TEXT NOT NULL, PRIMARY KEY (tool_id, page)) WITHOUT ROWID",
        "CREATE TABLE margins (day INTEGER, tool_id TEXT, record TEXT NOT NULL, PRIMARY KEY (day, tool_id)) WITHOUT ROWID",
        "CREATE TABLE senders (account_id TEXT PRIMARY KEY, batch INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE TABLE cutoff (id INTEGER PRIMARY KEY, at INTEGER NOT NULL)",
    ],
    &[
        "CREATE TABLE crowded_runs (at INTEGER, tool_id TEXT, part INTEGER, record TEXT NOT NULL, PRIMARY KEY (at, tool_id, part)) WITHOUT ROWID",
    ],
    // From here on, buckets that have left the window stay a while, for new ones to be written over.
    &[],
    &["ALTER TABLE cutoff ADD COLUMN totals TEXT"],
];

pub fn shard_of(tool_id: &str) -> u8 {
    Sha256::digest(tool_id).first().map_or(0, |byte| byte % SHARDS)
}

/// One finished run.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sample {
    pub at: Millis,
    pub status: RunStatus,
    #[serde(default)]
    pub latency_ms: u32,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub empty: bool,
    pub origin: Option<Origin>,
    /// It counts in the figures but not towards a status: the caller's or the gateway's fault, a 429, or the
    /// caller's own key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub excused: bool,
    /// For the operator's list of runs.
    pub run: Option<runs::Brief>,
}

/// What an account has to report about one tool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    pub samples: Vec<Sample>,
    /// By the start of the day on which the runs were accepted.
    pub takings: BTreeMap<Millis, Takings>,
    /// The runs that were blocked, by code. They have no sample.
    #[serde(default, skip_serializing_if = "Counter::is_empty")]
    pub blocked: Counter<String>,
}

/// An account numbers its updates and sends them in order, so a repeat is known by its number.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delivery {
    pub account_id: String,
    pub updates: Vec<(i64, BTreeMap<String, Activity>)>,
}

impl Delivery {
    pub fn tools_with_implausible_usage(&self) -> impl Iterator<Item = &String> {
        let tools = self.updates.iter().flat_map(|(_, tools)| tools);
        let flagged = tools.filter(|(_, activity)| activity.takings.values().any(|day| day.implausible_cost_runs > 0));
        flagged.map(|(tool_id, _)| tool_id)
    }
}

pub struct Shard {
    sql: Rc<dyn Sql>,
}

impl Shard {
    pub fn open(sql: Rc<dyn Sql>) -> Result<Self, SqlError> {
        sql.atomically(|| sql.migrate(MIGRATIONS))?;
        Ok(Self { sql })
    }

    /// The stored windows have the buckets before this time.
    fn cutoff(&self) -> Result<Millis, SqlError> {
        self.sql.number("SELECT at FROM cutoff", &[]).map(Millis)
    }

    /// The buckets before this time have left the stored windows.
    fn window_start(&self) -> Result<Millis, SqlError> {
        Ok(self.cutoff()?.minus(WINDOW_MS))
    }
}
