//! A table, as SQLite describes it.

use serde_json::Value;
use toolbooth_sql::{Cell, Row, Sql, SqlError};
use toolbooth_wire::backup::TableRows;

use crate::store::schema::MIGRATIONS;

/// The account's row goes last, and the others are about this object's own doings.
const NOT_COPIED: [&str; 5] = ["account", "outbox", "exporting", "export_log", "restoring"];

/// Every table that a migration makes, so that a new one cannot be forgotten.
pub fn names() -> impl Iterator<Item = &'static str> {
    let statements = MIGRATIONS.iter().flat_map(|migration| migration.iter());
    let made = statements.filter_map(|statement| statement.strip_prefix("CREATE TABLE ")?.split(' ').next());
    made.filter(|name| !NOT_COPIED.contains(name))
}

pub struct Table {
    name: &'static str,
    columns: Vec<String>,
    /// The places of its primary key's columns, in that key's order.
    key: Vec<usize>,
}

pub fn value(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        Cell::Int(number) => number.into(),
        Cell::Text(text) => text.into(),
    }
}

/// `None` if one of them is not null, a whole number or text.
pub fn cells(values: Vec<Value>) -> Option<Vec<Cell>> {
    let cell = |value: Value| match value {
        Value::Null => Some(Cell::Null),
        Value::String(text) => Some(Cell::Text(text)),
        other => other.as_i64().map(Cell::Int),
    };
    values.into_iter().map(cell).collect()
}

pub fn placeholders(count: usize) -> String {
    vec!["?"; count].join(", ")
}

impl Table {
    /// `None` unless it is one of [`names`], so no other text reaches a statement.
    pub fn named(sql: &dyn Sql, name: &str) -> Result<Option<Self>, SqlError> {
        let Some(name) = names().find(|own| *own == name) else { return Ok(None) };
        let described = sql.query(&format!("PRAGMA table_info({name})"), &[])?;
        let columns = described.iter().map(|column| column.text(1).unwrap_or_default().to_owned()).collect();
        let mut key: Vec<(i64, usize)> =
            described.iter().enumerate().map(|(place, column)| (column.int(5).unwrap_or(0), place)).collect();
        key.retain(|(rank, _)| *rank > 0);
        key.sort_unstable();
        Ok(Some(Self { name, columns, key: key.into_iter().map(|(_, place)| place).collect() }))
    }

    pub fn name(&self) -> &'static str {
        self.name
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// With commas between, and `prefix` before each.
    pub fn key_columns(&self, prefix: &str) -> String {
        let names = self.key.iter().filter_map(|place| self.columns.get(*place));
        names.map(|name| format!("{prefix}{name}")).collect::<Vec<_>>().join(", ")
    }

    /// A condition that compares the key with as many parameters.
    pub fn key_is(&self, comparison: &str) -> String {
        format!("({}) {comparison} ({})", self.key_columns(""), placeholders(self.key.len()))
    }

    pub fn key_of(&self, row: &Row) -> Vec<Value> {
        self.key.iter().filter_map(|place| row.0.get(*place)).cloned().map(value).collect()
    }

    pub fn no_rows(&self) -> TableRows {
        TableRows { name: self.name.to_owned(), columns: self.columns.clone(), rows: Vec::new(), deleted: Vec::new() }
    }
}
