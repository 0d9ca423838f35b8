//! The tables of batches and their calls, with the open batches also in memory.

use std::{collections::BTreeMap, rc::Rc};

use serde::Serialize;
use toolbooth_protocol::PlannedCall;
use toolbooth_sql::{Cell, Row, SqlError};
use toolbooth_terms::Terms;
use toolbooth_wire::{Millis, limits::ROW_PAYLOAD_BYTES_MAX};

use super::{record::Batch, unrun::Unrun};
use crate::{purchases::Runs, store::Store};

pub struct Open {
    pub batch: Batch,
    /// `None` once no call is left to begin.
    pub head: Option<Head>,
    /// Its next call is waiting for holds to settle.
    pub rests_until: Millis,
}

/// What pacing needs to know of the next call.
pub struct Head {
    pub terms: Rc<Terms>,
    pub has_large_input: bool,
}

pub struct Batches {
    store: Rc<Store>,
    open: BTreeMap<i64, Open>,
    unrun: Unrun,
}

fn place(batch: &Batch, position: usize) -> [Cell; 2] {
    [batch.seq.into(), (position as i64).into()]
}

fn missing_call(batch: &Batch) -> SqlError {
    SqlError(format!("call {} of {} is missing", batch.next(), batch.id))
}

impl Batches {
    pub fn read(store: &Rc<Store>, runs: &Runs, account_row: &Row) -> Result<Self, SqlError> {
        let mut batches = Self { store: store.clone(), open: BTreeMap::new(), unrun: Unrun::read(store, account_row)? };
        for batch in store.records("SELECT record FROM batches WHERE is_open = 1", &[])? {
            batches.keep_open(batch, runs)?;
        }
        Ok(batches)
    }

    pub fn saved(&self) -> &impl Serialize {
        self.unrun.saved()
    }

    pub(super) fn unrun(&self) -> &Unrun {
        &self.unrun
    }

    pub(super) fn store(&self) -> &Store {
        &self.store
    }

    /// The oldest first.
    pub fn all_open(&self) -> impl ExactSizeIterator<Item = &Open> {
        self.open.values()
    }

    pub fn open(&self, seq: i64) -> Option<Batch> {
        self.open.get(&seq).map(|open| open.batch.clone())
    }

    pub fn last_seq(&self) -> Result<i64, SqlError> {
        self.store.number("SELECT max(seq) FROM batches", &[])
    }

    pub fn by_id(&self, id: &str) -> Result<Option<Batch>, SqlError> {
        self.store.record("SELECT record FROM batches WHERE id = ?", &[id.into()])
    }

    /// Those with the key that have this fingerprint or API key.
    pub fn by_idempotency_key(&self, key: &str, fingerprint: &str, key_id: &str) -> Result<Vec<Batch>, SqlError> {
        let select = "SELECT record FROM batches WHERE idempotency_key = ?
            AND (json_extract(record, '$.fingerprint') = ? OR json_extract(record, '$.caller.key_id') = ?)";
        self.store.records(select, &[key.into(), fingerprint.into(), key_id.into()])
    }

    pub fn by_seq(&self, seq: i64) -> Result<Option<Batch>, SqlError> {
        self.store.record("SELECT record FROM batches WHERE seq = ?", &[seq.into()])
    }

    pub fn insert<'a>(
        &mut self,
        batch: Batch,
        calls: impl Iterator<Item = (&'a PlannedCall, &'a str)>,
        runs: &Runs,
    ) -> Result<(), SqlError> {
        let row = [batch.seq.into(), (&batch.id).into(), (&batch.idempotency_key).into(), Cell::json(&batch)];
        self.store.run("INSERT INTO batches VALUES (?, ?, ?, 1, ?)", &row)?;
        for (position, (call, input)) in calls.enumerate() {
            let [seq, position] = place(&batch, position);
            let row = [seq, position, Cell::json(call), input.into()];
            self.store.run("INSERT INTO batch_calls VALUES (?, ?, NULL, ?, ?)", &row)?;
        }
        self.keep_open(batch, runs)
    }

    /// With its input.
    pub fn next_call(&self, batch: &Batch) -> Result<(PlannedCall, String), SqlError> {
        let select = "SELECT record, input FROM batch_calls WHERE batch = ? AND position = ?";
        let row = self.store.query(select, &place(batch, batch.next()))?.pop().ok_or_else(|| missing_call(batch))?;
        Ok((row.json(0)?, row.text(1).unwrap_or_default().to_owned()))
    }

    /// `run` is the number of the run that the call has become, unless it was blocked.
    pub fn pass_next_call(
        &mut self,
        mut batch: Batch,
        call: &PlannedCall,
        run: Option<i64>,
        runs: &Runs,
    ) -> Result<(), SqlError> {
        let [seq, position] = place(&batch, batch.next());
        let update = "UPDATE batch_calls SET run = ?, record = ?, input = NULL WHERE batch = ? AND position = ?";
        self.store.run(update, &[run.into(), Cell::json(call), seq, position])?;
        batch.pass_call(call.blocked.as_ref().map(|blocked| &blocked.error));
        self.update(batch, runs)
    }

    pub fn update(&mut self, batch: Batch, runs: &Runs) -> Result<(), SqlError> {
        let row = [Cell::json(&batch), batch.seq.into()];
        if batch.completed_at().is_none() {
            self.store.run("UPDATE batches SET record = ? WHERE seq = ?", &row)?;
            return self.keep_open(batch, runs);
        }
        self.store.run("UPDATE batches SET is_open = 0, record = ? WHERE seq = ?", &row)?;
        let forget_skipped = "UPDATE batch_calls SET input = NULL, record = json_remove(record, '$.select')
            WHERE batch = ? AND position >= ?";
        self.store.run(forget_skipped, &place(&batch, batch.next()))?;
        self.open.remove(&batch.seq);
        self.unrun.count(&batch)
    }

    fn keep_open(&mut self, batch: Batch, runs: &Runs) -> Result<(), SqlError> {
        let earlier = self.open.remove(&batch.seq).filter(|open| open.batch.next() == batch.next());
        let head = match earlier.and_then(|open| open.head) {
            _ if !batch.has_calls_to_begin() => None,
            Some(head) => Some(head),
            None => Some(self.head(&batch, runs)?),
        };
        self.open.insert(batch.seq, Open { batch, head, rests_until: Millis(0) });
        Ok(())
    }

    fn head(&self, batch: &Batch, runs: &Runs) -> Result<Head, SqlError> {
        let select = "SELECT json_extract(record, '$.terms_id'), length(CAST(input AS BLOB)) FROM batch_calls
            WHERE batch = ? AND position = ?";
        let row = self.store.query(select, &place(batch, batch.next()))?.pop().ok_or_else(|| missing_call(batch))?;
        let terms = runs.terms().get(row.text(0).unwrap_or_default())?;
        Ok(Head { terms, has_large_input: row.int(1) > Some(ROW_PAYLOAD_BYTES_MAX as i64) })
    }

    pub fn rest(&mut self, seq: i64, until: Millis) {
        if let Some(open) = self.open.get_mut(&seq) {
            open.rests_until = until;
        }
    }

    /// A hold has been released.
    pub fn wake_all(&mut self) {
        self.open.values_mut().for_each(|open| open.rests_until = Millis(0));
    }
}
