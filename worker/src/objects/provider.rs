//! Carries out one request to a provider, and reports how it went.

use std::cell::Cell;

use toolbooth_account::effect::{CallInput, Credential, ProviderCall};
use toolbooth_run::{Body, Report, Unsent};
use toolbooth_terms::{
    reply::{Intake, Oversize, RpcAnswer},
    request::is_header_text,
};
use worker::Env;

use super::{parts::Destination, send::send, spool::Spool, tidying::Tidying, upstream};
use crate::runtime::{blobs::Blobs, log_failure, now, outbound::HttpExchange, settings, within};

/// Conditions on an error reply see this much of it.
const ERROR_BYTES_READ_MAX: usize = 1024 * 1024;

pub async fn perform(env: &Env, call: &ProviderCall, tidying: &Tidying) -> Report {
    if now() >= call.deadline {
        return Report::NotSent(Unsent::Late);
    }
    let is_storing = Cell::new(false);
    match within(call.deadline.since(now()), attempt(env, call, tidying, &is_storing)).await {
        Some(Ok(report) | Err(report)) => report,
        // The provider has answered, and the delay is ours.
        None if is_storing.get() => Report::Stalled,
        None => Report::Deadline,
    }
}

fn secret(env: &Env, call: &ProviderCall) -> Result<Option<String>, Report> {
    let secret = match &call.credential {
        Credential::None => return Ok(None),
        Credential::Operator(name) => settings::text(env, name),
        Credential::Own(sealed) => sealed
            .as_ref()
            .and_then(|sealed| settings::secrets(env).ok()?.unseal(&call.account_id, &call.terms.provider, sealed)),
    };
    match secret {
        Some(secret) if is_header_text(&secret) => Ok(Some(secret)),
        _ => Err(Report::NotSent(Unsent::NoCredential)),
    }
}

fn storage_failed(report: Report) -> impl FnOnce(worker::Error) -> Report {
    |error| {
        log_failure("payload_storage_failed", error);
        report
    }
}

async fn attempt(env: &Env, call: &ProviderCall, tidying: &Tidying, is_storing: &Cell<bool>) -> Result<Report, Report> {
    let blobs = Blobs::of(env);
    let secret = secret(env, call)?;
    let build = |input: &str| call.request(input, secret.as_deref(), &settings::user_agent(env));
    let request = match &call.input {
        CallInput::Here(text) => build(text),
        CallInput::Blob(key) => {
            let bytes = blobs.read(key).await.map_err(storage_failed(Report::NotSent(Unsent::Storage)))?;
            build(&String::from_utf8_lossy(&bytes.to_vec()))
        }
    };
    let request = request.ok_or(Report::NotSent(Unsent::BadRequest))?;
    let to =
        call.output_blob.as_deref().map(|key| Destination { blobs: &blobs, key, deadline: call.deadline, tidying });
    match &call.terms.connector.request.mcp {
        None => receive(call, to, secret.as_deref(), send(request).await?, is_storing).await,
        Some(mcp) => {
            let (exchange, _session) = upstream::call(mcp, request, tidying).await?;
            receive(call, to, secret.as_deref(), exchange, is_storing).await
        }
    }
}

async fn receive(
    call: &ProviderCall,
    to: Option<Destination<'_>>,
    secret: Option<&str>,
    mut exchange: HttpExchange,
    is_storing: &Cell<bool>,
) -> Result<Report, Report> {
    let is_2xx = (200..300).contains(&exchange.status());
    let is_rpc = is_2xx && call.terms.connector.request.mcp.is_some();
    let mut rpc = if is_rpc { Some(RpcAnswer::new(exchange.header("content-type").as_deref())) } else { None };
    let header = |name: &str| {
        if name == "content-type" && is_rpc { Some("application/json".to_owned()) } else { exchange.header(name) }
    };
    let mut intake = Intake::new(&call.terms, secret, exchange.status(), header);
    let mut spool = match to {
        Some(to) if is_2xx => Some(Spool::new(to, &call.account_id)),
        _ => None,
    };
    let oversize = |Oversize(limit)| Report::Oversize(limit);
    let mut bytes_read = 0usize;
    while (is_2xx || bytes_read < ERROR_BYTES_READ_MAX) && !rpc.as_ref().is_some_and(RpcAnswer::is_complete) {
        let read = match &mut spool {
            Some(spool) => spool.wait_for(exchange.read()).await.map_err(storage_failed(Report::NotStored))?,
            None => exchange.read().await,
        };
        let piece = match read {
            Ok(Some(piece)) => rpc.as_mut().map(|rpc| rpc.push(&piece)).unwrap_or(piece),
            Ok(None) if is_rpc => return Err(Report::Interrupted),
            Err(_) if is_2xx => return Err(Report::Interrupted),
            Ok(None) | Err(_) => break,
        };
        bytes_read = bytes_read.saturating_add(piece.len());
        let clean = intake.push(&piece).map_err(oversize)?;
        if intake.is_finished() {
            break;
        }
        if let Some(spool) = &mut spool {
            is_storing.set(true);
            spool.write(&clean).await.map_err(storage_failed(Report::NotStored))?;
            is_storing.set(false);
        }
    }
    let is_binary = intake.is_binary();
    let (reply, last) = intake.finish().map_err(oversize)?;
    let Some(mut spool) = spool else { return Ok(Report::Replied(Box::new(reply), Body::Dropped)) };
    is_storing.set(true);
    spool.write(&last).await.map_err(storage_failed(Report::NotStored))?;
    let body = spool.finish(is_binary).await.map_err(storage_failed(Report::NotStored))?;
    Ok(Report::Replied(Box::new(reply), body))
}
