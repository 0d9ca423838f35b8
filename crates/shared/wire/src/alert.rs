//! What the operator's webhook is told.

use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum AlertKind {
    #[serde(rename = "provider.credential_refused")]
    CredentialRefused,
    #[serde(rename = "tool.outage")]
    Outage,
    #[serde(rename = "budget.nearly_spent")]
    BudgetNearlySpent,
    #[serde(rename = "balance.low")]
    BalanceLow,
    #[serde(rename = "tool.implausible_usage")]
    ImplausibleUsage,
    #[serde(rename = "approval.requested")]
    ApprovalRequested,
    #[serde(rename = "platform.fault")]
    PlatformFault,
    #[serde(rename = "wallet.empty")]
    WalletEmpty,
    #[serde(rename = "seller.switched_off")]
    SellerSwitchedOff,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub kind: AlertKind,
    /// What it is about. Alerts with the same kind and subject are one.
    pub subject: String,
    pub data: Value,
}
