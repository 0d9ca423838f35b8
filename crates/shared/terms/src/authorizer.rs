//! The requests of OAuth 2's authorization code flow with PKCE, by which a person connects a provider.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toolbooth_wire::{Millis, SECOND_MS, json, limits::PROVIDER_KEY_CHARS_MAX};
use url::Url;

use crate::{
    connector::{ClientAuth, Method, OAuth2, RevocationStyle},
    grant::Grant,
    request::HttpRequest,
    token::Client,
};

/// One provider's authorization server. Its addresses have no variable left in them.
pub struct Authorizer<'a> {
    pub oauth: &'a OAuth2,
    pub client: &'a Client,
}

/// One browser's try at connecting.
pub struct Attempt<'a> {
    pub redirect_uri: &'a str,
    pub state: &'a str,
    pub verifier: &'a str,
}

/// Each provider has its own, so that one cannot pass off another's code as its own.
pub fn redirect_uri(origin: &str, provider: &str) -> String {
    format!("{origin}/connections/{provider}/callback")
}

/// `iss` is what came back with a code.
pub fn is_from_issuer(oauth: &OAuth2, iss: Option<&str>) -> bool {
    match iss {
        Some(named) => oauth.issuer.as_ref().is_none_or(|issuer| issuer == named),
        None => !oauth.always_sends_iss,
    }
}

impl Authorizer<'_> {
    /// A client with no secret has nothing else to prove that a code is its own.
    fn uses_pkce(&self) -> bool {
        self.oauth.pkce != Some(false) || self.client.secret.is_none()
    }

    pub fn authorization_url(&self, attempt: &Attempt<'_>, scopes: &[String]) -> Option<Url> {
        let oauth = self.oauth;
        let mut url = Url::parse(oauth.authorization_url.as_ref()?).ok()?;
        let mut query = url.query_pairs_mut();
        query.extend_pairs([
            ("response_type", "code"),
            ("client_id", &self.client.id),
            ("redirect_uri", attempt.redirect_uri),
            ("state", attempt.state),
        ]);
        if self.uses_pkce() {
            let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(attempt.verifier));
            query.append_pair("code_challenge_method", "S256").append_pair("code_challenge", &challenge);
        }
        if !scopes.is_empty() {
            let scope = scopes.join(oauth.scope_separator.as_deref().unwrap_or(" "));
            query.append_pair(oauth.scope_parameter.as_deref().unwrap_or("scope"), &scope);
        }
        query.extend_pairs(oauth.resource.iter().map(|resource| ("resource", resource)));
        query.extend_pairs(&oauth.authorization_parameters);
        // OpenID Connect passes over `offline_access` unless the person is asked.
        if scopes.iter().any(|scope| scope == "offline_access")
            && !oauth.authorization_parameters.contains_key("prompt")
        {
            query.append_pair("prompt", "consent");
        }
        drop(query);
        Some(url)
    }

    /// Like those below, they are to be tried in turn while the server refuses the client.
    pub fn code_requests(&self, attempt: &Attempt<'_>, code: &str) -> Vec<HttpRequest> {
        let mut fields =
            vec![("grant_type", "authorization_code"), ("code", code), ("redirect_uri", attempt.redirect_uri)];
        fields.extend(self.uses_pkce().then_some(("code_verifier", attempt.verifier)));
        self.token_requests(&fields)
    }

    pub fn refresh_requests(&self, refresh_token: &str) -> Vec<HttpRequest> {
        self.token_requests(&[("grant_type", "refresh_token"), ("refresh_token", refresh_token)])
    }

    fn token_requests(&self, own: &[(&str, &str)]) -> Vec<HttpRequest> {
        let mut fields = own.to_vec();
        fields.extend(self.oauth.resource.as_deref().map(|resource| ("resource", resource)));
        fields.extend(self.oauth.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        self.client.posts(&self.oauth.token_url, &fields)
    }

    /// The requests for each token. Not every server ends the access token with the refresh token.
    pub fn revocations(&self, grant: &Grant) -> Vec<Vec<HttpRequest>> {
        let Some(url) = &self.oauth.revocation_url else { return Vec::new() };
        if self.oauth.revocation_style == RevocationStyle::Github {
            return vec![self.github_revocation(url, &grant.token.text).into_iter().collect()];
        }
        let refresh_token = grant.refresh_token.iter().map(|token| (token, "refresh_token"));
        let tokens = refresh_token.chain([(&grant.token.text, "access_token")]);
        tokens.map(|(token, kind)| self.client.posts(url, &[("token", token), ("token_type_hint", kind)])).collect()
    }

    fn github_revocation(&self, base: &str, token: &str) -> Option<HttpRequest> {
        let mut url = Url::parse(base).ok()?;
        url.path_segments_mut().ok()?.pop_if_empty().extend([self.client.id.as_str(), "token"]);
        let mut request = with_json(Method::Delete, url, &json!({"access_token": token}));
        request.headers.push(self.client.basic_auth());
        Some(request)
    }
}

fn with_json(method: Method, url: Url, body: &Value) -> HttpRequest {
    let headers = ["accept", "content-type"].map(|name| (name.to_owned(), "application/json".to_owned()));
    HttpRequest::new(method, url, headers.to_vec(), Some(json::text(body).into_bytes()))
}

/// What the gateway says of itself, in its metadata document and when it registers.
pub fn client_metadata(redirect_uri: &str) -> serde_json::Map<String, Value> {
    // OpenID Connect lets only a native client have plain HTTP, on loopback.
    let application_type = if redirect_uri.starts_with("https:") { "web" } else { "native" };
    let fields = [
        ("client_name", json!("Toolbooth")),
        ("application_type", json!(application_type)),
        ("redirect_uris", json!([redirect_uri])),
        ("grant_types", json!(["authorization_code", "refresh_token"])),
        ("response_types", json!(["code"])),
        ("token_endpoint_auth_method", json!("none")),
    ];
    fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect()
}

/// RFC 7591. The client is public unless `client_auth` says otherwise. Some servers let it ask only for the `scopes`
/// that it registered.
pub fn registration_request(oauth: &OAuth2, redirect_uri: &str, scopes: &[String]) -> Option<HttpRequest> {
    let mut metadata = client_metadata(redirect_uri);
    let method = match oauth.client_auth {
        Some(ClientAuth::Basic) => "client_secret_basic",
        Some(ClientAuth::Body) => "client_secret_post",
        Some(ClientAuth::None) | None => "none",
    };
    metadata.insert("token_endpoint_auth_method".to_owned(), method.into());
    if !scopes.is_empty() {
        metadata.insert("scope".to_owned(), scopes.join(" ").into());
    }
    Some(with_json(Method::Post, Url::parse(oauth.registration_url.as_ref()?).ok()?, &metadata.into()))
}

/// The client in the answer to a registration, and when its secret ends.
pub fn registered_client(body: &[u8]) -> Option<(Client, Option<Millis>)> {
    let answer = json::parse_body(body).ok()?;
    let text =
        |name: &str| answer.get(name)?.as_str().filter(|text| (1..=PROVIDER_KEY_CHARS_MAX).contains(&text.len()));
    let auth = match text("token_endpoint_auth_method") {
        Some("client_secret_basic") => Some(ClientAuth::Basic),
        Some("client_secret_post") => Some(ClientAuth::Body),
        Some("none") => Some(ClientAuth::None),
        _ => None,
    };
    let client = Client { id: text("client_id")?.to_owned(), secret: text("client_secret").map(String::from), auth };
    let ends_s = answer.get("client_secret_expires_at").and_then(Value::as_i64).filter(|seconds| *seconds > 0);
    Some((client, ends_s.map(|seconds| Millis(seconds.saturating_mul(SECOND_MS)))))
}

/// A parameter of a `WWW-Authenticate` header, with or without quotes.
pub fn challenge_parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    let mut rest = challenge;
    loop {
        let (before, after) = rest.split_once('=')?;
        let after = after.trim_start();
        let (value, tail) = match after.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => after.split_once([',', ' ']).unwrap_or((after, "")),
        };
        if before.trim_end().rsplit([',', ' ']).next().is_some_and(|own| own.eq_ignore_ascii_case(name)) {
            return Some(value);
        }
        rest = tail;
    }
}

#[cfg(test)]
mod tests {
    use super::challenge_parameter;

    #[test]
    fn a_challenges_parameter_is_found_by_its_whole_name_outside_quotes() {
        let challenge =
            r#"Bearer error_description="no scope=x, sorry", error=insufficient_scope,max_scope="z", Scope = "a b""#;
        assert_eq!(challenge_parameter(challenge, "scope"), Some("a b"));
        assert_eq!(challenge_parameter(challenge, "error"), Some("insufficient_scope"));
        assert_eq!(challenge_parameter(challenge, "realm"), None);
        assert_eq!(challenge_parameter(r#"Bearer scope="unclosed"#, "scope"), None);
    }
}
