//! Runs as the operator looks for them, across accounts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Millis, Usd,
    run::{Run, RunStatus},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FoundRun {
    pub account_id: String,
    pub run: Run,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndedRunQuery {
    /// `COMPLETED`, `FAILED`, `TIMED_OUT` or `STOPPED`.
    #[serde(default)]
    pub status: Vec<RunStatus>,
    pub tool_id: Option<String>,
    /// Those that ended at or after this time.
    pub from: Option<Millis>,
    /// Those that ended before this time.
    pub to: Option<Millis>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EndedRun {
    pub run_id: String,
    pub account_id: String,
    pub tool_id: String,
    pub status: RunStatus,
    pub completed_at: Millis,
    pub latency_ms: u32,
    /// Before any refund.
    pub charge_usd: Usd,
    pub error_code: Option<String>,
}

/// Of the last seven days, the last to end first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct EndedRunPage {
    pub runs: Vec<EndedRun>,
    pub next_cursor: Option<String>,
}
