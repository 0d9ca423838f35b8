//! A batch as a model reads it: a line for each call, and nothing said twice.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use toolbooth_wire::{
    Hint, HintCode, RunError, RunStatus, Usd,
    batch::{Batch, BatchCall, CallStatus},
    json,
};

use crate::{content::reword, tools::OUTPUT_BYTES_MAX};

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Brief<'a> {
    status: RunStatus,
    batch_id: &'a str,
    total_charge_usd: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replayed: bool,
    counts: Value,
    success_index: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Box<RawValue>>,
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hints: Vec<Hint>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Line<'a> {
    run_id: Option<&'a str>,
    status: CallStatus,
    charge_usd: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    empty: bool,
    output: Option<&'a RawValue>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    output_left_out: bool,
    error: Option<Value>,
}

/// An error that an earlier call had is only its code.
fn error_in_brief<'a>(error: &'a RunError, said: &mut Vec<&'a RunError>) -> Value {
    if said.contains(&error) {
        return json!({"code": error.code});
    }
    said.push(error);
    let mut hints = error.hints.clone();
    hints.iter_mut().for_each(reword);
    json!({"code": error.code, "message": error.message, "hints": hints})
}

/// Also returns the first call that did not fit.
fn lines(batch: &Batch) -> (Vec<Box<RawValue>>, Option<usize>) {
    let mut lines = Vec::new();
    let mut said = Vec::new();
    let mut bytes = 0usize;
    for call in &batch.calls {
        let BatchCall { index, status, charge_usd, empty, output_left_out, .. } = *call;
        if bytes >= OUTPUT_BYTES_MAX as usize || batch.next_offset == Some(index) {
            return (lines, Some(index));
        }
        let run_id = call.run_id.as_deref();
        let output = call.output.as_deref();
        let error = call.error.as_ref().map(|error| error_in_brief(error, &mut said));
        let line = json::raw(&Line { run_id, status, charge_usd, empty, output, output_left_out, error });
        bytes = bytes.saturating_add(line.get().len());
        lines.push(line);
    }
    (lines, None)
}

/// Until it has ended, it has only its counts.
pub fn in_brief(batch: &Batch) -> Box<RawValue> {
    let (calls, next_offset) = if batch.status.is_open() { (Vec::new(), None) } else { lines(batch) };
    let mut hints = batch.hints.clone();
    if next_offset.is_some() {
        hints.push(Hint::new(HintCode::PollBatch, "Read on, for free, with `next_offset` as `offset`."));
    }
    if batch.calls.iter().take(calls.len()).any(|call| call.output_left_out) {
        hints.push(Hint::new(HintCode::FetchResult, "An output that is left out can be read by its `run_id`."));
    }
    hints.iter_mut().for_each(reword);
    json::raw(&Brief {
        status: batch.status,
        batch_id: &batch.batch_id,
        total_charge_usd: batch.total_charge_usd,
        replayed: batch.replayed,
        counts: json!(batch.counts),
        success_index: batch.success_index,
        calls,
        next_offset,
        hints,
    })
}
