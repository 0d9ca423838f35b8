//! The alerts that wait for the operator's webhook.

use serde_json::json;

use toolbooth_sql::SqlError;
use toolbooth_wire::{HOUR_MS, Millis, alert::Alert, text::digest};

use crate::OperatorRecords;

/// An alert about the same thing is not sent again for this long.
const QUIET_MS: i64 = HOUR_MS;
const SENT_AT_ONCE_MAX: i64 = 5;

pub struct Outgoing {
    /// The same on every try.
    pub id: String,
    pub body: String,
    topic: String,
}

impl OperatorRecords {
    pub(crate) fn raise(&self, alert: &Alert, now: Millis) -> Result<(), SqlError> {
        self.sql.run("DELETE FROM alerts WHERE raised_at < ? AND due_at IS NULL", &[now.minus(QUIET_MS).into()])?;
        let topic = json!([alert.kind, alert.subject]).to_string();
        let body = toolbooth_webhook::event(alert.kind, &alert.data, now);
        self.sql.run(
            "INSERT OR IGNORE INTO alerts VALUES (?, ?, ?, 0, ?)",
            &[(&topic).into(), now.into(), now.into(), (&body).into()],
        )
    }

    pub fn next_due(&self) -> Result<Option<Millis>, SqlError> {
        self.sql.time("SELECT min(due_at) FROM alerts WHERE due_at IS NOT NULL", &[])
    }

    /// Alerts to send now. Each is already scheduled again, in case [`OperatorRecords::sent`] is never called.
    pub fn take_due(&self, now: Millis) -> Result<Vec<Outgoing>, SqlError> {
        let select = "SELECT topic, body, tries FROM alerts WHERE due_at <= ? ORDER BY due_at LIMIT ?";
        let take = |row: &toolbooth_sql::Row| {
            let topic = row.text(0).unwrap_or_default();
            let body = row.text(1).unwrap_or_default();
            let made = row.int(2).unwrap_or(0).saturating_add(1);
            let again = toolbooth_webhook::next_try(made.try_into().unwrap_or(u32::MAX), now);
            self.sql.run(
                "UPDATE alerts SET due_at = ?, tries = ? WHERE topic = ?",
                &[again.into(), made.into(), topic.into()],
            )?;
            Ok(Outgoing { id: format!("msg_{}", digest(body, 32)), body: body.to_owned(), topic: topic.to_owned() })
        };
        self.sql
            .atomically(|| self.sql.query(select, &[now.into(), SENT_AT_ONCE_MAX.into()])?.iter().map(take).collect())
    }

    pub fn sent(&self, alert: &Outgoing) -> Result<(), SqlError> {
        self.sql.run("UPDATE alerts SET due_at = NULL WHERE topic = ?", &[(&alert.topic).into()])
    }
}
