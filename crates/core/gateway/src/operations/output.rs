//! What an operation gives. HTTP and MCP each encode it once.

use serde::Serialize;
use serde_json::value::RawValue;
use toolbooth_catalog::FindResult;
use toolbooth_platform::Body;
use toolbooth_wire::{
    ApiError,
    account::{UsageQuery, UsageReport},
    batch::Batch,
    discover::DiscoveryRefusal,
    error::Refusal,
    json,
    retrieve::RetrievalRefusal,
    routes::Operation,
    run::{ResultPart, Run, RunPage},
    statement::{Statement, StatementFormat},
};

pub enum Output {
    /// What reads the same by every way in. The catalog or an account may have written it, and it is not parsed here.
    Json(String),
    /// The same, with a `Set-Cookie`.
    WithCookie(String, String),
    Found(FindResult),
    Run(Box<Run>),
    Runs(RunPage),
    Part(ResultPart),
    Batch(Box<Batch>),
    Usage(Box<UsageReport>, UsageQuery),
    Statement(Box<Statement>, StatementFormat),
    Download {
        name: String,
        content_type: String,
        body: Body,
    },
}

impl Output {
    pub fn of(value: &impl Serialize) -> Self {
        Self::Json(json::text(value))
    }

    /// An object's answer, as it wrote it.
    pub fn relayed(body: Box<RawValue>) -> Self {
        Self::Json(Box::<str>::from(body).into())
    }
}

/// The two compatible search APIs each have their own envelope for errors.
pub fn refusal_as_json(operation: Operation, error: ApiError) -> String {
    match operation {
        Operation::Discover | Operation::SearchCatalog => json::text(&DiscoveryRefusal::from(error)),
        Operation::RetrieveTools => json::text(&RetrievalRefusal::from(error)),
        _ => json::text(&Refusal { error }),
    }
}
