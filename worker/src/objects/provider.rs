//! Carries out one request to a provider, and reports how it went.

use std::cell::Cell;

use toolbooth_account::effect::{CallInput, ProviderCall};
use toolbooth_run::{Report, Step, Unsent};
use toolbooth_terms::{keyring::Keyring, request::Redirects, token::TokenFault};
use toolbooth_wire::Millis;
use worker::Env;

use super::{
    credentials,
    receive::Receiver,
    send::{Arrival, send_and_follow},
    upstream::{self, Session},
    x402,
};
use crate::runtime::{blobs::Blobs, log_failure, now, parts::Destination, settings, stalls, tidying::Tidying, within};

/// Storage is to blame only after this long, or half the call's time. A provider that leaves it less was too slow.
const STALL_MS: i64 = 5_000;

/// What a call is waiting for, which decides what it means if its time runs out.
#[derive(Clone, Copy)]
pub enum Wait {
    Token,
    Input,
    Provider,
    /// With the time at which it began.
    Storage(Millis),
}

pub async fn perform(env: &Env, call: &ProviderCall, tidying: &Tidying) -> Report {
    if now() >= call.deadline {
        return Report::NotSent(Unsent::Late);
    }
    let wait = Cell::new(Wait::Input);
    let time_ms = call.deadline.since(now());
    match within(time_ms, attempt(env, call, tidying, &wait)).await {
        // Its time ran out while it waited for memory.
        Some(Err(Report::NotStored)) if now() >= call.deadline => {}
        Some(Ok(report) | Err(report)) => return report,
        None => {}
    }
    let has_stalled = |since: Millis| now().since(since) >= STALL_MS.min(time_ms / 2) && stalls::seen_since(since);
    match wait.get() {
        Wait::Token => Report::NotSent(Unsent::NoToken(TokenFault::Unavailable)),
        Wait::Input => Report::NotSent(Unsent::Late),
        Wait::Storage(since) if has_stalled(since) => Report::Stalled,
        Wait::Provider | Wait::Storage(_) => Report::Deadline,
    }
}

pub fn storage_failed(report: Report) -> impl FnOnce(worker::Error) -> Report {
    |error| {
        log_failure("payload_storage_failed", error);
        report
    }
}

async fn attempt(env: &Env, call: &ProviderCall, tidying: &Tidying, wait: &Cell<Wait>) -> Result<Report, Report> {
    if call.step == Step::Reconcile {
        return Ok(x402::reconcile(env, call).await);
    }
    if call.files.is_none() {
        return Err(Report::NotSent(Unsent::FileGone));
    }
    let mut keyring = credentials::keyring(env, call).ok_or(Report::NotSent(Unsent::NoCredential))?;
    let (mut arrival, mut session) = ask(env, call, &mut keyring, tidying, wait).await?;
    // The provider did no work for a token that it refused, so the request can go once more with a new one.
    if arrival.exchange.status() == 401 && !arrival.was_redirected && keyring.token().is_some() {
        drop(arrival);
        (arrival, session) = ask(env, call, &mut keyring, tidying, wait).await?;
    }
    let connector = &call.terms.connector;
    if connector.x402.is_some() && arrival.exchange.status() == 402 && !arrival.is_secondhand {
        return Ok(x402::offered(env, call, arrival.exchange).await);
    }
    let blobs = Blobs::of(env);
    let to =
        call.output_blob.as_deref().map(|key| Destination { blobs: &blobs, key, deadline: call.deadline, tidying });
    let mut report = Receiver::new(call, arrival, session, &keyring, to, wait).receive().await?;
    if let Report::Replied(reply, _) = &mut report {
        reply.lacked_contact = connector.needs_contact && settings::contact(env).is_none();
    }
    Ok(report)
}

/// Sends the request, and returns once the reply's headers have come.
async fn ask<'a>(
    env: &Env,
    call: &ProviderCall,
    keyring: &mut Keyring,
    tidying: &'a Tidying,
    wait: &Cell<Wait>,
) -> Result<(Arrival, Option<Session<'a>>), Report> {
    wait.set(Wait::Token);
    credentials::add_token(env, call, keyring).await.map_err(Report::NotSent)?;
    wait.set(Wait::Input);
    let build = |input: &str| call.request(input, keyring, &settings::user_agent(env));
    let request = match &call.input {
        CallInput::Here(text) => build(text),
        CallInput::Blob(key) => {
            let bytes = Blobs::of(env).read(key).await.map_err(storage_failed(Report::NotSent(Unsent::Storage)))?;
            build(&String::from_utf8_lossy(&bytes.to_vec()))
        }
    };
    let mut request = request.ok_or(Report::NotSent(Unsent::BadRequest))?;
    x402::add_payment(env, call, &mut request)?;
    wait.set(Wait::Provider);
    let connector = &call.terms.connector;
    if let Some(mcp) = &connector.request.mcp {
        let (exchange, session) = upstream::call(mcp, request, tidying).await?;
        return Ok((exchange.into(), Some(session)));
    }
    let secrets = keyring.hidden(connector);
    let redirects = Redirects::new(connector, &secrets, &request);
    Ok((send_and_follow(request, redirects, &Blobs::of(env)).await?, None))
}
