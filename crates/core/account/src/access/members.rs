//! The account's people, with their roles, budgets and spend.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    account::Budget,
    limits::MEMBERS_MAX,
    people::{MemberChange, MemberInfo, NewMember, Person, Role},
};

use crate::store::{Recent, Saved, Spend, Store};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    /// Without its standings and rules.
    info: MemberInfo,
    /// It may be behind: read [`Members::spend`].
    spend: Spend,
}

impl Member {
    pub fn info(&self) -> &MemberInfo {
        &self.info
    }

    /// Of the key that their sign-ins stand on.
    pub fn personal_key_id(&self) -> String {
        self.info.member_id.replacen("mem_", "key_", 1)
    }

    pub fn is_joined_owner(&self) -> bool {
        self.info.role == Role::Owner && self.info.joined_at.is_some()
    }

    fn check_budget(&self) -> Result<(), ApiError> {
        if self.info.role == Role::Owner && !self.info.budget.is_empty() {
            return Err(ApiError::invalid("budget", "does not apply to an owner, who could lift it"));
        }
        if self.info.budget.per_session_usd.is_some() {
            return Err(ApiError::invalid("per_session_usd", "does not apply to a member"));
        }
        Ok(())
    }
}

pub struct Members {
    store: Rc<Store>,
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// It stands in for what the table has.
    #[serde(skip_serializing_if = "Recent::is_empty")]
    member_spend: Recent<String, Spend, 2>,
}

impl Members {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn all(&self) -> Result<Vec<Member>, SqlError> {
        self.store.records("SELECT record FROM members ORDER BY seq", &[])
    }

    fn find(&self, id: &str) -> Result<Option<Member>, SqlError> {
        self.store.record("SELECT record FROM members WHERE id = ?", &[id.into()])
    }

    pub fn get(&self, id: &str) -> Result<Member, TransactionError> {
        let Some(member) = self.find(id)? else {
            let hint = Hint::new(HintCode::FixRequest, "GET /v1/members lists the account's members.");
            return Err(ApiError::new(Code::NotFound, "The account has no such member.", hint).into());
        };
        Ok(member)
    }

    pub fn of_person(&self, person_id: Option<&str>) -> Result<Option<Member>, SqlError> {
        let Some(person_id) = person_id else { return Ok(None) };
        self.store.record("SELECT record FROM members WHERE person_id = ?", &[person_id.into()])
    }

    /// Sending the same invitation again changes nothing.
    pub fn invite(
        &mut self,
        member_id: String,
        new: NewMember,
        invited_by_operator: bool,
        now: Millis,
    ) -> Result<Member, TransactionError> {
        let NewMember { email, person_id, role, budget, rules: _ } = new.checked()?;
        let (role, budget) = (role.unwrap_or_default(), budget.unwrap_or_default());
        let select = "SELECT record FROM members WHERE email = ? OR person_id = ?";
        if let Some(mut known) =
            self.store.record::<Member>(select, &[email.as_ref().into(), person_id.as_ref().into()])?
        {
            if (known.info.role, known.info.budget) == (role, budget) {
                if invited_by_operator && !known.info.invited_by_operator && known.info.joined_at.is_none() {
                    known.info.invited_by_operator = true;
                    self.save(&known)?;
                }
                return Ok(known);
            }
            let problem = "belongs to someone who is a member already, with another role or budget";
            return Err(ApiError::invalid("email", problem).with("member_id", &known.info.member_id).into());
        }
        if self.store.number("SELECT count(*) FROM members", &[])? >= MEMBERS_MAX {
            let message = format!("The account has reached its limit of {MEMBERS_MAX} members.");
            let hint = Hint::new(HintCode::AskOwner, "Remove one first.");
            return Err(ApiError::new(Code::LimitReached, message, hint).into());
        }
        let info = MemberInfo {
            member_id,
            person_id,
            email,
            name: None,
            role,
            budget,
            standings: Vec::new(),
            rules: Vec::new(),
            warnings: Vec::new(),
            created_at: now,
            joined_at: None,
            invited_by_operator,
        };
        let member = Member { info, spend: Spend::default() };
        self.save(&member)?;
        Ok(member)
    }

    /// For a person who has signed in. It takes up their invitation, unless they are a member already.
    pub fn join(&mut self, person: &Person, now: Millis) -> Result<Option<Member>, TransactionError> {
        const INVITED: &str = "FROM members WHERE email IN (SELECT value FROM json_each(?)) AND person_id IS NULL";
        let addresses = person.addresses();
        let found = match self.of_person(Some(&person.person_id))? {
            Some(member) => Some(member),
            None => self.store.record(&format!("SELECT record {INVITED}"), &[Cell::json(&addresses)])?,
        };
        let Some(mut member) = found else { return Ok(None) };
        member.info.person_id = Some(person.person_id.clone());
        let known_as = member.info.email.take().filter(|email| addresses.contains(&email.as_str()));
        member.info.email = known_as.or(addresses.first().copied().map(String::from));
        member.info.name = Some(person.name.clone());
        member.info.joined_at.get_or_insert(now);
        self.save(&member)?;
        // A second invitation would let them back in after they had been removed.
        self.store.run(&format!("DELETE {INVITED}"), &[Cell::json(&addresses)])?;
        Ok(Some(member))
    }

    pub fn change(&mut self, mut member: Member, change: &MemberChange) -> Result<Member, TransactionError> {
        if change.role == Some(Role::Owner) {
            member.info.budget = Budget::default();
        }
        member.info.role = change.role.unwrap_or(member.info.role);
        member.info.budget = change.budget.unwrap_or(member.info.budget);
        member.info.budget = change.budget_change.unwrap_or_default().applied_to(member.info.budget);
        self.save(&member)?;
        Ok(member)
    }

    pub fn remove(&mut self, member: &Member) -> Result<(), SqlError> {
        self.store.run("DELETE FROM members WHERE id = ?", &[(&member.info.member_id).into()])
    }

    fn save(&mut self, member: &Member) -> Result<(), TransactionError> {
        member.check_budget()?;
        let MemberInfo { member_id, person_id, email, .. } = &member.info;
        let upsert = "INSERT INTO members VALUES (NULL, ?1, ?2, ?3, ?4)
            ON CONFLICT (id) DO UPDATE SET person_id = ?2, email = ?3, record = ?4";
        let row = [member_id.into(), person_id.as_ref().into(), email.as_ref().into(), Cell::json(member)];
        Ok(self.store.run(upsert, &row)?)
    }

    pub fn spend<'a>(&'a self, member: &'a Member) -> &'a Spend {
        self.saved.member_spend.get(&member.info.member_id).unwrap_or(&member.spend)
    }

    pub fn count_spend(
        &mut self,
        person_id: Option<&str>,
        accepted_at: Millis,
        change: impl Fn(&mut Spend),
    ) -> Result<(), TransactionError> {
        // What they spent before they were removed and invited again is not this member's.
        let current = self.of_person(person_id)?.filter(|member| member.info.created_at <= accepted_at);
        let Some(member) = current else { return Ok(()) };
        let mut spend = self.spend(&member).clone();
        change(&mut spend);
        if let Some((id, spend)) = self.saved.edit().member_spend.put(member.info.member_id, spend)
            && let Some(pushed_out) = self.find(&id)?
        {
            self.save(&Member { spend, ..pushed_out })?;
        }
        Ok(())
    }
}
