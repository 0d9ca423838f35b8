//! The refunds and disputes of one payment.
//!
//! Stripe's events repeat and come in any order, so what is known only ever grows: merging gives the same result
//! whatever the order, and an old event cannot undo a newer one.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_wire::Usd;

/// Amounts are in cents.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reversals {
    /// The highest total that the charge has shown.
    refunded: u32,
    refunds: BTreeMap<String, Claim>,
    disputes: BTreeMap<String, Claim>,
}

/// A refund or a dispute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Claim {
    cents: u32,
    /// The refund failed, or the dispute ended in the seller's favour. Neither changes again.
    is_void: bool,
    #[serde(default)]
    stage: Stage,
}

/// How far a dispute has come. It never goes back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Of a refund, too.
    #[default]
    Unknown,
    /// The bank has asked a question, and withdrawn nothing.
    Inquiry,
    Chargeback,
    /// A chargeback was prevented by paying the cardholder back.
    Resolved,
}

impl Claim {
    fn takes_money(&self) -> bool {
        match self.stage {
            Stage::Inquiry => false,
            Stage::Resolved => true,
            Stage::Unknown | Stage::Chargeback => !self.is_void,
        }
    }
}

fn total(claims: &BTreeMap<String, Claim>, takes_money: bool) -> u32 {
    let chosen = claims.values().filter(|claim| claim.takes_money() == takes_money);
    chosen.map(|claim| claim.cents).fold(0, u32::saturating_add)
}

impl Reversals {
    pub fn of_charge(refunded_cents: u32) -> Self {
        Self { refunded: refunded_cents, ..Self::default() }
    }

    pub fn of_refund(id: String, cents: u32, has_failed: bool) -> Self {
        Self { refunds: [(id, Claim { cents, is_void: has_failed, stage: Stage::Unknown })].into(), ..Self::default() }
    }

    pub fn of_dispute(id: String, cents: u32, stage: Stage, is_won: bool) -> Self {
        Self { disputes: [(id, Claim { cents, is_void: is_won, stage })].into(), ..Self::default() }
    }

    pub fn merge(&mut self, other: &Self) {
        self.refunded = self.refunded.max(other.refunded);
        for (ours, theirs) in [(&mut self.refunds, &other.refunds), (&mut self.disputes, &other.disputes)] {
            for (id, claim) in theirs {
                let known = ours.entry(id.clone()).or_default();
                known.cents = known.cents.max(claim.cents);
                known.is_void |= claim.is_void;
                known.stage = known.stage.max(claim.stage);
            }
        }
    }

    /// It can be more than was paid.
    pub fn taken_back(&self) -> Usd {
        // The charge's total and its refunds tell of the same money, and either may not have been heard of yet.
        let by_charge = self.refunded.saturating_sub(total(&self.refunds, false));
        let refunded = by_charge.max(total(&self.refunds, true));
        Usd::from_cents(refunded.saturating_add(total(&self.disputes, true)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_order_and_any_repeats_give_the_same_amount() {
        let refund = |id: &str, cents, has_failed| Reversals::of_refund(id.to_owned(), cents, has_failed);
        let dispute = |id: &str, cents, is_won| Reversals::of_dispute(id.to_owned(), cents, Stage::Chargeback, is_won);
        let inquiry = Reversals::of_dispute("d".to_owned(), 900, Stage::Inquiry, false);
        let charge = Reversals::of_charge;
        let stories = [
            (vec![charge(200), charge(500)], 500),
            (vec![inquiry.clone(), charge(100)], 100),
            (vec![inquiry, dispute("d", 900, false)], 900),
            (vec![refund("a", 200, false), charge(200), refund("b", 300, false), charge(500)], 500),
            (vec![refund("a", 200, false), charge(200), refund("a", 200, true)], 0),
            (vec![charge(200), refund("a", 200, true), refund("b", 200, false), charge(200)], 200),
            (vec![dispute("d", 900, false), charge(100)], 1_000),
            (vec![dispute("d", 900, false), dispute("d", 900, true), charge(100)], 100),
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for (events, cents) in stories {
            for _ in 0..50 {
                let mut heard = [events.clone(), random.choose_multiple(events.clone(), 2)].concat();
                random.shuffle(&mut heard);
                let mut known = Reversals::default();
                heard.iter().for_each(|event| known.merge(event));
                assert_eq!(known.taken_back(), Usd::from_cents(cents), "{heard:?}");
            }
        }
    }
}
