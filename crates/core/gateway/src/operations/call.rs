//! One call of an operation, by whichever way it came in, and how it is put to its account.

use serde::de::DeserializeOwned;
use serde_json::Value;
use toolbooth_auth::{Actor, secrets::is_account_id};
use toolbooth_protocol::{Arguments, Command, Message, account_not_found};
use toolbooth_wire::{ApiError, Millis, limits::INVOKE_WAIT_S_DEFAULT, routes::Operation, run::Channel};

use super::output::Output;
use crate::{gateway::Gateway, principal::Principal};

pub struct Call {
    pub operation: Operation,
    pub principal: Principal,
    /// For the placeholders in the route's path.
    pub values: Vec<String>,
    pub arguments: Arguments,
    pub channel: Channel,
    pub traceparent: Option<String>,
    pub idempotency_key: Option<String>,
    pub wait_s: Option<u32>,
    /// When the wait must end, if the caller names none.
    pub answer_by: Option<Millis>,
}

impl Call {
    pub(super) fn arguments<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        self.arguments.decode()
    }

    /// Before the rest of the body has been checked.
    pub(super) fn tool_id(&self) -> &str {
        let Arguments::Body(body) = &self.arguments else { return "" };
        body.get("tool_id").and_then(Value::as_str).unwrap_or_default()
    }

    /// How long an invoke or a batch is waited for.
    pub(super) fn wait_ms(&self, now: Millis) -> u32 {
        match (self.wait_s, self.answer_by) {
            (None, Some(end)) => end.since(now).try_into().unwrap_or(0),
            (seconds, _) => seconds.unwrap_or(INVOKE_WAIT_S_DEFAULT).saturating_mul(1_000),
        }
    }

    /// What the call is about: the last value in its path.
    pub(super) fn subject(&self) -> String {
        self.values.last().cloned().unwrap_or_default()
    }

    /// The key's own account, or the one that an operator names.
    pub(super) fn account(&self) -> Result<(&str, &Actor), ApiError> {
        match (&self.principal, self.values.first()) {
            (Principal::Key { account_id, actor }, _) => Ok((account_id, actor)),
            (Principal::Admin(_), Some(id)) if is_account_id(id) => Ok((id, &Actor::Admin)),
            (Principal::Admin(_), _) => Err(account_not_found()),
            (Principal::Anonymous, _) => Err(ApiError::unauthorized("This needs a credential.")),
        }
    }

    /// The call as it came.
    pub(super) fn as_command(&self) -> Command {
        Command::Perform { operation: self.operation, subject: self.subject(), arguments: self.arguments.clone() }
    }

    /// In the caller's name, and under the route's guard.
    pub(super) fn message(&self, gateway: &Gateway, command: Command) -> Result<Message, ApiError> {
        let (account_id, actor) = self.account()?;
        Ok(Message {
            guard: self.operation.route().guard,
            origin: gateway.origin.clone(),
            operator: self.principal.named_operator(),
            ..Message::new(account_id, actor, command)
        })
    }

    /// Passes on what the edge has prepared. If it has found a fault, a bad key is still the first thing reported.
    pub(super) async fn checked<T>(&self, gateway: &Gateway, prepared: Result<T, ApiError>) -> Result<T, ApiError> {
        if prepared.is_err() {
            self.ask::<()>(gateway, Command::Check).await?;
        }
        prepared
    }

    pub(super) async fn ask<T: DeserializeOwned>(&self, gateway: &Gateway, command: Command) -> Result<T, ApiError> {
        self.ask_and_wait(gateway, command, 0).await
    }

    pub(super) async fn ask_and_wait<T: DeserializeOwned>(
        &self,
        gateway: &Gateway,
        command: Command,
        wait_ms: u32,
    ) -> Result<T, ApiError> {
        Ok(gateway.send_for_caller(Message { wait_ms, ..self.message(gateway, command)? }, || ()).await?.body)
    }

    /// For a command whose answer is the operation's.
    pub(super) async fn relay(&self, gateway: &Gateway, command: Command) -> Result<Output, ApiError> {
        self.ask(gateway, command).await.map(Output::relayed)
    }
}
