//! How often a caller may call.

use std::net::IpAddr;

use toolbooth_platform::settings;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, SECOND_MS,
    proxies::{TRUST_PROXY_SETTING, TrustedProxies},
};

use crate::{gateway::Gateway, principal::Principal};

const PER_KEY: &str = "RATE_PER_KEY";
const PER_ADDRESS: &str = "RATE_PER_ADDRESS";
/// The longest period that a rate limit can have.
const RATE_PERIOD_MS: i64 = 60 * SECOND_MS;

/// Applies the limit for addresses to a caller who has shown no credential of ours. Agents that run on Workers all
/// have one address, so the others must not count against it.
pub async fn limit_strangers(
    gateway: &Gateway,
    identified: Result<Principal, ApiError>,
) -> Result<Principal, ApiError> {
    let is_stranger = match &identified {
        Ok(principal) => matches!(principal, Principal::Anonymous),
        Err(error) => error.code != Code::RateLimited,
    };
    if is_stranger {
        limit_address(gateway).await?;
    }
    identified
}

pub async fn limit_address(gateway: &Gateway) -> Result<(), ApiError> {
    limit(gateway, PER_ADDRESS, &|| network(gateway)).await
}

pub async fn limit_admin_tries(gateway: &Gateway) -> Result<(), ApiError> {
    limit(gateway, PER_ADDRESS, &|| format!("admin {}", network(gateway))).await
}

pub async fn limit_key(gateway: &Gateway, counted_as: &dyn Fn() -> String) -> Result<(), ApiError> {
    limit(gateway, PER_KEY, counted_as).await
}

/// Cloudflare sets its header, and `toolbooth-server` has it removed from every request.
fn caller_address(gateway: &Gateway) -> Option<IpAddr> {
    if let Some(address) = gateway.request.header("cf-connecting-ip") {
        return address.parse().ok();
    }
    let proxies: TrustedProxies =
        settings::parsed(&gateway.env, TRUST_PROXY_SETTING).ok().flatten().unwrap_or_default();
    let forwarded_for = gateway.request.header("x-forwarded-for").unwrap_or_default();
    Some(proxies.caller(gateway.request.raw().peer()?.ip(), &forwarded_for))
}

/// One IPv6 subscriber has a whole /64 to send from.
pub fn network(gateway: &Gateway) -> String {
    match caller_address(gateway).map(|address| address.to_canonical()) {
        Some(IpAddr::V6(address)) => format!("{:x}", address.to_bits() >> 64),
        Some(IpAddr::V4(address)) => address.to_string(),
        None => String::new(),
    }
}

/// If the limiter fails, only a caller whose key is genuine goes through, since nobody can guess one of those.
async fn limit(gateway: &Gateway, limiter: &str, key: &dyn Fn() -> String) -> Result<(), ApiError> {
    let verdict = gateway.env.is_within_rate(limiter, key).await;
    match verdict.inspect_err(|fault| gateway.env.log_failure("rate_limiter_failed", fault)) {
        Ok(true) => Ok(()),
        Ok(false) => {
            let hint = Hint::new(HintCode::RetryLater, "Wait, then send the same request again.")
                .with("retry_after_ms", RATE_PERIOD_MS);
            Err(ApiError::new(Code::RateLimited, "Too many requests.", hint))
        }
        Err(_) if limiter == PER_KEY => Ok(()),
        Err(_) => Err(ApiError::unavailable("The gateway could not check its rate limit.")),
    }
}
