//! Whether a caller may run a tool at all, and on whose provider key.

use toolbooth_terms::{Terms, bill::Deal};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    limits::{ACCOUNT_BYTES_MAX, OPEN_RUNS_MAX},
};

use crate::{access::Key, state::State};

pub fn deal_for(state: &State, key: &Key, session_id: Option<&str>, terms: &Terms) -> Result<Deal, ApiError> {
    state.access.check_not_suspended()?;
    key.check_allowed(&terms.tool_id, &terms.provider)?;
    if key.info().budget.per_session_usd.is_some() && session_id.is_none() {
        return Err(ApiError::invalid("session_id", "is required, because this key has a cap for each session"));
    }
    let has_own_key = state.access.has_own_key(terms);
    if !has_own_key {
        state.access.check_grant(terms)?;
    }
    check_capacity(state)?;
    if has_own_key {
        return Ok(Deal::OwnKey);
    }
    Ok(state.money.promotions.deal(terms, &state.purchases.runs, state.now()))
}

fn check_capacity(state: &State) -> Result<(), ApiError> {
    if state.purchases.runs.in_memory().open_count() >= OPEN_RUNS_MAX {
        let message = format!("The account is at its limit of {OPEN_RUNS_MAX} open runs.");
        let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
        return Err(ApiError::new(Code::TooManyOpenRuns, message, hint));
    }
    check_storage(state)
}

pub fn check_storage(state: &State) -> Result<(), ApiError> {
    if state.size_bytes() >= ACCOUNT_BYTES_MAX {
        let message = format!("The account is at its limit of {ACCOUNT_BYTES_MAX} stored bytes.");
        let hint = Hint::new(HintCode::AskOperator, "Ask the operator for a new account.");
        return Err(ApiError::new(Code::LimitReached, message, hint));
    }
    Ok(())
}
