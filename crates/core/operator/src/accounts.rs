//! Lists and searches the accounts.

use toolbooth_sql::{Cell, Paging, Row, SqlError, TransactionError};
use toolbooth_wire::{
    admin::{AccountListing, AccountPage, AccountQuery},
    people::MemberInfo,
};

use crate::OperatorRecords;

const ROWS_AT_ONCE: i64 = 200;
/// A page of a search looks at this many accounts at most, and may then be short.
const SEARCHED_MAX: i64 = 50_000;
/// One request may call only so many objects.
const ASKED_MAX: i64 = 500;
const WITH_WORDS: &str = "SELECT record, seq, id || ' ' || json_extract(record, '$.name'),
    (SELECT group_concat(coalesce(person_id, '') || ' ' || coalesce(email, '') || ' ' || coalesce(name, ''), ' ')
        FROM members WHERE account_id = accounts.id)
    FROM accounts WHERE seq < ? ORDER BY seq DESC LIMIT ?";

/// SQLite folds the case of ASCII letters only, so it is done here.
fn has_words(row: &Row, words: &[&str]) -> bool {
    let text = [2, 3].map(|column| row.text(column).unwrap_or_default()).join(" ").to_lowercase();
    words.iter().all(|word| text.contains(word))
}

impl OperatorRecords {
    /// Its runs may be older than the rule that their ids start as its own does.
    pub(crate) fn add_restored(&self, account: &AccountListing, members: &[MemberInfo]) -> Result<(), SqlError> {
        self.sql.run(
            "INSERT OR IGNORE INTO accounts VALUES (NULL, ?, ?, NULL)",
            &[(&account.account_id).into(), Cell::json(account)],
        )?;
        for member in members {
            self.index_member(&account.account_id, member, None)?;
            // Any of them may have had a welcome credit.
            if let Some(person_id) = member.person_id.as_ref().filter(|_| member.joined_at.is_some()) {
                self.sql.run(
                    "INSERT OR IGNORE INTO founders VALUES (?, ?, NULL)",
                    &[person_id.into(), member.email.as_ref().into()],
                )?;
                if let Some(email) = &member.email {
                    self.sql.run("INSERT OR IGNORE INTO founders_addresses VALUES (?)", &[email.into()])?;
                }
            }
        }
        Ok(())
    }

    /// After those whose id starts so come those that are older than the rule, as they can have a run of any id.
    pub(crate) fn accounts_for_run(&self, prefix: &str) -> Result<Vec<String>, SqlError> {
        let select = "SELECT id, 0 FROM accounts WHERE id > ?1 AND id < ?1 || 'g'
            UNION ALL SELECT id, seq FROM accounts WHERE names_its_runs IS NULL ORDER BY 2 LIMIT ?2";
        let rows = self.sql.query(select, &[prefix.into(), ASKED_MAX.into()])?;
        Ok(rows.iter().filter_map(|row| row.text(0)).map(String::from).collect())
    }

    pub(crate) fn accounts(&self, query: &AccountQuery) -> Result<AccountPage, TransactionError> {
        let Paging { mut before, limit } = Paging::new(query.limit, query.cursor.as_deref())?;
        let wanted = query.query.as_deref().unwrap_or_default().to_lowercase();
        let words: Vec<&str> = wanted.split_whitespace().collect();
        let mut accounts = Vec::new();
        for _ in 0..SEARCHED_MAX / ROWS_AT_ONCE {
            let rows = self.sql.query(WITH_WORDS, &[before.into(), ROWS_AT_ONCE.into()])?;
            for row in &rows {
                if has_words(row, &words) {
                    if accounts.len() == limit {
                        return Ok(AccountPage { accounts, next_cursor: Some(before.to_string()) });
                    }
                    accounts.push(row.json(0)?);
                }
                before = row.int(1).unwrap_or(0);
            }
            if (rows.len() as i64) < ROWS_AT_ONCE {
                return Ok(AccountPage { accounts, next_cursor: None });
            }
        }
        Ok(AccountPage { accounts, next_cursor: Some(before.to_string()) })
    }
}
