//! Leads from a person to their accounts. It is only an index: each account decides who its members are.

use toolbooth_protocol::directory::{Founding, Membership};
use toolbooth_sql::{Cell, Row, SqlError};
use toolbooth_wire::{
    Millis,
    people::{MemberInfo, Person},
};

use crate::OperatorRecords;

const MEMBERSHIPS_MAX: i64 = 100;

impl OperatorRecords {
    /// The one that they used last comes first, and invitations after the others.
    pub(crate) fn memberships(&self, person: &Person) -> Result<Vec<Membership>, SqlError> {
        let select = "SELECT account_id, members.id, json_extract(record, '$.name'), max(signed_in_at),
                max((account_id, members.id) IN operator_invitations) AS by_operator
            FROM members JOIN accounts ON accounts.id = account_id
            WHERE person_id = ? OR (email IN (SELECT value FROM json_each(?)) AND person_id IS NULL)
            GROUP BY account_id ORDER BY max(signed_in_at) DESC, by_operator DESC, accounts.seq LIMIT ?";
        let params = [(&person.person_id).into(), Cell::json(&person.addresses()), MEMBERSHIPS_MAX.into()];
        let membership = |row: &Row| {
            let [account_id, member_id, name] = [0, 1, 2].map(|column| row.text(column).unwrap_or_default().to_owned());
            Membership {
                account_id,
                member_id,
                name,
                is_invitation: row.int(3).is_none(),
                invited_by_operator: row.int(4) == Some(1),
            }
        };
        Ok(self.sql.query(select, &params)?.iter().map(membership).collect())
    }

    pub(crate) fn index_member(
        &self,
        account_id: &str,
        member: &MemberInfo,
        signed_in_at: Option<Millis>,
    ) -> Result<(), SqlError> {
        let row = [
            account_id.into(),
            (&member.member_id).into(),
            member.person_id.as_ref().into(),
            member.email.as_ref().into(),
            member.name.as_ref().into(),
            signed_in_at.or(member.joined_at).into(),
        ];
        if member.invited_by_operator {
            self.sql.run(
                "INSERT OR IGNORE INTO operator_invitations VALUES (?, ?)",
                &[account_id.into(), (&member.member_id).into()],
            )?;
        }
        self.sql.run("INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?)", &row)
    }

    pub(crate) fn note_sign_in(
        &self,
        account_id: &str,
        member: &MemberInfo,
        addresses: &[String],
        now: Millis,
    ) -> Result<(), SqlError> {
        self.sql
            .run("UPDATE founders SET unfinished = NULL WHERE person_id = ?", &[member.person_id.as_ref().into()])?;
        self.index_member(account_id, member, Some(now))?;
        let invited = "SELECT id FROM members WHERE account_id = ? AND person_id IS NULL AND email IN (SELECT value FROM json_each(?))";
        let others = self.sql.query(invited, &[account_id.into(), Cell::json(&addresses)])?;
        others.iter().filter_map(|row| row.text(0)).try_for_each(|id| self.forget_member(account_id, id))
    }

    pub(crate) fn forget_member(&self, account_id: &str, member_id: &str) -> Result<(), SqlError> {
        let params = [account_id.into(), member_id.into()];
        self.sql.run("DELETE FROM operator_invitations WHERE account_id = ? AND id = ?", &params)?;
        self.sql.run("DELETE FROM members WHERE account_id = ? AND id = ?", &params)
    }

    /// Until the founder has signed in to it, sign-ins that race or are repeated all get the same account.
    /// After that they get none.
    pub(crate) fn begin_founding(&self, founder: &Person, account_id: String) -> Result<Option<Founding>, SqlError> {
        if self.memberships(founder)?.iter().any(|membership| !membership.is_invitation) {
            return Ok(None);
        }
        let [person_id, email]: [Cell; 2] = [(&founder.person_id).into(), founder.email.as_ref().into()];
        let begun = "SELECT unfinished FROM founders WHERE person_id = ? AND unfinished IS NOT NULL";
        if let Some(founding) = self.sql.record(begun, std::slice::from_ref(&person_id))? {
            return Ok(Some(founding));
        }
        let addresses = Cell::json(&founder.email.iter().chain(&founder.other_emails).collect::<Vec<&String>>());
        let earlier = "SELECT EXISTS (SELECT 1 FROM founders WHERE person_id = ?)
            OR EXISTS (SELECT 1 FROM founders_addresses WHERE email IN (SELECT value FROM json_each(?)))";
        let founding =
            Founding { account_id, is_first: self.sql.number(earlier, &[person_id.clone(), addresses.clone()])? == 0 };
        self.sql.run("INSERT OR IGNORE INTO founders_addresses SELECT value FROM json_each(?)", &[addresses])?;
        self.sql.run("INSERT OR REPLACE INTO founders VALUES (?, ?, ?)", &[person_id, email, Cell::json(&founding)])?;
        Ok(Some(founding))
    }
}
