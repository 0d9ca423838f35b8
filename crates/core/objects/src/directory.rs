//! The object that holds the operator's records and sends the webhook.

use std::{cell::Cell, rc::Rc};

use futures::{future::join_all, lock::Mutex};
use serde_json::value::RawValue;
use toolbooth_dispatch::webhook::post;
use toolbooth_operator::{OperatorRecords, webhook::Outgoing};
use toolbooth_platform::{Env, Request, runtime::ObjectState};
use toolbooth_protocol::{OperatorCommand, directory::DISABLED_COPY_KEY, transport};
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{MINUTE_MS, json};

use crate::webhook;

const COPY_MS: i64 = 5_000;

pub struct DirectoryObject {
    env: Env,
    state: Rc<dyn ObjectState>,
    /// Copies of the disabled list are written in order.
    copying: Mutex<()>,
    /// Whether the alarm has been set for a copy that is behind.
    is_copy_planned: Cell<bool>,
}

impl DirectoryObject {
    pub fn new(env: Env, state: Rc<dyn ObjectState>) -> Self {
        Self { env, state, copying: Mutex::new(()), is_copy_planned: Cell::new(false) }
    }

    pub async fn serve(&self, request: &dyn Request) -> Result<Box<RawValue>, TransactionError> {
        let command: OperatorCommand = transport::receive(&self.env, request).await?;
        let records = OperatorRecords::open(self.state.sql())?;
        let may_raise = matches!(command, OperatorCommand::Raise(_) | OperatorCommand::NoteSales { .. });
        let is_switch = matches!(command, OperatorCommand::SetDisabled { .. });
        let answer = records.handle(command, self.env.now())?;
        // Only the operator's switch waits for R2. Any other answer leaves the copy to the alarm.
        if is_switch {
            self.copy_disabled(&records).await?;
        }
        self.plan_chores(&records, may_raise)?;
        Ok(answer)
    }

    fn plan_chores(&self, records: &OperatorRecords, may_have_raised: bool) -> Result<(), SqlError> {
        if records.version_to_copy()?.is_some() && !self.is_copy_planned.replace(true) {
            return self.state.set_alarm(Some(self.env.now()));
        }
        match may_have_raised.then(|| records.next_due()).transpose()?.flatten() {
            Some(due) => self.state.set_alarm(Some(due)),
            None => Ok(()),
        }
    }

    async fn copy_disabled(&self, records: &OperatorRecords) -> Result<(), SqlError> {
        let _only_copy = self.copying.lock().await;
        let Some(version) = records.version_to_copy()? else { return Ok(()) };
        let writing = self.env.put_blob(DISABLED_COPY_KEY, json::text(&records.disabled()?).into());
        match self.env.within(COPY_MS, writing).await {
            Some(Ok(())) => return records.note_copied(version),
            _ => self.env.log_failure("payload_storage_failed", "the disabled list could not be copied"),
        }
        Ok(())
    }

    pub async fn do_chores(&self) -> Result<(), SqlError> {
        self.state.set_alarm(Some(self.env.now().plus(MINUTE_MS)))?;
        let records = OperatorRecords::open(self.state.sql())?;

        self.copy_disabled(&records).await?;
        let due = records.take_due(self.env.now())?;
        let endpoint = webhook::endpoint(&self.env);
        let send = async |alert: &Outgoing| Some(post(&self.env, endpoint.as_ref()?, &alert.id, &alert.body).await);
        for (alert, answer) in due.iter().zip(join_all(due.iter().map(send)).await) {
            match answer {
                Some(Ok(200..300)) | None => records.sent(alert)?,
                Some(Ok(status)) => self.env.log_failure("webhook_failed", format!("it answered {status}")),
                Some(Err(problem)) => self.env.log_failure("webhook_failed", problem),
            }
        }

        let next_copy = records.version_to_copy()?.map(|_| self.env.now().plus(COPY_MS));
        self.is_copy_planned.set(next_copy.is_some());
        self.state.set_alarm(records.next_due()?.into_iter().chain(next_copy).min())
    }
}
