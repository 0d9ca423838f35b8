//! The calls of ended batches that never ran. They cost their caller nothing, so what is kept of them is bounded: the
//! older are folded into one short row for each batch, and the oldest batches with no run at all are deleted.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Row, SqlError};
use toolbooth_wire::{
    RunError,
    limits::{BATCH_CALLS_MAX, UNRUN_BATCHES_KEPT, UNRUN_CALLS_KEPT},
};

use super::record::Batch;
use crate::store::{Saved, Store};

/// A waterfall that has succeeded skips a few calls, and those are not worth the writes.
const FOLDED_CALLS_MIN: i64 = 10;
const NEVER_RAN: &str = "FROM batch_calls WHERE batch = ? AND run IS NULL";

/// A tool, and why it was blocked if it was not skipped.
type Kind = (String, Option<RunError>);

#[derive(Default, Serialize, Deserialize)]
pub struct Folded {
    kinds: Vec<Kind>,
    /// The kind of each call that never ran, in order.
    calls: Vec<usize>,
}

impl Folded {
    fn add(&mut self, tool_id: &str, error: Option<RunError>) {
        let code = |error: &Option<RunError>| error.as_ref().map(|error| error.code.clone());
        let known = self.kinds.iter().position(|(tool, other)| tool == tool_id && code(other) == code(&error));
        self.calls.push(known.unwrap_or(self.kinds.len()));
        if known.is_none() {
            let message = "The call was blocked. Only the newest blocked calls keep their details.";
            let brief = error.map(|error| RunError::new(&error.code, message, error.origin, false));
            self.kinds.push((tool_id.to_owned(), brief));
        }
    }

    pub fn calls(&self) -> impl Iterator<Item = &Kind> {
        self.calls.iter().filter_map(|kind| self.kinds.get(*kind))
    }
}

pub struct Unrun {
    store: Rc<Store>,
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    unfolded_calls: i64,
    batches_without_runs: i64,
}

impl Unrun {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn folded(&self, batch: &Batch) -> Result<Folded, SqlError> {
        let select = "SELECT folded FROM unrun_calls WHERE batch = ? AND folded IS NOT NULL";
        Ok(self.store.record(select, &[batch.seq.into()])?.unwrap_or_default())
    }

    /// For a batch that has just ended. Returns how many of its calls never ran, and the batch that was deleted to make
    /// room, if one was.
    pub fn count(&mut self, batch: &Batch) -> Result<(i64, Option<i64>), SqlError> {
        let count = self.store.number(&format!("SELECT count(*) {NEVER_RAN}"), &[batch.seq.into()])?;
        let has_runs = count < batch.size as i64;
        if has_runs && count < FOLDED_CALLS_MIN {
            return Ok((count, None));
        }
        self.fold_oldest(UNRUN_CALLS_KEPT.saturating_sub(count))?;
        let evicted = if has_runs { None } else { self.evict_oldest_batch()? };
        self.saved.edit().unfolded_calls = self.saved.unfolded_calls.saturating_add(count);
        let row = [batch.seq.into(), count.into(), has_runs.into()];
        self.store.run("INSERT INTO unrun_calls VALUES (?, ?, ?, NULL)", &row).map(|()| (count, evicted))
    }

    fn fold_oldest(&mut self, calls_left_max: i64) -> Result<(), SqlError> {
        while self.saved.unfolded_calls > calls_left_max.max(0) {
            match self.store.int("SELECT min(batch) FROM unrun_calls WHERE folded IS NULL", &[])? {
                Some(oldest) => self.fold(oldest)?,
                None => self.saved.edit().unfolded_calls = 0,
            }
        }
        Ok(())
    }

    /// A job can have too many calls to read at once. It has their counts, and never reads what is folded.
    fn fold(&mut self, batch: i64) -> Result<(), SqlError> {
        let count = self.store.number(&format!("SELECT count(*) {NEVER_RAN}"), &[batch.into()])?;
        let select = format!(
            "SELECT json_extract(record, '$.tool_id'), coalesce(json_extract(record, '$.blocked.error'), 'null')
            {NEVER_RAN} AND position < {BATCH_CALLS_MAX} ORDER BY position"
        );
        let mut folded = Folded::default();
        for row in self.store.query(&select, &[batch.into()])? {
            folded.add(row.text(0).unwrap_or_default(), row.json(1)?);
        }
        let keep = "UPDATE unrun_calls SET folded = ? WHERE batch = ? AND folded IS NULL";
        self.store.run(keep, &[Cell::json(&folded), batch.into()])?;
        self.store.run(&format!("DELETE {NEVER_RAN}"), &[batch.into()])?;
        self.saved.edit().unfolded_calls = self.saved.unfolded_calls.saturating_sub(count);
        Ok(())
    }

    fn evict_oldest_batch(&mut self) -> Result<Option<i64>, SqlError> {
        if self.saved.batches_without_runs < UNRUN_BATCHES_KEPT {
            self.saved.edit().batches_without_runs = self.saved.batches_without_runs.saturating_add(1);
            return Ok(None);
        }
        let oldest = self.store.number("SELECT min(batch) FROM unrun_calls WHERE has_runs = 0", &[])?;
        self.fold(oldest)?;
        self.store.run("DELETE FROM unrun_calls WHERE batch = ?", &[oldest.into()])?;
        self.store.run("DELETE FROM batches WHERE seq = ?", &[oldest.into()]).map(|()| Some(oldest))
    }
}
