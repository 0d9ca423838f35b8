//! An object that holds the OAuth token of one client, so that it is fetched once however many calls race for it. For a server
//! at which the gateway registers itself, one holds that registration instead.

use std::cell::Cell;

use futures::lock::Mutex;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use toolbooth_platform::{Env, Network, Request, Response, runtime::ObjectState, settings};
use toolbooth_protocol::{DEADLINE_MS, Object, transport};
use toolbooth_terms::token::{Client, Token, TokenFault, TokenRequest};
use toolbooth_wire::{Millis, SECOND_MS, json, limits::CONNECTING_MS};

use crate::{
    registration::{self, Registration, WantedClient},
    token_endpoint,
};

pub const FETCH_MS: i64 = 10 * SECOND_MS;
/// Within the time for one flow, since anyone who may connect can cause one.
const REGISTRATIONS_MAX: usize = 5;
const PURPOSE: &str = "token";

#[derive(Serialize, Deserialize)]
pub enum ToKeeper<T = TokenRequest> {
    Token(Wanted<T>),
    Client(Box<WantedClient>),
}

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
    /// When it has lately tried to register.
    registered_at: Mutex<Vec<Millis>>,
}

impl TokenKeeper {
    pub async fn serve(&self, state: &dyn ObjectState, env: &Env, request: &dyn Request) -> Response {
        match transport::receive(env, request).await {
            Ok(ToKeeper::Token(wanted)) => transport::answer(&Ok(self.token(state, env, wanted).await)),
            Ok(ToKeeper::Client(wanted)) => transport::answer(&Ok(self.client(state, env, &wanted).await)),
            Err(refusal) => transport::answer(&Err::<(), _>(refusal)),
        }
    }

    async fn client(&self, state: &dyn ObjectState, env: &Env, wanted: &WantedClient) -> Option<Client> {
        let mut registered_at = self.registered_at.lock().await;
        registered_at.retain(|at| env.now().since(*at) < CONNECTING_MS);
        let known = stored::<Registration>(state, env);
        if registered_at.len() >= REGISTRATIONS_MAX
            || known.as_ref().is_some_and(|known| known.suits(wanted, env.now()))
        {
            return known.map(Registration::into_client);
        }
        registered_at.push(env.now());
        let Some(new) = registration::register(env, wanted).await else { return known.map(Registration::into_client) };
        store(state, env, &new)?;
        Some(new.into_client())
    }

    async fn token(&self, state: &dyn ObjectState, env: &Env, wanted: Wanted<TokenRequest>) -> Fetched {
        let Wanted { request, network, refused } = wanted;
        let fetches_before = self.fetches.get();
        let mut last = self.last.lock().await;
        if last.is_none() {
            *last = stored(state, env).map(Ok);
        }
        let waited_for_it = self.fetches.get() != fetches_before;
        match &*last {
            Some(Ok(token)) if token.is_usable(refused.as_deref(), env.now()) => return Ok(token.clone()),
            Some(fetched) if waited_for_it => return fetched.clone(),
            _ => {}
        }
        let fetched = env
            .within(FETCH_MS, token_endpoint::ask(env, request.attempts(), network, Token::read))
            .await
            .unwrap_or(Err(TokenFault::Unavailable));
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
        fetched
    }
}

/// The client that the gateway has registered at a server. It registers if it has none that will do.
pub async fn registered_client(env: &Env, wanted: WantedClient) -> Option<Client> {
    let server = json::text(&(
        &wanted.oauth.issuer,
        &wanted.oauth.registration_url,
        &wanted.redirect_uri,
        wanted.has_other_scopes,
    ));
    let name = settings::secrets(env).ok()?.signature("client keeper", &server);
    let message: ToKeeper = ToKeeper::Client(Box::new(wanted));
    transport::call(env, Object::TokenKeeper(&name), &message, DEADLINE_MS).await.ok()?
}

fn stored<T: DeserializeOwned>(state: &dyn ObjectState, env: &Env) -> Option<T> {
    let encrypted = state.kept()?;
    let text = settings::secrets(env).ok()?.decrypt(PURPOSE, &state.id(), &encrypted)?;
    serde_json::from_str(&text).ok()
}

fn store(state: &dyn ObjectState, env: &Env, value: &impl Serialize) -> Option<()> {
    let secrets = settings::secrets(env).ok()?;
    let encrypted = secrets.encrypt(PURPOSE, &state.id(), &json::text(value), env.random().ok()?)?;
    state.keep(&encrypted).ok()
}
