//! Exports and restores. The account does the tables, and its blobs go between R2 and the caller as streams.

use serde_json::value::RawValue;
use toolbooth_platform::{Body, Stream, memory, runtime::ListedBlob, settings};
use toolbooth_protocol::{Command, DEADLINE_MS, OperatorCommand, RestoreCommand, directory};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, MINUTE_MS, SECOND_MS,
    admin::{AccountInfo, AccountListing},
    backup::{BlobInfo, BlobName, BlobPage, BlobQuery, ExportQuery, RestoreOptions, RestoreProgress},
    limits::{RESTORED_BLOB_BYTES_MAX, RESTORED_PART_BYTES_MAX, UPLOAD_S_MAX},
    people::MemberList,
    routes::Operation,
};

use super::{call::Call, output::Output, reports, runs::from_storage};
use crate::gateway::Gateway;

/// R2's clock is not the account's.
const CLOCK_MARGIN_MS: i64 = MINUTE_MS;

fn secret_check(gateway: &Gateway) -> Result<String, ApiError> {
    Ok(settings::secrets(&gateway.env)?.signature("export", ""))
}

pub async fn export(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let ExportQuery { cursor } = call.checked(gateway, call.arguments()).await?;
    call.relay(gateway, Command::Export { cursor, secret_check: secret_check(gateway)? }).await
}

fn folder(call: &Call) -> Result<String, ApiError> {
    Ok(format!("{}/", call.account()?.0))
}

/// Its name, and its key in the bucket.
fn named_blob(call: &Call) -> Result<(String, String), ApiError> {
    const NAME_BYTES_MAX: usize = 200;
    let BlobName { name } = call.arguments()?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-/".contains(&byte);
    if name.len() > NAME_BYTES_MAX || !name.bytes().all(is_plain) {
        return Err(ApiError::invalid("name", "must be one that the account's blobs are listed under"));
    }
    let key = format!("{}{name}", folder(call)?);
    Ok((name, key))
}

pub async fn list_blobs(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let BlobQuery { until, cursor } = call.arguments()?;
    let folder = folder(call)?;
    let listing = from_storage(gateway, gateway.env.list_blobs(&folder, cursor.clone())).await;
    let (blobs, next_cursor) = listing
        .map_err(|error| if cursor.is_some() { ApiError::invalid("cursor", "could not be followed") } else { error })?;
    let is_in_time = |blob: &&ListedBlob| until.is_none_or(|until| blob.stored_at <= until.plus(CLOCK_MARGIN_MS));
    let info =
        |blob: &ListedBlob| BlobInfo { name: blob.key.trim_start_matches(&folder).to_owned(), bytes: blob.bytes };
    Ok(Output::of(&BlobPage { blobs: blobs.iter().filter(is_in_time).map(info).collect(), next_cursor }))
}

pub async fn export_blob(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let (_, key) = named_blob(call)?;
    let Some(blob) = from_storage(gateway, gateway.env.find_blob(&key, None)).await? else {
        let hint = Hint::new(HintCode::FixRequest, "It may have expired since it was listed.");
        return Err(ApiError::new(Code::NotFound, "The account has no such blob.", hint));
    };
    let content_type = "application/octet-stream".to_owned();
    Ok(Output::Download { name: "blob".to_owned(), content_type, body: Body::Stream(blob.body) })
}

async fn ask_about_restore(
    gateway: &Gateway,
    call: &Call,
    options: &RestoreOptions,
    command: RestoreCommand,
) -> Result<RestoreProgress, ApiError> {
    Ok(gateway.send(&call.message(gateway, Command::Restore(command))?, options.location_hint).await?.body)
}

pub async fn progress(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    Ok(Output::of(&ask_about_restore(gateway, call, &call.arguments()?, RestoreCommand::Progress).await?))
}

fn broken() -> ApiError {
    ApiError::invalid("body", "broke off or did not arrive in time")
}

async fn read_part(mut body: Box<dyn Stream>) -> Result<Box<RawValue>, ApiError> {
    let mut bytes = Vec::new();
    while let Some(piece) = body.read().await.map_err(|_| broken())? {
        if bytes.len().saturating_add(piece.len()) > RESTORED_PART_BYTES_MAX {
            return Err(ApiError::too_large("The part", RESTORED_PART_BYTES_MAX));
        }
        bytes.extend(piece);
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(text).map_err(|error| ApiError::invalid("part", format!("is not whole JSON: {error}")))
}

pub async fn restore_part(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let options: RestoreOptions = call.arguments()?;
    let party = gateway.party_in(&call.subject());
    let _memory = memory::for_large_answer(&gateway.env, party, memory::LARGE_ANSWER_BYTES_MAX).await?;
    let part = gateway.env.within(DEADLINE_MS, read_part(gateway.request.take_body())).await.ok_or_else(broken)??;
    let secret_check = if options.new_secret == Some(true) { None } else { Some(secret_check(gateway)?) };
    Ok(Output::of(&ask_about_restore(gateway, call, &options, RestoreCommand::Add { part, secret_check }).await?))
}

pub async fn restore_blob(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let (name, key) = named_blob(call)?;
    let so_far = ask_about_restore(gateway, call, &RestoreOptions::default(), RestoreCommand::Progress).await?;
    if so_far.is_open || so_far.export_id.is_none() {
        return Err(ApiError::invalid("account_id", "must be of an account that is being restored"));
    }
    let length = gateway.request.raw().announced_bytes().filter(|bytes| *bytes <= RESTORED_BLOB_BYTES_MAX);
    let bytes: u64 = length
        .ok_or_else(|| ApiError::invalid("Content-Length", format!("is required, up to {RESTORED_BLOB_BYTES_MAX}")))?;
    let body = if bytes == 0 { Body::Bytes(Vec::new()) } else { Body::Stream(gateway.request.take_body()) };
    let storing = gateway.env.put_blob(&key, body);
    match gateway.env.within(UPLOAD_S_MAX * SECOND_MS, storing).await {
        Some(Ok(())) => Ok(Output::of(&BlobInfo { name, bytes })),
        _ => Err(ApiError::unavailable("The blob broke off, or could not be stored.")),
    }
}

/// It can be repeated, as when the directory could not be told.
pub async fn open(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let RestoreOptions { location_hint, .. } = call.arguments()?;
    let audit = reports::audit(gateway, call, Command::Restore(RestoreCommand::Open)).await?;
    if audit.ok {
        let AccountInfo { account_id, name, created_at, .. } =
            call.ask(gateway, Command::perform(Operation::GetAccount, "")).await?;
        let MemberList { members } = call.ask(gateway, Command::perform(Operation::ListMembers, "")).await?;
        let account = AccountListing { account_id, name, created_at, location_hint };
        directory::ask::<()>(&gateway.env, OperatorCommand::AddRestored { account, members }).await?;
    }
    Ok(Output::of(&audit))
}
