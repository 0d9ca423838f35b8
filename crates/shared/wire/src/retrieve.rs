//! `POST /v1/retrieve_tools`, which has an envelope of its own.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{ApiError, Code, Millis};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetrieveRequest {
    /// The task, in up to 500 characters.
    pub query: String,
    /// 1 to 50; the default is 5.
    pub top_k: Option<u32>,
    pub filter: Option<RetrieveFilter>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RetrieveFilter {
    /// A provider id.
    pub server: Option<String>,
    pub category: Option<String>,
    /// From 0 to 1.
    pub min_score: Option<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Retrieval {
    pub success: bool,
    pub data: Retrieved,
    pub meta: RetrievalMeta,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Retrieved {
    pub tools: Vec<RetrievedTool>,
    pub query_time_ms: i64,
    pub total_tools_searched: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetrievedTool {
    /// The tool id.
    pub name: String,
    /// The provider id.
    pub server: String,
    pub score: f32,
    pub description: String,
    pub category: Option<String>,
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetrievalMeta {
    pub request_id: String,
    pub timestamp: Millis,
    /// The ranking came from the one-hour cache.
    pub cached: bool,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetrievalRefusal {
    pub success: bool,
    pub error: RetrievalError,
}

#[serde_with::skip_serializing_none]
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct RetrievalError {
    pub code: Code,
    pub message: String,
    pub details: Option<Map<String, Value>>,
    /// In seconds.
    pub retry_after: Option<u64>,
}

impl From<ApiError> for RetrievalRefusal {
    fn from(error: ApiError) -> Self {
        let retry_after = error.retry_after_ms().map(|ms| ms.div_ceil(1_000));
        let named =
            |(name, value): (String, Value)| (if name == "field" { "parameter".to_owned() } else { name }, value);
        let details: Map<String, Value> = error.details.into_iter().map(named).collect();
        let message = match error.code {
            Code::Unauthorized => "Invalid API key".to_owned(),
            Code::RateLimited => "Too many requests".to_owned(),
            _ if error.message == "`query` is required." => "Query is required".to_owned(),
            _ => error.message,
        };
        let details = if details.is_empty() { None } else { Some(details) };
        Self { success: false, error: RetrievalError { code: error.code, message, details, retry_after } }
    }
}
