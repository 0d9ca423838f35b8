//! The account's SQL, and the parts of its one row.
//!
//! Every change goes through [`Store::run`] or [`Saved::edit`], and both leave a mark. So the row is written when
//! it has changed, and memory is read again when an event that changed it fails.
//!
//! The row is written once for all the events of a step. So each part keeps a copy from before the present event, in
//! case that one fails and those before it must still be stored.

mod counters;
mod recent;
pub mod schema;

pub use self::{
    counters::{Periodic, Spend},
    recent::Recent,
};

use std::{cell::Cell as Flag, rc::Rc};

use serde::{Serialize, Serializer, de::DeserializeOwned};
use toolbooth_sql::{Cell, Row, Sql, SqlError};
use toolbooth_wire::limits::ACCOUNT_BYTES_MAX;

/// It is read as any [`Sql`] is.
#[derive(derive_more::Deref)]
pub struct Store {
    #[deref]
    sql: Rc<dyn Sql>,
    row_is_edited: Flag<bool>,
    has_changes: Flag<bool>,
    /// The number of the present event.
    event: Flag<u64>,
    has_event_failed: Flag<bool>,
    /// The database's size, and the writes since it was measured.
    measured: Flag<Option<(u64, u32)>>,
}

impl Store {
    pub fn new(sql: Rc<dyn Sql>) -> Rc<Self> {
        Rc::new(Self {
            sql,
            row_is_edited: Flag::new(false),
            has_changes: Flag::new(false),
            event: Flag::new(0),
            has_event_failed: Flag::new(false),
            measured: Flag::new(None),
        })
    }

    /// For reading only.
    pub fn sql(&self) -> &dyn Sql {
        &*self.sql
    }

    pub fn begin_event(&self) {
        self.has_changes.set(false);
        self.event.update(|number| number.wrapping_add(1));
    }

    /// From now on each [`Saved`] part is written as it was before the event.
    pub fn fail_event(&self) {
        self.has_event_failed.set(true);
    }

    /// Whether anything has changed since the event began.
    pub fn has_changes(&self) -> bool {
        self.has_changes.get()
    }

    /// It shadows the `run` of [`Sql`], so that no write goes unmarked.
    pub fn run(&self, statement: &str, params: &[Cell]) -> Result<(), SqlError> {
        self.has_changes.set(true);
        self.measured.update(|measured| measured.map(|(bytes, writes)| (bytes, writes.saturating_add(1))));
        self.sql.run(statement, params)
    }

    /// It may be a few writes behind, because asking takes two statements. It shadows that of [`Sql`].
    pub fn size_bytes(&self) -> u64 {
        const WRITES_UNMEASURED_MAX: u32 = 100;
        let recent =
            self.measured.get().filter(|(bytes, writes)| *writes < WRITES_UNMEASURED_MAX && *bytes < ACCOUNT_BYTES_MAX);
        let (bytes, writes) = recent.unwrap_or_else(|| (self.sql.size_bytes(), 0));
        self.measured.set(Some((bytes, writes)));
        bytes
    }

    /// Whether any [`Saved`] part of the account's row has been edited since this was last asked.
    pub fn take_row_edit(&self) -> bool {
        self.row_is_edited.take()
    }

    /// The first column of each row.
    pub fn texts(&self, select: &str, params: &[Cell]) -> Result<Vec<String>, SqlError> {
        let rows = self.query(select, params)?;
        Ok(rows.iter().filter_map(|row| row.text(0)).map(String::from).collect())
    }

    pub fn has_rows(&self, table: &'static str) -> Result<bool, SqlError> {
        Ok(self.number(&format!("SELECT EXISTS (SELECT 1 FROM {table})"), &[])? > 0)
    }
}

/// One subject's fields of the account's row. All subjects share that row, so a step writes it once.
#[derive(derive_more::Deref)]
pub struct Saved<T> {
    #[deref]
    fields: T,
    /// With the number of the event that last edited them.
    before: Option<(u64, T)>,
    store: Rc<Store>,
}

impl<T: Serialize> Serialize for Saved<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let failed_event = self.store.has_event_failed.get().then(|| self.store.event.get());
        let undone = self.before.as_ref().filter(|(event, _)| Some(*event) == failed_event);
        undone.map_or(&self.fields, |(_, before)| before).serialize(serializer)
    }
}

impl<T: DeserializeOwned + Clone> Saved<T> {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { fields: account_row.json(0)?, before: None, store: store.clone() })
    }

    pub fn edit(&mut self) -> &mut T {
        self.store.row_is_edited.set(true);
        self.store.has_changes.set(true);
        let event = self.store.event.get();
        if self.before.as_ref().is_none_or(|(last, _)| *last != event) {
            self.before = Some((event, self.fields.clone()));
        }
        &mut self.fields
    }

    /// For a change that may be lost without harm. It is saved whenever something else in the row is.
    pub fn edit_in_passing(&mut self) -> &mut T {
        &mut self.fields
    }
}
