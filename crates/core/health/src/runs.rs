//! The operator's list of runs across accounts.
//!
//! A note on each run comes with its health sample and is kept in its bucket's row, so the list adds no message and no
//! row to a call.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{
    ApiError, Millis, RunStatus,
    desk::{EndedRun, EndedRunPage, EndedRunQuery},
    error::count_within,
    health::WINDOW_MS,
    limits::{LIST_PAGE_DEFAULT, LIST_PAGE_MAX},
};

pub use crate::brief::Brief;
use crate::{
    BUCKET_MS, Shard,
    tally::{Note, Notes, Tally},
};

/// A bucket is written again with each delivery, so more than these move to a row of their own.
const NOTES_IN_BUCKET_MAX: usize = 100;
const BUCKETS_AT_ONCE: i64 = 100;
/// Of the buckets and notes that one page looks at in each shard. The page may then be short.
const LOOKED_AT_MAX: usize = 50_000;

/// A place in the list: the end of a run, and its id.
type Place = (Millis, String);

fn place(run: &EndedRun) -> Place {
    (run.completed_at, run.run_id.clone())
}

/// A query that has been checked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Search {
    statuses: Vec<RunStatus>,
    tool_id: Option<String>,
    from: Millis,
    before: Place,
    limit: usize,
}

/// One shard's newest matches.
#[derive(Debug, Serialize, Deserialize)]
pub struct Found {
    runs: Vec<EndedRun>,
    /// It has not looked at what ended before this.
    stopped_at: Option<Millis>,
}

impl Search {
    pub fn new(query: EndedRunQuery, now: Millis) -> Result<Self, ApiError> {
        if query.status.iter().any(|status| status.is_open() || *status == RunStatus::Blocked) {
            return Err(ApiError::invalid(
                "status",
                "must be an ending; open and blocked runs are listed under their account",
            ));
        }
        let end: Place = (query.to.unwrap_or(now.plus(BUCKET_MS)), String::new());
        let before = match query.cursor.as_deref().map(|cursor| cursor.split_once('.').map(|(at, id)| (at.parse(), id)))
        {
            None => end,
            Some(Some((Ok(at), run_id))) => end.min((Millis(at), run_id.to_owned())),
            Some(_) => return Err(ApiError::invalid("cursor", "must be the `next_cursor` of an earlier page")),
        };
        let limit = count_within("limit", query.limit, LIST_PAGE_DEFAULT, LIST_PAGE_MAX)? as usize;
        Ok(Self {
            statuses: query.status,
            tool_id: query.tool_id,
            from: query.from.unwrap_or_default().max(now.minus(WINDOW_MS)),
            before,
            limit,
        })
    }

    fn matches(&self, run: &EndedRun) -> bool {
        let has_status = self.statuses.is_empty() || self.statuses.contains(&run.status);
        has_status && run.completed_at >= self.from && place(run) < self.before
    }

    /// It keeps one more than a page, which shows that there is another.
    fn keep_newest(&self, runs: &mut Vec<EndedRun>) {
        runs.sort_by_cached_key(|run| Reverse(place(run)));
        runs.truncate(self.limit.saturating_add(1));
    }

    /// The page goes back only as far as every shard has looked.
    pub fn page(&self, shards: Vec<Found>) -> EndedRunPage {
        let stopped_at = shards.iter().filter_map(|found| found.stopped_at).max();
        let all = shards.into_iter().flat_map(|found| found.runs);
        let mut runs: Vec<EndedRun> = all.filter(|run| Some(run.completed_at) >= stopped_at).collect();
        self.keep_newest(&mut runs);
        let mut next = stopped_at.map(|at| (at, String::new()));
        if runs.len() > self.limit {
            runs.pop();
            next = runs.last().map(place);
        }
        EndedRunPage { runs, next_cursor: next.map(|(at, run_id)| format!("{}.{run_id}", at.0)) }
    }
}

impl Shard {
    pub(crate) fn keep_runs(
        &self,
        at: Millis,
        tool_id: &str,
        stored: &mut Notes,
        more: &Notes,
    ) -> Result<(), SqlError> {
        stored.newest.extend_from_slice(&more.newest);
        if stored.newest.len() <= NOTES_IN_BUCKET_MAX {
            return Ok(());
        }
        let row = [at.into(), tool_id.into(), stored.parts.into(), Cell::json(&std::mem::take(&mut stored.newest))];
        stored.parts = stored.parts.saturating_add(1);
        self.sql.run("INSERT OR REPLACE INTO crowded_runs VALUES (?, ?, ?, ?)", &row)
    }

    pub fn search(&self, search: &Search) -> Result<Found, SqlError> {
        const NEXT: &str = "SELECT record, at, tool_id FROM buckets
            WHERE (at, tool_id) < (?1, ?2) AND at >= ?3 AND (?4 IS NULL OR tool_id = ?4)
            ORDER BY at DESC, tool_id DESC LIMIT ?5";
        let mut runs = Vec::new();
        let mut looked_at = 0usize;
        let mut last: Place = (search.before.0.plus(1), String::new());
        let oldest = search.from.floor(BUCKET_MS).max(self.window_start()?);
        loop {
            let params = [
                last.0.into(),
                (&last.1).into(),
                oldest.into(),
                search.tool_id.as_ref().into(),
                BUCKETS_AT_ONCE.into(),
            ];
            let rows = self.sql.query(NEXT, &params)?;
            for row in &rows {
                let at = Millis(row.int(1).unwrap_or(0));
                // It stops only between two times, as the buckets of one time have runs in any order.
                let has_enough = runs.len() > search.limit || looked_at >= LOOKED_AT_MAX;
                if at < last.0 && last.0 < search.before.0 && has_enough {
                    return Ok(Found { runs, stopped_at: Some(last.0) });
                }
                last = (at, row.text(2).unwrap_or_default().to_owned());
                let notes = self.search_bucket(search, &last, row.json::<Tally>(0)?.runs, &mut runs)?;
                looked_at = looked_at.saturating_add(notes.max(1));
            }
            if (rows.len() as i64) < BUCKETS_AT_ONCE {
                return Ok(Found { runs, stopped_at: None });
            }
        }
    }

    /// Returns how many notes it has looked at.
    fn search_bucket(
        &self,
        search: &Search,
        (at, tool_id): &Place,
        notes: Notes,
        runs: &mut Vec<EndedRun>,
    ) -> Result<usize, SqlError> {
        let mut looked_at = 0usize;
        let mut look_at = |notes: Vec<Note>| {
            looked_at = looked_at.saturating_add(notes.len());
            for (account_id, completed_at, status, latency_ms, brief) in notes {
                let Brief { id: run_id, charge: charge_usd, error: error_code } = brief;
                let run = EndedRun {
                    run_id,
                    account_id,
                    tool_id: tool_id.clone(),
                    status,
                    completed_at,
                    latency_ms,
                    charge_usd,
                    error_code,
                };
                if search.matches(&run) {
                    runs.push(run);
                }
            }
            search.keep_newest(runs);
        };
        look_at(notes.newest);
        for part in 0..notes.parts {
            let select = "SELECT record FROM crowded_runs WHERE at = ? AND tool_id = ? AND part = ?";
            look_at(self.sql.record(select, &[(*at).into(), tool_id.into(), part.into()])?.unwrap_or_default());
        }
        Ok(looked_at)
    }
}
