//! Who is calling, as far as the edge can tell alone, and how often they may.

use toolbooth_auth::secrets::{Kind, same_secret};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, routes::Guard, time::SECOND_MS};
use worker::Env;

use super::{
    Incoming,
    visitor::{Use, named_operator},
};
use crate::{
    operations::{Gateway, Principal, credential_missing, is_known_live},
    runtime::{log_failure, settings},
};

const PER_KEY: &str = "RATE_PER_KEY";
const PER_ADDRESS: &str = "RATE_PER_ADDRESS";
/// The longest period that a rate limit can have.
const RATE_PERIOD_MS: i64 = 60 * SECOND_MS;

pub fn admin_token(env: &Env) -> Option<String> {
    settings::text(env, "TOOLBOOTH_ADMIN_TOKEN")
}

/// `path` is the resource that the request's credential was shown to.
pub async fn bearer(gateway: &Gateway, guard: Guard, request: &Incoming, path: &str) -> Result<Principal, ApiError> {
    let header = request.header("authorization").unwrap_or_default();
    let text = match header.trim().split_once(' ') {
        Some((scheme, text)) if scheme.eq_ignore_ascii_case("bearer") => text.trim(),
        _ => return Err(credential_missing()),
    };
    let as_holder = || holder(gateway, request, text, &[Kind::Key, Kind::Access], path);
    match guard {
        Guard::Admin => {
            let refusal = || {
                ApiError::unauthorized(
                    "This needs the admin token, which is TOOLBOOTH_ADMIN_TOKEN, or an operator's token.",
                )
            };
            operator(gateway, request, text).await?.ok_or_else(refusal)
        }
        Guard::Open => match as_holder().await {
            Err(error) if error.code != Code::RateLimited => operator(gateway, request, text).await?.ok_or(error),
            other => other,
        },
        Guard::AnyKey | Guard::Scope(_) => as_holder().await,
    }
}

/// Tries at the admin token are limited before they are judged, or a limited guesser would still see when it is right.
async fn operator(gateway: &Gateway, request: &Incoming, text: &str) -> Result<Option<Principal>, ApiError> {
    limit(&gateway.env, PER_ADDRESS, || format!("admin {}", network(request))).await?;
    if admin_token(&gateway.env).is_some_and(|admin| same_secret(&admin, text)) {
        return Ok(Some(Principal::Admin(None)));
    }
    Ok(named_operator(gateway, text, Use::OperatorToken).await?.map(|person| Principal::Admin(Some(person))))
}

pub async fn holder(
    gateway: &Gateway,
    request: &Incoming,
    text: &str,
    kinds: &[Kind],
    path: &str,
) -> Result<Principal, ApiError> {
    let token = settings::secrets(&gateway.env)?.verify(text).filter(|token| kinds.contains(&token.kind));
    let token = token.ok_or_else(|| ApiError::unauthorized("The key is not valid."))?;
    let actor = token.actor(format!("{}{path}", gateway.origin));
    // A key can sign in again and again, so an account's sign-ins and apps share one rate limit. A token that may
    // have ended counts only against whoever sends it.
    let counted_as = || match token.kind {
        Kind::Key => token.id.clone(),
        _ if is_known_live(&token.account_id, &actor) => token.account_id.clone(),
        _ => format!("{} {}", token.id, network(request)),
    };
    limit(&gateway.env, PER_KEY, counted_as).await?;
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
    limit(env, PER_ADDRESS, || network(request)).await
}

/// One IPv6 subscriber has a whole /64 to send from.
fn network(request: &Incoming) -> String {
    let address = request.header("cf-connecting-ip").unwrap_or_default();
    match address.parse::<std::net::Ipv6Addr>() {
        Ok(v6) if v6.to_ipv4_mapped().is_none() => format!("{:x}", v6.to_bits() >> 64),
        _ => address,
    }
}

/// Without the binding there is no limit. If the limiter fails, only a caller whose key is genuine goes through, since
/// nobody can guess one of those.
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
            if binding == PER_KEY {
                Ok(())
            } else {
                Err(ApiError::unavailable("The gateway could not check its rate limit."))
            }
        }
    }
}
