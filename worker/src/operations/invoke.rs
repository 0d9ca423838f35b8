//! Invoke: the edge resolves, validates and prices the call, and the account decides.

use toolbooth_account::message::{AccountCommand, Admission, Answer, Invoke};
use toolbooth_catalog::{Admitted, Live};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    invoke::{InvokeRequest, check_idempotency_key},
    json::{self, InputText},
    run::RunStatus,
};

use super::{Arguments, Gateway, OperationRequest, Reply, runs, unexpected};
use crate::runtime::{catalog::catalog, random};

pub async fn invoke(gateway: &Gateway, call: &OperationRequest, input: InputText) -> Result<Reply, ApiError> {
    let key = match &call.idempotency_key {
        Some(key) => key.clone(),
        None => format!("auto-{}", hex::encode(random::<16>()?)),
    };
    match run(gateway, call, &key, input).await {
        Err(error) if matches!(error.code, Code::Unavailable | Code::GatewayTimeout) => {
            Err(with_retry_key(error, &key))
        }
        outcome => outcome,
    }
}

/// The run may have been accepted all the same, and only its key makes a retry safe.
fn with_retry_key(mut error: ApiError, key: &str) -> ApiError {
    let message = format!("Send the same request with `Idempotency-Key: {key}`. It cannot run twice.");
    let hint =
        Hint::new(HintCode::RetryWithSameKey, message).with("idempotency_key", key).with("retry_after_ms", 1_000);
    error.hints = vec![hint];
    error.with("idempotency_key", key)
}

async fn run(gateway: &Gateway, call: &OperationRequest, key: &str, input: InputText) -> Result<Reply, ApiError> {
    let invoke = gateway.live_for_invoke(|live| prepare(call, key, input, live)).await;
    let input = invoke.as_ref().ok().map(|invoke| invoke.input.clone());
    let command = invoke.map(|invoke| AccountCommand::Invoke(Box::new(invoke)));
    let mut receipt = match gateway.forward(call, command).await? {
        Answer::WholeRun(status, run) => return Ok(Reply::json(status, &run)),
        Answer::Run(receipt) => receipt,
        _ => return Err(unexpected()),
    };
    // The request has the same input as the run, so a large one need not be read back.
    let input_is_in_blob = receipt.input_blob.take().is_some();
    let mut run = runs::filled(gateway, *receipt).await?;
    if input_is_in_blob || run.status == RunStatus::Blocked {
        run.input = input.map(|input| (*input).to_owned());
    }
    Ok(Reply::json(run.http_status(), &run))
}

/// It has no `await`, so only one parsed input is ever in memory.
fn prepare(call: &OperationRequest, key: &str, input: InputText, live: &Live<'_>) -> Result<Invoke, ApiError> {
    let Arguments::Body(body) = call.arguments.as_ref().map_err(ApiError::clone)? else { return Err(unexpected()) };
    let mut request = InvokeRequest::from_body(body)?;
    check_idempotency_key(key)?;
    request.input = catalog()?.whole_input(&request.tool_id, input.parse()?)?;

    let fingerprint = request.fingerprint();
    let input = json::raw(&request.input).into();
    let max_cost_usd = request.max_cost_usd;
    let session_id = request.session_id.clone();
    let mut unkeyed_tool = None;
    // A refusal goes to the account too, which may find that this is a retry of a run that it accepted.
    let admission = catalog()?.tool(&request.tool_id).and_then(|tool| {
        if tool.lacks_key(live)? {
            unkeyed_tool = Some(request.tool_id.clone());
        }
        let Admitted { priced, plan, .. } = tool.admit(request, live)?;
        Ok(Admission { terms_id: priced.id.clone(), terms: priced.text.clone(), plan })
    });
    Ok(Invoke {
        admission,
        unkeyed_tool,
        idempotency_key: key.to_owned(),
        fingerprint,
        nonce: hex::encode(random::<8>()?),
        channel: call.channel,
        input,
        max_cost_usd,
        session_id,
        wait_ms: call.wait_s.map(|seconds| seconds.saturating_mul(1_000)),
    })
}
