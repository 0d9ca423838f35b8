//! What the operator, and card payments, do to an account and its ledger.

use toolbooth_protocol::PaymentNews;
use toolbooth_run::Run;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Usd,
    admin::{AccountChange, AccountInfo, NewAdjustment, NewCredit, NewRefund, Posted, Takings},
    error::check_name,
    ledger::{EntryCause, EntryKind, LedgerEntry, Wallet},
};

use super::spend;
use crate::{books::Sums, money::Posting, state::State, transaction::Transaction};

pub fn inspect(state: &State) -> AccountInfo {
    let profile = &state.access.profile;
    let losses = &state.money.losses;
    let lifetime_loss = losses.lifetime(state.money.ledger.stake());
    let most = lifetime_loss.map_or(Usd::MAX, |lifetime| lifetime.limit_usd);
    AccountInfo {
        account_id: profile.id().to_owned(),
        name: profile.name().to_owned(),
        created_at: profile.created_at(),
        suspended: profile.is_suspended(),
        wallet: state.wallet(),
        grants: profile.grants(),
        loss_allowance_usd: losses.allowance(&state.settings).min(most),
        loss_today_usd: losses.today(state.now()),
        lifetime_loss,
        open_runs: state.purchases.runs.open().count(),
    }
}

pub fn change_account(state: &mut State, change: &AccountChange) -> AccountInfo {
    if let Some(suspended) = change.suspended {
        state.access.profile.set_suspended(suspended);
    }
    if let Some(allowance) = change.loss_allowance_usd {
        state.money.losses.set_allowance(allowance);
    }
    inspect(state)
}

pub fn set_grant(state: &mut State, id: String, granted: bool) -> Result<AccountInfo, ApiError> {
    if granted {
        state.access.profile.grant(id)?;
    } else {
        state.access.profile.remove_grant(&id);
    }
    Ok(inspect(state))
}

pub fn credit(state: &mut State, credit: &NewCredit) -> Result<Posted, TransactionError> {
    post_once(
        state,
        &Posting { reference: Some(&credit.reference), ..Posting::new(EntryKind::Credit, credit.amount_usd) },
    )
}

pub fn adjust(state: &mut State, adjustment: &NewAdjustment) -> Result<Posted, TransactionError> {
    check_name("reason", &adjustment.reason)?;
    let posting = Posting::caused_by(EntryCause::Adjustment, adjustment.amount_usd, &adjustment.reference);
    post_once(state, &Posting { reason: Some(&adjustment.reason), ..posting })
}

fn post_once(state: &mut State, posting: &Posting<'_>) -> Result<Posted, TransactionError> {
    if let Some(entry) = state.money.ledger.earlier(posting, true)? {
        return Ok(posted(state, entry, true));
    }
    let entry = state.money.ledger.post(posting, state.now())?;
    Ok(posted(state, entry, false))
}

/// Gives the money back to the balance, and to the budgets of the period that it was spent in.
pub fn refund(state: &mut State, mut run: Run, refund: &NewRefund) -> Result<Posted, TransactionError> {
    let now = state.now();
    let left = run.charge().saturating_sub(run.refunded);
    let amount = refund.amount_usd.unwrap_or(left);
    let terms = state.purchases.runs.terms().get(&run.terms_id)?;
    let posting = Posting {
        run_id: Some(&run.id),
        tool_id: Some(&terms.tool_id),
        reference: Some(&refund.reference),
        ..Posting::new(EntryKind::Refund, amount)
    };
    if let Some(entry) = state.money.ledger.earlier(&posting, refund.amount_usd.is_some())? {
        return Ok(posted(state, entry, true));
    }
    run.check_ended()?;
    if amount > left || amount.is_zero() {
        let problem = format!("cannot be refunded: {left} is left of the run's charge");
        return Err(ApiError::invalid("amount_usd", problem).with("refundable_usd", left).into());
    }
    let entry = state.money.ledger.post(&posting, now)?;
    run.refunded = run.refunded.saturating_add(amount);
    state.purchases.runs.update(&run, None)?;
    state.purchases.batches.count_refund(&run, amount)?;
    spend::count_spend(state, &run, |spent| spent.saturating_sub(amount))?;
    state.books.usage.count(&run, &terms.tool_id, Sums { refunded_usd: amount, ..Sums::default() })?;
    let takings = Takings { refunded_usd: amount, ..Takings::default() };
    state.books.outbox.report_activity(&terms.tool_id, &run, None, &takings, now)?;
    Ok(posted(state, entry, false))
}

/// Returns the payment that has paid the top-up, if one has.
pub fn learn_of_payment(tx: &mut Transaction<'_>, news: &PaymentNews) -> Result<Option<String>, TransactionError> {
    let now = tx.state.now();
    let payment_intent = tx.state.money.top_ups.learn(news, &mut tx.state.money.ledger, now)?;
    tx.state.purchases.batches.wake_all();
    if !tx.state.wallet().debt_usd.is_zero() {
        tx.traffic.doubt_waiting_runs(&tx.state.purchases.runs);
    }
    Ok(payment_intent)
}

fn posted(state: &State, entry: LedgerEntry, replayed: bool) -> Posted {
    let Wallet { balance_usd, held_usd, available_usd, debt_usd } = state.wallet();
    Posted { entry, replayed, balance_usd, held_usd, available_usd, debt_usd }
}
