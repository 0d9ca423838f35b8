//! Books a run that has just ended: the charge, the counters, the report and the alerts.

use serde_json::json;
use toolbooth_health::Sample;
use toolbooth_run::Run;
use toolbooth_sql::TransactionError;
use toolbooth_terms::{Terms, bill::Bill, verdict};
use toolbooth_wire::{
    Exact, Usd,
    account::{EntryKind, Period},
    alert::{Alert, AlertKind},
    run::{Origin, Outcome, RunStatus},
};

use crate::{Turn, effect::Effect, keys::Key, usage::Sums};

const BUDGET_ALERT_PERCENT: u64 = 80;

impl Turn<'_> {
    pub fn settle(&mut self, run: &Run, terms: &Terms) -> Result<(), TransactionError> {
        let Some(bill) = &run.bill else { return Ok(()) };
        let (now, charge) = (self.now, bill.charge());
        if !charge.is_zero() {
            let balance = self.books.post(EntryKind::Charge, charge, Some(&run.id), None, now)?.balance_usd;
            let low = self.settings.low_balance;
            if balance < low && balance.saturating_add(charge) >= low {
                let account_id = self.books.state.id.clone();
                let data = json!({"account_id": account_id, "balance_usd": balance});
                self.books.raise(Alert { kind: AlertKind::BalanceLow, subject: account_id, data }, now)?;
            }
        }
        if !bill.spent.is_zero() {
            let key = self.books.count_spend(run, |spent| spent.saturating_add(bill.spent))?;
            self.warn_of_budgets(run, bill, &key)?;
        }
        let state = self.books.state_mut();
        state.loss.change(now.day_start(), |loss| *loss = loss.saturating_add(bill.takings.loss()));
        let is_counted =
            terms.price.promotion.as_ref().is_some_and(|promotion| promotion.per_account_daily_calls.is_some());
        // A waived call does not use up the day's count.
        if let Some(id) = run.hold.promotion_id.as_ref().filter(|_| is_counted && !bill.reason.is_waiver()) {
            state.promoted.change(run.created_at.day_start(), |calls| {
                let count = calls.entry(id.clone()).or_default();
                *count = count.saturating_add(1);
            });
        }
        let usage = Sums {
            runs: 1,
            completed: (run.status == RunStatus::Completed).into(),
            charged_usd: charge,
            refunded_usd: Usd::ZERO,
            own_key_usd: bill.spent.saturating_sub(charge),
        };
        self.books.count_usage(run, &terms.tool_id, usage)?;
        self.books.report_activity(&terms.tool_id, run, Some(sample(run, now)), &bill.takings, now)?;
        if run
            .error
            .as_ref()
            .is_some_and(|error| error.code == verdict::CREDENTIAL_REFUSED && error.origin == Origin::Platform)
        {
            let data =
                json!({"provider": terms.provider, "tool_id": terms.tool_id, "http_status": run.provider.http_status});
            self.books
                .raise(Alert { kind: AlertKind::CredentialRefused, subject: terms.provider.clone(), data }, now)?;
        }
        self.books.schedule_sweep(self.settings, now);
        self.effects.push(Effect::Log(log_line(&self.books.state.id, run, terms, bill)));
        Ok(())
    }

    fn warn_of_budgets(&mut self, run: &Run, bill: &Bill, key: &Key) -> Result<(), TransactionError> {
        let percent = |amount: Usd, percent: u64| amount.exact().times(&Exact::from(percent));
        for budget in self.books.limits(key, run.session_id.as_deref(), self.now)?.standings {
            let counted_here = match budget.period {
                Period::Day => run.created_at >= self.now.day_start(),
                Period::Month => run.created_at >= self.now.month_start(),
                Period::Total | Period::Session => true,
            };
            let mark = percent(budget.limit_usd, BUDGET_ALERT_PERCENT);
            if counted_here
                && percent(budget.spent_usd.saturating_sub(bill.spent), 100) < mark
                && mark <= percent(budget.spent_usd, 100)
            {
                let account_id = &self.books.state.id;
                let subject =
                    json!([account_id, budget.scope, budget.id, budget.period, budget.limit_usd, budget.resets_at])
                        .to_string();
                let data = json!({"account_id": account_id, "budget": budget});
                self.books.raise(Alert { kind: AlertKind::BudgetNearlySpent, subject, data }, self.now)?;
            }
        }
        Ok(())
    }
}

fn sample(run: &Run, now: toolbooth_wire::Millis) -> Sample {
    let origin = run.error.as_ref().map(|error| error.origin);
    let rate_limited = run.error.as_ref().is_some_and(|error| error.code == verdict::RATE_LIMITED)
        || run.provider.http_status == Some(429);
    Sample {
        at: now,
        status: run.status,
        latency_ms: run.latency_ms().and_then(|ms| ms.try_into().ok()).unwrap_or(0),
        empty: run.provider.outcome == Outcome::Empty,
        origin,
        excused: run.hold.own_key || rate_limited || origin == Some(Origin::Client),
    }
}

/// It has no input, no output and nothing that the provider wrote.
fn log_line(account_id: &str, run: &Run, terms: &Terms, bill: &Bill) -> String {
    let line = json!({
        "event": "run_finished",
        "account_id": account_id,
        "run_id": run.id,
        "key_id": run.caller.key_id,
        "tool_id": terms.tool_id,
        "channel": run.channel,
        "status": run.status,
        "error_code": run.error.as_ref().map(|error| &error.code),
        "http_status": run.provider.http_status,
        "latency_ms": run.latency_ms(),
        "reason": bill.reason,
        "reserved_usd": run.reserved(),
        "charged_usd": bill.charge(),
        "owed_usd": bill.takings.owed_usd,
        "own_key": run.hold.own_key,
    });
    line.to_string()
}
