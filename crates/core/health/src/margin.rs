//! What was charged and what is owed, by day and tool.

use std::collections::BTreeMap;

use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{DAY_MS, Millis, admin::Takings};

use crate::{Shard, tally::Unbooked};

impl Shard {
    pub(crate) fn add_margin(&self, day: Millis, tool_id: &str, more: &Takings) -> Result<(), SqlError> {
        let stored = self
            .sql
            .record("SELECT record FROM margins WHERE day = ? AND tool_id = ?", &[day.into(), tool_id.into()])?;
        let mut takings: Takings = stored.unwrap_or_default();
        takings.add(more);
        self.sql
            .run("INSERT OR REPLACE INTO margins VALUES (?, ?, ?)", &[day.into(), tool_id.into(), Cell::json(&takings)])
    }

    /// What waits in the buckets that have yet to enter the stored windows.
    pub(crate) fn unbooked(&self) -> Result<Vec<Unbooked>, SqlError> {
        let select =
            "SELECT json_extract(record, '$.unbooked') AS unbooked FROM buckets WHERE at >= ? AND unbooked IS NOT NULL";
        self.sql.records(select, &[self.cutoff()?.into()])
    }

    fn unbooked_margin(&self, first: Millis, last: Millis) -> Result<BTreeMap<String, Takings>, SqlError> {
        let mut tools: BTreeMap<String, Takings> = BTreeMap::new();
        for unbooked in self.unbooked()? {
            for (tool_id, by_day) in unbooked.takings {
                for (_, takings) in by_day.iter().filter(|(day, _)| (first..=last).contains(*day)) {
                    tools.entry(tool_id.clone()).or_default().add(takings);
                }
            }
        }
        Ok(tools)
    }

    /// By tool, from the first day to the last. It reads a day at a time, to bound memory.
    pub fn margin(&self, mut first: Millis, last: Millis) -> Result<BTreeMap<String, Takings>, SqlError> {
        const NEXT_DAY: &str = "SELECT record, tool_id, day FROM margins
            WHERE day = (SELECT min(day) FROM margins WHERE day BETWEEN ? AND ?)";
        let mut tools = self.unbooked_margin(first, last)?;
        loop {
            let rows = self.sql.query(NEXT_DAY, &[first.into(), last.into()])?;
            let Some(day) = rows.first().and_then(|row| row.int(2)) else { return Ok(tools) };
            for row in rows {
                tools.entry(row.text(1).unwrap_or_default().to_owned()).or_default().add(&row.json(0)?);
            }
            first = Millis(day).plus(DAY_MS);
        }
    }
}
