//! A batch as its caller sees it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_protocol::{BatchReceipt, Blocked, CallResult, ResultPlace, StoredResult};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_terms::reply::Content;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, RunError, RunStatus, Usd,
    account::PageQuery,
    batch::{self as wire, BatchBrief, BatchCall, BatchPage, CallStatus},
    json,
    limits::{BATCH_OUTPUT_BYTES, INLINE_OUTPUT_BYTES_MAX},
    run::Outcome,
};

use super::{
    record::{Batch, Halt},
    table::Batches,
};
use crate::{access::Who, purchases::Runs};

/// The edge reads a larger result from R2, one at a time.
const BLOBS_MAX: usize = 100;
const BLOB_BYTES_MAX: usize = 32 * 1024 * 1024;

/// The results that one answer has so far.
#[derive(Default)]
struct Load {
    row_bytes: usize,
    blobs: usize,
    blob_bytes: usize,
}

impl Load {
    fn is_full(&self) -> bool {
        self.row_bytes >= BATCH_OUTPUT_BYTES || self.blobs >= BLOBS_MAX || self.blob_bytes >= BLOB_BYTES_MAX
    }

    fn add(&mut self, result: &StoredResult) {
        match result.place {
            ResultPlace::Here(_) => self.row_bytes = self.row_bytes.saturating_add(result.bytes),
            ResultPlace::Blob(_) => {
                self.blobs = self.blobs.saturating_add(1);
                self.blob_bytes = self.blob_bytes.saturating_add(result.bytes);
            }
        }
    }
}

/// As much of a call's record as reading needs.
#[derive(Serialize, Deserialize)]
struct PlannedCall {
    tool_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    select: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blocked: Option<Blocked>,
    /// How its run ended, once that is archived. One batch's runs can be in many segments.
    archived: Option<Ending>,
}

/// The run's id, status and net charge, whether its result was empty, and its error.
#[derive(Clone, Serialize, Deserialize)]
struct Ending(String, RunStatus, Usd, bool, Option<RunError>);

impl Ending {
    fn of(run: &Run) -> Self {
        let error = run.error.clone().filter(|_| !run.status.is_open());
        Self(
            run.id.clone(),
            run.status,
            run.charge().saturating_sub(run.refunded),
            run.provider.outcome == Outcome::Empty,
            error,
        )
    }
}

/// The parts of a run that can be large are left in SQL.
const CALLS_WITH_RUNS: &str =
    "SELECT calls.record, json_remove(runs.record, '$.error.details', '$.next_page'), position
    FROM batch_calls AS calls LEFT JOIN runs ON runs.seq = calls.run WHERE calls.batch = ? ORDER BY calls.position";

impl Batches {
    /// A batch that may not be read looks like one that does not exist.
    pub fn readable(&self, who: &Who, id: &str) -> Result<Batch, TransactionError> {
        let Some(batch) = self.by_id(id)?.filter(|batch| who.may_read(batch)) else {
            let hint = Hint::new(HintCode::FixRequest, "Use the `batch_id` that the batch was answered with.");
            return Err(ApiError::new(Code::BatchNotFound, "There is no such batch.", hint).into());
        };
        Ok(batch)
    }

    /// A page is short where the caller may not read some of its batches.
    pub fn list(&self, who: &Who, query: &PageQuery) -> Result<BatchPage, TransactionError> {
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT record, seq FROM batches WHERE seq < ? ORDER BY seq DESC LIMIT ?";
        let (batches, next_cursor) = paging.records::<Batch>(self.store().sql(), select, &[])?;
        Ok(BatchPage { batches: batches.iter().filter(|batch| who.may_read(*batch)).map(brief).collect(), next_cursor })
    }

    /// For a run that is being archived.
    pub fn keep_line_of(&mut self, run: &Run, runs: &Runs) -> Result<(), SqlError> {
        let Some(batch) = run.batch else { return Ok(()) };
        let position: Option<i64> = run.idempotency_key.rsplit(':').next().and_then(|position| position.parse().ok());
        let tool_id = runs.terms().get(&run.terms_id)?.tool_id.clone();
        let call = PlannedCall { tool_id, select: None, blocked: None, archived: Some(Ending::of(run)) };
        let update = "UPDATE batch_calls SET record = ? WHERE batch = ? AND position = ? AND run = ?";
        self.store().run(update, &[Cell::json(&call), batch.into(), position.into(), run.seq.into()])
    }

    /// In order, each with its run if that is not archived.
    fn calls(&self, batch: &Batch) -> Result<Vec<(PlannedCall, Option<Run>)>, SqlError> {
        let rows = self.store().query(CALLS_WITH_RUNS, &[batch.seq.into()])?;
        let folded = self.unrun().folded(batch)?;
        let mut unfolded = folded.calls().map(|(tool_id, error)| {
            let blocked = error.clone().map(|error| Blocked { run_id: None, error });
            (PlannedCall { tool_id: tool_id.clone(), select: None, blocked, archived: None }, None)
        });
        let mut calls = Vec::new();
        for row in rows {
            let position = row.int(2).unwrap_or_default() as usize;
            calls.extend(unfolded.by_ref().take(position.saturating_sub(calls.len())));
            let run = if row.text(1).is_some() { Some(row.json(1)?) } else { None };
            calls.push((row.json(0)?, run));
        }
        calls.extend(unfolded);
        Ok(calls)
    }

    /// It lists the calls from `offset` on, with as many of their results as one answer can have.
    pub fn receipt(
        &self,
        batch: Batch,
        offset: usize,
        runs: &Runs,
        now: Millis,
    ) -> Result<BatchReceipt, TransactionError> {
        let mut shown = outline(&batch);
        let mut results = Vec::new();
        let mut load = Load::default();
        let mut awaits_approval = false;
        for (index, (call, run)) in self.calls(&batch)?.into_iter().enumerate() {
            let line = line(&batch, index, &call, run.as_ref(), now);
            count(&mut shown, &line, run.as_ref());
            awaits_approval |= line.error.as_ref().is_some_and(|error| error.is(Code::ApprovalRequired));
            if index < offset {
                continue;
            }
            let is_selected = call.select.is_some() || batch.select.is_some();
            match run.filter(|run| line.output_left_out && can_be_shown(run, is_selected)) {
                Some(_) if load.is_full() => shown.next_offset = shown.next_offset.or(Some(index)),
                Some(run) => {
                    let result = runs.result(&run, now)?;
                    load.add(&result);
                    results.push(CallResult { index, result, select: call.select });
                }
                None => {}
            }
            shown.calls.push(line);
        }
        shown.hints = hints(&batch, awaits_approval);
        Ok(BatchReceipt { batch: shown, select: batch.select, results })
    }
}

fn can_be_shown(run: &Run, is_selected: bool) -> bool {
    let Some(output) = &run.output else { return false };
    output.content != Content::Binary && (is_selected || output.bytes <= INLINE_OUTPUT_BYTES_MAX)
}

fn brief(batch: &Batch) -> BatchBrief {
    BatchBrief {
        batch_id: batch.id.clone(),
        status: batch.status(),
        mode: batch.mode,
        caller: batch.caller.clone(),
        size: batch.size,
        max_total_usd: batch.max_total,
        spent_usd: batch.spent(),
        created_at: batch.created_at,
        completed_at: batch.completed_at(),
    }
}

/// Before its calls are counted.
fn outline(batch: &Batch) -> wire::Batch {
    wire::Batch {
        object: "batch".to_owned(),
        batch_id: batch.id.clone(),
        status: batch.status(),
        mode: batch.mode,
        idempotency_key: batch.idempotency_key.clone(),
        replayed: false,
        max_total_usd: batch.max_total,
        total_charge_usd: Usd::ZERO,
        held_usd: Usd::ZERO,
        created_at: batch.created_at,
        completed_at: batch.completed_at(),
        counts: BTreeMap::new(),
        success_index: batch.next().checked_sub(1).filter(|_| batch.halt() == Some(Halt::Succeeded)),
        calls: Vec::new(),
        next_offset: None,
        hints: Vec::new(),
    }
}

fn count(shown: &mut wire::Batch, line: &BatchCall, run: Option<&Run>) {
    let with_status = shown.counts.entry(json::name(&line.status)).or_default();
    *with_status = with_status.saturating_add(1);
    shown.total_charge_usd = shown.total_charge_usd.saturating_add(line.charge_usd);
    if let Some(run) = run.filter(|run| run.status.is_open()) {
        shown.held_usd = shown.held_usd.saturating_add(run.reserved());
    }
}

/// Its output is left for the edge to put in.
fn line(batch: &Batch, index: usize, call: &PlannedCall, run: Option<&Run>, now: Millis) -> BatchCall {
    let mut line = BatchCall {
        index,
        tool_id: call.tool_id.clone(),
        run_id: None,
        status: if batch.halt().is_some() { CallStatus::Skipped } else { CallStatus::Waiting },
        charge_usd: Usd::ZERO,
        empty: false,
        output: None,
        output_left_out: false,
        error: None,
    };
    if let Some(blocked) = &call.blocked {
        line.run_id = blocked.run_id.clone();
        line.status = CallStatus::Run(RunStatus::Blocked);
        line.error = Some(blocked.error.clone());
    }
    if let Some(Ending(run_id, status, charge, is_empty, error)) = run.map(Ending::of).or_else(|| call.archived.clone())
    {
        line.run_id = Some(run_id);
        line.status = CallStatus::Run(status);
        line.charge_usd = charge;
        line.empty = is_empty;
        line.error = error;
    }
    line.output_left_out =
        run.is_some_and(|run| run.status == RunStatus::Completed && run.output.is_some() && !run.is_expired(now));
    line
}

fn hints(batch: &Batch, awaits_approval: bool) -> Vec<Hint> {
    let mut hints = Vec::new();
    if batch.status().is_open() {
        let message =
            "The batch is still going. Poll it, or send it again with the same key. A new key would pay again.";
        hints.push(Hint::new(HintCode::PollBatch, message).with("url", format!("/v1/batches/{}?wait=30", batch.id)));
    }
    if batch.halt() == Some(Halt::OutcomeUnknown) {
        let message =
            "The last call that ran is a write that may have happened, so no other was tried. Check it first.";
        hints.push(Hint::new(HintCode::CheckBeforeRetry, message));
    }
    if awaits_approval {
        let message = "This key only replays the batch. Once calls are approved, send them alone or in a new batch.";
        hints.push(Hint::new(HintCode::UseNewKey, message));
    }
    hints
}
