//! Makes and revokes keys.

use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    account::{KeyInfo, KeyPage, KeyQuery, NewKey, Scope},
    json,
    limits::{LIVE_KEYS_PER_MEMBER_MAX, MEMBER_RULE_BYTES_MAX},
};

use super::call_rules;
use crate::{
    access::{Ruled, Who},
    state::State,
};

pub fn revoke_key(state: &mut State, key_id: &str) -> Result<KeyInfo, TransactionError> {
    let now = state.now();
    state.access.delegations.end_all_of_key(key_id)?;
    state.money.session_caps.remove_unused(key_id, now)?;
    state.access.call_rules.remove_with_apps(key_id)?;
    state.access.keys.revoke(key_id, now)
}

/// It belongs to the person whose sign-in or key has made it.
pub fn create_key(
    state: &mut State,
    who: &Who,
    key_id: String,
    hash: String,
    new: NewKey,
) -> Result<KeyInfo, TransactionError> {
    let now = state.now();
    if let Some(person_id) = who.member_at_console() {
        check_members_key(state, person_id, &new)?;
    }
    let person_id = who.bearer().ok().and_then(|bearer| bearer.key().person_id());
    let rules = new.rules.clone().unwrap_or_default();
    let created = state.access.keys.create(key_id, hash, new, person_id, now)?;
    call_rules::set(state, who, Ruled::Key(&created.key_id), &rules)?;
    let active_runs = state.purchases.runs.all_active();
    let in_use: Vec<&str> = active_runs.map(|active| active.run.caller.key_id.as_str()).collect();
    for key_id in state.access.keys.sweep(&in_use, now)? {
        state.access.delegations.end_all_of_key(&key_id)?;
        state.money.session_caps.remove_unused(&key_id, now)?;
        state.access.call_rules.remove_with_apps(&key_id)?;
    }
    Ok(KeyInfo { rules, ..created })
}

pub fn list_keys(state: &State, who: &Who, query: &KeyQuery) -> Result<KeyPage, TransactionError> {
    let mut page = state.access.keys.list(query, who.member_at_console(), state.now())?;
    for key in &mut page.keys {
        key.rules = state.access.call_rules.of(Ruled::Key(&key.key_id))?;
    }
    Ok(page)
}

fn check_members_key(state: &State, person_id: &str, new: &NewKey) -> Result<(), TransactionError> {
    if new.scopes.contains(&Scope::Manage) {
        return Err(ApiError::invalid("scopes", "cannot have `manage` on a key that a member makes").into());
    }
    let live = state.access.keys.live_of_person(person_id, state.now())?;
    if live.iter().filter(|key| !key.is_personal()).count() >= LIVE_KEYS_PER_MEMBER_MAX {
        let message = format!("You have reached a member's limit of {LIVE_KEYS_PER_MEMBER_MAX} live keys.");
        let hint = Hint::new(HintCode::FixRequest, "Revoke one first.");
        return Err(ApiError::new(Code::LimitReached, message, hint).into());
    }

    let Some(rules) = new.rules.as_ref().filter(|rules| !rules.is_empty()) else { return Ok(()) };
    let kept = live.iter().map(|key| state.access.call_rules.bytes_of(Ruled::Key(key.id())));
    if kept.fold(json::text(rules).len(), usize::saturating_add) > MEMBER_RULE_BYTES_MAX {
        let message = format!("The rules of your keys would pass a member's limit of {MEMBER_RULE_BYTES_MAX} bytes.");
        let hint = Hint::new(HintCode::FixRequest, "Revoke a key that has rules first.");
        return Err(ApiError::new(Code::LimitReached, message, hint).into());
    }
    Ok(())
}
