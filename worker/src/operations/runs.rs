//! Runs and their results, with what is in R2 put back in.

use serde_json::value::RawValue;
use toolbooth_account::message::{AccountCommand, Answer, ResultPlace, StoredResult};
use toolbooth_auth::Actor;
use toolbooth_room::Lease;
use toolbooth_run::Receipt;
use toolbooth_terms::reply::{Content, part, select::Selection};
use toolbooth_wire::{
    ApiError, Hint, HintCode,
    limits::{BODY_BYTES_MAX, INLINE_OUTPUT_BYTES_MAX, POLL_WAIT_S_MAX},
    run::{PartQuery, Run, WaitQuery},
};

use super::{Gateway, OperationRequest, Payload, Reply, unexpected};
use crate::runtime::{blobs::Blobs, hop::DEADLINE_MS, log_failure, rooms, sleep, within};

pub async fn from_storage<T>(work: impl Future<Output = worker::Result<T>>) -> Result<T, ApiError> {
    let result = within(DEADLINE_MS, work)
        .await
        .and_then(|result| result.map_err(|error| log_failure("payload_storage_failed", error)).ok());
    result.ok_or_else(|| ApiError::unavailable("The stored input or result could not be read."))
}

async fn read(gateway: &Gateway, key: &str) -> Result<Vec<u8>, ApiError> {
    from_storage(Blobs::of(&gateway.env).read_into_wasm(key)).await
}

/// A key starts with its account's id.
async fn room_to_read(key: &str, bytes: usize) -> Result<Lease, ApiError> {
    rooms::stored_read(key.split('/').next().unwrap_or(key), bytes).await
}

pub async fn filled(gateway: &Gateway, Receipt { mut run, input_blob, output_blob }: Receipt) -> Result<Run, ApiError> {
    let input_bytes = if input_blob.is_some() { BODY_BYTES_MAX } else { 0 };
    let output_bytes = if output_blob.is_some() { run.result.bytes.unwrap_or(INLINE_OUTPUT_BYTES_MAX) } else { 0 };
    let Some(any_key) = input_blob.as_ref().or(output_blob.as_ref().map(|(key, _)| key)) else { return Ok(run) };
    let _room = room_to_read(any_key, input_bytes.saturating_add(output_bytes)).await?;

    // An open run's input may still be on its way to R2.
    if let Some(key) = input_blob {
        run.input = read(gateway, &key).await.ok().and_then(|bytes| part::as_value(Content::Json, &bytes));
    }
    if let Some((key, content)) = output_blob {
        run.output = part::as_value(content, &read(gateway, &key).await?);
    }
    Ok(run)
}

pub fn wait_ms(call: &OperationRequest) -> Result<u32, ApiError> {
    poll_wait_ms(call.arguments::<WaitQuery>()?.wait)
}

pub fn poll_wait_ms(wait_s: Option<u32>) -> Result<u32, ApiError> {
    match wait_s.unwrap_or(0) {
        seconds @ 0..=POLL_WAIT_S_MAX => Ok(seconds.saturating_mul(1_000)),
        _ => Err(ApiError::invalid("wait", format!("must be 0 to {POLL_WAIT_S_MAX} seconds"))),
    }
}

pub async fn result(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let query = call.arguments::<PartQuery>();
    let op = match &query {
        Ok(_) => Ok(AccountCommand::Result { run_id: call.subject() }),
        Err(error) => Err(error.clone()),
    };
    let Answer::Result(result) = gateway.forward(call, op).await? else { return Err(unexpected()) };
    match query? {
        query if query == PartQuery::default() => download(gateway, &call.subject(), result).await,
        query => {
            let content = result.content;
            let (bytes, _room) = bytes_of(gateway, result).await?;
            Ok(Reply::json(200, &part::cut(content, &bytes, &query, async || sleep(0).await).await?))
        }
    }
}

/// With the room that they take. A binary result is never read.
pub async fn bytes_of(gateway: &Gateway, result: StoredResult) -> Result<(Vec<u8>, Option<Lease>), ApiError> {
    if result.content == Content::Binary {
        return Ok((Vec::new(), None));
    }
    bytes_in_room(gateway, result).await
}

pub async fn bytes_in_room(gateway: &Gateway, result: StoredResult) -> Result<(Vec<u8>, Option<Lease>), ApiError> {
    let key = match result.place {
        ResultPlace::Here(text) => return Ok((text.into_bytes(), None)),
        ResultPlace::Blob(key) => key,
    };
    let room = if result.bytes <= INLINE_OUTPUT_BYTES_MAX {
        room_to_read(&key, result.bytes).await?
    } else {
        rooms::large_answer().await?
    };
    Ok((read(gateway, &key).await?, Some(room)))
}

async fn download(gateway: &Gateway, run_id: &str, result: StoredResult) -> Result<Reply, ApiError> {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"/+-._".contains(&byte);
    // HTML, SVG and scripts are text, and text is only ever served as plain.
    let content_type = match result.content {
        Content::Json => "application/json",
        Content::Text => "text/plain; charset=utf-8",
        Content::Binary if result.content_type.bytes().all(is_token) => &result.content_type,
        Content::Binary => "application/octet-stream",
    };
    let body = match result.place {
        ResultPlace::Here(text) => Payload::Text(text),
        ResultPlace::Blob(key) => Payload::Stream(from_storage(Blobs::of(&gateway.env).stream(&key, None)).await?),
    };
    Ok(Reply::new(200, content_type, body).into_download(run_id))
}

/// For a run whose receipt the caller has been given.
pub async fn stored(gateway: &Gateway, account_id: &str, run_id: &str) -> Result<StoredResult, ApiError> {
    match gateway.ask(account_id, &Actor::Admin, AccountCommand::Result { run_id: run_id.to_owned() }).await? {
        Answer::Result(result) => Ok(result),
        _ => Err(unexpected()),
    }
}

pub async fn selected(gateway: &Gateway, result: StoredResult, select: Vec<String>) -> Result<Box<RawValue>, ApiError> {
    let query = PartQuery { select: Some(select), ..PartQuery::default() };
    let content = result.content;
    let (bytes, _room) = bytes_of(gateway, result).await?;
    Ok(part::cut(content, &bytes, &query, async || sleep(0).await).await?.value)
}

/// An empty list selects nothing in particular.
pub fn checked_select(select: Option<Vec<String>>) -> Result<Option<Vec<String>>, ApiError> {
    let select = select.filter(|pointers| !pointers.is_empty());
    if let Some(pointers) = &select {
        Selection::new(pointers)?;
    }
    Ok(select)
}

/// Puts what `select` keeps in the run's output. The run is paid for, so a failure is only a hint.
pub async fn shape(gateway: &Gateway, account_id: &str, run: &mut Run, select: Vec<String>) {
    if !run.result.available {
        return;
    }
    let selecting = async { selected(gateway, stored(gateway, account_id, &run.run_id).await?, select).await };
    match selecting.await {
        Ok(value) => {
            run.output = Some(value);
            run.result.inline = false;
            run.hints.retain(|hint| hint.code != HintCode::FetchResult);
        }
        Err(error) => {
            run.hints.push(Hint::new(HintCode::FetchResult, format!("`select` was not applied. {}", error.message)))
        }
    }
}
