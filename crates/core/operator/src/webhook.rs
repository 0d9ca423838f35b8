//! Alerts for the operator, signed as the Standard Webhooks specification describes.

use base64::{
    Engine, alphabet,
    engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig},
    prelude::BASE64_STANDARD,
};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::json;
use sha2::Sha256;
use toolbooth_sql::SqlError;
use toolbooth_wire::{HOUR_MS, Millis, SECOND_MS, alert::Alert, text::digest};

use crate::OperatorRecords;

/// An alert about the same thing is not sent again for this long.
const QUIET_MS: i64 = HOUR_MS;
/// Waits double from 15 s, so the last try comes about half an hour after the first.
const TRIES_MAX: i64 = 8;
const FIRST_RETRY_MS: i64 = 15 * SECOND_MS;
const SENT_AT_ONCE_MAX: i64 = 5;

pub struct Outgoing {
    /// The same on every try.
    pub id: String,
    pub body: String,
    topic: String,
}

/// The official libraries decode a secret from base64, with or without `whsec_` and padding. They refuse any other, so
/// one that has no prefix and is not base64 signs as the text that it is.
fn key(secret: &str) -> Option<Vec<u8>> {
    let lenient = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let base64 = GeneralPurpose::new(&alphabet::STANDARD, lenient.with_decode_allow_trailing_bits(true));
    match secret.strip_prefix("whsec_") {
        Some(encoded) => base64.decode(encoded).ok(),
        None => Some(base64.decode(secret).unwrap_or_else(|_| secret.into())),
    }
}

impl Outgoing {
    pub fn headers(&self, secret: &str, now: Millis) -> Option<[(&'static str, String); 4]> {
        let seconds = (now.0 / SECOND_MS).to_string();
        let signed = format!("{}.{seconds}.{}", self.id, self.body);
        let mac = Hmac::<Sha256>::new_from_slice(&key(secret)?).ok()?.chain_update(signed);
        Some([
            ("content-type", "application/json".to_owned()),
            ("webhook-id", self.id.clone()),
            ("webhook-timestamp", seconds),
            ("webhook-signature", format!("v1,{}", BASE64_STANDARD.encode(mac.finalize().into_bytes()))),
        ])
    }
}

impl OperatorRecords {
    pub(crate) fn raise(&self, alert: &Alert, now: Millis) -> Result<(), SqlError> {
        self.sql.run("DELETE FROM alerts WHERE raised_at < ? AND due_at IS NULL", &[now.minus(QUIET_MS).into()])?;
        let topic = json!([alert.kind, alert.subject]).to_string();
        let body = json!({"type": alert.kind, "timestamp": now, "data": alert.data}).to_string();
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
            let tries = row.int(2).unwrap_or(0);
            let made = tries.saturating_add(1);
            let wait_ms = FIRST_RETRY_MS << tries.clamp(0, TRIES_MAX);
            let again = if made < TRIES_MAX { Some(now.plus(wait_ms)) } else { None };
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
