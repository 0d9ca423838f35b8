//! An account's money: what it has, and each entry that changed that.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Millis, SignedUsd, Usd};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wallet {
    pub balance_usd: Usd,
    pub held_usd: Usd,
    pub available_usd: Usd,
    /// What was taken back and the balance could not cover. It blocks paid calls, and the next credit pays it first.
    #[serde(default)]
    pub debt_usd: Usd,
}

impl Wallet {
    /// What open runs hold stays in the balance until they end, and is owed meanwhile.
    pub fn new(net: SignedUsd, held_usd: Usd) -> Self {
        let free = net.saturating_add(SignedUsd::from(held_usd).negated());
        Self {
            balance_usd: net.surplus().max(held_usd),
            held_usd,
            available_usd: free.surplus(),
            debt_usd: free.deficit(),
        }
    }

    /// The balance less the debt.
    pub fn net(&self) -> SignedUsd {
        SignedUsd::difference(self.balance_usd, self.debt_usd)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryKind {
    Credit,
    Charge,
    Refund,
    /// A credit that is taken back.
    Debit,
}

impl EntryKind {
    /// What an entry of this kind adds to the account.
    pub fn change(self, amount: Usd) -> SignedUsd {
        match self {
            Self::Credit | Self::Refund => amount.into(),
            Self::Charge | Self::Debit => SignedUsd::from(amount).negated(),
        }
    }
}

/// What a credit or debit came from. The operator's plain credit has none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EntryCause {
    Adjustment,
    TopUp,
    /// A top-up was refunded or disputed.
    Reversal,
    /// The dispute was won, or the refund failed.
    Reinstatement,
    Welcome,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LedgerEntry {
    pub entry_id: i64,
    pub kind: EntryKind,
    /// Never negative: a charge or debit subtracts it, and the others add it.
    pub amount_usd: Usd,
    /// After this entry.
    pub balance_usd: Usd,
    /// After this entry, if there is any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub debt_usd: Option<Usd>,
    pub run_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool_id: Option<String>,
    pub reference: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<EntryCause>,
    /// The operator's, for an adjustment.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub created_at: Millis,
}

impl LedgerEntry {
    pub fn change(&self) -> SignedUsd {
        self.kind.change(self.amount_usd)
    }

    /// The balance less the debt, after this entry.
    pub fn net(&self) -> SignedUsd {
        SignedUsd::difference(self.balance_usd, self.debt_usd.unwrap_or_default())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LedgerQuery {
    /// Only credits, debits and refunds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub without_charges: Option<bool>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LedgerPage {
    pub entries: Vec<LedgerEntry>,
    pub next_cursor: Option<String>,
}
