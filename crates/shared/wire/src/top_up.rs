//! Money that is added by card.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Exact, Millis, Usd,
    limits::{TOP_UP_CENTS_MAX, TOP_UP_CENTS_MIN},
};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTopUp {
    /// Whole cents, from 0.50 to 10000.
    pub amount_usd: Usd,
}

impl NewTopUp {
    pub fn cents(&self) -> Result<u32, ApiError> {
        let whole_cents = self.amount_usd.exact().times(&Exact::from(100)).to_u64();
        match whole_cents.and_then(|cents| u32::try_from(cents).ok()) {
            Some(cents @ TOP_UP_CENTS_MIN..=TOP_UP_CENTS_MAX) => Ok(cents),
            _ => {
                let [least, most] = [TOP_UP_CENTS_MIN, TOP_UP_CENTS_MAX].map(Usd::from_cents);
                Err(ApiError::invalid("amount_usd", format!("must be whole cents, from {least} to {most}")))
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TopUpStatus {
    Pending,
    Paid,
    Expired,
    /// The payment was begun, as by a bank debit, and did not go through.
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct TopUp {
    pub top_up_id: String,
    pub status: TopUpStatus,
    /// Where to pay, while it is pending. Whoever has it can, with no sign-in.
    pub url: Option<String>,
    pub amount_usd: Usd,
    pub credited_usd: Usd,
    /// The part of the credit that refunds and disputes have taken back.
    pub reversed_usd: Usd,
    /// The key that asked for it.
    pub key_id: String,
    pub created_at: Millis,
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct TopUpPage {
    pub top_ups: Vec<TopUp>,
    pub next_cursor: Option<String>,
}

const ACCOUNT_DIGITS: usize = 16;

/// It holds its account's id, which leads a webhook to the account.
pub fn top_up_id(account_id: &str, nonce: &str) -> String {
    format!("top_{}{nonce}", account_id.trim_start_matches("acct_"))
}

pub fn account_of_top_up(top_up_id: &str) -> Option<String> {
    Some(format!("acct_{}", top_up_id.strip_prefix("top_")?.get(..ACCOUNT_DIGITS)?))
}
