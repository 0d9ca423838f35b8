//! The secrets and settings that a provider takes, and where each goes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::is_default;

const VARIABLE_CHARS_MAX: usize = 63;

/// One secret. It goes in a `header` or in the `query`, or with neither only where `set` has its name after a `$`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    /// The name of the Worker secret that holds the operator's key.
    pub secret: String,
    pub header: Option<String>,
    pub query: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefix: String,
    /// Encode the key first, as HTTP Basic needs for `user:password`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base64: bool,
    /// The secret is a client secret, and what is sent is a token fetched with it: by default, as a bearer token.
    pub oauth2: Option<OAuth2>,
}

/// The client credentials grant of OAuth 2.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth2 {
    pub token_url: String,
    /// The name of the Worker secret that holds the client's id.
    pub client_id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scopes: Vec<String>,
    /// Without it, `basic` is tried and then `body`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client_auth: Option<ClientAuth>,
    /// More fields for the token request, such as `audience`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, String>,
}

/// Where a token request has the client's id and secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientAuth {
    Basic,
    Body,
}

/// A part of an address that the operator sets, or that an account stores with its own key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    /// The name of the Worker secret or variable that holds the operator's value.
    pub setting: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// The only values that it may have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub values: Vec<String>,
}

impl Auth {
    /// Its secret's name, and the client id's if it has one.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        [&self.secret].into_iter().chain(self.oauth2.iter().map(|oauth| &oauth.client_id))
    }
}

impl Variable {
    /// A label has no character that could end the host or a segment of the path.
    fn is_label(text: &str) -> bool {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        (1..=VARIABLE_CHARS_MAX).contains(&text.len()) && text.bytes().all(is_allowed)
    }

    /// The catalog's own values can have dots.
    pub fn can_be_listed(value: &str) -> bool {
        value.split('.').all(Self::is_label)
    }

    pub fn allows(&self, value: &str) -> bool {
        if self.values.is_empty() {
            return Self::is_label(value);
        }
        self.values.iter().any(|listed| listed.eq_ignore_ascii_case(value))
    }

    /// What [`Variable::allows`], in words.
    pub fn rule(&self) -> String {
        if self.values.is_empty() {
            return format!("must be 1 to {VARIABLE_CHARS_MAX} letters, digits, `-` or `_`, with no dot");
        }
        format!("must be one of {}", self.values.join(", "))
    }
}
