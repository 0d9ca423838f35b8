//! A tool's contract: what describe answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, value::RawValue};

use crate::{Exact, Millis, Usd, connection::ToolConnection, health::Health};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DescribeRequest {
    pub tool_id: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Contract {
    /// Always `tool`.
    pub object: String,
    pub tool_id: String,
    pub tool_version: String,
    pub title: String,
    pub description: String,
    pub provider: Provider,
    /// The job that it does. Tools that share one are alternatives.
    pub capability: Option<String>,
    pub category_ids: Vec<String>,
    pub group_ids: Vec<String>,
    pub tags: Vec<String>,
    pub use_cases: Vec<String>,
    /// It can help with almost any question, and is offered when nothing specific fits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub general: bool,
    /// JSON Schema for `input`.
    pub input_schema: Box<RawValue>,
    pub examples: Vec<Example>,
    pub output: Output,
    pub execution: Execution,
    pub effects: Effects,
    pub access: Access,
    /// It runs only on a person's own account at the provider, or on one that is shared.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_connection: bool,
    /// What it needs of that connection.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// With a credential: which of its connections a call would use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ToolConnection>,
    pub sandbox: bool,
    pub limits: Option<Map<String, Value>>,
    pub pagination: Option<Map<String, Value>>,
    pub executable: bool,
    /// Why it cannot run, and what would change that.
    pub not_executable_reason: Option<String>,
    pub pricing: Pricing,
    pub health: Health,
    /// A typical call's price, times its runs in the last seven days, over those that completed. With no runs, the price.
    #[serde(default)]
    pub cost_per_success_usd: Option<Usd>,
    /// The cheapest for each success first.
    pub alternatives: Vec<Alternative>,
}

/// What stands between one credential and one tool, budgets aside.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ToolAccess {
    /// Null if it can run it.
    pub cannot_run_reason: Option<String>,
    /// It could run it, if the account stored a provider key of its own.
    pub own_key_would_help: bool,
    /// Which of the credential's connections a call would use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<ToolConnection>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Provider {
    pub id: String,
    pub name: String,
    pub homepage: Option<String>,
    pub docs_url: Option<String>,
    /// The credit that the provider asks for wherever its data is shown.
    pub attribution: Option<String>,
    /// The public list that it was imported from. Its words are then the seller's own, and nobody has checked them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed_in: Option<String>,
    pub eligibility: Eligibility,
}

/// On what terms a provider may be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Eligibility {
    /// It needs no key of the provider's.
    InternalValidation,
    /// It runs on a key that the operator or the account brings.
    Byok,
    /// It cannot run without an agreement with the provider.
    PartnerRequired,
    /// Its terms forbid use through a gateway.
    Prohibited,
}

impl Eligibility {
    /// Why its tools cannot run, if they cannot.
    pub fn bar(self) -> Option<&'static str> {
        match self {
            Self::InternalValidation | Self::Byok => None,
            Self::PartnerRequired => Some("Its provider requires a partner agreement."),
            Self::Prohibited => Some("Its provider's terms prohibit this use."),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub title: String,
    pub input: Value,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub description: Option<String>,
    /// JSON Schema for the reply. It informs; replies are not checked against it.
    pub schema: Option<Box<RawValue>>,
    /// Files that a JSON reply holds in base64. MCP hosts get them as images, audio or links.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub media: Vec<Media>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Media {
    /// A JSON Pointer, in which `*` is every item.
    pub at: String,
    /// Such as `image/png`.
    pub content_type: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Execution {
    pub mode: Mode,
    pub stoppable: bool,
    pub max_duration_ms: u32,
    /// It may outlast invoke's longest wait.
    pub long_running: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Sync,
    Async,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effects {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Any account may run it on the operator's provider key.
    Shared,
    /// It needs the operator's grant, or the account's own provider key.
    Granted,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Alternative {
    pub tool_id: String,
    pub title: String,
    pub provider: String,
    #[serde(default)]
    pub cost_per_success_usd: Option<Usd>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pricing {
    /// Send it to invoke. Null while the price is pending.
    pub pricing_version: Option<String>,
    pub basis: Basis,
    pub unit: String,
    pub price_multiplier: Option<Exact>,
    pub multiplier_label: Option<String>,
    /// No input can cost anything.
    pub free: bool,
    /// The ceiling over all inputs. Null when there is none, or the price is pending.
    pub max_per_call_usd: Option<Usd>,
    pub summary: String,
    pub status: PriceStatus,
    pub effective_from: Millis,
    pub effective_to: Option<Millis>,
    pub public_price: PublicPrice,
    pub usage_unit: String,
    pub maximum_rule: String,
    pub promotion: Option<PromotionInfo>,
    /// What each way of ending costs.
    pub rules: std::collections::BTreeMap<String, String>,
    pub invoke_requires: Vec<String>,
    pub unit_price_usd: Option<Usd>,
    pub meters: Vec<MeterInfo>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_sample: Option<ImageSample>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_offer: Option<ImageOffer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_pricing: Option<ImagePricing>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub video_pricing: Option<VideoPricing>,
    /// Where the first meter's usage is read.
    pub usage_evidence: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Units,
    UpstreamUsd,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PriceStatus {
    Confirmed,
    Pending,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PublicPrice {
    pub summary: Option<String>,
    pub source_url: Option<String>,
    pub retrieved_at: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MeterInfo {
    pub unit: String,
    pub summary: String,
    pub unit_price_usd: Option<Usd>,
    pub usage_evidence: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PromotionInfo {
    pub promotion_id: String,
    /// Of the base price or, where the operator hides that, of the usual price.
    pub price_multiplier: Exact,
    pub ends_at: Option<Millis>,
    pub note: Option<String>,
    pub per_account_daily_calls: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImageSample {
    pub width: u32,
    pub height: u32,
    pub usage: Exact,
    pub usd: Usd,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImageOffer {
    pub percent_off: u8,
    pub min_delivered_pixels: u64,
    pub ends_at: Millis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample_usd: Option<Usd>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImagePricing {
    pub rates: Vec<ImageRate>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ImageRate {
    pub label: String,
    pub usd_per_image: Usd,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct VideoPricing {
    pub unit: VideoUnit,
    pub sample_seconds: u32,
    pub sample_usd: Usd,
    pub rates: Vec<VideoRate>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference_billing: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum VideoUnit {
    Clip,
    Second,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct VideoRate {
    pub label: String,
    pub usd_per_second: Usd,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usd_per_clip: Option<Usd>,
}
