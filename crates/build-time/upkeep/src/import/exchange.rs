//! Sends one request that may carry a secret.

use std::{io::Read, time::Duration};

use anyhow::{Result, ensure};
use toolbooth_terms::request::HttpRequest;
use toolbooth_wire::json;
use ureq::{Agent, Body, http::Response};

const ANSWER_WAIT: Duration = Duration::from_secs(60);
/// Of a metadata document, a registration or a token.
const SMALL_BODY_BYTES_MAX: u64 = 256 * 1024;

/// Any status is an answer.
pub fn send(agent: &Agent, request: HttpRequest) -> Result<Response<Body>> {
    let head = ureq::http::Request::builder().method(json::name(&request.method).as_str()).uri(request.url.as_str());
    let built = request
        .headers
        .iter()
        .fold(head, |head, (name, value)| head.header(name, value))
        .body(request.body.unwrap_or_default())?;
    // A redirect could take the key to another host.
    let configured =
        agent.configure_request(built).http_status_as_error(false).max_redirects(0).timeout_global(Some(ANSWER_WAIT));
    Ok(agent.run(configured.build())?)
}

/// Returns the status and the body.
pub fn send_for_small_body(agent: &Agent, request: HttpRequest) -> Result<(u16, Vec<u8>)> {
    let response = send(agent, request)?;
    let status = response.status().as_u16();
    let mut body = Vec::new();
    // The limit is on what a compressed body comes to.
    let mut reader = response.into_body().into_reader().take(SMALL_BODY_BYTES_MAX + 1);
    let length = reader.read_to_end(&mut body)? as u64;
    ensure!(length <= SMALL_BODY_BYTES_MAX, "its answer is over the limit of {SMALL_BODY_BYTES_MAX} bytes");
    Ok((status, body))
}
