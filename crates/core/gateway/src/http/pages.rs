//! What is the same for every caller: the console's files, the OpenAPI document and the guide for agents.

use crate::{gateway::Gateway, reply::Reply};

/// Trusted Types make the browser refuse any text that is written into the page as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'";

/// One page, whose script shows what the address asks for.
pub fn console(gateway: &Gateway) -> Reply {
    Reply::text(200, "text/html; charset=utf-8", gateway.env.asset("console/index.html").unwrap_or_default())
        .with("content-security-policy", POLICY)
        .with("referrer-policy", "same-origin")
}

pub fn at(gateway: &Gateway, path: &str) -> Option<Reply> {
    let reply = match path {
        "/" => console(gateway),
        "/openapi.json" => Reply::json(200, &toolbooth_openapi::document(&gateway.origin)),
        "/llms.txt" => Reply::text(
            200,
            "text/plain; charset=utf-8",
            gateway.env.asset("llms.txt")?.replace("{origin}", &gateway.origin),
        ),
        _ => {
            let name = path.strip_prefix('/')?;
            let content_type = match name.rsplit('.').next() {
                Some("js") => "text/javascript; charset=utf-8",
                Some("css") => "text/css; charset=utf-8",
                Some("svg") => "image/svg+xml",
                _ => return None,
            };
            Reply::text(200, content_type, gateway.env.asset(name)?)
        }
    };
    Some(reply.with_etag())
}
