//! A batch as its caller sees it.

use std::collections::BTreeMap;

use toolbooth_protocol::{
    BatchReceipt, BatchView, CallResult, Detail, JobPart, ResultPlace, StoredResult, job_output_key,
};
use toolbooth_run::{Run, seq_of};
use toolbooth_sql::{Paging, SqlError, TransactionError};
use toolbooth_terms::reply::Content;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    account::PageQuery,
    batch::{self as wire, BatchBrief, BatchCall, BatchPage},
    json,
    limits::{BATCH_CALLS_MAX, BATCH_OUTPUT_BYTES, INLINE_OUTPUT_BYTES_MAX},
};

use super::{
    lines::{Listed, line},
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

fn json_result(bytes: usize, place: ResultPlace) -> StoredResult {
    StoredResult { content: Content::Json, content_type: "application/json".to_owned(), bytes, place }
}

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

    /// It lists the calls from the view's `offset` on, with as many of their results as one answer can have.
    pub fn receipt(
        &self,
        batch: Batch,
        view: &BatchView,
        (account_id, runs): (&str, &Runs),
        now: Millis,
    ) -> Result<BatchReceipt, TransactionError> {
        let select = view.select.clone().or_else(|| batch.select.clone());
        let has_rows = batch.completed_at().is_some();
        let mut receipt = BatchReceipt {
            batch: outline(&batch),
            select,
            results: Vec::new(),
            inputs: Vec::new(),
            output: None,
            has_rows,
        };
        if batch.job.is_none() {
            let calls = self.calls(&batch, 0)?;
            calls
                .iter()
                .for_each(|listed| count(&mut receipt.batch, &line(&batch, 0, listed, now), listed.run.as_ref()));
            let awaits_approval = calls
                .iter()
                .filter_map(|listed| listed.call.blocked.as_ref())
                .any(|blocked| blocked.error.is(Code::ApprovalRequired));
            receipt.batch.hints = hints(&batch, awaits_approval);
            self.add_lines(&mut receipt, &batch, calls.into_iter().skip(view.offset), (view, runs, now))?;
            return Ok(receipt);
        }
        receipt.batch.hints = hints(&batch, false);
        self.summarize(&batch, runs, &mut receipt.batch)?;
        receipt.output = self.output(&batch, account_id, now)?;
        let is_table = batch.job.as_ref().and_then(|job| job.end()?.output).is_some_and(|output| output.is_table);
        receipt.has_rows = receipt.output.is_some() && is_table;
        if view.detail == Detail::Calls {
            let calls = self.calls(&batch, view.offset)?;
            let next_page = (calls.len() == BATCH_CALLS_MAX).then(|| view.offset.saturating_add(BATCH_CALLS_MAX));
            self.add_lines(&mut receipt, &batch, calls.into_iter(), (view, runs, now))?;
            receipt.batch.next_offset = receipt.batch.next_offset.or(next_page);
        }
        Ok(receipt)
    }

    fn add_lines(
        &self,
        receipt: &mut BatchReceipt,
        batch: &Batch,
        calls: impl Iterator<Item = Listed>,
        (view, runs, now): (&BatchView, &Runs, Millis),
    ) -> Result<(), TransactionError> {
        let mut load = Load::default();
        for (index, listed) in (view.offset..usize::MAX).zip(calls) {
            let line = line(batch, index, &listed, now);
            let is_any_size = view.detail == Detail::Rows || listed.call.select.is_some() || receipt.select.is_some();
            match listed.run.as_ref().filter(|run| line.output_left_out && can_be_shown(run, is_any_size)) {
                Some(_) if load.is_full() => receipt.batch.next_offset = receipt.batch.next_offset.or(Some(index)),
                Some(run) => {
                    let result = runs.result(run, now)?;
                    load.add(&result);
                    receipt.results.push(CallResult { index, result, select: listed.call.select.clone() });
                }
                None => {}
            }
            if view.detail == Detail::Rows && receipt.batch.next_offset.is_none() {
                receipt.inputs.extend(self.input_of(batch, listed, runs, now)?.map(|input| (index, input)));
            }
            receipt.batch.calls.push(line);
        }
        Ok(())
    }

    /// `None` once it has expired, and for the older of the calls that never ran.
    fn input_of(
        &self,
        batch: &Batch,
        listed: Listed,
        runs: &Runs,
        now: Millis,
    ) -> Result<Option<StoredResult>, SqlError> {
        let blocked_run = listed.call.blocked.and_then(|blocked| seq_of(&blocked.run_id?));
        let run = if let Some(seq) = blocked_run { runs.by_seq(seq)? } else { listed.run };
        let text = match run {
            Some(run) if run.is_expired(now) => None,
            Some(Run { input_blob: Some(key), input_blob_bytes, .. }) => {
                return Ok(Some(json_result(input_blob_bytes.unwrap_or_default(), ResultPlace::Blob(key))));
            }
            Some(run) => Some(runs.input(run.seq)?),
            None if listed.position < batch.size => self.call_input(batch, listed.position)?,
            None => None,
        };
        Ok(text.filter(|text| !text.is_empty()).map(|text| json_result(text.len(), ResultPlace::Here(text))))
    }

    fn output(&self, batch: &Batch, account_id: &str, now: Millis) -> Result<Option<StoredResult>, SqlError> {
        let Some(output) = batch.job.as_ref().and_then(|job| job.end()?.output) else { return Ok(None) };
        if !self.expiry().has_kept(batch.seq, now)? {
            return Ok(None);
        }
        let text = self.parts().piece(batch.seq, JobPart::Output, 0)?;
        let place = text.map_or_else(|| ResultPlace::Blob(job_output_key(account_id, &batch.id)), ResultPlace::Here);
        Ok(Some(json_result(output.bytes, place)))
    }
}

fn can_be_shown(run: &Run, is_any_size: bool) -> bool {
    let Some(output) = &run.output else { return false };
    output.content != Content::Binary && (is_any_size || output.bytes <= INLINE_OUTPUT_BYTES_MAX)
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
        success_index: batch.success_index(),
        steps: Vec::new(),
        output: None,
        output_left_out: false,
        error: None,
        links: None,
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
