//! Finds how people connect an MCP server that asks for OAuth, from its metadata and its authorization server's.

use serde_json::Value;
use toolbooth_terms::{
    authorizer::challenge_parameter,
    connector::{ClientAuth, OAuth2},
};
use toolbooth_wire::connection::add_scopes;
use url::Url;

use crate::{connection::OFFLINE_SCOPE, items, lists::is_loopback};

const ISSUERS_MAX: usize = 5;

/// Gives the JSON object at an address, or why there is none.
pub type Fetch<'a> = &'a dyn Fn(&Url) -> Result<Value, String>;

struct Discovery<'a> {
    server: &'a Url,
    fetch: Fetch<'a>,
}

/// `challenge` is the `WWW-Authenticate` of the server's 401. The client's settings are left unnamed.
pub fn discover(server: &Url, challenge: &str, fetch: Fetch<'_>) -> Result<OAuth2, String> {
    let discovery = Discovery { server, fetch };
    discovery.address("The server's address", server.as_str())?;
    let named = challenge_parameter(challenge, "resource_metadata");
    let addresses = match named {
        Some(url) => vec![discovery.address("`resource_metadata`", url)?],
        None => resource_addresses(server),
    };
    let mut oauth = match first_of(addresses, fetch) {
        Ok(metadata) => discovery.of_resource(&metadata, challenge)?,
        Err(causes) if named.is_some() => return Err(causes),
        Err(causes) => discovery.of_origin(challenge).map_err(|more| format!("{causes}\n{more}"))?,
    };
    oauth.resource.get_or_insert_with(|| server.to_string());
    Ok(oauth)
}

/// The first that works, or else a line for each on why it did not.
fn first_of<A, T>(tries: impl IntoIterator<Item = A>, attempt: impl Fn(&A) -> Result<T, String>) -> Result<T, String> {
    let mut causes = Vec::new();
    for one in tries {
        match attempt(&one) {
            Ok(found) => return Ok(found),
            Err(cause) => causes.push(cause),
        }
    }
    Err(causes.join("\n"))
}

/// Each once, on the host of `url`.
fn at_paths(url: &Url, paths: &[String]) -> Vec<Url> {
    let at = |path: &String| {
        let mut address = url.clone();
        address.set_path(path);
        address
    };
    let mut addresses: Vec<Url> = paths.iter().map(at).collect();
    addresses.dedup();
    addresses
}

fn resource_addresses(server: &Url) -> Vec<Url> {
    const ROOT: &str = "/.well-known/oauth-protected-resource";
    let path = server.path();
    // RFC 9728 keeps a slash at the end of a path, and many servers drop it.
    let own = [if path == "/" { "" } else { path }, path.trim_end_matches('/'), ""];
    at_paths(server, &own.map(|path| format!("{ROOT}{path}")))
}

fn issuer_addresses(issuer: &Url) -> Vec<Url> {
    let path = issuer.path().trim_end_matches('/');
    let paths = [
        format!("/.well-known/oauth-authorization-server{path}"),
        format!("/.well-known/openid-configuration{path}"),
        format!("{path}/.well-known/openid-configuration"),
    ];
    at_paths(issuer, &paths)
}

/// A server may name itself by its whole address or by a start of it, as one with its metadata at the root does.
fn covers(resource: &Url, server: &Url) -> bool {
    let as_folder = |url: &Url| format!("{}/", url.path().trim_end_matches('/'));
    resource.origin() == server.origin() && as_folder(server).starts_with(&as_folder(resource))
}

fn lists(metadata: &Value, key: &str, value: &str) -> bool {
    items(&metadata[key]).iter().any(|item| item == value)
}

fn wanted_scopes(challenge: &str, resource: &Value) -> Vec<String> {
    let mut scopes = Vec::new();
    add_scopes(&mut scopes, challenge_parameter(challenge, "scope").unwrap_or_default().split(' '));
    if scopes.is_empty() {
        add_scopes(&mut scopes, items(&resource["scopes_supported"]).iter().filter_map(Value::as_str));
    }
    scopes
}

/// `None` lets the gateway register with no secret, and still lets an operator's client have one.
fn client_auth(metadata: &Value) -> Result<Option<ClientAuth>, String> {
    const KEY: &str = "token_endpoint_auth_methods_supported";
    // RFC 8414 makes Basic the default.
    let takes_basic = items(&metadata[KEY]).is_empty() || lists(metadata, KEY, "client_secret_basic");
    match (lists(metadata, KEY, "none"), takes_basic, lists(metadata, KEY, "client_secret_post")) {
        (true, false, false) => Ok(Some(ClientAuth::None)),
        (true, ..) => Ok(None),
        (false, true, _) => Ok(Some(ClientAuth::Basic)),
        (false, false, true) => Ok(Some(ClientAuth::Body)),
        (false, false, false) => Err("The authorization server takes neither a client secret nor none.".to_owned()),
    }
}

impl Discovery<'_> {
    /// A server elsewhere must not lead to the maintainer's own machine.
    fn address(&self, what: &str, text: &str) -> Result<Url, String> {
        let url = Url::parse(text).map_err(|error| format!("{what} is not a URL: {error}."))?;
        let is_safe = match url.scheme() {
            "http" | "https" if is_loopback(&url) => is_loopback(self.server),
            scheme => scheme == "https",
        };
        if !is_safe {
            return Err(format!("{what} is {url}. OAuth needs HTTPS, and loopback only for a server on loopback."));
        }
        // In a source, a brace starts a variable.
        if url.fragment().is_some() || url.authority().contains('@') || url.as_str().contains('{') {
            return Err(format!("{what} has a fragment, a user name or a brace."));
        }
        Ok(url)
    }

    fn of_resource(&self, metadata: &Value, challenge: &str) -> Result<OAuth2, String> {
        let resource = metadata["resource"].as_str().ok_or("The server's metadata has no `resource`.")?;
        if !covers(&self.address("`resource`", resource)?, self.server) {
            return Err(format!("The server's metadata is for {resource}, and not for {}.", self.server));
        }
        let issuers = items(&metadata["authorization_servers"]).iter().filter_map(Value::as_str);
        let issuers: Vec<&str> = issuers.take(ISSUERS_MAX).collect();
        if issuers.is_empty() {
            return Err("The server's metadata has no `authorization_servers`.".to_owned());
        }
        let oauth = first_of(issuers, |issuer| self.of_issuer(issuer, wanted_scopes(challenge, metadata)))?;
        Ok(OAuth2 { resource: Some(resource.to_owned()), ..oauth })
    }

    /// In revision 2025-03-26 a server has no metadata of its own, and its origin is its authorization server.
    fn of_origin(&self, challenge: &str) -> Result<OAuth2, String> {
        let origin = self.server.origin().ascii_serialization();
        let metadata = first_of(issuer_addresses(&self.address("The origin", &origin)?), self.fetch)?;
        // Nothing has named the issuer, so either spelling of the origin is its name.
        let issuer = if metadata["issuer"] == origin { origin } else { origin + "/" };
        self.read(&metadata, &issuer, wanted_scopes(challenge, &Value::Null))
    }

    fn of_issuer(&self, issuer: &str, scopes: Vec<String>) -> Result<OAuth2, String> {
        let addresses = issuer_addresses(&self.address("The authorization server", issuer)?);
        first_of(addresses, |address| self.read(&(self.fetch)(address)?, issuer, scopes.clone()))
    }

    fn read(&self, metadata: &Value, issuer: &str, mut scopes: Vec<String>) -> Result<OAuth2, String> {
        if metadata["issuer"] != issuer {
            return Err(format!("The metadata of {issuer} names another issuer, {}.", metadata["issuer"]));
        }
        if !lists(metadata, "code_challenge_methods_supported", "S256") {
            return Err(format!("{issuer} does not say that it supports PKCE with S256."));
        }
        let optional = |key: &str| {
            let text = metadata[key].as_str().filter(|text| !text.is_empty());
            text.map(|text| self.address(&format!("`{key}`"), text).map(String::from)).transpose()
        };
        let required = |key: &str| optional(key)?.ok_or(format!("The metadata of {issuer} has no `{key}`."));
        // With no scope a server gives its default ones, and asking for this alone would lose them.
        if !scopes.is_empty() && lists(metadata, "scopes_supported", OFFLINE_SCOPE) {
            add_scopes(&mut scopes, [OFFLINE_SCOPE]);
        }
        let client_auth = client_auth(metadata)?;
        let registration_url = optional("registration_endpoint")?;
        // The gateway's document describes a client with no secret, so it is a last resort where those are not listed.
        let suits_document = matches!(client_auth, None | Some(ClientAuth::None)) || registration_url.is_none();
        Ok(OAuth2 {
            authorization_url: Some(required("authorization_endpoint")?),
            token_url: required("token_endpoint")?,
            issuer: Some(issuer.to_owned()),
            always_sends_iss: metadata["authorization_response_iss_parameter_supported"] == true,
            scopes,
            registration_url,
            takes_client_document: suits_document && metadata["client_id_metadata_document_supported"] == true,
            revocation_url: optional("revocation_endpoint")?,
            client_auth,
            ..OAuth2::default()
        })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use serde_json::json;

    use super::*;

    const RESOURCE_AT: &str = "https://mcp.invalid/.well-known/oauth-protected-resource";
    const ISSUER_AT: &str = "https://id.invalid/t/.well-known/openid-configuration";

    fn documents() -> Value {
        json!({
            RESOURCE_AT: {
                "resource": "https://mcp.invalid",
                "authorization_servers": ["https://id.invalid/t"],
                "scopes_supported": ["read", "write"],
            },
            ISSUER_AT: {
                "issuer": "https://id.invalid/t",
                "authorization_endpoint": "https://id.invalid/ask",
                "token_endpoint": "https://id.invalid/token",
                "code_challenge_methods_supported": ["S256"],
            },
        })
    }

    /// With the addresses that were asked for.
    fn check(documents: &Value, challenge: &str) -> (Result<OAuth2, String>, Vec<String>) {
        let asked = RefCell::new(Vec::new());
        let fetch = |url: &Url| {
            asked.borrow_mut().push(url.to_string());
            documents.get(url.as_str()).cloned().ok_or("404".to_owned())
        };
        (discover(&"https://mcp.invalid/v1/mcp".parse().unwrap(), challenge, &fetch), asked.take())
    }

    fn with(document: &str, key: &str, value: Value) -> Result<OAuth2, String> {
        let mut documents = documents();
        documents[document][key] = value;
        check(&documents, "").0
    }

    #[test]
    fn addresses_are_tried_in_the_protocols_order_and_a_challenge_comes_first() {
        let (found, asked) = check(&documents(), "Bearer");
        let expected = [
            "https://mcp.invalid/.well-known/oauth-protected-resource/v1/mcp",
            RESOURCE_AT,
            "https://id.invalid/.well-known/oauth-authorization-server/t",
            "https://id.invalid/.well-known/openid-configuration/t",
            ISSUER_AT,
        ];
        assert_eq!(asked, expected);
        let found = found.unwrap();
        assert_eq!(found.scopes, ["read", "write"]);
        assert_eq!(found.resource.unwrap(), "https://mcp.invalid");

        let (found, asked) = check(&documents(), &format!(r#"Bearer scope="a b", resource_metadata="{RESOURCE_AT}""#));
        assert_eq!(asked, expected[1..]);
        assert_eq!(found.unwrap().scopes, ["a", "b"]);
    }

    #[test]
    fn a_server_with_no_metadata_of_its_own_is_its_own_authorization_server() {
        let mut metadata = documents()[ISSUER_AT].take();
        metadata["issuer"] = "https://mcp.invalid/".into();
        let found = check(&json!({"https://mcp.invalid/.well-known/oauth-authorization-server": metadata}), "").0;
        assert_eq!(found.unwrap().resource.unwrap(), "https://mcp.invalid/v1/mcp");
    }

    #[test]
    fn metadata_that_could_misdirect_a_token_is_refused() {
        let cases = [
            (RESOURCE_AT, "resource", json!("https://other.invalid/v1/mcp"), "is for"),
            (RESOURCE_AT, "resource", json!("https://mcp.invalid/v1/m"), "is for"),
            (RESOURCE_AT, "resource", json!("https://mcp.invalid:8443"), "is for"),
            (RESOURCE_AT, "authorization_servers", json!([]), "no `authorization_servers`"),
            (RESOURCE_AT, "authorization_servers", json!(["http://id.invalid/t"]), "HTTPS"),
            (ISSUER_AT, "issuer", json!("https://id.invalid/t/"), "another issuer"),
            (ISSUER_AT, "code_challenge_methods_supported", json!(["plain"]), "S256"),
            (ISSUER_AT, "code_challenge_methods_supported", Value::Null, "S256"),
            (ISSUER_AT, "token_endpoint", json!("https://localhost/token"), "loopback"),
            (ISSUER_AT, "token_endpoint", json!("https://id.invalid/token?a={b}"), "brace"),
            (ISSUER_AT, "authorization_endpoint", json!("javascript:alert(1)"), "HTTPS"),
            (ISSUER_AT, "token_endpoint_auth_methods_supported", json!(["private_key_jwt"]), "client secret"),
        ];
        for (document, key, value, cause) in cases {
            let refusal = with(document, key, value).unwrap_err();
            assert!(refusal.contains(cause), "{key}: {refusal}");
        }
    }

    #[test]
    fn a_client_has_a_secret_only_where_the_server_needs_one() {
        let cases = [
            (Value::Null, Some(ClientAuth::Basic)),
            (json!(["client_secret_post"]), Some(ClientAuth::Body)),
            (json!(["client_secret_post", "none"]), None),
            (json!(["none"]), Some(ClientAuth::None)),
        ];
        for (methods, expected) in cases {
            assert_eq!(
                with(ISSUER_AT, "token_endpoint_auth_methods_supported", methods).unwrap().client_auth,
                expected
            );
        }
    }

    #[test]
    fn a_refresh_token_is_asked_for_where_that_takes_a_scope() {
        let found = with(ISSUER_AT, "scopes_supported", json!(["admin", OFFLINE_SCOPE])).unwrap();
        assert_eq!(found.scopes, ["read", "write", OFFLINE_SCOPE]);
    }
}
