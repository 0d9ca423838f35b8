//! An object that holds the OAuth token of one client, so that it is fetched once however many calls race for it.

use std::cell::Cell;

use futures::lock::Mutex;
use serde::{Deserialize, Serialize};
use toolbooth_platform::{Body, Env, Network, Outgoing, Request, runtime::ObjectState, settings};
use toolbooth_protocol::transport;
use toolbooth_terms::{
    request::HttpRequest,
    token::{Token, TokenFault, TokenRequest},
};
use toolbooth_wire::{ApiError, SECOND_MS, json, limits::TOKEN_REPLY_BYTES_MAX};

pub const FETCH_MS: i64 = 10 * SECOND_MS;
const PURPOSE: &str = "token";

#[derive(Serialize, Deserialize)]
pub struct Wanted<T> {
    pub request: T,
    pub network: Network,
    /// A token that the API has just answered with 401.
    pub refused: Option<String>,
}

pub type Fetched = Result<Token, TokenFault>;

#[derive(Default)]
pub struct TokenKeeper {
    last: Mutex<Option<Fetched>>,
    fetches: Cell<u64>,
}

impl TokenKeeper {
    pub async fn serve(&self, state: &dyn ObjectState, env: &Env, request: &dyn Request) -> Result<Fetched, ApiError> {
        let Wanted::<TokenRequest> { request, network, refused } = transport::receive(env, request).await?;
        let fetches_before = self.fetches.get();
        let mut last = self.last.lock().await;
        if last.is_none() {
            *last = stored(state, env).map(Ok);
        }
        let waited_for_it = self.fetches.get() != fetches_before;
        match &*last {
            Some(Ok(token)) if token.is_usable(refused.as_deref(), env.now()) => return Ok(Ok(token.clone())),
            Some(fetched) if waited_for_it => return Ok(fetched.clone()),
            _ => {}
        }
        let fetched = env.within(FETCH_MS, fetch(&request, network, env)).await.unwrap_or(Err(TokenFault::Unavailable));
        let earlier = match last.take() {
            Some(Ok(token)) => Some(token),
            _ => stored(state, env),
        };
        let fetched = fetched.map(|token| earlier.into_iter().fold(token, Token::replacing));
        self.fetches.set(self.fetches.get().wrapping_add(1));
        *last = Some(fetched.clone());
        if let Ok(token) = &fetched
            && store(state, env, token).is_none()
        {
            env.log_failure("token_not_stored", "it will be fetched again after a restart");
        }
        Ok(fetched)
    }
}

fn stored(state: &dyn ObjectState, env: &Env) -> Option<Token> {
    let encrypted = state.kept()?;
    let text = settings::secrets(env).ok()?.decrypt(PURPOSE, &state.id(), &encrypted)?;
    serde_json::from_str(&text).ok()
}

fn store(state: &dyn ObjectState, env: &Env, token: &Token) -> Option<()> {
    let secrets = settings::secrets(env).ok()?;
    let encrypted = secrets.encrypt(PURPOSE, &state.id(), &json::text(token), env.random().ok()?)?;
    state.keep(&encrypted).ok()
}

async fn fetch(request: &TokenRequest, network: Network, env: &Env) -> Fetched {
    let mut first_refusal = None;
    for attempt in request.attempts(&settings::user_agent(env)) {
        match ask(env, attempt, network).await {
            Err(refusal @ TokenFault::Refused(_)) => drop(first_refusal.get_or_insert(refusal)),
            other => return other,
        }
    }
    Err(first_refusal.unwrap_or(TokenFault::Unavailable))
}

/// A redirect is not followed, since the request holds the secret.
async fn ask(env: &Env, request: HttpRequest, network: Network) -> Fetched {
    let asked_at = env.now();
    let outgoing = Outgoing::new("POST", request.url.as_str(), &request.headers, request.body.map(Body::Bytes));
    let mut exchange = env.send(outgoing.on(network)).await.map_err(|_| TokenFault::Unavailable)?;
    let body = exchange.body.read_up_to(TOKEN_REPLY_BYTES_MAX).await.unwrap_or_default();
    Token::read(exchange.status, &body, asked_at)
}
