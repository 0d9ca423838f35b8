//! Waiting for the owner's decision, or for a connection.

use toolbooth_protocol::{Command, connection::ConnectionCommand};
use toolbooth_run::Receipt;
use toolbooth_wire::{ApiError, Code, RunStatus, run::Run};

use super::{call::Call, order::Order, output::Output, runs};
use crate::gateway::Gateway;

pub async fn read(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let wait_ms = call.checked(gateway, runs::wait_ms(call)).await?;
    if wait_ms > 0 {
        call.ask_and_wait::<()>(gateway, Command::AwaitApproval(call.subject()), wait_ms).await?;
    }
    call.relay(gateway, call.as_command()).await
}

/// Sends an invoke. If it repeats a call that awaits an approval or a connection, the wait that it asks for is spent on that.
/// The first call is answered at once, because its caller has yet to learn the link.
pub async fn invoke_once_decided(gateway: &Gateway, call: &Call, order: &Order) -> Result<Receipt, ApiError> {
    let wait_ms = call.wait_ms(gateway.env.now());
    let until = gateway.env.now().plus(wait_ms);
    let receipt = order.send(gateway, call, wait_ms).await?;
    let has_asked_to_wait = call.wait_s > Some(0);
    let Some(awaiting) = asked_before(&receipt.run).filter(|_| has_asked_to_wait) else { return Ok(receipt) };

    if let Command::AwaitApproval(id) = &awaiting {
        order.change(|invoke| invoke.awaited_approval = call.idempotency_key.is_none().then(|| id.clone()));
    }
    call.ask_and_wait::<()>(gateway, awaiting, wait_ms).await?;
    order.send(gateway, call, until.since(gateway.env.now()).try_into().unwrap_or(0)).await
}

/// How to wait for what blocked the call, unless this call was the first to ask for it.
fn asked_before(run: &Run) -> Option<Command> {
    let error = run.error.as_ref().filter(|_| run.status == RunStatus::Blocked)?;
    let details =
        error.details.as_ref().filter(|details| details.get("asked_before").is_some_and(|was| was == true))?;
    if error.is(Code::ConnectionRequired) {
        let awaited = ConnectionCommand::Await { provider: run.provider.clone(), since: run.created_at };
        return Some(Command::Connection(Box::new(awaited)));
    }
    Some(Command::AwaitApproval(details.get("approval_id")?.as_str()?.to_owned()))
}
