//! Who a message to an account is from.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Actor {
    Admin,
    /// The key itself never leaves the edge.
    Key {
        id: String,
        hash: String,
    },
    /// A cookie or an access token, and the resource that it was shown to.
    #[serde(rename = "pass")]
    Delegate {
        id: String,
        hash: String,
        resource: String,
    },
}

/// A credential that has been accepted, without its proof. A wait and a link last only as long as it does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holder {
    Operator,
    Key(String),
    Delegate(String),
}

impl Actor {
    pub fn holder(&self) -> Holder {
        match self {
            Self::Admin => Holder::Operator,
            Self::Key { id, .. } => Holder::Key(id.clone()),
            Self::Delegate { id, .. } => Holder::Delegate(id.clone()),
        }
    }
}
