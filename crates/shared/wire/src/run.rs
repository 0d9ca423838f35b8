//! The receipt for one invocation.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::{ApiError, Code, Exact, Hint, Millis, Usd, connection::ConnectionUse, json};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// Always `run`.
    pub object: String,
    pub run_id: String,
    pub status: RunStatus,
    pub tool_id: String,
    pub tool_version: String,
    pub provider: String,
    /// As submitted. Null once it has expired or been erased.
    pub input: Option<Box<RawValue>>,
    pub session_id: Option<String>,
    pub idempotency_key: String,
    pub caller: Caller,
    pub channel: Channel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ConnectionUse>,
    /// The W3C header that the call came with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    pub created_at: Millis,
    pub started_at: Option<Millis>,
    pub completed_at: Option<Millis>,
    pub latency_ms: Option<i64>,
    /// The idempotency key named an existing run, or `max_age_s` found one.
    pub replayed: bool,
    pub stoppable: bool,
    pub provider_response: ProviderResponse,
    pub error: Option<RunError>,
    pub billing: Billing,
    pub result: RunResult,
    pub next_cursor: Option<String>,
    pub hints: Vec<Hint>,
    /// The provider's reply, byte for byte but for credentials, and with text in UTF-8.
    pub output: Option<Box<RawValue>>,
    /// Over MCP, in place of a large `output`: its outline and first part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_preview: Option<ResultPart>,
}

impl Run {
    /// The status of the invoke that answers with this run.
    pub fn http_status(&self) -> u16 {
        let blocked_by = self.error.as_ref().and_then(|error| Code::deserialize(Value::from(error.code.as_str())).ok());
        match self.status {
            RunStatus::Blocked => blocked_by.map_or(409, Code::http_status),
            status if status.is_open() => 202,
            _ => 200,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum RunStatus {
    Ready,
    Running,
    Stopping,
    Completed,
    Failed,
    Blocked,
    Stopped,
    TimedOut,
}

impl RunStatus {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Ready | Self::Running | Self::Stopping)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Caller {
    #[serde(rename = "type")]
    pub kind: CallerKind,
    pub name: String,
    pub key_id: String,
    /// Whose key, app or sign-in it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub person_id: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CallerKind {
    #[default]
    ApiKey,
    Oauth,
    Session,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Channel {
    Http,
    Cli,
    Mcp,
    Web,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderResponse {
    pub http_status: Option<u16>,
    pub outcome: Outcome,
    /// An async task's status, in the provider's words.
    pub status: Option<String>,
    pub request_id: Option<String>,
    pub task_id: Option<String>,
    /// Those of the reply's headers that a caller may need, such as `location`, by name in lower case.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Success,
    Empty,
    ProviderError,
    #[default]
    Pending,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunError {
    pub code: String,
    pub message: String,
    pub origin: Origin,
    pub retryable: Option<bool>,
    /// The provider's error, as `body` and `truncated`. One that is not JSON has its `content_type` too.
    pub details: Option<Map<String, Value>>,
    /// The run's hints, so that `.error.hints` reads a blocked run and a refusal alike.
    #[serde(default)]
    pub hints: Vec<Hint>,
}

impl RunError {
    pub fn new(code: &str, message: impl Into<String>, origin: Origin, retryable: bool) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            origin,
            retryable: Some(retryable),
            details: None,
            hints: Vec::new(),
        }
    }

    /// Why a call was not let through.
    pub fn blocked(code: Code, message: impl Into<String>, hint: Hint) -> Self {
        Self::from(ApiError::new(code, message, hint))
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == json::name(&code)
    }
}

impl From<ApiError> for RunError {
    fn from(refusal: ApiError) -> Self {
        Self { hints: refusal.hints, ..Self::new(&json::name(&refusal.code), refusal.message, Origin::Client, false) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Provider,
    Platform,
    Client,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Billing {
    pub status: BillingStatus,
    /// Why the charge is what it is. It is `charged` while the run is open.
    pub reason: BillingReason,
    /// Always `USD`.
    pub currency: String,
    pub pricing_version: String,
    pub price_multiplier: Option<Exact>,
    pub promotion_id: Option<String>,
    pub max_cost_usd: Usd,
    pub reserved_usd: Usd,
    /// The price of the usage before the multiplier and the cap.
    pub base_charge_usd: Option<Usd>,
    pub customer_charge_usd: Usd,
    pub customer_refund_usd: Usd,
    pub net_charge_usd: Usd,
    pub charge_is_new: bool,
    /// The first meter.
    pub usage: Option<Usage>,
    pub meters: Vec<Usage>,
    /// Whose provider key ran.
    pub credential: KeyOwner,
    /// What the operator's wallet sent to an x402 seller.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub payment: Option<PaymentInfo>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PaymentInfo {
    pub status: PaymentStatus,
    pub network: String,
    pub asset: String,
    pub payer: String,
    pub pay_to: String,
    pub amount_usd: Usd,
    pub nonce: String,
    /// The seller cannot collect it after this.
    pub expires_at: Millis,
    pub transaction: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PaymentStatus {
    /// It has left, and counts as spent.
    Pending,
    Settled,
    /// The chain shows that it expired unused.
    Unspent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyOwner {
    /// The provider takes no key.
    None,
    Operator,
    Account,
    /// The caller's own connection.
    Person,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BillingStatus {
    None,
    Reserved,
    Settled,
    RefundedPartial,
    RefundedFull,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BillingReason {
    Charged,
    ChargedCapped,
    FreePromotion,
    ZeroBase,
    WaivedProviderError,
    WaivedPlatformError,
    WaivedEmptyResult,
    WaivedStopped,
    WaivedTimeout,
    WaivedUnknownCost,
    BlockedBeforeExecution,
}

impl BillingReason {
    pub fn is_waiver(self) -> bool {
        !matches!(self, Self::Charged | Self::ChargedCapped | Self::FreePromotion | Self::ZeroBase)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    pub unit: String,
    pub quantity: Option<Exact>,
    pub status: UsageStatus,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UsageStatus {
    Known,
    None,
    Unknown,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RunResult {
    pub available: bool,
    /// A stored result has expired or been erased.
    pub expired: bool,
    pub bytes: Option<usize>,
    pub content_type: Option<String>,
    pub expires_at: Option<Millis>,
    /// Fetching it is free and never runs the tool again.
    pub url: Option<String>,
    /// Opens the result with no key, until it expires or is erased. Lists of runs do not have it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<String>,
    /// Whether `output` holds the result.
    pub inline: bool,
    /// The provider's stream had not ended when the run's time or room ran out. This is what had come by then.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cut_short: bool,
}

/// The result itself if it is binary, or the files that a JSON result holds in base64.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResultFiles {
    pub files: Vec<ResultFile>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResultFile {
    pub content_type: String,
    /// It opens with no key, like the result's own.
    pub link: String,
    pub bytes: usize,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RunFilter {
    #[serde(default)]
    pub status: Vec<RunStatus>,
    pub tool_id: Option<String>,
    pub session_id: Option<String>,
    pub idempotency_key: Option<String>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first, without outputs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RunPage {
    pub runs: Vec<Run>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaitQuery {
    /// Seconds to wait for it to end, up to 30.
    pub wait: Option<u32>,
}

/// With none of these, the whole result is sent as the provider gave it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PartQuery {
    /// A JSON Pointer into the result.
    pub pointer: Option<String>,
    /// The first item of a list, member of an object or character of a string to return.
    pub offset: Option<u32>,
    /// How many of them.
    pub limit: Option<u32>,
    /// Return only as many of them as fit in this many bytes, from 256 up, with an outline if that is not all.
    pub max_bytes: Option<u32>,
    /// Keep only these JSON Pointers, in which `*` is every item, such as `/results/*/url`.
    pub select: Option<Vec<String>>,
    /// Words to look for. The best passages come back, up to `limit`.
    pub search: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ResultPart {
    pub pointer: String,
    pub value: Box<RawValue>,
    pub offset: usize,
    /// How many items, members or characters there are in all. Null for other values.
    pub total: Option<usize>,
    pub next_offset: Option<usize>,
    /// When `max_bytes` cut a list or object short: the places inside it, with the first item standing for a list.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outline: Option<Vec<Place>>,
    /// When a large item or member left most of `max_bytes` unused: the start of its text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_text: Option<String>,
    /// For a search, in place of `value`: the best first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub passages: Option<Vec<Passage>>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Passage {
    pub pointer: String,
    /// In characters, as `offset` takes it.
    pub offset: usize,
    pub text: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub pointer: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub bytes: usize,
    /// Items or members.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub count: Option<usize>,
}
