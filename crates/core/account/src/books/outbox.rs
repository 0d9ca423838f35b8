//! What the account owes the rest of the system: health samples, takings, alerts, sales and the operator's changes.
//!
//! They gather in the account's own row, which a settlement writes anyway, and leave in numbered updates.
//! After a quiet spell an item leaves at once, which spares a call on its own an alarm.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_health::{Activity, Sample};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Row, SqlError};
use toolbooth_wire::{Millis, SECOND_MS, admin::Takings, alert::Alert, change::Change, sale::Sale};

use crate::store::{Saved, Store};

const GATHER_MS: i64 = 5 * SECOND_MS;
const PENDING_ITEMS_MAX: u32 = 12;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Update {
    pub tools: BTreeMap<String, Activity>,
    alerts: Vec<Alert>,
    /// Only read: format 2 stored these apart.
    #[serde(default, rename = "approval_alerts", skip_serializing_if = "Vec::is_empty")]
    alerts_of_format_2: Vec<Alert>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sales: Vec<Sale>,
    /// Each with its number in the account's log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<(i64, Change)>,
}

impl Update {
    pub fn all_alerts(&self) -> impl Iterator<Item = &Alert> {
        self.alerts.iter().chain(&self.alerts_of_format_2)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Pending {
    /// When to send what has gathered, here and in full updates.
    due_at: Option<Millis>,
    items: u32,
    #[serde(rename = "batch")]
    update: Update,
    last_item_at: Option<Millis>,
    /// The newest update, until it arrives or is moved to the outbox.
    closed: Option<Update>,
}

/// Updates in order, each with its number.
#[derive(Clone, Debug)]
pub struct Shipment {
    pub account_id: String,
    pub updates: Vec<(i64, Update)>,
    is_full: bool,
}

pub struct Outbox {
    store: Rc<Store>,
    saved: Saved<Fields>,
    has_rows: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    pending: Pending,
    /// The number of the newest closed update.
    #[serde(rename = "batches")]
    updates: i64,
}

impl Outbox {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)?, has_rows: store.has_rows("outbox")? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn report_activity(
        &mut self,
        tool_id: &str,
        run: &Run,
        sample: Option<Sample>,
        takings: &Takings,
        now: Millis,
    ) -> Result<(), SqlError> {
        let activity = self.saved.edit().pending.update.tools.entry(tool_id.to_owned()).or_default();
        activity.samples.extend(sample);
        activity.takings.entry(run.created_at.day_start()).or_default().add(takings);
        self.count_item(now)
    }

    /// It never leaves at once or fills an update, so a caller who is blocked again and again costs no further rows.
    pub fn count_blocked(&mut self, tool_id: &str, code: &str, now: Millis) {
        let pending = &mut self.saved.edit().pending;
        pending.update.tools.entry(tool_id.to_owned()).or_default().blocked.add(code.to_owned(), 1);
        pending.items = pending.items.max(1);
        pending.due_at.get_or_insert(now.plus(GATHER_MS));
    }

    pub fn raise(&mut self, alert: Alert, now: Millis) -> Result<(), SqlError> {
        let update = &mut self.saved.edit().pending.update;
        if update.all_alerts().any(|other| (other.kind, &other.subject) == (alert.kind, &alert.subject)) {
            return Ok(());
        }
        update.alerts.push(alert);
        self.count_item(now)
    }

    pub fn report_sale(&mut self, sale: Sale, now: Millis) -> Result<(), SqlError> {
        self.saved.edit().pending.update.sales.push(sale);
        self.count_item(now)
    }

    pub fn report_change(&mut self, number: i64, change: Change, now: Millis) -> Result<(), SqlError> {
        self.saved.edit().pending.update.changes.push((number, change));
        self.count_item(now)
    }

    fn count_item(&mut self, now: Millis) -> Result<(), SqlError> {
        let pending = &mut self.saved.edit().pending;
        let was_quiet = pending.last_item_at.is_none_or(|last| now.since(last) >= GATHER_MS);
        pending.last_item_at = Some(now);
        pending.items = pending.items.saturating_add(1);
        if was_quiet && pending.due_at.is_none() {
            return self.close_update();
        }
        pending.due_at.get_or_insert(now.plus(GATHER_MS));
        if pending.items >= PENDING_ITEMS_MAX {
            self.close_update()?;
            self.move_to_table()?;
        }
        Ok(())
    }

    fn close_update(&mut self) -> Result<(), SqlError> {
        self.move_to_table()?;
        let fields = self.saved.edit();
        fields.updates = fields.updates.saturating_add(1);
        fields.pending.items = 0;
        fields.pending.closed = Some(std::mem::take(&mut fields.pending.update));
        Ok(())
    }

    fn move_to_table(&mut self) -> Result<(), SqlError> {
        let Some(update) = self.saved.edit().pending.closed.take() else { return Ok(()) };
        self.has_rows = true;
        self.store.run("INSERT INTO outbox VALUES (?, ?)", &[self.saved.updates.into(), Cell::json(&update)])
    }

    /// For a restored account. Receivers may have seen numbers past those of its export, but none as high as the time.
    pub fn start_afresh(&mut self, now: Millis) {
        *self.saved.edit() = Fields { pending: Pending::default(), updates: now.0.max(self.saved.updates) };
    }

    pub fn shipment_due_at(&self, now: Millis) -> Option<Millis> {
        let pending = &self.saved.pending;
        let has_closed_update = self.has_rows || pending.closed.is_some();
        pending.due_at.or(has_closed_update.then_some(now))
    }

    pub fn next_shipment(&mut self, account_id: &str, updates_max: usize) -> Result<Shipment, SqlError> {
        if self.saved.pending.due_at.is_some() {
            self.saved.edit().pending.due_at = None;
        }
        if self.saved.pending.items > 0 {
            self.close_update()?;
        }
        let select = "SELECT seq, record FROM outbox ORDER BY seq LIMIT ?";
        let mut updates: Vec<(i64, Update)> = Vec::new();
        for row in self.store.query(select, &[(updates_max as i64).into()])? {
            updates.push((row.int(0).unwrap_or(0), row.json(1)?));
        }
        let is_full = updates.len() == updates_max;
        if !is_full && let Some(newest) = &self.saved.pending.closed {
            updates.push((self.saved.updates, newest.clone()));
        }
        Ok(Shipment { account_id: account_id.to_owned(), updates, is_full })
    }

    pub fn shipped(&mut self, shipment: &Shipment, now: Millis) -> Result<(), SqlError> {
        let through = shipment.updates.last().map_or(0, |(number, _)| *number);
        if self.has_rows {
            self.store.run("DELETE FROM outbox WHERE seq <= ?", &[through.into()])?;
            self.has_rows = self.store.has_rows("outbox")?;
        }
        if through == self.saved.updates
            && let Some(closed) = &self.saved.pending.closed
        {
            // Sending it again after a restart costs less than a row, but would raise an alert again.
            let has_alerts = closed.all_alerts().next().is_some();
            let fields = if has_alerts { self.saved.edit() } else { self.saved.edit_in_passing() };
            fields.pending.closed = None;
        }
        // A backlog should not wait for more to gather.
        if shipment.is_full && self.has_rows {
            self.saved.edit().pending.due_at = Some(now);
        }
        Ok(())
    }
}
