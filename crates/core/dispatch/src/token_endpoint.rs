//! Requests to an authorization server. A redirect is never followed, since they hold secrets.

use toolbooth_platform::{Body, Env, Network, Outgoing, settings};
use toolbooth_terms::{request::HttpRequest, token::TokenFault};
use toolbooth_wire::{Millis, json, limits::TOKEN_REPLY_BYTES_MAX};

/// The status and the body. `None` if no whole answer came in time.
pub async fn fetch(env: &Env, mut request: HttpRequest, network: Network) -> Option<(u16, Vec<u8>)> {
    request.headers.push(("user-agent".to_owned(), settings::user_agent(env)));
    let body = request.body.map(Body::Bytes);
    let outgoing = Outgoing::new(&json::name(&request.method), request.url.as_str(), &request.headers, body);
    env.fetch_small(outgoing.on(network), TOKEN_REPLY_BYTES_MAX).await
}

/// Tries each way of showing the client in turn. A code or a refresh token that has been judged is not shown again.
pub async fn ask<T>(
    env: &Env,
    requests: Vec<HttpRequest>,
    network: Network,
    read: impl Fn(u16, &[u8], Millis) -> Result<T, TokenFault>,
) -> Result<T, TokenFault> {
    let mut first_refusal = None;
    for request in requests {
        let asked_at = env.now();
        let (status, body) = fetch(env, request, network).await.ok_or(TokenFault::Unavailable)?;
        match read(status, &body, asked_at) {
            Err(refusal @ TokenFault::Refused(_)) if !refusal.is_dead_grant() => {
                first_refusal.get_or_insert(refusal);
            }
            other => return other,
        }
    }
    Err(first_refusal.unwrap_or(TokenFault::Unavailable))
}
