//! SQLite that can fail or crash at any write, and that notes which runs were written.

use std::cell::Cell as Slot;

use toolbooth_sql::{Cell, Row, Sql, SqlError, native::NativeSql};

const WATCHES: [&str; 5] = [
    "CREATE TEMP TABLE written (run_id TEXT)",
    "CREATE TEMP TRIGGER a AFTER INSERT ON runs BEGIN INSERT INTO written VALUES (new.record ->> 'id'); END",
    "CREATE TEMP TRIGGER b AFTER UPDATE ON runs WHEN new.status != old.status OR new.active = 0
     BEGIN INSERT INTO written VALUES (new.record ->> 'id'); END",
    "CREATE TEMP TRIGGER c AFTER UPDATE ON ledger BEGIN INSERT INTO written VALUES ('the ledger'); END",
    "CREATE TEMP TRIGGER d AFTER DELETE ON ledger BEGIN INSERT INTO written VALUES (old.record); END",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    /// One statement fails.
    Error,
    /// The process is gone: nothing more is read or written.
    Crash,
}

pub struct Storage {
    native: NativeSql,
    /// The failure, and how many writes and commits go through before it.
    pub planned: Slot<Option<(Failure, u32)>>,
    pub happened: Slot<Option<Failure>>,
    /// A transaction that wrote something has committed.
    pub committed: Slot<bool>,
    wrote: Slot<bool>,
}

impl Storage {
    pub fn new() -> Self {
        let native = NativeSql::new().expect("SQLite opens");
        Self {
            native,
            planned: Slot::default(),
            happened: Slot::default(),
            committed: Slot::default(),
            wrote: Slot::default(),
        }
    }

    pub fn watch(&self) {
        WATCHES.iter().for_each(|statement| drop(self.native.query(statement, &[]).expect("the tables exist")));
    }

    /// The ids of the runs that began, changed status or were written after their end, and the records of the ledger
    /// entries that were deleted, in order.
    pub fn take_written(&self) -> Vec<String> {
        let rows = self.native.query("DELETE FROM written RETURNING run_id", &[]).expect("the table exists");
        let mut ids: Vec<String> = rows.iter().filter_map(|row| row.text(0)).map(String::from).collect();
        ids.dedup();
        ids
    }

    fn pass(&self, is_write: bool) -> Result<(), SqlError> {
        match self.planned.get() {
            _ if self.happened.get() == Some(Failure::Crash) => {}
            Some((failure, 0)) if is_write => {
                self.planned.set(None);
                self.happened.set(Some(failure));
            }
            planned => {
                self.planned.set(planned.map(|(failure, left)| (failure, left - u32::from(is_write))));
                return Ok(());
            }
        }
        Err(SqlError("a planned failure".to_owned()))
    }
}

impl Sql for Storage {
    fn query(&self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, SqlError> {
        let is_write = !sql.starts_with("SELECT") && !sql.starts_with("CREATE");
        self.pass(is_write)?;
        self.wrote.set(self.wrote.get() || is_write);
        self.native.query(sql, params)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<(), SqlError> {
        let mut commit = Ok(());
        self.native.transaction(&mut || {
            let worked = work();
            let wrote = self.wrote.take();
            commit = if worked { self.pass(wrote) } else { Ok(()) };
            self.committed.set(self.committed.get() || (worked && wrote && commit.is_ok()));
            worked && commit.is_ok()
        })?;
        commit
    }

    fn size_bytes(&self) -> u64 {
        0
    }
}
