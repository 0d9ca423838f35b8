//! How one security scheme or parameter carries a key. The secrets get their names later.

use serde_json::Value;
use toolbooth_terms::connector::{Auth, OAuth2};

use super::{document::place_and_name, servers};

pub fn placed(place: &str, name: &str, description: &Value) -> Option<Auth> {
    let mut auth = Auth::default();
    match place {
        "header" if name.eq_ignore_ascii_case("authorization") => {
            auth.header = Some("Authorization".to_owned());
            auth.prefix = prefix_in(description.as_str().unwrap_or_default());
        }
        "header" => auth.header = Some(name.to_owned()),
        "cookie" => {
            auth.header = Some("Cookie".to_owned());
            auth.prefix = format!("{name}=");
        }
        "query" => auth.query = Some(name.to_owned()),
        _ => return None,
    }
    Some(auth)
}

/// OpenAPI has no field for the word before a key, so documents give it in prose: `Authorization: Token <key>`.
fn prefix_in(description: &str) -> String {
    let after =
        description.split_once("Authorization: ").and_then(|(_, rest)| rest.split_once(' ')).map(|(word, _)| word);
    let spelled = after.filter(|word| {
        word.starts_with(char::is_uppercase) && word.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '-')
    });
    let word = spelled.or(description.to_lowercase().contains("bearer").then_some("Bearer"));
    word.map(|word| format!("{word} ")).unwrap_or_default()
}

/// `None` for a scheme that Toolbooth cannot speak. With `tokens_from`, a base URL, a scheme that can fetch its own
/// token does.
pub fn of_scheme(scheme: &Value, tokens_from: Option<&str>) -> Option<Auth> {
    let header =
        |prefix: &str| Auth { header: Some("Authorization".to_owned()), prefix: prefix.to_owned(), ..Auth::default() };
    let [kind, http] = ["type", "scheme"].map(|key| scheme[key].as_str().unwrap_or_default().to_lowercase());
    match (kind.as_str(), http.as_str()) {
        ("apikey", _) => {
            let (place, name) = place_and_name(scheme);
            placed(&place, &name, &scheme["description"])
        }
        ("basic", _) | ("http", "basic") => Some(Auth { base64: true, ..header("Basic ") }),
        ("oauth2", _) => Some(Auth {
            oauth2: tokens_from.and_then(|base_url| client_credentials(scheme, base_url)),
            ..header("Bearer ")
        }),
        ("openidconnect", _) | ("http", "bearer") => Some(header("Bearer ")),
        _ => None,
    }
}

/// A flow has one name in OpenAPI 2 and another in 3.
pub fn flow_in<'s>(scheme: &'s Value, name_in_2: &str, name_in_3: &str) -> Option<&'s Value> {
    if scheme["flow"] == name_in_2 { Some(scheme) } else { scheme["flows"].get(name_in_3) }
}

pub fn client_credentials(scheme: &Value, base_url: &str) -> Option<OAuth2> {
    let flow = flow_in(scheme, "application", "clientCredentials")?;
    Some(OAuth2 { token_url: servers::oauth_url(&flow["tokenUrl"], base_url)?, ..OAuth2::default() })
}

pub fn is_at(auth: &Auth, place: &str, name: &str) -> bool {
    match place {
        "header" => auth.header.as_ref().is_some_and(|header| header.eq_ignore_ascii_case(name)),
        "cookie" => auth.prefix.strip_suffix('=') == Some(name),
        "query" => auth.query.as_deref() == Some(name),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The key in place, as a request would carry it.
    fn sent(auth: &Auth) -> String {
        let key = if auth.base64 { "base64(KEY)" } else { "KEY" };
        match &auth.header {
            Some(header) => format!("{header}: {}{key}", auth.prefix),
            None => format!("?{}={key}", auth.query.as_ref().unwrap()),
        }
    }

    #[test]
    fn a_scheme_says_where_the_key_goes() {
        let key = |place: &str, name: &str, about: &str| json!({"type": "apiKey", "in": place, "name": name, "description": about});
        let cases = [
            (key("header", "X-Key", ""), Some("X-Key: KEY")),
            (key("query", "key", ""), Some("?key=KEY")),
            (key("cookie", "sid", ""), Some("Cookie: sid=KEY")),
            (key("header", "authorization", ""), Some("Authorization: KEY")),
            (key("header", "Authorization", "Send `Authorization: Token <key>`."), Some("Authorization: Token KEY")),
            (key("header", "Authorization", "A bearer token."), Some("Authorization: Bearer KEY")),
            (json!({"type": "http", "scheme": "Bearer"}), Some("Authorization: Bearer KEY")),
            (json!({"type": "oauth2"}), Some("Authorization: Bearer KEY")),
            (json!({"type": "http", "scheme": "basic"}), Some("Authorization: Basic base64(KEY)")),
            (json!({"type": "basic"}), Some("Authorization: Basic base64(KEY)")),
            (json!({"type": "http", "scheme": "digest"}), None),
            (json!({"type": "mutualTLS"}), None),
        ];
        for (scheme, expected) in cases {
            assert_eq!(of_scheme(&scheme, None).as_ref().map(sent).as_deref(), expected, "{scheme}");
        }
    }
}
