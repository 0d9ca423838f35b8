//! A job: a batch whose calls are worked out step by step, from its data and from earlier results.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{RunError, Usd, text::provider_of};

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// What expressions call its value: letters, digits and `_`.
    pub id: String,
    /// In place of a call: an earlier run, whose result is free.
    pub run_id: Option<String>,
    pub tool_id: Option<String>,
    pub pricing_version: Option<String>,
    pub tool_version: Option<String>,
    /// What is the same for every call. Nothing in it is read as an expression.
    pub input: Option<Value>,
    /// From a JSON Pointer in the input to the JMESPath expression that gives its value.
    pub bind: Option<BTreeMap<String, String>>,
    /// For each call.
    pub max_cost_usd: Option<Usd>,
    pub session_id: Option<String>,
    pub select: Option<Vec<String>>,
    pub connection: Option<String>,
    pub max_age_s: Option<u32>,
    /// An expression that gives a list. The call is made for each `item` of it.
    pub for_each: Option<String>,
    /// An expression. If it is false, null or empty, the step or the item is skipped.
    pub when: Option<String>,
    /// Follows the tool's pagination for up to this many pages.
    pub pages: Option<u32>,
    /// Tried in order for each item that fails or is empty.
    pub fallbacks: Option<Vec<StepCall>>,
}

/// One with neither `input` nor `bind` has those of its step.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StepCall {
    pub tool_id: Option<String>,
    pub pricing_version: Option<String>,
    pub tool_version: Option<String>,
    pub input: Option<Value>,
    pub bind: Option<BTreeMap<String, String>>,
    pub max_cost_usd: Option<Usd>,
    pub session_id: Option<String>,
    pub select: Option<Vec<String>>,
    pub connection: Option<String>,
    pub max_age_s: Option<u32>,
}

impl Step {
    /// Its own, and then its fallbacks.
    pub fn calls(&self) -> Vec<StepCall> {
        let step = self.clone();
        let own = StepCall {
            tool_id: step.tool_id,
            pricing_version: step.pricing_version,
            tool_version: step.tool_version,
            input: step.input,
            bind: step.bind,
            max_cost_usd: step.max_cost_usd,
            session_id: step.session_id,
            select: step.select,
            connection: step.connection,
            max_age_s: step.max_age_s,
        };
        let mut calls = vec![own];
        for mut fallback in self.fallbacks.iter().flatten().cloned() {
            if fallback.input.is_none() && fallback.bind.is_none() {
                fallback.input.clone_from(&self.input);
                fallback.bind.clone_from(&self.bind);
            }
            // A step's cap and session hold whichever tool does its work.
            fallback.max_cost_usd = fallback.max_cost_usd.or(self.max_cost_usd);
            fallback.session_id = fallback.session_id.or_else(|| self.session_id.clone());
            fallback.max_age_s = fallback.max_age_s.or(self.max_age_s);
            if fallback.tool_id.as_deref().map(provider_of) == self.tool_id.as_deref().map(provider_of) {
                fallback.connection = fallback.connection.or_else(|| self.connection.clone());
            }
            calls.push(fallback);
        }
        calls
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum StepStatus {
    Waiting,
    Running,
    /// With `for_each`, some of its items may have failed.
    Completed,
    Failed,
    /// By `when`, because a step that it reads has failed, or because the job ended first.
    Skipped,
    /// The job ended while it ran.
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepSummary {
    pub id: String,
    pub status: StepStatus,
    /// How many of its calls have each status. An item that `when` skips counts as one.
    pub counts: BTreeMap<String, usize>,
    /// Of the calls that completed, those that found nothing.
    pub empty: usize,
    /// The calls that an earlier run stood for, for free.
    pub reused: usize,
    /// Less refunds.
    pub charge_usd: Usd,
    /// Of a step with one result.
    pub run_id: Option<String>,
    /// Why it failed or, for its items that did, the first error of each code.
    pub errors: Vec<RunError>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct JobQuote {
    /// The most that the job could cost with no total. Null if the number of a step's items has no bound yet.
    pub maximum_usd: Option<Usd>,
    pub steps: Vec<StepQuote>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StepQuote {
    pub id: String,
    /// Null for a step that brings in an earlier run.
    pub pricing_version: Option<String>,
    pub items_max: Option<usize>,
    /// With every page and fallback.
    pub maximum_per_item_usd: Usd,
    pub maximum_usd: Option<Usd>,
}
