//! `/session`, which says who is signed in to the console, and exchanges a key or the admin token for a cookie.
//! Below it, a person changes accounts, and an operator gets a token for the CLI.

use serde::Deserialize;
use serde_json::json;
use toolbooth_account::message::AccountCommand;
use toolbooth_auth::{
    SIGN_IN_MS,
    secrets::{Kind, same_secret},
};
use toolbooth_operator::OperatorCommand;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, account::Whoami, json, routes::Guard};

use super::{
    Incoming, auth,
    cookies::{Cookie, check_same_origin, identify, operator_purpose, operator_sign_in},
    visitor::{Use, Visitor},
};
use crate::{
    operations::{Gateway, Principal, Reply, credential_missing, members},
    runtime::{identity::IdentityProvider, now, random, settings, stripe},
};

pub async fn serve(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    auth::limit_address(&gateway.env, request).await?;
    check_same_origin(gateway, request)?;
    match (request.url.path(), request.method.as_str()) {
        ("/session/account", _) => change_account(gateway, request).await,
        ("/session/operator-token", _) => operator_token(gateway, request).await,
        (_, "GET") => current(gateway, request).await,
        (_, "DELETE") => sign_out(gateway, request).await,
        _ => sign_in(gateway, request).await,
    }
}

fn shown_visitor(gateway: &Gateway, request: &Incoming) -> Option<Visitor> {
    Visitor::read(gateway, &Cookie::Person.read(request)?, Use::Cookie)
}

async fn live_visitor(gateway: &Gateway, request: &Incoming) -> Result<Option<Visitor>, ApiError> {
    match shown_visitor(gateway, request) {
        Some(visitor) => visitor.unless_signed_out(gateway).await,
        None => Ok(None),
    }
}

async fn change_account(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    #[derive(Deserialize)]
    struct Choice {
        account_id: String,
    }
    request.require_method("POST")?;
    let Visitor { person, .. } = live_visitor(gateway, request).await?.ok_or_else(credential_missing)?;
    let Choice { account_id } = json::decode(&request.json(gateway, &Principal::Anonymous, None).await?.fields)?;
    let mut memberships = members::memberships(gateway, &person).await?;
    memberships.retain(|membership| membership.account_id == account_id);
    let Some(cookie) = members::enter_first(gateway, &person, &memberships).await? else {
        let hint = Hint::new(HintCode::AskOwner, "Ask its owner for an invitation.");
        return Err(ApiError::new(Code::Forbidden, "You are not a member of that account.", hint));
    };
    Ok(Reply::json(200, &json!({"role": "account"})).with_cookie(Cookie::Account.set(request, &cookie)))
}

/// It ends with the sign-in.
async fn operator_token(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    request.require_method("POST")?;
    let listed =
        live_visitor(gateway, request).await?.filter(|visitor| settings::is_operator(&gateway.env, &visitor.person));
    let visitor =
        listed.ok_or_else(|| ApiError::unauthorized("This needs a person whom TOOLBOOTH_OPERATORS lists."))?;
    let token = visitor.written(gateway, Use::OperatorToken)?;
    Ok(Reply::json(200, &json!({"token": token, "expires_at": visitor.sign_in.ends_at})))
}

async fn current(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    let account = match identify(gateway, Guard::AnyKey, request).await {
        Ok(Principal::Key { account_id, actor }) => {
            gateway.ask_for::<Whoami>(&account_id, &actor, AccountCommand::Whoami(Default::default())).await
        }
        Ok(_) => Err(credential_missing()),
        Err(error) => Err(error),
    };
    let account = match account {
        Ok(account) => Some(account),
        Err(error) if error.code == Code::Unauthorized => None,
        Err(error) => return Err(error),
    };
    let is_operator = identify(gateway, Guard::Admin, request).await.is_ok();
    let person = live_visitor(gateway, request).await?.map(|visitor| visitor.person);
    let accounts = match &person {
        Some(person) => members::memberships(gateway, person).await?,
        None => Vec::new(),
    };
    let sign_up = settings::sign_up(&gateway.env).unwrap_or_default();
    let why_no_account = person.as_ref().and_then(|person| sign_up.refusal(person));
    let providers = IdentityProvider::all(&gateway.env, &gateway.origin);
    let sign_in_with: Vec<_> =
        providers.iter().map(|provider| json!({"id": provider.id(), "name": provider.name()})).collect();
    let session = json!({
        "account": account,
        "operator": is_operator,
        "person": person,
        "accounts": accounts,"why_no_account": why_no_account,
        "sign_in_with": sign_in_with,
        "takes_cards": stripe::is_set_up(&gateway.env),
    });
    Ok(Reply::json(200, &session))
}

async fn sign_in(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    #[derive(Deserialize)]
    struct Offered {
        credential: String,
    }
    request.require_method("POST")?;
    let Offered { credential } = json::decode(&request.json(gateway, &Principal::Anonymous, None).await?.fields)?;
    let credential = credential.trim();
    let secrets = settings::secrets(&gateway.env)?;
    let is_admin = auth::admin_token(&gateway.env).is_some_and(|admin| same_secret(&admin, credential));
    if is_admin && let Some(purpose) = operator_purpose(gateway) {
        let id = format!("{}-{}", now().plus(SIGN_IN_MS).0, hex::encode(random::<8>()?));
        let cookie = secrets.sign(&purpose, &id);
        return Ok(Reply::json(200, &json!({"role": "operator"})).with_cookie(Cookie::Operator.set(request, &cookie)));
    }
    let Principal::Key { account_id, actor } = auth::holder(gateway, request, credential, &[Kind::Key], "").await?
    else {
        return Err(credential_missing());
    };
    let (cookie, token) = secrets.mint(Kind::Cookie, &account_id, &Kind::Cookie.id(random()?), random()?);
    gateway
        .ask(&account_id, &actor, AccountCommand::Delegate { id: token.id, hash: token.hash, consent: None })
        .await?;
    Ok(Reply::json(200, &json!({"role": "account"})).with_cookie(Cookie::Account.set(request, &cookie)))
}

async fn sign_out(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    let secrets = settings::secrets(&gateway.env)?;
    if let Some(cookie) = Cookie::Account.read(request)
        && let Some(token) = secrets.verify(&cookie)
        && token.kind == Kind::Cookie
    {
        gateway.end_delegation(token).await?;
    }
    let of_person = shown_visitor(gateway, request).map(|visitor| visitor.sign_in);
    for sign_in in operator_sign_in(gateway, request).into_iter().chain(of_person) {
        gateway.ask_directory::<()>(OperatorCommand::SignOut(sign_in)).await?;
    }
    Ok(Reply::json(200, &json!({}))
        .with_cookie(Cookie::Account.set(request, ""))
        .with_cookie(Cookie::Operator.set(request, ""))
        .with_cookie(Cookie::Person.set(request, "")))
}
