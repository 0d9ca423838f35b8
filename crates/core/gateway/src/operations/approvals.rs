//! Waiting for the owner's decision.

use toolbooth_protocol::Command;
use toolbooth_run::Receipt;
use toolbooth_wire::{ApiError, Code, run::Run};

use super::{call::Call, order::Order, output::Output, runs};
use crate::gateway::Gateway;

pub async fn read(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let wait_ms = call.checked(gateway, runs::wait_ms(call)).await?;
    if wait_ms > 0 {
        call.ask_and_wait::<()>(gateway, Command::AwaitApproval(call.subject()), wait_ms).await?;
    }
    call.relay(gateway, call.as_command()).await
}

/// Sends an invoke. If it repeats a call that awaits approval, the wait that it asks for is spent on the decision.
/// The first call is answered at once, because its caller has yet to learn the link.
pub async fn invoke_once_decided(gateway: &Gateway, call: &Call, order: &Order) -> Result<Receipt, ApiError> {
    let wait_ms = call.wait_ms(gateway.env.now());
    let until = gateway.env.now().plus(wait_ms);
    let receipt = order.send(gateway, call, wait_ms).await?;
    let has_asked_to_wait = call.wait_s > Some(0);
    let Some(id) = asked_before(&receipt.run).filter(|_| has_asked_to_wait) else { return Ok(receipt) };

    call.ask_and_wait::<()>(gateway, Command::AwaitApproval(id.to_owned()), wait_ms).await?;
    order.change(|invoke| invoke.awaited_approval = call.idempotency_key.is_none().then(|| id.to_owned()));
    order.send(gateway, call, until.since(gateway.env.now()).try_into().unwrap_or(0)).await
}

/// The id of the pending approval that blocked the call, unless this call asked for it.
fn asked_before(run: &Run) -> Option<&str> {
    let details = run.error.as_ref().filter(|error| error.is(Code::ApprovalRequired))?.details.as_ref()?;
    if details.get("asked_before")? == true { details.get("approval_id")?.as_str() } else { None }
}
