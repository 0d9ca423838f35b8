//! What an invoke and a batch have in common: the key that they are bought under.

use toolbooth_platform::Env;
use toolbooth_protocol::{MADE_UP_KEY_PREFIX, Purchase};
use toolbooth_wire::{ApiError, Hint, HintCode, run::Channel};

use super::{call::Call, output::Output};

/// Buys under the caller's idempotency key, or else one that is made up.
pub async fn under_key(
    env: &Env,
    call: &Call,
    buy: impl AsyncFnOnce(&str) -> Result<Output, ApiError>,
) -> Result<Output, ApiError> {
    let key = match &call.idempotency_key {
        Some(key) => key.clone(),
        None if call.channel == Channel::Mcp => made_up(env, MADE_UP_KEY_PREFIX, &env.nonce::<8>()?),
        None => made_up(env, "auto-", &env.nonce::<11>()?),
    };
    buy(&key).await.map_err(|error| if error.is_outage() { with_retry_key(error, &key) } else { error })
}

/// It starts with the time, so that the keys of one commit go to one page of their index.
fn made_up(env: &Env, prefix: &str, nonce: &str) -> String {
    format!("{prefix}{:011x}{nonce}", env.now().0)
}

pub fn of(env: &Env, call: &Call, key: &str, fingerprint: String) -> Result<Purchase, ApiError> {
    let (channel, traceparent) = (call.channel, call.traceparent.clone());
    Ok(Purchase { idempotency_key: key.to_owned(), fingerprint, nonce: env.nonce::<8>()?, channel, traceparent })
}

/// It may have been accepted all the same, and only its key makes a retry safe.
pub fn with_retry_key(mut error: ApiError, key: &str) -> ApiError {
    if error.details.contains_key("idempotency_key") {
        return error;
    }
    let message = format!("Send the same request with `Idempotency-Key: {key}`. It cannot run twice.");
    let hint =
        Hint::new(HintCode::RetryWithSameKey, message).with("idempotency_key", key).with("retry_after_ms", 1_000);
    error.hints.retain(|hint| hint.code != HintCode::RetryLater);
    error.hints.insert(0, hint);
    error.with("idempotency_key", key)
}
