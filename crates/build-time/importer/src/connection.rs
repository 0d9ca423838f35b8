//! What both kinds of import say of a provider that each person connects.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_terms::{
    authorizer::redirect_uri,
    connector::{Auth, OAuth2},
    grant::server_of,
};
use toolbooth_wire::json;

/// A server gives a refresh token only to a client that asks for this, if it has such a scope.
pub const OFFLINE_SCOPE: &str = "offline_access";

/// Whether an import writes tools that run on people's own accounts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Connect {
    #[default]
    Never,
    /// Where the description has no way that needs no person.
    IfNeeded,
    /// Wherever the description allows it.
    Always,
}

/// What the maintainer must do before anyone can connect. `None` for a secret that is no connection's.
pub fn note(provider: &str, auth: &Auth) -> Option<String> {
    let oauth = auth.connection()?;
    let redirect = redirect_uri("ORIGIN", provider);
    let steps = format!(
        "an app at the provider, with the redirect URI {redirect} (ORIGIN is the gateway's address), and set {}",
        settings(auth, oauth)
    );
    let advice = match oauth {
        OAuth2 { registration_url: Some(_), .. } => {
            format!("The gateway registers itself. To use a client of your own instead, register {steps}")
        }
        OAuth2 { takes_client_document: true, .. } => {
            format!("The provider must be able to reach the gateway over HTTPS. If it cannot, register {steps}")
        }
        _ => format!("Register {steps}"),
    };
    Some(format!("Each person connects their own account. {advice}."))
}

fn settings(auth: &Auth, oauth: &OAuth2) -> String {
    if auth.required_names().any(|name| *name == auth.secret) {
        return format!("{} and {}", oauth.client_id, auth.secret);
    }
    format!("{} and, if the app has a secret, {}", oauth.client_id, auth.secret)
}

/// The token URL of a provider's connection, with the name of its client's secret.
fn token_url(provider: &Value) -> Option<(&str, &Value)> {
    let entries = ["auth", "other_auth"].into_iter().filter_map(|key| provider.get(key)).flat_map(json::listed);
    let mut connections = entries.filter(|auth| auth.pointer("/oauth2/authorization_url").is_some());
    connections.find_map(|auth| Some((auth.pointer("/oauth2/token_url")?.as_str()?, auth.get("secret")?)))
}

/// A description must not be able to send a client's secret to another server by changing.
pub fn check_same_server(before: &Value, after: &Value) -> Result<(), String> {
    match (token_url(before), token_url(after)) {
        (Some((old, secret)), Some((new, same))) if secret == same && server_of(old) != server_of(new) => Err(format!(
            "The token URL was {old}, and is now {new}, which would be sent the client's secret. If that is right, put \
             it as `token_url` in provider.yaml, and import again."
        )),
        _ => Ok(()),
    }
}
