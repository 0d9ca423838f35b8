//! Invoke: the edge resolves, validates and prices the call, and the account decides.

use toolbooth_account::message::{Admission, Answer, Invoke, MADE_UP_KEY_PREFIX};
use toolbooth_catalog::{Admitted, Live};
use toolbooth_terms::files::StoredFile;
use toolbooth_wire::{
    ApiError, Hint, HintCode,
    invoke::{InvokeRequest, check_idempotency_key},
    json::{self, InputText},
    run::{Channel, Run, RunStatus},
};

use super::{Arguments, Gateway, OperationRequest, Reply, approvals, runs, unexpected, uploads};
use crate::runtime::{catalog::catalog, random};

pub async fn invoke(gateway: &Gateway, call: &OperationRequest, input: InputText) -> Result<Reply, ApiError> {
    let key = idempotency_key(call)?;
    run(gateway, call, &key, input).await.map_err(|error| with_key_if_unanswered(error, &key))
}

/// The caller's, or else one that is made up.
pub fn idempotency_key(call: &OperationRequest) -> Result<String, ApiError> {
    Ok(match &call.idempotency_key {
        Some(key) => key.clone(),
        None if call.channel == Channel::Mcp => format!("{MADE_UP_KEY_PREFIX}{}", hex::encode(random::<12>()?)),
        None => format!("auto-{}", hex::encode(random::<16>()?)),
    })
}

pub fn with_key_if_unanswered(error: ApiError, key: &str) -> ApiError {
    if error.is_outage() { with_retry_key(error, key) } else { error }
}

/// The run may have been accepted all the same, and only its key makes a retry safe.
fn with_retry_key(mut error: ApiError, key: &str) -> ApiError {
    if error.details.contains_key("idempotency_key") {
        return error;
    }
    let message = format!("Send the same request with `Idempotency-Key: {key}`. It cannot run twice.");
    let hint =
        Hint::new(HintCode::RetryWithSameKey, message).with("idempotency_key", key).with("retry_after_ms", 1_000);
    error.hints = vec![hint];
    error.with("idempotency_key", key)
}

async fn run(gateway: &Gateway, call: &OperationRequest, key: &str, input: InputText) -> Result<Reply, ApiError> {
    let mut select = None;
    let files = uploads::named_in(gateway, &call.principal, call.tool_id(), &input).await?;
    let invoke = gateway.live_for_invoke(|live| prepare(call, key, input, &files, live, &mut select)).await?;

    let input = invoke.as_ref().ok().map(|invoke| invoke.input.clone());
    let answer = match invoke {
        Ok(invoke) => approvals::invoke_once_decided(gateway, call, invoke).await,
        Err(fault) => gateway.forward(call, Err(fault)).await,
    };

    let mut receipt = match answer? {
        Answer::WholeRun(status, run) if select.is_none() => return Ok(Reply::json(status, &run)),
        Answer::WholeRun(_, run) => {
            let run: Run = serde_json::from_str(run.get()).map_err(|_| unexpected())?;
            Box::new(toolbooth_run::Receipt { run, input_blob: None, output_blob: None })
        }
        Answer::Run(receipt) => receipt,
        _ => return Err(unexpected()),
    };
    // The request has the same input as the run, so a large one need not be read back.
    let input_is_in_blob = receipt.input_blob.take().is_some();
    // A call that has joined an earlier run must be retried under that run's key.
    let run_key = receipt.run.idempotency_key.clone();
    let mut run = runs::filled(gateway, *receipt).await.map_err(|error| with_retry_key(error, &run_key))?;
    if input_is_in_blob || run.status == RunStatus::Blocked {
        run.input = input.map(|input| (*input).to_owned());
    }
    if let Some(select) = select {
        runs::shape(gateway, call.account()?.0, &mut run, select).await;
    }
    Ok(Reply::json(run.http_status(), &run))
}

/// It has no `await`, so only one parsed input is ever in memory.
fn prepare(
    call: &OperationRequest,
    key: &str,
    input: InputText,
    files: &[StoredFile],
    live: &Live<'_>,
    select: &mut Option<Vec<String>>,
) -> Result<Invoke, ApiError> {
    let Arguments::Body(body) = call.arguments.as_ref().map_err(ApiError::clone)? else { return Err(unexpected()) };
    let mut request = InvokeRequest::from_body(body)?;
    check_idempotency_key(key)?;
    *select = runs::checked_select(request.select.take())?;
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
        let Admitted { priced, plan, .. } = tool.admit(request, files, live)?;
        Ok(Admission { terms_id: priced.id.clone(), terms: priced.text.clone(), plan })
    });
    Ok(Invoke {
        admission,
        unkeyed_tool,
        awaited_approval: None,
        idempotency_key: key.to_owned(),
        fingerprint,
        nonce: hex::encode(random::<8>()?),
        channel: call.channel,
        traceparent: call.traceparent.clone(),
        input,
        max_cost_usd,
        session_id,
        wait_ms: call.wait_ms(),
        until_submitted: call.wait_s.is_none() && call.answer_by.is_some(),
    })
}
