//! What belongs to no one account: the account list, disabled tools, sellers' records, feedback, the way from a payment to its
//! top-up, and the operator's webhook.
//! No invoke waits for it.

mod accounts;
mod changes;
mod disabled;
mod payments;
mod people;
mod sellers;
#[cfg(test)]
mod tests;
pub mod webhook;

use std::rc::Rc;

use serde_json::value::RawValue;
use toolbooth_protocol::{OperatorCommand, directory::SignIn};
use toolbooth_sql::{Cell, Paging, Sql, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Millis,
    admin::{Feedback, FeedbackPage, FeedbackSender, NewFeedback},
    change::Author,
    json,
    limits::{FEEDBACK_BYTES_MAX, FEEDBACK_KEPT},
};

const MIGRATIONS: &[&[&str]] = &[
    &[
        "CREATE TABLE accounts (seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL)",
        "CREATE TABLE disabled (id TEXT PRIMARY KEY) WITHOUT ROWID",
        "CREATE TABLE feedback (seq INTEGER PRIMARY KEY, kind TEXT NOT NULL, record TEXT NOT NULL)",
        "CREATE TABLE alerts (topic TEXT PRIMARY KEY, raised_at INTEGER NOT NULL, due_at INTEGER, tries INTEGER NOT NULL, body TEXT NOT NULL) WITHOUT ROWID",
        "CREATE INDEX alerts_due ON alerts (due_at) WHERE due_at IS NOT NULL",
    ],
    &["CREATE TABLE signed_out (ends_at INTEGER PRIMARY KEY)"],
    &[
        "CREATE TABLE ended_sign_ins (id TEXT PRIMARY KEY, ends_at INTEGER NOT NULL) WITHOUT ROWID",
        "INSERT INTO ended_sign_ins SELECT CAST(ends_at AS TEXT), ends_at FROM signed_out",
    ],
    &[
        "CREATE TABLE payments (id TEXT PRIMARY KEY, top_up_id TEXT, heard_at INTEGER NOT NULL, reversals TEXT NOT NULL) WITHOUT ROWID",
        "CREATE INDEX payments_unclaimed ON payments (heard_at) WHERE top_up_id IS NULL",
    ],
    &[
        "CREATE TABLE members (account_id TEXT, id TEXT, person_id TEXT, email TEXT, name TEXT, signed_in_at INTEGER,
            PRIMARY KEY (account_id, id)) WITHOUT ROWID",
        "CREATE INDEX members_by_person ON members (person_id)",
        "CREATE INDEX members_by_email ON members (email)",
        "CREATE TABLE founders (person_id TEXT PRIMARY KEY, email TEXT, unfinished TEXT) WITHOUT ROWID",
        "CREATE INDEX founders_by_email ON founders (email)",
    ],
    &["CREATE TABLE changes (seq INTEGER PRIMARY KEY, origin TEXT UNIQUE, record TEXT NOT NULL)"],
    &["ALTER TABLE accounts ADD COLUMN names_its_runs INTEGER"],
    &[
        "CREATE TABLE sellers (id TEXT PRIMARY KEY, record TEXT NOT NULL) WITHOUT ROWID",
        "CREATE TABLE paused_sellers (id TEXT PRIMARY KEY, until INTEGER NOT NULL) WITHOUT ROWID",
    ],
    &[
        "CREATE TABLE disabled_copy (id INTEGER PRIMARY KEY, version INTEGER NOT NULL, copied INTEGER NOT NULL)",
        "INSERT INTO disabled_copy SELECT 1, count(*), 0 FROM disabled",
    ],
    &["CREATE TABLE operator_invitations (account_id TEXT, id TEXT, PRIMARY KEY (account_id, id)) WITHOUT ROWID"],
    &[
        "CREATE TABLE founders_addresses (email TEXT PRIMARY KEY) WITHOUT ROWID",
        "INSERT OR IGNORE INTO founders_addresses SELECT email FROM founders WHERE email IS NOT NULL",
    ],
    &[
        "CREATE TABLE excused_sales (run_id TEXT PRIMARY KEY, heard_at INTEGER NOT NULL) WITHOUT ROWID",
        "CREATE INDEX excused_sales_by_time ON excused_sales (heard_at)",
    ],
];

pub struct OperatorRecords {
    sql: Rc<dyn Sql>,
}

impl OperatorRecords {
    pub fn open(sql: Rc<dyn Sql>) -> Result<Self, SqlError> {
        sql.atomically(|| sql.migrate(MIGRATIONS))?;
        Ok(Self { sql })
    }

    pub fn handle(&self, op: OperatorCommand, now: Millis) -> Result<Box<RawValue>, TransactionError> {
        let sql = &*self.sql;
        sql.atomically(|| match op {
            OperatorCommand::AddAccount(account) => {
                let row = [(&account.account_id).into(), Cell::json(&account)];
                sql.run("INSERT OR IGNORE INTO accounts VALUES (NULL, ?, ?, 1)", &row)?;
                Ok(json::raw(&account))
            }
            OperatorCommand::Accounts(query) => Ok(json::raw(&self.accounts(&query)?)),
OperatorCommand::AccountsForRun { prefix } => Ok(json::raw(&self.accounts_for_run(&prefix)?)),
OperatorCommand::Memberships(person) => Ok(json::raw(&self.memberships(&person)?)),
OperatorCommand::IndexMembers { account_id, members } => {
    Ok(json::raw(&members.iter().try_for_each(|member| self.index_member(&account_id, member, None))?))
}
OperatorCommand::AddRestored { account, members } => Ok(json::raw(&self.add_restored(&account, &members)?)),
OperatorCommand::NoteSignIn { account_id, member, addresses } => Ok(json::raw(&self.note_sign_in(&account_id, &member, &addresses, now)?)),
OperatorCommand::ForgetMember { account_id, member_id } => Ok(json::raw(&self.forget_member(&account_id, &member_id)?)),
OperatorCommand::BeginFounding { founder, account_id } => Ok(json::raw(&self.begin_founding(&founder, account_id)?)),
OperatorCommand::Disabled => {
                self.end_pauses(now)?;
                Ok(json::raw(&self.disabled()?))
            }
            OperatorCommand::LogChanges(changes) => Ok(json::raw(&self.copy_changes(&changes)?)),
OperatorCommand::Changes(query) => Ok(json::raw(&self.changes(&query)?)),
OperatorCommand::SetDisabled { id, disabled, operator } => {
                self.switch(&id, disabled, Author::operator(operator.as_ref()), now)?;
                if !disabled {
                    self.pardon(&id, now)?;
                }
                Ok(json::raw(&self.disabled()?))
            }
            OperatorCommand::AddFeedback(feedback, author) => Ok(json::raw(&self.add_feedback(feedback, author, now)?)),
            OperatorCommand::Feedback(query) => {
                let select = "SELECT record, seq FROM feedback WHERE kind = coalesce(?, kind) AND seq < ? ORDER BY seq DESC LIMIT ?";
                let kind = query.kind.map(|kind| json::name(&kind));
                let paging = Paging::new(query.limit, query.cursor.as_deref())?;
                let (feedback, next_cursor) = paging.records(sql, select, &[kind.as_ref().into()])?;
                Ok(json::raw(&FeedbackPage { feedback, next_cursor }))
            }
            OperatorCommand::SignOut(SignIn { id, ends_at }) => {
                sql.run("DELETE FROM ended_sign_ins WHERE ends_at < ?", &[now.into()])?;
                Ok(json::raw(&sql.run("INSERT OR IGNORE INTO ended_sign_ins VALUES (?, ?)", &[(&id).into(), ends_at.into()])?))
            }
            OperatorCommand::IsSignedOut(SignIn { id, .. }) => {
                let found = sql.number("SELECT count(*) FROM ended_sign_ins WHERE id = ?", &[(&id).into()])?;
                Ok(json::raw(&(found > 0)))
            }
            OperatorCommand::NoteSales { account_id, sales } => {
                Ok(json::raw(&sales.iter().try_for_each(|sale| self.note_sale(&account_id, sale, now))?))
            }
            OperatorCommand::NotePayment(payment) => Ok(json::raw(&self.note_payment(payment, now)?)),
OperatorCommand::Raise(alerts) => Ok(json::raw(&alerts.iter().try_for_each(|alert| self.raise(alert, now))?)),
        })
    }

    fn add_feedback(
        &self,
        feedback: NewFeedback,
        sender: Option<FeedbackSender>,
        now: Millis,
    ) -> Result<Feedback, TransactionError> {
        let NewFeedback { kind, message, query, tool_id, run_id } = feedback;
        if message.trim().is_empty() {
            return Err(ApiError::invalid("message", "must say what was missing or wrong").into());
        }
        let texts = [&query, &tool_id, &run_id].into_iter().flatten().chain([&message]);
        if texts.map(String::len).sum::<usize>() > FEEDBACK_BYTES_MAX {
            return Err(ApiError::too_large("The feedback", FEEDBACK_BYTES_MAX).into());
        }
        let feedback_id = self.sql.number("SELECT max(seq) FROM feedback", &[])?.saturating_add(1);
        let feedback = Feedback { feedback_id, created_at: now, kind, message, query, tool_id, run_id, sender };
        self.sql.run(
            "INSERT INTO feedback VALUES (?, ?, ?)",
            &[feedback_id.into(), (&json::name(&kind)).into(), Cell::json(&feedback)],
        )?;
        self.sql.run("DELETE FROM feedback WHERE seq <= ?", &[feedback_id.saturating_sub(FEEDBACK_KEPT).into()])?;
        Ok(feedback)
    }
}
