//! Keeps its own books from requests, receipts and what the provider said, and holds the account to them.

use std::collections::{BTreeMap, HashMap};

use toolbooth_account::message::AccountCommand;
use toolbooth_wire::{
    Millis,
    account::{Budget, BudgetScope, Wallet},
    run::{BillingReason, Run, RunStatus, UsageStatus},
};

use crate::{
    Checked, Pico,
    callers::Order,
    pico,
    provider::Job,
    tools::{PROMOTED_CALLS, Tool},
};

pub struct Entry {
    pub order: Order,
    accepted_at: Millis,
    /// `YYYY-MM-DD`, whose first seven characters are the month.
    date: String,
    /// For one unit, after any promotion.
    rate: Pico,
    promoted: bool,
    own_key: bool,
    /// The status, reason and charge.
    end: Option<(RunStatus, BillingReason, Pico)>,
    /// Against budgets: the hold while it is open, then the charge or list price, less refunds.
    spend: Pico,
    refunded: Pico,
}

#[derive(Default)]
pub struct Auditor {
    pub runs: HashMap<String, Entry>,
    /// In order.
    pub run_ids: Vec<String>,
    run_by_key: HashMap<String, String>,
    open: BTreeMap<String, Pico>,
    references: Vec<String>,
    credits: Pico,
    pub charges: Pico,
    pub refunds: Pico,
    budgets: Vec<(BudgetScope, Option<String>, Budget)>,
    has_own_key: bool,
}

impl Auditor {
    fn available(&self) -> Pico {
        self.credits - self.charges + self.refunds - self.open.values().sum::<Pico>()
    }

    /// Books an operation of the owner or operator that took effect.
    pub fn applied(&mut self, op: &AccountCommand) {
        let mut is_new = |reference: String| {
            !self.references.contains(&reference) && {
                self.references.push(reference);
                true
            }
        };
        match op {
            AccountCommand::Credit(credit) if is_new(format!("credit {}", credit.reference)) => {
                self.credits += pico(credit.amount_usd)
            }
            AccountCommand::Refund { run_id, refund } if is_new(format!("refund {}", refund.reference)) => {
                let entry = self.runs.get_mut(run_id).expect("only accepted runs are refunded");
                let amount = refund.amount_usd.map_or(entry.end.map_or(0, |end| end.2) - entry.refunded, pico);
                entry.refunded += amount;
                entry.spend -= amount;
                self.refunds += amount;
            }
            AccountCommand::SetBudget { scope, id, budget } => {
                self.budgets.retain(|(other, other_id, _)| (other, other_id) != (scope, id));
                self.budgets.push((*scope, id.clone(), *budget));
            }
            AccountCommand::SetCredential { sealed, .. } => self.has_own_key = sealed.is_some(),
            _ => {}
        }
    }

    /// The run that an order's idempotency key is bound to, and whether the order is the same.
    pub fn original(&self, order: &Order) -> Option<(&str, bool)> {
        self.run_by_key.get(&order.idempotency_key).map(|id| (id.as_str(), self.runs[id].order == *order))
    }

    /// Why the order must be blocked, if it must.
    fn obstacle(&self, order: &Order, hold: Pico, own_key: bool, date: &str) -> Option<&'static str> {
        let covers = |scope: BudgetScope, id: &Option<String>, order: &Order| match scope {
            BudgetScope::Account => true,
            BudgetScope::App => false,
            BudgetScope::Key => id.as_deref() == Some(order.key),
            BudgetScope::Session => id.as_deref() == Some(order.session),
        };
        let binding = || self.budgets.iter().filter(|(scope, id, _)| covers(*scope, id, order));
        let is_overrun = |(scope, id, budget): &(BudgetScope, Option<String>, Budget)| {
            let over = |limit: Option<toolbooth_wire::Usd>, counts: &dyn Fn(&Entry) -> bool| {
                let runs = self.runs.values().filter(|run| covers(*scope, id, &run.order) && counts(run));
                limit.is_some_and(|limit| runs.map(|run| run.spend).sum::<Pico>() + hold > pico(limit))
            };
            over(budget.day_usd, &|run| run.date == date)
                || over(budget.month_usd, &|run| run.date[..7] == date[..7])
                || over(budget.total_usd, &|_| true)
                || over(budget.per_session_usd, &|run| run.order.session == order.session)
        };
        if hold > order.cap || binding().any(|(.., budget)| budget.per_call_usd.is_some_and(|cap| hold > pico(cap))) {
            Some("MAX_COST_EXCEEDED")
        } else if binding().any(is_overrun) {
            Some("BUDGET_EXCEEDED")
        } else {
            (!own_key && hold > self.available()).then_some("INSUFFICIENT_BALANCE")
        }
    }

    /// Judges a new run: that it was blocked exactly if it had to be, and otherwise holds the right amount.
    pub fn began(&mut self, run: &Run, order: &Order) -> Checked {
        let id = &run.run_id;
        let date = run.created_at.date();
        require!(self.original(order).is_none(), "{id} is a second run under one idempotency key");
        let used_up = |run: &&Entry| run.promoted && run.date == date && !run.end.is_some_and(|end| end.1.is_waiver());
        let promoted = order.tool == Tool::Promoted && self.runs.values().filter(used_up).count() < PROMOTED_CALLS;
        let own_key = order.tool == Tool::Keyed && self.has_own_key;
        let rate = if promoted { order.rate / 2 } else { order.rate };
        let hold = rate * Pico::from(order.units);
        let expected = self.obstacle(order, hold, own_key, &date);
        let blocked_by = match &run.error {
            Some(error) if run.status == RunStatus::Blocked => Some(&*error.code),
            _ => None,
        };
        require!(blocked_by == expected, "{id} was blocked by {blocked_by:?}, where the books say {expected:?}");
        let reserved = if own_key || expected.is_some() { 0 } else { hold };
        require!(pico(run.billing.reserved_usd) == reserved, "{id} holds {}, not {reserved}", run.billing.reserved_usd);
        if expected.is_none() {
            let order = order.clone();
            let accepted_at = run.created_at;
            self.run_by_key.insert(order.idempotency_key.clone(), id.clone());
            let entry =
                Entry { order, accepted_at, date, rate, promoted, own_key, end: None, spend: hold, refunded: 0 };
            self.runs.insert(id.clone(), entry);
            self.run_ids.push(id.clone());
            self.open.insert(id.clone(), reserved);
        }
        Ok(())
    }

    /// Judges a receipt. Returns whether the run has just ended.
    pub fn read(&mut self, run: &Run, job: Option<&Job>) -> Checked<bool> {
        let Run { run_id: id, billing, .. } = run;
        let Some(entry) = self.runs.get_mut(id) else { return Ok(false) };
        let charge = pico(billing.customer_charge_usd);
        let reserved = pico(billing.reserved_usd);
        require!(charge <= reserved && reserved <= pico(billing.max_cost_usd), "{id} breaks charge ≤ hold ≤ cap");
        require!(billing.pricing_version == entry.order.rate.to_string(), "{id} lost the price it was accepted under");
        require!(
            pico(billing.customer_refund_usd) == entry.refunded && entry.refunded <= charge,
            "{id} has a wrong refund"
        );
        let end = (!run.status.is_open()).then_some((run.status, billing.reason, charge));
        require!(entry.end.is_none() || entry.end == end, "{id} ended as {:?}, and is now {end:?}", entry.end);
        if end.is_none() || entry.end.is_some() {
            return Ok(false);
        }

        let Order { tool, units, .. } = entry.order;
        let billable = match run.status {
            RunStatus::Completed => true,
            RunStatus::Stopped => tool == Tool::Task,
            _ => tool == Tool::Flat,
        };
        let quantity = billing.usage.as_ref().and_then(|usage| usage.quantity.as_ref()?.to_u64()).map(|n| n as i64);
        let is_true = |n: &i64| {
            if tool == Tool::Flat { *n == i64::from(units) } else { job.is_some_and(|job| job.told.contains(n)) }
        };
        let worth = |quantity: i64| entry.rate * Pico::from(quantity.min(units.into()));
        entry.spend = match quantity.filter(is_true) {
            Some(quantity) if billable && job.is_some() && !billing.reason.is_waiver() => worth(quantity),
            // The provider may bill the account for a call whose outcome or usage is unknown, so all of it counts.
            _ if entry.own_key && billing.usage.as_ref().is_some_and(|usage| usage.status != UsageStatus::None) => {
                worth(units.into())
            }
            _ => 0,
        };
        let expected = if entry.own_key { 0 } else { entry.spend };
        require!(charge == expected, "{id} ({tool:?}, {:?}) was charged {charge}, not {expected}", run.status);
        let excused = billing.reason == BillingReason::WaivedEmptyResult || job.is_some_and(|job| job.withheld);
        require!(
            run.status != RunStatus::Completed || !billing.reason.is_waiver() || excused,
            "{id} completed with its usage known, and was waived as {:?}",
            billing.reason
        );
        entry.end = end;
        self.charges += charge;
        self.open.remove(id);
        Ok(true)
    }

    /// `disturbed_at` is when the runtime was last down, late or failing.
    pub fn check(&self, wallet: &Wallet, now: Millis, disturbed_at: Millis) -> Checked {
        let expected = (self.credits - self.charges + self.refunds, self.available());
        let found = (pico(wallet.balance_usd), pico(wallet.available_usd));
        require!(
            found == expected && expected.1 >= 0,
            "the balance and what is available are {found:?}, not {expected:?}"
        );
        for (id, entry) in self.open.keys().map(|id| (id, &self.runs[id])) {
            let age = now.since(entry.accepted_at.max(disturbed_at));
            require!(age <= entry.order.tool.duration_ms() + 60_000, "{id} is still open after {age} ms");
        }
        Ok(())
    }

    pub fn open_runs(&self) -> usize {
        self.open.len()
    }
}
