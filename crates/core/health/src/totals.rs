//! Counters that only grow, for metrics. They are kept in the row that a stored refresh writes anyway.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{Millis, RunStatus, admin::Takings, json};

use crate::{Activity, Shard, tally::Unbooked};

/// The upper bounds of the latency histogram's buckets.
pub const LATENCY_BOUNDS_MS: [u32; 11] = [10, 25, 50, 100, 250, 500, 1_000, 2_500, 10_000, 30_000, 120_000];
/// A shard names the first so many tools that are called. The rest count under [`OTHER_TOOLS`].
const NAMED_TOOLS_MAX: usize = 128;
/// No tool has this id, since it has no dot.
const OTHER_TOOLS: &str = "other";

/// How often each thing has happened.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, derive_more::Deref)]
pub struct Counter<K: Ord>(BTreeMap<K, u64>);

impl<K: Ord + Clone> Counter<K> {
    pub fn add(&mut self, key: K, more: u64) {
        let count = self.0.entry(key).or_default();
        *count = count.saturating_add(more);
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(key, more)| self.add(key.clone(), *more));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn total(&self) -> u64 {
        self.values().fold(0, |sum, count| sum.saturating_add(*count))
    }
}

/// The runs of one tool that have ended.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Calls {
    pub by_status: Counter<String>,
    /// The completed runs, by the lowest of [`LATENCY_BOUNDS_MS`] that they are within, or else `u32::MAX`.
    pub by_latency: Counter<u32>,
    pub latency_sum_ms: u64,
}

impl Calls {
    pub(crate) fn count(&mut self, activity: &Activity) {
        for sample in &activity.samples {
            self.by_status.add(json::name(&sample.status), 1);
        }
        for sample in activity.samples.iter().filter(|sample| sample.status == RunStatus::Completed) {
            let bound = LATENCY_BOUNDS_MS.into_iter().find(|bound| sample.latency_ms <= *bound);
            self.by_latency.add(bound.unwrap_or(u32::MAX), 1);
            self.latency_sum_ms = self.latency_sum_ms.saturating_add(sample.latency_ms.into());
        }
        if !activity.blocked.is_empty() {
            self.by_status.add(json::name(&RunStatus::Blocked), activity.blocked.total());
        }
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.by_status.merge(&other.by_status);
        self.by_latency.merge(&other.by_latency);
        self.latency_sum_ms = self.latency_sum_ms.saturating_add(other.latency_sum_ms);
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct ToolTotals {
    pub calls: Calls,
    pub takings: Takings,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Totals {
    pub tools: BTreeMap<String, ToolTotals>,
    /// By code: the requests that were refused, and the runs that were blocked.
    pub refusals: Counter<String>,
}

impl Totals {
    fn of_tool(&mut self, tool_id: &str) -> &mut ToolTotals {
        let is_named = self.tools.len() < NAMED_TOOLS_MAX || self.tools.contains_key(tool_id);
        self.tools.entry(if is_named { tool_id } else { OTHER_TOOLS }.to_owned()).or_default()
    }

    pub(crate) fn add(&mut self, unbooked: &Unbooked) {
        for (tool_id, calls) in &unbooked.calls {
            self.of_tool(tool_id).calls.merge(calls);
        }
        for (tool_id, by_day) in &unbooked.takings {
            let takings = &mut self.of_tool(tool_id).takings;
            by_day.values().for_each(|more| takings.add(more));
        }
        self.refusals.merge(&unbooked.blocked);
    }

    /// Of several shards.
    pub fn join(shards: Vec<Self>) -> Self {
        let mut all = Self::default();
        for shard in shards {
            all.refusals.merge(&shard.refusals);
            for (tool_id, more) in shard.tools {
                let tool = all.tools.entry(tool_id).or_default();
                tool.calls.merge(&more.calls);
                tool.takings.add(&more.takings);
            }
        }
        all
    }
}

impl Shard {
    /// They have the buckets before the cutoff.
    pub(crate) fn stored_totals(&self) -> Result<Totals, SqlError> {
        Ok(self.sql.record("SELECT totals FROM cutoff WHERE totals IS NOT NULL", &[])?.unwrap_or_default())
    }

    pub(crate) fn store_totals(&self, cutoff: Millis, totals: &Totals) -> Result<(), SqlError> {
        self.sql.run("INSERT OR REPLACE INTO cutoff VALUES (1, ?, ?)", &[cutoff.into(), Cell::json(totals)])
    }

    pub(crate) fn edit_totals(&self, edit: impl FnOnce(&mut Totals)) -> Result<(), SqlError> {
        let mut totals = self.stored_totals()?;
        edit(&mut totals);
        self.store_totals(self.cutoff()?, &totals)
    }

    pub fn count_refusals(&self, refusals: &Counter<String>) -> Result<(), SqlError> {
        self.edit_totals(|totals| totals.refusals.merge(refusals))
    }

    /// Of every delivery so far. The windows are moved up first, so that few buckets have to be read.
    pub fn totals(&self, now: Millis) -> Result<Totals, SqlError> {
        self.keep_up(true, now)?;
        let mut totals = self.stored_totals()?;
        self.unbooked()?.iter().for_each(|unbooked| totals.add(unbooked));
        Ok(totals)
    }
}
