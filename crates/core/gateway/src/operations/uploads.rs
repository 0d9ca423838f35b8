//! Uploads, which stream to R2 between two messages to their account, and the handles that inputs name them by.

use serde::de::IgnoredAny;
use toolbooth_auth::Actor;
use toolbooth_dispatch::{Destination, Spool, Tidying};
use toolbooth_platform::{Body, Env, Fault, Stream, settings};
use toolbooth_protocol::{BegunUpload, Command, NewUpload};
use toolbooth_terms::files::{RUN_ID_PREFIX, StoredFile};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, SECOND_MS,
    json::{Input, InputText},
    limits::{FILE_BYTES_MAX, UPLOAD_S_MAX},
    upload::{FILE_ID_PREFIX, FileInfo, NewFile},
};

use super::{call::Call, output::Output};
use crate::{gateway::Gateway, principal::Principal};

const LINK_PURPOSE: &str = "upload link";

pub async fn create_link(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let file = call.checked(gateway, call.arguments().and_then(NewFile::checked)).await?;
    let info: FileInfo = call.ask(gateway, Command::LinkUpload { nonce: gateway.env.nonce::<12>()?, file }).await?;
    let token = settings::secrets(&gateway.env)?.sign(LINK_PURPOSE, &format!("{}-{}", call.account()?.0, info.file_id));
    Ok(Output::of(&FileInfo { upload_url: Some(format!("{}/uploads/{token}", gateway.origin)), ..info }))
}

/// The file is the request's body.
pub async fn upload(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let new = call.checked(gateway, call.arguments().and_then(|file| announced(gateway, file))).await?;
    let length = new.bytes;
    let begun = call.ask(gateway, Command::BeginUpload { new, link: None }).await?;
    receive(gateway, call.account()?.0, begun, length).await
}

pub async fn upload_by_link(gateway: &Gateway, token: &str) -> Result<Output, ApiError> {
    let signed = settings::secrets(&gateway.env)?.signed(LINK_PURPOSE, token);
    let Some((account_id, id)) = signed.and_then(|text| text.split_once('-')) else {
        let hint = Hint::new(HintCode::FixRequest, "Use `upload_url` exactly as it was given.");
        return Err(ApiError::new(Code::FileNotFound, "There is no such upload link.", hint));
    };
    let new = announced(gateway, NewFile::default())?;
    let length = new.bytes;
    let begin = Command::BeginUpload { new, link: Some(id.to_owned()) };
    receive(gateway, account_id, gateway.ask(account_id, &Actor::Admin, begin).await?, length).await
}

fn announced(gateway: &Gateway, file: NewFile) -> Result<NewUpload, ApiError> {
    let bytes = gateway.request.raw().announced_bytes();
    if bytes > Some(FILE_BYTES_MAX) {
        return Err(too_large(FILE_BYTES_MAX));
    }
    Ok(NewUpload {
        nonce: gateway.env.nonce::<12>()?,
        file: file.with_header(gateway.request.header("content-type"))?,
        bytes,
    })
}

fn too_large(bytes_max: u64) -> ApiError {
    let what = if bytes_max < FILE_BYTES_MAX { "The file, for what is left of the quota," } else { "The file" };
    ApiError::too_large(what, bytes_max as usize)
}

fn empty() -> ApiError {
    ApiError::invalid("body", "must be the file, and is empty")
}

async fn receive(
    gateway: &Gateway,
    account_id: &str,
    begun: BegunUpload,
    length: Option<u64>,
) -> Result<Output, ApiError> {
    let env = &gateway.env;
    let tidying = Tidying::default();
    let deadline = env.now().plus(UPLOAD_S_MAX * SECOND_MS);
    let to = Destination { env, party: gateway.party_in(account_id), key: &begun.blob, deadline, tidying: &tidying };
    let storing = async {
        let body = gateway.request.take_body();
        match length {
            Some(0) => Err(empty()),
            Some(length) => env.put_blob(to.key, Body::Stream(body)).await.map(|()| length).map_err(broken(env)),
            None => store_in_pieces(env, body, Spool::new(to), begun.bytes_max).await,
        }
    };
    let too_slow = || Err(ApiError::invalid("body", format!("did not arrive within the limit of {UPLOAD_S_MAX} s")));
    let stored = gateway.env.within(deadline.since(gateway.env.now()), storing).await.unwrap_or_else(too_slow);
    tidying.carry_out(env).await;
    let finish = |bytes: Option<u64>| Command::FinishUpload { id: begun.id.clone(), blob: begun.blob.clone(), bytes };
    let finished: Result<FileInfo, ApiError> = match stored {
        Ok(bytes) => gateway.ask(account_id, &Actor::Admin, finish(Some(bytes))).await,
        Err(error) => Err(error),
    };
    if finished.is_err() {
        // If this is lost too, the account lets the bytes go when the upload's time is up.
        gateway.ask::<IgnoredAny>(account_id, &Actor::Admin, finish(None)).await.ok();
    }
    Ok(Output::of(&finished?))
}

fn broken(env: &Env) -> impl Fn(Fault) -> ApiError {
    |fault| {
        env.log_failure("upload_failed", fault);
        ApiError::unavailable("The file broke off, or could not be stored.")
    }
}

/// R2 takes a stream only if its length is known.
async fn store_in_pieces(
    env: &Env,
    mut body: Box<dyn Stream>,
    mut spool: Spool<'_>,
    bytes_max: u64,
) -> Result<u64, ApiError> {
    let mut length = 0u64;
    while let Some(piece) = spool.wait_for(body.read()).await.flatten().map_err(broken(env))? {
        length = length.saturating_add(piece.len() as u64);
        if length > bytes_max {
            return Err(too_large(bytes_max));
        }
        spool.write(&piece).await.map_err(broken(env))?;
    }
    if length == 0 {
        return Err(empty());
    }
    spool.finish(true).await.map_err(broken(env))?;
    Ok(length)
}

/// What the account knows of the files that an input names. It is asked only if there are any.
pub async fn named_in(
    gateway: &Gateway,
    principal: &Principal,
    tool_id: &str,
    input: &InputText,
) -> Result<Vec<StoredFile>, ApiError> {
    measure(gateway, principal, handles_in(gateway, tool_id, input).unwrap_or_default()).await
}

pub async fn measure(
    gateway: &Gateway,
    principal: &Principal,
    handles: Vec<String>,
) -> Result<Vec<StoredFile>, ApiError> {
    let (Principal::Key { account_id, actor }, false) = (principal, handles.is_empty()) else { return Ok(Vec::new()) };
    gateway.ask(account_id, actor, Command::MeasureFiles { handles }).await
}

/// It has no `await`, so its tree is gone before the account is asked. Any fault is found when the input is checked.
fn handles_in(gateway: &Gateway, tool_id: &str, input: &InputText) -> Option<Vec<String>> {
    if !input.contains(FILE_ID_PREFIX) && !input.contains(RUN_ID_PREFIX) {
        return None;
    }
    let tool = gateway.env.catalog().ok()?.tool(tool_id).ok()?;
    let request = tool.request_with_files()?;
    let Input::Whole(input) = input.clone().parse().ok()? else { return None };
    Some(request.file_handles(&input))
}
