//! One tool's running seven-day sum, and the status that follows from it.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Sql, SqlError};
use toolbooth_wire::{
    Millis,
    health::{HealthStatus, Measured, WINDOW_MS},
    time::MINUTE_MS,
};

use crate::tally::{Latest, STREAK, Sums, Tally};

/// Latencies are stored in pages this wide, so a percentile reads one page and an update only those it touches.
const PAGE_MS: u32 = 1_024;
/// An outage this old lapses, so that the hidden tool gets tried again.
const OUTAGE_MS: i64 = 15 * MINUTE_MS;
const HEALTHY_PERCENT_MIN: u64 = 90;

type Histogram = BTreeMap<u32, u64>;

#[derive(Default, Serialize, Deserialize)]
pub struct Window {
    sums: Sums,
    latest: Latest,
    /// How many latencies each page holds.
    pages: Histogram,
    p50_ms: Option<u32>,
    p95_ms: Option<u32>,
}

fn page(sql: &dyn Sql, tool_id: &str, number: u32) -> Result<Histogram, SqlError> {
    let key = [tool_id.into(), i64::from(number).into()];
    Ok(sql.record("SELECT record FROM latencies WHERE tool_id = ? AND page = ?", &key)?.unwrap_or_default())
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

impl Window {
    pub fn update(sql: &dyn Sql, tool_id: &str, added: &Tally, removed: &Tally) -> Result<(), SqlError> {
        let mut window: Self =
            sql.record("SELECT record FROM windows WHERE tool_id = ?", &[tool_id.into()])?.unwrap_or_default();
        window.sums.combine(&added.sums, u64::saturating_add);
        window.sums.combine(&removed.sums, u64::saturating_sub);
        window.latest.merge(&added.latest);
        let touched: BTreeSet<u32> =
            added.latencies.keys().chain(removed.latencies.keys()).map(|ms| ms / PAGE_MS).collect();
        for number in touched {
            let mut histogram = page(sql, tool_id, number)?;
            let first = number.saturating_mul(PAGE_MS);
            for (tally, adds) in [(added, true), (removed, false)] {
                for (ms, runs) in tally.latencies.range(first..=first.saturating_add(PAGE_MS - 1)) {
                    let count = histogram.entry(*ms).or_default();
                    *count = if adds { count.saturating_add(*runs) } else { count.saturating_sub(*runs) };
                }
            }
            histogram.retain(|_, runs| *runs > 0);
            window.pages.insert(number, histogram.values().sum());
            let row = [tool_id.into(), i64::from(number).into(), Cell::json(&histogram)];
            sql.run("INSERT OR REPLACE INTO latencies VALUES (?, ?, ?)", &row)?;
        }
        window.pages.retain(|_, runs| *runs > 0);
        if window.sums == Sums::default() {
            sql.run("DELETE FROM latencies WHERE tool_id = ?", &[tool_id.into()])?;
            return sql.run("DELETE FROM windows WHERE tool_id = ?", &[tool_id.into()]);
        }
        window.p50_ms = window.percentile(sql, tool_id, 50)?;
        window.p95_ms = window.percentile(sql, tool_id, 95)?;
        sql.run("INSERT OR REPLACE INTO windows VALUES (?, ?)", &[tool_id.into(), Cell::json(&window)])
    }

    /// By nearest rank.
    fn percentile(&self, sql: &dyn Sql, tool_id: &str, percent: u64) -> Result<Option<u32>, SqlError> {
        let rank = self.sums.counts.completed.saturating_mul(percent).div_ceil(100);
        let Some((number, rank)) = ranked(&self.pages, rank) else { return Ok(None) };
        Ok(ranked(&page(sql, tool_id, number)?, rank).map(|(ms, _)| ms))
    }

    pub fn measured(&self, cutoff: Millis) -> Measured {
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
