//! The tables of batches and their calls, with the open batches also in memory.

use std::{collections::BTreeMap, ops::Range, rc::Rc};

use serde::Serialize;
use toolbooth_protocol::PlannedCall;
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_terms::Terms;
use toolbooth_wire::{Millis, Usd, batch::check_ended, limits::ROW_PAYLOAD_BYTES_MAX};

use super::{
    expiry::Expiry,
    job::Question,
    parts::Parts,
    record::{Batch, CallEnd},
    round::{position_of, positions_of, step_of},
    unrun::Unrun,
};
use crate::{
    purchases::{Runs, Trash},
    store::Store,
};

/// A head keeps its call's row up to this size, which saves a statement for most calls.
const HEAD_ROW_BYTES_MAX: i64 = 2 * 1024;

pub struct Open {
    pub batch: Batch,
    /// By step, for those that have a call to begin.
    pub heads: BTreeMap<usize, Head>,
}

/// What pacing needs to know of a step's next call.
pub struct Head {
    pub position: usize,
    /// `None` if it is known already that it will not be sent.
    pub terms: Option<Rc<Terms>>,
    /// The name or id that it gives.
    pub connection: Option<String>,
    pub has_large_input: bool,
    /// It is waiting for holds to settle.
    pub rests_until: Millis,
    /// The record and the input, if they are small.
    row: Option<Row>,
}

/// What has come of a step's next call.
pub enum Passing {
    /// With the number of its run.
    Began(i64),
    Ended(CallEnd),
    /// With the number of the earlier run that stands for it.
    Replayed(i64, CallEnd),
    /// It keeps its input until this is answered.
    SetAside(Question),
}

pub struct Batches {
    store: Rc<Store>,
    open: BTreeMap<i64, Open>,
    unrun: Unrun,
    expiry: Expiry,
    parts: Parts,
}

fn place(batch: &Batch, position: usize) -> [Cell; 2] {
    [batch.seq.into(), (position as i64).into()]
}

/// The parameters of [`AMONG`].
pub(super) fn among(batch: i64, positions: Range<usize>) -> [Cell; 3] {
    [batch.into(), (positions.start as i64).into(), (positions.end as i64).into()]
}

pub(super) const AMONG: &str = "batch = ? AND position >= ? AND position < ?";

impl Batches {
    pub fn read(store: &Rc<Store>, runs: &Runs, account_row: &Row) -> Result<Self, SqlError> {
        let (unrun, expiry) = (Unrun::read(store, account_row)?, Expiry::read(store)?);
        let mut batches = Self { store: store.clone(), open: BTreeMap::new(), unrun, expiry, parts: Parts::new(store) };
        for batch in store.records::<Batch>("SELECT record FROM batches WHERE is_open = 1", &[])? {
            let (seq, steps) = (batch.seq, batch.steps());
            batches.open.insert(seq, Open { batch, heads: BTreeMap::new() });
            batches.find_heads(seq, steps, runs)?;
        }
        Ok(batches)
    }

    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    pub fn expiry(&self) -> &Expiry {
        &self.expiry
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

    pub fn open(&self, seq: i64) -> Option<&Open> {
        self.open.get(&seq)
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

    /// Its calls must have been added.
    pub fn insert(&mut self, batch: Batch, runs: &Runs) -> Result<(), SqlError> {
        let row = [batch.seq.into(), (&batch.id).into(), (&batch.idempotency_key).into(), Cell::json(&batch)];
        self.store.run("INSERT INTO batches VALUES (?, ?, ?, 1, ?)", &row)?;
        let (seq, steps) = (batch.seq, batch.steps());
        self.open.insert(seq, Open { batch, heads: BTreeMap::new() });
        self.find_heads(seq, steps, runs)
    }

    /// One with no input will not be sent.
    pub fn add_call(
        &self,
        batch: &Batch,
        position: usize,
        call: &PlannedCall,
        input: Option<&str>,
    ) -> Result<(), SqlError> {
        let [seq, position] = place(batch, position);
        self.store
            .run("INSERT INTO batch_calls VALUES (?, ?, NULL, ?, ?)", &[seq, position, Cell::json(call), input.into()])
    }

    pub fn drop_calls(&self, batch: &Batch, positions: Range<usize>) -> Result<(), SqlError> {
        self.store.run(&format!("DELETE FROM batch_calls WHERE {AMONG}"), &among(batch.seq, positions))
    }

    pub(super) fn count_calls(&self, batch: &Batch, positions: Range<usize>) -> Result<usize, SqlError> {
        if positions.is_empty() {
            return Ok(0);
        }
        Ok(self
            .store
            .number(&format!("SELECT count(*) FROM batch_calls WHERE {AMONG}"), &among(batch.seq, positions))?
            as usize)
    }

    pub fn call_at(&self, batch: &Batch, head: &Head) -> Result<(PlannedCall, Option<String>), SqlError> {
        let read = |row: &Row| Ok((row.json(0)?, row.text(1).map(String::from)));
        if let Some(row) = &head.row {
            return read(row);
        }
        let position = head.position;
        let select = "SELECT record, input FROM batch_calls WHERE batch = ? AND position = ?";
        let missing = || SqlError(format!("call {position} of {} is missing", batch.id));
        read(&self.store.query(select, &place(batch, position))?.pop().ok_or_else(missing)?)
    }

    pub(super) fn call_input(&self, batch: &Batch, position: usize) -> Result<Option<String>, SqlError> {
        Ok(self
            .store
            .texts("SELECT input FROM batch_calls WHERE batch = ? AND position = ?", &place(batch, position))?
            .pop())
    }

    pub fn pass_call(
        &mut self,
        mut batch: Batch,
        (position, call): (usize, &PlannedCall),
        passing: Passing,
        runs: &Runs,
    ) -> Result<(), SqlError> {
        // A batch's rows show each call's input, and one that never became a run has no other copy.
        let is_only_copy = batch.job.is_none() && call.blocked.as_ref().is_some_and(|blocked| blocked.run_id.is_none());
        let (run, question, kept_bytes) = match &passing {
            Passing::Began(run) | Passing::Replayed(run, _) => (Some(*run), None, 0),
            Passing::Ended(_) => (None, None, if is_only_copy { ROW_PAYLOAD_BYTES_MAX as i64 } else { 0 }),
            Passing::SetAside(question) => (None, Some(question.clone()), i32::MAX.into()),
        };
        let [seq, at] = place(&batch, position);
        if matches!(passing, Passing::Began(_)) && batch.asks() == 0 {
            // It has never been blocked, so its record is as it was.
            let update = "UPDATE batch_calls SET run = ?, input = NULL WHERE batch = ? AND position = ?";
            self.store.run(update, &[run.into(), seq, at])?;
        } else {
            let update =
                "UPDATE batch_calls SET run = ?, record = ?, input = iif(length(CAST(input AS BLOB)) <= ?, input, NULL)
                WHERE batch = ? AND position = ?";
            self.store.run(update, &[run.into(), Cell::json(call), kept_bytes.into(), seq, at])?;
        }
        batch.pass_call(position, question);
        if let Passing::Ended(end) | Passing::Replayed(_, end) = passing {
            self.count_end(&mut batch, position, end)?;
        }
        self.update_step(batch, step_of(position), runs)
    }

    /// For a run that has just ended.
    pub fn end_call(&mut self, run: &Run, end: CallEnd, runs: &Runs) -> Result<(), SqlError> {
        let Some(mut batch) = run.batch.and_then(|seq| self.open(seq)).map(|open| open.batch.clone()) else {
            return Ok(());
        };
        let position = position_of(run);
        if self.count_end(&mut batch, position, end)? {
            self.update_step(batch, step_of(position), runs)
        } else {
            self.update(batch)
        }
    }

    /// Returns whether it has dropped fallbacks. A waterfall keeps its own, to list them as skipped.
    fn count_end(&self, batch: &mut Batch, position: usize, end: CallEnd) -> Result<bool, SqlError> {
        batch.count_end(position, end);
        let fallbacks: Vec<usize> = batch.round(step_of(position)).fallbacks_of(position).collect();
        if batch.job.is_none() || !end.ends_item() || fallbacks.is_empty() {
            return Ok(false);
        }
        let delete = "DELETE FROM batch_calls WHERE batch = ? AND position IN (SELECT value FROM json_each(?))";
        self.store.run(delete, &[batch.seq.into(), Cell::json(&fallbacks)]).map(|()| true)
    }

    /// A list of calls adds up its runs whenever it is read, and a job has too many for that.
    pub fn count_refund(&mut self, run: &Run, amount: Usd) -> Result<(), SqlError> {
        let Some(mut batch) = run.batch.map(|seq| self.by_seq(seq)).transpose()?.flatten() else { return Ok(()) };
        let Some(tally) = batch.job.as_mut().and_then(|job| job.tally_mut(position_of(run))) else { return Ok(()) };
        tally.charge = tally.charge.saturating_sub(amount);
        self.update(batch)
    }

    /// The calls whose question has been answered go next.
    pub fn hear_answer(
        &mut self,
        is_answered: impl Fn(&Batch, &Question) -> bool,
        runs: &Runs,
    ) -> Result<(), SqlError> {
        let jobs = self.open.values().map(|open| &open.batch).filter(|batch| batch.asks() > 0);
        for mut batch in jobs.cloned().collect::<Vec<Batch>>() {
            let answered: Vec<Question> =
                batch.questions().filter(|asked| is_answered(&batch, asked)).cloned().collect();
            if batch.job.as_mut().is_some_and(|job| job.hear_answer(|asked| answered.contains(asked))) {
                let (seq, steps) = (batch.seq, batch.steps());
                self.update(batch)?;
                self.find_heads(seq, steps, runs)?;
            }
        }
        self.wake_all();
        Ok(())
    }

    pub fn update(&mut self, batch: Batch) -> Result<(), SqlError> {
        self.store.run("UPDATE batches SET record = ? WHERE seq = ?", &[Cell::json(&batch), batch.seq.into()])?;
        if let Some(open) = self.open.get_mut(&batch.seq) {
            open.heads.retain(|_, _| batch.halt().is_none());
            open.batch = batch;
        }
        Ok(())
    }

    /// For a change after which the step may have another next call.
    pub fn update_step(&mut self, batch: Batch, step: usize, runs: &Runs) -> Result<(), SqlError> {
        let seq = batch.seq;
        self.update(batch)?;
        self.find_heads(seq, step..step.saturating_add(1), runs)
    }

    fn find_heads(&mut self, seq: i64, steps: Range<usize>, runs: &Runs) -> Result<(), SqlError> {
        let select = format!(
            "SELECT iif(is_small, record, NULL), iif(is_small, input, NULL), position, json_extract(record, '$.terms_id'), bytes,
                json_extract(record, '$.options.connection')
            FROM (SELECT *, length(CAST(input AS BLOB)) AS bytes,
                length(record) + coalesce(length(input), 0) <= {HEAD_ROW_BYTES_MAX} AS is_small FROM batch_calls WHERE {AMONG})
            ORDER BY position LIMIT 1"
        );
        let Some(Open { batch, heads }) = self.open.get_mut(&seq) else { return Ok(()) };
        for step in steps {
            heads.remove(&step);
            let positions = batch.next_among(step);
            if positions.is_empty() {
                continue;
            }
            let Some(row) = self.store.query(&select, &among(seq, positions))?.pop() else { continue };
            let (position, input_bytes) = (row.int(2).unwrap_or(0) as usize, row.int(4));
            let terms = input_bytes.map(|_| runs.terms().get(row.text(3).unwrap_or_default())).transpose()?;
            let has_large_input = input_bytes > Some(ROW_PAYLOAD_BYTES_MAX as i64);
            let connection = row.text(5).map(String::from);
            let row = Some(row).filter(|row| row.text(0).is_some());
            heads.insert(step, Head { position, terms, connection, has_large_input, rests_until: Millis(0), row });
        }
        Ok(())
    }

    /// For one that has ended. What it keeps beside its runs lasts until `expires_at`. `blob` is where a job's output may be.
    pub fn close(&mut self, mut batch: Batch, now: Millis, (expires_at, blob): (Millis, &str)) -> Result<(), SqlError> {
        if batch.job.is_some() {
            self.clear_job(&mut batch)?;
        } else {
            let forget_skipped = "UPDATE batch_calls SET record = json_remove(record, '$.select'),
                input = iif(length(CAST(input AS BLOB)) <= ?, input, NULL) WHERE batch = ? AND position >= ?";
            let [seq, next] = place(&batch, batch.round(0).unpassed().start);
            self.store.run(forget_skipped, &[(ROW_PAYLOAD_BYTES_MAX as i64).into(), seq, next])?;
        }
        self.store
            .run("UPDATE batches SET is_open = 0, record = ? WHERE seq = ?", &[Cell::json(&batch), batch.seq.into()])?;
        self.open.remove(&batch.seq);
        let (unrun, evicted) = self.unrun.count(&batch)?;
        if batch.job.is_some() || unrun > 0 {
            self.expiry.set(batch.seq, expires_at, batch.job.as_ref().map(|_| blob))?;
        }
        evicted.map_or(Ok(()), |seq| self.expiry.hasten(seq, now))
    }

    /// Of its calls, it keeps only those that it came to, and of its parts only the output.
    fn clear_job(&self, batch: &mut Batch) -> Result<(), SqlError> {
        for step in batch.steps() {
            let round = batch.round(step);
            let unbegun = self.count_calls(batch, round.unpassed_first_tries())?;
            self.drop_calls(batch, round.unpassed().start..positions_of(step).end)?;
            batch.job.iter_mut().for_each(|job| job.abandon(step, unbegun));
        }
        batch.size = self.count_calls(batch, 0..positions_of(batch.steps().end).start)?;
        self.expiry.forget_inputs(batch.seq)?;
        self.parts.keep_only_output(batch.seq)
    }

    pub fn sweep(&mut self, trash: &mut Trash, now: Millis) -> Result<(), SqlError> {
        self.expiry.sweep(&self.parts, trash, now)
    }

    pub fn erase(&mut self, batch: &Batch, now: Millis) -> Result<(), TransactionError> {
        check_ended(&batch.id, batch.status())?;
        Ok(self.expiry.hasten(batch.seq, now)?)
    }

    pub fn rest(&mut self, seq: i64, step: usize, until: Millis) {
        if let Some(head) = self.open.get_mut(&seq).and_then(|open| open.heads.get_mut(&step)) {
            head.rests_until = until;
        }
    }

    /// A hold has been released.
    pub fn wake_all(&mut self) {
        self.open.values_mut().flat_map(|open| open.heads.values_mut()).for_each(|head| head.rests_until = Millis(0));
    }
}
