//! What the operator reads and sets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Millis, SignedUsd, Usd,
    ledger::{LedgerEntry, Wallet},
    run::Caller,
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAccount {
    pub name: String,
    /// Where the account's agents are. It cannot be changed later. The default is near whoever makes this request.
    pub location_hint: Option<LocationHint>,
}

/// One of Cloudflare's regions.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LocationHint {
    Wnam,
    Enam,
    Sam,
    Weur,
    Eeur,
    Apac,
    ApacNe,
    ApacSe,
    Oc,
    Afr,
    Me,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AccountListing {
    pub account_id: String,
    pub name: String,
    pub created_at: Millis,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location_hint: Option<LocationHint>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountQuery {
    /// A part of the account's name or id, or of a member's name, address or id, in any letter case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AccountPage {
    pub accounts: Vec<AccountListing>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct AccountInfo {
    pub account_id: String,
    pub name: String,
    pub created_at: Millis,
    pub suspended: bool,
    pub wallet: Wallet,
    /// Tool and provider ids.
    pub grants: Vec<String>,
    pub loss_allowance_usd: Usd,
    pub loss_today_usd: Usd,
    /// For an account that made itself: the most that it may ever lose, and what it has lost.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lifetime_loss: Option<LifetimeLoss>,
    pub open_runs: usize,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LifetimeLoss {
    /// What it has paid in, and its welcome credit.
    pub limit_usd: Usd,
    pub lost_usd: Usd,
}

/// Fields that are left out stay as they are.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountChange {
    pub suspended: Option<bool>,
    /// A day's worth of provider cost that may go uncharged. It also lifts the lifetime limit of an account that made itself.
    pub loss_allowance_usd: Option<Usd>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewCredit {
    pub amount_usd: Usd,
    /// One reference credits once.
    pub reference: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAdjustment {
    /// A negative amount takes money away. What the balance cannot cover becomes debt.
    pub amount_usd: SignedUsd,
    /// The account can read it in its ledger.
    pub reason: String,
    /// One reference adjusts once.
    pub reference: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewRefund {
    /// The default is all that is left of the charge.
    pub amount_usd: Option<Usd>,
    /// One reference refunds once.
    pub reference: String,
}

/// The ledger entry for a credit, adjustment or refund, and the wallet as it is now.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Posted {
    pub entry: LedgerEntry,
    /// The reference had been used already, and nothing changed.
    pub replayed: bool,
    pub balance_usd: Usd,
    pub held_usd: Usd,
    pub available_usd: Usd,
    #[serde(default)]
    pub debt_usd: Usd,
}

/// An account recomputed from its ledger and receipts.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Audit {
    pub ok: bool,
    pub entries: u64,
    pub runs: u64,
    pub credits_usd: Usd,
    pub charges_usd: Usd,
    pub refunds_usd: Usd,
    #[serde(default)]
    pub debits_usd: Usd,
    pub balance_usd: Usd,
    #[serde(default)]
    pub debt_usd: Usd,
    pub held_usd: Usd,
    /// The first 100.
    pub problems: Vec<String>,
}

/// Tool and provider ids that the operator has switched off.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Disabled {
    pub disabled: std::collections::BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeedbackKind {
    ToolRequest,
    Bug,
    Other,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewFeedback {
    pub kind: FeedbackKind,
    /// What was missing or wrong.
    pub message: String,
    /// The search that found nothing.
    pub query: Option<String>,
    pub tool_id: Option<String>,
    pub run_id: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Feedback {
    pub feedback_id: i64,
    pub created_at: Millis,
    pub kind: FeedbackKind,
    pub message: String,
    pub query: Option<String>,
    pub tool_id: Option<String>,
    pub run_id: Option<String>,
    /// Absent if it came with no credential of an account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sender: Option<FeedbackSender>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FeedbackSender {
    pub account_id: String,
    pub account_name: String,
    pub caller: Caller,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FeedbackQuery {
    pub kind: Option<FeedbackKind>,
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FeedbackPage {
    pub feedback: Vec<Feedback>,
    pub next_cursor: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MarginQuery {
    /// The first day. The default is 29 days before `to`.
    pub from: Option<Millis>,
    /// The last day. The default is today.
    pub to: Option<Millis>,
}

/// The operator's side of some runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Takings {
    pub runs: u64,
    pub charged_usd: Usd,
    pub refunded_usd: Usd,
    /// To providers. An unknown cost counts as its hold.
    pub owed_usd: Usd,
    /// The part of `owed_usd` for runs that were not charged.
    pub waived_usd: Usd,
    /// The part of `owed_usd` above the hold.
    pub capped_usd: Usd,
    pub unknown_cost_runs: u64,
    /// The provider reported more usage than can be believed, so each counts as twice its hold.
    pub implausible_cost_runs: u64,
    /// Payments to x402 sellers that expired unused. A report has taken them out of `owed_usd`.
    #[serde(skip_serializing_if = "is_zero")]
    pub unspent_usd: Usd,
    /// The part of `unspent_usd` that it has taken out of `waived_usd` too.
    #[serde(skip_serializing_if = "is_zero")]
    pub unspent_waived_usd: Usd,
    /// Runs that failed through the gateway's own fault, such as a restart, its storage or an empty wallet.
    #[serde(skip_serializing_if = "is_none")]
    pub platform_fault_runs: u64,
    /// The part of `waived_usd` for those runs. It counts against no account.
    #[serde(skip_serializing_if = "is_zero")]
    pub platform_fault_usd: Usd,
    /// The part of `unspent_usd` that a report has taken out of `platform_fault_usd` too.
    #[serde(skip_serializing_if = "is_zero")]
    pub unspent_platform_fault_usd: Usd,
}

fn is_none(count: &u64) -> bool {
    *count == 0
}

fn is_zero(amount: &Usd) -> bool {
    amount.is_zero()
}

impl Takings {
    pub fn add(&mut self, other: &Self) {
        self.runs = self.runs.saturating_add(other.runs);
        self.charged_usd = self.charged_usd.saturating_add(other.charged_usd);
        self.refunded_usd = self.refunded_usd.saturating_add(other.refunded_usd);
        self.owed_usd = self.owed_usd.saturating_add(other.owed_usd);
        self.waived_usd = self.waived_usd.saturating_add(other.waived_usd);
        self.capped_usd = self.capped_usd.saturating_add(other.capped_usd);
        self.unknown_cost_runs = self.unknown_cost_runs.saturating_add(other.unknown_cost_runs);
        self.implausible_cost_runs = self.implausible_cost_runs.saturating_add(other.implausible_cost_runs);
        self.unspent_usd = self.unspent_usd.saturating_add(other.unspent_usd);
        self.unspent_waived_usd = self.unspent_waived_usd.saturating_add(other.unspent_waived_usd);
        self.platform_fault_runs = self.platform_fault_runs.saturating_add(other.platform_fault_runs);
        self.platform_fault_usd = self.platform_fault_usd.saturating_add(other.platform_fault_usd);
        self.unspent_platform_fault_usd =
            self.unspent_platform_fault_usd.saturating_add(other.unspent_platform_fault_usd);
    }

    /// Provider cost that was not charged.
    pub fn loss(&self) -> Usd {
        self.waived_usd.saturating_add(self.capped_usd)
    }

    /// The part of that which counts against the account.
    pub fn accounts_loss(&self) -> Usd {
        self.loss().saturating_sub(self.platform_fault_usd)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MarginRow {
    /// Null in the total.
    pub tool_id: Option<String>,
    pub takings: Takings,
    /// Charged, less refunds and what is owed. It may be negative.
    pub margin_usd: String,
}

impl MarginRow {
    pub fn new(tool_id: Option<String>, mut takings: Takings) -> Self {
        takings.owed_usd = takings.owed_usd.saturating_sub(takings.unspent_usd);
        takings.waived_usd = takings.waived_usd.saturating_sub(takings.unspent_waived_usd);
        takings.platform_fault_usd = takings.platform_fault_usd.saturating_sub(takings.unspent_platform_fault_usd);
        let outgoings = takings.refunded_usd.saturating_add(takings.owed_usd);
        let margin_usd = SignedUsd::difference(takings.charged_usd, outgoings).to_string();
        Self { tool_id, takings, margin_usd }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MarginReport {
    pub from: String,
    pub to: String,
    pub tools: Vec<MarginRow>,
    pub total: MarginRow,
}
