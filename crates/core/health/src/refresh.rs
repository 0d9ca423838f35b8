//! Moves the windows up to the present, and gives a snapshot of them.

use std::collections::BTreeMap;

use toolbooth_sql::SqlError;
use toolbooth_wire::{
    DAY_MS, HOUR_MS, Millis,
    health::{HealthStatus, Snapshot, WINDOW_MS},
};

use crate::{
    BUCKET_MS, Shard,
    tally::{Tally, Unbooked},
    totals::Totals,
    window::Windows,
};

/// Fewer buckets than these are read again by each refresh, which costs less than storing what follows from them.
const BUCKETS_STORED_AT_ONCE: i64 = 128;
/// How long a bucket that has left the window waits for a new one to be written over it.
const SPARE_MS: i64 = 2 * DAY_MS;
/// A long gap is crossed this much at a time, to bound memory.
const STRIDE_MS: i64 = HOUR_MS;

#[derive(Clone, Copy, PartialEq)]
enum Edge {
    Entering,
    Leaving,
}

struct Refresh<'a> {
    shard: &'a Shard,
    windows: Windows<'a>,
    /// `None` unless what the refresh finds is to be stored.
    totals: Option<Totals>,
}

impl Refresh<'_> {
    /// For the buckets from `from` on, and before `to`.
    fn cross(&mut self, edge: Edge, mut from: Millis, to: Millis) -> Result<(), SqlError> {
        while let Some(first) = self.shard.first_bucket(from)?
            && first < to
        {
            from = first.plus(STRIDE_MS).min(to);
            let mut sums: BTreeMap<String, Tally> = BTreeMap::new();
            let mut unbooked = Unbooked::default();
            let select = "SELECT record, tool_id FROM buckets WHERE at >= ? AND at < ?";
            for row in self.shard.sql.query(select, &[first.into(), from.into()])? {
                let bucket: Tally = row.json(0)?;
                sums.entry(row.text(1).unwrap_or_default().to_owned()).or_default().merge(&bucket);
                unbooked.merge(&bucket.unbooked);
            }
            for (tool_id, sum) in &sums {
                match edge {
                    Edge::Entering => self.windows.update(tool_id, sum, &Tally::default())?,
                    Edge::Leaving => self.windows.update(tool_id, &Tally::default(), sum)?,
                }
                if self.totals.is_some() {
                    self.windows.save()?;
                }
            }
            // A bucket enters only once, and what it has of this is never read again.
            if let Some(totals) = self.totals.as_mut().filter(|_| edge == Edge::Entering) {
                self.shard.book(&unbooked)?;
                totals.add(&unbooked);
            }
        }
        Ok(())
    }
}

impl Shard {
    /// The time of the first bucket at or after `from`.
    fn first_bucket(&self, from: Millis) -> Result<Option<Millis>, SqlError> {
        self.sql.time("SELECT min(at) FROM buckets WHERE at >= ?", &[from.into()])
    }

    fn is_worth_storing(&self, old: Millis, new: Millis) -> Result<bool, SqlError> {
        let count = "SELECT count(*) FROM (SELECT 1 FROM buckets WHERE at >= ? AND at < ?
            UNION ALL SELECT 1 FROM buckets WHERE at >= ? AND at < ? LIMIT ?)";
        let [old_start, new_start] = [old, new].map(|cutoff| cutoff.minus(WINDOW_MS));
        let params = [old.into(), new.into(), old_start.into(), new_start.into(), BUCKETS_STORED_AT_ONCE.into()];
        Ok(self.sql.number(count, &params)? == BUCKETS_STORED_AT_ONCE)
    }

    fn advance(&self, now: Millis) -> Result<(Millis, Windows<'_>), SqlError> {
        let old = self.cutoff()?;
        let new = now.floor(BUCKET_MS).max(old);
        let start = new.minus(WINDOW_MS);
        let is_stored = new.since(old) >= DAY_MS || self.is_worth_storing(old, new)?;
        let totals = is_stored.then(|| self.stored_totals()).transpose()?;
        let mut refresh = Refresh { shard: self, windows: Windows::new(&*self.sql), totals };
        // Every bucket enters before any leaves, so one that does both within the gap nets to nothing.
        refresh.cross(Edge::Entering, old, new)?;
        refresh.cross(Edge::Leaving, old.minus(WINDOW_MS), start)?;
        if let Some(totals) = &refresh.totals {
            self.sql.run("DELETE FROM buckets WHERE at < ?", &[start.minus(SPARE_MS).into()])?;
            self.sql.run("DELETE FROM crowded_runs WHERE at < ?", &[start.into()])?;
            self.store_totals(new, totals)?;
        }
        Ok((new, refresh.windows))
    }

    /// For a shard that nobody asks for a snapshot, whose buckets would otherwise pile up.
    pub fn keep_up(&self, is_busy: bool, now: Millis) -> Result<(), SqlError> {
        if is_busy || now.since(self.cutoff()?) > DAY_MS.saturating_add(BUCKET_MS) {
            self.sql.atomically(|| self.advance(now))?;
        }
        Ok(())
    }

    pub fn snapshot(&self, now: Millis) -> Result<Snapshot, SqlError> {
        let (cutoff, windows) = self.sql.atomically(|| self.advance(now))?;
        let mut snapshot = Snapshot { cutoff: Some(cutoff), ..Snapshot::default() };
        for (tool_id, measured) in windows.measured(cutoff)? {
            if measured.status == HealthStatus::Outage {
                snapshot.outages.push(tool_id.clone());
            }
            snapshot.tools.insert(tool_id, measured);
        }
        Ok(snapshot)
    }
}
