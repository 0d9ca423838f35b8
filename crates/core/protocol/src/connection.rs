//! What the edge, an account and its object tell each other about connections. Tokens travel only sealed.

use serde::{Deserialize, Serialize};
use toolbooth_auth::Holder;
use toolbooth_terms::token::TokenFault;
use toolbooth_wire::{Millis, connection::ConnectionKind};

/// A connection as its maker names it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConnectionName {
    pub provider: String,
    pub name: String,
    pub shared: bool,
}

/// A key or a grant, with what the account must know of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sealed {
    pub kind: ConnectionKind,
    pub text: String,
    /// `None` unless it can be renewed.
    pub renew_at: Option<Millis>,
    /// `None` unless the provider has said which it gave.
    pub scopes: Option<Vec<String>>,
    pub identity: Option<String>,
}

impl Sealed {
    pub fn new(kind: ConnectionKind, text: String) -> Self {
        Self { kind, text, renew_at: None, scopes: None, identity: None }
    }
}

/// A flow that a browser has begun. Its account stores it until the browser comes back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConnectionAttempt {
    pub of: ConnectionName,
    /// The flow can be finished only while this lives.
    pub holder: Holder,
    pub scopes: Vec<String>,
    /// The client, sealed, unless it is the operator's.
    pub client: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ConnectionPlan {
    /// Those that it has.
    pub scopes: Vec<String>,
    pub lacked_scopes: Vec<String>,
    /// An earlier flow never came back, or the connection has died. The provider may have forgotten our registration.
    pub doubts_client: bool,
}

/// `id` is that of the attempt and, if it makes a new one, of the connection.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionCommand {
    Store {
        id: String,
        of: ConnectionName,
        sealed: Sealed,
    },
    /// Answers with a [`ConnectionPlan`].
    Plan(ConnectionName),
    Begin {
        id: String,
        attempt: ConnectionAttempt,
    },
    /// Answers with nothing, once one of the caller's has been connected since that time or the wait is over.
    Await {
        provider: String,
        since: Millis,
    },

    // For these the edge has checked the browser's cookie, and asks as the operator.
    Resume {
        id: String,
    },
    Finish {
        id: String,
        sealed: Sealed,
    },
}

/// A connection's grant, on its way to be renewed or revoked.
#[derive(Clone)]
pub struct HeldGrant {
    pub account_id: String,
    pub provider: String,
    pub sealed: String,
}

#[derive(Clone)]
pub enum RenewalFault {
    /// The grant is over, and only its person can make another.
    Dead,
    Failed(TokenFault),
}
