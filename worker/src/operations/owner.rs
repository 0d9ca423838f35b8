//! The owner's operations that need something of the edge: its secret or the catalog.

use toolbooth_account::message::AccountCommand;
use toolbooth_auth::secrets::Kind;
use toolbooth_terms::request::is_header_text;
use toolbooth_wire::{
    ApiError,
    account::{Budget, BudgetScope, KeyInfo, NewCredential},
    limits::{PROVIDER_KEY_CHARS_MAX, PROVIDER_KEY_CHARS_MIN},
    run::Channel,
};

use super::{Gateway, OperationRequest, Reply, unexpected};
use crate::runtime::{catalog::catalog, random, settings};

pub async fn create_key(gateway: &Gateway, call: &OperationRequest) -> Result<Reply, ApiError> {
    let secrets = settings::secrets(&gateway.env)?;
    let (account_id, _) = call.account()?;
    let (text, token) = secrets.mint(Kind::Key, account_id, &Kind::Key.id(random()?), random()?);
    let op = call.arguments().map(|key| AccountCommand::CreateKey { key_id: token.id, hash: token.hash, key });
    Ok(Reply::json(200, &KeyInfo { key: Some(text), ..gateway.fetch(call, op).await? }))
}

pub fn budget(call: &OperationRequest, scope: BudgetScope) -> Result<AccountCommand, ApiError> {
    let budget = if call.route.method == "DELETE" { Budget::default() } else { call.arguments()? };
    // A model that has been given the owner's key still cannot raise a cap.
    if call.channel == Channel::Mcp {
        return Ok(AccountCommand::CapSession { session_id: call.subject(), budget });
    }
    Ok(AccountCommand::SetBudget { scope, id: call.values.last().cloned(), budget })
}

pub fn sealed_credential(gateway: &Gateway, call: &OperationRequest) -> Result<AccountCommand, ApiError> {
    let provider = call.subject();
    if provider != provider.trim().to_lowercase() || !catalog()?.takes_key(&provider) {
        return Err(ApiError::invalid("provider", "must be the id of a provider that takes a key"));
    }
    // serde's own message would quote the value.
    let secret = call
        .arguments::<NewCredential>()
        .map_or_else(|_| String::new(), |credential| credential.secret.trim().to_owned());
    if !(PROVIDER_KEY_CHARS_MIN..=PROVIDER_KEY_CHARS_MAX).contains(&secret.len()) || !is_header_text(&secret) {
        call.arguments.as_ref().map_err(ApiError::clone)?;
        let rule = format!(
            "must be the only field, with {PROVIDER_KEY_CHARS_MIN} to {PROVIDER_KEY_CHARS_MAX} printable ASCII characters"
        );
        return Err(ApiError::invalid("secret", rule));
    }
    let sealed = settings::secrets(&gateway.env)?.seal(call.account()?.0, &provider, &secret, random()?);
    Ok(AccountCommand::SetCredential { provider, sealed: Some(sealed.ok_or_else(unexpected)?) })
}
