//! Clients. A registered one is stored nowhere: its id is its signed metadata. Another kind of id is the URL of its
//! metadata.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use toolbooth_auth::secrets::{Secrets, same_secret};
use toolbooth_wire::{Millis, json, text::shorten};
use url::{Host, Url};

use crate::{AUTH_METHODS, OauthError, is_loopback};

pub const DOCUMENT_BYTES_MAX: usize = 16 * 1024;
const REDIRECT_BYTES_MAX: usize = 2_000;
const NAME_CHARS_MAX: usize = 80;
const ID_PREFIX: &str = "tbi1_";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Client {
    pub name: String,
    redirect_uris: Vec<String>,
    has_secret: bool,
    /// Tells apart two registrations that are otherwise the same.
    nonce: String,
}

#[derive(Deserialize)]
struct Metadata {
    client_id: Option<String>,
    client_name: Option<String>,
    #[serde(default)]
    redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
    #[serde(default)]
    token_endpoint_auth_methods_supported: Vec<String>,
}

/// HTTPS, HTTP on loopback, or a native app's own scheme.
fn is_redirect(uri: &str) -> bool {
    const NOT_AN_APP: [&str; 10] =
        ["javascript", "data", "vbscript", "file", "blob", "about", "ftp", "ws", "wss", "view-source"];
    let Ok(url) = Url::parse(uri) else { return false };
    let has_credentials = !url.username().is_empty() || url.password().is_some();
    if has_credentials || url.fragment().is_some() || uri.contains(char::is_control) {
        return false;
    }
    match url.scheme() {
        "http" => is_loopback(&url),
        scheme => !NOT_AN_APP.contains(&scheme),
    }
}

/// `None` unless it is HTTP on loopback.
fn without_port(uri: &str) -> Option<Url> {
    let mut url = Url::parse(uri).ok()?;
    if url.scheme() != "http" || !is_loopback(&url) {
        return None;
    }
    url.set_port(None).ok()?;
    Some(url)
}

impl Metadata {
    fn read(bytes: &[u8]) -> Result<Self, OauthError> {
        let metadata: Self = json::parse_body(bytes)
            .and_then(|body| json::decode(&body))
            .map_err(|error| OauthError::new("invalid_client_metadata", error.message))?;
        let uris = &metadata.redirect_uris;
        if uris.is_empty()
            || uris.iter().map(|uri| uri.len()).sum::<usize>() > REDIRECT_BYTES_MAX
            || !uris.iter().all(|uri| is_redirect(uri))
        {
            let rule = format!(
                "redirect_uris needs HTTPS, loopback or app URIs with no fragment, in up to {REDIRECT_BYTES_MAX} bytes."
            );
            return Err(OauthError::new("invalid_redirect_uri", rule));
        }
        Ok(metadata)
    }

    /// The client's most wanted method among `ours`. One that names none is taken to be public, as MCP hosts are.
    fn auth_method(&self, ours: &[&'static str]) -> Option<&'static str> {
        let preferred = self.token_endpoint_auth_method.as_deref().unwrap_or("none");
        let others = self.token_endpoint_auth_methods_supported.iter().map(String::as_str);
        [preferred].into_iter().chain(others).find_map(|method| ours.iter().copied().find(|own| *own == method))
    }

    fn into_client(self, has_secret: bool, nonce: String) -> Client {
        // Marks that reorder text could make the name pass for part of the consent page.
        let is_visible = |c: &char| {
            !c.is_control() && !matches!(c, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        let name: String = self.client_name.unwrap_or_default().chars().filter(is_visible).collect();
        let name =
            if name.trim().is_empty() { "An unnamed app".to_owned() } else { shorten(name.trim(), NAME_CHARS_MAX) };
        Client { name, redirect_uris: self.redirect_uris, has_secret, nonce }
    }
}

fn secret_of(secrets: &Secrets, client_id: &str) -> String {
    secrets.signature("client secret", client_id) + &secrets.signature("client secret, second half", client_id)
}

/// RFC 7591.
pub fn register(secrets: &Secrets, body: &[u8], nonce: String, now: Millis) -> Result<Value, OauthError> {
    let metadata = Metadata::read(body)?;
    let Some(method) = metadata.auth_method(&AUTH_METHODS) else {
        return Err(OauthError::new(
            "invalid_client_metadata",
            format!("token_endpoint_auth_method must be one of {}.", AUTH_METHODS.join(", ")),
        ));
    };
    let client = metadata.into_client(method != "none", nonce);
    let id = secrets.sign("client", &format!("{ID_PREFIX}{}", BASE64_URL_SAFE_NO_PAD.encode(json::text(&client))));
    let mut reply = json!({
        "client_id": id,
        "client_id_issued_at": now.0 / 1_000,
        "client_name": client.name,
        "redirect_uris": client.redirect_uris,
        "token_endpoint_auth_method": method,
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
    });
    if client.has_secret
        && let Some(fields) = reply.as_object_mut()
    {
        fields.extend([
            ("client_secret".to_owned(), secret_of(secrets, &id).into()),
            ("client_secret_expires_at".to_owned(), 0.into()),
        ]);
    }
    Ok(reply)
}

fn unknown() -> OauthError {
    OauthError::new("invalid_client", "The client is not known here, or its secret is wrong.")
}

pub(crate) fn unregistered_redirect() -> OauthError {
    OauthError::new("invalid_request", "redirect_uri is not one that the client registered.")
}

/// Where to fetch a client's metadata, if its id is a public HTTPS address. Development builds take loopback too.
pub fn document_url(client_id: &str, development: bool) -> Option<Url> {
    let url = Url::parse(client_id).ok()?;
    if url.as_str() != client_id || !is_redirect(client_id) || url.path() == "/" {
        return None;
    }
    let may_fetch = match url.scheme() {
        "https" => url.port().is_none() && has_public_name(&url),
        "http" => development && is_loopback(&url),
        _ => false,
    };
    if may_fetch { Some(url) } else { None }
}

fn has_public_name(url: &Url) -> bool {
    let Some(Host::Domain(name)) = url.host() else { return false };
    name.rsplit_once('.').is_some_and(|(_, last)| !["", "localhost", "local", "internal"].contains(&last))
}

impl Client {
    pub fn registered(secrets: &Secrets, client_id: &str) -> Result<Self, OauthError> {
        let signed = secrets.signed("client", client_id).ok_or_else(unknown)?;
        let encoded = signed.strip_prefix(ID_PREFIX).ok_or_else(unknown)?;
        let metadata = BASE64_URL_SAFE_NO_PAD.decode(encoded).map_err(|_| unknown())?;
        serde_json::from_slice(&metadata).map_err(|_| unknown())
    }

    pub fn from_document(client_id: &str, document: &[u8]) -> Result<Self, OauthError> {
        let metadata = Metadata::read(document)?;
        if metadata.client_id.as_deref() != Some(client_id) || metadata.auth_method(&["none"]).is_none() {
            return Err(OauthError::new(
                "invalid_client",
                "The client's document must have its own URL as client_id, and be for a public client.",
            ));
        }
        Ok(metadata.into_client(false, String::new()))
    }

    /// A client with a document is public, and its code or token says which client it was issued to.
    pub fn authenticate(secrets: &Secrets, client_id: &str, secret: Option<&str>) -> Result<(), OauthError> {
        let is_public = document_url(client_id, true).is_some() || !Self::registered(secrets, client_id)?.has_secret;
        if is_public {
            return Ok(());
        }
        match secret {
            Some(secret) if same_secret(secret, &secret_of(secrets, client_id)) => Ok(()),
            _ => Err(unknown()),
        }
    }

    /// Exactly as registered, but for the port on loopback, which a native app picks when it runs (RFC 8252).
    pub fn redirect(&self, asked: Option<&str>) -> Result<String, OauthError> {
        let uri = match (asked, self.redirect_uris.as_slice()) {
            (Some(asked), _) => asked,
            (None, [only]) => only,
            (None, _) => return Err(unregistered_redirect()),
        };
        if is_redirect(uri) && self.has_registered(uri) { Ok(uri.to_owned()) } else { Err(unregistered_redirect()) }
    }

    fn has_registered(&self, uri: &str) -> bool {
        match without_port(uri) {
            Some(portless) => self.redirect_uris.iter().filter_map(|own| without_port(own)).any(|own| own == portless),
            None => self.redirect_uris.iter().any(|own| own == uri),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALLBACK: &str = "https://app.example/back";

    fn secrets() -> Secrets {
        Secrets::new("one").unwrap()
    }

    fn registration(metadata: &Value) -> Result<Value, &'static str> {
        register(&secrets(), metadata.to_string().as_bytes(), "nonce".to_owned(), Millis(0)).map_err(|error| error.code)
    }

    fn client(metadata: &Value) -> Client {
        let reply = registration(metadata).unwrap();
        Client::registered(&secrets(), reply["client_id"].as_str().unwrap()).unwrap()
    }

    #[test]
    fn a_redirect_is_https_loopback_or_an_apps_own_scheme() {
        let cases = [
            (CALLBACK, true),
            ("http://127.0.0.1:9/back", true),
            ("editor://auth/back", true),
            ("http://app.example/back", false),
            ("https://app.example/back#part", false),
            ("https://user@app.example/back", false),
            ("https://app.example/ba\nck", false),
            ("javascript:void(0)", false),
            ("file:///back", false),
            ("/back", false),
        ];
        for (uri, expected) in cases {
            assert_eq!(is_redirect(uri), expected, "{uri}");
        }
    }

    #[test]
    fn bad_metadata_is_refused() {
        let long = format!("{CALLBACK}/{}", "x".repeat(REDIRECT_BYTES_MAX));
        let cases = [
            (json!({}), "invalid_redirect_uri"),
            (json!({"redirect_uris": [long]}), "invalid_redirect_uri"),
            (json!({"redirect_uris": [CALLBACK, "http://app.example/"]}), "invalid_redirect_uri"),
            (json!({"redirect_uris": CALLBACK}), "invalid_client_metadata"),
            (json!({"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "other"}), "invalid_client_metadata"),
        ];
        for (metadata, code) in cases {
            assert_eq!(registration(&metadata), Err(code), "{metadata}");
        }
    }

    #[test]
    fn a_name_keeps_only_what_can_be_seen() {
        for (given, shown) in [(" Editor ", "Editor"), ("Ed\u{202e}it\nor", "Editor"), ("\u{200b}", "An unnamed app")] {
            assert_eq!(client(&json!({"client_name": given, "redirect_uris": [CALLBACK]})).name, shown);
        }
    }

    #[test]
    fn an_id_is_known_only_where_it_was_signed() {
        let reply = registration(&json!({"redirect_uris": [CALLBACK]})).unwrap();
        let id = reply["client_id"].as_str().unwrap();
        assert_eq!(reply.get("client_secret"), None);
        assert_eq!(Client::authenticate(&secrets(), id, None), Ok(()));
        assert_eq!(Client::authenticate(&Secrets::new("two").unwrap(), id, None), Err(unknown()));
    }

    #[test]
    fn a_redirect_must_be_as_registered_but_for_a_loopback_port() {
        let two = client(&json!({"redirect_uris": [CALLBACK, "http://127.0.0.1:1/back"]}));
        let cases = [
            (CALLBACK, true),
            ("http://127.0.0.1:2/back", true),
            ("http://127.0.0.1:1/other", false),
            ("http://localhost:1/back", false),
            ("https://app.example:2/back", false),
            ("https://app.example/back/", false),
            ("https://app.example/back?more", false),
        ];
        for (asked, expected) in cases {
            assert_eq!(two.redirect(Some(asked)).is_ok(), expected, "{asked}");
        }
        assert_eq!(two.redirect(None), Err(unregistered_redirect()));
        assert_eq!(client(&json!({"redirect_uris": [CALLBACK]})).redirect(None).unwrap(), CALLBACK);
    }

    #[test]
    fn a_document_has_a_public_https_address_or_in_development_a_loopback_one() {
        // The id, and whether it is an address in production and in development.
        let cases = [
            ("https://app.example/client.json", [true, true]),
            ("http://127.0.0.1:9/client.json", [false, true]),
            ("http://app.example/client.json", [false, false]),
            ("https://app.example/", [false, false]),
            ("https://app.example:8443/client.json", [false, false]),
            ("https://app.example/a/../client.json", [false, false]),
            ("https://192.0.2.1/client.json", [false, false]),
            ("https://app.internal/client.json", [false, false]),
            ("https://app/client.json", [false, false]),
        ];
        for (id, expected) in cases {
            assert_eq!([false, true].map(|development| document_url(id, development).is_some()), expected, "{id}");
        }
    }

    #[test]
    fn a_document_names_itself_and_is_for_a_public_client() {
        const ID: &str = "https://app.example/client.json";
        for (id, method, expected) in [(ID, "none", true), (CALLBACK, "none", false), (ID, "client_secret_post", false)]
        {
            let document = json!({"client_id": id, "redirect_uris": [CALLBACK], "token_endpoint_auth_method": method});
            assert_eq!(Client::from_document(ID, document.to_string().as_bytes()).is_ok(), expected, "{document}");
        }
    }
}
