//! Searching and browsing the catalog.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Exact, Hint, Usd,
    connection::ToolConnection,
    contract::{Contract, Effects, Pricing},
    health::HealthBrief,
    limits::QUERY_CHARS_MAX,
};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRequest {
    /// The task, in up to 500 characters.
    pub query: String,
    /// 1 to 50; the default is 5.
    pub limit: Option<u32>,
    pub provider: Option<String>,
    /// Any of these.
    pub category_ids: Option<Vec<String>>,
    /// Any of these.
    pub group_ids: Option<Vec<String>>,
    /// All of these.
    pub tags: Option<Vec<String>>,
    /// Also list tools that are in an outage.
    pub include_unavailable: Option<bool>,
    /// Add each candidate's full contract.
    pub include_contract: Option<bool>,
}

pub fn check_query(field: &str, query: &str) -> Result<(), ApiError> {
    if query.trim().is_empty() {
        return Err(ApiError::invalid(field, "is required"));
    }
    if query.chars().nth(QUERY_CHARS_MAX).is_some() {
        return Err(ApiError::invalid(field, format!("must be 1 to {QUERY_CHARS_MAX} characters")));
    }
    Ok(())
}

pub fn check_score(field: &str, score: Option<f32>) -> Result<f32, ApiError> {
    let score = score.unwrap_or(0.0);
    if (0.0..=1.0).contains(&score) { Ok(score) } else { Err(ApiError::invalid(field, "must be 0 to 1")) }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FindResponse {
    /// Always `find_result`.
    pub object: String,
    #[serde(rename = "match")]
    pub quality: Match,
    /// That the first candidate is the right tool.
    pub confidence: Confidence,
    pub candidates: Vec<Candidate>,
    pub hints: Vec<Hint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Match {
    /// The first candidate matches every meaningful word.
    Exact,
    Partial,
    /// Nothing is related.
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// It is right about nine times in ten.
    High,
    /// Compare the first few candidates.
    Medium,
    /// It is a guess.
    Low,
}

/// A tool as find and the catalog list it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Candidate {
    pub tool_id: String,
    pub title: String,
    /// Shortened.
    pub description: String,
    pub provider: String,
    pub category_ids: Vec<String>,
    pub group_ids: Vec<String>,
    /// From 0 to 1. Absent when browsing.
    pub score: Option<f32>,
    /// The words of the query that the tool has. Absent when browsing.
    pub matched_words: Option<Vec<String>>,
    /// It can help with almost any question, and is offered when nothing specific fits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub general: bool,
    pub required_inputs: Vec<String>,
    pub effects: Effects,
    pub executable: bool,
    /// In the catalog: why it is not `executable`.
    pub not_executable_reason: Option<String>,
    /// With a credential: whether that credential can run it, budgets aside.
    pub can_run: Option<bool>,
    pub cannot_run_reason: Option<String>,
    /// It runs only on a person's own account at the provider, or on one that is shared.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_connection: bool,
    /// With a credential: which of its connections a call would use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ToolConnection>,
    pub price: PriceBrief,
    pub health: HealthBrief,
    /// Beside `alternatives`. See the contract's.
    pub cost_per_success_usd: Option<Usd>,
    /// On a find's first three candidates: up to three other tools for the same job, the cheapest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<AlternativeBrief>,
    pub contract: Option<Box<Contract>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AlternativeBrief {
    pub tool_id: String,
    pub cost_per_success_usd: Usd,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PriceBrief {
    pub summary: String,
    pub price_multiplier: Option<Exact>,
    pub free: bool,
    pub max_per_call_usd: Option<Usd>,
    pub pricing_version: Option<String>,
}

impl Pricing {
    pub fn brief(&self) -> PriceBrief {
        let Self { summary, price_multiplier, free, max_per_call_usd, pricing_version, .. } = self;
        PriceBrief {
            summary: summary.clone(),
            price_multiplier: price_multiplier.clone(),
            free: *free,
            max_per_call_usd: *max_per_call_usd,
            pricing_version: pricing_version.clone(),
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CatalogQuery {
    pub provider: Option<String>,
    pub category_ids: Option<Vec<String>>,
    pub group_ids: Option<Vec<String>>,
    pub tags: Option<Vec<String>>,
    /// 1 to 5,000, which is the default.
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CatalogPage {
    pub tools: Vec<Candidate>,
    pub groups: Vec<Topic>,
    pub categories: Vec<Topic>,
    pub next_cursor: Option<String>,
}

/// A group or a category.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Topic {
    pub id: String,
    pub name: String,
    pub aliases: Vec<String>,
    /// A category's groups. A group has none.
    pub parent_ids: Vec<String>,
    /// Over every page, with the filters applied.
    pub tool_count: usize,
}
