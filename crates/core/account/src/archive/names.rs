//! What stays behind of archived runs: hashes that say which segments are worth fetching.

use std::collections::BTreeSet;

use toolbooth_run::Run;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{RunStatus, json, text::digest};

use crate::store::Store;

/// Something that runs are looked up by.
#[derive(Clone, Copy, Debug)]
pub enum Name<'a> {
    IdempotencyKey(&'a str),
    Session(&'a str),
    Tool(&'a str),
    Key(&'a str),
    Status(RunStatus),
}

/// A collision costs only a fetch.
fn hash(text: &str, hex_digits: usize) -> i64 {
    i64::from_str_radix(&digest(text, hex_digits), 16).unwrap_or(0)
}

fn short_hash(text: &str) -> i64 {
    hash(text, 3)
}

impl Name<'_> {
    pub fn hash(self) -> i64 {
        let text = match self {
            Self::IdempotencyKey(key) => format!("idempotency {key}"),
            Self::Session(id) => format!("session {id}"),
            Self::Tool(id) => format!("tool {id}"),
            Self::Key(id) => format!("key {id}"),
            Self::Status(status) => format!("status {}", json::name(&status)),
        };
        hash(&text, 11)
    }
}

/// Each run comes with its tool's id.
pub fn remember<'a>(
    store: &Store,
    segment: i64,
    runs: impl Iterator<Item = (&'a Run, &'a str)>,
) -> Result<(), SqlError> {
    let mut rows: BTreeSet<[i64; 3]> = BTreeSet::new();
    for (run, tool_id) in runs {
        let shared = [Name::Tool(tool_id), Name::Key(&run.caller.key_id), Name::Status(run.status)];
        rows.extend(
            shared.into_iter().chain(run.session_id.as_deref().map(Name::Session)).map(|name| [name.hash(), 0, 0]),
        );
        // Each credential has its own idempotency keys, so one such as `1` can be in many segments.
        rows.insert([
            Name::IdempotencyKey(&run.idempotency_key).hash(),
            short_hash(&run.caller.key_id),
            short_hash(&run.fingerprint),
        ]);
    }
    let insert = "INSERT OR IGNORE INTO archived_names
        SELECT json_extract(value, '$[0]'), ?, json_extract(value, '$[1]'), json_extract(value, '$[2]') FROM json_each(?)";
    store.run(insert, &[segment.into(), Cell::json(&rows)])
}

/// The segments that may have a run with this idempotency key, and with this fingerprint or API key.
pub fn segments_with_request(
    store: &Store,
    key: &str,
    fingerprint: &str,
    key_id: &str,
) -> Result<Vec<String>, SqlError> {
    let select = "SELECT DISTINCT blob FROM archived_names JOIN segments ON series = 'runs' AND last = segment
        WHERE hash = ? AND (maker = ? OR request = ?)";
    store.texts(
        select,
        &[Name::IdempotencyKey(key).hash().into(), short_hash(key_id).into(), short_hash(fingerprint).into()],
    )
}
