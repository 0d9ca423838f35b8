//! The authorization request, and where its answer goes.

use toolbooth_auth::Consent;
use toolbooth_wire::{
    account::{Budget, Scope},
    text::digest,
};
use url::Url;

use crate::{
    OauthError, Parameters,
    client::{Client, unregistered_redirect},
    resource,
};

const STATE_BYTES_MAX: usize = 4_000;
const CHALLENGE_CHARS: usize = 43;

/// A redirect URI that the client registered.
pub struct Return {
    pub url: Url,
    as_sent: String,
    state: Option<String>,
    issuer: String,
}

impl Return {
    pub fn read(client: &Client, query: &Parameters, origin: &str) -> Result<Self, OauthError> {
        let as_sent = client.redirect(query.get("redirect_uri")?)?;
        let state = query.get("state")?.map(String::from);
        if state.as_ref().is_some_and(|state| state.len() > STATE_BYTES_MAX) {
            let rule = format!("state is over the limit of {STATE_BYTES_MAX} bytes.");
            return Err(OauthError::new("invalid_request", rule));
        }
        let url = Url::parse(&as_sent).map_err(|_| unregistered_redirect())?;
        Ok(Self { url, as_sent, state, issuer: origin.to_owned() })
    }

    pub fn with(&self, answer: Result<&str, &OauthError>) -> String {
        let mut url = self.url.clone();
        let mut query = url.query_pairs_mut();
        match answer {
            Ok(code) => query.append_pair("code", code),
            Err(fault) => query.append_pair("error", fault.code).append_pair("error_description", &fault.description),
        };
        query.extend_pairs(self.state.iter().map(|state| ("state", state))).append_pair("iss", &self.issuer);
        query.finish().to_string()
    }

    /// What the client asks for, with no budget yet.
    pub fn asked(&self, client: &Client, query: &Parameters) -> Result<Consent, OauthError> {
        if query.require("response_type")? != "code" {
            return Err(OauthError::new("unsupported_response_type", "response_type must be code."));
        }
        let challenge = pkce_challenge(query)?;
        let scopes = scopes_asked(query)?;
        let client_id = query.require("client_id")?;
        let resource = match query.get("resource")? {
            Some(asked) => resource(&self.issuer, asked)?,
            None => format!("{}/mcp", self.issuer),
        };
        Ok(Consent {
            name: client.name.clone(),
            scopes,
            budget: Budget::default(),
            client: digest(client_id, 64),
            redirect_uri: self.as_sent.clone(),
            challenge: challenge.to_owned(),
            resource,
        })
    }
}

fn pkce_challenge(query: &Parameters) -> Result<&str, OauthError> {
    let challenge = query.require("code_challenge")?;
    let is_digest = challenge.len() == CHALLENGE_CHARS
        && challenge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if query.get("code_challenge_method")? != Some("S256") || !is_digest {
        return Err(OauthError::new("invalid_request", "PKCE with code_challenge_method S256 is required."));
    }
    Ok(challenge)
}

/// Hosts add scopes of their own, such as offline_access, which are left out. Naming none of ours asks for them all.
fn scopes_asked(query: &Parameters) -> Result<Vec<Scope>, OauthError> {
    const OFFERED: [(&str, Scope); 2] = [("invoke", Scope::Invoke), ("read", Scope::Read)];
    let named: Vec<&str> = query.get("scope")?.unwrap_or_default().split(' ').collect();
    let scopes: Vec<Scope> =
        OFFERED.into_iter().filter(|(name, _)| named.contains(name)).map(|(_, scope)| scope).collect();
    if !scopes.is_empty() {
        return Ok(scopes);
    }
    if named.contains(&"manage") {
        return Err(OauthError::new("invalid_scope", "manage is never granted to an app."));
    }
    Ok(OFFERED.map(|(_, scope)| scope).to_vec())
}
