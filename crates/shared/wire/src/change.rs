//! The log of what operators and owners have changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Millis, people::Person};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub created_at: Millis,
    /// Null for a change to the whole gateway.
    pub account_id: Option<String>,
    pub by: Author,
    /// Such as `credit`, `revoke_key` or `set_budget`.
    pub action: String,
    /// What was asked for. It never has a key or a secret.
    pub details: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Author {
    pub is_operator: bool,
    /// The person's address or name, the key's name, or `admin token`.
    pub name: String,
    pub person_id: Option<String>,
    pub key_id: Option<String>,
}

impl Author {
    /// Without a person, it is whoever has the admin token.
    pub fn operator(person: Option<&Person>) -> Self {
        Self {
            is_operator: true,
            name: person.map_or("admin token", Person::label).to_owned(),
            person_id: person.map(|person| person.person_id.clone()),
            key_id: None,
        }
    }
}

/// Newest first.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ChangePage {
    pub changes: Vec<Change>,
    pub next_cursor: Option<String>,
}
