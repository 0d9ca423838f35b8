//! The log of what operators have changed, in every account and in the gateway itself.

use serde_json::json;
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    Millis,
    account::PageQuery,
    change::{Author, Change, ChangePage},
};

use crate::OperatorRecords;

impl OperatorRecords {
    /// Each is kept once, however often it arrives.
    pub(crate) fn copy_changes(&self, changes: &[(i64, Change)]) -> Result<(), SqlError> {
        for (number, change) in changes {
            let origin = Cell::json(&(&change.account_id, number, change.created_at));
            self.sql.run("INSERT OR IGNORE INTO changes VALUES (NULL, ?, ?)", &[origin, Cell::json(change)])?;
        }
        Ok(())
    }

    pub(crate) fn log_switch(&self, id: &str, disabled: bool, by: Author, now: Millis) -> Result<(), SqlError> {
        let action = if disabled { "disable" } else { "enable" }.to_owned();
        let change = Change { created_at: now, account_id: None, by, action, details: json!({"id": id}) };
        self.sql.run("INSERT INTO changes VALUES (NULL, NULL, ?)", &[Cell::json(&change)])
    }

    pub(crate) fn changes(&self, query: &PageQuery) -> Result<ChangePage, TransactionError> {
        let select = "SELECT record, seq FROM changes WHERE seq < ? ORDER BY seq DESC LIMIT ?";
        let (changes, next_cursor) =
            Paging::new(query.limit, query.cursor.as_deref())?.records(&*self.sql, select, &[])?;
        Ok(ChangePage { changes, next_cursor })
    }
}
