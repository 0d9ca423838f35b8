//! What a provider's reply means.

use serde_json::{Map, Value};
use toolbooth_wire::{
    RunError,
    connection::add_scopes,
    contract::Effects,
    run::{BillingReason, Origin},
};

use crate::{
    authorizer::challenge_parameter,
    bill::Ending,
    condition::Subject,
    connector::{Connector, ErrorRule},
    reply::{Content, Reply},
};

pub const CREDENTIAL_REFUSED: &str = "PROVIDER_CREDENTIAL_REFUSED";
const CONNECTION_REQUIRED: &str = "CONNECTION_REQUIRED";
pub const RATE_LIMITED: &str = "PROVIDER_RATE_LIMITED";

/// The error that a reply amounts to, if any.
pub fn error(connector: &Connector, reply: &Reply, own_key: bool) -> Option<RunError> {
    let response = &connector.response;
    let rule = response.errors.iter().find(|rule| rule.when.holds(reply));
    if rule.is_none() && reply.is_2xx() && !response.error_when.holds(reply) {
        return None;
    }
    // A seller has no key to refuse, and may have been paid. It must not be able to put that on the operator.
    let is_seller = connector.x402.is_some();
    if reply.lacked_contact && !is_seller && [403, 429].contains(&reply.status) {
        let message = "The provider wants a contact in `User-Agent`, and the operator has not set TOOLBOOTH_CONTACT.";
        return Some(RunError {
            details: evidence(reply),
            ..RunError::new("CONTACT_MISSING", message, Origin::Platform, false)
        });
    }
    let key_owner = match (is_seller, own_key) {
        (true, _) => Origin::Provider,
        (false, true) => Origin::Client,
        (false, false) => Origin::Platform,
    };
    // After a server error a write may have happened, so trying again is the caller's call.
    let safe_again = if connector.effects == Effects::Read { Some(true) } else { None };
    let (code, origin, retryable) = match reply.status {
        // It says nothing of the input or the key, and the first request has had its effect.
        _ if reply.is_secondhand => ("PROVIDER_ERROR", Origin::Provider, safe_again),
        400 | 404 | 422 => ("PROVIDER_REJECTED_INPUT", Origin::Client, Some(false)),
        401..=403 if !is_seller => (CREDENTIAL_REFUSED, key_owner, Some(false)),
        429 => (RATE_LIMITED, Origin::Provider, Some(true)),
        408 | 503 => ("PROVIDER_ERROR", Origin::Provider, Some(true)),
        300..=499 => ("PROVIDER_ERROR", Origin::Provider, Some(false)),
        500.. => ("PROVIDER_ERROR", Origin::Provider, safe_again),
        _ => ("PROVIDER_ERROR", Origin::Provider, None),
    };
    let origin = match rule.and_then(|rule| rule.origin) {
        // A rule that blames the platform means the key, which may be the account's.
        Some(Origin::Platform) => key_owner,
        other => other.unwrap_or(origin),
    };
    let message = match reply.status {
        status @ 200..=299 => format!("The provider answered HTTP {status} with an error."),
        status @ (301..=303 | 307 | 308) => {
            format!("The provider answered HTTP {status}, a redirect that the tool does not follow.")
        }
        status if reply.is_secondhand => {
            format!("The provider redirected the request, and the answer there was HTTP {status}.")
        }
        status => format!("The provider answered HTTP {status}."),
    };
    Some(RunError {
        retryable: rule.and_then(|rule| rule.retryable).or(retryable),
        details: evidence(reply),
        ..RunError::new(rule.and_then(|rule| rule.code.as_deref()).unwrap_or(code), message, origin, false)
    })
}

/// What a reply says is wrong with a connection.
pub enum GrantFault {
    Token,
    /// With the scopes to ask for.
    Scope(Vec<String>),
}

/// `granted` are the scopes that the provider says it gave.
pub fn grant_fault(connector: &Connector, reply: &Reply, granted: &[String]) -> Option<GrantFault> {
    let oauth = connector.connection().filter(|_| !reply.is_secondhand)?;
    let rule = connector.response.errors.iter().find(|rule| rule.when.holds(reply));
    let code = rule.and_then(|rule| rule.code.as_deref());
    let challenge = |name: &str| challenge_parameter(reply.header("www-authenticate")?, name);

    let was_withheld = !granted.is_empty() && oauth.scopes.iter().any(|scope| !granted.contains(scope));
    let lacks_scope = match reply.status {
        _ if code == Some(CONNECTION_REQUIRED) => true,
        401 | 403 if challenge("error") == Some("insufficient_scope") => true,
        status => status == 403 && code.is_none() && was_withheld,
    };
    if lacks_scope {
        // Other servers list every scope that would do, the widest among them.
        let named = challenge("scope").filter(|_| connector.request.mcp.is_some()).unwrap_or_default();
        let mut scopes = oauth.scopes.clone();
        add_scopes(&mut scopes, named.split(' '));
        return Some(GrantFault::Scope(scopes));
    }
    refuses_token(&connector.response.errors, reply).then_some(GrantFault::Token)
}

pub fn refuses_token(rules: &[ErrorRule], reply: &impl Subject) -> bool {
    let code = rules.iter().find(|rule| rule.when.holds(reply)).and_then(|rule| rule.code.as_deref());
    code.map_or(reply.http_status() == Some(401), |code| code == CREDENTIAL_REFUSED)
}

/// The start of the provider's reply, for a run's `error.details`.
pub fn evidence(reply: &Reply) -> Option<Map<String, Value>> {
    // The page of a redirect repeats its address, which may open what was not paid for.
    if reply.is_redirect() {
        return None;
    }
    let excerpt = reply.excerpt()?;
    let mut details = Map::new();
    details.insert("body".to_owned(), excerpt.text.into());
    details.insert("truncated".to_owned(), excerpt.is_truncated.into());
    if reply.content != Content::Json {
        details.insert("content_type".to_owned(), reply.content_type.clone().into());
    }
    if excerpt.is_base64 {
        details.insert("encoding".to_owned(), "base64".into());
    }
    Some(details)
}

/// A refused key or a rate limit means that the provider did no work, whatever the tool's rule for errors.
pub fn error_ending(error: &RunError) -> Ending {
    match error.origin {
        Origin::Platform => Ending::Unbilled(BillingReason::WaivedPlatformError),
        _ if [CREDENTIAL_REFUSED, CONNECTION_REQUIRED, RATE_LIMITED].contains(&error.code.as_str()) => {
            Ending::Unbilled(BillingReason::WaivedProviderError)
        }
        _ => Ending::Error,
    }
}

/// For a reply that is not an error.
pub fn success_ending(connector: &Connector, reply: &Reply) -> Ending {
    if connector.response.empty_when.holds(reply) {
        Ending::Empty
    } else if connector.response.free_when.holds(reply) {
        Ending::Free
    } else {
        Ending::Success
    }
}
