//! Puts a command in the change log, in the transaction that carries it out.

use serde_json::{Value, json};
use toolbooth_sql::SqlError;
use toolbooth_wire::{
    account::Scope,
    change::{Author, Change},
    people::Person,
    routes::Guard,
};

use super::Turn;
use crate::{
    access::who::Who,
    message::{AccountCommand, MemberCommand},
};

/// The action and details under which a command is logged, if it is one that is.
fn entry(command: &AccountCommand) -> Option<(&'static str, Value)> {
    Some(match command {
        AccountCommand::Create { name } => ("create_account", json!({"name": name})),
        AccountCommand::Change(change) => ("change_account", json!(change)),
        AccountCommand::Grant { id, granted: true } => ("grant", json!({"id": id})),
        AccountCommand::Grant { id, granted: false } => ("remove_grant", json!({"id": id})),
        AccountCommand::Credit(credit) => ("credit", json!(credit)),
        AccountCommand::Adjust(adjustment) => ("adjust", json!(adjustment)),
        AccountCommand::Refund { run_id, refund } => {
            ("refund", json!({"run_id": run_id, "amount_usd": refund.amount_usd, "reference": refund.reference}))
        }
        AccountCommand::CreateKey { key_id, key, .. } => ("create_key", json!({"key_id": key_id, "key": key})),
        AccountCommand::RevokeKey { key_id } => ("revoke_key", json!({"key_id": key_id})),
        AccountCommand::SetAllowList { key_id, list } => ("set_allow_list", json!({"key_id": key_id, "list": list})),
        AccountCommand::SetApprovalRule { key_id, rule } => {
            ("set_approval_rule", json!({"key_id": key_id, "rule": rule}))
        }
        AccountCommand::Decide { id, decision } => {
            ("decide_approval", json!({"approval_id": id, "decision": decision.decision}))
        }
        AccountCommand::Delegate { id, consent: Some(app), .. } => {
            ("connect_app", json!({"app_id": id, "name": app.name, "scopes": app.scopes, "budget": app.budget}))
        }
        AccountCommand::RevokeApp { id } => ("disconnect_app", json!({"app_id": id})),
        AccountCommand::SetBudget { scope, id, budget } => {
            ("set_budget", json!({"scope": scope, "id": id, "budget": budget}))
        }
        AccountCommand::ChangeBudget { scope, id, change } => {
            ("change_budget", json!({"scope": scope, "id": id, "change": change}))
        }
        AccountCommand::SetCredential { provider, sealed: Some(_) } => {
            ("set_credential", json!({"provider": provider}))
        }
        AccountCommand::SetCredential { provider, sealed: None } => {
            ("remove_credential", json!({"provider": provider}))
        }
        AccountCommand::Restore(_) => ("restore", json!({})),
        AccountCommand::Erase { run_id } => ("erase_result", json!({"run_id": run_id})),
        AccountCommand::Members(MemberCommand::Invite { member_id, new }) => {
            ("add_member", json!({"member_id": member_id, "member": new}))
        }
        AccountCommand::Members(MemberCommand::Change { member_id, change }) => {
            ("change_member", json!({"member_id": member_id, "change": change}))
        }
        AccountCommand::Members(MemberCommand::Remove { member_id }) => {
            ("remove_member", json!({"member_id": member_id}))
        }
        _ => return None,
    })
}

impl Turn<'_> {
    /// What to log if the command turns out to change something. An agent's doings are in its runs instead.
    pub(super) fn change_to_log(
        &self,
        who: &Who,
        operator: Option<&Person>,
        command: &AccountCommand,
    ) -> Option<Change> {
        if who.check(Guard::Scope(Scope::Manage)).is_err() && who.member_at_console().is_none() {
            return None;
        }
        let (action, details) = entry(command)?;
        let by = match who.bearer() {
            Err(_) => Author::operator(operator),
            Ok(bearer) => {
                let key = bearer.key().info();
                let key_id = (!bearer.key().is_personal()).then(|| key.key_id.clone());
                Author { is_operator: false, name: key.name.clone(), person_id: key.person_id.clone(), key_id }
            }
        };
        let account_id = Some(self.state.profile.id().to_owned());
        Some(Change { created_at: self.now, account_id, by, action: action.to_owned(), details })
    }

    /// A request that only repeats an earlier one is left out. An operator's change goes to the directory too.
    pub(super) fn log_change(&mut self, change: Change) -> Result<(), SqlError> {
        // The account was made just before this turn.
        let is_creation = change.action == "create_account" && self.state.changes.is_empty()?;
        if !self.state.has_changes() && !is_creation {
            return Ok(());
        }
        let number = self.state.changes.add(&change)?;
        if change.by.is_operator {
            self.state.outbox.report_change(number, change, self.now)?;
        }
        Ok(())
    }
}
