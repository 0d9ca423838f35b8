//! Counters that only grow, for metrics. They are kept in the row that a stored refresh writes anyway.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{Millis, admin::Takings};

use crate::{Shard, tally::Unbooked};
pub use crate::{
    calls::{Calls, LATENCY_BOUNDS_MS},
    counter::Counter,
};

/// A shard names the first so many tools that are called. The rest count under [`OTHER_TOOLS`].
const NAMED_TOOLS_MAX: usize = 128;
/// No tool has this id, since it has no dot.
const OTHER_TOOLS: &str = "other";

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
