//! `/sign-in/{provider}` and its callback, which send a browser to an identity provider and take it back.

use toolbooth_auth::secrets::same_secret;
use toolbooth_identity::{Attempt, Fault};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, people::Person};

use super::{
    Incoming, auth,
    cookies::Cookie,
    visitor::{Use, Visitor},
};
use crate::{
    operations::{Gateway, Reply, members},
    runtime::{
        identity::{self, IdentityProvider},
        log_failure, random, settings,
    },
};

/// The console says what each means.
enum Problem {
    Denied,
    /// The attempt is too old, or was begun in another browser.
    Expired,
    Failed,
}

impl From<Fault> for Problem {
    fn from(Fault(cause): Fault) -> Self {
        log_failure("sign_in_failed", cause);
        Self::Failed
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Self {
        log_failure("sign_in_failed", error);
        Self::Failed
    }
}

/// The console remembers the page that the person came from, so no address in a request decides where they go.
fn to_console(query: &str) -> Reply {
    Reply::empty(303).with("location", format!("/#/signed-in{query}")).with("cache-control", "no-store")
}

pub async fn serve(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    request.require_method("GET")?;
    auth::limit_address(&gateway.env, request).await?;
    let path = request.url.path().trim_start_matches("/sign-in/");
    let id = path.trim_end_matches("/callback");
    let providers = IdentityProvider::all(&gateway.env, &gateway.origin);
    let Some(provider) = providers.iter().find(|provider| provider.id() == id) else {
        let hint = Hint::new(HintCode::AskOperator, "Sign in with a key, or ask the operator to set it up.");
        return Err(ApiError::new(Code::NotFound, "This gateway has no such way to sign in.", hint));
    };
    let outcome =
        if path == id { leave(gateway, request, provider).await } else { come_back(gateway, request, provider).await };
    Ok(outcome.unwrap_or_else(|problem| match problem {
        Problem::Denied => to_console("?problem=denied"),
        Problem::Expired => to_console("?problem=expired"),
        Problem::Failed => to_console("?problem=failed"),
    }))
}

/// The browser keeps the verifier in a cookie, and the rest follows from it. So nothing is stored here.
fn attempt_of(gateway: &Gateway, provider: &IdentityProvider, verifier: String) -> Result<Attempt, ApiError> {
    let secrets = settings::secrets(&gateway.env)?;
    let [state, nonce] =
        ["state", "nonce"].map(|part| secrets.signature(&format!("{} {part}", provider.id()), &verifier));
    Ok(Attempt { verifier, state, nonce })
}

async fn leave(gateway: &Gateway, request: &Incoming, provider: &IdentityProvider) -> Result<Reply, Problem> {
    let attempt = attempt_of(gateway, provider, hex::encode(random::<32>()?))?;
    let reply = Reply::empty(303).with("location", provider.authorization_url(&attempt).await?);
    Ok(reply.with("cache-control", "no-store").with_cookie(Cookie::Attempt.set(request, &attempt.verifier)))
}

async fn come_back(gateway: &Gateway, request: &Incoming, provider: &IdentityProvider) -> Result<Reply, Problem> {
    let parameter = |name: &str| request.url.query_pairs().find(|(own, _)| own == name).map(|(_, value)| value);
    let attempt = attempt_of(gateway, provider, Cookie::Attempt.read(request).ok_or(Problem::Expired)?)?;
    if !parameter("state").is_some_and(|state| same_secret(&state, &attempt.state)) {
        return Err(Problem::Expired);
    }
    let code = parameter("code").ok_or(Problem::Denied)?;
    let person = provider.person(&code, parameter("iss").as_deref(), &attempt).await?;
    let person = identity::as_vouched(&gateway.env, person);
    let account_cookie = enter_an_account(gateway, &person).await?.unwrap_or_default();
    let person_cookie = Visitor::new(person)?.written(gateway, Use::Cookie)?;
    Ok(to_console("")
        .with_cookie(Cookie::Attempt.set(request, ""))
        .with_cookie(Cookie::Person.set(request, &person_cookie))
        .with_cookie(Cookie::Account.set(request, &account_cookie)))
}

/// Someone who gets none is still signed in, as they may be an operator or about to be invited.
async fn enter_an_account(gateway: &Gateway, person: &Person) -> Result<Option<String>, ApiError> {
    let refusal = settings::sign_up(&gateway.env)?.refusal(person);
    if let Some(cookie) = members::enter_unasked(gateway, person).await? {
        return Ok(Some(cookie));
    }
    if let Some(reason) = refusal {
        log_failure("signed_in_without_account", format!("{}: {reason}", person.person_id));
        return Ok(None);
    }
    members::found(gateway, person, settings::welcome_credit(&gateway.env)?).await
}
