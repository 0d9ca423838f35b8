//! Asks an MCP server for its tools.

use std::{fmt, io::Read};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use toolbooth_importer::mcp::Server;
use toolbooth_terms::{connector::Method, mcp::Conversation, reply::RpcAnswer, request::HttpRequest};
use toolbooth_wire::limits::{DOCUMENT_BYTES_MAX, TOOLS_MAX};
use ureq::{Agent, Body, http::Response};
use url::Url;

use super::exchange;

const PAGES_MAX: u32 = 1_000;

/// A 401 or a 403.
#[derive(Debug)]
pub struct Refused {
    pub status: u16,
    pub challenge: String,
}

impl fmt::Display for Refused {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("it refused the key, or needs one: name its secret with --secret")
    }
}

impl std::error::Error for Refused {}

fn challenge_in(response: &Response<Body>) -> String {
    let values = response.headers().get_all("www-authenticate").iter();
    values.filter_map(|value| value.to_str().ok()).collect::<Vec<_>>().join(", ")
}

/// What the server says to a request with no token. It is empty if the server does not mind.
pub fn challenge(http: &Agent, url: Url) -> Result<String> {
    let conversation = Conversation::new(&HttpRequest::new(Method::Post, url, Vec::new(), None));
    Ok(challenge_in(&exchange::send(http, conversation.request(1, "server/discover", json!({})))?))
}

/// Returns the answer, which is null if there was none, and the session that the reply names.
fn send(agent: &Agent, request: HttpRequest, bytes_left: &mut usize) -> Result<(Value, Option<String>)> {
    let response = exchange::send(agent, request)?;
    let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok()).map(String::from);
    match response.status().as_u16() {
        status @ (401 | 403) => bail!(Refused { status, challenge: challenge_in(&response) }),
        300..=399 => bail!("it has moved to {:?}", header("location").unwrap_or_default()),
        _ => {}
    }
    let mut reader = RpcAnswer::new(header("content-type").as_deref());
    let session = header("mcp-session-id");
    let mut body = response.into_body().into_reader();
    let mut piece = vec![0; 64 * 1024];
    let mut answer = Vec::new();
    while !reader.is_complete() {
        let length = body.read(&mut piece)?;
        if length == 0 {
            return Ok((Value::Null, session));
        }
        *bytes_left = bytes_left
            .checked_sub(length)
            .with_context(|| format!("its replies are over the limit of {DOCUMENT_BYTES_MAX} bytes"))?;
        answer.extend(reader.push(&piece[..length]));
    }
    Ok((serde_json::from_slice(&answer)?, session))
}

/// Fills in what it learns of the server. `key` is the header that has a key or a token.
pub fn list(http: &Agent, url: Url, server: &mut Server, key: Option<(String, String)>) -> Result<Vec<Value>> {
    let headers = key.into_iter().collect();
    server.url.get_or_insert(url.to_string());
    let mut conversation = Conversation::new(&HttpRequest::new(Method::Post, url, headers, None));
    let mut bytes_left = DOCUMENT_BYTES_MAX;
    let (mut about, _) = send(http, conversation.request(1, "server/discover", json!({})), &mut bytes_left)?;
    server.stateless = conversation.is_accepted_by(&about);
    if !server.stateless {
        let session;
        (about, session) = send(http, conversation.initialize(), &mut bytes_left)?;
        let greeted = conversation
            .greeted(&about, session)
            .context("it does not speak MCP over Streamable HTTP, in a revision from 2025-03-26 on")?;
        send(http, greeted, &mut bytes_left)?;
    }
    let info = about.get("serverInfo").unwrap_or(&about["_meta"]["io.modelcontextprotocol/serverInfo"]);
    server.name = info["title"].as_str().or(info["name"].as_str()).map(String::from);

    let mut tools = Vec::new();
    let mut params = json!({});
    for id in 2..PAGES_MAX {
        let (page, _) = send(http, conversation.request(id, "tools/list", params), &mut bytes_left)?;
        tools.extend_from_slice(
            page["tools"].as_array().with_context(|| format!("it answered `tools/list` with {}", page["error"]))?,
        );
        ensure!(tools.len() <= TOOLS_MAX, "it has more than the limit of {TOOLS_MAX} tools");
        let Some(cursor) = page["nextCursor"].as_str() else {
            if let Some(request) = conversation.farewell() {
                // The list is whole, whether or not the server hears this.
                send(http, request, &mut bytes_left).ok();
            }
            return Ok(tools);
        };
        params = json!({"cursor": cursor});
    }
    bail!("its list has more than the limit of {PAGES_MAX} pages")
}
