//! Counts a run's spend, or its loss, against every budget that it belongs to.

use toolbooth_run::Run;
use toolbooth_sql::TransactionError;
use toolbooth_wire::Usd;

use crate::{access::Key, state::State, store::Spend};

/// Applies `change` to every counter that the run belongs to, and returns the run's key.
pub fn count_spend(state: &mut State, run: &Run, change: impl Fn(Usd) -> Usd) -> Result<Key, TransactionError> {
    state.money.budgets.count_spend(run, &change)?;
    state.money.session_caps.note_spend(run)?;
    change_spenders(state, run, |spend| spend.change(run.created_at, &change))
}

/// Applies `change` to the counters of the run's member, app and key, and returns the run's key.
pub fn change_spenders(state: &mut State, run: &Run, change: impl Fn(&mut Spend)) -> Result<Key, TransactionError> {
    state.access.members.count_spend(run.caller.person_id.as_deref(), run.created_at, &change)?;
    state.access.delegations.count_spend(run.into(), &change)?;
    let key = state.access.keys.get(&run.caller.key_id)?;
    let mut spend = state.access.keys.spend(&key).clone();
    change(&mut spend);
    state.access.keys.set_spend(key.id(), spend)?;
    Ok(key)
}
