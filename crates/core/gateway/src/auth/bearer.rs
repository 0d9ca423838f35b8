//! Keys and tokens. The edge checks their signature, and their account whether they are live.

use toolbooth_auth::secrets::{Kind, Token, same_secret};
use toolbooth_platform::{Env, settings};
use toolbooth_wire::{ApiError, Code, routes::Guard};

use super::{
    rates,
    signed_in::{Form, SignedIn, is_admin_token},
};
use crate::{
    gateway::Gateway,
    principal::{Principal, credential_missing},
};

pub fn shown_token(gateway: &Gateway) -> Result<String, ApiError> {
    let header = gateway.request.header("authorization").unwrap_or_default();
    match header.trim().split_once(' ') {
        Some((scheme, text)) if scheme.eq_ignore_ascii_case("bearer") => Ok(text.trim().to_owned()),
        _ => Err(credential_missing()),
    }
}

/// `path` is the resource that the request's credential was shown to.
pub async fn identify(gateway: &Gateway, guard: Guard, path: &str) -> Result<Principal, ApiError> {
    let text = &shown_token(gateway)?;
    let as_holder = || holder(gateway, text, &[Kind::Key, Kind::Access], path);
    match guard {
        Guard::Admin => {
            let refusal = || {
                ApiError::unauthorized(
                    "This needs the admin token, which is TOOLBOOTH_ADMIN_TOKEN, or an operator's token.",
                )
            };
            operator(gateway, text).await?.ok_or_else(refusal)
        }
        Guard::Open => match as_holder().await {
            Err(error) if error.code != Code::RateLimited => operator(gateway, text).await?.ok_or(error),
            other => other,
        },
        Guard::AnyKey | Guard::Scope(_) => as_holder().await,
    }
}

/// Tries at the admin token are limited before they are judged, or a limited guesser would still see when it is right.
async fn operator(gateway: &Gateway, text: &str) -> Result<Option<Principal>, ApiError> {
    rates::limit_admin_tries(gateway).await?;
    if is_admin_token(&gateway.env, text) {
        return Ok(Some(Principal::Admin(None)));
    }
    SignedIn::as_operator(&gateway.env, SignedIn::read(&gateway.env, text, Form::OperatorToken)).await
}

/// The metrics token is good for nothing else.
pub async fn check_reads_metrics(gateway: &Gateway) -> Result<(), ApiError> {
    let text = shown_token(gateway)?;
    let is_operator = operator(gateway, &text).await?.is_some();
    let is_scraper = gateway.env.setting("TOOLBOOTH_METRICS_TOKEN").is_some_and(|token| same_secret(&token, &text));
    if is_operator || is_scraper {
        return Ok(());
    }
    Err(ApiError::unauthorized("This needs TOOLBOOTH_METRICS_TOKEN, the admin token or an operator's token."))
}

/// Whether even the catalog needs a credential.
pub fn is_private(env: &Env) -> Result<bool, ApiError> {
    Ok(settings::parsed(env, "TOOLBOOTH_PRIVATE")?.unwrap_or(false))
}

/// A new one, as text and as its account is to know it.
pub fn mint(env: &Env, kind: Kind, account_id: &str) -> Result<(String, Token), ApiError> {
    Ok(settings::secrets(env)?.mint(kind, account_id, &kind.id(env.random()?), env.random()?))
}

pub async fn holder(gateway: &Gateway, text: &str, kinds: &[Kind], path: &str) -> Result<Principal, ApiError> {
    let token = settings::secrets(&gateway.env)?.verify(text).filter(|token| kinds.contains(&token.kind));
    let token = token.ok_or_else(|| ApiError::unauthorized("The key is not valid."))?;
    let actor = token.actor(format!("{}{path}", gateway.origin));
    // A key can sign in again and again, so an account's sign-ins and apps share one rate limit. A token that may
    // have ended counts only against whoever sends it.
    let counted_as = || match token.kind {
        Kind::Key => token.id.clone(),
        _ if gateway.is_known_live(&token.account_id, &actor) => token.account_id.clone(),
        _ => format!("{} {}", token.id, rates::network(gateway)),
    };
    rates::limit_key(gateway, &counted_as).await?;
    Ok(Principal::Key { actor, account_id: token.account_id })
}
