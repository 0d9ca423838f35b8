//! What the account's runs have lost the operator.

use std::collections::BTreeMap;

use toolbooth_wire::Millis;

use crate::Pico;

pub const LIMIT_REACHED: &str = "LOSS_LIMIT_REACHED";

#[derive(Default)]
pub struct Losses {
    pub allowance: Pico,
    /// `None` unless the account made itself.
    pub welcome: Option<Pico>,
    /// The account's own, by the date on which each run ended.
    pub by_date: BTreeMap<String, Pico>,
    /// The part of those by which spenders passed their shares.
    pub beyond_shares: BTreeMap<String, Pico>,
    /// When one first did, on each date.
    pub passed_at: BTreeMap<String, Millis>,
    /// Those that the gateway caused.
    pub platforms: Pico,
}

impl Losses {
    pub fn allowance_used(&self, date: &str) -> Pico {
        self.by_date.get(date).unwrap_or(&0) - self.beyond_shares.get(date).unwrap_or(&0)
    }
}
