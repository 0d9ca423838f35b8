//! A run that has waited is checked again before it is sent, so that a switch stops spending at once.

use toolbooth_run::Run;
use toolbooth_sql::TransactionError;
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, Code, Hint, HintCode};

use super::{
    approve::{needs_approval, personally_connected_at},
    connect, permit,
};
use crate::{
    access::Bearer,
    money::{Fit, Risk},
    rules::money::losses,
    state::State,
    transaction::Transaction,
};

pub fn still_fits(tx: &Transaction<'_>, run: &Run, terms: &Terms) -> Result<Fit, TransactionError> {
    let bearer = tx.state.access.bearer_of(run.into(), tx.state.now())?;
    check_still_allowed(tx, &bearer, run, terms)?;
    match Risk::of(&run.hold, &run.plan.tariff, terms) {
        Some(risk) => Ok(losses::fit(tx, &bearer, risk, terms)?),
        None => Ok(Fit::Now),
    }
}

fn check_still_allowed(
    tx: &Transaction<'_>,
    bearer: &Bearer,
    run: &Run,
    terms: &Terms,
) -> Result<(), TransactionError> {
    tx.state.access.check_not_suspended()?;
    if tx.traffic.disabled().surely_has(terms, tx.state.now()) {
        let message = format!("The operator has disabled `{}`.", terms.tool_id);
        let hint = Hint::new(HintCode::FindTool, "Use another tool for the task.");
        return Err(ApiError::new(Code::ToolNotExecutable, message, hint).into());
    }
    bearer.key().check_allowed(&terms.tool_id)?;
    let rule_message = permit::check_rules(tx.state, bearer, terms, run.rules_version, || input_of(tx.state, run))?;
    if let Some(own) = &run.connection {
        tx.state.access.connections.find(&own.used.connection_id)?.ok_or_else(connect::disconnected)?;
    }
    if !run.hold.own_key {
        tx.state.access.check_grant(terms)?;
    }
    let has_other_account = run.is_approved && personally_connected_at(tx.state, run)? > Some(run.created_at);
    if needs_approval(bearer, run, terms) || (rule_message.is_some() && !run.is_approved) || has_other_account {
        let hint = Hint::new(HintCode::RetryWithNewKey, "Send the call again with a new key, which asks the owner.");
        let message = format!("The call now needs the owner's approval. {}", rule_message.unwrap_or_default());
        return Err(ApiError::new(Code::ApprovalRequired, message.trim_end(), hint).into());
    }
    check_not_in_debt(tx.state, run)?;
    let limits = tx.state.standings().up_to(run.seq).limits(bearer, run.session_id.as_deref())?;
    Ok(limits.check_still_covers(run)?)
}

/// A transaction cannot wait for R2, so a large input cannot be held to a new rule.
fn input_of(state: &State, run: &Run) -> Result<String, TransactionError> {
    if run.input_blob.is_none() {
        return Ok(state.purchases.runs.input(run.seq)?);
    }
    let hint = Hint::new(HintCode::RetryWithNewKey, "Send the call again with a new key, which checks it anew.");
    Err(ApiError::new(Code::Forbidden, "The rules on the call's input changed while it waited.", hint).into())
}

fn check_not_in_debt(state: &State, run: &Run) -> Result<(), ApiError> {
    let debt = state.wallet().debt_usd;
    if debt.is_zero() || run.reserved().is_zero() {
        return Ok(());
    }
    let hint = Hint::new(HintCode::TopUp, "Add money to the account, then send the call with a new key.");
    Err(ApiError::new(Code::InsufficientBalance, format!("Money was taken back, and the account owes {debt}."), hint))
}
