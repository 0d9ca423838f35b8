//! The console's cookies, and whom they stand for.

use toolbooth_auth::{SIGN_IN_MS, secrets::Kind};
use toolbooth_operator::{OperatorCommand, SignIn};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, Millis, routes::Guard};

use super::{
    Incoming, auth,
    visitor::{Use, named_operator},
};
use crate::{
    operations::{Gateway, Principal, credential_missing},
    runtime::{now, settings},
};

const ATTEMPT_S: i64 = 10 * 60;

/// One browser can be signed in to an account and as the operator at once.
#[derive(Clone, Copy)]
pub enum Cookie {
    Account,
    /// For the admin token.
    Operator,
    /// Who someone is, whatever account they are in.
    Person,
    /// While they are away at their identity provider.
    Attempt,
}

impl Cookie {
    /// Browsers share cookies between the ports of a host, so each local gateway has its own names.
    fn name(self, request: &Incoming) -> String {
        let role = match self {
            Self::Account => "account",
            Self::Operator => "operator",
            Self::Person => "person",
            Self::Attempt => "attempt",
        };
        match request.url.scheme() {
            "https" => format!("__Host-toolbooth-{role}"),
            _ => format!("toolbooth-{role}-{}", request.url.port().unwrap_or(80)),
        }
    }

    pub fn read(self, request: &Incoming) -> Option<String> {
        let header = request.header("cookie")?;
        let name = self.name(request);
        header
            .split(';')
            .filter_map(|pair| pair.trim().split_once('='))
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value.to_owned())
    }

    /// An empty value removes it.
    pub fn set(self, request: &Incoming, value: &str) -> String {
        // The way back from the provider starts on another site, and a strict cookie would not come along.
        let (life_s, same_site) = match self {
            Self::Attempt => (ATTEMPT_S, "Lax"),
            Self::Account | Self::Operator | Self::Person => (SIGN_IN_MS / 1_000, "Strict"),
        };
        let seconds = if value.is_empty() { 0 } else { life_s };
        let secure = if request.url.scheme() == "https" { "; Secure" } else { "" };
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite={same_site}{secure}", self.name(request))
    }
}

/// SameSite alone would let in a sibling subdomain, or another port of the same host.
pub fn check_same_origin(gateway: &Gateway, request: &Incoming) -> Result<(), ApiError> {
    let is_from_here =
        request.header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site.as_str()));
    let origin_agrees = match request.header("origin") {
        Some(origin) => origin == gateway.origin,
        None => request.method == "GET",
    };
    if is_from_here && origin_agrees {
        return Ok(());
    }
    let hint = Hint::new(HintCode::Authenticate, "From anywhere else, send a key as `Authorization: Bearer <key>`.");
    Err(ApiError::new(Code::Forbidden, "A sign-in works only from the console's own pages.", hint))
}

/// The operator's cookie is its end and a nonce, signed for the admin token, so changing the token ends it.
pub fn operator_purpose(gateway: &Gateway) -> Option<String> {
    auth::admin_token(&gateway.env).map(|token| format!("operator cookie {token}"))
}

/// `None` unless the request has a genuine cookie for one.
pub fn operator_sign_in(gateway: &Gateway, request: &Incoming) -> Option<SignIn> {
    let cookie = Cookie::Operator.read(request)?;
    let secrets = settings::secrets(&gateway.env).ok()?;
    let id = secrets.signed(&operator_purpose(gateway)?, &cookie)?;
    let ends_at = id.split('-').next()?.parse().ok()?;
    Some(SignIn { id: id.to_owned(), ends_at: Millis(ends_at) })
}

async fn has_shown_admin_token(gateway: &Gateway, request: &Incoming) -> Result<bool, ApiError> {
    let Some(sign_in) = operator_sign_in(gateway, request).filter(|sign_in| now() < sign_in.ends_at) else {
        return Ok(false);
    };
    let is_signed_out: bool = gateway.ask_directory(OperatorCommand::IsSignedOut(sign_in)).await?;
    Ok(!is_signed_out)
}

/// A name is better than none in the change log.
async fn operator(gateway: &Gateway, request: &Incoming) -> Result<Option<Principal>, ApiError> {
    if let Some(cookie) = Cookie::Person.read(request)
        && let Some(person) = named_operator(gateway, &cookie, Use::Cookie).await?
    {
        return Ok(Some(Principal::Admin(Some(person))));
    }
    Ok(has_shown_admin_token(gateway, request).await?.then_some(Principal::Admin(None)))
}

/// A cookie is the whole browser's, so each tab of the console says which account it shows.
pub fn shown_account(request: &Incoming) -> Option<String> {
    request.header("toolbooth-account")
}

fn check_is_shown(principal: &Principal, request: &Incoming) -> Result<(), ApiError> {
    let Principal::Key { account_id, .. } = principal else { return Ok(()) };
    if shown_account(request).is_none_or(|shown| shown == *account_id) {
        return Ok(());
    }
    let message = "Another tab has signed in to another account, so nothing was done.";
    let hint = Hint::new(HintCode::Authenticate, "Load the page again, or sign in to the account that it shows.");
    Err(ApiError::new(Code::Forbidden, message, hint).with("signed_in_to", account_id))
}

pub async fn identify(gateway: &Gateway, guard: Guard, request: &Incoming) -> Result<Principal, ApiError> {
    let admits_operator = guard == Guard::Admin || (guard == Guard::Open && shown_account(request).is_none());
    if admits_operator && let Some(operator) = operator(gateway, request).await? {
        check_same_origin(gateway, request)?;
        return Ok(operator);
    }
    if guard != Guard::Admin
        && let Some(cookie) = Cookie::Account.read(request)
    {
        check_same_origin(gateway, request)?;
        let principal = auth::holder(gateway, request, &cookie, &[Kind::Cookie], "").await?;
        check_is_shown(&principal, request)?;
        return Ok(principal);
    }
    Err(credential_missing())
}
