//! The HTTP API: a thin adapter from routes to [`crate::operations`].

use percent_encoding::percent_decode_str;
use toolbooth_protocol::Arguments;
use toolbooth_wire::{
    ApiError, Code,
    json::{InputPlace, InputText},
    limits::INVOKE_WAIT_S_MAX,
    routes::{self, Guard, Operation, Route},
    run::Channel,
    trace::traceparent,
};

use super::encode;
use crate::{
    auth::{bearer, cookies, rates},
    body,
    gateway::Gateway,
    operations::{self, Call},
    principal::Principal,
    refusals,
    reply::Reply,
};

pub async fn serve(gateway: &Gateway) -> Reply {
    let refuse = |route: Route, error: ApiError| {
        refusals::count(gateway, &error);
        encode::refusal(route.operation, &error).with_challenge(&error, &gateway.origin, "/v1")
    };
    match routes::resolve(&gateway.request.method, gateway.request.url.path()) {
        Ok((route, values)) => answer(gateway, route, &values).await.unwrap_or_else(|error| refuse(route, error)),
        Err(error) => error.into(),
    }
}

async fn answer(gateway: &Gateway, route: Route, values: &[&str]) -> Result<Reply, ApiError> {
    let principal = identify(gateway, route.guard).await?;
    let mut input = InputText::default();
    let arguments = if route.has_query() {
        Arguments::Query(gateway.request.url.query_pairs().into_owned().collect())
    } else {
        let input_at = match route.operation {
            Operation::Invoke => Some(InputPlace::CALL),
            Operation::Quote => Some(InputPlace::QUOTE),
            Operation::StartBatch => Some(InputPlace::BATCH),
            _ => None,
        };
        match body::json(gateway, &principal, input_at).await {
            Ok(body) => {
                input = body.input;
                Arguments::Body(body.fields)
            }
            Err(fault) => Arguments::Unreadable(fault),
        }
    };
    let invoke_header = |name: &str| if route.operation.buys() { gateway.request.header(name) } else { None };
    let call = Call {
        operation: route.operation,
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
    encode::reply(&gateway.env, route.operation, operations::perform(gateway, call, input).await?)
}

async fn identify(gateway: &Gateway, guard: Guard) -> Result<Principal, ApiError> {
    let is_public = guard == Guard::Open && !bearer::is_private(&gateway.env)?;
    // A cookie counts only when there is no header.
    let shown = match gateway.request.header("authorization") {
        None if is_public && cookies::shown_account(gateway).is_none() => Ok(Principal::Anonymous),
        None => cookies::identify(gateway, guard).await,
        Some(_) => bearer::identify(gateway, guard, "/v1").await,
    };
    match rates::limit_strangers(gateway, shown).await {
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
