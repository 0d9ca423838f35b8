//! Gathers the secrets, variables and token that a call is sent with.

use std::{cell::RefCell, collections::HashMap};

use toolbooth_auth::secrets::Sealable;
use toolbooth_platform::{Env, Network, settings};
use toolbooth_protocol::{Credential, DEADLINE_MS, Object, ProviderCall, transport};
use toolbooth_run::Unsent;
use toolbooth_terms::{
    grant::{Grant, server_of},
    keyring::Keyring,
    token::{Token, TokenFault, TokenRequest},
};
use toolbooth_wire::json;

use crate::{
    network,
    token_keeper::{self, Fetched, ToKeeper, Wanted},
};

const TOKENS_CACHED_MAX: usize = 128;

/// The isolate's copies of the keepers' tokens, by the keeper's name, so that most calls ask no keeper.
#[derive(Default)]
struct Tokens(RefCell<HashMap<String, Token>>);

pub fn keyring(env: &Env, call: &ProviderCall) -> Option<Keyring> {
    let connector = &call.terms.connector;
    match &call.credential {
        Credential::None | Credential::Operator(_) => Keyring::of_operator(connector, |name| env.setting(name)),
        Credential::Own(sealed) => {
            let own = settings::secrets(env).ok()?.unseal(&call.account_id, &call.terms.provider, sealed.as_ref()?)?;
            Keyring::of_account(connector, &own)
        }
        Credential::Grant(sealed) => {
            let owner = (call.account_id.as_str(), call.terms.provider.as_str());
            let grant: Grant = settings::secrets(env).ok()?.unseal_record(Sealable::Grant, owner, sealed)?;
            let keyring = Keyring::of_connection(connector, grant.tokens(), |name| env.setting(name))?;
            (server_of(&keyring.address(&connector.connection()?.token_url)) == grant.server).then_some(keyring)
        }
    }
}

/// Adds a token if the call takes one. One that the keyring has already is taken to have been refused.
pub async fn add_token(env: &Env, call: &ProviderCall, keyring: &mut Keyring) -> Result<(), Unsent> {
    let Some(request) = TokenRequest::of(&call.terms.connector, keyring) else { return Ok(()) };
    let secrets = settings::secrets(env).map_err(|_| Unsent::NoCredential)?;
    let network = network::of_token_request(env, call, &request).ok_or(Unsent::NoToken(TokenFault::Unavailable))?;
    // A token from the private network is kept apart from those that anyone may ask for.
    let purpose = if network == Network::Private { "private token keeper" } else { "token keeper" };
    let name = secrets.signature(purpose, &json::text(&request));
    let cached = env.local::<Tokens>().0.borrow().get(&name).cloned();
    let token = match cached {
        Some(token) if token.is_usable(keyring.token(), env.now()) => token,
        _ => {
            let wanted = Wanted { request: &request, network, refused: keyring.token().map(String::from) };
            from_keeper(env, name, wanted).await.map_err(Unsent::NoToken)?
        }
    };
    token.replaced.into_iter().chain([token.text]).for_each(|text| keyring.add_token(text));
    Ok(())
}

async fn from_keeper(env: &Env, name: String, wanted: Wanted<&TokenRequest>) -> Fetched {
    let deadline_ms = DEADLINE_MS + token_keeper::FETCH_MS;
    let answer =
        transport::call::<Fetched>(env, Object::TokenKeeper(&name), &ToKeeper::Token(wanted), deadline_ms).await;
    let token = answer.unwrap_or(Err(TokenFault::Unavailable))?;
    let copies = env.local::<Tokens>();
    let mut tokens = copies.0.borrow_mut();
    if tokens.len() >= TOKENS_CACHED_MAX {
        tokens.clear();
    }
    tokens.insert(name, token.clone());

    Ok(token)
}
