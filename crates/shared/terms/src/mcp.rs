//! The requests that call a tool on an upstream MCP server, over Streamable HTTP.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};
use toolbooth_wire::{json, run::Origin};

pub use crate::connector::McpCall;
use crate::{
    condition::{AnyOf, Condition, State},
    connector::{ErrorRule, Method, ResponseSpec},
    pointer::Pointer,
    request::{HttpRequest, is_header_text},
};

const STATELESS: &str = "2026-07-28";
/// Newest first. All that a call needs is the same in each.
const WITH_HANDSHAKE: [&str; 3] = ["2025-11-25", "2025-06-18", "2025-03-26"];
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;

/// Adds the ways in which MCP says that a call failed, after the tool's own.
pub fn add_failures(response: &mut ResponseSpec) {
    let at = |pointer: &str| Pointer::try_from(pointer.to_owned()).unwrap_or_default();
    let refused = AnyOf(vec![Condition::In(at("/error/code"), vec![INVALID_PARAMS.into()])]);
    response.errors.push(ErrorRule {
        when: refused,
        origin: Some(Origin::Client),
        code: Some("PROVIDER_REJECTED_INPUT".to_owned()),
        retryable: Some(false),
    });
    response.error_when.0.extend([
        Condition::In(at("/isError"), vec![true.into()]),
        Condition::Is(at("/error/code"), State::Set),
        // Nobody is there to answer a server's questions.
        Condition::In(at("/resultType"), vec!["input_required".into(), "task".into()]),
    ]);
}

/// One conversation with a server. Each run has its own, so no account sees another's session.
pub struct Conversation {
    /// The address and the headers that every request has.
    base: HttpRequest,
    revision: &'static str,
    session: Option<String>,
}

fn client_info() -> Value {
    json!({"name": "toolbooth", "version": env!("CARGO_PKG_VERSION")})
}

fn header_value(text: &str) -> String {
    let is_plain = is_header_text(text) && text.trim() == text && !text.starts_with("=?base64?");
    if is_plain { text.to_owned() } else { format!("=?base64?{}?=", BASE64_STANDARD.encode(text)) }
}

/// A stateless server wants the tool's name, and some of its arguments, in headers too.
fn mirrored_headers(call: &McpCall, arguments: &Value) -> Vec<(String, String)> {
    let mut headers = Vec::new();
    for (name, at) in &call.headers {
        if let Some(value) = at.find(arguments)
            && !value.is_null()
        {
            headers.push((format!("mcp-param-{}", name.to_lowercase()), header_value(&crate::text::case_name(value))));
        }
    }
    headers.push(("mcp-name".to_owned(), header_value(&call.tool)));
    headers
}

impl Conversation {
    /// It is stateless until [`Conversation::greeted`].
    pub fn new(request: &HttpRequest) -> Self {
        let mut headers = request.headers.clone();
        headers.retain(|(name, _)| !["accept", "content-type"].contains(&name.as_str()) && !name.starts_with("mcp-"));
        headers.push(("accept".to_owned(), "application/json, text/event-stream".to_owned()));
        Self {
            base: HttpRequest::new(Method::Post, request.url.clone(), headers, None),
            revision: STATELESS,
            session: None,
        }
    }

    /// Whether the answer to `server/discover` allows this conversation as it is.
    pub fn is_accepted_by(&self, discovery: &Value) -> bool {
        discovery
            .get("supportedVersions")
            .and_then(Value::as_array)
            .is_some_and(|all| all.iter().any(|one| one == self.revision))
    }

    fn is_stateless(&self) -> bool {
        self.revision == STATELESS
    }

    fn bare(&self) -> HttpRequest {
        let mut request = self.base.clone();
        request.headers.push(("mcp-protocol-version".to_owned(), self.revision.to_owned()));
        request.headers.extend(self.session.clone().map(|id| ("mcp-session-id".to_owned(), id)));
        request
    }

    fn carrying(mut request: HttpRequest, message: &Value) -> HttpRequest {
        request.headers.push(("content-type".to_owned(), "application/json".to_owned()));
        HttpRequest { body: Some(json::text(message).into_bytes()), ..request }
    }

    pub fn initialize(&self) -> HttpRequest {
        let params = json!({"protocolVersion": WITH_HANDSHAKE[0], "capabilities": {}, "clientInfo": client_info()});
        Self::carrying(self.base.clone(), &json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params}))
    }

    /// Takes the answer to `initialize`, and returns the notification that ends the handshake. `None` if there was
    /// no agreement, as with a server that is only stateless.
    pub fn greeted(&mut self, result: &Value, session: Option<String>) -> Option<HttpRequest> {
        self.revision = WITH_HANDSHAKE
            .into_iter()
            .find(|revision| result.get("protocolVersion").is_some_and(|agreed| agreed == revision))?;
        self.session = session.filter(|id| is_header_text(id));
        Some(Self::carrying(self.bare(), &json!({"jsonrpc": "2.0", "method": "notifications/initialized"})))
    }

    /// `id` must be new in this conversation, and more than zero.
    pub fn request(&self, id: u32, method: &str, mut params: Value) -> HttpRequest {
        let mut request = self.bare();
        if self.is_stateless()
            && let Some(params) = params.as_object_mut()
        {
            let meta = json!({
                "io.modelcontextprotocol/protocolVersion": STATELESS,
                "io.modelcontextprotocol/clientInfo": client_info(),
                "io.modelcontextprotocol/clientCapabilities": {},
            });
            params.insert("_meta".to_owned(), meta);
            request.headers.push(("mcp-method".to_owned(), method.to_owned()));
        }
        Self::carrying(request, &json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
    }

    /// `arguments` is the JSON body that the tool's request would have had.
    pub fn call(&self, call: &McpCall, arguments: &[u8]) -> Option<HttpRequest> {
        let arguments: Value = serde_json::from_slice(arguments).ok()?;
        let headers = if self.is_stateless() { mirrored_headers(call, &arguments) } else { Vec::new() };
        let params = serde_json::Map::from_iter([
            ("name".to_owned(), call.tool.clone().into()),
            ("arguments".to_owned(), arguments),
        ]);
        let mut request = self.request(1, "tools/call", params.into());
        request.headers.extend(headers);
        Some(request)
    }

    /// Answers a request from the server. A `ping` is the only one that we can serve.
    pub fn answer(&self, request: &Value) -> HttpRequest {
        let id = request.get("id");
        let message = match request.get("method").and_then(Value::as_str) {
            Some("ping") => json!({"jsonrpc": "2.0", "id": id, "result": {}}),
            _ => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "Method not found"}})
            }
        };
        Self::carrying(self.bare(), &message)
    }

    /// Ends the session, if the server opened one.
    pub fn farewell(&self) -> Option<HttpRequest> {
        self.session.as_ref().map(|_| HttpRequest { method: Method::Delete, ..self.bare() })
    }
}
