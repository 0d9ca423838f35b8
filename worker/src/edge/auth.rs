//! Who is calling, as far as the edge can tell alone, and how often they may.

use toolbooth_auth::secrets::{Kind, same_secret};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, routes::Guard, time::SECOND_MS};
use worker::Env;

use super::Incoming;
use crate::{
    operations::{Gateway, Principal, credential_missing, is_known_live},
    runtime::{log_failure, settings},
};

/// The longest period that a rate limit can have.
const RATE_PERIOD_MS: i64 = 60 * SECOND_MS;

pub fn admin_token(env: &Env) -> Option<String> {
    settings::text(env, "TOOLBOOTH_ADMIN_TOKEN")
}

/// `path` is the resource that the credential was shown to.
pub async fn bearer(
    gateway: &Gateway,
    guard: Guard,
    header: Option<String>,
    path: &str,
) -> Result<Principal, ApiError> {
    let header = header.unwrap_or_default();
    let text = match header.trim().split_once(' ') {
        Some((scheme, text)) if scheme.eq_ignore_ascii_case("bearer") => text.trim(),
        _ => return Err(credential_missing()),
    };
    let is_admin = || admin_token(&gateway.env).is_some_and(|admin| same_secret(&admin, text));
    match guard {
        Guard::Admin | Guard::Open if is_admin() => Ok(Principal::Admin),
        Guard::Admin => Err(ApiError::unauthorized("This needs the admin token, which is TOOLBOOTH_ADMIN_TOKEN.")),
        _ => holder(gateway, text, &[Kind::Key, Kind::Access], path).await,
    }
}

pub async fn holder(gateway: &Gateway, text: &str, kinds: &[Kind], path: &str) -> Result<Principal, ApiError> {
    let token = settings::secrets(&gateway.env)?.verify(text).filter(|token| kinds.contains(&token.kind));
    let token = token.ok_or_else(|| ApiError::unauthorized("The key is not valid."))?;
    let actor = token.actor(format!("{}{path}", gateway.origin));
    // A key can sign in again and again, so an account's sign-ins and apps share one rate limit. A token that may
    // have ended has a limit of its own.
    let counted_as = match token.kind {
        Kind::Key => &token.id,
        _ if is_known_live(&token.account_id, &actor) => &token.account_id,
        _ => &token.hash,
    };
    limit(&gateway.env, "RATE_PER_KEY", || counted_as.clone()).await?;
    Ok(Principal::Key { actor, account_id: token.account_id })
}

/// Applies the limit for addresses to a caller who has shown no credential of ours. Agents that run on Workers all
/// have one address, so the others must not count against it.
pub async fn limit_strangers(
    gateway: &Gateway,
    request: &Incoming,
    identified: Result<Principal, ApiError>,
) -> Result<Principal, ApiError> {
    let is_stranger = match &identified {
        Ok(principal) => matches!(principal, Principal::Anonymous),
        Err(error) => error.code != Code::RateLimited,
    };
    if is_stranger {
        limit_address(&gateway.env, request).await?;
    }
    identified
}

pub async fn limit_address(env: &Env, request: &Incoming) -> Result<(), ApiError> {
    // One IPv6 subscriber has a whole /64 to send from.
    let network = |address: String| match address.parse::<std::net::Ipv6Addr>() {
        Ok(v6) if v6.to_ipv4_mapped().is_none() => format!("{:x}", v6.to_bits() >> 64),
        _ => address,
    };
    limit(env, "RATE_PER_ADDRESS", || request.header("cf-connecting-ip").map(network).unwrap_or_default()).await
}

/// Without the binding there is no limit. If the limiter fails, the request goes through.
async fn limit(env: &Env, binding: &str, key: impl FnOnce() -> String) -> Result<(), ApiError> {
    let (limiter, _) = settings::binding(env, binding);
    if limiter.is_undefined() {
        return Ok(());
    }
    let limiter: worker::RateLimiter = wasm_bindgen::JsCast::unchecked_into(limiter);
    match limiter.limit(key()).await {
        Ok(outcome) if !outcome.success => {
            let hint = Hint::new(HintCode::RetryLater, "Wait, then send the same request again.")
                .with("retry_after_ms", RATE_PERIOD_MS);
            Err(ApiError::new(Code::RateLimited, "Too many requests.", hint))
        }
        Ok(_) => Ok(()),
        Err(error) => {
            log_failure("rate_limiter_failed", error);
            Ok(())
        }
    }
}
