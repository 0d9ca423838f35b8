//! Fills an empty object from an export. The account's own row is set aside, so the account does not exist until it has
//! passed its audit.

use serde_json::value::RawValue;
use toolbooth_sql::{Row, Sql, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    backup::{EXPORT_FORMAT, ExportPart, RestoreProgress, TableRows},
    text::without_position,
};

use super::table::{self, Table};
use crate::store::schema::MIGRATIONS;

pub fn already_exists() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "Restore it into a gateway that does not have it.");
    ApiError::new(Code::AlreadyExists, "The account exists here, and a restore never overwrites one.", hint)
}

fn bad_part(problem: impl std::fmt::Display) -> TransactionError {
    ApiError::invalid("part", problem).into()
}

pub fn progress(sql: &dyn Sql) -> Result<RestoreProgress, SqlError> {
    if !sql.has_tables()? {
        return Ok(RestoreProgress::default());
    }
    sql.migrate(MIGRATIONS)?;
    let row = sql.query("SELECT export_id, parts FROM restoring", &[])?.pop();
    Ok(RestoreProgress {
        is_open: sql.number("SELECT count(*) FROM account", &[])? > 0,
        export_id: row.as_ref().and_then(|row| row.text(0)).map(String::from),
        parts: row.and_then(|row| row.int(1)?.try_into().ok()).unwrap_or(0),
    })
}

/// `None` until the last part has come.
pub fn account_row(sql: &dyn Sql) -> Result<Option<Row>, SqlError> {
    if !sql.has_tables()? {
        return Ok(None);
    }
    Ok(sql.query("SELECT record FROM restoring WHERE record IS NOT NULL", &[])?.pop())
}

fn read_part(text: &RawValue, account_id: &str, secret_check: Option<&str>) -> Result<ExportPart, TransactionError> {
    let part: ExportPart = serde_json::from_str(text.get())
        .map_err(|error| bad_part(format!("is not of an export: {}", without_position(&error))))?;
    if part.format != EXPORT_FORMAT {
        return Err(bad_part(format!("has format {}, which a later release wrote", part.format)));
    }
    if part.account_id != account_id {
        return Err(bad_part("is of another account"));
    }
    if secret_check.is_some_and(|own| own != part.secret_check) {
        return Err(bad_part(
            "is from a gateway with another TOOLBOOTH_SECRET_KEY, so its keys would not work here; set that secret, or go on with `new_secret`",
        ));
    }
    Ok(part)
}

/// A part that has come before changes nothing. The first part of another export starts afresh.
pub fn add_part(
    sql: &dyn Sql,
    text: &RawValue,
    account_id: &str,
    secret_check: Option<&str>,
) -> Result<RestoreProgress, TransactionError> {
    let mut so_far = progress(sql)?;
    if so_far.is_open {
        return Err(already_exists().into());
    }
    let part = read_part(text, account_id, secret_check)?;
    sql.migrate(MIGRATIONS)?;
    if so_far.export_id.as_ref() != Some(&part.export_id) {
        table::names().try_for_each(|name| sql.run(&format!("DELETE FROM {name}"), &[]))?;
        so_far.parts = 0;
    }
    if part.number < so_far.parts {
        return Ok(so_far);
    }
    if part.number > so_far.parts {
        return Err(bad_part(format!("is number {}, and number {} has not come", part.number, so_far.parts)));
    }
    part.tables.into_iter().try_for_each(|rows| apply(sql, rows))?;
    let row = [(&part.export_id).into(), i64::from(part.number).saturating_add(1).into(), part.account.as_ref().into()];
    sql.run("INSERT OR REPLACE INTO restoring VALUES (1, ?, ?, ?)", &row)?;
    Ok(progress(sql)?)
}

/// An older export lacks later tables and columns, which is fine, as migrations only add.
fn apply(sql: &dyn Sql, given: TableRows) -> Result<(), TransactionError> {
    let known = Table::named(sql, &given.name)?
        .filter(|table| given.columns.iter().all(|column| table.columns().contains(column)));
    let table = known.ok_or_else(|| bad_part("has a table or a column that this release does not know"))?;
    let delete = format!("DELETE FROM {} WHERE {}", table.name(), table.key_is("="));
    let insert = format!(
        "INSERT OR REPLACE INTO {} ({}) VALUES ({})",
        table.name(),
        given.columns.join(", "),
        table::placeholders(given.columns.len())
    );
    for (statement, rows) in [(delete, given.deleted), (insert, given.rows)] {
        for row in rows {
            let cells = table::cells(row).ok_or_else(|| bad_part("has a value that no table holds"))?;
            sql.run(&statement, &cells)?;
        }
    }
    Ok(())
}
