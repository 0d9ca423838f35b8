//! Pages of runs, newest first.

use toolbooth_run::{Run, View};
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    Millis, RunStatus, json,
    run::{self as wire, RunFilter, RunPage},
};

use super::table::Runs;
use crate::{
    access::Who,
    archive::{Name, Series, segment::decoded},
};

/// Filters without an index read at most this many runs for one page, which may then be short.
const SCANNED_MAX: i64 = 20_000;

const SEGMENTS_PER_PAGE: usize = 3;
/// It must be the first test, as it names the first parameter.
const BY_IDEMPOTENCY_KEY: &str =
    "seq IN (SELECT seq FROM runs WHERE blocked = 0 AND idempotency_key >= ?1 AND idempotency_key < ?1 || '!'
    UNION ALL SELECT seq FROM runs WHERE blocked = 1 AND idempotency_key = ?1)";

const MADE_BY_APP: &str = "(json_extract(record, '$.app_id') = ?
    OR (json_extract(record, '$.app_client') = ? AND json_extract(record, '$.created_at') <= ?))";

/// The tests of a `WHERE` clause, and their parameters.
#[derive(Default)]
struct Selection {
    tests: Vec<&'static str>,
    params: Vec<Cell>,
    uses_index: bool,
}

impl Selection {
    fn of(who: &Who, filter: &RunFilter, runs: &Runs) -> Self {
        let uses_index = filter.idempotency_key.is_some() || filter.session_id.is_some();
        let mut selection = Self { uses_index, ..Self::default() };
        selection.require(BY_IDEMPOTENCY_KEY, filter.idempotency_key.as_deref());
        selection.require("session_id = ?", filter.session_id.as_deref());
        selection.require("tool_id = ?", filter.tool_id.as_deref());
        let keys = who.confined_to_keys().map(|keys| Cell::json(&keys));
        selection.require("key_id IN (SELECT value FROM json_each(?))", keys);
        if let Some(app) = who.confined_to_app() {
            selection.tests.push(MADE_BY_APP);
            selection.params.extend([app.id().into(), app.client().into(), (&app.created_at().to_string()).into()]);
        }
        selection.require_status(&filter.status, runs);
        selection
    }

    fn require(&mut self, test: &'static str, value: Option<impl Into<Cell>>) {
        if let Some(value) = value {
            self.tests.push(test);
            self.params.push(value.into());
        }
    }

    fn require_status(&mut self, statuses: &[RunStatus], runs: &Runs) {
        if statuses.is_empty() {
            return;
        }
        self.require("instr(?, status) > 0", Some(&json::text(&statuses)));
        if statuses.iter().all(|status| status.is_open()) {
            self.require("seq IN (SELECT value FROM json_each(?))", Some(Cell::json(&runs.active_numbers())));
            self.uses_index = true;
        } else if statuses.iter().all(|status| *status == RunStatus::Blocked) {
            self.tests.push("blocked = 1");
            self.uses_index = true;
        }
    }
}

/// A segment is worth fetching if it has one name of each group.
fn names<'a>(who: &'a Who, filter: &'a RunFilter) -> Vec<Vec<Name<'a>>> {
    let groups: [Vec<Name<'a>>; 5] = [
        filter.idempotency_key.as_deref().map(Name::IdempotencyKey).into_iter().collect(),
        filter.session_id.as_deref().map(Name::Session).into_iter().collect(),
        filter.tool_id.as_deref().map(Name::Tool).into_iter().collect(),
        filter.status.iter().copied().map(Name::Status).collect(),
        who.confined_to_keys().into_iter().flatten().map(Name::Key).collect(),
    ];
    groups.into_iter().filter(|group| !group.is_empty()).collect()
}

fn fits(run: &wire::Run, filter: &RunFilter) -> bool {
    filter.idempotency_key.as_ref().is_none_or(|key| *key == run.idempotency_key)
        && (filter.session_id.is_none() || filter.session_id == run.session_id)
        && filter.tool_id.as_ref().is_none_or(|id| *id == run.tool_id)
        && (filter.status.is_empty() || filter.status.contains(&run.status))
}

impl Runs {
    pub fn list(&self, who: &Who, filter: &RunFilter, now: Millis) -> Result<RunPage, TransactionError> {
        let paging = Paging::new(filter.limit, filter.cursor.as_deref())?;
        let mut page = self.list_table(who, filter, &paging, now)?;
        let wants_ended = filter.status.is_empty() || filter.status.iter().any(|status| !status.is_open());
        if page.next_cursor.is_none() && wants_ended {
            let next_before = self.list_archive(who, filter, &paging, &mut page.runs, now)?;
            page.next_cursor = next_before.map(|seq| seq.to_string());
        }
        Ok(page)
    }

    fn listed(&self, run: Run, input: Option<&str>, now: Millis) -> Result<wire::Run, SqlError> {
        let terms = self.terms().get(&run.terms_id)?;
        let view = View { replayed: false, is_first: false, with_output: false, input, output: None };
        Ok(run.receipt(&terms, &view, now).run)
    }

    fn list_table(&self, who: &Who, filter: &RunFilter, paging: &Paging, now: Millis) -> Result<RunPage, SqlError> {
        let mut selection = Selection::of(who, filter, self);
        let first = self.archive().through(Series::Runs).saturating_add(1);
        let newest = paging.before.min(self.last_seq());
        let oldest = if selection.uses_index { first } else { newest.saturating_sub(SCANNED_MAX).max(first) };
        selection.require("seq >= ?", Some(oldest));
        let tests = selection.tests.join(" AND ");
        let select = format!("SELECT record, seq, input FROM runs WHERE {tests} AND seq < ? ORDER BY seq DESC LIMIT ?");
        let (rows, mut next_cursor) = paging.rows(self.store().sql(), &select, &selection.params)?;
        if next_cursor.is_none() && oldest > first {
            next_cursor = Some(oldest.to_string());
        }
        let runs = rows.iter().map(|row| self.listed(row.json(0)?, row.text(2), now)).collect::<Result<_, _>>()?;
        Ok(RunPage { runs, next_cursor })
    }

    /// Fills the page up. Returns the number that the next page starts below, if there may be one.
    fn list_archive(
        &self,
        who: &Who,
        filter: &RunFilter,
        paging: &Paging,
        runs: &mut Vec<wire::Run>,
        now: Millis,
    ) -> Result<Option<i64>, SqlError> {
        let names = names(who, filter);
        let mut before = paging.before.min(self.archive().through(Series::Runs).saturating_add(1));
        for _ in 0..SEGMENTS_PER_PAGE {
            if runs.len() == paging.limit {
                break;
            }
            let Some(stretch) = self.archive().stretch(Series::Runs, before, &names)? else { return Ok(None) };
            for (seq, record) in &stretch.rows {
                let run: Run = decoded(record)?;
                if !who.may_read(&run) {
                    continue;
                }
                let run = self.listed(run, None, now)?;
                if fits(&run, filter) {
                    if runs.len() == paging.limit {
                        return Ok(Some(seq.saturating_add(1)));
                    }
                    runs.push(run);
                }
            }
            before = stretch.next_before;
        }
        Ok(self.archive().next_for_list(Series::Runs, before, &names)?.map(|_| before))
    }
}
