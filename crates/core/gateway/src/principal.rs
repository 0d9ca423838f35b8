//! Who a request is from.

use toolbooth_auth::Actor;
use toolbooth_platform::fair::Party;
use toolbooth_wire::{ApiError, people::Person};

/// The detail that marks a 401 for no credential at all.
pub const CREDENTIAL_MISSING: &str = "credential_missing";

#[derive(Clone)]
pub enum Principal {
    Anonymous,
    /// Without a person, it has shown the admin token.
    Admin(Option<Person>),
    /// The key or token is ours. Its account decides whether it is live and what it may do.
    Key {
        account_id: String,
        actor: Actor,
    },
}

impl Principal {
    /// Whose share of the isolate it uses. `None` for an anonymous caller.
    pub fn party(&self) -> Option<Party> {
        match self {
            Self::Key { account_id, actor: Actor::Key { id, .. } | Actor::Delegate { id, .. } } => {
                Some(Party::of(account_id).member(id))
            }
            Self::Admin(_) | Self::Key { actor: Actor::Admin, .. } => Some(Party::of("operator")),
            Self::Anonymous => None,
        }
    }

    pub fn named_operator(&self) -> Option<Person> {
        if let Self::Admin(person) = self { person.clone() } else { None }
    }

    pub fn is_delegate(&self) -> bool {
        matches!(self, Self::Key { actor: Actor::Delegate { .. }, .. })
    }
}

pub fn credential_missing() -> ApiError {
    ApiError::unauthorized("This needs a credential.").with(CREDENTIAL_MISSING, true)
}
