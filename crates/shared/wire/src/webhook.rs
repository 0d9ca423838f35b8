//! An account's own webhooks, and what has been sent to them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum WebhookEvent {
    #[serde(rename = "approval.requested")]
    ApprovalRequested,
    #[serde(rename = "budget.nearly_spent")]
    BudgetNearlySpent,
    #[serde(rename = "balance.low")]
    BalanceLow,
    /// A call on its own, that was not blocked.
    #[serde(rename = "run.ended")]
    RunEnded,
    /// A batch or a job.
    #[serde(rename = "batch.ended")]
    BatchEnded,
    #[serde(rename = "connection.died")]
    ConnectionDied,
    /// It is sent only when it is asked for.
    #[serde(rename = "webhook.test")]
    Test,
}

impl WebhookEvent {
    /// Those that someone should act on.
    pub const USUAL: [Self; 4] =
        [Self::ApprovalRequested, Self::BudgetNearlySpent, Self::BalanceLow, Self::ConnectionDied];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookFormat {
    /// JSON that is signed as Standard Webhooks describes.
    #[default]
    Standard,
    /// A message for one of Slack's incoming webhooks.
    Slack,
}

impl WebhookFormat {
    pub fn for_address(url: &str) -> Self {
        if url.to_lowercase().starts_with("https://hooks.slack.com/") { Self::Slack } else { Self::Standard }
    }
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    /// A public HTTPS address.
    pub url: String,
    /// The default is `slack` for an address at hooks.slack.com, and otherwise `standard`.
    pub format: Option<WebhookFormat>,
    /// The default is all but `run.ended` and `batch.ended`.
    pub events: Option<Vec<WebhookEvent>>,
    /// What it is for. The default is the address's host.
    pub name: Option<String>,
}

/// Fields that are left out stay as they are.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookChange {
    pub events: Option<Vec<WebhookEvent>>,
    pub name: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WebhookInfo {
    pub webhook_id: String,
    pub name: String,
    /// Only the start of its address, since the rest can be a secret.
    pub origin: String,
    pub format: WebhookFormat,
    pub events: Vec<WebhookEvent>,
    pub created_at: Millis,
    /// What signs the `standard` format. It is in the reply that makes the webhook, and never again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct WebhookList {
    pub webhooks: Vec<WebhookInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// It is sent as `webhook-id`, and is the same on every try.
    pub delivery_id: String,
    pub event: WebhookEvent,
    pub status: DeliveryStatus,
    pub tries: u32,
    /// Of the last try. Null if nothing answered.
    pub http_status: Option<u16>,
    /// Why the last try failed.
    pub problem: Option<String>,
    pub created_at: Millis,
    pub next_try_at: Option<Millis>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct DeliveryPage {
    pub deliveries: Vec<Delivery>,
    pub next_cursor: Option<String>,
}
