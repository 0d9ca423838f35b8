//! Runs and their results, with what is in R2 put back in.

use serde_json::value::RawValue;
use toolbooth_auth::{Actor, ResultLink};
use toolbooth_platform::{Body, Fault, Lease, fair::Party, memory, settings};
use toolbooth_protocol::{Command, ResultPlace, StoredResult};
use toolbooth_run::Receipt;
use toolbooth_terms::reply::{Content, part};
use toolbooth_wire::{
    ApiError, Hint, HintCode,
    file::FileKind,
    limits::{BODY_BYTES_MAX, INLINE_OUTPUT_BYTES_MAX, POLL_WAIT_S_MAX},
    routes::Operation,
    run::{PartQuery, ResultPart, Run, WaitQuery},
};

use super::{call::Call, output::Output};
use crate::gateway::Gateway;

pub async fn from_storage<T>(gateway: &Gateway, work: impl Future<Output = Result<T, Fault>>) -> Result<T, ApiError> {
    let stored = gateway.env.try_storage(work).await;
    stored.ok_or_else(|| ApiError::unavailable("The stored input or result could not be read."))
}

pub async fn read(gateway: &Gateway, key: &str) -> Result<Vec<u8>, ApiError> {
    from_storage(gateway, gateway.env.read_blob_in_pieces(key)).await
}

/// A key starts with its account's id.
fn reader_of(gateway: &Gateway, key: &str) -> Party {
    gateway.party_in(key.split('/').next().unwrap_or(key))
}

/// For the operations that answer with a run which exists.
pub async fn receipt(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let wait_ms = if call.operation == Operation::GetRun { call.checked(gateway, wait_ms(call)).await? } else { 0 };
    let receipt = call.ask_and_wait(gateway, call.as_command(), wait_ms).await?;
    Ok(Output::Run(Box::new(filled(gateway, call.account()?, receipt).await?)))
}

/// It opens for as long as the reader's credential does.
pub fn link(gateway: &Gateway, (account_id, reader): (&str, &Actor), run: &Run) -> Option<String> {
    let secrets = run.result.available.then(|| settings::secrets(&gateway.env))?.ok()?;
    let kind = FileKind::of(run.result.content_type.as_deref().unwrap_or_default());
    let link =
        ResultLink { account_id: account_id.to_owned(), subject: run.run_id.clone(), holder: Some(reader.holder()) };
    Some(link.url(&secrets, &gateway.origin, &format!("{}.{}", ResultLink::WHOLE, kind.extension), gateway.env.now()))
}

/// `reader` is the account, and who in it has asked.
pub async fn filled(gateway: &Gateway, reader: (&str, &Actor), receipt: Receipt) -> Result<Run, ApiError> {
    let Receipt { mut run, input_blob, output_blob } = receipt;
    run.result.link = link(gateway, reader, &run);
    let input_bytes = if input_blob.is_some() { BODY_BYTES_MAX } else { 0 };
    let output_bytes = if output_blob.is_some() { run.result.bytes.unwrap_or(INLINE_OUTPUT_BYTES_MAX) } else { 0 };
    let Some(any_key) = input_blob.as_ref().or(output_blob.as_ref().map(|(key, _)| key)) else { return Ok(run) };
    let _memory =
        memory::for_stored_read(&gateway.env, reader_of(gateway, any_key), input_bytes.saturating_add(output_bytes))
            .await?;

    // An open run's input may still be on its way to R2.
    if let Some(key) = input_blob {
        run.input = read(gateway, &key).await.ok().and_then(|bytes| part::as_value(Content::Json, &bytes));
    }
    if let Some((key, content)) = output_blob {
        run.output = part::as_value(content, &read(gateway, &key).await?);
    }
    Ok(run)
}

pub fn wait_ms(call: &Call) -> Result<u32, ApiError> {
    poll_wait_ms(call.arguments::<WaitQuery>()?.wait)
}

pub fn poll_wait_ms(wait_s: Option<u32>) -> Result<u32, ApiError> {
    match wait_s.unwrap_or(0) {
        seconds @ 0..=POLL_WAIT_S_MAX => Ok(seconds.saturating_mul(1_000)),
        _ => Err(ApiError::invalid("wait", format!("must be 0 to {POLL_WAIT_S_MAX} seconds"))),
    }
}

pub async fn result(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let query: PartQuery = call.checked(gateway, call.arguments()).await?;
    let result = call.ask(gateway, call.as_command()).await?;
    if query == PartQuery::default() {
        return download(gateway, call.subject(), result).await;
    }
    part_of(gateway, result, &query).await.map(Output::Part)
}

async fn part_of(gateway: &Gateway, result: StoredResult, query: &PartQuery) -> Result<ResultPart, ApiError> {
    let content = result.content;
    let (bytes, _memory) = bytes_of(gateway, result).await?;
    part::cut(content, &bytes, query, async || gateway.env.sleep(0).await).await
}

/// For a run whose receipt the caller has been given.
pub async fn stored(gateway: &Gateway, account_id: &str, run_id: &str) -> Result<StoredResult, ApiError> {
    gateway.ask(account_id, &Actor::Admin, Command::perform(Operation::GetResult, run_id)).await
}

/// With the memory that they take. A binary result is never read.
pub async fn bytes_of(gateway: &Gateway, result: StoredResult) -> Result<(Vec<u8>, Option<Lease>), ApiError> {
    if result.content == Content::Binary {
        return Ok((Vec::new(), None));
    }
    leased_bytes(gateway, result).await
}

pub async fn leased_bytes(gateway: &Gateway, result: StoredResult) -> Result<(Vec<u8>, Option<Lease>), ApiError> {
    let key = match result.place {
        ResultPlace::Here(text) => return Ok((text.into_bytes(), None)),
        ResultPlace::Blob(key) => key,
    };
    let lease = memory::for_result(&gateway.env, reader_of(gateway, &key), result.bytes).await?;
    Ok((read(gateway, &key).await?, Some(lease)))
}

async fn download(gateway: &Gateway, run_id: String, result: StoredResult) -> Result<Output, ApiError> {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"/+-._".contains(&byte);
    // HTML, SVG and scripts are text, and text is only ever served as plain.
    let content_type = match result.content {
        Content::Json => "application/json",
        Content::Text => "text/plain; charset=utf-8",
        Content::Binary if result.content_type.bytes().all(is_token) => &result.content_type,
        Content::Binary => "application/octet-stream",
    };
    let body = match result.place {
        ResultPlace::Here(text) => text.into(),
        ResultPlace::Blob(key) => Body::Stream(from_storage(gateway, gateway.env.open_blob(&key, None)).await?.body),
    };
    Ok(Output::Download { name: run_id, content_type: content_type.to_owned(), body })
}

pub async fn selected(gateway: &Gateway, result: StoredResult, select: Vec<String>) -> Result<Box<RawValue>, ApiError> {
    let query = PartQuery { select: Some(select), ..PartQuery::default() };
    Ok(part_of(gateway, result, &query).await?.value)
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
