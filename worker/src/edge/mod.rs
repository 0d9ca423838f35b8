//! The ways in. Each is a thin adapter over [`crate::operations`].

mod api;
mod auth;
mod cookies;
mod incoming;
mod mcp;
mod oauth;
mod pages;
mod session;
mod sign_in;
mod visitor;

use toolbooth_wire::ApiError;
use worker::{Context, Env, web_sys};

use self::{incoming::Incoming, mcp::Door};
use crate::operations::{Gateway, Principal, Reply, files, top_ups, uploads};

pub async fn serve(request: web_sys::Request, env: Env, context: Context) -> worker::Result<web_sys::Response> {
    let raw = Clone::clone(&request);
    let request = Incoming::new(request)?;
    let gateway = Gateway::new(env, context, request.url.origin().ascii_serialization(), raw);
    let reply = if !is_for_any_origin(request.url.path()) {
        route(&gateway, &request).await
    } else if request.method == "OPTIONS" {
        Reply::preflight().for_any_origin()
    } else {
        route(&gateway, &request).await.for_any_origin()
    };
    let response = reply.unless_unchanged(|| request.header("if-none-match")).into_response();
    request.discard_unread_body().await;
    response
}

/// With `*`, a browser lets another origin's page neither send a cookie nor read a reply that used one.
fn is_for_any_origin(path: &str) -> bool {
    ["/v1/", "/.well-known/", "/results/", "/uploads/"].iter().any(|start| path.starts_with(start))
        || ["/mcp", "/mcp/connect", "/openapi.json", "/llms.txt", "/oauth/token", "/oauth/register", "/oauth/revoke"]
            .contains(&path)
}

async fn route(gateway: &Gateway, request: &Incoming) -> Reply {
    let path = request.url.path();
    let is_get = request.method == "GET";
    match path {
        _ if path.starts_with("/v1/") => api::serve(gateway, request).await,
        "/healthz" if is_get => Reply::text(200, "application/json", r#"{"ok":true}"#),
        "/mcp" | "/mcp/" => mcp::serve(gateway, request, Door::Open).await,
        "/mcp/connect" | "/mcp/connect/" => mcp::serve(gateway, request, Door::Connect).await,
        _ if path.starts_with("/results/") => result_link(gateway, request).await.unwrap_or_else(Reply::from),
        _ if path.starts_with("/uploads/") => upload_link(gateway, request).await.unwrap_or_else(Reply::from),
        "/webhooks/stripe" => stripe_webhook(gateway, request).await.unwrap_or_else(Reply::from),
        "/session" | "/session/account" | "/session/operator-token" => {
            session::serve(gateway, request).await.unwrap_or_else(Reply::from)
        }
        _ if path.starts_with("/sign-in/") => sign_in::serve(gateway, request).await.unwrap_or_else(Reply::from),
        _ if path.starts_with("/oauth/") || path.starts_with("/.well-known/") => oauth::serve(gateway, request).await,
        _ => {
            if is_get && let Some(page) = pages::at(gateway, path) {
                return page;
            }
            api::serve(gateway, request).await
        }
    }
}

async fn result_link(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    request.require_method("GET")?;
    auth::limit_address(&gateway.env, request).await?;
    let path = request.url.path().trim_start_matches("/results/");
    files::serve_link(gateway, path, request.header("range").as_deref()).await
}

async fn upload_link(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    if request.method != "POST" {
        request.require_method("PUT")?;
    }
    auth::limit_address(&gateway.env, request).await?;
    uploads::upload_by_link(gateway, request.url.path().trim_start_matches("/uploads/")).await
}

async fn stripe_webhook(gateway: &Gateway, request: &Incoming) -> Result<Reply, ApiError> {
    request.require_method("POST")?;
    auth::limit_address(&gateway.env, request).await?;
    let body = request.bytes(gateway, &Principal::Anonymous).await?;
    top_ups::receive_webhook(gateway, &request.header("stripe-signature").unwrap_or_default(), &body).await?;
    Ok(Reply::text(200, "application/json", r#"{"received":true}"#))
}
