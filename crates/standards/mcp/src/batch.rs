//! A batch as a model reads it: a line for each call or each step, and nothing said twice.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use toolbooth_wire::{
    Code, Hint, HintCode, RunError, RunStatus, Usd,
    batch::{Batch, BatchCall, CallStatus, RowLinks, StepStatus, StepSummary},
    json,
    run::ResultPart,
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
    /// A job has them for each step.
    counts: Option<&'a BTreeMap<String, usize>>,
    success_index: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    steps: Vec<StepLine<'a>>,
    output: Option<&'a RawValue>,
    output_preview: Option<&'a ResultPart>,
    error: Option<Value>,
    links: Option<&'a RowLinks>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    calls: Vec<Box<RawValue>>,
    next_offset: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    hints: Vec<Hint>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct StepLine<'a> {
    id: &'a str,
    status: StepStatus,
    counts: &'a BTreeMap<String, usize>,
    empty: Option<usize>,
    reused: Option<usize>,
    run_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    errors: Vec<Value>,
}

impl<'a> StepLine<'a> {
    fn of(step: &'a StepSummary) -> Self {
        let if_any = |count: usize| Some(count).filter(|count| *count > 0);
        Self {
            id: &step.id,
            status: step.status,
            counts: &step.counts,
            empty: if_any(step.empty),
            reused: if_any(step.reused),
            run_id: step.run_id.as_deref(),
            errors: step.errors.iter().map(step_error).collect(),
        }
    }
}

/// Its message has the outline, and a hint to correct the expression would add nothing.
fn step_error(error: &RunError) -> Value {
    let mut hints: Vec<Hint> = error
        .hints
        .iter()
        .filter(|hint| hint.code != HintCode::FixRequest || !error.is(Code::ExpressionFailed))
        .cloned()
        .collect();
    hints.iter_mut().for_each(reword);
    let places =
        ["index", "run_id"].into_iter().filter_map(|name| Some((name, error.details.as_ref()?.get(name)?.clone())));
    let hints = (!hints.is_empty()).then(|| ("hints", json!(hints)));
    [("code", json!(error.code)), ("message", json!(error.message))].into_iter().chain(places).chain(hints).collect()
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
struct Line<'a> {
    step: Option<&'a str>,
    item: Option<usize>,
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
        let line = json::raw(&Line {
            step: call.step.as_deref(),
            item: call.item,
            run_id,
            status,
            charge_usd,
            empty,
            output,
            output_left_out,
            error,
        });
        bytes = bytes.saturating_add(line.get().len());
        lines.push(line);
    }
    (lines, batch.next_offset)
}

/// Until it has ended, it has only its counts. `output_preview` is for a job's output that was left out.
pub fn in_brief(batch: &Batch, output_preview: Option<&ResultPart>) -> Box<RawValue> {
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
        counts: batch.steps.is_empty().then_some(&batch.counts),
        success_index: batch.success_index,
        steps: batch.steps.iter().map(StepLine::of).collect(),
        output: batch.output.as_deref(),
        output_preview,
        error: batch.error.as_ref().map(step_error),
        links: batch.links.as_ref(),
        calls,
        next_offset,
        hints,
    })
}
