//! Answers the steps of making a connection.

use serde_json::json;
use toolbooth_protocol::connection::ConnectionCommand;
use toolbooth_sql::TransactionError;

use super::request::{Outcome, Request, Switch};
use crate::{rules::access::connections, state::State, waiting::Awaited};

pub fn answer(
    state: &mut State,
    request: &Request<'_>,
    command: &ConnectionCommand,
) -> Result<Outcome, TransactionError> {
    let who = &request.who;
    Ok(match command {
        ConnectionCommand::Store { id, of, sealed } => {
            let info = connections::store(state, who, (id, of), sealed, Vec::new())?;
            request
                .log("connect", json!({"provider": info.provider, "connection": info.in_brief()}))
                .switch(Switch::Access);
            Outcome::done(&info)
        }
        ConnectionCommand::Plan(of) => Outcome::done(&connections::plan(state, who, of)?),
        ConnectionCommand::Begin { id, attempt } => Outcome::done(&connections::begin(state, who, id, attempt)?),
        ConnectionCommand::Resume { id } => Outcome::done(&connections::resume(state, id)?.0),
        ConnectionCommand::Finish { id, sealed } => {
            request.switch(Switch::Access);
            Outcome::done(&connections::finish(state, id, sealed)?)
        }
        ConnectionCommand::Await { provider, since } => {
            let person_id = who.bearer()?.key().person_id().map(String::from);
            Outcome::Wait(Awaited::Connection { person_id, provider: provider.clone(), since: *since })
        }
    })
}
