//! Puts a command in the change log, together with what it has written.

use serde_json::Value;
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    change::{Author, Change},
    people::Person,
};

use crate::{access::Who, state::State};

/// A request that only repeats an earlier one is left out, and an agent's doings are in its runs instead. An operator's
/// change goes to the directory too.
pub fn log(
    state: &mut State,
    who: &Who,
    operator: Option<&Person>,
    action: &str,
    details: Value,
) -> Result<(), SqlError> {
    let is_agent = !who.manages() && who.member_at_console().is_none();
    // The account was made just before its first event.
    let is_creation = action == "create_account" && state.books.changes.is_empty()?;
    if is_agent || !(state.has_changes() || is_creation) {
        return Ok(());
    }
    let by = match who.bearer() {
        Err(_) => Author::operator(operator),
        Ok(bearer) => {
            let key = bearer.key().info();
            let key_id = (!bearer.key().is_personal()).then(|| key.key_id.clone());
            Author { is_operator: false, name: key.name.clone(), person_id: key.person_id.clone(), key_id }
        }
    };
    let account_id = Some(state.access.profile.id().to_owned());
    let change = Change { created_at: state.now(), account_id, by, action: action.to_owned(), details };
    let number = state.books.changes.add(&change)?;
    if change.by.is_operator {
        state.books.outbox.report_change(number, change, state.now())?;
    }
    Ok(())
}
