//! What the account owes the rest of the system: health samples, takings and alerts.
//!
//! They gather in the account's own row, which a settlement writes anyway, and leave in numbered batches.
//! After a quiet spell an item leaves at once, which spares a call on its own an alarm.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_health::{Activity, Sample};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Sql, SqlError};
use toolbooth_wire::{Millis, admin::Takings, alert::Alert, time::SECOND_MS};

use crate::{Settings, books::Books};

const GATHER_MS: i64 = 5 * SECOND_MS;
const PENDING_ITEMS_MAX: u32 = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    pub tools: BTreeMap<String, Activity>,
    pub alerts: Vec<Alert>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pending {
    /// When to send what has gathered, here and in full batches.
    pub due_at: Option<Millis>,
    items: u32,
    batch: Batch,
    last_item_at: Option<Millis>,
    /// The newest batch, until it arrives or is moved to the outbox.
    closed: Option<Batch>,
}

/// Batches in order, each with its number.
#[derive(Clone, Debug)]
pub struct Shipment {
    pub account_id: String,
    pub batches: Vec<(i64, Batch)>,
    is_full: bool,
}

pub fn has_batches(sql: &dyn Sql) -> Result<bool, SqlError> {
    Ok(sql.number("SELECT EXISTS (SELECT 1 FROM outbox)", &[])? > 0)
}

impl Books {
    fn gather(&mut self, now: Millis, add: impl FnOnce(&mut Batch)) -> Result<(), SqlError> {
        let pending = &mut self.state_mut().pending;
        add(&mut pending.batch);
        pending.items = pending.items.saturating_add(1);
        let was_quiet = pending.last_item_at.replace(now).is_none_or(|last| now.since(last) >= GATHER_MS);
        if was_quiet && pending.due_at.is_none() {
            return self.close_batch();
        }
        pending.due_at.get_or_insert(now.plus(GATHER_MS));
        if pending.items >= PENDING_ITEMS_MAX {
            self.close_batch()?;
            self.move_to_outbox()?;
        }
        Ok(())
    }

    pub fn report_activity(
        &mut self,
        tool_id: &str,
        run: &Run,
        sample: Option<Sample>,
        takings: &Takings,
        now: Millis,
    ) -> Result<(), SqlError> {
        self.gather(now, |batch| {
            let activity = batch.tools.entry(tool_id.to_owned()).or_default();
            activity.samples.extend(sample);
            activity.takings.entry(run.created_at.day_start()).or_default().add(takings);
        })
    }

    pub fn raise(&mut self, alert: Alert, now: Millis) -> Result<(), SqlError> {
        self.gather(now, |batch| batch.alerts.push(alert))
    }

    fn close_batch(&mut self) -> Result<(), SqlError> {
        self.move_to_outbox()?;
        let state = self.state_mut();
        state.batches = state.batches.saturating_add(1);
        state.pending.items = 0;
        state.pending.closed = Some(std::mem::take(&mut state.pending.batch));
        Ok(())
    }

    fn move_to_outbox(&mut self) -> Result<(), SqlError> {
        let Some(batch) = self.state_mut().pending.closed.take() else { return Ok(()) };
        self.has_outbox = true;
        self.sql.run("INSERT INTO outbox VALUES (?, ?)", &[self.state.batches.into(), Cell::json(&batch)])
    }

    pub fn shipment_due_at(&self, now: Millis) -> Option<Millis> {
        let pending = &self.state.pending;
        pending.due_at.or((self.has_outbox || pending.closed.is_some()).then_some(now))
    }

    pub fn next_shipment(&mut self, settings: &Settings) -> Result<Shipment, SqlError> {
        if self.state.pending.due_at.is_some() {
            self.state_mut().pending.due_at = None;
        }
        if self.state.pending.items > 0 {
            self.close_batch()?;
        }
        let most = settings.shipment_batches;
        let rows = self.sql.query("SELECT record, seq FROM outbox ORDER BY seq LIMIT ?", &[(most as i64).into()])?;
        let mut batches: Vec<(i64, Batch)> =
            rows.iter().map(|row| Ok((row.int(1).unwrap_or(0), row.json(0)?))).collect::<Result<_, SqlError>>()?;
        let is_full = batches.len() == most;
        if !is_full {
            batches.extend(self.state.pending.closed.clone().map(|batch| (self.state.batches, batch)));
        }
        Ok(Shipment { account_id: self.state.id.clone(), batches, is_full })
    }

    pub fn shipped(&mut self, shipment: &Shipment, now: Millis) -> Result<(), SqlError> {
        let through = shipment.batches.last().map_or(0, |(number, _)| *number);
        self.sql.run("DELETE FROM outbox WHERE seq <= ?", &[through.into()])?;
        (self.touched, self.has_outbox) = (true, has_batches(self.sql.as_ref())?);
        if through == self.state.batches && self.state.pending.closed.is_some() {
            self.state_mut().pending.closed = None;
        }
        // A backlog should not wait for more to gather.
        if shipment.is_full && self.has_outbox {
            self.state_mut().pending.due_at = Some(now);
        }
        Ok(())
    }
}
