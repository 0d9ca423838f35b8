//! An export, a part at a time, while the account goes on.
//!
//! It goes through the tables, and then copies again each row that has changed since it began, which triggers note. The
//! part in which it catches up has the account's own row, so the whole is the account as it stood at that moment.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_sql::{Cell, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, HOUR_MS, Millis,
    backup::{EXPORT_FORMAT, ExportPart, TableRows},
    json,
    limits::EXPORT_PART_BYTES,
};

use super::table::{self, Table};
use crate::store::Store;

/// The triggers double the rows that a call writes, so they go when no export has asked for this long.
const LAPSE_MS: i64 = HOUR_MS;
const ROWS_AT_ONCE: i64 = 500;

const EVENTS: [(&str, &str); 3] = [("insert", "NEW."), ("update", "NEW."), ("delete", "OLD.")];

#[derive(Serialize, Deserialize)]
struct Cursor {
    began_at: Millis,
    /// When the log began that it relies on.
    log: Option<Millis>,
    number: u32,
    /// `None` once it has been through them all.
    table: Option<String>,
    after: Option<Vec<Value>>,
    changes_done: i64,
}

#[derive(Default)]
struct Load {
    tables: Vec<TableRows>,
    bytes: usize,
}

impl Load {
    fn is_full(&self) -> bool {
        self.bytes >= EXPORT_PART_BYTES
    }

    /// Without a row, the key is of one that has gone.
    fn add(&mut self, table: &Table, key: Vec<Value>, row: Option<Row>) {
        if !self.tables.iter().any(|rows| rows.name == table.name()) {
            self.tables.push(table.no_rows());
        }
        let Some(rows) = self.tables.iter_mut().find(|rows| rows.name == table.name()) else { return };
        let (list, values) = match row {
            Some(Row(cells)) => (&mut rows.rows, cells.into_iter().map(table::value).collect()),
            None => (&mut rows.deleted, key),
        };
        // As it is written, where a control character takes six bytes.
        self.bytes = self.bytes.saturating_add(json::text(&values).len());
        list.push(values);
    }
}

fn bad_cursor() -> ApiError {
    ApiError::invalid("cursor", "must be the `next_cursor` of the part before")
}

pub struct Exports {
    store: Rc<Store>,
    /// When the log of changes began and when it lapses, if there is one.
    log: Option<(Millis, Millis)>,
}

impl Exports {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        let row = store.query("SELECT began_at, ends_at FROM exporting", &[])?.pop();
        Ok(Self { store: store.clone(), log: row.and_then(|row| Some((Millis(row.int(0)?), Millis(row.int(1)?)))) })
    }

    pub fn lapses_at(&self) -> Option<Millis> {
        self.log.map(|(_, ends_at)| ends_at)
    }

    pub fn part(
        &mut self,
        account_id: &str,
        cursor: Option<&str>,
        secret_check: String,
        now: Millis,
    ) -> Result<ExportPart, TransactionError> {
        let mut cursor = self.resume(cursor, now)?;
        let mut load = Load::default();
        while !load.is_full()
            && let Some(name) = cursor.table.clone()
        {
            let table = Table::named(self.store.sql(), &name)?.ok_or_else(bad_cursor)?;
            self.copy_rows(&table, &mut cursor, &mut load)?;
        }
        let is_last = cursor.table.is_none() && self.copy_changes(&mut cursor, &mut load)?;
        let mut part = ExportPart {
            format: EXPORT_FORMAT,
            account_id: account_id.to_owned(),
            export_id: cursor.began_at.to_string(),
            number: cursor.number,
            taken_at: now,
            secret_check,
            tables: load.tables,
            account: None,
            next_cursor: None,
        };
        if is_last {
            part.account = self.store.texts("SELECT record FROM account", &[])?.pop();
        } else {
            cursor.log = Some(self.keep_log(now)?);
            cursor.number = cursor.number.saturating_add(1);
            part.next_cursor = Some(json::text(&cursor));
        }
        Ok(part)
    }

    fn resume(&self, cursor: Option<&str>, now: Millis) -> Result<Cursor, TransactionError> {
        let Some(cursor) = cursor else {
            let changes_done = self.store.number("SELECT max(seq) FROM export_log", &[])?;
            let table = table::names().next().map(String::from);
            return Ok(Cursor { began_at: now, log: None, number: 0, table, after: None, changes_done });
        };
        let cursor: Cursor = serde_json::from_str(cursor).map_err(|_| bad_cursor())?;
        if cursor.log.is_none() || cursor.log != self.log.map(|(began_at, _)| began_at) {
            let problem = "is of an export that has been ended, or left for over an hour; begin again";
            return Err(ApiError::invalid("cursor", problem).with("has_lapsed", true).into());
        }
        Ok(cursor)
    }

    /// A row can be over 1 MiB, so it reads their sizes first, and then no more of them than fit.
    fn copy_rows(&self, table: &Table, cursor: &mut Cursor, load: &mut Load) -> Result<(), TransactionError> {
        let (condition, params) = match cursor.after.take() {
            Some(key) => (table.key_is(">"), table::cells(key).ok_or_else(bad_cursor)?),
            None => ("1".to_owned(), Vec::new()),
        };
        let select = |what: &str, count: i64| {
            let statement = format!(
                "SELECT {what} FROM {} WHERE {condition} ORDER BY {} LIMIT ?",
                table.name(),
                table.key_columns("")
            );
            self.store.query(&statement, &[&params[..], &[count.into()]].concat())
        };
        // The length of text is in characters, and ends at its first NUL.
        let lengths: Vec<String> =
            table.columns().iter().map(|column| format!("coalesce(length(CAST({column} AS BLOB)), 0)")).collect();
        let mut bytes = load.bytes;
        let mut fitting = 0i64;
        for size in select(&lengths.join(" + "), ROWS_AT_ONCE)? {
            if bytes < EXPORT_PART_BYTES {
                fitting = fitting.saturating_add(1);
                bytes = bytes.saturating_add(size.int(0).unwrap_or(0) as usize);
            }
        }
        for row in select("*", fitting)? {
            if load.is_full() {
                break;
            }
            cursor.after = Some(table.key_of(&row));
            load.add(table, Vec::new(), Some(row));
        }
        if cursor.after.is_none() {
            cursor.table = table::names().skip_while(|name| *name != table.name()).nth(1).map(String::from);
        }
        Ok(())
    }

    /// Returns whether it has caught up.
    fn copy_changes(&self, cursor: &mut Cursor, load: &mut Load) -> Result<bool, TransactionError> {
        // A row that has changed several times is copied once.
        const NEXT: &str =
            "SELECT min(seq), name, key, max(seq) FROM (SELECT * FROM export_log WHERE seq > ? ORDER BY seq LIMIT ?)
            GROUP BY name, key ORDER BY 1";
        loop {
            let changes = self.store.query(NEXT, &[cursor.changes_done.into(), ROWS_AT_ONCE.into()])?;
            let Some(newest) = changes.iter().filter_map(|change| change.int(3)).max() else { return Ok(true) };
            for change in &changes {
                if load.is_full() {
                    return Ok(false);
                }
                let table =
                    Table::named(self.store.sql(), change.text(1).unwrap_or_default())?.ok_or_else(bad_cursor)?;
                let key: Vec<Value> = change.json(2)?;
                let params: Vec<Cell> = table::cells(key.clone()).ok_or_else(bad_cursor)?;
                let row = self
                    .store
                    .query(&format!("SELECT * FROM {} WHERE {}", table.name(), table.key_is("=")), &params)?
                    .pop();
                load.add(&table, key, row);
                cursor.changes_done = change.int(0).unwrap_or(newest);
            }
            cursor.changes_done = newest;
        }
    }

    /// Begins the log unless there is one, and returns when it began. An account that fits in one part needs none.
    fn keep_log(&mut self, now: Millis) -> Result<Millis, SqlError> {
        if self.log.is_none() {
            for name in table::names() {
                let Some(table) = Table::named(self.store.sql(), name)? else { continue };
                for (event, row) in EVENTS {
                    let note = format!(
                        "INSERT INTO export_log VALUES (NULL, '{name}', json_array({}))",
                        table.key_columns(row)
                    );
                    self.store.run(
                        &format!("CREATE TRIGGER export_{name}_{event} AFTER {event} ON {name} BEGIN {note}; END"),
                        &[],
                    )?;
                }
            }
        }
        let began_at = self.log.map_or(now, |(began_at, _)| began_at);
        self.store
            .run("INSERT OR REPLACE INTO exporting VALUES (1, ?, ?)", &[began_at.into(), now.plus(LAPSE_MS).into()])?;
        self.log = Some((began_at, now.plus(LAPSE_MS)));
        Ok(began_at)
    }

    pub fn end_log(&mut self) -> Result<(), SqlError> {
        if self.log.take().is_none() {
            return Ok(());
        }
        for name in table::names() {
            for (event, _) in EVENTS {
                self.store.run(&format!("DROP TRIGGER IF EXISTS export_{name}_{event}"), &[])?;
            }
        }
        self.store.run("DELETE FROM export_log", &[])?;
        self.store.run("DELETE FROM exporting", &[])
    }
}
