//! Invoke: the edge resolves, validates and prices the call, and the account decides.

use serde_json::value::RawValue;
use toolbooth_catalog::{Admitted, Live};
use toolbooth_platform::Env;
use toolbooth_protocol::{Admission, CallOptions, Invoke};
use toolbooth_run::Receipt;
use toolbooth_terms::{files::StoredFile, reply::select::Selection};
use toolbooth_wire::{
    ApiError,
    invoke::{InvokeRequest, check_idempotency_key},
    json::{self, InputText},
    run::Channel,
};

use super::{approvals, call::Call, order::Order, output::Output, purchase, runs, uploads};
use crate::{gateway::Gateway, snapshots};

pub async fn invoke(gateway: &Gateway, call: &Call, input: InputText) -> Result<Output, ApiError> {
    purchase::under_key(&gateway.env, call, async |key| buy(gateway, call, key, input).await).await
}

async fn buy(gateway: &Gateway, call: &Call, key: &str, input: InputText) -> Result<Output, ApiError> {
    let files = uploads::named_in(gateway, &call.principal, call.tool_id(), &input).await?;
    let prepared =
        snapshots::for_running(gateway, |live| prepare(&gateway.env, call, key, input, &files, live)).await?;
    let (invoke, select) = call.checked(gateway, prepared).await?;
    let order = Order::new(&gateway.env, call.account()?.0, invoke);
    let mut receipt = approvals::invoke_once_decided(gateway, call, &order).await?;
    put_input_in(&mut receipt, order.into_input(), call.channel);

    // A call that has joined an earlier run must be retried under that run's key.
    let run_key = receipt.run.idempotency_key.clone();
    let filling = runs::filled(gateway, call.account()?, receipt);
    let mut run = filling.await.map_err(|error| purchase::with_retry_key(error, &run_key))?;
    if let Some(select) = select {
        runs::shape(gateway, call.account()?.0, &mut run, select).await;
    }
    Ok(Output::Run(Box::new(run)))
}

/// The request has the same input as the run, so it is neither sent nor read back if the edge still has it.
fn put_input_in(receipt: &mut Receipt, input: Option<Box<RawValue>>, channel: Channel) {
    // A model is never shown a large one.
    let is_in_blob = receipt.input_blob.take_if(|_| input.is_some() || channel == Channel::Mcp).is_some();
    if input.is_some() && (is_in_blob || !receipt.run.replayed) {
        receipt.run.input = input;
    }
}

/// Also returns what to select of the output. It has no `await`, so only one parsed input is ever in memory.
fn prepare(
    env: &Env,
    call: &Call,
    key: &str,
    input: InputText,
    files: &[StoredFile],
    live: &Live<'_>,
) -> Result<(Invoke, Option<Vec<String>>), ApiError> {
    let mut request = InvokeRequest::from_body(call.arguments.body()?)?;
    check_idempotency_key(key)?;
    let select = Selection::checked(request.select.take())?;
    let catalog = env.catalog()?;
    request.input = catalog.whole_input(&request.tool_id, input.parse()?)?;
    let purchase = purchase::of(env, call, key, request.fingerprint())?;
    let input = json::raw(&request.input);
    let max_cost_usd = request.max_cost_usd;
    let session_id = request.session_id.clone();
    let options = CallOptions::of(&request);
    let mut unkeyed_tool = None;
    // A refusal goes to the account too, which may find that this is a retry of a run that it accepted.
    let admission = catalog.tool(&request.tool_id).and_then(|tool| {
        if tool.lacks_key(live)? {
            unkeyed_tool = Some(request.tool_id.clone());
        }
        let Admitted { priced, plan, .. } = tool.admit(request, files, live)?;
        Ok(Admission { terms_id: priced.id.clone(), terms: Some(priced.text.clone()), plan })
    });
    let until_submitted = call.wait_s.is_none();
    let invoke = Invoke {
        purchase,
        input,
        max_cost_usd,
        session_id,
        options,
        until_submitted,
        awaited_approval: None,
        unkeyed_tool,
        admission,
    };
    Ok((invoke, select))
}
