//! URL elicitation: a host that can open links offers its user the page of an approval or a connection, and sends the
//! call again. No session is kept, so what is known of the first call comes back signed.

use toolbooth_platform::{Env, settings};
use toolbooth_wire::{ApiError, Hint, HintCode, json, routes::Operation};

use crate::principal::Principal;

pub struct Visit {
    pub url: String,
    pub message: String,
}

impl Visit {
    /// The first that the hints of a blocked call, or of a job that waits, ask for.
    pub fn among(hints: &[Hint]) -> Option<Self> {
        hints.iter().find_map(|hint| {
            let text = |name: &str| hint.params.get(name)?.as_str();
            let message = match hint.code {
                HintCode::Connect => {
                    format!("Connect an account at {}, so that the call can be made.", text("provider")?)
                }
                HintCode::AskOwner if text("approval_id").is_some() => {
                    "The account's owner must approve the call.".to_owned()
                }
                _ => return None,
            };
            Some(Self { url: text("url")?.to_owned(), message })
        })
    }
}

/// It allows nothing. It only says that the link has been offered, so that the call waits and does not ask again.
pub fn state(env: &Env, principal: &Principal, operation: Operation) -> Result<String, ApiError> {
    let holder =
        if let Principal::Key { account_id, actor } = principal { Some((account_id, actor.holder())) } else { None };
    Ok(settings::secrets(env)?.signature("visit", &json::text(&(holder, operation))))
}
