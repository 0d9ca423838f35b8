//! A run that has waited is checked again before it is sent, so that a switch stops spending at once.

use toolbooth_run::Run;
use toolbooth_sql::TransactionError;
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, Code, Hint, HintCode};

use super::approve::needs_approval;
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
    bearer.key().check_allowed(&terms.tool_id, &terms.provider)?;
    if !run.hold.own_key {
        tx.state.access.check_grant(terms)?;
    }
    if needs_approval(bearer, run, terms) {
        let hint = Hint::new(HintCode::RetryWithNewKey, "Send the call again with a new key, which asks the owner.");
        return Err(ApiError::new(Code::ApprovalRequired, "The call now needs the owner's approval.", hint).into());
    }
    check_not_in_debt(tx.state, run)?;
    let limits = tx.state.standings().up_to(run.seq).limits(bearer, run.session_id.as_deref())?;
    Ok(limits.check_still_covers(run)?)
}

fn check_not_in_debt(state: &State, run: &Run) -> Result<(), ApiError> {
    let debt = state.wallet().debt_usd;
    if debt.is_zero() || run.reserved().is_zero() {
        return Ok(());
    }
    let hint = Hint::new(HintCode::TopUp, "Add money to the account, then send the call with a new key.");
    Err(ApiError::new(Code::InsufficientBalance, format!("Money was taken back, and the account owes {debt}."), hint))
}
