//! Holds what the account's runs lose the operator within its bounds, before any of it leaves.

use toolbooth_wire::{Millis, Usd, account::BudgetScope};

use super::{
    books::{Auditor, Entry, binds},
    losses::Losses,
};
use crate::{Checked, Pico, acts::Order, pico, tools::Tool};

const SHARE: &str = "a share of the allowance";

struct Bound {
    name: &'static str,
    limit: Pico,
    lost: Pico,
    /// What the runs that have been sent, and have not ended, could lose.
    under_way: Pico,
    /// Otherwise a run is let through until the bound is used up.
    must_cover: bool,
}

impl Bound {
    fn rules_out(&self, risk: Pico) -> bool {
        (self.lost > 0 && self.lost >= self.limit) || (self.must_cover && self.lost + risk > self.limit)
    }
}

impl Auditor {
    fn bound(&self, name: &'static str, limit: Pico, counts: impl Fn(&Entry) -> bool) -> Bound {
        let runs = || self.runs.values().filter(|run| counts(run));
        let under_way = runs().filter(|run| run.is_sent && run.end.is_none() && !run.own_key).map(Entry::risk).sum();
        Bound { name, limit, lost: runs().map(|run| run.loss).sum(), under_way, must_cover: true }
    }

    fn bounds(&self, order: &Order, date: &str) -> Vec<Bound> {
        let Losses { allowance, welcome, .. } = &self.losses;
        let mut bounds = vec![Bound {
            lost: self.losses.allowance_used(date),
            must_cover: order.tool == Tool::Sold,
            ..self.bound("the day's allowance", *allowance, |run| run.order.tool == Tool::Sold)
        }];
        let stake = welcome.map(|welcome| (welcome + self.credits + self.cards.worth()).max(0));
        bounds.extend(stake.map(|stake| self.bound("what the account has put in", stake, |_| true)));
        for (scope, id, budget) in &self.budgets {
            let covers = |order: &Order| match scope {
                BudgetScope::Account | BudgetScope::Session => false,
                _ => binds(*scope, *id, order),
            };
            let periods: [(Option<Usd>, &str); 3] =
                [(budget.day_usd, date), (budget.month_usd, &date[..7]), (budget.total_usd, "")];
            let in_period = |limit: Pico, period: &str| {
                self.bound("a budget", limit, |run| covers(&run.order) && run.date.starts_with(period))
            };
            if !covers(order) || periods.iter().all(|(limit, _)| limit.is_none()) {
                continue;
            }
            bounds.extend(periods.iter().filter_map(|(limit, period)| Some(in_period(pico((*limit)?), period))));
            let is_payment = |run: &Entry| run.order.tool == Tool::Sold && covers(&run.order);
            let ended_today = |run: &Entry| covers(&run.order) && run.ended_at.is_some_and(|at| at.date() == date);
            bounds.push(Bound {
                lost: self.bound(SHARE, 0, ended_today).lost,
                must_cover: order.tool == Tool::Sold,
                ..self.bound(SHARE, allowance * 4 / 5, is_payment)
            });
            bounds.extend(stake.map(|stake| {
                let share = self.bound("a share of what was put in", stake * 4 / 5, |run| covers(&run.order));
                Bound { must_cover: share.lost > 0, ..share }
            }));
        }
        bounds
    }

    /// For a run that has just ended.
    pub(super) fn count_beyond_share(&mut self, id: &str, started_at: Option<Millis>, ended_at: Millis) {
        let date = ended_at.date();
        let run = &self.runs[id];
        let shares = self.bounds(&run.order, &date).into_iter().filter(|bound| bound.name == SHARE);
        let beyond = if self.switches.has_ended(run.order.key, run.order.app, ended_at) {
            Some(self.losses.allowance_used(&date) - self.losses.allowance * 4 / 5)
        } else {
            shares.map(|share| share.lost - share.limit).max()
        };
        let beyond = beyond.filter(|_| run.order.tool != Tool::Sold).unwrap_or(0).clamp(0, run.loss);
        if beyond > 0 && started_at <= Some(*self.losses.passed_at.entry(date.clone()).or_insert(ended_at)) {
            *self.losses.beyond_shares.entry(date).or_default() += beyond;
        }
    }

    /// Whether no run that could lose `risk` may be sent, however long it waits.
    pub(super) fn is_past_loss_bounds(&self, order: &Order, risk: Pico, date: &str) -> bool {
        self.bounds(order, date).iter().any(|bound| bound.rules_out(risk))
    }

    /// Stops that the operator will absorb count in full until they end.
    pub(super) fn is_stopping_too_much(&self, date: &str) -> bool {
        let open = self.open.keys().map(|id| &self.runs[id]);
        let absorbed = open.filter(|run| run.is_stopping && run.order.tool == Tool::LateTask);
        let stopping: Pico = absorbed.map(|run| run.cost(None)).sum();
        stopping > 0 && self.losses.allowance_used(date) + stopping >= self.losses.allowance
    }

    /// For a run whose first request is about to leave.
    pub(super) fn check_loss_bounds(&self, id: &str, date: &str) -> Checked {
        let run = &self.runs[id];
        let bounds = if run.own_key { Vec::new() } else { self.bounds(&run.order, date) };
        for Bound { name, limit, lost, under_way, .. } in bounds.into_iter().filter(|bound| bound.must_cover) {
            let worst = lost + under_way + run.risk();
            require!(worst <= limit, "{id} was sent, and with it {worst} could be lost, past {name} of {limit}");
        }
        Ok(())
    }
}
