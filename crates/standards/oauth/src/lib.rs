//! OAuth 2.1 as MCP requires it, without I/O. What must be remembered is a delegation in the account's object.

pub mod authorize;
pub mod client;
pub mod token;

use serde_json::{Value, json};
use url::{Host, Url};

/// An error in OAuth's own vocabulary.
#[derive(Clone, Debug, PartialEq)]
pub struct OauthError {
    pub code: &'static str,
    pub description: String,
}

impl OauthError {
    pub fn new(code: &'static str, description: impl Into<String>) -> Self {
        Self { code, description: description.into() }
    }

    pub fn status(&self) -> u16 {
        if self.code == "invalid_client" { 401 } else { 400 }
    }

    pub fn body(&self) -> Value {
        json!({"error": self.code, "error_description": self.description})
    }
}

/// A query string or a form.
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    pub fn parse(text: &[u8]) -> Self {
        const PAIRS_MAX: usize = 100;
        let given = url::form_urlencoded::parse(text).filter(|(_, value)| !value.is_empty());
        Self(given.take(PAIRS_MAX).map(|(name, value)| (name.into_owned(), value.into_owned())).collect())
    }

    pub fn get(&self, name: &str) -> Result<Option<&str>, OauthError> {
        let mut values = self.0.iter().filter(|(key, _)| key == name).map(|(_, value)| value.as_str());
        match (values.next(), values.next()) {
            (value, None) => Ok(value),
            _ => Err(OauthError::new("invalid_request", format!("{name} is given more than once."))),
        }
    }

    pub fn require(&self, name: &str) -> Result<&str, OauthError> {
        self.get(name)?.ok_or_else(|| OauthError::new("invalid_request", format!("{name} is required.")))
    }
}

const AUTH_METHODS: [&str; 3] = ["none", "client_secret_basic", "client_secret_post"];
pub const SCOPES: [&str; 2] = ["invoke", "read"];
/// Below the origin: MCP's two endpoints, the HTTP API, and all of them.
pub const RESOURCE_PATHS: [&str; 4] = ["/mcp", "/mcp/connect", "/v1", ""];

pub fn is_loopback(url: &Url) -> bool {
    if !["http", "https"].contains(&url.scheme()) {
        return false;
    }
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// One of this gateway's resources, in its own spelling.
fn resource(origin: &str, asked: &str) -> Result<String, OauthError> {
    let spelled = Url::parse(asked).map(|url| url.as_str().trim_end_matches('/').to_owned()).ok();
    let is_ours = |resource: &String| resource.strip_prefix(origin).is_some_and(|path| RESOURCE_PATHS.contains(&path));
    spelled.filter(is_ours).ok_or_else(|| {
        OauthError::new("invalid_target", format!("resource must be {origin}/mcp, {origin}/v1 or {origin}."))
    })
}

/// RFC 9728.
pub fn resource_metadata(origin: &str, path: &str) -> Value {
    json!({
        "resource": format!("{origin}{path}"),
        "resource_name": "Toolbooth",
        "authorization_servers": [origin],
        "scopes_supported": SCOPES,
        "bearer_methods_supported": ["header"],
    })
}

/// RFC 8414.
pub fn server_metadata(origin: &str) -> Value {
    json!({
        "issuer": origin,
        "authorization_endpoint": format!("{origin}/oauth/authorize"),
        "token_endpoint": format!("{origin}/oauth/token"),
        "registration_endpoint": format!("{origin}/oauth/register"),
        "revocation_endpoint": format!("{origin}/oauth/revoke"),
        "scopes_supported": SCOPES,
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": ["authorization_code", "refresh_token"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": AUTH_METHODS,
        "revocation_endpoint_auth_methods_supported": AUTH_METHODS,
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    pub const ORIGIN: &str = "https://gateway.example";

    pub fn parameters(text: &str) -> Parameters {
        Parameters::parse(text.as_bytes())
    }

    #[test]
    fn a_parameter_comes_at_most_once_and_an_empty_one_is_absent() {
        let cases = [
            ("a=1", Ok(Some("1"))),
            ("b=1", Ok(None)),
            ("a=", Ok(None)),
            ("a=&a=x+%2F", Ok(Some("x /"))),
            ("a=1&a=1", Err("invalid_request")),
        ];
        for (text, expected) in cases {
            assert_eq!(parameters(text).get("a").map_err(|error| error.code), expected, "{text}");
        }
    }

    #[test]
    fn loopback_is_localhost_or_a_loopback_address_over_http() {
        let cases = [
            ("http://localhost:1/", true),
            ("https://127.0.0.2/", true),
            ("http://[::1]/", true),
            ("http://localhost.example/", false),
            ("http://192.0.2.1/", false),
            ("app://localhost/", false),
        ];
        for (url, expected) in cases {
            assert_eq!(is_loopback(&Url::parse(url).unwrap()), expected, "{url}");
        }
    }

    #[test]
    fn a_resource_is_one_of_three_in_the_gateways_spelling() {
        let cases = [
            ("https://gateway.example/mcp", Some("https://gateway.example/mcp")),
            ("HTTPS://Gateway.example:443/v1/", Some("https://gateway.example/v1")),
            ("https://gateway.example/", Some(ORIGIN)),
            ("https://gateway.example/admin", None),
            ("https://gateway.example/mcp#part", None),
            ("https://gateway.example.test/mcp", None),
            ("/mcp", None),
        ];
        for (asked, expected) in cases {
            assert_eq!(resource(ORIGIN, asked).ok().as_deref(), expected, "{asked}");
        }
    }
}
