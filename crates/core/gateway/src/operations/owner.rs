//! The owner's operations that need something of the edge.

use toolbooth_auth::secrets::Kind;

use toolbooth_protocol::Command;
use toolbooth_wire::{ApiError, account::KeyInfo};

use super::{call::Call, output::Output, rules};
use crate::{auth::bearer::mint, gateway::Gateway};

pub async fn create_key(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let warnings = rules::check(gateway, call).await?;
    let (text, token) = mint(&gateway.env, Kind::Key, call.account()?.0)?;
    let command = Command::CreateKey { key_id: token.id, hash: token.hash, arguments: call.arguments.clone() };
    Ok(Output::of(&KeyInfo { key: Some(text), warnings, ..call.ask(gateway, command).await? }))
}

/// A model that has been given the owner's key still cannot raise a cap.
pub async fn cap_session(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let budget = call.checked(gateway, call.arguments()).await?;
    call.relay(gateway, Command::CapSession { session_id: call.subject(), budget }).await
}
