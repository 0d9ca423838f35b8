//! The owner's operations that need something of the edge: its secret or the catalog.

use toolbooth_auth::secrets::Kind;
use toolbooth_platform::{Env, settings};
use toolbooth_protocol::Command;
use toolbooth_wire::{
    ApiError,
    account::{CredentialList, KeyInfo},
};

use super::{call::Call, output::Output};
use crate::{auth::bearer::mint, gateway::Gateway};

pub async fn create_key(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let (text, token) = mint(&gateway.env, Kind::Key, call.account()?.0)?;
    let command = Command::CreateKey { key_id: token.id, hash: token.hash, arguments: call.arguments.clone() };
    Ok(Output::of(&KeyInfo { key: Some(text), ..call.ask(gateway, command).await? }))
}

/// A model that has been given the owner's key still cannot raise a cap.
pub async fn cap_session(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let budget = call.checked(gateway, call.arguments()).await?;
    call.relay(gateway, Command::CapSession { session_id: call.subject(), budget }).await
}

pub async fn list_credentials(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let mut list: CredentialList = call.ask(gateway, call.as_command()).await?;
    list.providers =
        gateway.env.catalog()?.settings()?.iter().map(|(provider, settings)| settings.form(provider)).collect();
    Ok(Output::of(&list))
}

pub async fn set_credential(gateway: &Gateway, call: &Call) -> Result<Output, ApiError> {
    let sealed = call.checked(gateway, seal(&gateway.env, call)).await?;
    call.relay(gateway, Command::SetCredential { provider: call.subject(), sealed }).await
}

fn seal(env: &Env, call: &Call) -> Result<String, ApiError> {
    let provider = call.subject();
    let catalog = env.catalog()?;
    let Some(taken) = catalog.settings()?.get(&provider) else {
        return Err(ApiError::invalid("provider", "must be the id of a provider that takes a key"));
    };
    call.arguments.body()?;
    // serde's own message would quote the value.
    let rule = "must be text, and the only other fields are `secrets` and `variables`, which map names to text";
    let own = taken.accept(call.arguments().map_err(|_| ApiError::invalid("secret", rule))?)?;
    let sealed = settings::secrets(env)?.seal(call.account()?.0, &provider, &own, env.random()?);
    sealed.ok_or_else(|| env.bug("a provider key could not be sealed"))
}
