//! Results as files: behind their links, and as the attachments of an MCP result.

use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use toolbooth_auth::{Actor, ResultLink};
use toolbooth_mcp::content::{Attachment, INLINE_FILE_BYTES_MAX};
use toolbooth_platform::{Body, settings};
use toolbooth_protocol::{Command, ResultPlace, StoredResult};
use toolbooth_run::Receipt;
use toolbooth_terms::reply::{
    Content,
    media::{self, Embedded},
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    batch::BATCH_ID_PREFIX,
    file::{self, FileKind, Wanted},
    routes::Operation,
    run::{ResultFile, ResultFiles, Run},
};

use super::{batches::rows, call::Call, output::Output, runs};
use crate::{gateway::Gateway, reply::Reply};

fn no_such_file() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "Use a run's `result.link` exactly as it was given.");
    ApiError::new(Code::NotFound, "There is no such file.", hint)
}

/// `path` is `<token>/result.<extension>`, or `<token>/<number>.<extension>` for a file inside the result. For a
/// batch it is `<token>/rows.<extension>`.
pub async fn serve_link(gateway: &Gateway, path: &str, range: Option<&str>) -> Result<Reply, ApiError> {
    let (token, name) = path.split_once('/').ok_or_else(no_such_file)?;
    let link =
        ResultLink::read(&settings::secrets(&gateway.env)?, token, gateway.env.now()).ok_or_else(no_such_file)?;
    if link.subject.starts_with(BATCH_ID_PREFIX) {
        return rows::serve_link(gateway, &link, name).await?.ok_or_else(no_such_file);
    }
    let ResultLink { account_id, subject: run_id, holder } = &link;
    let open = Command::LinkedResult { run_id: run_id.clone(), holder: holder.clone() };
    let result: StoredResult = gateway.ask(account_id, &Actor::Admin, open).await?;
    if let Some(Ok(number)) = name.split('.').next().map(str::parse) {
        let Receipt { run, .. } =
            gateway.ask(account_id, &Actor::Admin, Command::perform(Operation::GetRun, run_id)).await?;
        let (json, _memory) = runs::bytes_of(gateway, result).await?;
        let (content_type, bytes) = decode(gateway, json, &run.tool_id, number).await.ok_or_else(no_such_file)?;
        let body = async |part: Option<Range<usize>>| {
            Ok(Body::Bytes(bytes.get(part.unwrap_or(0..bytes.len())).unwrap_or_default().to_vec()))
        };
        return file_reply(&content_type, run_id, bytes.len(), range, body).await;
    }
    let body = async |part: Option<Range<usize>>| match &result.place {
        ResultPlace::Here(text) => {
            Ok(Body::Bytes(text.as_bytes().get(part.unwrap_or(0..text.len())).unwrap_or_default().to_vec()))
        }
        ResultPlace::Blob(key) => {
            Ok(Body::Stream(runs::from_storage(gateway, gateway.env.open_blob(key, part)).await?.body))
        }
    };
    file_reply(&result.content_type, run_id, result.bytes, range, body).await
}

fn may_embed_files(gateway: &Gateway, tool_id: &str) -> Result<bool, ApiError> {
    Ok(gateway.env.catalog()?.tool(tool_id).is_ok_and(|tool| !matches!(tool.media(), ([], false))))
}

/// `result_link` is that of the whole result, and `number` counts from 1.
fn listed(file: &Embedded, number: usize, result_link: &str) -> ResultFile {
    let (folder, _) = result_link.rsplit_once('/').unwrap_or_default();
    let link = format!("{folder}/{number}.{}", FileKind::of(&file.content_type).extension);
    // Base64 has four characters for three bytes.
    ResultFile { content_type: file.content_type.clone(), link, bytes: (file.span.len() / 4).saturating_mul(3) }
}

pub async fn list(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let Receipt { run, .. } = call.ask(gateway, Command::perform(Operation::GetRun, &call.subject())).await?;
    let result = runs::stored(gateway, call.account()?.0, &run.run_id).await?;
    let link = runs::link(gateway, call.account()?, &run).ok_or_else(no_such_file)?;
    let files = match result.content {
        Content::Binary => vec![ResultFile { content_type: result.content_type, link, bytes: result.bytes }],
        Content::Json if may_embed_files(gateway, &run.tool_id)? => {
            let (json, _memory) = runs::leased_bytes(gateway, result).await?;
            let embedded = files_in(gateway, &json, &run.tool_id).await;
            embedded.iter().zip(1..=usize::MAX).map(|(file, number)| listed(file, number, &link)).collect()
        }
        Content::Json | Content::Text => Vec::new(),
    };
    Ok(Output::of(&ResultFiles { files }))
}

async fn files_in(gateway: &Gateway, json: &[u8], tool_id: &str) -> Vec<Embedded> {
    let Ok(tool) = gateway.env.catalog().and_then(|catalog| catalog.tool(tool_id)) else { return Vec::new() };
    let (declared, is_mcp) = tool.media();
    media::embedded(json, declared, is_mcp, &async || gateway.env.sleep(0).await).await
}

/// Files are numbered from 1.
async fn decode(gateway: &Gateway, json: Vec<u8>, tool_id: &str, number: usize) -> Option<(String, Vec<u8>)> {
    let file = files_in(gateway, &json, tool_id).await.into_iter().nth(number.checked_sub(1)?)?;
    let encoded = file.base64(&json)?;
    drop(json);
    Some((file.content_type, BASE64_STANDARD.decode(encoded).ok()?))
}

async fn file_reply(
    provider_type: &str,
    run_id: &str,
    length: usize,
    range: Option<&str>,
    body: impl AsyncFn(Option<Range<usize>>) -> Result<Body, ApiError>,
) -> Result<Reply, ApiError> {
    let kind = FileKind::of(provider_type);
    let charset = if kind.content_type.starts_with("text/") { "; charset=utf-8" } else { "" };
    let content_type = format!("{}{charset}", kind.content_type);
    let reply = match file::wanted(range, length) {
        Wanted::Whole => Reply::new(200, &content_type, body(None).await?),
        Wanted::PastTheEnd => Reply::empty(416).with("content-range", format!("bytes */{length}")),
        Wanted::Part(part) => {
            let place = format!("bytes {}-{}/{length}", part.start, part.end.saturating_sub(1));
            Reply::new(206, &content_type, body(Some(part)).await?).with("content-range", place)
        }
    };
    let name = format!("{run_id}.{}", kind.extension);
    let reply = reply.into_download(&name).with("accept-ranges", "bytes").with("referrer-policy", "no-referrer");
    if !kind.is_shown {
        return Ok(reply);
    }
    // A browser's own player loads the file again, from a page that the policy also covers.
    let policy = "default-src 'none'; img-src 'self'; media-src 'self'; sandbox allow-same-origin";
    Ok(reply
        .with("content-disposition", format!("inline; filename=\"{name}\""))
        .with("content-security-policy", policy))
}

/// The files of a run's result, and what is left of a JSON result without them.
pub async fn attachments(
    gateway: &Gateway,
    account_id: &str,
    run: &Run,
) -> Result<(Vec<Attachment>, Option<Vec<u8>>), ApiError> {
    let Some(link) = &run.result.link else { return Ok((Vec::new(), None)) };
    let may_embed = may_embed_files(gateway, &run.tool_id)?;
    if run.result.inline && !may_embed {
        return Ok((Vec::new(), None));
    }
    let result = runs::stored(gateway, account_id, &run.run_id).await?;
    match result.content {
        Content::Binary => {
            let mut file = Attachment::new(&result.content_type, link.clone(), result.bytes);
            if file.can_be_inline(INLINE_FILE_BYTES_MAX) {
                let (bytes, _memory) = runs::leased_bytes(gateway, result).await?;
                file.put_inline(BASE64_STANDARD.encode(bytes));
            }
            Ok((vec![file], None))
        }
        Content::Json if may_embed => {
            let (json, _memory) = runs::leased_bytes(gateway, result).await?;
            Ok(take_files(gateway, &json, &run.tool_id, link).await)
        }
        Content::Json | Content::Text => Ok((Vec::new(), None)),
    }
}

async fn take_files(gateway: &Gateway, json: &[u8], tool_id: &str, link: &str) -> (Vec<Attachment>, Option<Vec<u8>>) {
    let files = files_in(gateway, json, tool_id).await;
    if files.is_empty() {
        return (Vec::new(), None);
    }
    let mut bytes_left = INLINE_FILE_BYTES_MAX;
    let mut attachments = Vec::new();
    for (number, file) in (1..=usize::MAX).zip(&files) {
        let ResultFile { link, bytes, .. } = listed(file, number, link);
        let mut attachment = Attachment::new(&file.content_type, link, bytes);
        if attachment.can_be_inline(bytes_left)
            && let Some(encoded) = file.base64(json)
        {
            attachment.put_inline(encoded);
            bytes_left = bytes_left.saturating_sub(bytes);
        }
        attachments.push(attachment);
    }
    (attachments, Some(media::without(json, &files)))
}
