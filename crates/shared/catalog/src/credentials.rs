//! What each provider lets an account store as its own credential.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_terms::{
    authorizer::redirect_uri,
    connector::{Auth, ErrorRule, Variable},
    network::MayBePrivate,
    request::is_header_text,
};
use toolbooth_wire::{
    ApiError,
    credential::{CredentialField, CredentialForm, NewCredential, OauthForm},
    limits::{PROVIDER_KEY_CHARS_MAX, PROVIDER_KEY_CHARS_MIN},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProviderSettings {
    /// The names under the provider's `auth`, in order.
    pub required_secrets: Vec<String>,
    /// Those that only some of its tools take.
    pub other_secrets: Vec<String>,
    pub variables: BTreeMap<String, Variable>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connection: Option<Box<ConnectionSettings>>,
}

/// How people connect a provider by OAuth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConnectionSettings {
    /// With the provider's own scopes, and the operator's addresses.
    pub auth: Auth,
    /// Those that only some of its tools need.
    pub other_scopes: Vec<String>,
    pub base_url: String,
    /// The provider's default ones, which say when it has refused a token.
    pub error_rules: Vec<ErrorRule>,
    pub may_be_private: MayBePrivate,
}

impl ConnectionSettings {
    pub fn scopes(&self) -> &[String] {
        self.auth.oauth2.as_ref().map_or(&[], |oauth| &oauth.scopes)
    }

    fn form(&self, provider: &str, origin: &str, has_setting: &dyn Fn(&str) -> bool) -> OauthForm {
        OauthForm {
            missing_settings: self.auth.required_names().filter(|name| !has_setting(name)).cloned().collect(),
            redirect_uri: redirect_uri(origin, provider),
            scopes: self.scopes().to_vec(),
            other_scopes: self.other_scopes.clone(),
        }
    }
}

impl ProviderSettings {
    /// Of every secret and variable that the operator can set.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        let client = self.connection.iter().flat_map(|connection| connection.auth.names());
        self.secrets().chain(client).chain(self.variables.values().map(|variable| &variable.setting))
    }

    /// If so, a `secret` that is stored for it is a token that was made by hand.
    pub fn takes_only_tokens(&self) -> bool {
        self.connection.is_some() && self.secrets().next().is_none()
    }

    fn secrets(&self) -> impl Iterator<Item = &String> {
        self.required_secrets.iter().chain(&self.other_secrets)
    }

    pub fn form(&self, provider: &str, origin: &str, has_setting: &dyn Fn(&str) -> bool) -> CredentialForm {
        let field = |name: &String, required: bool| CredentialField { name: name.clone(), required };
        CredentialForm {
            provider: provider.to_owned(),
            secrets: self.secrets().map(|name| field(name, self.required_secrets.contains(name))).collect(),
            variables: self.variables.iter().map(|(name, variable)| field(name, variable.default.is_none())).collect(),
            oauth: self.connection.as_ref().map(|connection| connection.form(provider, origin, has_setting)),
        }
    }

    /// The credential as it is stored. A refusal quotes nothing that was sent, since that may be a key.
    pub fn accept(&self, mut own: NewCredential) -> Result<NewCredential, ApiError> {
        for value in own.secret.iter_mut().chain(own.secrets.values_mut()).chain(own.variables.values_mut()) {
            *value = value.trim().to_owned();
        }
        self.check_secrets(&own)?;
        self.check_variables(&own)?;
        Ok(own)
    }

    fn check_secrets(&self, own: &NewCredential) -> Result<(), ApiError> {
        if own.secrets.keys().any(|name| self.secrets().all(|known| known != name)) {
            return Err(ApiError::invalid("secrets", format!("can have only {}", listed(self.secrets()))));
        }
        let first = self.secrets().next();
        let shorthand = own.secret.as_ref().map(|text| ("secret".to_owned(), text, true));
        let named = own.secrets.iter().map(|(name, text)| (format!("secrets.{name}"), text, Some(name) == first));
        for (field, text, is_first) in shorthand.into_iter().chain(named) {
            // The others can be ids, which are often short.
            check_secret(&field, text, if is_first { PROVIDER_KEY_CHARS_MIN } else { 1 })?;
        }

        let is_given = |name: &String| own.secrets.contains_key(name) || (Some(name) == first && own.secret.is_some());
        match &self.required_secrets[..] {
            [only] if !is_given(only) => Err(ApiError::invalid("secret", "is required")),
            all if !all.iter().all(is_given) => Err(ApiError::invalid("secrets", format!("must have {}", listed(all)))),
            [] if own.secret.is_none() && own.secrets.is_empty() && own.variables.is_empty() => {
                Err(ApiError::invalid("secrets", "or `variables` must have something in it"))
            }
            _ => Ok(()),
        }
    }

    fn check_variables(&self, own: &NewCredential) -> Result<(), ApiError> {
        if own.variables.keys().any(|name| !self.variables.contains_key(name)) {
            return Err(ApiError::invalid("variables", format!("can have only {}", listed(self.variables.keys()))));
        }
        for (name, variable) in &self.variables {
            let field = format!("variables.{name}");
            match own.variables.get(name) {
                Some(value) if !variable.allows(value) => return Err(ApiError::invalid(&field, variable.rule())),
                None if variable.default.is_none() => return Err(ApiError::invalid(&field, "is required")),
                _ => {}
            }
        }
        Ok(())
    }
}

pub fn check_secret(field: &str, text: &str, chars_min: usize) -> Result<(), ApiError> {
    if (chars_min..=PROVIDER_KEY_CHARS_MAX).contains(&text.len()) && is_header_text(text) {
        return Ok(());
    }
    Err(ApiError::invalid(
        field,
        format!("must have {chars_min} to {PROVIDER_KEY_CHARS_MAX} printable ASCII characters"),
    ))
}

fn listed<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<&str> = names.into_iter().map(String::as_str).collect();
    if names.is_empty() { "what the provider takes, which is nothing".to_owned() } else { names.join(" and ") }
}
