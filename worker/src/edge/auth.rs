//! Who is calling, as far as the edge can tell alone, and how often they may.

use std::{cell::RefCell, collections::HashMap};

use toolbooth_account::message::AccountCommand;
use toolbooth_auth::{
    Actor,
    secrets::{Kind, same_secret},
};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, Millis, routes::Guard, time::SECOND_MS};
use worker::Env;

use super::{Gateway, Incoming, cookies};
use crate::runtime::{log_failure, now, settings};

/// Where no object would otherwise be called, a key that was live this recently is taken to be live still.
const LIVENESS_MS: i64 = 30 * SECOND_MS;
const LIVE_ACCOUNTS_CACHED_MAX: usize = 2_000;
/// The longest period that a rate limit can have.
const RATE_PERIOD_MS: i64 = 60 * SECOND_MS;

/// The detail that marks a 401 for no credential at all.
pub const MISSING: &str = "credential_missing";

#[derive(Clone)]
pub enum Principal {
    Anonymous,
    Admin,
    /// The key or token is ours. Its account decides whether it is live and what it may do.
    Key {
        account_id: String,
        actor: Actor,
    },
}

impl Principal {
    pub fn is_delegate(&self) -> bool {
        matches!(self, Self::Key { actor: Actor::Delegate { .. }, .. })
    }
}

thread_local! {
    /// By account, then by actor.
    static LIVE_UNTIL: RefCell<HashMap<String, HashMap<Actor, Millis>>> = RefCell::default();
}

pub fn missing() -> ApiError {
    ApiError::unauthorized("This needs a credential.").with(MISSING, true)
}

pub fn admin_token(env: &Env) -> Option<String> {
    settings::text(env, "TOOLBOOTH_ADMIN_TOKEN")
}

/// For a route of the HTTP API. A cookie counts only when there is no header.
pub async fn identify(gateway: &Gateway, guard: Guard, request: &Incoming) -> Result<Principal, ApiError> {
    if guard == Guard::Open && !settings::is_private(&gateway.env)? {
        return Ok(Principal::Anonymous);
    }
    let principal = match request.header("authorization") {
        None => cookies::identify(gateway, guard, request).await?,
        header => bearer(gateway, guard, header, "/v1").await?,
    };
    if guard == Guard::Open {
        check_live(gateway, &principal).await?;
    }
    Ok(principal)
}

/// `path` is the resource that the credential was shown to.
pub async fn bearer(
    gateway: &Gateway,
    guard: Guard,
    header: Option<String>,
    path: &str,
) -> Result<Principal, ApiError> {
    let header = header.unwrap_or_default();
    let (_, text) = header
        .trim()
        .split_once(' ')
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .ok_or_else(missing)?;
    let is_admin = || admin_token(&gateway.env).is_some_and(|admin| same_secret(&admin, text.trim()));
    match guard {
        Guard::Admin | Guard::Open if is_admin() => Ok(Principal::Admin),
        Guard::Admin => Err(ApiError::unauthorized("This needs the admin token, which is TOOLBOOTH_ADMIN_TOKEN.")),
        _ => holder(gateway, text.trim(), &[Kind::Key, Kind::Access], path).await,
    }
}

pub async fn holder(gateway: &Gateway, text: &str, kinds: &[Kind], path: &str) -> Result<Principal, ApiError> {
    let token = settings::secrets(&gateway.env)?.verify(text).filter(|token| kinds.contains(&token.kind));
    let token = token.ok_or_else(|| ApiError::unauthorized("The key is not valid."))?;
    // A key can sign in again and again, so an account's sign-ins and apps share one allowance.
    limit(&gateway.env, "RATE_PER_KEY", || if token.kind == Kind::Key { &token.id } else { &token.account_id }.clone())
        .await?;
    Ok(Principal::Key { actor: token.actor(format!("{}{path}", gateway.origin)), account_id: token.account_id })
}

pub async fn check_live(gateway: &Gateway, principal: &Principal) -> Result<(), ApiError> {
    let Principal::Key { account_id, actor } = principal else { return Ok(()) };
    if LIVE_UNTIL
        .with_borrow(|accounts| accounts.get(account_id)?.get(actor).copied())
        .is_some_and(|until| now() < until)
    {
        return Ok(());
    }
    gateway.ask(account_id, actor, AccountCommand::Check(None)).await?;
    LIVE_UNTIL.with_borrow_mut(|accounts| {
        if accounts.len() >= LIVE_ACCOUNTS_CACHED_MAX {
            accounts.clear();
        }
        let (actors, now) = (accounts.entry(account_id.clone()).or_default(), now());
        actors.retain(|_, until| now < *until);
        actors.insert(actor.clone(), now.plus(LIVENESS_MS));
    });
    Ok(())
}

/// The isolate that revoked something need not wait to hear of it.
pub fn forget_liveness(account_id: &str) {
    LIVE_UNTIL.with_borrow_mut(|accounts| accounts.remove(account_id));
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
