//! An object that holds the OAuth token of one client, so that it is fetched once however many calls race for it.
//!
//! Like senders, keepers are of the accounts' class.

use std::cell::Cell;

use async_lock::Mutex;
use serde::{Deserialize, Serialize};
use toolbooth_terms::{
    request::HttpRequest,
    token::{Token, TokenFault, TokenRequest},
};
use toolbooth_wire::{ApiError, json, limits::TOKEN_REPLY_BYTES_MAX, time::SECOND_MS};
use worker::{Env, Request, State};

use crate::runtime::{hop, log_failure, now, outbound::HttpExchange, random, settings, within};

pub const FETCH_MS: i64 = 10 * SECOND_MS;
const STORED_AS: &str = "token";

#[derive(Serialize, Deserialize)]
pub struct Wanted<Request> {
    pub request: Request,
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
    pub async fn serve(&self, state: &State, env: &Env, request: &Request) -> Result<Fetched, ApiError> {
        let Wanted::<TokenRequest> { request, refused } = hop::read(request).await?;
        let fetches_before = self.fetches.get();
        let mut last = self.last.lock().await;
        if last.is_none() {
            *last = stored(state, env).await.map(Ok);
        }
        let waited_for_it = self.fetches.get() != fetches_before;
        match &*last {
            Some(Ok(token)) if token.is_usable(refused.as_deref(), now()) => return Ok(Ok(token.clone())),
            Some(fetched) if waited_for_it => return Ok(fetched.clone()),
            _ => {}
        }
        let fetched = within(FETCH_MS, fetch(&request, env)).await.unwrap_or(Err(TokenFault::Unavailable));
        let earlier = match last.take() {
            Some(Ok(token)) => Some(token),
            _ => stored(state, env).await,
        };
        let fetched = fetched.map(|token| earlier.into_iter().fold(token, Token::replacing));
        self.fetches.set(self.fetches.get().wrapping_add(1));
        *last = Some(fetched.clone());
        if let Ok(token) = &fetched
            && store(state, env, token).await.is_none()
        {
            log_failure("token_not_stored", "it will be fetched again after a restart");
        }
        Ok(fetched)
    }
}

async fn stored(state: &State, env: &Env) -> Option<Token> {
    let encrypted: String = state.storage().get(STORED_AS).await.ok()??;
    let text = settings::secrets(env).ok()?.decrypt(STORED_AS, &state.id().to_string(), &encrypted)?;
    serde_json::from_str(&text).ok()
}

async fn store(state: &State, env: &Env, token: &Token) -> Option<()> {
    let secrets = settings::secrets(env).ok()?;
    let encrypted = secrets.encrypt(STORED_AS, &state.id().to_string(), &json::text(token), random().ok()?)?;
    state.storage().put(STORED_AS, encrypted).await.ok()
}

async fn fetch(request: &TokenRequest, env: &Env) -> Fetched {
    let mut first_refusal = None;
    for attempt in request.attempts(&settings::user_agent(env)) {
        match ask(attempt).await {
            Err(refusal @ TokenFault::Refused(_)) => drop(first_refusal.get_or_insert(refusal)),
            other => return other,
        }
    }
    Err(first_refusal.unwrap_or(TokenFault::Unavailable))
}

/// A redirect is not followed, since the request holds the secret.
async fn ask(request: HttpRequest) -> Fetched {
    let asked_at = now();
    let sending = HttpExchange::send("POST", request.url.as_str(), &request.headers, request.body.map(Into::into));
    let mut exchange = sending.await.map_err(|_| TokenFault::Unavailable)?;
    let mut body = Vec::new();
    while body.len() <= TOKEN_REPLY_BYTES_MAX
        && let Some(piece) = exchange.read().await.map_err(|_| TokenFault::Unavailable)?
    {
        body.extend(piece);
    }
    Token::read(exchange.status(), &body, asked_at)
}
