//! `/mcp` and `/mcp/connect`: a thin adapter from tool calls to [`crate::operations`].

mod tool_call;
mod visit;

use serde_json::Value;
use toolbooth_dispatch::stripe;
use toolbooth_mcp::protocol::{self, Response};
use toolbooth_oauth::is_loopback;
use toolbooth_platform::settings;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    json::{Body, InputPlace, InputText},
    routes::Guard,
    trace::traceparent,
};
use url::Url;

use self::tool_call::Caller;
pub use self::tool_call::Door;
use crate::{
    auth::{bearer, rates},
    body,
    gateway::Gateway,
    principal::{Principal, credential_missing},
    refusals,
    reply::Reply,
};

pub async fn serve(gateway: &Gateway, door: Door) -> Reply {
    let reply = |Response { status, body }: Response| {
        body.map_or(Reply::empty(status), |text| Reply::text(status, "application/json", text))
    };
    // The host may give up while a result is being shaped.
    match gateway.answering(async || answer(gateway, door).await).await {
        Ok(response) => reply(response),
        Err(error) => {
            refusals::count(gateway, &error);
            let text = protocol::refusal(&error).body.unwrap_or_default();
            Reply::refusal(&error, text).with_challenge(&error, &gateway.origin, door.path())
        }
    }
}

/// A page may call only from the gateway's own origin or one that the operator lists. A development gateway is on
/// loopback, so any other name for it is a page that has rebound its DNS.
fn check_origin(gateway: &Gateway, origin: &str) -> Result<(), ApiError> {
    let is_own = match settings::is_development(&gateway.env) {
        true => Url::parse(origin).is_ok_and(|url| is_loopback(&url)),
        false => origin == gateway.origin,
    };
    let listed = gateway.env.setting("TOOLBOOTH_MCP_ORIGINS").unwrap_or_default();
    let is_listed = !origin.is_empty()
        && listed.split(',').any(|allowed| allowed.trim().trim_end_matches('/').eq_ignore_ascii_case(origin));
    if is_own || is_listed {
        return Ok(());
    }
    let hint = Hint::new(HintCode::AskOperator, "The operator can list it in TOOLBOOTH_MCP_ORIGINS.");
    Err(ApiError::new(Code::Forbidden, "Pages on that origin may not call this server.", hint))
}

async fn answer(gateway: &Gateway, door: Door) -> Result<Response, ApiError> {
    let arrived_at = gateway.env.now();
    if let Some(origin) = gateway.request.header("origin") {
        check_origin(gateway, &origin)?;
    }
    if door == Door::Open {
        gateway.request.require_method("POST")?;
    }
    // A bad token is challenged at once, so that the host signs in again before it needs to.
    let shown = match gateway.request.header("authorization") {
        None if door == Door::Open && !bearer::is_private(&gateway.env)? => Ok(Principal::Anonymous),
        _ => bearer::identify(gateway, Guard::AnyKey, door.path()).await,
    };
    let principal = rates::limit_strangers(gateway, shown).await?;
    let reading = async {
        gateway.request.require_method("POST")?;
        body::json(gateway, &principal, Some(InputPlace::MCP)).await
    };
    let body = reading.await;
    // An invoke goes to its account anyway, which spares a call on its own a message.
    if !body.as_ref().is_ok_and(|body| is_invoke(&body.fields)) {
        gateway.check_live(&principal).await?;
    }
    let Body { fields: message, input, .. } = body?;
    let is_batch = protocol::is_batch(&message, &|name| gateway.request.header(name));
    let caller = Caller { gateway, principal: &principal, door, takes_files: !is_batch, traceparent: None, arrived_at };
    match message {
        Value::Array(messages) if is_batch => answer_batch(&caller, messages).await,
        message => answer_one(&caller, message, input).await,
    }
}

fn is_invoke(message: &Value) -> bool {
    let tool = message.get("params").and_then(|params| params.get("name"));
    message.get("method").is_some_and(|method| method == "tools/call") && tool.is_some_and(|name| name == "invoke_tool")
}

async fn answer_batch(caller: &Caller<'_>, messages: Vec<Value>) -> Result<Response, ApiError> {
    const ANSWER_BYTES_MAX: usize = 512 * 1024;
    let mut answers: Vec<String> = Vec::new();
    for message in messages {
        let input = InputText::of(message.pointer("/params/arguments/input").unwrap_or(&Value::Null));
        let id = message.get("id").cloned();
        let answered = if answers.iter().map(String::len).sum::<usize>() > ANSWER_BYTES_MAX {
            Err(ApiError::too_large("The batch's answer", ANSWER_BYTES_MAX))
        } else {
            answer_one(caller, message, input).await
        };
        match answered {
            Ok(response) => answers.extend(response.body),
            Err(error) if answers.is_empty() => return Err(error),
            // The answers so far may have been paid for.
            Err(error) => answers.extend(id.and_then(|id| protocol::refusal_of(Some(id), &error).body)),
        }
    }
    if answers.is_empty() {
        return Ok(Response { status: 202, body: None });
    }
    Ok(Response { status: 200, body: Some(format!("[{}]", answers.join(","))) })
}

async fn answer_one(caller: &Caller<'_>, message: Value, input: InputText) -> Result<Response, ApiError> {
    let gateway = caller.gateway;
    let in_message = ["params", "_meta", "traceparent"]
        .iter()
        .try_fold(&message, |value, name| value.get(name))
        .and_then(Value::as_str)
        .map(String::from);
    let traced = in_message.or_else(|| gateway.request.header("traceparent")).and_then(|text| traceparent(&text));
    let caller = &Caller { traceparent: traced, ..caller.clone() };
    let takes_cards = stripe::is_set_up(&gateway.env);
    let (envelope, tool, arguments) = match protocol::read(message, &|name| gateway.request.header(name), takes_cards) {
        protocol::Request::Answered(response) => return gateway.check_live(caller.principal).await.map(|()| response),
        protocol::Request::Call(envelope, tool, arguments) => (envelope, tool, arguments),
    };
    if tool.operation.route().guard != Guard::Open && matches!(caller.principal, Principal::Anonymous) {
        return Err(credential_missing());
    }
    let visit_state = || visit::state(&gateway.env, caller.principal, tool.operation);
    if let Some(returned) = envelope.returned()
        && returned.state != visit_state()?
    {
        return Ok(envelope.bad_state());
    }
    let awaits_visit = envelope.returned().is_some_and(|returned| returned.has_gone);

    let outcome = match caller.call(tool, arguments, input, awaits_visit).await {
        Ok(outcome) => outcome,
        // These two tell the host, not the model, to get a token or a wider one.
        Err(error) if error.code == Code::Unauthorized => return Err(error),
        Err(error) if caller.principal.is_delegate() && error.details.contains_key("required_scope") => {
            return Err(error);
        }
        Err(error) if error.is_outage() => caller.refusal(tool.operation, error)?,
        Err(error) => {
            gateway.check_live(caller.principal).await?;
            caller.refusal(tool.operation, error)?
        }
    };
    if let Some(visit) = outcome.visit.filter(|_| envelope.opens_links() && envelope.returned().is_none()) {
        return Ok(envelope.visit(&visit.url, &visit.message, &visit_state()?));
    }
    Ok(envelope.tool_result(&outcome.content, outcome.files, outcome.is_error))
}
