//! Exports and restores. The account does the tables, and its blobs go between R2 and the caller as streams.

use serde_json::value::RawValue;
use toolbooth_account::message::{AccountCommand, MemberCommand, Message, RestoreCommand};
use toolbooth_operator::OperatorCommand;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    admin::{AccountInfo, AccountListing},
    backup::{BlobInfo, BlobName, BlobPage, BlobQuery, ExportQuery, RestoreOptions, RestoreProgress},
    limits::{RESTORED_BLOB_BYTES_MAX, RESTORED_PART_BYTES_MAX, UPLOAD_S_MAX},
    people::MemberList,
    time::{MINUTE_MS, SECOND_MS},
};
use worker::web_sys::ReadableStream;

use super::{Gateway, OperationRequest, Payload, Reply, gateway::decoded, reports, runs::from_storage};
use crate::runtime::{
    blobs::Blobs,
    hop::{self, DEADLINE_MS, Object},
    rooms, settings,
    stream::Pieces,
    within,
};

/// R2's clock is not the account's.
const CLOCK_MARGIN_MS: i64 = MINUTE_MS;

fn secret_check(gateway: &Gateway) -> Result<String, ApiError> {
    Ok(settings::secrets(&gateway.env)?.signature("export", ""))
}

pub fn export_command(gateway: &Gateway, call: &OperationRequest) -> Result<AccountCommand, ApiError> {
    let ExportQuery { cursor } = call.arguments()?;
    Ok(AccountCommand::Export { cursor, secret_check: secret_check(gateway)? })
}

fn folder(call: &OperationRequest) -> Result<String, ApiError> {
    Ok(format!("{}/", call.account()?.0))
}

/// Its name, and its key in the bucket.
fn named_blob(call: &OperationRequest) -> Result<(String, String), ApiError> {
    const NAME_BYTES_MAX: usize = 200;
    let BlobName { name } = call.arguments()?;
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-/".contains(&byte);
    if name.len() > NAME_BYTES_MAX || !name.bytes().all(is_plain) {
        return Err(ApiError::invalid("name", "must be one that the account's blobs are listed under"));
    }
    let key = format!("{}{name}", folder(call)?);
    Ok((name, key))
}

pub async fn list_blobs(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let BlobQuery { until, cursor } = call.arguments()?;
    let folder = folder(call)?;
    let listing = from_storage(Blobs::of(&gateway.env).list(&folder, cursor.clone())).await;
    let (objects, next_cursor) = listing
        .map_err(|error| if cursor.is_some() { ApiError::invalid("cursor", "could not be followed") } else { error })?;
    let is_in_time = |object: &&worker::Object| {
        until.is_none_or(|until| object.uploaded().as_millis() as i64 <= until.plus(CLOCK_MARGIN_MS).0)
    };
    let info = |object: &worker::Object| BlobInfo {
        name: object.key().trim_start_matches(&folder).to_owned(),
        bytes: object.size(),
    };
    Ok(Reply::json(200, &BlobPage { blobs: objects.iter().filter(is_in_time).map(info).collect(), next_cursor }))
}

pub async fn export_blob(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let (_, key) = named_blob(call)?;
    let blobs = Blobs::of(&gateway.env);
    if !from_storage(blobs.has(&key)).await? {
        let hint = Hint::new(HintCode::FixRequest, "It may have expired since it was listed.");
        return Err(ApiError::new(Code::NotFound, "The account has no such blob.", hint));
    }
    let body = Payload::Stream(from_storage(blobs.stream(&key, None)).await?);
    Ok(Reply::new(200, "application/octet-stream", body).into_download("blob"))
}

async fn ask_about_restore(
    gateway: &Gateway,
    call: &OperationRequest,
    options: &RestoreOptions,
    command: RestoreCommand,
) -> Result<RestoreProgress, ApiError> {
    let (account_id, actor) = call.account()?;
    let object = match options.location_hint {
        Some(hint) => Object::NewAccount(account_id, hint),
        None => Object::Account(account_id),
    };
    let message = Message::new(account_id, actor, AccountCommand::Restore(command));
    decoded(hop::call(&gateway.env, object, &message, DEADLINE_MS).await?)
}

pub async fn progress(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    Ok(Reply::json(200, &ask_about_restore(gateway, call, &call.arguments()?, RestoreCommand::Progress).await?))
}

fn broken() -> ApiError {
    ApiError::invalid("body", "is empty, broke off or did not arrive in time")
}

async fn read_part(body: ReadableStream) -> Result<Box<RawValue>, ApiError> {
    let pieces = Pieces::of(&body);
    let mut bytes = Vec::new();
    while let Some(piece) = pieces.next().await.map_err(|_| broken())? {
        if bytes.len().saturating_add(piece.length() as usize) > RESTORED_PART_BYTES_MAX {
            return Err(ApiError::too_large("The part", RESTORED_PART_BYTES_MAX));
        }
        bytes.extend(piece.to_vec());
    }
    let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
    serde_json::from_slice(text).map_err(|error| ApiError::invalid("part", format!("is not whole JSON: {error}")))
}

pub async fn restore_part(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let options: RestoreOptions = call.arguments()?;
    let _turn = rooms::large_answer().await?;
    let part =
        within(DEADLINE_MS, read_part(gateway.request.body().ok_or_else(broken)?)).await.ok_or_else(broken)??;
    let secret_check = if options.new_secret == Some(true) { None } else { Some(secret_check(gateway)?) };
    Ok(Reply::json(200, &ask_about_restore(gateway, call, &options, RestoreCommand::Add { part, secret_check }).await?))
}

pub async fn restore_blob(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let (name, key) = named_blob(call)?;
    let so_far = ask_about_restore(gateway, call, &RestoreOptions::default(), RestoreCommand::Progress).await?;
    if so_far.is_open || so_far.export_id.is_none() {
        return Err(ApiError::invalid("account_id", "must be of an account that is being restored"));
    }
    let announced = gateway.request.headers().get("content-length").ok().flatten();
    let length = announced.and_then(|length| length.parse().ok()).filter(|bytes| *bytes <= RESTORED_BLOB_BYTES_MAX);
    let bytes: u64 = length
        .ok_or_else(|| ApiError::invalid("Content-Length", format!("is required, up to {RESTORED_BLOB_BYTES_MAX}")))?;
    let blobs = Blobs::of(&gateway.env);
    let storing = async {
        match gateway.request.body() {
            Some(body) => blobs.put_stream(&key, &body).await,
            None => blobs.put(&key, &[0u8; 0].as_slice().into()).await,
        }
    };
    match within(UPLOAD_S_MAX * SECOND_MS, storing).await {
        Some(Ok(())) => Ok(Reply::json(200, &BlobInfo { name, bytes })),
        _ => Err(ApiError::unavailable("The blob broke off, or could not be stored.")),
    }
}

/// It can be repeated, as when the directory could not be told.
pub async fn open(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let RestoreOptions { location_hint, .. } = call.arguments()?;
    let audit = reports::audit(gateway, call, AccountCommand::Restore(RestoreCommand::Open)).await?;
    if audit.ok {
        let AccountInfo { account_id, name, created_at, .. } = gateway.fetch(call, Ok(AccountCommand::Inspect)).await?;
        let MemberList { members } = gateway.fetch(call, Ok(AccountCommand::Members(MemberCommand::List))).await?;
        let account = AccountListing { account_id, name, created_at, location_hint };
        gateway.ask_directory::<()>(OperatorCommand::AddRestored { account, members }).await?;
    }
    Ok(Reply::json(200, &audit))
}
