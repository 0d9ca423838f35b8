//! An OpenID Connect provider, as its discovery document describes it.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Deserialize;
use url::form_urlencoded::byte_serialize;

use crate::{Attempt, Client, Fault, Request, read};

#[derive(Deserialize)]
pub struct Provider {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

#[derive(Deserialize)]
pub struct Tokens {
    pub id_token: String,
    access_token: String,
}

impl Tokens {
    pub fn read(body: &[u8]) -> Result<Self, Fault> {
        read(body, "the token endpoint gave no ID token")
    }
}

impl Provider {
    pub fn discovery_request(issuer: &str) -> Request {
        Request::get(format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')))
    }

    pub fn read(issuer: &str, document: &[u8]) -> Result<Self, Fault> {
        let provider: Self = read(document, "the discovery document cannot be read")?;
        if provider.issuer.trim_end_matches('/') != issuer.trim_end_matches('/') {
            return Err(Fault("the discovery document names another issuer than TOOLBOOTH_OIDC_ISSUER"));
        }
        Ok(provider)
    }

    pub fn issuer(&self) -> &str {
        &self.issuer
    }

    pub fn authorization_url(&self, client: &Client, attempt: &Attempt) -> Result<String, Fault> {
        client.authorization_url(&self.authorization_endpoint, "openid email profile", attempt)
    }

    /// The secret goes by Basic, which is the default, unless the provider takes it only in the form.
    pub fn token_request(&self, client: &Client, code: &str, attempt: &Attempt) -> Request {
        let methods = &self.token_endpoint_auth_methods_supported;
        let takes_basic = methods.is_empty() || methods.iter().any(|method| method == "client_secret_basic");
        let pair =
            [&client.id, &client.secret].map(|part| byte_serialize(part.as_bytes()).collect::<String>()).join(":");
        Request {
            url: self.token_endpoint.clone(),
            authorization: takes_basic.then(|| format!("Basic {}", BASE64_STANDARD.encode(pair))),
            form: Some(client.code_form(code, attempt, !takes_basic)),
        }
    }

    pub fn keys_request(&self) -> Request {
        Request::get(self.jwks_uri.clone())
    }

    pub fn userinfo_request(&self, tokens: &Tokens) -> Option<Request> {
        Some(Request::get_with_token(self.userinfo_endpoint.clone()?, &tokens.access_token))
    }
}
