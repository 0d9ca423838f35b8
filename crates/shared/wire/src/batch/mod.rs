//! Many calls under one total.

mod job;
mod request;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use self::{
    job::{JobQuote, Step, StepCall, StepQuote, StepStatus, StepSummary},
    request::{BatchRequest, CallText, JobRequest},
};
use crate::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    run::{Caller, RunError, RunStatus},
};

pub const BATCH_ID_PREFIX: &str = "bat_";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BatchMode {
    /// Side by side.
    #[default]
    All,
    /// One at a time, until one succeeds with a result that is not empty.
    FirstSuccess,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Batch {
    /// Always `batch`.
    pub object: String,
    pub batch_id: String,
    /// `COMPLETED` once every call has ended, however it did. A waterfall with no success is `FAILED`, and so is a job
    /// with a step or an output that has failed.
    pub status: RunStatus,
    pub mode: BatchMode,
    pub idempotency_key: String,
    pub replayed: bool,
    pub max_total_usd: Usd,
    /// Less refunds.
    pub total_charge_usd: Usd,
    pub held_usd: Usd,
    pub created_at: Millis,
    pub completed_at: Option<Millis>,
    /// How many calls have each status.
    pub counts: BTreeMap<String, usize>,
    /// The call that ended a waterfall by succeeding.
    pub success_index: Option<usize>,
    /// Of a job.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepSummary>,
    /// Of a job that has ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Box<RawValue>>,
    /// The job's output is too large to be here. Fetch it as the batch's result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub output_left_out: bool,
    /// Why a job's `output` expression has no value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<RunError>,
    /// Once it has ended: its rows, or a job's output if that is a list of objects.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub links: Option<RowLinks>,
    /// In order, from `offset`. A job has them only if they are asked for.
    pub calls: Vec<BatchCall>,
    /// The outputs of the calls from here on did not fit. Read the batch again with this `offset`.
    pub next_offset: Option<usize>,
    pub hints: Vec<Hint>,
}

pub fn check_ended(batch_id: &str, status: RunStatus) -> Result<(), ApiError> {
    if !status.is_open() {
        return Ok(());
    }
    let hint = Hint::new(HintCode::PollBatch, "Wait for the batch to end.").with("batch_id", batch_id);
    Err(ApiError::new(Code::RunStillOpen, "The batch has not ended yet.", hint))
}

/// They need no key, and open for as long as the credential that they were given to does.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RowLinks {
    pub csv: String,
    pub jsonl: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BatchCall {
    pub index: usize,
    /// In a job, the id of its step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// Its item's index in that step.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub item: Option<usize>,
    pub tool_id: String,
    /// Null for a call that has not become a run.
    pub run_id: Option<String>,
    pub status: CallStatus,
    pub charge_usd: Usd,
    /// It completed, and the provider found nothing.
    pub empty: bool,
    /// After `select`.
    pub output: Option<Box<RawValue>>,
    /// It has a result that is not in `output`, such as a large or binary one. Fetch that by `run_id`.
    pub output_left_out: bool,
    /// Without the provider's own words, which the run has.
    pub error: Option<RunError>,
}

/// Its run's status. Before it has a run it is `WAITING`, and `SKIPPED` if the batch ends first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum CallStatus {
    Waiting,
    Skipped,
    #[serde(untagged)]
    Run(RunStatus),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BatchQuery {
    /// Seconds to wait for it to end, up to 30.
    pub wait: Option<u32>,
    /// The first call to list.
    pub offset: Option<u32>,
    pub select: Option<Vec<String>>,
    pub include_calls: Option<bool>,
}

/// A batch without its calls.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BatchBrief {
    pub batch_id: String,
    pub status: RunStatus,
    pub mode: BatchMode,
    pub caller: Caller,
    /// How many calls it has or, for a job, has come to so far.
    pub size: usize,
    pub max_total_usd: Usd,
    /// As its total counts it: before refunds, and with calls on the account's own provider keys at their list price.
    pub spent_usd: Usd,
    pub created_at: Millis,
    pub completed_at: Option<Millis>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BatchPage {
    pub batches: Vec<BatchBrief>,
    pub next_cursor: Option<String>,
}
