//! Budgets, as an account's owner sets and reads them.

use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError,
    account::{Budget, BudgetChange, BudgetInfo, BudgetList, BudgetScope, Scope},
    routes::Guard,
};

use crate::{
    access::{Key, Who},
    rules::purchases::permit,
    state::State,
};

pub fn list_budgets(state: &State) -> Result<BudgetList, SqlError> {
    let mut budgets = vec![account_budget(state)];
    for key in state.access.keys.live_in_brief(state.now())? {
        budgets.push(key_budget(state, &key));
    }
    for (id, budget) in state.money.budgets.of_all_sessions()? {
        budgets.push(session_budget(state, id, budget)?);
    }
    budgets.retain(|info| !info.budget.is_empty());
    Ok(BudgetList { budgets })
}

/// Replaces a budget. An empty one removes it.
pub fn set_budget(
    state: &mut State,
    who: &Who,
    scope: BudgetScope,
    id: Option<String>,
    budget: Budget,
) -> Result<BudgetInfo, TransactionError> {
    match (scope, id) {
        (BudgetScope::Key, Some(id)) => {
            state.access.keys.check_listed(&id, None)?;
            state.access.keys.set_budget(&id, budget)?;
            Ok(key_budget(state, &state.access.keys.get(&id)?))
        }
        (BudgetScope::Session, Some(id)) => match who.check(Guard::Scope(Scope::Manage)) {
            Ok(()) => set_session_budget(state, id, budget),
            Err(_) if budget.total_usd.is_some() => cap_session(state, who, id, budget),
            Err(not_the_owner) => Err(not_the_owner.into()),
        },
        (BudgetScope::Session, None) => Err(ApiError::invalid("session_id", "is required").into()),
        _ => {
            state.money.budgets.set_for_account(budget)?;
            Ok(account_budget(state))
        }
    }
}

/// Unlike [`set_budget`], it never removes the totals that agents have put on a session.
pub fn change_budget(
    state: &mut State,
    who: &Who,
    scope: BudgetScope,
    id: Option<String>,
    change: BudgetChange,
) -> Result<BudgetInfo, TransactionError> {
    let current = match (scope, &id) {
        (BudgetScope::Session, Some(id)) => {
            let budget = change.applied_to(state.money.budgets.of_session(id)?);
            state.money.budgets.set_for_session(id, &budget)?;
            return Ok(session_budget(state, id.clone(), budget)?);
        }
        (BudgetScope::Key, Some(id)) => state.access.keys.get(id)?.info().budget,
        _ => *state.money.budgets.of_account(),
    };
    set_budget(state, who, scope, id, change.applied_to(current))
}

/// Removing it also removes the totals that agents have put on the session.
fn set_session_budget(state: &mut State, id: String, budget: Budget) -> Result<BudgetInfo, TransactionError> {
    state.money.budgets.set_for_session(&id, &budget)?;
    if budget.is_empty() {
        state.money.session_caps.remove_all_on(&id)?;
    }
    Ok(session_budget(state, id, budget)?)
}

pub fn cap_session(state: &mut State, who: &Who, id: String, budget: Budget) -> Result<BudgetInfo, TransactionError> {
    who.check(Guard::Scope(Scope::Invoke))?;
    permit::check_storage(state)?;
    let bearer = who.bearer()?;
    state.money.session_caps.set_or_lower(&id, bearer, budget, state.now())?;
    let standings = state.standings();
    let own = standings.of_own_cap(bearer, &id)?;
    let owners = standings.of_session(&id, &state.money.budgets.of_session(&id)?)?;
    let standings = own.into_iter().chain(owners).collect();
    Ok(BudgetInfo { scope: BudgetScope::Session, id: Some(id), budget, standings })
}

fn account_budget(state: &State) -> BudgetInfo {
    let standings = state.standings().of_account();
    BudgetInfo { scope: BudgetScope::Account, id: None, budget: *state.money.budgets.of_account(), standings }
}

fn key_budget(state: &State, key: &Key) -> BudgetInfo {
    let standings = state.standings().of_key(key);
    BudgetInfo { scope: BudgetScope::Key, id: Some(key.id().to_owned()), budget: key.info().budget, standings }
}

fn session_budget(state: &State, id: String, budget: Budget) -> Result<BudgetInfo, SqlError> {
    let standing = state.standings().of_session(&id, &budget)?;
    Ok(BudgetInfo { scope: BudgetScope::Session, id: Some(id), budget, standings: standing.into_iter().collect() })
}
