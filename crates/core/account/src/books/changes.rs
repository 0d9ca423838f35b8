//! The log of what the operator, owners and members have changed in the account.

use std::rc::Rc;

use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    account::PageQuery,
    change::{Change, ChangePage},
    limits::CHANGES_KEPT,
};

use crate::store::Store;

const CHANGES_PER_SWEEP: i64 = 1_000;
/// Each person's are counted apart, so that nobody can push out another's. The operator's all stay.
const SWEEP: &str = "DELETE FROM changes WHERE seq IN (SELECT seq FROM (
    SELECT seq, row_number() OVER (PARTITION BY json_extract(record, '$.by.person_id') ORDER BY seq DESC) AS age
    FROM changes WHERE json_extract(record, '$.by.is_operator') IS NOT 1) WHERE age > ?)";

pub struct Changes {
    store: Rc<Store>,
}

impl Changes {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    /// Returns its number.
    pub fn add(&mut self, change: &Change) -> Result<i64, SqlError> {
        self.store.run("INSERT INTO changes VALUES (NULL, ?)", &[Cell::json(change)])?;
        let number = self.store.number("SELECT max(seq) FROM changes", &[])?;
        if number % CHANGES_PER_SWEEP == 0 {
            self.store.run(SWEEP, &[CHANGES_KEPT.into()])?;
        }
        Ok(number)
    }

    pub fn is_empty(&self) -> Result<bool, SqlError> {
        Ok(!self.store.has_rows("changes")?)
    }

    pub fn list(&self, query: &PageQuery) -> Result<ChangePage, TransactionError> {
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT record, seq FROM changes WHERE seq < ? ORDER BY seq DESC LIMIT ?";
        let (changes, next_cursor) = paging.records(self.store.sql(), select, &[])?;
        Ok(ChangePage { changes, next_cursor })
    }
}
