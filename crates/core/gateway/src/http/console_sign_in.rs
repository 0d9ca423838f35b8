//! `/session`, which says who is signed in to the console, and exchanges a key or the admin token for a cookie.
//! Below it, a person changes accounts, and an operator gets a token for the CLI.

use serde::Deserialize;
use serde_json::json;
use toolbooth_auth::secrets::Kind;
use toolbooth_dispatch::stripe;
use toolbooth_platform::settings;
use toolbooth_protocol::{Command, OperatorCommand, directory};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    account::Whoami,
    json,
    routes::{Guard, Operation},
};

use crate::{
    auth::{
        bearer,
        cookies::{Cookie, check_same_origin, identify},
        identity::{self, IdentityProvider},
        rates,
        signed_in::{Form, SignedIn, is_admin_token},
    },
    body,
    gateway::Gateway,
    operations::members,
    principal::{Principal, credential_missing},
    reply::Reply,
};

pub async fn serve(gateway: &Gateway) -> Result<Reply, ApiError> {
    rates::limit_address(gateway).await?;
    check_same_origin(gateway)?;
    match (gateway.request.url.path(), gateway.request.method.as_str()) {
        ("/session/account", _) => change_account(gateway).await,
        ("/session/operator-token", _) => operator_token(gateway).await,
        (_, "GET") => current(gateway).await,
        (_, "DELETE") => sign_out(gateway).await,
        _ => sign_in(gateway).await,
    }
}

async fn live_person(gateway: &Gateway) -> Result<Option<SignedIn>, ApiError> {
    SignedIn::unless_signed_out(&gateway.env, Cookie::Person.signed_in(gateway)).await
}

async fn change_account(gateway: &Gateway) -> Result<Reply, ApiError> {
    #[derive(Deserialize)]
    struct Choice {
        account_id: String,
    }
    gateway.request.require_method("POST")?;
    let person = live_person(gateway).await?.and_then(|live| live.person).ok_or_else(credential_missing)?;
    let Choice { account_id } = json::decode(&body::json(gateway, &Principal::Anonymous, None).await?.fields)?;
    let mut memberships = members::memberships(gateway, &person).await?;
    memberships.retain(|membership| membership.account_id == account_id);
    let Some(cookie) = members::enter_first(gateway, &person, &memberships).await? else {
        let hint = Hint::new(HintCode::AskOwner, "Ask its owner for an invitation.");
        return Err(ApiError::new(Code::Forbidden, "You are not a member of that account.", hint));
    };
    Ok(Reply::json(200, &json!({"role": "account"})).with_cookie(Cookie::Account.set(gateway, &cookie)))
}

/// It ends with the sign-in.
async fn operator_token(gateway: &Gateway) -> Result<Reply, ApiError> {
    gateway.request.require_method("POST")?;
    let listed = live_person(gateway).await?.filter(|live| live.is_operator(&gateway.env));
    let operator =
        listed.ok_or_else(|| ApiError::unauthorized("This needs a person whom TOOLBOOTH_OPERATORS lists."))?;
    let token = operator.write(&gateway.env, Form::OperatorToken)?;
    Ok(Reply::json(200, &json!({"token": token, "expires_at": operator.sign_in.ends_at})))
}

async fn current(gateway: &Gateway) -> Result<Reply, ApiError> {
    let account = match identify(gateway, Guard::AnyKey).await {
        Ok(Principal::Key { account_id, actor }) => {
            gateway.ask::<Whoami>(&account_id, &actor, Command::perform(Operation::Whoami, "")).await
        }
        Ok(_) => Err(credential_missing()),
        Err(error) => Err(error),
    };
    let account = match account {
        Ok(account) => Some(account),
        Err(error) if error.code == Code::Unauthorized => None,
        Err(error) => return Err(error),
    };
    let is_operator = identify(gateway, Guard::Admin).await.is_ok();
    let person = live_person(gateway).await?.and_then(|live| live.person);
    let accounts = match &person {
        Some(person) => members::memberships(gateway, person).await?,
        None => Vec::new(),
    };
    let sign_up = identity::sign_up(&gateway.env).unwrap_or_default();
    let why_no_account = person.as_ref().and_then(|person| sign_up.refusal(person));
    let providers = IdentityProvider::all(&gateway.env, &gateway.origin);
    let sign_in_with: Vec<_> =
        providers.iter().map(|provider| json!({"id": provider.id(), "name": provider.name()})).collect();
    let status = json!({
        "account": account,
        "operator": is_operator,
        "person": person,
        "accounts": accounts,
        "why_no_account": why_no_account,
        "sign_in_with": sign_in_with,
        "takes_cards": stripe::is_set_up(&gateway.env),
    });
    Ok(Reply::json(200, &status))
}

async fn sign_in(gateway: &Gateway) -> Result<Reply, ApiError> {
    #[derive(Deserialize)]
    struct Offered {
        credential: String,
    }
    gateway.request.require_method("POST")?;
    let Offered { credential } = json::decode(&body::json(gateway, &Principal::Anonymous, None).await?.fields)?;
    let credential = credential.trim();
    if is_admin_token(&gateway.env, credential) {
        let cookie = SignedIn::begin(&gateway.env, None)?.write(&gateway.env, Form::AdminCookie)?;
        return Ok(Reply::json(200, &json!({"role": "operator"})).with_cookie(Cookie::Operator.set(gateway, &cookie)));
    }
    let Principal::Key { account_id, actor } = bearer::holder(gateway, credential, &[Kind::Key], "").await? else {
        return Err(credential_missing());
    };
    let (cookie, token) = bearer::mint(&gateway.env, Kind::Cookie, &account_id)?;
    gateway.ask::<()>(&account_id, &actor, Command::Delegate { id: token.id, hash: token.hash, consent: None }).await?;
    Ok(Reply::json(200, &json!({"role": "account"})).with_cookie(Cookie::Account.set(gateway, &cookie)))
}

async fn sign_out(gateway: &Gateway) -> Result<Reply, ApiError> {
    let secrets = settings::secrets(&gateway.env)?;
    if let Some(cookie) = Cookie::Account.read(gateway)
        && let Some(token) = secrets.verify(&cookie)
        && token.kind == Kind::Cookie
    {
        gateway.end_delegation(token).await?;
    }
    for SignedIn { sign_in, .. } in
        [Cookie::Operator, Cookie::Person].into_iter().filter_map(|cookie| cookie.signed_in(gateway))
    {
        directory::ask::<()>(&gateway.env, OperatorCommand::SignOut(sign_in)).await?;
    }
    Ok(Reply::json(200, &json!({}))
        .with_cookie(Cookie::Account.set(gateway, ""))
        .with_cookie(Cookie::Operator.set(gateway, ""))
        .with_cookie(Cookie::Person.set(gateway, "")))
}
