//! Sets the rules of the account, a member, a key or an app.

use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    ApiError,
    account::Scope,
    limits::ACCOUNT_RULE_BYTES_MAX,
    routes::Operation,
    rule::{Rule, RuleList},
};

use super::callers;
use crate::{
    access::{Ruled, Who},
    state::State,
};

pub fn set(state: &mut State, who: &Who, ruled: Ruled<'_>, rules: &[Rule]) -> Result<(), TransactionError> {
    if let Ruled::Key(id) = ruled
        && !rules.is_empty()
        && state.access.keys.get(id)?.info().scopes.contains(&Scope::Manage)
    {
        return Err(ApiError::invalid("rules", "cannot be on a key with `manage`, which could lift them").into());
    }
    if !rules.is_empty() {
        remove_those_of_expired_keys(state)?;
    }
    let bytes_max = if who.manages() { ACCOUNT_RULE_BYTES_MAX } else { ACCOUNT_RULE_BYTES_MAX / 2 };
    state.access.call_rules.set(ruled, rules, bytes_max)
}

/// They bind nothing, and would in time use up the account's room for rules.
fn remove_those_of_expired_keys(state: &mut State) -> Result<(), SqlError> {
    let ended = state.access.keys.ended_among(&state.access.call_rules.key_ids(), state.now())?;
    ended.iter().try_for_each(|id| state.access.call_rules.remove_with_apps(id))
}

/// `id` is what the operation's path names.
pub fn replace(
    state: &mut State,
    who: &Who,
    (operation, id): (Operation, &str),
    rules: Vec<Rule>,
) -> Result<RuleList, TransactionError> {
    let mut way_round = None;
    match operation {
        Operation::SetKeyRules => {
            state.access.keys.check_listed(id, None)?;
            let own = who.bearer().ok().and_then(|bearer| bearer.key().person_id());
            if state.access.keys.get(id)?.person_id().is_some_and(|person| own != Some(person)) {
                way_round = Some("The key's person can make another key with no rules.");
            }
            set(state, who, Ruled::Key(id), &rules)?;
        }
        Operation::SetMemberRules => {
            state.access.members.get(id)?;
            set(state, who, Ruled::Member(id), &rules)?;
        }
        Operation::SetAppRules => {
            way_round = Some("A host that registers again, and is let in again, is another app with no rules.");
            let app = callers::visible_app(state, who, id)?;
            set(state, who, Ruled::App(app.key_id(), app.client().unwrap_or_default()), &rules)?;
        }
        _ => set(state, who, Ruled::Account, &rules)?,
    }
    let way_round = way_round.filter(|_| !rules.is_empty());
    let warning = way_round.map(|way| format!("{way} Those of its member or of the account would still hold."));
    Ok(RuleList { rules, warnings: warning.into_iter().collect() })
}
