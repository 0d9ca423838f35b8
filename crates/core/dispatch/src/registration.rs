//! The gateway's registration at an authorization server. Everyone who connects there shares it.

use serde::{Deserialize, Serialize};
use toolbooth_platform::{Env, Network};

use toolbooth_terms::{
    authorizer::{registered_client, registration_request},
    connector::OAuth2,
    token::Client,
};
use toolbooth_wire::{Millis, limits::CONNECTING_MS};

use crate::token_endpoint;

#[derive(Serialize, Deserialize)]
pub struct WantedClient {
    pub oauth: OAuth2,
    pub network: Network,
    pub redirect_uri: String,
    pub scopes: Vec<String>,
    /// Some are not the catalog's. Anyone who may connect can make those up, so they get a registration apart.
    pub has_other_scopes: bool,
    /// The server may have forgotten the one that there is.
    pub is_doubted: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Registration {
    client: Client,
    scopes: Vec<String>,
    made_at: Millis,
    ends_at: Option<Millis>,
}

impl Registration {
    /// A grant keeps the client that it was given to, so a new one ends no connection.
    pub fn suits(&self, wanted: &WantedClient, now: Millis) -> bool {
        let is_live = self.ends_at.is_none_or(|end| now.plus(CONNECTING_MS) < end);
        let is_trusted = !wanted.is_doubted || now.since(self.made_at) < CONNECTING_MS;
        let has_scopes = wanted.scopes.iter().all(|scope| self.scopes.contains(scope));
        is_live && is_trusted && has_scopes
    }

    pub fn into_client(self) -> Client {
        self.client
    }
}

pub async fn register(env: &Env, wanted: &WantedClient) -> Option<Registration> {
    let scopes = wanted.scopes.clone();
    let request = registration_request(&wanted.oauth, &wanted.redirect_uri, &scopes)?;
    let (status, body) = token_endpoint::fetch(env, request, wanted.network).await?;
    if !(200..300).contains(&status) {
        env.log_failure(
            "registration_refused",
            format!("{} answered HTTP {status}", wanted.oauth.registration_url.as_ref()?),
        );
        return None;
    }
    let (client, ends_at) = registered_client(&body)?;
    Some(Registration { client, scopes, made_at: env.now(), ends_at })
}
