//! Sends one request to a provider, following the redirects that its terms allow.

use std::ops::Range;

use toolbooth_platform::{Body, Env, Exchange, Fault, Network, Outgoing, runtime::Unanswered};
use toolbooth_run::{Report, Unsent};
use toolbooth_terms::request::{HttpRequest, Insert, Redirects};
use toolbooth_wire::{Millis, json};

const REFUSAL_MS_MAX: i64 = 1_000;

/// A reply whose headers have come.
pub struct Arrival {
    pub exchange: Exchange,
    pub was_redirected: bool,
    pub is_secondhand: bool,
    /// Stands in for a `Location` that the reply does not have.
    pub created: Option<String>,
}

impl From<Exchange> for Arrival {
    fn from(exchange: Exchange) -> Self {
        Self { exchange, was_redirected: false, is_secondhand: false, created: None }
    }
}

pub fn storage_failed(env: &Env, report: Report) -> impl FnOnce(Fault) -> Report {
    move |fault| {
        env.log_failure("payload_storage_failed", fault);
        report
    }
}

/// For a request with no stored file in it.
pub async fn send(env: &Env, mut request: HttpRequest, network: Network) -> Result<Exchange, Report> {
    let body = request.body.take().map(Body::Bytes);
    send_with(env, &request, body, network).await
}

async fn send_with(env: &Env, request: &HttpRequest, body: Option<Body>, network: Network) -> Result<Exchange, Report> {
    let url = request.url.as_str();
    let sent_at = env.now();
    let outgoing = Outgoing::new(&json::name(&request.method), url, &request.headers, body);
    match env.send(outgoing.on(network)).await {
        Ok(exchange) => Ok(exchange),
        Err(Unanswered::RefusedOrClosed) if may_have_arrived(env, url, network, sent_at).await => Err(Report::Dropped),
        Err(_) => Err(Report::Unreachable),
    }
}

/// A refusal comes at once, and comes again.
async fn may_have_arrived(env: &Env, url: &str, network: Network, sent_at: Millis) -> bool {
    env.now().since(sent_at) >= REFUSAL_MS_MAX
        || env.within(REFUSAL_MS_MAX, env.is_listening(url, network)).await == Some(true)
}

/// Every file is opened first, so that one which is missing fails the call before anything is sent.
async fn with_files(env: &Env, bytes: Vec<u8>, inserts: &[Insert]) -> Result<Body, Report> {
    if inserts.is_empty() {
        return Ok(Body::Bytes(bytes));
    }
    let own_part = |range: Range<usize>| env.outside_wasm(bytes.get(range).unwrap_or_default());
    let mut parts = Vec::new();
    let mut length = bytes.len() as u64;
    let mut from = 0;
    for Insert { at, blob, bytes: file_bytes } in inserts {
        let file = env.open_blob(blob, None).await.map_err(storage_failed(env, Report::NotSent(Unsent::Storage)))?;
        parts.extend([own_part(from..*at), Body::Stream(file.body)]);
        length = length.saturating_add(*file_bytes);
        from = *at;
    }
    parts.push(own_part(from..bytes.len()));
    Ok(Body::Joined(parts, length))
}

/// A redirect that may not be followed is returned as the reply, and so is an error. `own_network` is for
/// the provider's own origin.
pub async fn send_and_follow(
    env: &Env,
    mut request: HttpRequest,
    mut redirects: Redirects<'_>,
    own_network: Network,
) -> Result<Arrival, Report> {
    loop {
        let was_redirected = redirects.has_followed_any();
        let is_secondhand = redirects.is_secondhand();
        let created = redirects.created().map(ToString::to_string);
        let body = if redirects.may_resend() { request.body.clone() } else { request.body.take() };
        let body = match body {
            Some(bytes) => Some(with_files(env, bytes, &request.inserts).await?),
            None => None,
        };
        let network = if redirects.has_left_origin() { Network::Public } else { own_network };
        let exchange = match send_with(env, &request, body, network).await {
            Err(_) if is_secondhand => return Err(Report::Interrupted),
            other => other?,
        };
        match exchange.header("location").and_then(|location| redirects.next(request, exchange.status, &location)) {
            Some(next) => request = next,
            None => return Ok(Arrival { exchange, was_redirected, is_secondhand, created }),
        }
    }
}
