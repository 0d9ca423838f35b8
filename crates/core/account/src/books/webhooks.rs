//! The account's own webhooks, and the events that wait for them. Their addresses and secrets are sealed.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_webhook::{FIRST_RETRY_MS, next_try};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    account::PageQuery,
    error::check_name,
    limits::{DELIVERIES_KEPT, PENDING_DELIVERIES_MAX, WEBHOOKS_MAX},
    text::digest,
    webhook::{Delivery, DeliveryPage, DeliveryStatus, WebhookChange, WebhookEvent, WebhookInfo, WebhookList},
};

use crate::store::Store;

#[derive(Clone, Serialize, Deserialize)]
struct Webhook {
    info: WebhookInfo,
    /// The gateway's, for links to the console.
    origin: String,
}

/// One try at a delivery.
pub struct Outgoing {
    pub number: i64,
    pub account_id: String,
    pub webhook_id: String,
    /// Its endpoint.
    pub sealed: String,
    pub delivery_id: String,
    pub body: String,
}

pub struct Webhooks {
    store: Rc<Store>,
    all: Vec<Webhook>,
    due_at: Option<Millis>,
}

fn first_due(store: &Store) -> Result<Option<Millis>, SqlError> {
    store.time("SELECT min((SELECT min(due_at) FROM deliveries WHERE webhook_id = webhooks.id)) FROM webhooks", &[])
}

fn check(info: &mut WebhookInfo) -> Result<(), ApiError> {
    info.events.sort();
    info.events.dedup();
    if info.events.contains(&WebhookEvent::Test) {
        return Err(ApiError::invalid("events", "cannot have `webhook.test`, which is sent whenever it is asked for"));
    }
    check_name("name", &info.name)
}

impl Webhooks {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        let all: Vec<Webhook> = store.records("SELECT record FROM webhooks ORDER BY seq", &[])?;
        let due_at = if all.is_empty() { None } else { first_due(store)? };
        Ok(Self { store: store.clone(), all, due_at })
    }

    pub fn list(&self) -> WebhookList {
        WebhookList { webhooks: self.all.iter().map(|webhook| webhook.info.clone()).collect() }
    }

    fn get(&self, id: &str) -> Result<Webhook, ApiError> {
        self.all.iter().find(|webhook| webhook.info.webhook_id == id).cloned().ok_or_else(|| {
            let hint = Hint::new(HintCode::FixRequest, "GET /v1/webhooks lists the account's webhooks.");
            ApiError::new(Code::NotFound, "The account has no such webhook.", hint)
        })
    }

    pub fn add(&mut self, mut info: WebhookInfo, sealed: &str, origin: &str) -> Result<WebhookInfo, TransactionError> {
        check(&mut info)?;
        if self.all.len() >= WEBHOOKS_MAX {
            let message = format!("The account has reached its limit of {WEBHOOKS_MAX} webhooks.");
            return Err(
                ApiError::new(Code::LimitReached, message, Hint::new(HintCode::AskOwner, "Remove one first.")).into()
            );
        }
        let webhook = Webhook { info: info.clone(), origin: origin.to_owned() };
        let row = [(&info.webhook_id).into(), Cell::json(&webhook), sealed.into()];
        self.store.run("INSERT INTO webhooks VALUES (NULL, ?, ?, ?)", &row)?;
        self.all.push(webhook);
        Ok(info)
    }

    pub fn change(&mut self, id: &str, change: WebhookChange, origin: &str) -> Result<WebhookInfo, TransactionError> {
        let mut info = self.get(id)?.info;
        info.events = change.events.unwrap_or(info.events);
        info.name = change.name.unwrap_or(info.name);
        check(&mut info)?;
        let webhook = Webhook { info: info.clone(), origin: origin.to_owned() };
        self.store.run("UPDATE webhooks SET record = ? WHERE id = ?", &[Cell::json(&webhook), id.into()])?;
        *self = Self::read(&self.store)?;
        Ok(info)
    }

    pub fn remove(&mut self, id: &str) -> Result<WebhookInfo, TransactionError> {
        let info = self.get(id)?.info;
        self.store.run("DELETE FROM webhooks WHERE id = ?", &[id.into()])?;
        self.store.run("DELETE FROM deliveries WHERE webhook_id = ?", &[id.into()])?;
        *self = Self::read(&self.store)?;
        Ok(info)
    }

    pub fn is_wanted(&self, event: WebhookEvent) -> bool {
        self.all.iter().any(|webhook| webhook.info.events.contains(&event))
    }

    /// `data` is given the gateway's origin.
    pub fn raise(&mut self, event: WebhookEvent, data: impl Fn(&str) -> Value, now: Millis) -> Result<(), SqlError> {
        let wanting: Vec<Webhook> =
            self.all.iter().filter(|webhook| webhook.info.events.contains(&event)).cloned().collect();
        wanting.iter().try_for_each(|webhook| self.queue(webhook, event, &data(&webhook.origin), now).map(drop))
    }

    /// Returns the delivery's number.
    pub fn test(&mut self, id: &str, data: impl Fn(&str) -> Value, now: Millis) -> Result<i64, TransactionError> {
        let webhook = self.get(id)?;
        Ok(self.queue(&webhook, WebhookEvent::Test, &data(&webhook.origin), now)?)
    }

    fn queue(&mut self, webhook: &Webhook, event: WebhookEvent, data: &Value, now: Millis) -> Result<i64, SqlError> {
        let id = &webhook.info.webhook_id;
        let body = toolbooth_webhook::event(event, data, now);
        let number = self.store.number("SELECT max(seq) FROM deliveries", &[])?.saturating_add(1);
        let mut delivery = Delivery {
            delivery_id: format!("msg_{}", digest(format!("{id} {number} {body}"), 32)),
            event,
            status: DeliveryStatus::Pending,
            tries: 0,
            http_status: None,
            problem: None,
            created_at: now,
            next_try_at: Some(now),
        };

        // Runs can end much faster than a webhook answers, and must leave room for the events that matter more.
        let is_bulk = event == WebhookEvent::RunEnded;
        let count = "SELECT count(*) FROM deliveries WHERE webhook_id = ? AND due_at IS NOT NULL";
        let most = if is_bulk { PENDING_DELIVERIES_MAX } else { 2 * PENDING_DELIVERIES_MAX };
        if self.store.number(count, &[id.into()])? >= most {
            (delivery.status, delivery.next_try_at) = (DeliveryStatus::Failed, None);
            delivery.problem = Some("It was not sent, because too many others were waiting.".to_owned());
            self.trim(id)?;
        }

        let due_at = delivery.next_try_at;
        let row = [
            number.into(),
            id.into(),
            due_at.into(),
            is_bulk.into(),
            Cell::json(&delivery),
            due_at.map(|_| &body).into(),
        ];
        self.store.run("INSERT INTO deliveries VALUES (?, ?, ?, ?, ?, ?)", &row)?;
        self.due_at = self.due_at.into_iter().chain(due_at).min();
        Ok(number)
    }

    /// Makes room for one more that has ended.
    fn trim(&mut self, webhook_id: &str) -> Result<(), SqlError> {
        let delete = "DELETE FROM deliveries WHERE seq IN
            (SELECT seq FROM deliveries WHERE webhook_id = ? AND due_at IS NULL ORDER BY seq DESC LIMIT -1 OFFSET ?)";
        self.store.run(delete, &[webhook_id.into(), (DELIVERIES_KEPT - 1).into()])
    }

    pub fn delivery(&self, number: i64) -> Result<Option<Delivery>, SqlError> {
        self.store.record("SELECT record FROM deliveries WHERE seq = ?", &[number.into()])
    }

    pub fn deliveries(&self, id: &str, query: &PageQuery) -> Result<DeliveryPage, TransactionError> {
        self.get(id)?;
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT record, seq FROM deliveries WHERE webhook_id = ? AND seq < ? ORDER BY seq DESC LIMIT ?";
        let (deliveries, next_cursor) = paging.records(self.store.sql(), select, &[id.into()])?;
        Ok(DeliveryPage { deliveries, next_cursor })
    }

    pub fn due_at(&self) -> Option<Millis> {
        self.due_at
    }

    pub fn next(&self, account_id: &str, now: Millis) -> Result<Option<Outgoing>, SqlError> {
        let select = "SELECT deliveries.seq, id, sealed, json_extract(deliveries.record, '$.delivery_id'), body
            FROM webhooks JOIN deliveries ON deliveries.seq = (SELECT seq FROM deliveries
                WHERE webhook_id = webhooks.id AND due_at <= ? ORDER BY is_bulk, due_at, seq LIMIT 1)
            ORDER BY is_bulk, due_at, deliveries.seq LIMIT 1";
        Ok(self.store.query(select, &[now.into()])?.pop().map(|row| {
            let [webhook_id, sealed, delivery_id, body] =
                [1, 2, 3, 4].map(|column| row.text(column).unwrap_or_default().to_owned());
            Outgoing {
                number: row.int(0).unwrap_or(0),
                account_id: account_id.to_owned(),
                webhook_id,
                sealed,
                delivery_id,
                body,
            }
        }))
    }

    /// `answer` is its HTTP status, or why there was none.
    pub fn tried(&mut self, sent: &Outgoing, answer: Result<u16, &str>, now: Millis) -> Result<(), SqlError> {
        let found = self.delivery(sent.number)?.filter(|found| found.delivery_id == sent.delivery_id);
        let Some(mut delivery) = found.filter(|found| found.status == DeliveryStatus::Pending) else { return Ok(()) };
        delivery.tries = delivery.tries.saturating_add(1);
        delivery.http_status = answer.ok();
        delivery.problem = match answer {
            Ok(200..300) => None,
            Ok(status) => Some(format!("It answered HTTP {status}.")),
            Err(problem) => Some(problem.to_owned()),
        };
        let may_go_again = delivery.problem.is_some() && delivery.event != WebhookEvent::Test;
        delivery.next_try_at = next_try(delivery.tries, now).filter(|_| may_go_again);
        delivery.status = match (&delivery.problem, delivery.next_try_at) {
            (None, _) => DeliveryStatus::Delivered,
            (Some(_), Some(_)) => DeliveryStatus::Pending,
            (Some(_), None) => DeliveryStatus::Failed,
        };

        self.trim(&sent.webhook_id)?;
        let update =
            "UPDATE deliveries SET due_at = ?1, record = ?2, body = iif(?1 IS NULL, NULL, body) WHERE seq = ?3";
        self.store.run(update, &[delivery.next_try_at.into(), Cell::json(&delivery), sent.number.into()])?;
        if may_go_again && matches!(answer, Err(_) | Ok(429)) {
            // Deliveries go one at a time, so a webhook that hangs must not hold up the others with all its events.
            let put_off = "UPDATE deliveries SET due_at = ?1 WHERE webhook_id = ?2 AND due_at < ?1";
            self.store.run(put_off, &[now.plus(FIRST_RETRY_MS).into(), (&sent.webhook_id).into()])?;
        }
        self.due_at = first_due(&self.store)?;
        Ok(())
    }
}
