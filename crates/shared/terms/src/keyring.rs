//! The values of a connector's secrets and variables for one call: all the operator's, or all an account's own.

use std::collections::BTreeMap;

use toolbooth_wire::credential::NewCredential;

use crate::{
    connector::{Auth, Connector, Variable},
    text::{is_header_text, placeholders},
};

/// A client's id is no secret under OAuth, and a short one is too often an ordinary word.
const HIDDEN_ID_CHARS_MIN: usize = 8;
/// Stands for each variable while an input is only being checked.
const UNKNOWN_VALUE: &str = "x";

#[derive(Default)]
pub struct Keyring {
    secrets: BTreeMap<String, String>,
    variables: BTreeMap<String, String>,
    /// The last is the one to send.
    tokens: Vec<String>,
}

impl Keyring {
    /// `None` if anything is missing or unusable.
    pub fn of_operator(connector: &Connector, setting: impl Fn(&str) -> Option<String>) -> Option<Self> {
        Self::gather(connector, &setting, |_, variable| setting(&variable.setting))
    }

    /// The same. Nothing of the operator's stands in, so an account's host never gets the operator's key.
    pub fn of_account(connector: &Connector, own: &NewCredential) -> Option<Self> {
        let secret = |name: &str| {
            let is_first =
                connector.auth.as_ref().is_some_and(|auth| auth.secret == name) && !connector.starts_with_other_secret;
            own.secrets.get(name).or(own.secret.as_ref().filter(|_| is_first)).cloned()
        };
        Self::gather(connector, secret, |name, _| own.variables.get(name).cloned())
    }

    /// For a connection's token, which goes to the operator's host. The client's secret is never sent with it.
    pub fn of_connection<'a>(
        connector: &Connector,
        tokens: impl Iterator<Item = &'a str>,
        setting: impl Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        let mut keyring = Self::with_variables(&connector.variables, |_, variable| setting(&variable.setting))?;
        let client_id = &connector.connection()?.client_id;
        keyring.secrets.extend(setting(client_id).filter(|id| is_header_text(id)).map(|id| (client_id.clone(), id)));
        tokens.for_each(|token| keyring.add_token(token.to_owned()));
        Some(keyring)
    }

    fn gather(
        connector: &Connector,
        secret: impl Fn(&str) -> Option<String>,
        value_of: impl Fn(&str, &Variable) -> Option<String>,
    ) -> Option<Self> {
        let mut keyring = Self::with_variables(&connector.variables, value_of)?;
        for name in connector.all_auth().flat_map(Auth::names) {
            keyring.secrets.insert(name.clone(), secret(name).filter(|text| is_header_text(text))?);
        }
        Some(keyring)
    }

    pub fn with_variables(
        variables: &BTreeMap<String, Variable>,
        value_of: impl Fn(&str, &Variable) -> Option<String>,
    ) -> Option<Self> {
        let mut keyring = Self::default();
        for (name, variable) in variables {
            let value = match value_of(name, variable) {
                Some(given) if variable.allows(&given) => given,
                Some(_) => return None,
                None => variable.default.clone()?,
            };
            keyring.variables.insert(name.clone(), value);
        }
        Some(keyring)
    }

    pub fn add_token(&mut self, token: String) {
        self.tokens.retain(|known| *known != token);
        self.tokens.push(token);
    }

    pub fn token(&self) -> Option<&str> {
        self.tokens.last().map(String::as_str)
    }

    pub fn secret(&self, name: &str) -> Option<&str> {
        self.secrets.get(name).map(String::as_str)
    }

    /// What a request to the API carries for this entry.
    pub fn key_for(&self, auth: &Auth) -> Option<&str> {
        if auth.oauth2.is_some() { self.token() } else { self.secret(&auth.secret) }
    }

    pub fn address(&self, template: &str) -> String {
        let mut address = template.to_owned();
        for name in placeholders(template) {
            let value = self.variables.get(name).map_or(UNKNOWN_VALUE, String::as_str);
            address = address.replace(&format!("{{{name}}}"), value);
        }
        address
    }

    /// All that must be taken out of a reply.
    pub fn hidden(&self, connector: &Connector) -> Vec<&str> {
        let mut hidden: Vec<&str> = self.tokens.iter().map(String::as_str).collect();
        for (index, auth) in connector.all_auth().enumerate() {
            hidden.extend(self.secret(&auth.secret).filter(|secret| index == 0 || !is_short_id(secret)));
            let client_id = auth.oauth2.as_ref().and_then(|oauth| self.secret(&oauth.client_id));
            hidden.extend(client_id.filter(|id| id.len() >= HIDDEN_ID_CHARS_MIN));
        }
        hidden
    }
}

/// Taking `42` out of a reply would break its numbers, and hide nothing that could not be guessed.
fn is_short_id(text: &str) -> bool {
    const TELLING_CHARS_MIN: usize = 3;
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
    text.len() < if is_number { HIDDEN_ID_CHARS_MIN } else { TELLING_CHARS_MIN }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use url::Url;

    use super::*;

    #[test]
    fn no_value_of_a_variable_leaves_the_providers_domain_or_its_place_in_the_path() {
        let connector: Connector = serde_json::from_value(json!({
            "base_url": "https://{tenant}.example.com/{tenant}/api", "variables": {"tenant": {"setting": "TENANT"}},
            "request": {"method": "GET", "path": "/"}, "max_duration_ms": 1, "effects": "read",
        }))
        .unwrap();
        let pieces = ["a", "Z", "7", "-", "_", ".", "/", "\\", "@", ":", "#", "?", "%2e", "\t", "。", "／", "{tenant}"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..5_000 {
            let value: String = (0..random.usize(..4)).map(|_| random.choice(pieces).unwrap()).collect();
            let Some(keyring) = Keyring::of_operator(&connector, |_| Some(value.clone())) else { continue };
            let url = Url::parse(&keyring.address(&connector.base_url)).unwrap();
            assert_eq!(url.as_str(), format!("https://{}.example.com/{value}/api", value.to_lowercase()));
            assert_eq!((url.host_str().unwrap().matches('.').count(), url.path().matches('/').count()), (2, 2));
            accepted += 1;
        }
        assert!(accepted > 100);
    }
}
