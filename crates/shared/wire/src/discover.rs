//! `GET /v1/discover`, and `GET /v1/search`, which is the same search with pages. Their names are in camel case.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{
    ApiError, Code, Hint,
    contract::{Eligibility, Mode},
    find::Match,
    health::HealthStatus,
    json,
    run::KeyOwner,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SearchMode {
    #[default]
    Auto,
    Task,
    Capability,
    Category,
    Provider,
    Endpoint,
    InputSchema,
    OutputSchema,
    Schema,
    Hybrid,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RankBy {
    Relevance,
    Price,
    Reliability,
    Community,
    Balanced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Prefer {
    Cheapest,
    Reliable,
    Fastest,
    Balanced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    Title,
    Full,
}

/// A number as it was written, in JSON or in a query string.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct NumberText(#[serde(deserialize_with = "number_text")] pub String);

fn number_text<'de, D: serde::Deserializer<'de>>(source: D) -> Result<String, D::Error> {
    Value::deserialize(source).map(|value| value.as_str().map_or_else(|| value.to_string(), String::from))
}

/// Serde cannot both flatten one struct into another and refuse unknown fields.
macro_rules! with_search_arguments {
    ($name:ident { $($own:tt)* }) => {
        #[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct $name {
            pub mode: Option<SearchMode>,
            /// An alias of `prefer`.
            pub ranking: Option<RankBy>,
            /// Orders the tools that do one job.
            pub prefer: Option<Prefer>,
            pub query: Option<String>,
            /// A job, such as `web.search`.
            pub capability: Option<String>,
            pub category: Option<String>,
            pub task_description: Option<String>,
            /// An id or a name.
            pub provider: Option<String>,
            /// A tool id.
            pub endpoint_id: Option<String>,
            /// In US dollars.
            #[schemars(with = "Option<f64>")]
            pub max_price: Option<NumberText>,
            pub allowed_providers: Option<Vec<String>>,
            pub blocked_providers: Option<Vec<String>>,
            pub eligibilities: Option<Vec<Eligibility>>,
            pub execution_modes: Option<Vec<Mode>>,
            /// From 0 to 1.
            pub minimum_score: Option<f32>,
            pub detail: Option<Detail>,
            /// Also list tools that cannot run now.
            pub include_unavailable: Option<bool>,
            $($own)*
        }
    };
}

with_search_arguments!(DiscoverQuery {
    /// 1 to 5, which is the default.
    pub result_limit: Option<u32>,
});

with_search_arguments!(SearchQuery {
    /// 1 to 200; the default is 20.
    #[serde(alias = "limit")]
    pub result_limit: Option<u32>,
    /// An earlier page's `meta.nextCursor`.
    pub cursor: Option<String>,
});

impl DiscoverQuery {
    pub fn into_search(self) -> Result<SearchQuery, ApiError> {
        // JSON would turn NaN into null, which passes.
        crate::find::check_score("minimumScore", self.minimum_score)?;
        let most = crate::limits::DISCOVER_LIMIT_MAX;
        let result_limit = Some(crate::error::count_within("resultLimit", self.result_limit, most, most)?);
        Ok(SearchQuery { result_limit, ..json::decode(&json::value(&self))? })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Discovery {
    pub candidates: Vec<Endpoint>,
    pub meta: DiscoveryMeta,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiscoveryMeta {
    pub requested_mode: SearchMode,
    pub resolved_mode: SearchMode,
    /// The order used: one of the values of `ranking`, or `fastest`.
    pub ranking: String,
    pub result_count: usize,
    /// Over every page.
    pub total_count: usize,
    pub next_cursor: Option<String>,
    pub warnings: Vec<String>,
}

/// The fields from `eligibility` on are left out at `detail=title`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    pub rank: usize,
    /// The tool id.
    pub endpoint_id: String,
    /// Its name.
    pub provider: String,
    pub name: String,
    pub capability: Option<String>,
    pub category: Option<String>,
    /// The ceiling for the first example, in US dollars. Null while the price is pending.
    pub estimated_price: Option<serde_json::Number>,
    /// `perCall`, `perResult`, `perUnit` or `reportedCost`.
    pub price_basis: String,
    /// The price divided by the success rate. Null when either is unknown, or no run succeeded.
    pub cost_per_success_usd: Option<serde_json::Number>,
    #[serde(rename = "async")]
    pub is_async: bool,
    pub works: Works,
    /// The tool's name at its provider.
    pub source_capability: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eligibility: Option<Eligibility>,
    /// Whose provider key a run uses, unless the account has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential: Option<KeyOwner>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reliability: Option<Reliability>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(rename = "match", skip_serializing_if = "Option::is_none")]
    pub matched: Option<Matched>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranking: Option<Components>,
    /// From 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Works {
    pub rate: Option<f64>,
    pub runs: u64,
    pub p50_ms: Option<u32>,
    /// Under 5 runs.
    pub thin: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reliability {
    pub status: HealthStatus,
    pub success_rate: Option<f64>,
    pub p95_ms: Option<u32>,
    /// Runs in the last seven days.
    pub community: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Matched {
    pub mode: SearchMode,
    pub quality: Match,
    pub words: Vec<String>,
}

/// Each is from 0 to 1. Null means unknown, which is not zero.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Components {
    pub relevance: f32,
    pub evidence: Option<f32>,
    pub availability: f32,
    pub price: Option<f32>,
    pub freshness: Option<f32>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct DiscoveryRefusal {
    pub error: DiscoveryError,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DiscoveryError {
    /// `validation_error`, or one of the gateway's codes in lower case.
    pub code: String,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accepted_arguments: Option<Value>,
    pub hints: Vec<Hint>,
    pub details: Map<String, Value>,
}

impl From<ApiError> for DiscoveryRefusal {
    fn from(ApiError { code, mut message, hints, details }: ApiError) -> Self {
        if let (Some(Value::Array(values)), Some(Value::String(field))) =
            (details.get("accepted_values"), details.get("field"))
        {
            let options: Vec<String> = values.iter().map(json::text).collect();
            message = format!("Invalid option: expected one of {} at {field}", options.join("|"));
        }
        let code =
            if code == Code::InvalidRequest { "validation_error".to_owned() } else { json::name(&code).to_lowercase() };
        let accepted_arguments = details.get("accepted_fields").cloned();
        Self { error: DiscoveryError { code, message, accepted_arguments, hints, details: *details } }
    }
}
