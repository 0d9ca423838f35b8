//! The authorization request, and where its answer goes.

use toolbooth_auth::Consent;
use toolbooth_wire::{
    account::{Budget, Scope},
    text::digest,
};
use url::Url;

use crate::{OauthError, Parameters, client::Client, resource};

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
        let (as_sent, state) = (client.redirect(query.get("redirect_uri")?)?, query.get("state")?.map(String::from));
        let url =
            Url::parse(&as_sent).ok().filter(|_| state.as_ref().is_none_or(|state| state.len() <= STATE_BYTES_MAX));
        let url = url.ok_or_else(|| {
            OauthError::new("invalid_request", format!("state is over the limit of {STATE_BYTES_MAX} bytes."))
        })?;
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
        let challenge = query.require("code_challenge")?;
        let is_digest = challenge.len() == CHALLENGE_CHARS
            && challenge.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if query.get("code_challenge_method")? != Some("S256") || !is_digest {
            return Err(OauthError::new("invalid_request", "PKCE with code_challenge_method S256 is required."));
        }
        // Hosts add scopes of their own, such as offline_access. Those are left out of what is granted.
        let named: Vec<&str> = query.get("scope")?.unwrap_or_default().split(' ').collect();
        let offered = [("invoke", Scope::Invoke), ("read", Scope::Read)];
        let names_any = offered.iter().any(|(name, _)| named.contains(name));
        if !names_any && named.contains(&"manage") {
            return Err(OauthError::new("invalid_scope", "manage is never granted to an app."));
        }
        Ok(Consent {
            name: client.name.clone(),
            scopes: offered
                .into_iter()
                .filter(|(name, _)| !names_any || named.contains(name))
                .map(|(_, scope)| scope)
                .collect(),
            budget: Budget::default(),
            client: digest(query.require("client_id")?, 64),
            redirect_uri: self.as_sent.clone(),
            challenge: challenge.to_owned(),
            resource: query
                .get("resource")?
                .map_or(Ok(format!("{}/mcp", self.issuer)), |asked| resource(&self.issuer, asked))?,
        })
    }
}
