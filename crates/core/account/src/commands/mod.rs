//! Finds out who a message is from, and has it answered.

mod connections;
mod operations;
mod prepared;
mod request;
mod stages;

use toolbooth_protocol::{Command, Message};
use toolbooth_sql::TransactionError;
use toolbooth_wire::routes::Operation;

pub use self::request::Outcome;
use self::request::Request;
use crate::{access::Who, purchases::Listeners, rules::purchases::retries::Retries, transaction::Transaction};

pub fn obey(
    tx: &mut Transaction<'_>,
    listeners: &mut Listeners,
    message: &Message,
) -> Result<Outcome, TransactionError> {
    let access = &tx.state.access;
    let who = Who::authenticate(&message.actor, &access.keys, &access.delegations, tx.state.now())?;
    if who.member_at_console().is_none() || !is_about_their_own(&message.command) {
        who.check(message.guard)?;
    }
    let request = Request::new(who, message);
    let mut retries = Retries::new(listeners, message.request_id.as_deref());
    let outcome = prepared::carry_out(tx, &request, &mut retries, &message.command)?;
    Ok(request.finish(tx, outcome)?)
}

/// A member at the console may give these without `manage`, for their own keys and connections. They cannot loosen a
/// key, but can make another, so only their own budget and rules bind them. Their agents may not: one that could connect an
/// account would choose where the others' calls go.
fn is_about_their_own(command: &Command) -> bool {
    use Operation::*;
    match command {
        Command::Perform { operation, .. } => {
            [ListKeys, RevokeKey, ListCredentials, RemoveCredential, Disconnect].contains(operation)
        }
        Command::CreateKey { .. } | Command::SetCredential { .. } | Command::Connection(_) | Command::Check => true,
        _ => false,
    }
}
