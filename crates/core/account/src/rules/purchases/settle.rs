//! Books a run that has just ended: the charge, the counters, the report and the alerts.

use serde::Serialize;
use serde_json::json;
use toolbooth_health::{Sample, runs::Brief};
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_terms::{Terms, bill::Bill, verdict};
use toolbooth_wire::{
    Exact, Millis, RunStatus, Usd,
    account::BudgetStanding,
    alert::{Alert, AlertKind},
    ledger::EntryKind,
    run::{BillingReason, Channel, Origin, Outcome},
    webhook::WebhookEvent,
};

use crate::{
    access::Bearer,
    books::Sums,
    event::Effect,
    money::{Posting, standings::period_start},
    purchases::CallEnd,
    rules::{
        books::notices,
        money::{losses, spend},
    },
    state::State,
    transaction::Transaction,
};

const BUDGET_ALERT_PERCENT: u64 = 80;

pub fn settle(tx: &mut Transaction<'_>, run: &Run, terms: &Terms) -> Result<(), TransactionError> {
    let now = tx.state.now();
    tx.state.purchases.undelivered.note_ended(run)?;
    tx.state.purchases.reusable.note_ended(run)?;
    notices::run_ended(tx.state, run, &terms.tool_id)?;
    let Some(bill) = &run.bill else { return Ok(()) };
    if !bill.charge().is_zero() {
        charge(tx.state, run, terms, bill.charge())?;
    }
    if !bill.spent.is_zero() {
        let key = spend::count_spend(tx.state, run, |spent| spent.saturating_add(bill.spent))?;
        let spender = Bearer::new(key, tx.state.access.delegations.app_of(run.into())?);
        warn_of_budgets(tx.state, run, bill.spent, &spender)?;
    }
    count_in_batch(tx.state, run, terms, bill)?;
    losses::book_loss(tx, run, terms, &bill.takings)?;
    tx.state.money.promotions.count(run, terms, bill);
    tx.state.books.usage.count(run, &terms.tool_id, usage(run, bill))?;
    tx.state.books.outbox.report_activity(&terms.tool_id, run, Some(sample(run, now)), &bill.takings, now)?;
    tx.traffic.wake_parked(&tx.state.purchases.runs);
    tx.state.purchases.retention.sweep_now_if_near(tx.state.settings.retention_ms, now);
    tx.state.purchases.retention.ensure_sweep(tx.state.expiry());
    tx.emit(Effect::Log(log_line(tx.state.access.profile.id(), run, terms, bill)));
    Ok(())
}

/// For any run that has just ended.
fn count_in_batch(state: &mut State, run: &Run, terms: &Terms, bill: &Bill) -> Result<(), SqlError> {
    state.purchases.batches.wake_all();
    let end = CallEnd::of_run(run.status, run.sequel(terms), bill.spent, bill.charge());
    state.purchases.batches.end_call(run, end, &state.purchases.runs)
}

fn charge(state: &mut State, run: &Run, terms: &Terms, amount: Usd) -> Result<(), TransactionError> {
    let now = state.now();
    let posting =
        Posting { run_id: Some(&run.id), tool_id: Some(&terms.tool_id), ..Posting::new(EntryKind::Charge, amount) };
    let balance = state.money.ledger.post(&posting, now)?.balance_usd;
    let balance_before = balance.saturating_add(amount);
    let low = state.settings.low_balance;
    if balance < low && balance_before >= low {
        let account_id = state.access.profile.id().to_owned();
        let data = json!({"account_id": account_id, "balance_usd": balance});
        let alert = Alert { kind: AlertKind::BalanceLow, subject: account_id, data };
        notices::alert(state, alert, WebhookEvent::BalanceLow, "wallet", json!({}))?;
    }
    Ok(())
}

fn warn_of_budgets(state: &mut State, run: &Run, spent: Usd, spender: &Bearer) -> Result<(), SqlError> {
    let now = state.now();
    let limits = state.standings().limits(spender, run.session_id.as_deref())?;
    for budget in limits.standings {
        let counts_here = run.created_at >= period_start(budget.period, now);
        if !counts_here || budget.set_by_caller || !crossed_the_mark(&budget, spent) {
            continue;
        }
        let account_id = state.access.profile.id();
        let subject = json!([account_id, budget.scope, budget.id, budget.period, budget.limit_usd, budget.resets_at]);
        let data = json!({"account_id": account_id, "budget": budget});
        let alert = Alert { kind: AlertKind::BudgetNearlySpent, subject: subject.to_string(), data };
        notices::alert(state, alert, WebhookEvent::BudgetNearlySpent, "budgets", json!({}))?;
    }
    Ok(())
}

/// Whether `just_spent` is what took the budget to the share that raises an alert.
fn crossed_the_mark(budget: &BudgetStanding, just_spent: Usd) -> bool {
    let times = |amount: Usd, factor: u64| amount.exact().times(&Exact::from(factor));
    let mark = times(budget.limit_usd, BUDGET_ALERT_PERCENT);
    let before = times(budget.spent_usd.saturating_sub(just_spent), 100);
    let after = times(budget.spent_usd, 100);
    before < mark && mark <= after
}

fn usage(run: &Run, bill: &Bill) -> Sums {
    Sums {
        runs: 1,
        completed: (run.status == RunStatus::Completed).into(),
        charged_usd: bill.charge(),
        refunded_usd: Usd::ZERO,
        own_key_usd: bill.spent.saturating_sub(bill.charge()),
    }
}

fn sample(run: &Run, now: Millis) -> Sample {
    let origin = run.error.as_ref().map(|error| error.origin);
    let rate_limited = run.error.as_ref().is_some_and(|error| error.code == verdict::RATE_LIMITED)
        || run.provider.http_status == Some(429);
    // A refused key is the operator's fault too, but no call of the tool can work until it is replaced.
    let is_key_refused = run.error.as_ref().is_some_and(|error| error.code == verdict::CREDENTIAL_REFUSED);
    let is_gateways = run.is_platform_fault() && !is_key_refused;
    Sample {
        at: now,
        status: run.status,
        latency_ms: run.latency_ms().and_then(|ms| ms.try_into().ok()).unwrap_or(0),
        empty: run.provider.outcome == Outcome::Empty,
        origin,
        excused: run.hold.own_key || rate_limited || is_gateways || origin == Some(Origin::Client),
        run: Some(Brief {
            id: run.id.clone(),
            charge: run.charge(),
            error: run.error.as_ref().map(|error| error.code.clone()),
        }),
    }
}

/// It has no input, no output and nothing that the provider wrote.
#[derive(Serialize)]
struct LogLine<'a> {
    event: &'static str,
    account_id: &'a str,
    run_id: &'a str,
    key_id: &'a str,
    person_id: Option<&'a str>,
    app_id: Option<&'a str>,
    session_id: Option<&'a str>,
    tool_id: &'a str,
    channel: Channel,
    traceparent: Option<&'a str>,
    status: RunStatus,
    error_code: Option<&'a str>,
    http_status: Option<u16>,
    latency_ms: Option<i64>,
    reason: BillingReason,
    reserved_usd: Usd,
    charged_usd: Usd,
    owed_usd: Usd,
    implausible_usage: bool,
    own_key: bool,
}

fn log_line(account_id: &str, run: &Run, terms: &Terms, bill: &Bill) -> String {
    toolbooth_wire::json::text(&LogLine {
        event: "run_finished",
        account_id,
        run_id: &run.id,
        key_id: &run.caller.key_id,
        person_id: run.caller.person_id.as_deref(),
        app_id: run.app_id.as_deref(),
        session_id: run.session_id.as_deref(),
        tool_id: &terms.tool_id,
        channel: run.channel,
        traceparent: run.traceparent.as_deref(),
        status: run.status,
        error_code: run.error.as_ref().map(|error| error.code.as_str()),
        http_status: run.provider.http_status,
        latency_ms: run.latency_ms(),
        reason: bill.reason,
        reserved_usd: run.reserved(),
        charged_usd: bill.charge(),
        owed_usd: bill.takings.owed_usd,
        implausible_usage: bill.takings.implausible_cost_runs > 0,
        own_key: run.hold.own_key,
    })
}
