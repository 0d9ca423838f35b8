//! What the OAuth endpoints and an account tell each other about an app.

use serde::{Deserialize, Serialize};
use toolbooth_wire::{
    HOUR_MS,
    account::{Budget, Scope},
    approval::ApprovalRule,
};

pub const SIGN_IN_MS: i64 = 12 * HOUR_MS;
pub const ACCESS_MS: i64 = HOUR_MS;

/// What the owner agreed to, and what the app must show to get its first tokens.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Consent {
    pub name: String,
    pub scopes: Vec<Scope>,
    pub budget: Budget,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub approval: Option<ApprovalRule>,
    /// A digest of the client's id.
    pub client: String,
    pub redirect_uri: String,
    pub challenge: String,
    pub resource: String,
}

/// A code or a refresh token, offered for new tokens.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TokenExchange {
    #[serde(rename = "pass_id")]
    pub delegation_id: String,
    pub offered: String,
    pub client: String,
    /// With a code: the verifier's challenge.
    pub challenge: Option<String>,
    pub redirect_uri: Option<String>,
    pub resource: Option<String>,
    /// The hashes of the new tokens.
    pub access: String,
    pub refresh: String,
}

/// A refusal is an answer here, not an error, because a replay must end the delegation for good.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exchanged {
    Granted(Vec<Scope>),
    Refused(String),
    OtherResource,
}
