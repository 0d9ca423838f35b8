//! Switches off an x402 seller that keeps collecting without delivering.
//!
//! Each tool has a record, and so has its provider. Sales may be heard of late, twice or out of order.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use serde_json::json;
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{
    DAY_MS, MINUTE_MS, Millis, Usd,
    alert::{Alert, AlertKind},
    change::Author,
    sale::{EXCUSED_USD_MAX, Sale, SaleOutcome},
    text::provider_of,
};

use crate::OperatorRecords;

/// With no delivery between them.
const FAILURES_MAX: usize = 5;
const REMEMBERED_MS: i64 = 7 * DAY_MS;
/// It doubles each time, until the seller delivers.
const FIRST_PAUSE_MS: i64 = 15 * MINUTE_MS;
const DOUBLINGS_MAX: u32 = 16;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Record {
    /// Its last delivery, or when it was last switched on.
    clean_at: Millis,
    /// The two accounts that it delivered to last, the later first.
    served: Vec<(Millis, String)>,
    failures: Vec<Failure>,
    /// Since its last delivery.
    pauses: u32,
    /// What it was paid that counted against no account, since the operator last switched it on. A delivery does not
    /// clear it, as that would cost a liar little.
    excused: Usd,
}

#[derive(Serialize, Deserialize)]
struct Failure {
    at: Millis,
    run_id: String,
    account_id: String,
    is_proven: bool,
}

/// Why a seller is switched off.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Reason {
    Collects,
    /// It may only be having an outage, so it is switched on again after a pause.
    MayCollect,
    BlamesTheWallet,
    RepliesNotStored,
}

impl Record {
    fn add(&mut self, account_id: &str, sale: &Sale, now: Millis) {
        match sale.outcome {
            SaleOutcome::Delivered => self.add_delivery(account_id, sale.at),
            SaleOutcome::WalletBlamed(amount) | SaleOutcome::NotStored(amount) => {
                self.excused = self.excused.saturating_add(amount);
            }
            _ if self.failures.iter().any(|failure| failure.run_id == sale.run_id) => {}
            outcome => self.failures.push(Failure {
                at: sale.at,
                run_id: sale.run_id.clone(),
                account_id: account_id.to_owned(),
                is_proven: outcome == SaleOutcome::Collected,
            }),
        }
        let oldest = now.minus(REMEMBERED_MS);
        self.served.retain(|(at, _)| *at > oldest);
        self.failures.retain(|failure| failure.at > self.clean_at.max(oldest));
        self.failures.sort_by_key(|failure| Reverse(failure.at));
        self.failures.truncate(FAILURES_MAX);
    }

    fn add_delivery(&mut self, account_id: &str, at: Millis) {
        self.clean_at = self.clean_at.max(at);
        self.pauses = 0;
        self.served.push((at, account_id.to_owned()));
        self.served.sort_by_key(|(at, _)| Reverse(*at));
        self.served.dedup_by(|older, newer| older.1 == newer.1);
        self.served.truncate(2);
    }

    /// One account cannot switch off a seller that others use. Its own allowance stops it.
    fn keeps_failing(&self) -> bool {
        let Some(Failure { account_id, .. }) = self.failures.get(FAILURES_MAX - 1) else { return false };
        let fails_others = self.failures.iter().any(|failure| failure.account_id != *account_id);
        let serves_others = self.served.iter().any(|(_, other)| other != account_id);
        fails_others || !serves_others
    }

    fn reason_to_switch_off(&self, latest: SaleOutcome) -> Option<Reason> {
        if self.excused >= EXCUSED_USD_MAX {
            let was_not_stored = matches!(latest, SaleOutcome::NotStored(_));
            return Some(if was_not_stored { Reason::RepliesNotStored } else { Reason::BlamesTheWallet });
        }
        let is_proven = self.failures.iter().all(|failure| failure.is_proven);
        self.keeps_failing().then_some(if is_proven { Reason::Collects } else { Reason::MayCollect })
    }
}

fn gateway() -> Author {
    Author { is_operator: true, name: "the gateway".to_owned(), person_id: None, key_id: None }
}

/// The provider in `?1`, and its tools.
const OF_PROVIDER: &str = "id = ?1 OR (id > ?1 || '.' AND id < ?1 || '/')";

impl OperatorRecords {
    pub(crate) fn note_sale(&self, account_id: &str, sale: &Sale, now: Millis) -> Result<(), SqlError> {
        let is_excused = matches!(sale.outcome, SaleOutcome::WalletBlamed(_) | SaleOutcome::NotStored(_));
        if is_excused && !self.remember_excused(sale, now)? {
            return Ok(());
        }
        for id in [&sale.provider, &sale.tool_id] {
            let select = "SELECT record FROM sellers WHERE id = ?";
            let mut record: Record = self.sql.record(select, &[id.into()])?.unwrap_or_default();
            record.add(account_id, sale, now);
            if let Some(reason) = record.reason_to_switch_off(sale.outcome)
                && !self.is_off(id)?
            {
                self.switch_seller_off(id, &mut record, reason, sale, now)?;
            }
            self.sql.run("INSERT OR REPLACE INTO sellers VALUES (?, ?)", &[id.into(), Cell::json(&record)])?;
        }
        Ok(())
    }

    /// Returns whether it is new. These are added up, so one that is heard of twice must count once.
    fn remember_excused(&self, sale: &Sale, now: Millis) -> Result<bool, SqlError> {
        self.sql.run("DELETE FROM excused_sales WHERE heard_at < ?", &[now.minus(REMEMBERED_MS).into()])?;
        let insert = "INSERT OR IGNORE INTO excused_sales VALUES (?, ?) RETURNING run_id";
        Ok(!self.sql.query(insert, &[(&sale.run_id).into(), now.into()])?.is_empty())
    }

    fn is_off(&self, id: &str) -> Result<bool, SqlError> {
        let count = "SELECT count(*) FROM disabled WHERE id IN (?, ?)";
        Ok(self.sql.number(count, &[id.into(), provider_of(id).into()])? > 0)
    }

    fn switch_seller_off(
        &self,
        id: &str,
        record: &mut Record,
        reason: Reason,
        sale: &Sale,
        now: Millis,
    ) -> Result<(), SqlError> {
        self.switch(id, true, gateway(), now)?;
        let until =
            (reason == Reason::MayCollect).then(|| now.plus(FIRST_PAUSE_MS << record.pauses.min(DOUBLINGS_MAX)));
        if let Some(until) = until {
            self.sql.run("INSERT OR REPLACE INTO paused_sellers VALUES (?, ?)", &[id.into(), until.into()])?;
            record.pauses = record.pauses.saturating_add(1);
        }
        let run_ids: Vec<&String> = record.failures.iter().map(|failure| &failure.run_id).collect();
        let data = json!({
            "id": id,
            "provider": sale.provider,
            "tool_id": sale.tool_id,
            "reason": reason,
            "until": until,
            "run_ids": run_ids,
        });
        // With the run in its subject, a seller that is switched off twice within the hour is announced twice.
        self.raise(&Alert { kind: AlertKind::SellerSwitchedOff, subject: format!("{id} {}", sale.run_id), data }, now)
    }

    pub(crate) fn end_pauses(&self, now: Millis) -> Result<(), SqlError> {
        let rows = self.sql.query("SELECT id FROM paused_sellers WHERE until <= ?", &[now.into()])?;
        for id in rows.iter().filter_map(|row| row.text(0)) {
            self.switch(id, false, gateway(), now)?;
            let update = format!(
                "UPDATE sellers SET record = json_set(record, '$.clean_at', ?2, '$.failures', json('[]')) WHERE {OF_PROVIDER}"
            );
            self.sql.run(&update, &[provider_of(id).into(), (&now.to_string()).into()])?;
        }
        Ok(())
    }

    /// For a tool or provider that the operator has switched on: the provider and all its tools start afresh.
    pub(crate) fn pardon(&self, id: &str, now: Millis) -> Result<(), SqlError> {
        let update = format!(
            "UPDATE sellers SET record = json_object('clean_at', ?2, 'served', json(json_extract(record, '$.served'))) WHERE {OF_PROVIDER}"
        );
        self.sql.run(&update, &[provider_of(id).into(), (&now.to_string()).into()])
    }
}
