//! The object that holds the operator's records and sends the webhook.

use std::{cell::Cell, rc::Rc};

use futures::{future::join_all, lock::Mutex};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use toolbooth_operator::{OperatorCommand, OperatorRecords, webhook::Outgoing};
use toolbooth_sql::SqlError;
use toolbooth_wire::{ApiError, alert::Alert, change::Change, sale::Sale, time::MINUTE_MS};
use worker::{DurableObject, Env, Request, Response, State, durable_object};

use super::refusal;
use crate::runtime::{
    disabled,
    hop::{self, DEADLINE_MS, Object},
    log_failure, now,
    outbound::HttpExchange,
    settings,
    sql::ObjectSql,
    within,
};

const WEBHOOK_MS: i64 = 10_000;
const COPY_MS: i64 = 5_000;

/// Returns whether the alerts are taken care of. With no webhook set, they are dropped.
pub async fn raise(env: &Env, alerts: Vec<Alert>) -> bool {
    if alerts.is_empty() || settings::webhook(env).is_none() {
        return true;
    }
    hop::call::<IgnoredAny>(env, Object::Directory, &OperatorCommand::Raise(alerts), DEADLINE_MS).await.is_ok()
}

/// Returns whether the directory has them.
pub async fn log_changes(env: &Env, changes: Vec<(i64, Change)>) -> bool {
    if changes.is_empty() {
        return true;
    }
    hop::call::<IgnoredAny>(env, Object::Directory, &OperatorCommand::LogChanges(changes), DEADLINE_MS).await.is_ok()
}

/// Returns whether the directory has them.
pub async fn note_sales(env: &Env, account_id: &str, sales: Vec<Sale>) -> bool {
    if sales.is_empty() {
        return true;
    }
    let command = OperatorCommand::NoteSales { account_id: account_id.to_owned(), sales };
    hop::call::<IgnoredAny>(env, Object::Directory, &command, DEADLINE_MS).await.is_ok()
}

#[durable_object]
pub struct DirectoryObject {
    env: Env,
    sql: Rc<ObjectSql>,
    /// Copies of the disabled list are written in order.
    copying: Mutex<()>,
    /// Whether the alarm has been set for a copy that is behind.
    is_copy_planned: Cell<bool>,
}

impl DurableObject for DirectoryObject {
    fn new(state: State, env: Env) -> Self {
        Self { env, sql: ObjectSql::of(&state), copying: Mutex::new(()), is_copy_planned: Cell::new(false) }
    }

    async fn fetch(&self, request: Request) -> worker::Result<Response> {
        hop::answer(&self.serve(request).await)
    }

    async fn alarm(&self) -> worker::Result<Response> {
        if let Err(error) = self.do_chores().await {
            log_failure("storage_failed", error);
        }
        Response::empty()
    }
}

impl DirectoryObject {
    async fn serve(&self, request: Request) -> Result<Box<RawValue>, ApiError> {
        let command: OperatorCommand = hop::receive(request).await?;
        let records = OperatorRecords::open(self.sql.clone()).map_err(refusal)?;
        let may_raise = matches!(command, OperatorCommand::Raise(_) | OperatorCommand::NoteSales { .. });
        let is_switch = matches!(command, OperatorCommand::SetDisabled { .. });
        let answer = records.handle(command, now()).map_err(refusal)?;
        // Only the operator's switch waits for R2. Any other answer leaves the copy to the alarm.
        if is_switch {
            self.copy_disabled(&records).await.map_err(refusal)?;
        }
        self.plan_chores(&records, may_raise).map_err(refusal)?;
        Ok(answer)
    }

    fn plan_chores(&self, records: &OperatorRecords, may_have_raised: bool) -> Result<(), SqlError> {
        if records.version_to_copy()?.is_some() && !self.is_copy_planned.replace(true) {
            return self.sql.set_alarm(Some(now()));
        }
        match may_have_raised.then(|| records.next_due()).transpose()?.flatten() {
            Some(due) => self.sql.set_alarm(Some(due)),
            None => Ok(()),
        }
    }

    async fn copy_disabled(&self, records: &OperatorRecords) -> Result<(), SqlError> {
        let _turn = self.copying.lock().await;
        let Some(version) = records.version_to_copy()? else { return Ok(()) };
        match within(COPY_MS, disabled::write_copy(&self.env, &records.disabled()?)).await {
            Some(Ok(())) => return records.note_copied(version),
            _ => log_failure("payload_storage_failed", "the disabled list could not be copied"),
        }
        Ok(())
    }

    async fn do_chores(&self) -> Result<(), SqlError> {
        self.sql.set_alarm(Some(now().plus(MINUTE_MS)))?;
        let records = OperatorRecords::open(self.sql.clone())?;

        self.copy_disabled(&records).await?;
        let due = records.take_due(now())?;
        for (alert, taken) in due.iter().zip(join_all(due.iter().map(|alert| self.post(alert))).await) {
            match taken {
                Some(200..300) => records.sent(alert)?,
                Some(status) => log_failure("webhook_failed", format!("it answered {status}")),
                None if settings::webhook(&self.env).is_none() => records.sent(alert)?,
                None => log_failure("webhook_failed", "it did not answer, or its secret is not valid"),
            }
        }
        let next_copy = records.version_to_copy()?.map(|_| now().plus(COPY_MS));
        self.is_copy_planned.set(next_copy.is_some());
        self.sql.set_alarm(records.next_due()?.into_iter().chain(next_copy).min())
    }

    async fn post(&self, alert: &Outgoing) -> Option<u16> {
        let (url, secret) = settings::webhook(&self.env)?;
        let headers = alert.headers(&secret, now())?;
        let post = HttpExchange::send("POST", &url, &headers, Some(alert.body.clone().into_bytes().into()));
        let reply = within(WEBHOOK_MS, post).await?.ok()?;
        Some(reply.status())
    }
}
