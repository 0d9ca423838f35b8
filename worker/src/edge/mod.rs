//! The ways in. Each is a thin adapter over [`crate::operations`].

mod api;
mod auth;
mod cookies;
mod incoming;
mod mcp;
mod oauth;
mod pages;

use worker::{Context, Env, web_sys};

use self::incoming::Incoming;
use crate::operations::{Gateway, Reply};

pub async fn serve(request: web_sys::Request, env: Env, context: Context) -> worker::Result<web_sys::Response> {
    let request = Incoming::read(request).await?;
    let (gateway, path) =
        (&Gateway { env, context, origin: request.url.origin().ascii_serialization() }, request.url.path());
    // With `*`, a browser lets another origin's page neither send a cookie nor read a reply that used one.
    let for_any_origin = ["/v1/", "/.well-known/"].iter().any(|start| path.starts_with(start))
        || ["/mcp", "/openapi.json", "/llms.txt", "/oauth/token", "/oauth/register", "/oauth/revoke"].contains(&path);
    let reply = match path {
        _ if request.method == "OPTIONS" && for_any_origin => Reply::preflight(),
        _ if path.starts_with("/v1/") => api::serve(gateway, &request).await,
        "/healthz" if request.method == "GET" => Reply::text(200, "application/json", r#"{"ok":true}"#),
        "/mcp" | "/mcp/" => mcp::serve(gateway, &request).await,
        "/session" => cookies::serve(gateway, &request).await.unwrap_or_else(Reply::from),
        _ if path.starts_with("/oauth/") || path.starts_with("/.well-known/") => oauth::serve(gateway, &request).await,
        _ => match pages::at(gateway, path).filter(|_| request.method == "GET") {
            Some(page) => page,
            None => api::serve(gateway, &request).await,
        },
    };
    let reply = if for_any_origin { reply.for_any_origin() } else { reply };
    reply.unless_unchanged(|| request.header("if-none-match")).into_response()
}
