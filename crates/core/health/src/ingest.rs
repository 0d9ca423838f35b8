//! Takes in deliveries, and counts each update once however often it arrives.

use std::collections::{BTreeMap, btree_map::Entry};

use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{Millis, health::WINDOW_MS};

use crate::{
    Activity, BUCKET_MS, Delivery, Shard,
    tally::{Tally, Unbooked},
    window::Windows,
};

/// A bucket is written again with each delivery, so with more than these it is booked at once.
const UNBOOKED_ACCOUNTS_MAX: usize = 100;

/// A bucket's time and tool.
type Place<'a> = (Millis, &'a str);

struct Bucket {
    has_row: bool,
    stored: Tally,
    added: Tally,
}

/// What some deliveries add, until it is written.
struct Intake<'a> {
    shard: &'a Shard,
    cutoff: Millis,
    buckets: BTreeMap<Place<'a>, Bucket>,
    /// Of the updates that have no bucket to wait in.
    to_book: Unbooked,
}

impl<'a> Intake<'a> {
    fn bucket(&mut self, place: Place<'a>) -> Result<&mut Bucket, SqlError> {
        Ok(match self.buckets.entry(place) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let select = "SELECT record FROM buckets WHERE at = ? AND tool_id = ?";
                let stored: Option<Tally> = self.shard.sql.record(select, &[place.0.into(), place.1.into()])?;
                new.insert(Bucket {
                    has_row: stored.is_some(),
                    stored: stored.unwrap_or_default(),
                    added: Tally::default(),
                })
            }
        })
    }

    /// An update that comes again has the same first sample, and so finds its number where it left it.
    fn unbooked_for(&mut self, tools: &'a BTreeMap<String, Activity>) -> Result<&mut Unbooked, SqlError> {
        let first = tools
            .iter()
            .find_map(|(tool_id, activity)| Some((activity.samples.first()?.at.floor(BUCKET_MS), tool_id.as_str())));
        match first {
            Some(place) if place.0 >= self.cutoff => Ok(&mut self.bucket(place)?.stored.unbooked),
            _ => Ok(&mut self.to_book),
        }
    }

    fn add(&mut self, Delivery { account_id, updates }: &'a Delivery) -> Result<(), SqlError> {
        let booked = self.shard.sql.number("SELECT batch FROM senders WHERE account_id = ?", &[account_id.into()])?;
        for (number, tools) in updates.iter().filter(|(number, _)| *number > booked) {
            let unbooked = self.unbooked_for(tools)?;
            if unbooked.last_updates.get(account_id) >= Some(number) {
                continue;
            }
            unbooked.add_account(account_id, *number);
            for (tool_id, activity) in tools {
                unbooked.add_activity(tool_id, activity);
            }
            for (tool_id, activity) in tools {
                self.count(account_id, tool_id, activity)?;
            }
        }
        Ok(())
    }

    fn count(&mut self, account_id: &str, tool_id: &'a str, activity: &Activity) -> Result<(), SqlError> {
        let oldest = self.cutoff.minus(WINDOW_MS);
        for sample in activity.samples.iter().filter(|sample| sample.at >= oldest) {
            let added = &mut self.bucket((sample.at.floor(BUCKET_MS), tool_id))?.added;
            added.count(sample, account_id);
            added.runs.note(sample, account_id);
        }
        Ok(())
    }

    fn write(mut self) -> Result<(), SqlError> {
        let sql = &*self.shard.sql;
        let mut windows = Windows::new(sql);
        for ((at, tool_id), Bucket { has_row, mut stored, added }) in self.buckets {
            if added.is_empty() {
                continue;
            }
            if stored.unbooked.last_updates.len() > UNBOOKED_ACCOUNTS_MAX {
                self.to_book.merge(&std::mem::take(&mut stored.unbooked));
            }
            stored.merge(&added);
            self.shard.keep_runs(at, tool_id, &mut stored.runs, &added.runs)?;
            let row = [at.into(), tool_id.into(), Cell::json(&stored)];
            if has_row || !self.shard.write_over_spare(&row, self.cutoff.minus(WINDOW_MS))? {
                sql.run("INSERT OR REPLACE INTO buckets VALUES (?, ?, ?)", &row)?;
            }
            if at < self.cutoff {
                windows.update(tool_id, &added, &Tally::default())?;
            }
        }
        windows.save()?;
        if self.to_book.is_empty() {
            return Ok(());
        }
        self.shard.book(&self.to_book)?;
        self.shard.edit_totals(|totals| totals.add(&self.to_book))
    }
}

impl Shard {
    pub fn ingest(&self, deliveries: &[Delivery]) -> Result<(), SqlError> {
        self.sql.atomically(|| {
            let mut intake =
                Intake { shard: self, cutoff: self.cutoff()?, buckets: BTreeMap::new(), to_book: Unbooked::default() };
            deliveries.iter().try_for_each(|delivery| intake.add(delivery))?;
            intake.write()
        })
    }

    /// Returns whether there was a spare.
    fn write_over_spare(&self, row: &[Cell], window_start: Millis) -> Result<bool, SqlError> {
        const UPDATE: &str = "UPDATE buckets SET at = ?, tool_id = ?, record = ?
            WHERE (at, tool_id) = (SELECT at, tool_id FROM buckets WHERE at < ? ORDER BY at LIMIT 1) RETURNING 1";
        Ok(self.sql.int(UPDATE, &[row, &[window_start.into()]].concat())?.is_some())
    }

    pub(crate) fn book(&self, unbooked: &Unbooked) -> Result<(), SqlError> {
        const UPSERT: &str =
            "INSERT INTO senders VALUES (?1, ?2) ON CONFLICT DO UPDATE SET batch = ?2 WHERE batch < ?2";
        for (account_id, update) in &unbooked.last_updates {
            self.sql.run(UPSERT, &[account_id.into(), (*update).into()])?;
        }
        for (tool_id, by_day) in &unbooked.takings {
            by_day.iter().try_for_each(|(day, more)| self.add_margin(*day, tool_id, more))?;
        }
        Ok(())
    }
}
