//! Thin wrappers over the runtime, which return errors where the runtime would throw.

pub mod blobs;
pub mod catalog;
pub mod disabled;
pub mod hop;
pub mod identity;
pub mod outbound;
pub mod parts;
pub mod pool;
pub mod rooms;
pub mod settings;
pub mod shared;
pub mod spool;
pub mod sql;
pub mod stalls;
pub mod stream;
pub mod stripe;
pub mod tidying;

use std::{pin::pin, time::Duration};

use futures::future::{Either, FutureExt, select};
use toolbooth_wire::{ApiError, Millis};
use wasm_bindgen::JsValue;
use worker::{
    Delay,
    js_sys::{Date, Promise},
    wasm_bindgen_futures::JsFuture,
};

pub fn now() -> Millis {
    Millis(Date::now() as i64)
}

pub async fn sleep(ms: i64) {
    let delay = Delay::from(Duration::from_millis(ms.max(0).unsigned_abs()));
    // A `Delay` wakes only the first waker that it sees, and `fetch` polls once with one that does nothing.
    // `shared` passes the wake on to the latest.
    delay.shared().await;
}

/// `None` if `work` takes longer than `ms`, and then it is dropped.
pub async fn within<T>(ms: i64, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(sleep(ms))).await {
        Either::Left((value, _)) => Some(value),
        Either::Right(_) => None,
    }
}

/// For a JavaScript function that may throw before it gives its promise. Declared as `async`, it would end the instance.
pub async fn settled(call: Result<Promise, JsValue>) -> Result<JsValue, JsValue> {
    JsFuture::from(call?).await
}

pub fn random<const N: usize>() -> Result<[u8; N], ApiError> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|_| ApiError::unavailable("No randomness is available."))?;
    Ok(bytes)
}

pub fn log_failure(event: &str, cause: impl std::fmt::Display) {
    worker::console_error!("{}", serde_json::json!({"event": event, "cause": cause.to_string()}));
}
