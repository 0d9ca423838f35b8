//! Calls that the account's owner must allow before they run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Millis, Usd, connection::ConnectionUse, contract::Effects, run::Caller};

/// Which of a key's or app's calls need approval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApprovalRule {
    /// Calls of a tool that changes something.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub writes: bool,
    /// Calls that may cost more than this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above_usd: Option<Usd>,
}

impl ApprovalRule {
    /// `None` if it asks for nothing.
    pub fn unless_empty(self) -> Option<Self> {
        if self == Self::default() { None } else { Some(self) }
    }

    /// Asks for whatever either rule does.
    pub fn with(self, other: Self) -> Self {
        let above_usd = self.above_usd.into_iter().chain(other.above_usd).min();
        Self { writes: self.writes || other.writes, above_usd }
    }

    pub fn applies_to(self, effects: Effects, most: Usd) -> bool {
        let is_write = effects != Effects::Read;
        (self.writes && is_write) || self.above_usd.is_some_and(|mark| most > mark)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalStatus {
    Pending,
    Approved,
    Denied,
    /// Its one run has been made.
    Used,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Approval {
    pub approval_id: String,
    pub status: ApprovalStatus,
    pub tool_id: String,
    pub effects: Effects,
    /// Null once it is used, as the run has it.
    pub input: Option<Box<RawValue>>,
    /// The most that the call can cost.
    pub maximum_usd: Usd,
    pub caller: Caller,
    pub app_id: Option<String>,
    pub session_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ConnectionUse>,
    /// The message of the rule that asked for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule_message: Option<String>,
    pub created_at: Millis,
    /// A day after it was asked for or decided.
    pub expires_at: Millis,
    /// The owner's words for the agent.
    pub reason: Option<String>,
    /// The run that used it.
    pub run_id: Option<String>,
}

/// Those that are pending, newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalPage {
    pub approvals: Vec<Approval>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Approve,
    Deny,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub decision: Verdict,
    /// The agent sees it. Up to 1,000 characters.
    pub reason: Option<String>,
}
