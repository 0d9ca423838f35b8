//! `/mcp`: a thin adapter from tool calls to [`crate::operations`].

use serde_json::{Value, json, value::RawValue};
use toolbooth_mcp::{
    protocol::{self, Response},
    tools::{ECHOED_INPUT_BYTES_MAX, FIRST_PART_BYTES, OUTPUT_BYTES_MAX, Tool},
};
use toolbooth_oauth::is_loopback;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    json::{self, Body, InputText},
    routes::{Guard, Operation},
    run::{Channel, Run, RunStatus},
};
use url::Url;

use super::{Incoming, auth};
use crate::{
    operations::{self, Arguments, Gateway, OperationRequest, Payload, Principal, Reply, credential_missing},
    runtime::{catalog::catalog, settings},
};

const INPUT_AT: [&str; 3] = ["params", "arguments", "input"];

pub async fn serve(gateway: &Gateway, request: &Incoming) -> Reply {
    let reply = |Response { status, body }: Response| {
        body.map_or(Reply::empty(status), |text| Reply::text(status, "application/json", text))
    };
    match answer(gateway, request).await {
        Ok(response) => reply(response),
        Err(error) => Reply::from(error.clone())
            .saying(protocol::refusal(&error).body.unwrap_or_default())
            .with_challenge(&error, &gateway.origin, "/mcp"),
    }
}

/// A page may call only from the gateway's own origin or one that the operator lists. A development gateway is on
/// loopback, so any other name for it is a page that has rebound its DNS.
fn check_origin(gateway: &Gateway, origin: &str) -> Result<(), ApiError> {
    let is_own = match catalog()?.manifest().development {
        true => Url::parse(origin).is_ok_and(|url| is_loopback(&url)),
        false => origin == gateway.origin,
    };
    let listed = settings::text(&gateway.env, "TOOLBOOTH_MCP_ORIGINS").unwrap_or_default();
    let is_listed = !origin.is_empty()
        && listed.split(',').any(|allowed| allowed.trim().trim_end_matches('/').eq_ignore_ascii_case(origin));
    if is_own || is_listed {
        return Ok(());
    }
    let hint = Hint::new(HintCode::AskOperator, "The operator can list it in TOOLBOOTH_MCP_ORIGINS.");
    Err(ApiError::new(Code::Forbidden, "Pages on that origin may not call this server.", hint))
}

async fn answer(gateway: &Gateway, request: &Incoming) -> Result<Response, ApiError> {
    if let Some(origin) = request.header("origin") {
        check_origin(gateway, &origin)?;
    }
    request.require_method("POST")?;
    // A bad token is challenged at once, so that the host signs in again before it needs to.
    let shown = match request.header("authorization") {
        None if !settings::is_private(&gateway.env)? => Ok(Principal::Anonymous),
        _ => auth::bearer(gateway, Guard::AnyKey, request, "/mcp").await,
    };
    let principal = auth::limit_strangers(gateway, request, shown).await?;
    gateway.check_live(&principal).await?;
    let Body { fields: message, input, .. } = request.json(gateway, &principal, Some(&INPUT_AT)).await?;
    let (envelope, tool, arguments) = match protocol::read(message, &|name| request.header(name)) {
        protocol::Request::Answered(response) => return Ok(response),
        protocol::Request::Call(envelope, tool, arguments) => (envelope, tool, arguments),
    };
    if tool.operation.route().guard != Guard::Open && matches!(principal, Principal::Anonymous) {
        return Err(credential_missing());
    }
    let (content, is_error) = match call(gateway, tool, &principal, arguments, input).await {
        Ok(answered) => answered,
        // These two tell the host, not the model, to get a token or a wider one.
        Err(error)
            if error.code == Code::Unauthorized
                || (principal.is_delegate() && error.details.contains_key("required_scope")) =>
        {
            return Err(error);
        }
        Err(error) => (content_of(Reply::refusal(tool.operation, error))?, true),
    };
    Ok(envelope.tool_result(&content, is_error))
}

fn content_of(reply: Reply) -> Result<Box<RawValue>, ApiError> {
    let text = if let Payload::Text(text) = reply.body { text } else { String::new() };
    RawValue::from_string(text).map_err(|_| operations::unexpected())
}

async fn call(
    gateway: &Gateway,
    tool: &Tool,
    principal: &Principal,
    mut arguments: Value,
    input: InputText,
) -> Result<(Box<RawValue>, bool), ApiError> {
    let outside = tool.take_outside(&mut arguments)?;
    let call = |operation: Operation, run_id: Option<String>, arguments: Value| OperationRequest {
        route: operation.route(),
        principal: principal.clone(),
        values: run_id.into_iter().collect(),
        arguments: Ok(Arguments::Body(arguments)),
        channel: Channel::Mcp,
        idempotency_key: outside.idempotency_key.clone(),
        wait_s: outside.wait_s,
    };
    let content = content_of(
        operations::perform(gateway, call(tool.operation, outside.run_id.clone(), arguments), input).await?,
    )?;
    if !matches!(tool.operation, Operation::Invoke | Operation::GetRun | Operation::StopRun) {
        return Ok((content, false));
    }
    let mut run: Run = serde_json::from_str(content.get()).map_err(|_| operations::unexpected())?;
    drop(content);
    run.input.take_if(|input| input.get().len() > ECHOED_INPUT_BYTES_MAX);
    if run.result.available && run.result.bytes > Some(OUTPUT_BYTES_MAX as usize) {
        let part = operations::perform(
            gateway,
            call(Operation::GetResult, Some(run.run_id.clone()), json!({"max_bytes": FIRST_PART_BYTES})),
            InputText::default(),
        )
        .await;
        // A binary result has no parts, and keeps its hint to download it.
        run.output_preview = part.and_then(content_of).ok().and_then(|part| serde_json::from_str(part.get()).ok());
        if run.output_preview.is_some() {
            let message = "The output is too large to show. Read the rest for free with get_result, by a `pointer` from the outline, `offset` and `limit`.";
            run.hints.retain(|hint| hint.code != HintCode::FetchResult);
            run.hints.push(
                Hint::new(HintCode::FetchResult, message).with("run_id", &run.run_id).with("url", &run.result.url),
            );
            run.output = None;
            run.result.inline = false;
        }
    }
    let has_failed = matches!(run.status, RunStatus::Failed | RunStatus::Blocked | RunStatus::TimedOut);
    Ok((json::raw(&run), has_failed && tool.operation == Operation::Invoke))
}
