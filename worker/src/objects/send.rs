//! Sends one request to a provider, following the redirects that its terms allow.

use toolbooth_run::{Report, Unsent};
use toolbooth_terms::request::{HttpRequest, Insert, Redirects};
use toolbooth_wire::json;
use worker::js_sys::{Array, Uint8Array};

use super::provider::storage_failed;
use crate::runtime::{
    blobs::Blobs,
    now,
    outbound::{HttpExchange, OutgoingBody},
};

/// A reply whose headers have come.
pub struct Arrival {
    pub exchange: HttpExchange,
    pub was_redirected: bool,
    pub is_secondhand: bool,
    /// Stands in for a `Location` that the reply does not have.
    pub created: Option<String>,
}

impl From<HttpExchange> for Arrival {
    fn from(exchange: HttpExchange) -> Self {
        Self { exchange, was_redirected: false, is_secondhand: false, created: None }
    }
}

/// For a request with no stored file in it.
pub async fn send(mut request: HttpRequest) -> Result<HttpExchange, Report> {
    let body = request.body.take().map(OutgoingBody::from);
    send_with(&request, body).await
}

async fn send_with(request: &HttpRequest, body: Option<OutgoingBody>) -> Result<HttpExchange, Report> {
    let method = json::name(&request.method);
    let (url, sent_at) = (request.url.as_str(), now());
    match HttpExchange::send(&method, url, &request.headers, body).await {
        Ok(exchange) => Ok(exchange),
        Err(failed) if failed.may_have_arrived(url, now().since(sent_at)).await => Err(Report::Dropped),
        Err(_) => Err(Report::Unreachable),
    }
}

/// Every file is opened first, so that one which is missing fails the call before anything is sent.
async fn with_files(bytes: Vec<u8>, inserts: &[Insert], blobs: &Blobs) -> Result<OutgoingBody, Report> {
    if inserts.is_empty() {
        return Ok(bytes.into());
    }
    let parts = Array::new();
    let mut length = bytes.len() as u64;
    let mut from = 0;
    for Insert { at, blob, bytes: file_bytes } in inserts {
        parts.push(&Uint8Array::from(bytes.get(from..*at).unwrap_or_default()));
        let file = blobs.stream(blob, None).await.map_err(storage_failed(Report::NotSent(Unsent::Storage)))?;
        parts.push(&file);
        length = length.saturating_add(*file_bytes);
        from = *at;
    }
    parts.push(&Uint8Array::from(bytes.get(from..).unwrap_or_default()));
    OutgoingBody::joined(&parts, length).map_err(|_| Report::NotSent(Unsent::BadRequest))
}

/// A redirect that may not be followed is returned as the reply, and so is an error.
pub async fn send_and_follow(
    mut request: HttpRequest,
    mut redirects: Redirects<'_>,
    blobs: &Blobs,
) -> Result<Arrival, Report> {
    loop {
        let was_redirected = redirects.has_followed_any();
        let is_secondhand = redirects.is_secondhand();
        let created = redirects.created().map(ToString::to_string);
        let body = if redirects.may_resend() { request.body.clone() } else { request.body.take() };
        let body = match body {
            Some(bytes) => Some(with_files(bytes, &request.inserts, blobs).await?),
            None => None,
        };
        let exchange = match send_with(&request, body).await {
            Err(_) if is_secondhand => return Err(Report::Interrupted),
            other => other?,
        };
        match exchange.header("location").and_then(|location| redirects.next(request, exchange.status(), &location)) {
            Some(next) => request = next,
            None => return Ok(Arrival { exchange, was_redirected, is_secondhand, created }),
        }
    }
}
