//! A job as its account is asked to accept it.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    limits::{JOB_CALLS_MAX, JOB_INPUT_BYTES_MAX, JOB_VALUE_BYTES_MAX, JOB_WORK_STEPS_MAX},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewJob {
    pub steps: Vec<NewStep>,
    /// The account only stores these two.
    pub plan: Box<RawValue>,
    pub data: Box<RawValue>,
    pub resume: Option<String>,
    pub used: JobUse,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewStep {
    pub id: String,
    /// The steps that it reads.
    pub after: Vec<usize>,
    pub run_id: Option<String>,
    pub tools: Vec<ToolUse>,
}

/// What the caller must be allowed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolUse {
    pub terms_id: String,
    pub session_id: Option<String>,
    pub connection: Option<String>,
    pub lacks_operator_key: bool,
}

/// How much of each limit a job has taken. It is stored.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct JobUse {
    pub calls: usize,
    pub input_bytes: usize,
    pub value_bytes: usize,
    pub work_steps: usize,
}

fn over_limit(max: usize, what: &str, advice: &str) -> ApiError {
    let message = format!("The job is over its limit of {max} {what}.");
    ApiError::new(Code::LimitReached, message, Hint::new(HintCode::FixRequest, advice))
}

impl JobUse {
    pub fn too_many_value_bytes() -> ApiError {
        let what = "bytes of memory for its data and for what its expressions read of results";
        over_limit(
            JOB_VALUE_BYTES_MAX,
            what,
            "Have `output` and the other expressions name only the members that they need.",
        )
    }

    pub fn plus(self, more: Self) -> Result<Self, ApiError> {
        let within = |own: usize, more: usize, max: usize| own.checked_add(more).filter(|sum| *sum <= max);
        let add = |own: usize, more: usize, max: usize, what: &str| {
            within(own, more, max).ok_or_else(|| over_limit(max, what, "Split its data among several jobs."))
        };
        Ok(Self {
            calls: add(self.calls, more.calls, JOB_CALLS_MAX, "calls, with fallbacks")?,
            input_bytes: add(self.input_bytes, more.input_bytes, JOB_INPUT_BYTES_MAX, "bytes of inputs")?,
            value_bytes: within(self.value_bytes, more.value_bytes, JOB_VALUE_BYTES_MAX)
                .ok_or_else(Self::too_many_value_bytes)?,
            work_steps: add(self.work_steps, more.work_steps, JOB_WORK_STEPS_MAX, "steps to evaluate and check")?,
        })
    }
}
