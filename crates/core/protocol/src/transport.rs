//! Calls to Durable Objects: JSON each way, with a deadline. The address of a message names its release.

use serde::{Serialize, de::DeserializeOwned};
use toolbooth_platform::{Env, Exchange, Fault, Request, Response, runtime::Address};
use toolbooth_wire::{ApiError, Code, SECOND_MS, admin::LocationHint, json};

/// On top of any wait that the message asks for.
pub const DEADLINE_MS: i64 = 15 * SECOND_MS;

#[derive(Clone, Copy)]
pub enum Object<'a> {
    /// With where it is to live, if this call may be its first.
    Account(&'a str, Option<LocationHint>),
    /// One of an account's.
    Sender(&'a str, usize),
    TokenKeeper(&'a str),
    /// Of a provider.
    Pacer(&'a str),
    Directory,
    Health(u8),
    /// One of a health shard's.
    Relay(u8, u8),
}

impl Object<'_> {
    fn address(self) -> Address {
        let (binding, name) = match self {
            Self::Account(id, location) => return Address { binding: "ACCOUNTS", name: id.to_owned(), location },
            Self::Sender(account_id, number) => ("SENDERS", format!("{account_id}/{number}")),
            Self::TokenKeeper(name) => ("TOKEN_KEEPERS", name.to_owned()),
            Self::Pacer(provider) => ("PACERS", provider.to_owned()),
            Self::Directory => ("DIRECTORY", "directory".to_owned()),
            Self::Health(shard) => ("HEALTH", shard.to_string()),
            Self::Relay(shard, number) => ("RELAYS", format!("{shard}/{number}")),
        };
        Address { binding, name, location: None }
    }
}

fn url(env: &Env) -> String {
    format!("https://object.invalid/{}", env.release())
}

/// Returns as soon as the answer's headers have come.
pub async fn post(env: &Env, to: Object<'_>, message: &impl Serialize) -> Result<Exchange, Fault> {
    env.post(to.address(), url(env), json::text(message), None).await
}

pub async fn call<T: DeserializeOwned>(
    env: &Env,
    to: Object<'_>,
    message: &impl Serialize,
    deadline_ms: i64,
) -> Result<T, ApiError> {
    call_for(env, to, json::text(message), deadline_ms, None).await
}

/// A call that stops waiting for its answer when `caller` hangs up.
pub async fn call_for<T: DeserializeOwned>(
    env: &Env,
    to: Object<'_>,
    message: String,
    deadline_ms: i64,
    caller: Option<&dyn Request>,
) -> Result<T, ApiError> {
    let calling = async { env.post(to.address(), url(env), message, caller).await?.body.read_whole().await };
    match env.within(deadline_ms, calling).await {
        Some(Ok(answer)) => decode(env, answer.to_vec())?,
        Some(Err(fault)) => {
            if !caller.is_some_and(Request::has_hung_up) {
                env.log_failure("object_call_failed", fault);
            }
            Err(ApiError::unavailable("The gateway could not reach its storage."))
        }
        None => Err(ApiError {
            code: Code::GatewayTimeout,
            ..ApiError::unavailable("The gateway's storage did not answer in time.")
        }),
    }
}

/// serde's own words are left out of the log, as they can quote a secret.
fn decode<T: DeserializeOwned>(env: &Env, bytes: Vec<u8>) -> Result<T, ApiError> {
    let unreadable = |at: usize| env.bug(format!("{} cannot be read at byte {at}", std::any::type_name::<T>()));
    let text = String::from_utf8(bytes).map_err(|error| unreadable(error.utf8_error().valid_up_to()))?;
    serde_json::from_str(&text).map_err(|error| unreadable(error.column()))
}

/// The object's side. A message from another release is refused before it is read.
pub async fn receive<T: DeserializeOwned>(env: &Env, request: &dyn Request) -> Result<T, ApiError> {
    if request.url() != url(env) {
        return Err(ApiError::unavailable("The gateway is being updated."));
    }
    let body = request.body().read_whole().await;
    decode(env, body.map_err(|_| ApiError::unavailable("A message to the gateway's storage broke off."))?.to_vec())
}

pub fn answer(outcome: &Result<impl Serialize, ApiError>) -> Response {
    Response { status: 200, headers: Vec::new(), body: json::text(outcome).into() }
}
