//! The operations that span accounts.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use toolbooth_auth::{Actor, secrets::account_id};
use toolbooth_protocol::{Command, HealthCommand, Message, OperatorCommand, directory, health::ask_every_shard};
use toolbooth_wire::{
    ApiError,
    account::{Whoami, report_days},
    admin::{AccountListing, Disabled, FeedbackSender, MarginQuery, MarginReport, MarginRow, NewAccount, Takings},
    routes::Operation,
};

use super::{call::Call, output::Output};
use crate::{gateway::Gateway, snapshots};

/// For a command whose answer is the operation's.
pub async fn relay(gateway: &Gateway, command: OperatorCommand) -> Result<Output, ApiError> {
    directory::ask(&gateway.env, command).await.map(Output::relayed)
}

pub async fn create_account(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let NewAccount { name, location_hint } = call.arguments()?;
    let account_id = account_id(gateway.env.random()?);
    let create = Message::new(&account_id, &Actor::Admin, Command::Create { name: name.clone() });
    gateway.send::<IgnoredAny>(&Message { operator: call.principal.named_operator(), ..create }, location_hint).await?;
    let listing = AccountListing { account_id, name, created_at: gateway.env.now(), location_hint };
    relay(gateway, OperatorCommand::AddAccount(listing)).await
}

/// A credential that does not work only leaves it unsigned, as that may be what the feedback is about.
pub async fn add_feedback(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let feedback = call.arguments()?;
    let whoami = call.ask(gateway, Command::perform(Operation::Whoami, "")).await.ok();
    let author = whoami.map(|Whoami { account_id, account_name, caller, .. }| FeedbackSender {
        account_id,
        account_name,
        caller,
    });
    relay(gateway, OperatorCommand::AddFeedback(feedback, author)).await
}

pub async fn grant(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    call.checked(gateway, check_known(gateway, &call.subject())).await?;
    call.relay(gateway, call.as_command()).await
}

/// A slip in a tool or provider id would otherwise look like success and do nothing.
fn check_known(gateway: &Gateway, id: &str) -> Result<(), ApiError> {
    let catalog = gateway.env.catalog()?;
    if catalog.knows(id) { Ok(()) } else { catalog.tool(id).map(drop) }
}

pub async fn set_disabled(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let disabled = call.operation == Operation::Disable;
    let id = call.subject();
    if disabled {
        check_known(gateway, &id)?;
    }
    let op = OperatorCommand::SetDisabled { id, disabled, operator: call.principal.named_operator() };
    let list: Disabled = directory::ask(&gateway.env, op).await?;
    snapshots::set_disabled(&gateway.env, list.disabled.clone());
    Ok(Output::of(&list))
}

pub async fn margin(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let MarginQuery { from, to } = call.arguments()?;
    let (first, last) = report_days(from, to, gateway.env.now())?;
    let shards: Vec<BTreeMap<String, Takings>> =
        ask_every_shard(&gateway.env, &HealthCommand::Margin { first, last }).await?;
    let by_tool: BTreeMap<String, Takings> = shards.into_iter().flatten().collect();
    let mut total = Takings::default();
    by_tool.values().for_each(|takings| total.add(takings));
    let tools = by_tool.into_iter().map(|(tool_id, takings)| MarginRow::new(Some(tool_id), takings)).collect();
    Ok(Output::of(&MarginReport { from: first.date(), to: last.date(), tools, total: MarginRow::new(None, total) }))
}
