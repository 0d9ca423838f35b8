//! Calls a tool on an upstream MCP server. The handshake is free; only `tools/call` is the billable request.

use toolbooth_platform::{Env, Exchange, Network};
use toolbooth_run::{Report, Unsent};
use toolbooth_terms::{
    mcp::{Conversation, McpCall},
    reply::RpcAnswer,
    request::HttpRequest,
};
use toolbooth_wire::{SECOND_MS, json, limits::UPSTREAM_REQUESTS_MAX};

use crate::{send::send, tidying::Tidying};

/// Many handshakes can be under way at once.
const GREETING_BYTES_MAX: usize = 128 * 1024;
const ANSWER_MS: i64 = 5 * SECOND_MS;

/// Dropping it ends the conversation, however the call went and without holding the run up.
pub struct Upstream<'a> {
    env: &'a Env,
    conversation: Conversation,
    network: Network,
    tidying: &'a Tidying,
    answers_left: usize,
}

impl Upstream<'_> {
    /// A server may give up on a client that does not answer its `ping`.
    pub async fn answer(&mut self, requests: Vec<serde_json::Value>) {
        for request in requests.iter().take(self.answers_left) {
            self.answers_left = self.answers_left.saturating_sub(1);
            self.env.within(ANSWER_MS, send(self.env, self.conversation.answer(request), self.network)).await;
        }
    }
}

impl Drop for Upstream<'_> {
    fn drop(&mut self) {
        if let Some(request) = self.conversation.farewell() {
            let (env, network) = (self.env.clone(), self.network);
            self.tidying.add(async move { drop(send(&env, request, network).await) });
        }
    }
}

/// `None` if there is no answer of a handshake's size.
async fn greeting(exchange: &mut Exchange) -> Option<serde_json::Value> {
    let mut reader = RpcAnswer::new(exchange.header("content-type").as_deref());
    let mut bytes = Vec::new();
    while !reader.is_complete() && bytes.len() <= GREETING_BYTES_MAX {
        bytes.extend(reader.push(&exchange.body.read().await.ok()??));
        reader.take_requests();
    }
    json::parse_body(&bytes).ok()
}

/// Returns the reply to the call, or the refusal of the key or the rate limit that ended the handshake.
pub async fn call<'a>(
    env: &'a Env,
    call: &McpCall,
    mut request: HttpRequest,
    network: Network,
    tidying: &'a Tidying,
) -> Result<(Exchange, Upstream<'a>), Report> {
    let arguments = request.body.take().unwrap_or_else(|| b"{}".to_vec());
    let mut upstream = Upstream {
        env,
        conversation: Conversation::new(&request),
        network,
        tidying,
        answers_left: UPSTREAM_REQUESTS_MAX,
    };
    if !call.stateless {
        let mut hello =
            send(env, upstream.conversation.initialize(), network).await.map_err(|_| Report::Unreachable)?;
        match hello.status {
            401..=403 | 429 => return Ok((hello, upstream)),
            200 => {
                let result = greeting(&mut hello).await.ok_or(Report::Unreachable)?;
                if let Some(notice) = upstream.conversation.greeted(&result, hello.header("mcp-session-id")) {
                    send(env, notice, network).await.map_err(|_| Report::Unreachable)?;
                }
            }
            // This is how a server that is only stateless answers.
            400 | 404 | 405 => {}
            _ => return Err(Report::Unreachable),
        }
    }
    let billable = upstream.conversation.call(call, &arguments).ok_or(Report::NotSent(Unsent::BadRequest))?;
    drop(arguments);
    Ok((send(env, billable, network).await?, upstream))
}
