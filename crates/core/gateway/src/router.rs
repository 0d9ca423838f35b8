//! Sends a request to its way in.

use toolbooth_platform::{Env, Request, Response, runtime::Background};
use toolbooth_wire::{ApiError, routes::Operation};

use crate::{
    auth::rates,
    body,
    gateway::Gateway,
    http::{api, connecting, console_sign_in, encode, identity_sign_in, metrics, oauth, pages},
    incoming::Incoming,
    mcp::{self, Door},
    operations::{files, top_ups, uploads},
    principal::Principal,
    reply::Reply,
};

/// `background` keeps the request alive for work that goes on after its answer.
pub async fn serve(env: Env, request: Box<dyn Request>, background: Box<dyn Background>) -> Response {
    let gateway = match Incoming::new(&env, request) {
        Ok(request) => Gateway::new(env.for_request(), background, request),
        Err(error) => return Reply::from(ApiError::invalid("url", format!("cannot be read: {error}"))).into(),
    };
    let request = &gateway.request;
    let reply = if !is_for_any_origin(request.url.path()) {
        route(&gateway).await
    } else if request.method == "OPTIONS" {
        Reply::preflight().for_any_origin()
    } else {
        route(&gateway).await.for_any_origin()
    };
    request.discard_unread_body(&gateway.env).await;
    reply.unless_unchanged(|| request.header("if-none-match")).into()
}

/// With `*`, a browser lets another origin's page neither send a cookie nor read a reply that used one.
fn is_for_any_origin(path: &str) -> bool {
    ["/v1/", "/.well-known/", "/results/", "/uploads/"].iter().any(|start| path.starts_with(start))
        || ["/mcp", "/mcp/connect", "/openapi.json", "/llms.txt", "/oauth/token", "/oauth/register", "/oauth/revoke"]
            .contains(&path)
}

async fn route(gateway: &Gateway) -> Reply {
    let path = gateway.request.url.path();
    let is_get = gateway.request.method == "GET";
    match path {
        _ if path.starts_with("/v1/") => api::serve(gateway).await,
        "/healthz" if is_get => Reply::text(200, "application/json", r#"{"ok":true}"#),
        "/metrics" => metrics::serve(gateway).await.unwrap_or_else(Reply::from),
        "/mcp" | "/mcp/" => mcp::serve(gateway, Door::Open).await,
        "/mcp/connect" | "/mcp/connect/" => mcp::serve(gateway, Door::Connect).await,
        _ if path.starts_with("/results/") => result_link(gateway).await.unwrap_or_else(Reply::from),
        _ if path.starts_with("/uploads/") => upload_link(gateway).await.unwrap_or_else(Reply::from),
        "/webhooks/stripe" => stripe_webhook(gateway).await.unwrap_or_else(Reply::from),
        "/session" | "/session/account" | "/session/operator-token" => {
            console_sign_in::serve(gateway).await.unwrap_or_else(Reply::from)
        }
        _ if path.starts_with("/connections/") => connecting::serve(gateway).await.unwrap_or_else(Reply::from),
        _ if path.starts_with("/sign-in/") => identity_sign_in::serve(gateway).await.unwrap_or_else(Reply::from),
        _ if path.starts_with("/oauth/") || path.starts_with("/.well-known/") => oauth::serve(gateway).await,
        _ => {
            if is_get && let Some(page) = pages::at(gateway, path) {
                return page;
            }
            api::serve(gateway).await
        }
    }
}

async fn result_link(gateway: &Gateway) -> Result<Reply, ApiError> {
    gateway.request.require_method("GET")?;
    rates::limit_address(gateway).await?;
    let path = gateway.request.url.path().trim_start_matches("/results/");
    files::serve_link(gateway, path, gateway.request.header("range").as_deref()).await
}

async fn upload_link(gateway: &Gateway) -> Result<Reply, ApiError> {
    if gateway.request.method != "POST" {
        gateway.request.require_method("PUT")?;
    }
    rates::limit_address(gateway).await?;
    let output = uploads::upload_by_link(gateway, gateway.request.url.path().trim_start_matches("/uploads/")).await?;
    encode::reply(&gateway.env, Operation::UploadFile, output)
}

async fn stripe_webhook(gateway: &Gateway) -> Result<Reply, ApiError> {
    gateway.request.require_method("POST")?;
    rates::limit_address(gateway).await?;
    let body = body::bytes(gateway, &Principal::Anonymous).await?;
    top_ups::receive_webhook(gateway, &gateway.request.header("stripe-signature").unwrap_or_default(), &body).await?;
    Ok(Reply::text(200, "application/json", r#"{"received":true}"#))
}
