//! The secrets and settings that a provider takes, and where each goes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{is_default, pointer::Pointer};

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

/// OAuth 2: the client credentials grant or, with `authorization_url`, a connection that each person makes.
#[serde_with::apply(Option => #[serde(default, skip_serializing_if = "Option::is_none")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth2 {
    pub token_url: String,
    /// The name of the Worker secret that holds the client's id.
    pub client_id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub scopes: Vec<String>,
    /// Without it, `basic` is tried and then `body`.
    pub client_auth: Option<ClientAuth>,
    /// More fields for the token request, such as `audience`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, String>,
    /// Where a person is sent to allow the connection. The keys after this one need it.
    pub authorization_url: Option<String>,
    /// More fields for that address, such as `access_type`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub authorization_parameters: BTreeMap<String, String>,
    /// The name of the field that has the scopes there. The default is `scope`.
    pub scope_parameter: Option<String>,
    /// The default is a space.
    pub scope_separator: Option<String>,
    /// `false` for a server that refuses PKCE from a client which has a secret.
    pub pkce: Option<bool>,
    /// Where the reply to a code has the token, if not at its top.
    pub token_at: Option<Pointer>,
    /// A code that comes back with another `iss` is refused.
    pub issuer: Option<String>,
    /// So is one that comes with no `iss`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub always_sends_iss: bool,
    /// What the token is for, by RFC 8707. For an MCP server that is its address.
    pub resource: Option<String>,
    /// Where the gateway registers itself, by RFC 7591, if the operator has set no client.
    pub registration_url: Option<String>,
    /// The server takes the address of a metadata document as a client's id.
    #[serde(default, skip_serializing_if = "is_default")]
    pub takes_client_document: bool,
    pub revocation_url: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub revocation_style: RevocationStyle,
    /// Without it, the `email` of an ID token says which account is connected.
    pub identity: Option<IdentitySpec>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RevocationStyle {
    /// RFC 7009.
    #[default]
    Standard,
    /// A DELETE of `CLIENT_ID/token` below the address.
    Github,
}

/// How to ask the provider which account a token is of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IdentitySpec {
    /// Follows the provider's base URL.
    pub path: String,
    pub at: Pointer,
}

/// Where a token request has the client's id and secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClientAuth {
    Basic,
    Body,
    /// The client has no secret. Only a connection can do without one.
    None,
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

impl OAuth2 {
    pub fn registers_itself(&self) -> bool {
        self.registration_url.is_some() || self.takes_client_document
    }
}

impl Auth {
    /// Its OAuth keys, if each person connects it.
    pub fn connection(&self) -> Option<&OAuth2> {
        self.oauth2.as_ref().filter(|oauth| oauth.authorization_url.is_some())
    }

    /// Those of [`Auth::names`] that the operator must set.
    pub fn required_names(&self) -> impl Iterator<Item = &String> {
        self.names().filter(|name| match self.connection() {
            Some(oauth) if oauth.registers_itself() => false,
            Some(oauth) if oauth.client_auth == Some(ClientAuth::None) => **name != self.secret,
            _ => true,
        })
    }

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
