//! SQLite that can fail at any write, and that notes what was written.

use std::cell::Cell as Slot;

use toolbooth_sql::{Cell, Row, Sql, SqlError, native::NativeSql};

const WATCHES: [&str; 7] = [
    "CREATE TEMP TABLE written (kind TEXT, what TEXT)",
    "CREATE TEMP TRIGGER a AFTER INSERT ON runs BEGIN INSERT INTO written VALUES ('run', new.record ->> 'id'); END",
    "CREATE TEMP TRIGGER b AFTER UPDATE ON runs WHEN new.status != old.status OR new.active = 0
        BEGIN INSERT INTO written VALUES ('run', new.record ->> 'id'); END",
    "CREATE TEMP TRIGGER c AFTER UPDATE ON ledger BEGIN INSERT INTO written VALUES ('entry', 'the ledger'); END",
    "CREATE TEMP TRIGGER d AFTER DELETE ON ledger BEGIN INSERT INTO written VALUES ('entry', old.record); END",
    "CREATE TEMP TRIGGER e AFTER INSERT ON batches BEGIN INSERT INTO written VALUES ('batch', new.id); END",
    "CREATE TEMP TRIGGER f AFTER INSERT ON runs WHEN new.active AND new.idempotency_key LIKE 'auto-mcp-%'
        BEGIN INSERT INTO written VALUES ('asked', new.seq); END",
];

#[derive(Clone, Debug, PartialEq)]
pub enum Written {
    /// It began, changed its status, or was written after its end.
    Run(String),
    NewBatch(String),
    /// The record of a ledger entry that was changed or deleted.
    Entry(String),
    /// The number of the run or batch that a keyless request made or joined.
    Asked(i64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Failure {
    /// The write after this many fails.
    Statement(u32),
    /// The write of the account's row fails, or else the commit.
    Row,
    Commit,
}

/// How one event went.
#[derive(Clone, Copy, Default)]
pub struct Outcome {
    pub has_failed: bool,
    pub wrote: bool,
    /// Whether the first savepoint that wrote was kept. That is the event's own, if it writes at all.
    pub kept_first: Option<bool>,
}

pub struct Storage {
    native: NativeSql,
    planned: Slot<Option<Failure>>,
    outcome: Slot<Outcome>,
    depth: Slot<u32>,
}

impl Storage {
    pub fn new() -> Self {
        let (planned, outcome, depth) = Default::default();
        Self { native: NativeSql::new().expect("SQLite opens"), planned, outcome, depth }
    }

    pub fn watch(&self) {
        WATCHES.iter().for_each(|statement| drop(self.native.query(statement, &[]).expect("the tables exist")));
    }

    pub fn during<T>(&self, planned: Option<Failure>, step: impl FnOnce() -> T) -> (T, Outcome) {
        self.planned.set(planned);
        self.outcome.take();
        let value = step();
        self.planned.take();
        (value, self.outcome.take())
    }

    /// In order.
    pub fn take_written(&self) -> Vec<Written> {
        let rows = self.native.query("DELETE FROM written RETURNING kind, what", &[]).expect("the table exists");
        let read = |row: &Row| {
            let what = row.text(1).expect("it is text").to_owned();
            match row.text(0) {
                Some("run") => Written::Run(what),
                Some("batch") => Written::NewBatch(what),
                Some("asked") => Written::Asked(what.parse().expect("it is a number")),
                _ => Written::Entry(what),
            }
        };
        let mut written: Vec<Written> = rows.iter().map(read).collect();
        written.dedup();
        written
    }

    fn fail(&self) -> Result<(), SqlError> {
        self.outcome.update(|outcome| Outcome { has_failed: true, ..outcome });
        Err(SqlError("a planned failure".to_owned()))
    }

    fn pass_write(&self, statement: &str) -> Result<(), SqlError> {
        self.outcome.update(|outcome| Outcome { wrote: true, ..outcome });
        match self.planned.get() {
            Some(Failure::Statement(left)) => {
                self.planned.set(left.checked_sub(1).map(Failure::Statement));
                if left == 0 { self.fail() } else { Ok(()) }
            }
            Some(Failure::Row) if statement.starts_with("UPDATE account") => self.fail(),
            _ => Ok(()),
        }
    }
}

impl Sql for Storage {
    fn query(&self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, SqlError> {
        if !sql.starts_with("SELECT") && !sql.starts_with("CREATE") {
            self.pass_write(sql)?;
        }
        // A trigger could not tell this from the statement that moves an older note to the table.
        if sql.starts_with("INSERT OR REPLACE INTO undelivered") {
            self.native.query("INSERT INTO written VALUES ('asked', CAST(? AS INTEGER))", &params[4..5])?;
        }
        self.native.query(sql, params)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<(), SqlError> {
        let is_savepoint = self.depth.replace(self.depth.get() + 1) > 0;
        let mut commit = Ok(());
        self.native.transaction(&mut || {
            let worked = work();
            if is_savepoint {
                let outcome = self.outcome.get();
                let kept_first = outcome.kept_first.or(outcome.wrote.then_some(worked));
                self.outcome.set(Outcome { kept_first, ..outcome });
            } else if matches!(self.planned.get(), Some(Failure::Row | Failure::Commit)) {
                commit = self.fail();
            }
            worked && commit.is_ok()
        })?;
        self.depth.update(|depth| depth - 1);
        commit
    }

    fn size_bytes(&self) -> u64 {
        0
    }
}
