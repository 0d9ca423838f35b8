//! Rules on which calls a key, an app, a member or an account may make.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::matches;

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Tool ids, in which `*` is any text. The default is every tool.
    pub tools: Option<Vec<String>>,
    /// A JSON Schema that the input must fit, with its defaults filled in. Without one, no call passes.
    pub input: Option<Value>,
    /// What happens to a call that does not pass. The default is `deny`.
    #[serde(default)]
    pub otherwise: Otherwise,
    /// The agent reads it. Up to 1,000 characters.
    pub message: Option<String>,
}

impl Rule {
    pub fn covers(&self, tool_id: &str) -> bool {
        self.tools.as_ref().is_none_or(|patterns| patterns.iter().any(|pattern| matches(pattern, tool_id)))
    }

    /// Whether no call of its tools can be made.
    pub fn is_ban(&self) -> bool {
        self.input.is_none() && self.otherwise == Otherwise::Deny
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Otherwise {
    #[default]
    Deny,
    /// The owner is asked.
    Approve,
}

/// They replace those that are there. An empty list lifts them all.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRules {
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RuleList {
    pub rules: Vec<Rule>,
    /// Where they may not do what was meant. They have been saved all the same.
    pub warnings: Vec<String>,
}
