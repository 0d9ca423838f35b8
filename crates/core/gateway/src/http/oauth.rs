//! The OAuth endpoints. The consent page is the console's, and calls `/oauth/review` and `/oauth/consent`.

use serde::Deserialize;
use serde_json::json;
use toolbooth_auth::{ACCESS_MS, Actor, Consent, Exchanged, secrets::Kind};
use toolbooth_oauth::{
    OauthError, Parameters, RESOURCE_PATHS,
    authorize::Return,
    client::{self, Client, DOCUMENT_BYTES_MAX},
    is_loopback, resource_metadata, server_metadata, token,
};
use toolbooth_platform::{Outgoing, settings};
use toolbooth_protocol::Command;
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    account::{Budget, Scope},
    approval::ApprovalRule,
    json,
    routes::Guard,
};

use super::pages;
use crate::{
    auth::{bearer, cookies, rates},
    body,
    gateway::Gateway,
    principal::{Principal, credential_missing},
    reply::Reply,
};

const DOCUMENT_MS: i64 = 5_000;

#[derive(derive_more::From)]
enum Failure {
    Protocol(OauthError),
    Gateway(ApiError),
}

pub async fn serve(gateway: &Gateway) -> Reply {
    match answer(gateway).await {
        Ok(reply) => reply,
        Err(Failure::Protocol(error)) if error.status() == 401 => {
            Reply::json(401, &error.body()).with("www-authenticate", r#"Basic realm="Toolbooth""#)
        }
        Err(Failure::Protocol(error)) => Reply::json(error.status(), &error.body()),
        Err(Failure::Gateway(error)) => error.into(),
    }
}

async fn answer(gateway: &Gateway) -> Result<Reply, Failure> {
    rates::limit_address(gateway).await?;
    let path = gateway.request.url.path();
    let is_read = path.starts_with("/.well-known/") || path == "/oauth/authorize";
    gateway.request.require_method(if is_read { "GET" } else { "POST" })?;
    if let Some(resource) =
        path.strip_prefix("/.well-known/oauth-protected-resource").filter(|rest| RESOURCE_PATHS.contains(rest))
    {
        return Ok(Reply::json(200, &resource_metadata(&gateway.origin, resource)));
    }
    match path {
        "/.well-known/oauth-authorization-server" => Ok(Reply::json(200, &server_metadata(&gateway.origin))),
        "/oauth/register" => register(gateway).await,
        "/oauth/authorize" => {
            authorize(gateway, &Parameters::parse(gateway.request.url.query().unwrap_or_default().as_bytes()))
        }
        "/oauth/review" | "/oauth/consent" => consent(gateway).await,
        "/oauth/token" => exchange(gateway).await,
        "/oauth/revoke" => revoke(gateway).await,
        _ => Err(ApiError::new(
            Code::NotFound,
            "There is no such route.",
            Hint::new(HintCode::FixRequest, "See /.well-known/oauth-authorization-server."),
        )
        .into()),
    }
}

async fn register(gateway: &Gateway) -> Result<Reply, Failure> {
    let secrets = settings::secrets(&gateway.env)?;
    let metadata = body::bytes(gateway, &Principal::Anonymous).await?;
    let nonce = gateway.env.nonce::<6>()?;
    Ok(Reply::json(201, &client::register(&secrets, &metadata, nonce, gateway.env.now())?))
}

/// Anyone can register any redirect, so before the owner has seen it, an error goes back only to loopback. A client's
/// document is fetched only for someone who is signed in.
fn authorize(gateway: &Gateway, query: &Parameters) -> Result<Reply, Failure> {
    let secrets = settings::secrets(&gateway.env)?;
    let development = settings::is_development(&gateway.env);
    let checked = query.require("client_id").and_then(|client_id| {
        if client::document_url(client_id, development).is_some() {
            return Ok(pages::console(gateway));
        }
        let client = Client::registered(&secrets, client_id)?;
        let back = Return::read(&client, query, &gateway.origin)?;
        match back.asked(&client, query) {
            Err(error) if is_loopback(&back.url) => Ok(Reply::empty(302).with("location", back.with(Err(&error)))),
            other => other.map(|_| pages::console(gateway)),
        }
    });
    Ok(checked.unwrap_or_else(|OauthError { code, description }| {
        Reply::text(
            400,
            "text/plain; charset=utf-8",
            format!("This app's request cannot be used ({code}). {description}\nGo back to the app and connect again."),
        )
    }))
}

async fn client_of(gateway: &Gateway, client_id: &str) -> Result<Client, Failure> {
    let Some(url) = client::document_url(client_id, settings::is_development(&gateway.env)) else {
        return Ok(Client::registered(&settings::secrets(&gateway.env)?, client_id)?);
    };
    let Some(document) = gateway.env.within(DOCUMENT_MS, fetch_document(gateway, url.as_str())).await.flatten() else {
        let cause = format!("The app's document could not be fetched, or is over {DOCUMENT_BYTES_MAX} bytes.");
        return Err(OauthError::new("invalid_request", cause).into());
    };
    Ok(Client::from_document(client_id, &document)?)
}

async fn fetch_document(gateway: &Gateway, url: &str) -> Option<Vec<u8>> {
    let headers = [("accept", "application/json".to_owned()), ("user-agent", settings::user_agent(&gateway.env))];
    let (status, document) =
        gateway.env.fetch_small(Outgoing::new("GET", url, &headers, None), DOCUMENT_BYTES_MAX).await?;
    (status == 200).then_some(document)
}

async fn consent(gateway: &Gateway) -> Result<Reply, Failure> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Decision {
        /// The authorization request's query string.
        query: String,
        /// None of them turns the app away.
        #[serde(default)]
        scopes: Vec<Scope>,
        #[serde(default)]
        budget: Budget,
        #[serde(default)]
        approval: ApprovalRule,
    }
    let principal = cookies::identify(gateway, Guard::AnyKey).await?;
    gateway.check_live(&principal).await?;
    let body = body::json(gateway, &principal, None).await?;
    let Principal::Key { account_id, actor } = principal else { return Err(credential_missing().into()) };
    let Decision { query, scopes, budget, approval } = json::decode(&body.fields)?;
    let query = Parameters::parse(query.trim_start_matches('?').as_bytes());
    let client_id = query.require("client_id")?;
    let client = client_of(gateway, client_id).await?;
    let back = Return::read(&client, &query, &gateway.origin)?;
    let asked = back.asked(&client, &query)?;
    if gateway.request.url.path() == "/oauth/review" {
        let publisher = client::document_url(client_id, true).and_then(|url| url.host_str().map(String::from));
        let review = json!({"name": asked.name, "publisher": publisher, "redirect_uri": back.url.as_str(), "is_local": is_loopback(&back.url), "scopes": asked.scopes, "resource": asked.resource});
        return Ok(Reply::json(200, &review));
    }
    if budget.per_session_usd.is_some() {
        return Err(ApiError::invalid("per_session_usd", "does not apply to an app").into());
    }
    if scopes.iter().any(|scope| !asked.scopes.contains(scope)) {
        return Err(ApiError::invalid("scopes", "may hold only what the app asked for").into());
    }
    if scopes.is_empty() {
        let denial = OauthError::new("access_denied", "The owner said no.");
        return Ok(Reply::json(200, &json!({"redirect_to": back.with(Err(&denial))})));
    }
    let (code, token) = bearer::mint(&gateway.env, Kind::Code, &account_id)?;
    let consent = Some(Consent { scopes, budget, approval: approval.unless_empty(), ..asked });
    gateway.ask::<()>(&account_id, &actor, Command::Delegate { id: token.id, hash: token.hash, consent }).await?;
    Ok(Reply::json(200, &json!({"redirect_to": back.with(Ok(&code))})))
}

async fn form_of(gateway: &Gateway) -> Result<Parameters, ApiError> {
    Ok(Parameters::parse(&body::bytes(gateway, &Principal::Anonymous).await?))
}

async fn exchange(gateway: &Gateway) -> Result<Reply, Failure> {
    let secrets = settings::secrets(&gateway.env)?;
    let form = form_of(gateway).await?;
    let client_id = token::client_id(&secrets, &form, gateway.request.header("authorization").as_deref())?;
    let offer = token::offer(&secrets, &form, &client_id, &gateway.origin)?;
    let exchanged = match gateway.ask(&offer.account_id, &Actor::Admin, Command::Exchange(offer.exchange)).await {
        Err(error) if error.code == Code::AccountNotFound => Exchanged::Refused(error.message),
        other => other?,
    };
    let scopes = match exchanged {
        Exchanged::Granted(scopes) => scopes.iter().map(json::name).collect::<Vec<_>>().join(" "),
        Exchanged::Refused(cause) => return Err(OauthError::new("invalid_grant", cause).into()),
        Exchanged::OtherResource => {
            return Err(OauthError::new("invalid_target", "It was issued for another resource.").into());
        }
    };
    let tokens = json!({"access_token": offer.access_token, "token_type": "Bearer", "expires_in": ACCESS_MS / 1_000, "refresh_token": offer.refresh_token, "scope": scopes});
    Ok(Reply::json(200, &tokens))
}

/// RFC 7009. Holding one of a delegation's tokens is enough to end it, and a token that is not ours is no error.
async fn revoke(gateway: &Gateway) -> Result<Reply, Failure> {
    let token = settings::secrets(&gateway.env)?.verify(form_of(gateway).await?.require("token")?);
    if let Some(token) = token.filter(|token| matches!(token.kind, Kind::Access | Kind::Refresh)) {
        gateway.end_delegation(token).await?;
    }
    Ok(Reply::json(200, &json!({})))
}
