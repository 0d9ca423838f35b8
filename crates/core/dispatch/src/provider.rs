//! Carries out one request to a provider, and reports how it went.

use std::cell::Cell;

use toolbooth_platform::{Env, fair::Party, settings};
use toolbooth_protocol::{CallInput, ProviderCall};
use toolbooth_run::{Report, Step, Unsent};
use toolbooth_terms::{keyring::Keyring, request::Redirects, token::TokenFault};
use toolbooth_wire::Millis;

use crate::{
    credentials, network,
    parts::Destination,
    receive::{Receiver, Wait},
    request,
    send::{Arrival, send_and_follow, storage_failed},
    stalls,
    tidying::Tidying,
    upstream::{self, Upstream},
    x402,
};

/// Storage is to blame only after this long, or half the call's time. A provider that leaves it less was too slow.
const STALL_MS: i64 = 5_000;

pub async fn perform(env: &Env, call: &ProviderCall, tidying: &Tidying) -> Report {
    if env.now() >= call.deadline {
        return Report::NotSent(Unsent::Late);
    }
    let wait = Cell::new(Wait::Input);
    let time_ms = call.deadline.since(env.now());
    match env.within(time_ms, attempt(env, call, tidying, &wait)).await {
        // Its time ran out while it waited for memory.
        Some(Err(Report::NotStored)) if env.now() >= call.deadline => {}
        Some(Ok(report) | Err(report)) => return report,
        None => {}
    }
    let has_stalled =
        |since: Millis| env.now().since(since) >= STALL_MS.min(time_ms / 2) && stalls::seen_since(env, since);
    match wait.get() {
        Wait::Token => Report::NotSent(Unsent::NoToken(TokenFault::Unavailable)),
        Wait::Input => Report::NotSent(Unsent::Late),
        Wait::Storage(since) if has_stalled(since) => Report::Stalled,
        Wait::Provider | Wait::Storage(_) => Report::Deadline,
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
    let (mut arrival, mut upstream) = ask(env, call, &mut keyring, tidying, wait).await?;
    // The provider did no work for a token that it refused, so the request can go once more with a new one.
    // A connection's token is renewed by its account.
    let fetches_tokens = keyring.token().is_some() && call.terms.connector.connection().is_none();
    if arrival.exchange.status == 401 && !arrival.was_redirected && fetches_tokens {
        drop(arrival);
        (arrival, upstream) = ask(env, call, &mut keyring, tidying, wait).await?;
    }
    let connector = &call.terms.connector;
    if connector.x402.is_some() && arrival.exchange.status == 402 && !arrival.is_secondhand {
        return Ok(x402::offered(env, call, arrival.exchange).await);
    }
    let party = Party::of(&call.account_id);
    let to = call.output_blob.as_deref().map(|key| Destination { env, party, key, deadline: call.deadline, tidying });
    let mut report = Receiver::new(env, call, arrival, upstream, &keyring, to, wait).receive().await?;
    if let Report::Replied(reply, _) = &mut report {
        reply.lacked_contact = connector.needs_contact && settings::contact(env).is_none();
    }
    Ok(report)
}

/// Sends the request, and returns once the reply's headers have come.
async fn ask<'a>(
    env: &'a Env,
    call: &ProviderCall,
    keyring: &mut Keyring,
    tidying: &'a Tidying,
    wait: &Cell<Wait>,
) -> Result<(Arrival, Option<Upstream<'a>>), Report> {
    wait.set(Wait::Token);
    credentials::add_token(env, call, keyring).await.map_err(Report::NotSent)?;
    wait.set(Wait::Input);
    let build = |input: &str| request::build(call, input, keyring, &settings::user_agent(env));
    let request = match &call.input {
        CallInput::Here(text) => build(text),
        CallInput::Blob(key) => {
            let bytes = env.read_blob(key).await.map_err(storage_failed(env, Report::NotSent(Unsent::Storage)))?;
            build(&String::from_utf8_lossy(&bytes))
        }
    };
    let mut request = request.ok_or(Report::NotSent(Unsent::BadRequest))?;
    x402::add_payment(env, call, &mut request)?;
    wait.set(Wait::Provider);
    let connector = &call.terms.connector;
    let network = network::of_request(env, call, request.url.as_str()).ok_or(Report::Unreachable)?;
    if let Some(mcp) = &connector.request.mcp {
        let (exchange, upstream) = upstream::call(env, mcp, request, network, tidying).await?;
        return Ok((exchange.into(), Some(upstream)));
    }
    let secrets = keyring.hidden(connector);
    let redirects = Redirects::new(connector, &secrets, &request);
    Ok((send_and_follow(env, request, redirects, network).await?, None))
}
