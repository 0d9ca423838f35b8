//! Asks for a token by OAuth 2's client credentials grant, and reads the answer.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{MINUTE_MS, Millis, SECOND_MS, json, limits::TOKEN_CHARS_MAX};
use url::{Url, form_urlencoded};

use crate::{
    connector::{ClientAuth, Connector, Method, OAuth2},
    keyring::Keyring,
    request::{HttpRequest, is_header_text},
};

const UNSTATED_LIFETIME_MS: i64 = 60 * MINUTE_MS;
/// A token is renewed a tenth of its life early, up to this, so that it does not end on its way.
const MARGIN_MS_MAX: i64 = 30 * SECOND_MS;
const REPLACED_MAX: usize = 16;
const REPLACED_BYTES_MAX: usize = 2 * TOKEN_CHARS_MAX;
/// Only these are passed on, since any other text could quote the secret.
const STANDARD_ERRORS: [&str; 6] = [
    "invalid_request",
    "invalid_client",
    "invalid_grant",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
];

/// Equal requests can share a token.
#[derive(Serialize, Deserialize)]
pub struct TokenRequest {
    grant: OAuth2,
    url: String,
    client_id: String,
    client_secret: String,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Token {
    pub text: String,
    pub renew_at: Millis,
    /// Those before it, the newest first. They may still work, so a reply that echoes one must not show it.
    #[serde(default)]
    pub replaced: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TokenFault {
    /// With the server's reason.
    Refused(String),
    Unavailable,
}

impl TokenFault {
    pub(crate) const DEAD_GRANT: &str = "invalid_grant";

    pub fn is_dead_grant(&self) -> bool {
        matches!(self, Self::Refused(reason) if reason == Self::DEAD_GRANT)
    }

    pub fn may_be_about_grant(&self) -> bool {
        matches!(self, Self::Refused(_)) && !self.is_unknown_client()
    }

    pub fn is_unknown_client(&self) -> bool {
        matches!(self, Self::Refused(reason) if reason == "invalid_client")
    }
}

/// The gateway, as an authorization server knows it.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Client {
    pub id: String,
    pub secret: Option<String>,
    /// Without it, each way that has a secret is tried.
    pub auth: Option<ClientAuth>,
}

impl Client {
    /// The requests that post a form in its name. They are to be tried in turn, while the server refuses.
    pub fn posts(&self, url: &str, fields: &[(&str, &str)]) -> Vec<HttpRequest> {
        let ways = match (&self.secret, self.auth) {
            (None, _) => vec![ClientAuth::None],
            (_, Some(way)) => vec![way],
            (_, None) => vec![ClientAuth::Basic, ClientAuth::Body],
        };
        ways.into_iter().filter_map(|way| self.post(url, fields, way)).collect()
    }

    fn post(&self, url: &str, fields: &[(&str, &str)], way: ClientAuth) -> Option<HttpRequest> {
        let fixed = [("accept", "application/json"), ("content-type", "application/x-www-form-urlencoded")];
        let mut headers = fixed.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec();
        let own_fields: &[(&str, &str)] = match way {
            ClientAuth::Basic => &[],
            ClientAuth::Body => &[("client_id", &self.id), ("client_secret", self.secret.as_ref()?)],
            ClientAuth::None => &[("client_id", &self.id)],
        };
        headers.extend((way == ClientAuth::Basic).then(|| self.basic_auth()));
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(fields).extend_pairs(own_fields);
        Some(HttpRequest::new(Method::Post, Url::parse(url).ok()?, headers, Some(form.finish().into_bytes())))
    }

    /// RFC 6749 has each part form-encoded first.
    pub fn basic_auth(&self) -> (String, String) {
        let encoded = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let pair = format!("{}:{}", encoded(&self.id), encoded(self.secret.as_deref().unwrap_or_default()));
        ("authorization".to_owned(), format!("Basic {}", BASE64_STANDARD.encode(pair)))
    }
}

impl TokenRequest {
    /// `None` if the connector needs no token, or has a connection's.
    pub fn of(connector: &Connector, keyring: &Keyring) -> Option<Self> {
        let auth = connector.all_auth().find(|auth| auth.oauth2.is_some() && auth.connection().is_none())?;
        let grant = auth.oauth2.clone()?;
        Some(Self {
            url: keyring.address(&grant.token_url),
            client_id: keyring.secret(&grant.client_id)?.to_owned(),
            client_secret: keyring.secret(&auth.secret)?.to_owned(),
            grant,
        })
    }

    /// With its variables, and as it is called.
    pub fn addresses(&self) -> (&str, &str) {
        (&self.grant.token_url, &self.url)
    }

    /// To be tried in turn, while the server refuses.
    pub fn attempts(&self) -> Vec<HttpRequest> {
        let OAuth2 { scopes, parameters, client_auth, .. } = &self.grant;
        let scope = scopes.join(" ");
        let mut fields = Vec::new();
        fields.extend((!parameters.contains_key("grant_type")).then_some(("grant_type", "client_credentials")));
        fields.extend((!scope.is_empty()).then_some(("scope", scope.as_str())));
        fields.extend(parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        let client =
            Client { id: self.client_id.clone(), secret: Some(self.client_secret.clone()), auth: *client_auth };
        client.posts(&self.url, &fields)
    }
}

impl Token {
    pub fn read(status: u16, body: &[u8], asked_at: Millis) -> Result<Self, TokenFault> {
        Self::of_answer(status, &json::parse_body(body).unwrap_or_default(), asked_at)
    }

    pub fn of_answer(status: u16, answer: &Value, asked_at: Millis) -> Result<Self, TokenFault> {
        let field = |name: &str| answer.get(name).and_then(Value::as_str);
        let is_2xx = (200..300).contains(&status);
        let usable = |text: &&str| (1..=TOKEN_CHARS_MAX).contains(&text.len()) && is_header_text(text);
        if is_2xx && let Some(text) = field("access_token").filter(usable) {
            let lifetime_ms = answer.get("expires_in").and_then(lifetime_ms).unwrap_or(UNSTATED_LIFETIME_MS);
            let margin_ms = (lifetime_ms / 10).min(MARGIN_MS_MAX);
            return Ok(Self {
                text: text.to_owned(),
                renew_at: asked_at.plus(lifetime_ms).minus(margin_ms),
                replaced: Vec::new(),
            });
        }
        if status >= 500 || [408, 429].contains(&status) || (is_2xx && field("error").is_none()) {
            return Err(TokenFault::Unavailable);
        }
        let reason = field("error").filter(|code| STANDARD_ERRORS.contains(code));
        Err(TokenFault::Refused(reason.map_or_else(|| format!("HTTP {status}"), String::from)))
    }

    pub fn replacing(mut self, earlier: Self) -> Self {
        let mut bytes = 0usize;
        let fits = |text: &String| {
            bytes = bytes.saturating_add(text.len());
            bytes <= REPLACED_BYTES_MAX
        };
        let all = std::iter::once(earlier.text).chain(earlier.replaced).filter(|text| *text != self.text);
        self.replaced = all.take(REPLACED_MAX).take_while(fits).collect();
        self
    }

    /// `refused` is a token that the API has just answered with 401.
    pub fn is_usable(&self, refused: Option<&str>, now: Millis) -> bool {
        now < self.renew_at && refused != Some(&self.text)
    }
}

/// Servers write the seconds as a number or as text, and some with a fraction.
fn lifetime_ms(expires_in: &Value) -> Option<i64> {
    let written = crate::text::case_name(expires_in);
    let seconds: u32 = written.split('.').next()?.trim().parse().ok()?;
    Some(i64::from(seconds).saturating_mul(SECOND_MS))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_gives_a_time_to_renew_or_a_fault_that_quotes_nothing() {
        let refused = |reason: &str| Err(TokenFault::Refused(reason.to_owned()));
        let cases = [
            (200, r#"{"access_token": "t", "expires_in": 3600}"#, Ok(3_570_000)),
            (200, r#"{"access_token": "t", "expires_in": "100"}"#, Ok(90_000)),
            (201, r#"{"access_token": "t", "expires_in": 10.5}"#, Ok(9_000)),
            (200, r#"{"access_token": "t", "expires_in": -1}"#, Ok(3_570_000)),
            (200, r#"{"access_token": "a\r\nb"}"#, Err(TokenFault::Unavailable)),
            (200, "<html>", Err(TokenFault::Unavailable)),
            (429, "{}", Err(TokenFault::Unavailable)),
            (200, r#"{"error": "invalid_scope"}"#, refused("invalid_scope")),
            (401, r#"{"error": "bad secret hunter2", "access_token": "t"}"#, refused("HTTP 401")),
            (302, "", refused("HTTP 302")),
        ];
        for (status, body, expected) in cases {
            assert_eq!(
                Token::read(status, body.as_bytes(), Millis(0)).map(|token| token.renew_at.0),
                expected,
                "{body}"
            );
        }
    }
}
