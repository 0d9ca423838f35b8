//! Gathers the secrets, variables and token that a call is sent with.

use std::{cell::RefCell, collections::HashMap};

use toolbooth_account::effect::{Credential, ProviderCall};
use toolbooth_run::Unsent;
use toolbooth_terms::{
    keyring::Keyring,
    token::{Token, TokenFault, TokenRequest},
};
use toolbooth_wire::json;
use worker::Env;

use super::token_keeper::{self, Fetched, Wanted};
use crate::runtime::{
    hop::{self, DEADLINE_MS, Object},
    now, settings,
};

const TOKENS_CACHED_MAX: usize = 128;

thread_local! {
    /// Copies of the keepers' tokens, by the keeper's name, so that most calls make no hop.
    static TOKENS: RefCell<HashMap<String, Token>> = RefCell::default();
}

pub fn keyring(env: &Env, call: &ProviderCall) -> Option<Keyring> {
    let connector = &call.terms.connector;
    match &call.credential {
        Credential::None | Credential::Operator(_) => Keyring::of_operator(connector, |name| settings::text(env, name)),
        Credential::Own(sealed) => {
            let own = settings::secrets(env).ok()?.unseal(&call.account_id, &call.terms.provider, sealed.as_ref()?)?;
            Keyring::of_account(connector, &own)
        }
    }
}

/// Adds a token if the call takes one. One that the keyring has already is taken to have been refused.
pub async fn add_token(env: &Env, call: &ProviderCall, keyring: &mut Keyring) -> Result<(), Unsent> {
    let Some(request) = TokenRequest::of(&call.terms.connector, keyring) else { return Ok(()) };
    let secrets = settings::secrets(env).map_err(|_| Unsent::NoCredential)?;
    let name = secrets.signature("token keeper", &json::text(&request));
    let cached = TOKENS.with_borrow(|tokens| tokens.get(&name).cloned());
    let token = match cached {
        Some(token) if token.is_usable(keyring.token(), now()) => token,
        _ => from_keeper(env, name, &request, keyring.token()).await.map_err(Unsent::NoToken)?,
    };
    token.replaced.into_iter().chain([token.text]).for_each(|text| keyring.add_token(text));
    Ok(())
}

async fn from_keeper(env: &Env, name: String, request: &TokenRequest, refused: Option<&str>) -> Fetched {
    let wanted = Wanted { request, refused: refused.map(String::from) };
    let deadline_ms = DEADLINE_MS + token_keeper::FETCH_MS;
    let answer = hop::call::<Fetched>(env, Object::TokenKeeper(&name), &wanted, deadline_ms).await;
    let token = answer.unwrap_or(Err(TokenFault::Unavailable))?;
    TOKENS.with_borrow_mut(|tokens| {
        if tokens.len() >= TOKENS_CACHED_MAX {
            tokens.clear();
        }
        tokens.insert(name, token.clone());
    });
    Ok(token)
}
