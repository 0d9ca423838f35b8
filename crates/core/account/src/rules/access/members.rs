//! Members: how they join, change and leave, and what that does to their keys.

use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    Usd,
    account::{KeyInfo, Scope},
    ledger::EntryCause,
    people::{MemberChange, MemberInfo, NewMember, Person, Role},
};

use super::{call_rules, connections, keys};
use crate::{
    access::{Delegation, Member, Ruled, Who, keys::forbidden},
    money::Posting,
    state::State,
};

pub fn member_info(state: &State, member: &Member) -> Result<MemberInfo, SqlError> {
    let rules = state.access.call_rules.of(Ruled::Member(&member.info().member_id))?;
    Ok(MemberInfo { standings: state.standings().of_member(member), rules, ..member.info().clone() })
}

pub fn invite(state: &mut State, who: &Who, member_id: String, new: &NewMember) -> Result<Member, TransactionError> {
    let now = state.now();
    let member = state.access.members.invite(member_id, new.clone(), matches!(who, Who::Admin), now)?;
    new.rules
        .iter()
        .try_for_each(|rules| call_rules::set(state, who, Ruled::Member(&member.info().member_id), rules))?;
    Ok(member)
}

/// Repeating it changes nothing.
pub fn found(state: &mut State, founder: Person, member_id: String, welcome: Usd) -> Result<(), TransactionError> {
    let now = state.now();
    if state.money.ledger.stake().is_some() {
        return Ok(());
    }
    state.money.ledger.start_counting_paid_in();
    let owner =
        NewMember { person_id: Some(founder.person_id.clone()), role: Some(Role::Owner), ..NewMember::default() };
    state.access.members.invite(member_id, owner, false, now)?;
    if !welcome.is_zero() {
        state.money.ledger.post(&Posting::caused_by(EntryCause::Welcome, welcome.into(), &founder.person_id), now)?;
    }
    Ok(())
}

pub fn sign_in(state: &mut State, person: &Person, id: String, hash: String) -> Result<Member, TransactionError> {
    let now = state.now();
    let Some(member) = state.access.members.join(person, now)? else {
        return Err(forbidden("You are not a member of that account.", "Ask its owner for an invitation.").into());
    };
    keep_personal_key(state, &member)?;
    state.access.delegations.add(&Delegation::new(id, member.personal_key_id(), hash, None, now), now)?;
    Ok(member)
}

fn keep_personal_key(state: &mut State, member: &Member) -> Result<(), TransactionError> {
    let MemberInfo { person_id: Some(person_id), name: Some(name), email, role, .. } = member.info() else {
        return Ok(());
    };
    state.access.keys.keep_personal(
        &member.personal_key_id(),
        person_id,
        email.as_ref().unwrap_or(name),
        role.scopes(),
        state.now(),
    )
}

pub fn change_member(
    state: &mut State,
    who: &Who,
    id: &str,
    change: &MemberChange,
) -> Result<Member, TransactionError> {
    let before = state.access.members.get(id)?;
    let is_demoted = change.role == Some(Role::Member);
    if is_demoted {
        check_another_owner_stays(state, who, &before)?;
    }
    let member = state.access.members.change(before, change)?;
    change.rules.iter().try_for_each(|rules| call_rules::set(state, who, Ruled::Member(id), rules))?;
    keep_personal_key(state, &member)?;
    if is_demoted {
        end_keys_of(state, &member, |key| key.scopes.contains(&Scope::Manage))?;
    }
    Ok(member)
}

pub fn remove_member(state: &mut State, who: &Who, id: &str) -> Result<Member, TransactionError> {
    let member = state.access.members.get(id)?;
    check_another_owner_stays(state, who, &member)?;
    end_keys_of(state, &member, |_| true)?;
    member.info().person_id.iter().try_for_each(|person_id| connections::end_all_of(state, person_id))?;
    state.access.call_rules.remove(Ruled::Member(id))?;
    state.access.members.remove(&member)?;
    Ok(member)
}

/// The operator, and a key that is nobody's, are not locked out by it.
fn check_another_owner_stays(state: &State, who: &Who, leaving: &Member) -> Result<(), TransactionError> {
    let is_person = who.bearer().is_ok_and(|bearer| bearer.key().person_id().is_some());
    let owners = state.access.members.all()?.iter().filter(|member| member.is_joined_owner()).count();
    if is_person && leaving.is_joined_owner() && owners == 1 {
        return Err(forbidden("The account would have no owner.", "Make someone else an owner first.").into());
    }
    Ok(())
}

fn end_keys_of(
    state: &mut State,
    member: &Member,
    is_chosen: impl Fn(&KeyInfo) -> bool,
) -> Result<(), TransactionError> {
    let Some(person_id) = &member.info().person_id else { return Ok(()) };
    for key in state.access.keys.live_of_person(person_id, state.now())? {
        if is_chosen(key.info()) {
            keys::revoke_key(state, key.id())?;
        }
    }
    Ok(())
}
