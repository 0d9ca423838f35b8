//! Recent payments that count against no account, as the wallet was empty or storage failed. A seller can feign either.
//!
//! The directory switches off a seller that gets too much in that way. This holds the account back until it can.

use std::collections::HashMap;

use toolbooth_wire::{Code, Hint, HintCode, MINUTE_MS, Millis, RunError, Usd, sale::EXCUSED_USD_MAX};

/// Twice the time that a switch takes to reach everyone.
const REMEMBERED_MS: i64 = 2 * MINUTE_MS;

#[derive(Default)]
pub struct ExcusedPayments {
    by_seller: HashMap<String, Claims>,
}

#[derive(Default)]
struct Claims {
    total: Usd,
    forgotten_at: Millis,
}

impl ExcusedPayments {
    pub fn add(&mut self, seller: &str, amount: Usd, now: Millis) {
        self.by_seller.retain(|_, claims| now < claims.forgotten_at);
        let claims = self.by_seller.entry(seller.to_owned()).or_default();
        claims.total = claims.total.saturating_add(amount);
        claims.forgotten_at = now.plus(REMEMBERED_MS);
    }

    pub fn refusal(&self, seller: &str, now: Millis) -> Option<RunError> {
        let claims = self.by_seller.get(seller)?;
        let is_too_much = now < claims.forgotten_at && claims.total >= EXCUSED_USD_MAX;
        is_too_much.then(|| {
            let message =
                "Calls to this seller keep failing for an empty wallet or in storage, so it is not being paid.";
            let hint =
                Hint::new(HintCode::AskOperator, "Ask the operator to check the wallet and the gateway's alerts.");
            RunError::blocked(Code::ToolNotExecutable, message, hint)
        })
    }
}
