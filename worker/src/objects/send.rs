//! Sends one request to a provider, following the redirects that its terms allow.

use toolbooth_run::Report;
use toolbooth_terms::request::HttpRequest;
use toolbooth_wire::{json, limits::REDIRECTS_MAX};

use crate::runtime::outbound::HttpExchange;

/// A redirect that may not be followed is returned as the reply, and so is an error.
pub async fn send(mut request: HttpRequest) -> Result<HttpExchange, Report> {
    let mut redirects_left = REDIRECTS_MAX;
    loop {
        // Only a GET is redirected, so the body is not needed again.
        let body = request.body.take();
        let exchange = HttpExchange::send(&json::name(&request.method), request.url.as_str(), &request.headers, body)
            .await
            .map_err(|_| Report::Unreachable)?;
        let next = exchange.header("location").and_then(|location| request.redirected(exchange.status(), &location));
        match next {
            Some(next) if redirects_left > 0 => {
                redirects_left = redirects_left.saturating_sub(1);
                request = next;
            }
            _ => return Ok(exchange),
        }
    }
}
