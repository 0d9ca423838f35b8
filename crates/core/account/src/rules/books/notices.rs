//! What the account's own webhooks are told. Others may read where they lead, so no event has an input or a result.

use serde_json::{Map, Value, json};
use toolbooth_run::Run;
use toolbooth_sql::{SqlError, TransactionError};
use toolbooth_wire::{alert::Alert, connection::ConnectionInfo, webhook::WebhookEvent};

use crate::{access::Profile, purchases::Batch, state::State};

/// `page` is the console's, where someone can act on it.
fn with_account(profile: &Profile, page: &str, fields: Value) -> impl Fn(&str) -> Value + use<> {
    let mut data = Map::from_iter([
        ("account_id".to_owned(), profile.id().into()),
        ("account_name".to_owned(), profile.name().into()),
    ]);
    data.extend(fields.as_object().cloned().unwrap_or_default());
    let page = page.to_owned();
    move |origin| {
        let mut data = data.clone();
        data.entry("url").or_insert(format!("{origin}/#/{page}").into());
        data.into()
    }
}

fn raise(state: &mut State, event: WebhookEvent, page: &str, fields: Value) -> Result<(), SqlError> {
    let now = state.now();
    state.books.webhooks.raise(event, with_account(&state.access.profile, page, fields), now)
}

/// For what the operator is told too. `own` is added for the account's webhooks.
pub fn alert(state: &mut State, alert: Alert, event: WebhookEvent, page: &str, own: Value) -> Result<(), SqlError> {
    let fields = [&alert.data, &own].into_iter().filter_map(Value::as_object).flat_map(Map::clone).collect();
    raise(state, event, page, Value::Object(fields))?;
    let now = state.now();
    state.books.outbox.raise(alert, now)
}

pub fn run_ended(state: &mut State, run: &Run, tool_id: &str) -> Result<(), SqlError> {
    if run.batch.is_some() || !state.books.webhooks.is_wanted(WebhookEvent::RunEnded) {
        return Ok(());
    }
    let fields = json!({
        "run_id": run.id,
        "tool_id": tool_id,
        "status": run.status,
        "error_code": run.error.as_ref().map(|error| &error.code),
        "charge_usd": run.charge(),
        "caller": run.caller,
        "session_id": run.session_id,
    });
    raise(state, WebhookEvent::RunEnded, &format!("runs/{}", run.id), fields)
}

pub fn batch_ended(state: &mut State, batch: &Batch) -> Result<(), SqlError> {
    let fields = json!({
        "batch_id": batch.id,
        "is_job": batch.job.is_some(),
        "status": batch.status(),
        "spent_usd": batch.spent(),
        "caller": batch.caller,
    });
    raise(state, WebhookEvent::BatchEnded, &format!("batches/{}", batch.id), fields)
}

pub fn connection_died(state: &mut State, info: &ConnectionInfo, page: &str) -> Result<(), SqlError> {
    let member = state.access.members.of_person(info.person_id.as_deref())?;
    let fields = json!({
        "connection_id": info.connection_id,
        "provider": info.provider,
        "name": info.name,
        "person_id": info.person_id,
        "person": member.as_ref().and_then(|member| member.info().email.as_ref().or(member.info().name.as_ref())),
    });
    raise(state, WebhookEvent::ConnectionDied, page, fields)
}

/// Returns the delivery's number.
pub fn test(state: &mut State, webhook_id: &str) -> Result<i64, TransactionError> {
    let (data, now) = (with_account(&state.access.profile, "webhooks", json!({"webhook_id": webhook_id})), state.now());
    state.books.webhooks.test(webhook_id, data, now)
}
