//! The HTTP API: a thin adapter from routes to [`crate::operations`].

use percent_encoding::percent_decode_str;
use toolbooth_wire::{
    ApiError, Code,
    json::{InputPlace, InputText},
    limits::INVOKE_WAIT_S_MAX,
    routes::{self, Guard, Operation, Route},
    run::Channel,
    trace::traceparent,
};

use super::{Incoming, auth, cookies};
use crate::{
    operations::{self, Arguments, Gateway, OperationRequest, Principal, Reply},
    runtime::settings,
};

pub async fn serve(gateway: &Gateway, request: &Incoming) -> Reply {
    let refuse = |route: Route, error: ApiError| {
        Reply::refusal(route.operation, error.clone()).with_challenge(&error, &gateway.origin, "/v1")
    };
    match routes::resolve(&request.method, request.url.path()) {
        Ok((route, values)) => {
            answer(gateway, request, route, &values).await.unwrap_or_else(|error| refuse(route, error))
        }
        Err(error) => error.into(),
    }
}

async fn answer(gateway: &Gateway, request: &Incoming, route: Route, values: &[&str]) -> Result<Reply, ApiError> {
    let principal = identify(gateway, route.guard, request).await?;
    let mut input = InputText::default();
    let arguments = if route.has_query() {
        Ok(Arguments::Query(request.url.query_pairs().into_owned().collect()))
    } else {
        let input_at = match route.operation {
            Operation::Invoke | Operation::Quote => Some(InputPlace::CALL),
            Operation::StartBatch => Some(InputPlace::BATCH),
            _ => None,
        };
        match request.json(gateway, &principal, input_at).await {
            Ok(body) => {
                input = body.input;
                Ok(Arguments::Body(body.fields))
            }
            Err(error) => Err(error),
        }
    };
    let invoke_header = |name: &str| if route.operation.buys() { request.header(name) } else { None };
    let call = OperationRequest {
        route,
        principal,
        values: values.iter().map(|value| percent_decode_str(value).decode_utf8_lossy().into_owned()).collect(),
        arguments,
        channel: match invoke_header("toolbooth-channel").as_deref() {
            Some("cli") => Channel::Cli,
            Some("web") => Channel::Web,
            _ => Channel::Http,
        },
        traceparent: invoke_header("traceparent").and_then(|header| traceparent(&header)),
        idempotency_key: invoke_header("idempotency-key").map(|key| unquoted(&key).to_owned()),
        wait_s: invoke_header("prefer").and_then(|prefer| preferred_wait(&prefer)),
        answer_by: None,
    };
    operations::perform(gateway, call, input).await
}

async fn identify(gateway: &Gateway, guard: Guard, request: &Incoming) -> Result<Principal, ApiError> {
    let is_public = guard == Guard::Open && !settings::is_private(&gateway.env)?;
    // A cookie counts only when there is no header.
    let shown = match request.header("authorization") {
        None if is_public && cookies::shown_account(request).is_none() => Ok(Principal::Anonymous),
        None => cookies::identify(gateway, guard, request).await,
        Some(_) => auth::bearer(gateway, guard, request, "/v1").await,
    };
    match auth::limit_strangers(gateway, request, shown).await {
        Err(error) if is_public && error.code != Code::RateLimited => Ok(Principal::Anonymous),
        Ok(principal) if guard == Guard::Open && !is_public => gateway.check_live(&principal).await.map(|()| principal),
        other => other,
    }
}

/// The IETF draft for `Idempotency-Key` puts it in quotes.
fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(text)
}

/// RFC 7240: a preference that cannot be met is ignored, never refused.
fn preferred_wait(prefer: &str) -> Option<u32> {
    let mut preferences = prefer.split([',', ';']).filter_map(|preference| preference.split_once('='));
    let (_, seconds) = preferences.find(|(name, _)| name.trim().eq_ignore_ascii_case("wait"))?;
    unquoted(seconds.trim()).parse::<u64>().ok().map(|seconds| seconds.min(INVOKE_WAIT_S_MAX.into()) as u32)
}
