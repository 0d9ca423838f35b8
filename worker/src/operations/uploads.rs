//! Uploads, which stream to R2 between two messages to their account, and the handles that inputs name them by.

use toolbooth_account::message::{AccountCommand, BegunUpload, FileCommand, NewUpload};
use toolbooth_auth::Actor;
use toolbooth_terms::files::{RUN_ID_PREFIX, StoredFile};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    json::{Input, InputText},
    limits::{FILE_BYTES_MAX, UPLOAD_S_MAX},
    time::SECOND_MS,
    upload::{FILE_ID_PREFIX, FileInfo, NewFile},
};
use worker::web_sys::ReadableStream;

use super::{Gateway, OperationRequest, Principal, Reply};
use crate::runtime::{
    blobs::Blobs, catalog::catalog, log_failure, now, parts::Destination, random, settings, spool::Spool,
    stream::Pieces, tidying::Tidying, within,
};

const LINK_PURPOSE: &str = "upload link";
/// No more than this of a body is in wasm memory at once.
const PIECE_BYTES: u32 = 32 * 1024;

fn nonce() -> Result<String, ApiError> {
    Ok(hex::encode(random::<12>()?))
}

pub async fn create_link(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let nonce = nonce()?;
    let op = call
        .arguments()
        .and_then(NewFile::checked)
        .map(|file| AccountCommand::Files(FileCommand::Link { nonce, file }));
    let info: FileInfo = gateway.fetch(call, op).await?;
    let token = settings::secrets(&gateway.env)?.sign(LINK_PURPOSE, &format!("{}-{}", call.account()?.0, info.file_id));
    Ok(Reply::json(200, &FileInfo { upload_url: Some(format!("{}/uploads/{token}", gateway.origin)), ..info }))
}

/// The file is the request's body.
pub async fn upload(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let new = call.arguments().and_then(|file| announced(gateway, file));
    let length = new.as_ref().ok().and_then(|new| new.bytes);
    let begun = gateway.fetch(call, new.map(|new| AccountCommand::Files(FileCommand::Begin(new)))).await?;
    receive(gateway, call.account()?.0, begun, length).await
}

pub async fn upload_by_link(gateway: &Gateway, token: &str) -> Result<Reply, ApiError> {
    let signed = settings::secrets(&gateway.env)?.signed(LINK_PURPOSE, token);
    let Some((account_id, id)) = signed.and_then(|text| text.split_once('-')) else {
        let hint = Hint::new(HintCode::FixRequest, "Use `upload_url` exactly as it was given.");
        return Err(ApiError::new(Code::FileNotFound, "There is no such upload link.", hint));
    };
    let new = announced(gateway, NewFile::default())?;
    let length = new.bytes;
    let begin = AccountCommand::Files(FileCommand::BeginByLink { id: id.to_owned(), new });
    receive(gateway, account_id, gateway.ask_for(account_id, &Actor::Admin, begin).await?, length).await
}

fn announced(gateway: &Gateway, file: NewFile) -> Result<NewUpload, ApiError> {
    let header = |name: &str| gateway.request.headers().get(name).ok().flatten();
    let bytes: Option<u64> = header("content-length").and_then(|length| length.parse().ok());
    if bytes > Some(FILE_BYTES_MAX) {
        return Err(too_large(FILE_BYTES_MAX));
    }
    Ok(NewUpload { nonce: nonce()?, file: file.with_header(header("content-type"))?, bytes })
}

fn too_large(bytes_max: u64) -> ApiError {
    let what = if bytes_max < FILE_BYTES_MAX { "The file, for what is left of the quota," } else { "The file" };
    ApiError::too_large(what, bytes_max as usize)
}

fn empty() -> ApiError {
    ApiError::invalid("body", "must be the file, and is empty")
}

fn broken(error: impl Into<worker::Error>) -> ApiError {
    log_failure("upload_failed", error.into());
    ApiError::unavailable("The file broke off, or could not be stored.")
}

async fn receive(
    gateway: &Gateway,
    account_id: &str,
    begun: BegunUpload,
    length: Option<u64>,
) -> Result<Reply, ApiError> {
    let blobs = Blobs::of(&gateway.env);
    let tidying = Tidying::default();
    let deadline: Millis = now().plus(UPLOAD_S_MAX * SECOND_MS);
    let to = Destination { blobs: &blobs, key: &begun.blob, deadline, tidying: &tidying };
    let storing = async {
        match (gateway.request.body(), length) {
            (None, _) | (_, Some(0)) => Err(empty()),
            (Some(body), Some(length)) => blobs.put_stream(to.key, &body).await.map(|()| length).map_err(broken),
            (Some(body), None) => store_in_pieces(&body, Spool::new(to, account_id), begun.bytes_max).await,
        }
    };
    let too_slow = || Err(ApiError::invalid("body", format!("did not arrive within the limit of {UPLOAD_S_MAX} s")));
    let stored = within(deadline.since(now()), storing).await.unwrap_or_else(too_slow);
    tidying.carry_out().await;
    let finish = |bytes: Option<u64>| {
        AccountCommand::Files(FileCommand::Finish { id: begun.id.clone(), blob: begun.blob.clone(), bytes })
    };
    let finished: Result<FileInfo, ApiError> = match stored {
        Ok(bytes) => gateway.ask_for(account_id, &Actor::Admin, finish(Some(bytes))).await,
        Err(error) => Err(error),
    };
    if finished.is_err() {
        // If this is lost too, the account lets the bytes go when the upload's time is up.
        gateway.ask(account_id, &Actor::Admin, finish(None)).await.ok();
    }
    Ok(Reply::json(200, &finished?))
}

/// R2 takes a stream only if its length is known.
async fn store_in_pieces(body: &ReadableStream, mut spool: Spool<'_>, bytes_max: u64) -> Result<u64, ApiError> {
    let pieces = Pieces::of(body);
    let mut length = 0u64;
    while let Some(piece) = spool.wait_for(pieces.next()).await.map_err(broken)?.map_err(broken)? {
        length = length.saturating_add(piece.length().into());
        if length > bytes_max {
            return Err(too_large(bytes_max));
        }
        for start in (0..piece.length()).step_by(PIECE_BYTES as usize) {
            spool.write(&piece.subarray(start, start.saturating_add(PIECE_BYTES)).to_vec()).await.map_err(broken)?;
        }
    }
    if length == 0 {
        return Err(empty());
    }
    spool.finish(true).await.map_err(broken)?;
    Ok(length)
}

/// What the account knows of the files that an input names. It is asked only if there are any.
pub async fn named_in(
    gateway: &Gateway,
    principal: &Principal,
    tool_id: &str,
    input: &InputText,
) -> Result<Vec<StoredFile>, ApiError> {
    let handles = handles_in(tool_id, input).unwrap_or_default();
    let (Principal::Key { account_id, actor }, false) = (principal, handles.is_empty()) else { return Ok(Vec::new()) };
    gateway.ask_for(account_id, actor, AccountCommand::Files(FileCommand::Measure { handles })).await
}

/// It has no `await`, so its tree is gone before the account is asked. Any fault is found when the input is checked.
fn handles_in(tool_id: &str, input: &InputText) -> Option<Vec<String>> {
    if !input.contains(FILE_ID_PREFIX) && !input.contains(RUN_ID_PREFIX) {
        return None;
    }
    let tool = catalog().ok()?.tool(tool_id).ok()?;
    let request = tool.request_with_files()?;
    let Input::Whole(input) = input.clone().parse().ok()? else { return None };
    Some(request.file_handles(&input))
}
