//! The reports that read a whole table. Each message reads one page, so that none takes long.

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{
    Millis,
    account::{Period, UsageQuery, UsageReport},
    admin::Audit,
    json,
    statement::Statement,
};

use crate::{
    books::{Reading, Recount, StatementLines},
    state::State,
};

/// Each reads 200 entries, which are small.
const STATEMENT_STEPS_PER_PAGE: usize = 20;

/// A part of a report, and where the next begins.
pub struct Page<T> {
    pub part: T,
    pub next: Option<Box<RawValue>>,
}

/// `None` for the first page.
fn position<T: DeserializeOwned>(page: Option<&RawValue>) -> Result<Option<T>, SqlError> {
    page.map(|page| serde_json::from_str(page.get())).transpose().map_err(|error| SqlError(error.to_string()))
}

/// Only the last page has anything.
pub fn audit(state: &State, page: Option<&RawValue>) -> Result<Page<Option<Audit>>, TransactionError> {
    let counted_spend = state.money.budgets.account_spend().of(Period::Total, state.now());
    let mut recount = match position(page)? {
        Some(recount) => recount,
        None => Recount::begin(&state.money.ledger, &state.purchases.runs, counted_spend)?,
    };
    let is_done = match recount.advance(&state.money.ledger, &state.purchases.runs, state.settings.page_rows) {
        Err(_) if state.books.archive.shelf().ends_page() => false,
        advanced => advanced?,
    };
    if is_done {
        return Ok(Page { part: Some(recount.compare()), next: None });
    }
    Ok(Page { part: None, next: Some(json::raw(&recount)) })
}

pub fn statement(
    state: &State,
    month_start: Millis,
    page: Option<&RawValue>,
) -> Result<Page<Statement>, TransactionError> {
    let mut reading = match position(page)? {
        Some(reading) => reading,
        None => Reading::begin(&state.money.ledger, month_start)?,
    };
    let mut lines = StatementLines::default();
    let mut has_more = true;
    for _ in 0..STATEMENT_STEPS_PER_PAGE {
        has_more = match reading.advance(&state.money.ledger, &state.purchases.runs, month_start, &mut lines) {
            Err(_) if state.books.archive.shelf().ends_page() => break,
            advanced => advanced?,
        };
        if !has_more {
            break;
        }
    }
    let part = Statement {
        account_id: state.access.profile.id().to_owned(),
        account_name: state.access.profile.name().to_owned(),
        month: month_start.month(),
        is_final: state.now() >= month_start.next_month_start(),
        ..reading.part(lines)
    };
    Ok(Page { part, next: has_more.then(|| json::raw(&reading)) })
}

pub fn usage(
    state: &mut State,
    query: &UsageQuery,
    page: Option<&RawValue>,
) -> Result<Page<UsageReport>, TransactionError> {
    let rows_max = state.settings.page_rows;
    let (report, last) = state.books.usage.report(query, position(page)?, rows_max, state.now())?;
    Ok(Page { part: report, next: last.as_ref().map(json::raw) })
}
