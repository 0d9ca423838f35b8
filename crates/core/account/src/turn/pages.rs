//! The reports that read a whole table. Each message reads one page, so that none takes long.

use serde::de::DeserializeOwned;
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Millis,
    account::{Period, UsageQuery},
    admin::Audit,
    json,
    statement::Statement,
};

use super::Turn;
use crate::{
    message::{Answer, Page},
    reports::{
        audit::Recount,
        statement::{Reading, StatementLines},
    },
};

/// Each reads 200 entries, which are small.
const STATEMENT_STEPS_PER_PAGE: usize = 20;

pub(super) enum AuditPage {
    Next(Page),
    Last(Audit),
}

impl AuditPage {
    pub(super) fn into_answer(self) -> Answer {
        match self {
            Self::Next(page) => Answer::Page(json::raw(&()), page),
            Self::Last(audit) => Answer::Json(json::raw(&audit)),
        }
    }
}

fn position<T: DeserializeOwned>(page: Option<&Page>) -> Result<Option<T>, ApiError> {
    let Some(Page::After(position)) = page else { return Ok(None) };
    serde_json::from_str(position.get())
        .map_err(|_| ApiError::unavailable("The gateway was updated during the report."))
}

impl Turn<'_> {
    fn rows_max(&self, page: Option<&Page>) -> usize {
        if page.is_some() { self.settings.page_rows } else { usize::MAX }
    }

    pub(super) fn audit(&self, page: Option<Page>) -> Result<Answer, TransactionError> {
        Ok(self.audit_page(page)?.into_answer())
    }

    pub(super) fn audit_page(&self, page: Option<Page>) -> Result<AuditPage, TransactionError> {
        let state = &*self.state;
        let counted_spend = state.budgets.account_spend().of(Period::Total, self.now);
        let mut recount = match position(page.as_ref())? {
            Some(recount) => recount,
            None => Recount::begin(&state.ledger, &state.runs, counted_spend)?,
        };
        let is_done = match recount.advance(&state.ledger, &state.runs, self.rows_max(page.as_ref())) {
            Err(_) if page.is_some() && state.archive.shelf().ends_page() => false,
            advanced => advanced?,
        };
        if is_done {
            return Ok(AuditPage::Last(recount.compare()));
        }
        Ok(AuditPage::Next(Page::After(json::raw(&recount))))
    }

    pub(super) fn statement(&self, month_start: Millis, page: Option<Page>) -> Result<Answer, TransactionError> {
        let state = &*self.state;
        let mut reading = match position(page.as_ref())? {
            Some(reading) => reading,
            None => Reading::begin(&state.ledger, month_start)?,
        };
        let mut lines = StatementLines::default();
        let mut has_more = true;
        for _ in 0..STATEMENT_STEPS_PER_PAGE {
            has_more = match reading.advance(&state.ledger, &state.runs, month_start, &mut lines) {
                Err(_) if state.archive.shelf().ends_page() => break,
                advanced => advanced?,
            };
            if !has_more {
                break;
            }
        }
        let part = json::raw(&Statement {
            account_id: state.profile.id().to_owned(),
            account_name: state.profile.name().to_owned(),
            month: month_start.month(),
            is_final: self.now >= month_start.next_month_start(),
            ..reading.part(lines)
        });
        Ok(if has_more { Answer::Page(part, Page::After(json::raw(&reading))) } else { Answer::Json(part) })
    }

    pub(super) fn usage(&mut self, query: &UsageQuery, page: Option<Page>) -> Result<Answer, TransactionError> {
        let rows_max = self.rows_max(page.as_ref());
        let (report, last) = self.state.usage.report(query, position(page.as_ref())?, rows_max, self.now)?;
        Ok(match last {
            Some(last) => Answer::Page(json::raw(&report), Page::After(json::raw(&last))),
            None => Answer::Json(json::raw(&report)),
        })
    }
}
