//! The calls that the account has made today under each promotion that counts them.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Row, SqlError};
use toolbooth_terms::{
    Terms,
    bill::{Bill, Deal},
};
use toolbooth_wire::Millis;

use crate::{
    purchases::Runs,
    store::{Periodic, Saved, Store},
};

pub struct Promotions {
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// Finished calls, by promotion.
    promoted: Periodic<BTreeMap<String, u32>>,
}

impl Promotions {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn deal(&self, terms: &Terms, runs: &Runs, now: Millis) -> Deal {
        let Some(promotion) = &terms.price.promotion else { return Deal::Standard };
        let Some(daily_calls) = promotion.per_account_daily_calls else { return Deal::Standard };
        let today = now.day_start();
        let finished = self.saved.promoted.of(today).get(&promotion.id).copied().unwrap_or(0);
        let is_promoted_today =
            |run: &&Run| run.created_at >= today && run.hold.promotion_id.as_ref() == Some(&promotion.id);
        let used = runs.open().filter(is_promoted_today).count().saturating_add(finished as usize);
        if used < daily_calls as usize { Deal::Promoted } else { Deal::Standard }
    }

    /// A waived call does not use up the day's count.
    pub fn count(&mut self, run: &Run, terms: &Terms, bill: &Bill) {
        let Some(id) = &run.hold.promotion_id else { return };
        let daily_calls = terms.price.promotion.as_ref().and_then(|promotion| promotion.per_account_daily_calls);
        if daily_calls.is_none() || bill.reason.is_waiver() {
            return;
        }
        self.saved.edit().promoted.change(run.created_at.day_start(), |calls| {
            let count = calls.entry(id.clone()).or_default();
            *count = count.saturating_add(1);
        });
    }
}
