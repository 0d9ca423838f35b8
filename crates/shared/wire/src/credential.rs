//! Provider keys, and what each provider takes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Millis;

/// It replaces all that the account has stored for the provider, and can never be read back.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewCredential {
    /// The provider's API key: the first of its secrets, if it has several.
    pub secret: Option<String>,
    /// By the names that `GET /v1/credentials` lists.
    pub secrets: BTreeMap<String, String>,
    /// The values for the variables of the provider's host, by name.
    pub variables: BTreeMap<String, String>,
}

/// What an account can store for one provider.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CredentialForm {
    pub provider: String,
    pub secrets: Vec<CredentialField>,
    pub variables: Vec<CredentialField>,
    /// If people connect it by OAuth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub oauth: Option<OauthForm>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CredentialField {
    pub name: String,
    pub required: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CredentialInfo {
    pub provider: String,
    pub updated_at: Millis,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CredentialList {
    pub credentials: Vec<CredentialInfo>,
    /// Each provider that takes a key. Only `GET` lists them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub providers: Vec<CredentialForm>,
}

/// How a provider is connected by OAuth.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct OauthForm {
    /// The settings that the operator has yet to give. Nobody can connect until then.
    pub missing_settings: Vec<String>,
    /// What the operator registers at the provider.
    pub redirect_uri: String,
    /// They are always asked for.
    pub scopes: Vec<String>,
    /// Those that only some of its tools need.
    pub other_scopes: Vec<String>,
}
