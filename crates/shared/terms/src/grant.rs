//! What a person has let the gateway do at a provider: the tokens of a connection. It is stored sealed.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{
    Millis,
    connection::add_scopes,
    json,
    limits::{NAME_CHARS_MAX, TOKEN_CHARS_MAX},
    text::shorten,
};
use url::Url;

use crate::{
    pointer::Pointer,
    token::{Client, Token, TokenFault},
};

/// With these, the provider says that the grant is over. The others are GitHub's and Slack's words for the first.
const DEAD: [&str; 6] = [
    "invalid_grant",
    "bad_refresh_token",
    "invalid_refresh_token",
    "token_revoked",
    "token_expired",
    "account_inactive",
];

#[derive(Clone, Serialize, Deserialize)]
pub struct Grant {
    pub token: Token,
    pub refresh_token: Option<String>,
    /// `None` for the operator's, which is read anew each time so that its secret can be changed.
    pub client: Option<Client>,
    /// The origin of the token URL that it came from. If the catalog comes to name another, it is not sent.
    pub server: String,
}

/// A token endpoint's answer.
pub struct Issued {
    token: Token,
    refresh_token: Option<String>,
    /// `None` if they are those that were asked for.
    pub scopes: Option<Vec<String>>,
    pub identity: Option<String>,
}

pub fn server_of(token_url: &str) -> String {
    Url::parse(token_url).map(|url| url.origin().ascii_serialization()).unwrap_or_default()
}

/// The provider's text, made fit to be shown.
pub fn identity_in(value: &Value) -> Option<String> {
    let text = value.as_str()?.replace(char::is_control, " ");
    Some(shorten(text.trim(), NAME_CHARS_MAX)).filter(|text| !text.is_empty())
}

/// It came straight from the token endpoint and is only shown, so its signature is not checked.
fn email_in(id_token: &str) -> Option<String> {
    let claims = BASE64_URL_SAFE_NO_PAD.decode(id_token.split('.').nth(1)?).ok()?;
    identity_in(json::parse_body(&claims).ok()?.get("email")?)
}

impl Issued {
    pub fn read(status: u16, body: &[u8], token_at: Option<&Pointer>, asked_at: Millis) -> Result<Self, TokenFault> {
        let whole = json::parse_body(body).unwrap_or_default();
        let inner = token_at.and_then(|at| at.find(&whole)).filter(|inner| inner.get("access_token").is_some());
        let answer = inner.unwrap_or(&whole);
        let field = |name: &str| answer.get(name).and_then(Value::as_str).filter(|text| !text.is_empty());
        if status < 500 && field("error").is_some_and(|code| DEAD.contains(&code)) {
            return Err(TokenFault::Refused(TokenFault::DEAD_GRANT.to_owned()));
        }

        let scopes = field("scope").map(|text| {
            let mut scopes = Vec::new();
            add_scopes(&mut scopes, text.split([' ', ',']));
            scopes
        });
        Ok(Self {
            token: Token::of_answer(status, answer, asked_at)?,
            refresh_token: field("refresh_token").filter(|text| text.len() <= TOKEN_CHARS_MAX).map(String::from),
            scopes,
            identity: field("id_token").and_then(email_in),
        })
    }

    pub fn into_grant(self, client: Option<Client>, token_url: &str) -> Grant {
        Grant { token: self.token, refresh_token: self.refresh_token, client, server: server_of(token_url) }
    }
}

impl Grant {
    pub fn by_hand(token: String, token_url: &str) -> Self {
        let token = Token { text: token, renew_at: Millis::default(), replaced: Vec::new() };
        Self { token, refresh_token: None, client: None, server: server_of(token_url) }
    }

    /// `None` if it cannot be renewed. It is then sent until the provider refuses it.
    pub fn renew_at(&self) -> Option<Millis> {
        self.refresh_token.as_ref().map(|_| self.token.renew_at)
    }

    /// A server that does not rotate refresh tokens sends none.
    pub fn renewed(self, issued: Issued) -> Self {
        let refresh_token = issued.refresh_token.or(self.refresh_token);
        Self { token: issued.token.replacing(self.token), refresh_token, ..self }
    }

    pub fn is_shown_by(&self, text: &str) -> bool {
        self.tokens().any(|token| text.contains(token))
    }

    /// All that a reply must not show. The last is the one to send.
    pub fn tokens(&self) -> impl Iterator<Item = &str> {
        self.refresh_token.iter().chain(&self.token.replaced).chain([&self.token.text]).map(String::as_str)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(status: u16, body: Value) -> Result<Issued, TokenFault> {
        let at = Pointer::try_from("/authed_user".to_owned()).unwrap();
        Issued::read(status, body.to_string().as_bytes(), Some(&at), Millis(0))
    }

    #[test]
    fn a_refresh_token_is_kept_until_another_comes() {
        let nested = json!({"access_token": "bot", "authed_user": {"access_token": "a", "refresh_token": "r1", "scope": "x,y z"}});
        let issued = read(200, nested).unwrap();
        assert_eq!(issued.scopes.as_ref().unwrap(), &["x", "y", "z"]);

        let grant = issued.into_grant(None, "https://a.example/token");
        let grant = grant.renewed(read(200, json!({"access_token": "b", "refresh_token": ""})).unwrap());
        assert_eq!(grant.tokens().collect::<Vec<_>>(), ["r1", "a", "b"]);
        let grant = grant.renewed(read(200, json!({"access_token": "c", "refresh_token": "r2"})).unwrap());
        assert_eq!(grant.tokens().collect::<Vec<_>>(), ["r2", "b", "a", "c"]);
    }

    #[test]
    fn only_the_providers_own_word_ends_a_grant() {
        let is_dead = |status, body| read(status, body).err().unwrap().is_dead_grant();
        assert!(is_dead(400, json!({"error": "invalid_grant"})));
        assert!(is_dead(200, json!({"error": "bad_refresh_token"})));
        assert!(!is_dead(401, json!({"error": "invalid_client"})));
        assert!(!is_dead(503, json!({"error": "invalid_grant"})));
        assert!(!is_dead(403, json!("a firewall's page")));
    }
}
