//! Waiting for the owner's decision.

use toolbooth_account::message::{AccountCommand, Answer, Invoke};
use toolbooth_wire::{ApiError, Code, run::Run};

use super::{Gateway, OperationRequest, Reply, runs};
use crate::runtime::now;

pub async fn read(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let wait_ms = runs::wait_ms(call);
    if wait_ms != Ok(0) {
        gateway
            .forward(call, wait_ms.map(|wait_ms| AccountCommand::AwaitApproval { id: call.subject(), wait_ms }))
            .await?;
    }
    gateway.relay(call, Ok(AccountCommand::Approval { id: call.subject() })).await
}

/// Sends an invoke. If it repeats a call that awaits approval, the wait that it asks for is spent on the decision.
/// The first call is answered at once, because its caller has yet to learn the link.
pub async fn invoke_once_decided(
    gateway: &Gateway,
    call: &OperationRequest,
    invoke: Invoke,
) -> Result<Answer, ApiError> {
    let send = |invoke: Invoke| gateway.forward(call, Ok(AccountCommand::Invoke(Box::new(invoke))));
    let (Some(1..), Some(wait_ms)) = (call.wait_s, invoke.wait_ms) else { return send(invoke).await };
    let until = now().plus(wait_ms);
    let answer = send(invoke.clone()).await?;
    let Some(id) = asked_before(&answer) else { return Ok(answer) };
    let awaited_approval = call.idempotency_key.is_none().then(|| id.clone());
    gateway.forward(call, Ok(AccountCommand::AwaitApproval { id, wait_ms })).await?;
    let left_ms = until.since(now()).try_into().unwrap_or(0);
    send(Invoke { wait_ms: Some(left_ms), awaited_approval, ..invoke }).await
}

/// The id of the pending approval that blocked the call, unless this call asked for it.
fn asked_before(answer: &Answer) -> Option<String> {
    let error = match answer {
        Answer::Run(receipt) => receipt.run.error.clone()?,
        Answer::WholeRun(status, run) if *status == Code::ApprovalRequired.http_status() => {
            serde_json::from_str::<Run>(run.get()).ok()?.error?
        }
        _ => return None,
    };
    let details = error.details.as_ref().filter(|_| error.is(Code::ApprovalRequired))?;
    if details.get("asked_before")? != true {
        return None;
    }
    Some(details.get("approval_id")?.as_str()?.to_owned())
}
