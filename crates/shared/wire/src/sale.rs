//! What accounts tell the directory of x402 sellers.

use serde::{Deserialize, Serialize};

use crate::{Millis, Usd};

/// A run whose seller has the money, or may have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sale {
    pub provider: String,
    pub tool_id: String,
    pub run_id: String,
    /// When the run ended.
    pub at: Millis,
    pub outcome: SaleOutcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SaleOutcome {
    Delivered,
    /// It failed, and the seller or the chain says that it was paid for.
    Collected,
    /// It failed, and nothing will ever show whether it was paid for.
    Unproven,
    /// It failed for want of this much in the wallet. The seller has collected it since, or nothing will ever show.
    WalletBlamed(Usd),
    /// The same for a reply that was not stored in time. A seller can bring that about, by its size and timing.
    NotStored(Usd),
}

/// Those last two count against no account, so this is what bounds a seller that causes them and collects.
pub const EXCUSED_USD_MAX: Usd = Usd::from_cents(500);
