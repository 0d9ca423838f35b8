//! What card payments are worth, by all that the account has been told of them.

use std::collections::BTreeMap;

use crate::{
    CENT, Pico,
    bank::{Fact, TOP_UP_CENTS},
};

#[derive(Default)]
pub struct Cards {
    /// By top-up, with no repeats.
    heard: BTreeMap<String, Vec<Fact>>,
}

fn cents_taken_back(fact: Fact, facts: &[Fact]) -> u32 {
    match fact {
        Fact::Refund { number, cents, .. } if !facts.contains(&Fact::Refund { number, cents, has_failed: true }) => {
            cents
        }
        Fact::Dispute { .. } if !facts.contains(&Fact::Dispute { is_won: true }) => TOP_UP_CENTS,
        _ => 0,
    }
}

impl Cards {
    pub fn hear(&mut self, top_up_id: &str, facts: &[Fact]) {
        let known = self.heard.entry(top_up_id.to_owned()).or_default();
        for fact in facts {
            if !known.contains(fact) {
                known.push(*fact);
            }
        }
    }

    pub fn worth(&self) -> Pico {
        let paid = self.heard.values().filter(|facts| facts.contains(&Fact::Paid));
        let cents_kept = paid.map(|facts| {
            let taken_back: u32 = facts.iter().map(|fact| cents_taken_back(*fact, facts)).sum();
            TOP_UP_CENTS.saturating_sub(taken_back)
        });
        CENT * Pico::from(cents_kept.sum::<u32>())
    }
}
