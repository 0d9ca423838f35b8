//! Card payments: what each has been credited, what has been taken back, and when Stripe is next asked about it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_protocol::{Enquiry, PaymentNews};
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_stripe::{CheckoutSession, Reversals};
use toolbooth_wire::{
    ApiError, Code, DAY_MS, HOUR_MS, Hint, HintCode, Millis, SECOND_MS, SignedUsd, Usd,
    account::PageQuery,
    ledger::EntryCause,
    limits::{UNPAID_TOP_UPS_MAX, UNPAID_TOP_UPS_PER_ACCOUNT_MAX},
    top_up::{TopUp, TopUpPage, TopUpStatus},
};

use super::ledger::{Ledger, Posting};
use crate::store::Store;

/// A Checkout Session lasts a day, but a bank transfer that was begun in it can take weeks.
const UNPAID_WATCH_MS: i64 = 30 * DAY_MS;
/// Cards can mostly be disputed for 120 days.
const PAID_WATCH_MS: i64 = 180 * DAY_MS;
const UNPAID_GAP_MS_MIN: i64 = 15 * SECOND_MS;
/// When someone is looking at the top-up.
const HASTENED_GAP_MS: i64 = 2 * SECOND_MS;

const UNPAID_KEPT_MS: i64 = 2 * UNPAID_WATCH_MS;
const TOP_UPS_PER_SWEEP: i64 = 50;
const SWEEP: &str = "DELETE FROM top_ups WHERE ask_at IS NULL AND json_extract(record, '$.info.status') != 'paid'
    AND json_extract(record, '$.info.created_at') < ?";

#[derive(Serialize, Deserialize)]
struct Record {
    info: TopUp,
    /// Its link is given out only once this is stored, so no other Checkout Session can pay it.
    session_id: Option<String>,
    payment_intent: Option<String>,
    reversals: Reversals,
    /// The ledger entries that reversals have made, which number their references.
    corrections: u32,
    asked_at: Millis,
}

impl Record {
    fn end_unpaid(&mut self, status: TopUpStatus) {
        self.info.status = status;
        self.info.url = None;
    }

    /// The gaps grow with its age, up to a day.
    fn next_enquiry(&self, now: Millis) -> Option<Millis> {
        let (watch_ms, gap_ms_min) = match self.info.status {
            TopUpStatus::Pending if self.session_id.is_some() => (UNPAID_WATCH_MS, UNPAID_GAP_MS_MIN),
            TopUpStatus::Paid => (PAID_WATCH_MS, HOUR_MS),
            TopUpStatus::Pending | TopUpStatus::Expired | TopUpStatus::Failed => return None,
        };
        let age_ms = now.since(self.info.created_at);
        (age_ms < watch_ms).then(|| self.asked_at.plus((age_ms / 2).clamp(gap_ms_min, DAY_MS)))
    }

    fn apply_checkout(
        &mut self,
        checkout: &CheckoutSession,
        ledger: &mut Ledger,
        now: Millis,
    ) -> Result<(), TransactionError> {
        if self.session_id.as_ref() != Some(&checkout.id) || self.info.status == TopUpStatus::Paid {
            return Ok(());
        }
        if let Some(paid) = checkout.paid().filter(|paid| !paid.is_zero()) {
            // Tax can add to what was asked for, and a discount take from it.
            self.info.credited_usd = paid.min(self.info.amount_usd);
            self.info.status = TopUpStatus::Paid;
            self.info.url = None;
            self.payment_intent = checkout.payment_intent.clone();
            ledger.post(
                &Posting::caused_by(EntryCause::TopUp, self.info.credited_usd.into(), &self.info.top_up_id),
                now,
            )?;
        } else if self.info.status == TopUpStatus::Pending && (checkout.has_expired() || checkout.has_failed) {
            self.end_unpaid(if checkout.has_failed { TopUpStatus::Failed } else { TopUpStatus::Expired });
        }
        Ok(())
    }

    /// Makes the ledger agree with all that is known of refunds and disputes.
    fn apply_reversals(&mut self, ledger: &mut Ledger, now: Millis) -> Result<(), TransactionError> {
        let reversed = self.reversals.taken_back().min(self.info.credited_usd);
        if reversed == self.info.reversed_usd {
            return Ok(());
        }
        let cause = if reversed > self.info.reversed_usd { EntryCause::Reversal } else { EntryCause::Reinstatement };
        self.corrections = self.corrections.saturating_add(1);
        let reference = format!("{}/{}", self.info.top_up_id, self.corrections);
        ledger.post(
            &Posting::caused_by(cause, SignedUsd::difference(self.info.reversed_usd, reversed), &reference),
            now,
        )?;
        self.info.reversed_usd = reversed;
        Ok(())
    }
}

pub struct TopUps {
    store: Rc<Store>,
    enquiry_at: Option<Millis>,
}

fn first_enquiry(store: &Store) -> Result<Option<Millis>, SqlError> {
    store.time("SELECT min(ask_at) FROM top_ups WHERE ask_at IS NOT NULL", &[])
}

fn not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "Use the `top_up_id` that the link came with.");
    ApiError::new(Code::NotFound, "There is no such top-up.", hint)
}

impl TopUps {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), enquiry_at: first_enquiry(store)? })
    }

    fn get(&self, id: &str) -> Result<Record, TransactionError> {
        let found = self.store.record("SELECT record FROM top_ups WHERE id = ?", &[id.into()])?;
        Ok(found.ok_or_else(not_found)?)
    }

    fn save(&mut self, record: &Record, ask_at: Option<Millis>) -> Result<(), SqlError> {
        let row = [ask_at.into(), Cell::json(record), (&record.info.top_up_id).into()];
        self.store.run("UPDATE top_ups SET ask_at = ?, record = ? WHERE id = ?", &row)?;
        self.enquiry_at = first_enquiry(&self.store)?;
        Ok(())
    }

    pub fn begin(
        &mut self,
        top_up_id: String,
        amount_usd: Usd,
        key_id: &str,
        now: Millis,
    ) -> Result<(), TransactionError> {
        self.check_limit(key_id, now)?;
        let info = TopUp {
            top_up_id,
            status: TopUpStatus::Pending,
            url: None,
            amount_usd,
            credited_usd: Usd::ZERO,
            reversed_usd: Usd::ZERO,
            key_id: key_id.to_owned(),
            created_at: now,
        };
        let record = Record {
            info,
            session_id: None,
            payment_intent: None,
            reversals: Reversals::default(),
            corrections: 0,
            asked_at: now,
        };
        let row = [(&record.info.top_up_id).into(), Cell::json(&record)];
        self.store.run("INSERT INTO top_ups VALUES (NULL, ?, NULL, ?)", &row)?;
        if self.store.number("SELECT max(seq) FROM top_ups", &[])? % TOP_UPS_PER_SWEEP == 0 {
            self.store.run(SWEEP, &[(&now.minus(UNPAID_KEPT_MS).to_string()).into()])?;
        }
        Ok(())
    }

    /// Each costs requests to Stripe, whose rate limit all accounts share.
    fn check_limit(&self, key_id: &str, now: Millis) -> Result<(), TransactionError> {
        let count = "SELECT count(*) FROM (SELECT record FROM top_ups ORDER BY seq DESC LIMIT 1000)
            WHERE json_extract(record, '$.info.key_id') = coalesce(?, json_extract(record, '$.info.key_id'))
            AND json_extract(record, '$.info.status') != 'paid' AND json_extract(record, '$.info.created_at') > ?";
        let unpaid =
            |key_id: Option<&str>| self.store.number(count, &[key_id.into(), (&now.minus(DAY_MS).to_string()).into()]);
        let message = if unpaid(Some(key_id))? >= UNPAID_TOP_UPS_MAX {
            format!("The key has reached its limit of {UNPAID_TOP_UPS_MAX} unpaid top-ups in a day.")
        } else if unpaid(None)? >= UNPAID_TOP_UPS_PER_ACCOUNT_MAX {
            format!("The account has reached its limit of {UNPAID_TOP_UPS_PER_ACCOUNT_MAX} unpaid top-ups in a day.")
        } else {
            return Ok(());
        };
        let hint = Hint::new(HintCode::AskOwner, "Give the account's owner a link that you already have.");
        Err(ApiError::new(Code::LimitReached, message, hint).into())
    }

    pub fn attach(&mut self, id: &str, checkout: CheckoutSession, now: Millis) -> Result<TopUp, TransactionError> {
        let mut record = self.get(id)?;
        if record.session_id.is_none() {
            record.session_id = Some(checkout.id);
            record.info.url = checkout.url;
            self.save(&record, record.next_enquiry(now))?;
        }
        Ok(record.info)
    }

    /// Returns the payment that has paid the top-up, if one has.
    pub fn learn(
        &mut self,
        news: &PaymentNews,
        ledger: &mut Ledger,
        now: Millis,
    ) -> Result<Option<String>, TransactionError> {
        let mut record = self.get(&news.top_up_id)?;
        let before = (record.info.clone(), record.reversals.clone());
        if let Some(checkout) = &news.session {
            record.apply_checkout(checkout, ledger, now)?;
        }
        record.reversals.merge(&news.reversals);
        record.apply_reversals(ledger, now)?;
        if (&record.info, &record.reversals) != (&before.0, &before.1) {
            self.save(&record, record.next_enquiry(now))?;
        }
        Ok(record.payment_intent)
    }

    /// Whoever reads an unpaid one may have just paid it, so Stripe is asked soon. With `key_id`, it must be that key's.
    pub fn look_at(&mut self, id: &str, key_id: Option<&str>, now: Millis) -> Result<TopUp, TransactionError> {
        let record = self.get(id)?;
        if key_id.is_some_and(|key_id| key_id != record.info.key_id) {
            return Err(not_found().into());
        }
        if record.info.status == TopUpStatus::Pending && record.session_id.is_some() {
            self.save(&record, Some(now.max(record.asked_at.plus(HASTENED_GAP_MS))))?;
        }
        Ok(record.info)
    }

    pub fn list(&self, query: &PageQuery) -> Result<TopUpPage, TransactionError> {
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT record, seq FROM top_ups WHERE json_extract(record, '$.session_id') IS NOT NULL
            AND seq < ? ORDER BY seq DESC LIMIT ?";
        let (records, next_cursor) = paging.records::<Record>(self.store.sql(), select, &[])?;
        Ok(TopUpPage { top_ups: records.into_iter().map(|record| record.info).collect(), next_cursor })
    }

    /// For a restored account, which has missed webhooks, and whose payments the directory may not know.
    pub fn ask_about_all(&mut self, now: Millis) -> Result<(), SqlError> {
        let update = "UPDATE top_ups SET ask_at = ?
            WHERE ask_at IS NOT NULL OR json_extract(record, '$.payment_intent') IS NOT NULL";
        self.store.run(update, &[now.into()])?;
        self.enquiry_at = first_enquiry(&self.store)?;
        Ok(())
    }

    pub fn enquiry_at(&self) -> Option<Millis> {
        self.enquiry_at
    }

    /// The one after it is already planned, so an enquiry that gets no answer needs no report.
    pub fn next_to_ask_about(&mut self, now: Millis) -> Result<Option<Enquiry>, SqlError> {
        let select = "SELECT record FROM top_ups WHERE ask_at IS NOT NULL ORDER BY ask_at LIMIT 1";
        let Some(mut record) = self.store.record::<Record>(select, &[])? else { return Ok(None) };
        record.asked_at = now;
        // It is still credited if Stripe says later that it was paid.
        if record.info.status == TopUpStatus::Pending && record.next_enquiry(now).is_none() {
            record.end_unpaid(TopUpStatus::Expired);
        }
        self.save(&record, record.next_enquiry(now))?;
        let Record { info, session_id, payment_intent, .. } = record;
        Ok(session_id.map(|session_id| Enquiry { top_up_id: info.top_up_id, session_id, payment_intent }))
    }
}
