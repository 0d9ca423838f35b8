//! [`Sql`] on an in-memory SQLite database, for tests and the simulator.

use std::cell::Cell as Counter;

use rusqlite::{Connection, params_from_iter, types::ValueRef};

use crate::{Cell, Row, Sql, SqlError};

pub struct NativeSql {
    connection: Connection,
    /// Rows that queries have returned.
    pub rows_read: Counter<usize>,
}

fn failed(error: rusqlite::Error) -> SqlError {
    SqlError(error.to_string())
}

impl NativeSql {
    pub fn new() -> Result<Self, SqlError> {
        let connection = Connection::open_in_memory().map_err(failed)?;
        connection.set_prepared_statement_cache_capacity(128);
        Ok(Self { connection, rows_read: Counter::new(0) })
    }
}

impl Sql for NativeSql {
    fn query(&self, sql: &str, params: &[Cell]) -> Result<Vec<Row>, SqlError> {
        let mut statement = self.connection.prepare_cached(sql).map_err(failed)?;
        let columns = statement.column_count();
        let params = params.iter().map(|cell| match cell {
            Cell::Null => ValueRef::Null,
            // A Durable Object binds every number as a REAL.
            Cell::Int(number) => ValueRef::Real(*number as f64),
            Cell::Text(text) => ValueRef::Text(text.as_bytes()),
        });
        let cell = |value: ValueRef<'_>| match value {
            ValueRef::Integer(number) => Cell::Int(number),
            ValueRef::Real(number) => Cell::Int(number as i64),
            ValueRef::Text(text) => Cell::Text(String::from_utf8_lossy(text).into_owned()),
            ValueRef::Null | ValueRef::Blob(_) => Cell::Null,
        };
        let row =
            |row: &rusqlite::Row<'_>| (0..columns).map(|i| row.get_ref(i).map(cell)).collect::<Result<_, _>>().map(Row);
        let rows = statement
            .query_map(params_from_iter(params), row)
            .and_then(Iterator::collect::<Result<Vec<_>, _>>)
            .map_err(failed)?;
        self.rows_read.set(self.rows_read.get().saturating_add(rows.len()));
        Ok(rows)
    }

    fn transaction(&self, work: &mut dyn FnMut() -> bool) -> Result<(), SqlError> {
        self.query("SAVEPOINT work", &[])?;
        if !work() {
            self.query("ROLLBACK TO work", &[])?;
        }
        self.query("RELEASE work", &[]).map(drop)
    }

    fn size_bytes(&self) -> u64 {
        let sql: &dyn Sql = self;
        let pragma = |name| sql.number(name, &[]).unwrap_or(0).unsigned_abs();
        pragma("PRAGMA page_count").saturating_mul(pragma("PRAGMA page_size"))
    }
}
