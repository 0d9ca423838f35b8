//! One tool's running seven-day sum, and the status that follows from it.

use std::collections::{BTreeMap, BTreeSet, btree_map::Entry};

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Sql, SqlError};
use toolbooth_wire::{
    MINUTE_MS, Millis,
    health::{HealthStatus, Measured, WINDOW_MS},
};

use crate::tally::{Latest, STREAK, Sums, Tally};

/// Latencies are stored in pages this wide, so a percentile reads one page and an update only those it touches.
const PAGE_MS: u32 = 1_024;
/// An outage this old lapses, so that the hidden tool gets tried again.
const OUTAGE_MS: i64 = 15 * MINUTE_MS;
const HEALTHY_PERCENT_MIN: u64 = 90;

type Histogram = BTreeMap<u32, u64>;

#[derive(Default, Serialize, Deserialize)]
struct Window {
    sums: Sums,
    latest: Latest,
    /// How many latencies each page holds.
    pages: Histogram,
    p50_ms: Option<u32>,
    p95_ms: Option<u32>,
}

/// A window, with the pages of latencies that have been read for it.
struct Draft {
    window: Window,
    pages: BTreeMap<u32, Histogram>,
    changed_pages: BTreeSet<u32>,
}

/// The stored windows, with changes that stay in memory until they are saved.
pub struct Windows<'a> {
    sql: &'a dyn Sql,
    drafts: BTreeMap<String, Draft>,
}

/// The key that holds the `rank`th item, and the item's rank within it.
fn ranked(histogram: &Histogram, mut rank: u64) -> Option<(u32, u64)> {
    for (key, count) in histogram {
        if rank <= *count {
            return Some((*key, rank));
        }
        rank = rank.saturating_sub(*count);
    }
    None
}

impl Draft {
    fn read(sql: &dyn Sql, tool_id: &str) -> Result<Self, SqlError> {
        let window = sql.record("SELECT record FROM windows WHERE tool_id = ?", &[tool_id.into()])?.unwrap_or_default();
        Ok(Self { window, pages: BTreeMap::new(), changed_pages: BTreeSet::new() })
    }

    fn page(&mut self, sql: &dyn Sql, tool_id: &str, number: u32) -> Result<&mut Histogram, SqlError> {
        Ok(match self.pages.entry(number) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let select = "SELECT record FROM latencies WHERE tool_id = ? AND page = ?";
                new.insert(sql.record(select, &[tool_id.into(), i64::from(number).into()])?.unwrap_or_default())
            }
        })
    }

    fn update(&mut self, sql: &dyn Sql, tool_id: &str, added: &Tally, removed: &Tally) -> Result<(), SqlError> {
        self.window.sums.combine(&added.sums, u64::saturating_add);
        self.window.sums.combine(&removed.sums, u64::saturating_sub);
        self.window.latest.merge(&added.latest);

        let touched: BTreeSet<u32> =
            added.latencies.keys().chain(removed.latencies.keys()).map(|ms| ms / PAGE_MS).collect();
        for number in touched {
            let histogram = self.page(sql, tool_id, number)?;
            let first = number.saturating_mul(PAGE_MS);
            for (tally, adds) in [(added, true), (removed, false)] {
                for (ms, runs) in tally.latencies.range(first..=first.saturating_add(PAGE_MS - 1)) {
                    let count = histogram.entry(*ms).or_default();
                    *count = if adds { count.saturating_add(*runs) } else { count.saturating_sub(*runs) };
                }
            }
            histogram.retain(|_, runs| *runs > 0);
            let runs = histogram.values().sum();
            self.window.pages.insert(number, runs);
            self.changed_pages.insert(number);
        }
        self.window.pages.retain(|_, runs| *runs > 0);
        self.window.p50_ms = self.percentile(sql, tool_id, 50)?;
        self.window.p95_ms = self.percentile(sql, tool_id, 95)?;
        Ok(())
    }

    /// By nearest rank.
    fn percentile(&mut self, sql: &dyn Sql, tool_id: &str, percent: u64) -> Result<Option<u32>, SqlError> {
        let rank = self.window.sums.counts.completed.saturating_mul(percent).div_ceil(100);
        let Some((number, rank)) = ranked(&self.window.pages, rank) else { return Ok(None) };
        Ok(ranked(self.page(sql, tool_id, number)?, rank).map(|(ms, _)| ms))
    }

    fn save(&self, sql: &dyn Sql, tool_id: &str) -> Result<(), SqlError> {
        if self.window.is_empty() {
            sql.run("DELETE FROM latencies WHERE tool_id = ?", &[tool_id.into()])?;
            return sql.run("DELETE FROM windows WHERE tool_id = ?", &[tool_id.into()]);
        }
        for (number, histogram) in self.pages.iter().filter(|(number, _)| self.changed_pages.contains(number)) {
            let row = [tool_id.into(), i64::from(*number).into(), Cell::json(histogram)];
            sql.run("INSERT OR REPLACE INTO latencies VALUES (?, ?, ?)", &row)?;
        }
        sql.run("INSERT OR REPLACE INTO windows VALUES (?, ?)", &[tool_id.into(), Cell::json(&self.window)])
    }
}

impl<'a> Windows<'a> {
    pub fn new(sql: &'a dyn Sql) -> Self {
        Self { sql, drafts: BTreeMap::new() }
    }

    pub fn update(&mut self, tool_id: &str, added: &Tally, removed: &Tally) -> Result<(), SqlError> {
        let draft = match self.drafts.entry(tool_id.to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Draft::read(self.sql, tool_id)?),
        };
        draft.update(self.sql, tool_id, added, removed)
    }

    pub fn save(&mut self) -> Result<(), SqlError> {
        std::mem::take(&mut self.drafts).iter().try_for_each(|(tool_id, draft)| draft.save(self.sql, tool_id))
    }

    /// For each tool that has runs in its window.
    pub fn measured(self, cutoff: Millis) -> Result<BTreeMap<String, Measured>, SqlError> {
        let mut tools = BTreeMap::new();
        for row in self.sql.query("SELECT record, tool_id FROM windows", &[])? {
            tools.insert(row.text(1).unwrap_or_default().to_owned(), row.json::<Window>(0)?.measured(cutoff));
        }
        for (tool_id, Draft { window, .. }) in self.drafts {
            if window.is_empty() {
                tools.remove(&tool_id);
            } else {
                tools.insert(tool_id, window.measured(cutoff));
            }
        }
        Ok(tools)
    }
}

impl Window {
    fn is_empty(&self) -> bool {
        self.sums == Sums::default()
    }

    fn measured(&self, cutoff: Millis) -> Measured {
        Measured {
            status: self.status(cutoff),
            counts: self.sums.counts,
            p50_ms: self.p50_ms,
            p95_ms: self.p95_ms,
            last_success_at: self.latest.success_at.filter(|at| *at >= cutoff.minus(WINDOW_MS)),
        }
    }

    fn status(&self, cutoff: Millis) -> HealthStatus {
        let Latest { judged, judged_success_at, users, failing, .. } = &self.latest;
        let start = cutoff.minus(WINDOW_MS);
        let streak = judged.iter().all(|(_, completed)| !completed)
            && judged.first().is_some_and(|(at, _)| cutoff.since(*at) < OUTAGE_MS);
        let user_count = users.iter().filter(|(at, _)| *at >= start).count();
        let failing_count = failing.iter().filter(|(at, _)| *at >= start && Some(*at) > *judged_success_at).count();
        if self.sums.judged < STREAK as u64 {
            HealthStatus::Unknown
        } else if streak && failing_count >= user_count {
            HealthStatus::Outage
        } else if self.sums.judged_completed.saturating_mul(100) < self.sums.judged.saturating_mul(HEALTHY_PERCENT_MIN)
        {
            HealthStatus::Degraded
        } else {
            HealthStatus::Healthy
        }
    }
}
