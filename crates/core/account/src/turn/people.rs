//! The commands about members, and about the keys that belong to them.

use serde_json::value::RawValue;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Usd,
    account::{KeyInfo, NewKey, Scope},
    json,
    ledger::EntryCause,
    limits::LIVE_KEYS_PER_MEMBER_MAX,
    people::{MemberChange, MemberInfo, MemberList, NewMember, Person, Role},
};

use super::Turn;
use crate::{
    access::{delegations::Delegation, keys::forbidden, members::Member, who::Who},
    message::MemberCommand,
    money::ledger::Posting,
};

impl Turn<'_> {
    pub(super) fn obey_about_members(
        &mut self,
        who: &Who,
        command: MemberCommand,
    ) -> Result<Box<RawValue>, TransactionError> {
        let member = match command {
            MemberCommand::List => {
                let members = self.state.members.all()?.iter().map(|member| self.member_info(member)).collect();
                return Ok(json::raw(&MemberList { members }));
            }
            MemberCommand::Found { founder, member_id, welcome_usd } => {
                return Ok(json::raw(&self.found(founder, member_id, welcome_usd)?));
            }
            MemberCommand::Invite { member_id, new } => {
                self.state.members.invite(member_id, new, matches!(who, Who::Admin), self.now)?
            }
            MemberCommand::Change { member_id, change } => self.change_member(who, &member_id, &change)?,
            MemberCommand::Remove { member_id } => self.remove_member(who, &member_id)?,
            MemberCommand::SignIn { person, id, hash } => self.sign_in(&person, id, hash)?,
        };
        Ok(json::raw(&self.member_info(&member)))
    }

    fn member_info(&self, member: &Member) -> MemberInfo {
        MemberInfo { standings: self.state.standings(self.now).of_member(member), ..member.info().clone() }
    }

    /// Repeating it changes nothing.
    fn found(&mut self, founder: Person, member_id: String, welcome: Usd) -> Result<(), TransactionError> {
        let state = &mut *self.state;
        if state.ledger.stake().is_some() {
            return Ok(());
        }
        state.ledger.start_counting_paid_in();
        let owner =
            NewMember { person_id: Some(founder.person_id.clone()), role: Some(Role::Owner), ..NewMember::default() };
        state.members.invite(member_id, owner, false, self.now)?;
        if !welcome.is_zero() {
            state
                .ledger
                .post(&Posting::caused_by(EntryCause::Welcome, welcome.into(), &founder.person_id), self.now)?;
        }
        Ok(())
    }

    fn sign_in(&mut self, person: &Person, id: String, hash: String) -> Result<Member, TransactionError> {
        let Some(member) = self.state.members.join(person, self.now)? else {
            return Err(forbidden(
                "You are not a member of that account.".to_owned(),
                "Ask its owner for an invitation.",
            )
            .into());
        };
        self.keep_personal_key(&member)?;
        self.state.delegations.add(&Delegation::new(id, member.personal_key_id(), hash, None, self.now), self.now)?;
        Ok(member)
    }

    fn keep_personal_key(&mut self, member: &Member) -> Result<(), TransactionError> {
        let MemberInfo { person_id: Some(person_id), name: Some(name), email, role, .. } = member.info() else {
            return Ok(());
        };
        self.state.keys.keep_personal(
            &member.personal_key_id(),
            person_id,
            email.as_ref().unwrap_or(name),
            role.scopes(),
            self.now,
        )
    }

    fn change_member(&mut self, who: &Who, id: &str, change: &MemberChange) -> Result<Member, TransactionError> {
        let before = self.state.members.get(id)?;
        let is_demoted = change.role == Some(Role::Member);
        if is_demoted {
            self.check_another_owner_stays(who, &before)?;
        }
        let member = self.state.members.change(before, change)?;
        self.keep_personal_key(&member)?;
        if is_demoted {
            self.end_keys_of(&member, |key| key.scopes.contains(&Scope::Manage))?;
        }
        Ok(member)
    }

    fn remove_member(&mut self, who: &Who, id: &str) -> Result<Member, TransactionError> {
        let member = self.state.members.get(id)?;
        self.check_another_owner_stays(who, &member)?;
        self.end_keys_of(&member, |_| true)?;
        self.state.members.remove(&member)?;
        Ok(member)
    }

    /// The operator, and a key that is nobody's, are not locked out by it.
    fn check_another_owner_stays(&self, who: &Who, leaving: &Member) -> Result<(), TransactionError> {
        let is_person = who.bearer().is_ok_and(|bearer| bearer.key().person_id().is_some());
        let owners = self.state.members.all()?.iter().filter(|member| member.is_joined_owner()).count();
        if is_person && leaving.is_joined_owner() && owners == 1 {
            return Err(
                forbidden("The account would have no owner.".to_owned(), "Make someone else an owner first.").into()
            );
        }
        Ok(())
    }

    fn end_keys_of(&mut self, member: &Member, is_chosen: impl Fn(&KeyInfo) -> bool) -> Result<(), TransactionError> {
        let Some(person_id) = &member.info().person_id else { return Ok(()) };
        for key in self.state.keys.live_of_person(person_id, self.now)? {
            if is_chosen(key.info()) {
                self.revoke_key(key.id())?;
            }
        }
        Ok(())
    }

    pub(super) fn revoke_key(&mut self, key_id: &str) -> Result<KeyInfo, TransactionError> {
        self.state.delegations.end_all_of_key(key_id)?;
        self.state.session_caps.remove_unused(key_id, self.now)?;
        self.state.keys.revoke(key_id, self.now)
    }

    /// It belongs to the person whose sign-in or key has made it.
    pub(super) fn create_key(
        &mut self,
        who: &Who,
        key_id: String,
        hash: String,
        new: NewKey,
    ) -> Result<KeyInfo, TransactionError> {
        if let Some(person_id) = who.member_at_console() {
            self.check_members_key(person_id, &new)?;
        }
        let person_id = who.bearer().ok().and_then(|bearer| bearer.key().person_id());
        let created = self.state.keys.create(key_id, hash, new, person_id, self.now)?;
        let active_runs = self.state.runs.all_active();
        let in_use: Vec<&str> = active_runs.map(|active| active.run.caller.key_id.as_str()).collect();
        for key_id in self.state.keys.sweep(&in_use, self.now)? {
            self.state.delegations.end_all_of_key(&key_id)?;
            self.state.session_caps.remove_unused(&key_id, self.now)?;
        }
        Ok(created)
    }

    fn check_members_key(&self, person_id: &str, new: &NewKey) -> Result<(), TransactionError> {
        if new.scopes.contains(&Scope::Manage) {
            return Err(ApiError::invalid("scopes", "cannot have `manage` on a key that a member makes").into());
        }
        let live = self.state.keys.live_of_person(person_id, self.now)?;
        if live.iter().filter(|key| !key.is_personal()).count() >= LIVE_KEYS_PER_MEMBER_MAX {
            let message = format!("You have reached a member's limit of {LIVE_KEYS_PER_MEMBER_MAX} live keys.");
            return Err(ApiError::new(
                Code::LimitReached,
                message,
                Hint::new(HintCode::FixRequest, "Revoke one first."),
            )
            .into());
        }
        Ok(())
    }
}
