//! The harness for black-box tests: the real gateway on workerd, and real servers on loopback.

pub mod catalog;
pub mod client;
pub mod cluster;
pub mod gateway;
pub mod grantor;
pub mod hostile;
pub mod identity;
pub mod oauth;
pub mod package;
pub mod process;
pub mod provider;
pub mod seller;
pub mod soak;
mod store_proxy;
pub mod stripe;
pub mod workshop;

use std::time::{Duration, Instant, UNIX_EPOCH};

use toolbooth_wire::Millis;

pub use self::{
    client::{Answer, Client},
    gateway::{Account, Gateway, Runner, Setup},
    provider::{Reply, Script},
};

pub fn unique() -> String {
    std::iter::repeat_with(fastrand::lowercase).take(16).collect()
}

pub fn now() -> Millis {
    Millis(UNIX_EPOCH.elapsed().expect("it is after 1970").as_millis() as i64)
}

pub async fn pause(ms: u64) {
    tokio::time::sleep(Duration::from_millis(ms)).await;
}

/// Polls until `check` gives something.
pub async fn eventually<T>(what: &str, seconds: u64, check: impl AsyncFn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = check().await {
            return value;
        }
        assert!(start.elapsed() < Duration::from_secs(seconds), "waited {seconds} s for {what}");
        pause(50).await;
    }
}

/// Asserts that a JSON value has everything that the expected JSON has.
#[macro_export]
macro_rules! assert_has {
    ($actual:expr, $($expected:tt)+) => {
        $crate::check_has($actual.pointer("").unwrap(), &serde_json::json!($($expected)+))
    };
}

#[track_caller]
pub fn check_has(actual: &serde_json::Value, expected: &serde_json::Value) {
    use serde_json::Value;
    fn has(actual: &Value, expected: &Value) -> bool {
        match (actual, expected) {
            (Value::Object(all), Value::Object(some)) => {
                some.iter().all(|(key, value)| all.get(key).is_some_and(|found| has(found, value)))
            }
            (Value::Array(all), Value::Array(some)) => {
                all.len() == some.len() && all.iter().zip(some).all(|(a, b)| has(a, b))
            }
            _ => actual == expected,
        }
    }
    assert!(
        has(actual, expected),
        "expected {expected}\n     in {}",
        toolbooth_wire::text::shorten(&actual.to_string(), 4_000)
    );
}
