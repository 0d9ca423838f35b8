//! Batches. The wait and the reading are separate messages, so that a large answer has its memory before it is asked for.

mod admit;
pub mod job;
pub mod rows;

use serde_json::value::RawValue;
use toolbooth_auth::ResultLink;
use toolbooth_mcp::tools::OUTPUT_BYTES_MAX;
use toolbooth_platform::{memory, settings};
use toolbooth_protocol::{AcceptedBatch, BatchReceipt, BatchView, Command, Detail, StoredResult};
use toolbooth_terms::reply::{part, select::Selection};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    batch::{Batch, BatchQuery, RowLinks},
    json::InputText,
    limits::{BATCH_OUTPUT_BYTES, INLINE_OUTPUT_BYTES_MAX},
    run::Channel,
};

use super::{call::Call, output::Output, purchase, runs};
use crate::gateway::Gateway;

/// Outputs that are shaped before it gives way to other requests.
const OUTPUTS_PER_SLICE: usize = 25;

pub async fn start(gateway: &Gateway, call: &Call, list: InputText) -> Result<Output, ApiError> {
    purchase::under_key(&gateway.env, call, async |key| buy(gateway, call, key, list).await).await
}

async fn buy(gateway: &Gateway, call: &Call, key: &str, list: InputText) -> Result<Output, ApiError> {
    // A batch is much work, which an ended key must not be able to cause.
    gateway.check_live(&call.principal).await?;
    let (new, detail) = call.checked(gateway, admit::admit(gateway, call, key, list).await).await?;
    let view = BatchView { offset: 0, select: new.select.clone(), detail };
    let wait_ms = call.wait_ms(gateway.env.now());
    let AcceptedBatch { batch_id, replayed } =
        call.ask_and_wait(gateway, Command::StartBatch(Box::new(new)), wait_ms).await?;
    Ok(Output::Batch(Box::new(Batch { replayed, ..with_outputs(gateway, call, batch_id, view).await? })))
}

pub async fn read(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let asked = call.arguments().and_then(|BatchQuery { wait, offset, select, include_calls }| {
        let detail = if include_calls.unwrap_or(offset.is_some()) { Detail::Calls } else { Detail::Usual };
        let view = BatchView { offset: offset.unwrap_or(0) as usize, select: Selection::checked(select)?, detail };
        Ok((runs::poll_wait_ms(wait)?, view))
    });
    let (wait_ms, view) = call.checked(gateway, asked).await?;
    call.ask_and_wait::<()>(gateway, call.as_command(), wait_ms).await?;
    Ok(Output::Batch(Box::new(with_outputs(gateway, call, call.subject(), view).await?)))
}

/// For the operations that do something to a batch, and answer with it.
pub async fn change(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    call.ask::<()>(gateway, call.as_command()).await?;
    let view = BatchView { offset: 0, select: None, detail: Detail::Usual };
    Ok(Output::Batch(Box::new(with_outputs(gateway, call, call.subject(), view).await?)))
}

fn links(gateway: &Gateway, call: &Call, batch_id: &str) -> Result<RowLinks, ApiError> {
    let (account_id, reader) = call.account()?;
    let link =
        ResultLink { account_id: account_id.to_owned(), subject: batch_id.to_owned(), holder: Some(reader.holder()) };
    let secrets = settings::secrets(&gateway.env)?;
    let [csv, jsonl] =
        ["rows.csv", "rows.jsonl"].map(|name| link.url(&secrets, &gateway.origin, name, gateway.env.now()));
    Ok(RowLinks { csv, jsonl })
}

async fn with_outputs(gateway: &Gateway, call: &Call, id: String, view: BatchView) -> Result<Batch, ApiError> {
    let offset = view.offset;
    let (each_bytes_max, mut bytes_left) = match call.channel {
        Channel::Mcp => (OUTPUT_BYTES_MAX as usize, OUTPUT_BYTES_MAX as usize),
        _ => (INLINE_OUTPUT_BYTES_MAX, BATCH_OUTPUT_BYTES),
    };
    let _memory = memory::for_batch_answer(&gateway.env, gateway.party_in(call.account()?.0)).await?;
    let BatchReceipt { mut batch, select, results, output, has_rows, .. } =
        call.ask(gateway, Command::ReadBatch { id, view }).await?;
    batch.links = has_rows.then(|| links(gateway, call, &batch.batch_id)).transpose()?;
    match output {
        Some(output) if output.bytes <= bytes_left => batch.output = output_of(gateway, output, None).await?,
        Some(_) => {
            let hint = Hint::new(
                HintCode::FetchResult,
                "The output is too large to be here. Fetch it, or a part of it, for free.",
            );
            batch.hints.push(hint.with("url", format!("/v1/batches/{}/result", batch.batch_id)));
            batch.output_left_out = true;
        }
        None => {}
    }
    for (shaped, found) in results.into_iter().enumerate() {
        if bytes_left == 0 {
            batch.next_offset = Some(found.index);
            break;
        }
        if shaped > 0 && shaped.is_multiple_of(OUTPUTS_PER_SLICE) {
            gateway.env.sleep(0).await;
        }
        let output = match output_of(gateway, found.result, found.select.or_else(|| select.clone())).await {
            Ok(output) => output,
            Err(error) if error.code == Code::Unavailable => return Err(error),
            // Such as `select` on text.
            Err(_) => continue,
        };
        let bytes = output.as_ref().map_or(0, |output| output.get().len());
        if bytes <= each_bytes_max
            && let Some(line) = batch.calls.get_mut(found.index.saturating_sub(offset))
        {
            line.output = output;
            line.output_left_out = false;
            bytes_left = bytes_left.saturating_sub(bytes);
        }
    }
    Ok(batch)
}

async fn output_of(
    gateway: &Gateway,
    result: StoredResult,
    select: Option<Vec<String>>,
) -> Result<Option<Box<RawValue>>, ApiError> {
    if let Some(select) = select {
        return runs::selected(gateway, result, select).await.map(Some);
    }
    let content = result.content;
    let (bytes, _memory) = runs::bytes_of(gateway, result).await?;
    Ok(part::as_value(content, &bytes))
}
