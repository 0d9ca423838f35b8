//! Provider cost that the account's runs have left uncharged, and the operator's allowance for it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_run::Run;
use toolbooth_sql::{Row, SqlError};
use toolbooth_terms::price::Rule;
use toolbooth_wire::{DAY_MS, Millis, RunStatus, Usd, admin::LifetimeLoss};

use super::loss_bounds::{Kind, LossBound, Risk, payments_under_way, under_way};
use crate::{
    purchases::{Active, Runs},
    settings::Settings,
    store::{Periodic, Saved, Store},
};

pub struct Losses {
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    loss_allowance: Option<Usd>,
    /// By the day on which the runs ended.
    loss: Periodic<Usd>,
    /// `None` until it is first counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    lifetime_loss: Option<Usd>,
    /// The part of `loss` by which keys, apps and members have passed their shares. It blocks only them.
    #[serde(skip_serializing_if = "Option::is_none")]
    loss_beyond_shares: Option<Periodic<BeyondShares>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct BeyondShares {
    lost: Usd,
    /// When a share was first passed.
    since: Option<Millis>,
}

impl Losses {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn allowance(&self, settings: &Settings) -> Usd {
        self.saved.loss_allowance.unwrap_or(settings.loss_allowance)
    }

    pub fn set_allowance(&mut self, allowance: Usd) {
        self.saved.edit().loss_allowance = Some(allowance);
    }

    pub fn today(&self, now: Millis) -> Usd {
        self.saved.loss.of(now.day_start())
    }

    pub fn allowance_used(&self, now: Millis) -> Usd {
        let beyond_shares = self.saved.loss_beyond_shares.as_ref().map(|beyond| beyond.of(now.day_start()).lost);
        self.today(now).saturating_sub(beyond_shares.unwrap_or_default())
    }

    /// Of an account that is older than this count, only the last day with a loss is known.
    fn in_all(&self) -> Usd {
        self.saved.lifetime_loss.unwrap_or(*self.saved.loss.latest())
    }

    /// Accounts cost nothing to make, so one that made itself may lose only its `stake`, unless the operator has given it
    /// an allowance of its own.
    pub fn lifetime(&self, stake: Option<Usd>) -> Option<LifetimeLoss> {
        let limit_usd = stake.filter(|_| self.saved.loss_allowance.is_none())?;
        Some(LifetimeLoss { limit_usd, lost_usd: self.in_all() })
    }

    /// Those on the account as a whole.
    pub fn bounds(
        &self,
        risk: Risk,
        runs: &Runs,
        lifetime: Option<LifetimeLoss>,
        settings: &Settings,
        now: Millis,
    ) -> Vec<LossBound> {
        let day = LossBound {
            kind: Kind::Day,
            limit: self.allowance(settings),
            lost: self.allowance_used(now),
            under_way: payments_under_way(risk, runs, |_| true),
            resets_at: Some(now.day_start().plus(DAY_MS)),
        };
        let lifetime = lifetime.map(|LifetimeLoss { limit_usd, lost_usd }| LossBound {
            kind: Kind::Lifetime,
            limit: limit_usd,
            lost: lost_usd,
            under_way: under_way(runs.open()),
            resets_at: None,
        });
        std::iter::once(day).chain(lifetime).collect()
    }

    /// A stop that the operator will absorb counts as its hold, until the provider says what it cost.
    pub fn is_used_up_by_stops(&self, runs: &Runs, settings: &Settings, now: Millis) -> bool {
        let absorbed = runs.all_active().filter(|active| is_absorbed_stop(active));
        let stopping = Usd::total(absorbed.map(|active| active.run.hold.base));
        !stopping.is_zero() && self.allowance_used(now).saturating_add(stopping) >= self.allowance(settings)
    }

    /// For a run that has ended.
    pub fn count(&mut self, run: &Run, change: impl Fn(Usd) -> Usd) {
        let in_all = change(self.in_all());
        let fields = self.saved.edit();
        fields.lifetime_loss = Some(in_all);
        fields.loss.change(run.completed_at.unwrap_or_default().day_start(), |lost| *lost = change(*lost));
    }

    /// It spares only runs that were sent before a share was first passed. Otherwise an owner could set a budget while
    /// calls are under way, and take it off for the next ones, without end.
    pub fn count_beyond_share(&mut self, run: &Run, amount: Usd, now: Millis) {
        self.saved.edit().loss_beyond_shares.get_or_insert_default().change(now.day_start(), |beyond| {
            if run.started_at <= Some(*beyond.since.get_or_insert(now)) {
                beyond.lost = beyond.lost.saturating_add(amount);
            }
        });
    }
}

fn is_absorbed_stop(Active { run, terms }: &Active) -> bool {
    run.status == RunStatus::Stopping && !run.hold.own_key && terms.price.rules.stop == Rule::Absorb
}
