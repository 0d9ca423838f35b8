//! `/sign-in/{provider}` and its callback, which send a browser to an identity provider and take it back.

use toolbooth_auth::secrets::same_secret;
use toolbooth_identity::{Attempt, Fault};
use toolbooth_platform::settings;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, people::Person};

use crate::{
    auth::{
        cookies::Cookie,
        identity::{self, IdentityProvider},
        rates,
        signed_in::{Form, SignedIn},
    },
    gateway::Gateway,
    operations::members,
    reply::Reply,
};

/// The console says what each means.
enum Problem {
    Denied,
    /// The attempt is too old, or was begun in another browser.
    Expired,
    /// With the cause, for the log.
    Failed(String),
}

impl From<Fault> for Problem {
    fn from(Fault(cause): Fault) -> Self {
        Self::Failed(cause.to_owned())
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        Self::Failed(error.to_string())
    }
}

/// The console remembers the page that the person came from, so no address in a request decides where they go.
fn to_console(query: &str) -> Reply {
    Reply::empty(303).with("location", format!("/#/signed-in{query}")).with("cache-control", "no-store")
}

pub async fn serve(gateway: &Gateway) -> Result<Reply, ApiError> {
    gateway.request.require_method("GET")?;
    rates::limit_address(gateway).await?;
    let path = gateway.request.url.path().trim_start_matches("/sign-in/");
    let id = path.trim_end_matches("/callback");
    let providers = IdentityProvider::all(&gateway.env, &gateway.origin);
    let Some(provider) = providers.iter().find(|provider| provider.id() == id) else {
        let hint = Hint::new(HintCode::AskOperator, "Sign in with a key, or ask the operator to set it up.");
        return Err(ApiError::new(Code::NotFound, "This gateway has no such way to sign in.", hint));
    };
    let outcome = if path == id { leave(gateway, provider).await } else { come_back(gateway, provider).await };
    Ok(outcome.unwrap_or_else(|problem| match problem {
        Problem::Denied => to_console("?problem=denied"),
        Problem::Expired => to_console("?problem=expired"),
        Problem::Failed(cause) => {
            gateway.env.log_failure("sign_in_failed", cause);
            to_console("?problem=failed")
        }
    }))
}

/// The browser keeps the verifier in a cookie, and the rest follows from it. So nothing is stored here.
fn attempt_of(gateway: &Gateway, provider: &IdentityProvider, verifier: String) -> Result<Attempt, ApiError> {
    let secrets = settings::secrets(&gateway.env)?;
    let [state, nonce] =
        ["state", "nonce"].map(|part| secrets.signature(&format!("{} {part}", provider.id()), &verifier));
    Ok(Attempt { verifier, state, nonce })
}

async fn leave(gateway: &Gateway, provider: &IdentityProvider) -> Result<Reply, Problem> {
    let attempt = attempt_of(gateway, provider, gateway.env.nonce::<32>()?)?;
    let reply = Reply::empty(303).with("location", provider.authorization_url(&attempt).await?);
    Ok(reply.with("cache-control", "no-store").with_cookie(Cookie::Attempt.set(gateway, &attempt.verifier)))
}

async fn come_back(gateway: &Gateway, provider: &IdentityProvider) -> Result<Reply, Problem> {
    let parameter = |name: &str| gateway.request.url.query_pairs().find(|(own, _)| own == name).map(|(_, value)| value);
    let attempt = attempt_of(gateway, provider, Cookie::Attempt.read(gateway).ok_or(Problem::Expired)?)?;
    if !parameter("state").is_some_and(|state| same_secret(&state, &attempt.state)) {
        return Err(Problem::Expired);
    }
    let code = parameter("code").ok_or(Problem::Denied)?;
    let person = provider.person(&code, parameter("iss").as_deref(), &attempt).await?;
    let person = identity::as_vouched(&gateway.env, person);
    let account_cookie = enter_an_account(gateway, &person).await?.unwrap_or_default();
    let person_cookie = SignedIn::begin(&gateway.env, Some(person))?.write(&gateway.env, Form::PersonCookie)?;
    Ok(to_console("")
        .with_cookie(Cookie::Attempt.set(gateway, ""))
        .with_cookie(Cookie::Person.set(gateway, &person_cookie))
        .with_cookie(Cookie::Account.set(gateway, &account_cookie)))
}

/// Someone who gets none is still signed in, as they may be an operator or about to be invited.
async fn enter_an_account(gateway: &Gateway, person: &Person) -> Result<Option<String>, ApiError> {
    let refusal = identity::sign_up(&gateway.env)?.refusal(person);
    if let Some(cookie) = members::enter_unasked(gateway, person).await? {
        return Ok(Some(cookie));
    }
    if let Some(reason) = refusal {
        gateway.env.log_failure("signed_in_without_account", format!("{}: {reason}", person.person_id));
        return Ok(None);
    }
    let welcome = settings::parsed(&gateway.env, "TOOLBOOTH_WELCOME_CREDIT_USD")?.unwrap_or_default();
    members::found(gateway, person, welcome).await
}
