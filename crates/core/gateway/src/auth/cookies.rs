//! The console's cookies, and whom they stand for.

use toolbooth_auth::{SIGN_IN_MS, secrets::Kind};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, routes::Guard};

use super::{
    bearer,
    signed_in::{Form, SignedIn},
};
use crate::{
    gateway::Gateway,
    principal::{Principal, credential_missing},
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
    /// While they are away at a provider that they connect.
    Connecting,
}

impl Cookie {
    /// Browsers share cookies between the ports of a host, so each local gateway has its own names.
    fn name(self, gateway: &Gateway) -> String {
        let role = match self {
            Self::Account => "account",
            Self::Operator => "operator",
            Self::Person => "person",
            Self::Attempt => "attempt",
            Self::Connecting => "connecting",
        };
        match gateway.request.url.scheme() {
            "https" => format!("__Host-toolbooth-{role}"),
            _ => format!("toolbooth-{role}-{}", gateway.request.url.port().unwrap_or(80)),
        }
    }

    pub fn read(self, gateway: &Gateway) -> Option<String> {
        let header = gateway.request.header("cookie")?;
        let name = self.name(gateway);
        header
            .split(';')
            .filter_map(|pair| pair.trim().split_once('='))
            .find(|(own, _)| *own == name)
            .map(|(_, value)| value.to_owned())
    }

    /// For the two that are signed and not stored. It may have been signed out.
    pub fn signed_in(self, gateway: &Gateway) -> Option<SignedIn> {
        let form = if matches!(self, Self::Operator) { Form::AdminCookie } else { Form::PersonCookie };
        SignedIn::read(&gateway.env, &self.read(gateway)?, form)
    }

    /// An empty value removes it.
    pub fn set(self, gateway: &Gateway, value: &str) -> String {
        // The way back from the provider starts on another site, and a strict cookie would not come along.
        let (life_s, same_site) = match self {
            Self::Attempt => (ATTEMPT_S, "Lax"),
            // It outlasts its flow, so that one which is too old is not taken for another browser's.
            Self::Connecting => (SIGN_IN_MS / 1_000, "Lax"),
            Self::Account | Self::Operator | Self::Person => (SIGN_IN_MS / 1_000, "Strict"),
        };
        let seconds = if value.is_empty() { 0 } else { life_s };
        let secure = if gateway.request.url.scheme() == "https" { "; Secure" } else { "" };
        format!("{}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite={same_site}{secure}", self.name(gateway))
    }
}

/// SameSite alone would let in a sibling subdomain, or another port of the same host.
pub fn check_same_origin(gateway: &Gateway) -> Result<(), ApiError> {
    let is_from_here =
        gateway.request.header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site.as_str()));
    let origin_agrees = match gateway.request.header("origin") {
        Some(origin) => origin == gateway.origin,
        None => gateway.request.method == "GET",
    };
    if is_from_here && origin_agrees {
        return Ok(());
    }
    let hint = Hint::new(HintCode::Authenticate, "From anywhere else, send a key as `Authorization: Bearer <key>`.");
    Err(ApiError::new(Code::Forbidden, "A sign-in works only from the console's own pages.", hint))
}

/// A name is better than none in the change log.
async fn operator(gateway: &Gateway) -> Result<Option<Principal>, ApiError> {
    match SignedIn::as_operator(&gateway.env, Cookie::Person.signed_in(gateway)).await? {
        None => SignedIn::as_operator(&gateway.env, Cookie::Operator.signed_in(gateway)).await,
        named => Ok(named),
    }
}

/// A cookie is the whole browser's, so each tab of the console says which account it shows.
pub fn shown_account(gateway: &Gateway) -> Option<String> {
    gateway.request.header("toolbooth-account")
}

fn check_is_shown(principal: &Principal, gateway: &Gateway) -> Result<(), ApiError> {
    let Principal::Key { account_id, .. } = principal else { return Ok(()) };
    if shown_account(gateway).is_none_or(|shown| shown == *account_id) {
        return Ok(());
    }
    let message = "Another tab has signed in to another account, so nothing was done.";
    let hint = Hint::new(HintCode::Authenticate, "Load the page again, or sign in to the account that it shows.");
    Err(ApiError::new(Code::Forbidden, message, hint).with("signed_in_to", account_id))
}

pub async fn identify(gateway: &Gateway, guard: Guard) -> Result<Principal, ApiError> {
    let admits_operator = guard == Guard::Admin || (guard == Guard::Open && shown_account(gateway).is_none());
    if admits_operator && let Some(operator) = operator(gateway).await? {
        check_same_origin(gateway)?;
        return Ok(operator);
    }
    if guard != Guard::Admin
        && let Some(cookie) = Cookie::Account.read(gateway)
    {
        check_same_origin(gateway)?;
        let principal = bearer::holder(gateway, &cookie, &[Kind::Cookie], "").await?;
        check_is_shown(&principal, gateway)?;
        return Ok(principal);
    }
    Err(credential_missing())
}
