//! Batches. The wait and the reading are separate messages, so that a large answer has its room before it is asked for.

mod admit;

use serde_json::value::RawValue;
use toolbooth_account::message::{AcceptedBatch, AccountCommand, BatchReceipt, StoredResult};
use toolbooth_mcp::tools::OUTPUT_BYTES_MAX;
use toolbooth_terms::reply::part;
use toolbooth_wire::{
    ApiError, Code,
    batch::{Batch, BatchQuery},
    json::InputText,
    limits::{BATCH_OUTPUT_BYTES, INLINE_OUTPUT_BYTES_MAX},
    run::Channel,
};

use super::{Gateway, OperationRequest, Reply, invoke, runs};
use crate::runtime::{rooms, sleep};

/// Outputs that are shaped before other requests get a turn.
const OUTPUTS_PER_TURN: usize = 25;

pub async fn start(gateway: &Gateway, call: &OperationRequest, list: InputText) -> Result<Reply, ApiError> {
    let key = invoke::idempotency_key(call)?;
    let starting = async {
        // A batch is much work, which an ended key must not be able to cause.
        gateway.check_live(&call.principal).await?;
        let new = admit::admit(gateway, call, &key, list).await;
        let select = new.as_ref().ok().and_then(|new| new.select.clone());
        let AcceptedBatch { batch_id, replayed } =
            gateway.fetch(call, new.map(|new| AccountCommand::StartBatch(Box::new(new)))).await?;
        let batch = Batch { replayed, ..with_outputs(gateway, call, batch_id, 0, select).await? };
        Ok(Reply::json(if batch.status.is_open() { 202 } else { 200 }, &batch))
    };
    starting.await.map_err(|error| invoke::with_key_if_unanswered(error, &key))
}

pub async fn read(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let checked = call.arguments().and_then(|BatchQuery { wait, offset, select }| {
        Ok((runs::poll_wait_ms(wait)?, offset.unwrap_or(0) as usize, runs::checked_select(select)?))
    });
    let waiting = checked.clone().map(|(wait_ms, ..)| AccountCommand::AwaitBatch { id: call.subject(), wait_ms });
    gateway.forward(call, waiting).await?;
    let (_, offset, select) = checked?;
    Ok(Reply::json(200, &with_outputs(gateway, call, call.subject(), offset, select).await?))
}

pub async fn stop(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    gateway.forward(call, Ok(AccountCommand::StopBatch { id: call.subject() })).await?;
    Ok(Reply::json(200, &with_outputs(gateway, call, call.subject(), 0, None).await?))
}

async fn with_outputs(
    gateway: &Gateway,
    call: &OperationRequest,
    id: String,
    offset: usize,
    select: Option<Vec<String>>,
) -> Result<Batch, ApiError> {
    let (each_bytes_max, mut bytes_left) = match call.channel {
        Channel::Mcp => (OUTPUT_BYTES_MAX as usize, OUTPUT_BYTES_MAX as usize),
        _ => (INLINE_OUTPUT_BYTES_MAX, BATCH_OUTPUT_BYTES),
    };
    let _room = rooms::batch_answer(call.account()?.0).await?;
    let BatchReceipt { mut batch, select, results } =
        gateway.fetch(call, Ok(AccountCommand::Batch { id, offset, select })).await?;
    for (shaped, found) in results.into_iter().enumerate() {
        if bytes_left == 0 {
            batch.next_offset = Some(found.index);
            break;
        }
        if shaped > 0 && shaped.is_multiple_of(OUTPUTS_PER_TURN) {
            sleep(0).await;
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
    let (bytes, _room) = runs::bytes_of(gateway, result).await?;
    Ok(part::as_value(content, &bytes))
}
