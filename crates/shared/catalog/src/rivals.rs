//! A tool beside the others that do its job, by what a success costs with each.

use serde::{Deserialize, Serialize};
use toolbooth_wire::{Usd, contract::Alternative, find::AlternativeBrief};

use crate::{Live, records::Timeline};

const IN_FIND_MAX: usize = 3;

/// What a typical call costs, where that is known.
pub type TypicalPrice = Timeline<Option<Usd>>;

#[derive(Serialize, Deserialize)]
pub struct Rivals {
    pub own_price: TypicalPrice,
    pub others: Vec<Rival>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Rival {
    pub tool_id: String,
    pub title: String,
    pub provider: String,
    pub price: TypicalPrice,
}

fn cost_per_success(tool_id: &str, price: &TypicalPrice, live: &Live<'_>) -> Option<Usd> {
    let price = (*price.at(live.now))?;
    let measured = live.health.of(tool_id);
    if measured.providers_runs() == 0 { Some(price) } else { measured.cost_per_success(price) }
}

impl Rivals {
    pub(crate) fn own_cost(&self, tool_id: &str, live: &Live<'_>) -> Option<Usd> {
        cost_per_success(tool_id, &self.own_price, live)
    }

    pub(crate) fn cheapest_first(self, live: &Live<'_>) -> Vec<Alternative> {
        let alternative = |Rival { tool_id, title, provider, price }| Alternative {
            cost_per_success_usd: cost_per_success(&tool_id, &price, live),
            tool_id,
            title,
            provider,
        };
        let mut all: Vec<Alternative> = self.others.into_iter().map(alternative).collect();
        all.sort_by_key(|other| other.cost_per_success_usd.unwrap_or(Usd::MAX));
        all
    }

    /// Only those that are enabled and have a cost.
    pub(crate) fn in_brief(self, live: &Live<'_>) -> Vec<AlternativeBrief> {
        let enabled = self.cheapest_first(live).into_iter().filter(|other| !live.is_disabled(&other.tool_id));
        let brief = |other: Alternative| {
            Some(AlternativeBrief { tool_id: other.tool_id, cost_per_success_usd: other.cost_per_success_usd? })
        };
        enabled.filter_map(brief).take(IN_FIND_MAX).collect()
    }
}
