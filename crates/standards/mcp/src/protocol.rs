//! JSON-RPC over Streamable HTTP, with no sessions. Revision 2026-07-28 describes itself in each request; the
//! earlier ones shake hands first, and nothing of the handshake needs keeping.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use serde_json::{Map, Value, json, value::RawValue};
use toolbooth_wire::{ApiError, Code, json, text::shorten};

use crate::{
    INSTRUCTIONS,
    content::Attachment,
    tools::{self, Tool},
};

const STATELESS: &str = "2026-07-28";
const WITH_HANDSHAKE: [&str; 3] = ["2025-11-25", "2025-06-18", OLDEST];
/// It has batches, and neither resource links nor a version header.
const OLDEST: &str = "2025-03-26";
const BATCH_MAX: usize = 20;
const VERSIONS: [&str; 4] = [STATELESS, WITH_HANDSHAKE[0], WITH_HANDSHAKE[1], OLDEST];
const META: &str = "io.modelcontextprotocol/";
/// The name of the only input that is ever asked for.
const VISIT: &str = "visit";
const CACHE_MS: u32 = 3_600_000;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;
const INVALID_PARAMS: i32 = -32602;
const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_VERSION: i32 = -32022;

pub struct Response {
    pub status: u16,
    /// `None` for a notification.
    pub body: Option<String>,
}

pub enum Request {
    Answered(Response),
    Call(Envelope, &'static Tool, Value),
}

#[derive(Default)]
pub struct Envelope {
    id: Option<Value>,
    is_stateless: bool,
    knows_links: bool,
    /// Its host has declared URL elicitation.
    opens_links: bool,
    /// If the request comes back from a visit.
    returned: Option<Returned>,
}

/// What a host sends once it has offered its user a link.
pub struct Returned {
    pub state: String,
    pub has_gone: bool,
}

fn server_info() -> Value {
    json!({"name": "toolbooth", "title": "Toolbooth", "version": env!("CARGO_PKG_VERSION")})
}

impl Envelope {
    fn error(&self, status: u16, code: i32, message: &str, data: Option<Value>) -> Response {
        let mut error = json!({"code": code, "message": message});
        if let Some(data) = data
            && let Some(fields) = error.as_object_mut()
        {
            fields.insert("data".to_owned(), data);
        }
        // MCP's schema has no null id.
        let body = match &self.id {
            Some(id) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
            None => json!({"jsonrpc": "2.0", "error": error}),
        };
        Response { status, body: Some(body.to_string()) }
    }

    /// `structured` is added as it is written, so that a provider's JSON stays exact.
    fn result(&self, mut fields: Value, structured: Option<&RawValue>) -> Response {
        #[derive(Serialize)]
        #[serde(untagged)]
        enum Member<'a> {
            Built(&'a Value),
            Written(&'a RawValue),
        }
        if self.is_stateless
            && let Some(fields) = fields.as_object_mut()
        {
            fields.entry("resultType").or_insert("complete".into());
            fields.insert("_meta".to_owned(), json!({format!("{META}serverInfo"): server_info()}));
        }
        let built = fields.as_object().into_iter().flatten().map(|(name, value)| (name.as_str(), Member::Built(value)));
        let result: std::collections::BTreeMap<_, _> =
            built.chain(structured.map(|text| ("structuredContent", Member::Written(text)))).collect();
        Response {
            status: 200,
            body: Some(format!(
                r#"{{"jsonrpc":"2.0","id":{},"result":{}}}"#,
                json::text(&self.id),
                json::text(&result)
            )),
        }
    }

    pub fn opens_links(&self) -> bool {
        self.opens_links
    }

    pub fn returned(&self) -> Option<&Returned> {
        self.returned.as_ref()
    }

    /// Asks the host to offer its user a link, and then to send the call again with `state`.
    pub fn visit(&self, url: &str, message: &str, state: &str) -> Response {
        let request =
            json!({"method": "elicitation/create", "params": {"mode": "url", "url": url, "message": message}});
        self.result(
            json!({"resultType": "input_required", "inputRequests": {VISIT: request}, "requestState": state}),
            None,
        )
    }

    pub fn bad_state(&self) -> Response {
        self.error(200, INVALID_PARAMS, "`requestState` is not one that was given for this caller and tool.", None)
    }

    /// The text repeats the structured content, because many hosts show the model only the text.
    pub fn tool_result(&self, content: &RawValue, files: Vec<Attachment>, is_error: bool) -> Response {
        let text = json!({"type": "text", "text": content.get()});
        let blocks: Value =
            [text].into_iter().chain(files.into_iter().map(|file| file.into_block(self.knows_links))).collect();
        self.result(Value::from_iter([("content", blocks), ("isError", is_error.into())]), Some(content))
    }
}

/// For a request that was refused before it was read.
pub fn refusal(error: &ApiError) -> Response {
    refusal_of(None, error)
}

pub fn refusal_of(id: Option<Value>, error: &ApiError) -> Response {
    let code = if error.code == Code::InvalidRequest { PARSE_ERROR } else { INVALID_REQUEST };
    Envelope { id, ..Envelope::default() }.error(
        error.code.http_status(),
        code,
        &error.message,
        Some(json::value(error)),
    )
}

fn decoded(value: String) -> Option<String> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value),
    }
}

fn is_oldest(header: &dyn Fn(&str) -> Option<String>) -> bool {
    header("mcp-protocol-version").is_none_or(|version| version == OLDEST)
}

/// Whether the message is a batch that may be answered. Any other list is refused by [`read`].
pub fn is_batch(message: &Value, header: &dyn Fn(&str) -> Option<String>) -> bool {
    message.as_array().is_some_and(|messages| (1..=BATCH_MAX).contains(&messages.len())) && is_oldest(header)
}

/// `header` looks one up by its name in lower case.
pub fn read(message: Value, header: &dyn Fn(&str) -> Option<String>, takes_cards: bool) -> Request {
    let mut message = if let Value::Object(members) = message { members } else { Map::new() };
    let id = message.remove("id");
    let method = message.remove("method");
    let params = message.remove("params");
    let is_id = |id: &Value| id.is_string() || id.is_i64() || id.is_u64();
    let is_well_formed =
        message.get("jsonrpc").is_some_and(|version| version == "2.0") && id.as_ref().is_none_or(is_id);
    let mut envelope = Envelope { id: id.filter(is_id), knows_links: !is_oldest(header), ..Envelope::default() };
    let is_response = message.contains_key("result") || message.contains_key("error");
    let method = match (method, &envelope.id) {
        (Some(Value::String(method)), Some(_)) if is_well_formed => method,
        (Some(Value::String(_)), None) if is_well_formed => {
            return Request::Answered(Response { status: 202, body: None });
        }
        (None, _) if is_well_formed && is_response => return Request::Answered(Response { status: 202, body: None }),
        _ => {
            return Request::Answered(envelope.error(
                400,
                INVALID_REQUEST,
                "Send one JSON-RPC 2.0 request or notification.",
                None,
            ));
        }
    };
    let params = params.unwrap_or_default();
    if let Err(refusal) = check_version(&mut envelope, &method, &params, header) {
        return Request::Answered(refusal);
    }
    dispatch(envelope, &method, params, takes_cards)
}

fn check_version(
    envelope: &mut Envelope,
    method: &str,
    params: &Value,
    header: &dyn Fn(&str) -> Option<String>,
) -> Result<(), Response> {
    let meta = |name: &str| params.get("_meta")?.get(format!("{META}{name}"));
    let in_body = meta("protocolVersion").and_then(Value::as_str);
    let in_header = header("mcp-protocol-version");
    let mismatch = |name: &str| {
        envelope.error(400, HEADER_MISMATCH, &format!("The {name} header is missing, or differs from the body."), None)
    };
    if in_body.is_some() && in_body != in_header.as_deref() {
        return Err(mismatch("MCP-Protocol-Version"));
    }
    match in_header.as_deref() {
        _ if method == "initialize" && in_body.is_none() => return Ok(()),
        Some(STATELESS) => {}
        Some(version) if !WITH_HANDSHAKE.contains(&version) => {
            let data = json!({"supported": VERSIONS, "requested": shorten(version, 100)});
            return Err(envelope.error(400, UNSUPPORTED_VERSION, "Unsupported protocol version.", Some(data)));
        }
        None if method == "server/discover" => {}
        _ => return Ok(()),
    }
    if in_body.is_none() || !meta("clientCapabilities").is_some_and(Value::is_object) {
        return Err(envelope.error(
            400,
            INVALID_PARAMS,
            &format!("`_meta` needs {META}protocolVersion and {META}clientCapabilities."),
            None,
        ));
    }
    if header("mcp-method").as_deref() != Some(method) {
        return Err(mismatch("Mcp-Method"));
    }
    if method == "tools/call"
        && header("mcp-name").and_then(decoded).as_deref() != params.get("name").and_then(Value::as_str)
    {
        return Err(mismatch("Mcp-Name"));
    }
    envelope.is_stateless = true;
    envelope.opens_links =
        meta("clientCapabilities").and_then(|all| all.pointer("/elicitation/url")).is_some_and(Value::is_object);
    let action = params.get("inputResponses").and_then(|all| all.get(VISIT)?.get("action"));
    let has_gone = action.is_none_or(|action| action == "accept");
    envelope.returned =
        params.get("requestState").and_then(Value::as_str).map(|state| Returned { state: state.to_owned(), has_gone });
    Ok(())
}

fn dispatch(envelope: Envelope, method: &str, mut params: Value, takes_cards: bool) -> Request {
    let capabilities = json!({"tools": {}});
    let result = match (method, envelope.is_stateless) {
        ("initialize", false) => {
            let asked = params
                .get("protocolVersion")
                .and_then(Value::as_str)
                .filter(|version| WITH_HANDSHAKE.contains(version));
            json!({"protocolVersion": asked.unwrap_or(WITH_HANDSHAKE[0]), "capabilities": capabilities, "serverInfo": server_info(), "instructions": INSTRUCTIONS})
        }
        ("ping", false) => json!({}),
        ("tools/list", false) => json!({"tools": tools::list(takes_cards)}),
        ("tools/list", true) => json!({"tools": tools::list(takes_cards), "ttlMs": CACHE_MS, "cacheScope": "public"}),
        ("server/discover", true) => {
            json!({"supportedVersions": VERSIONS, "capabilities": capabilities, "instructions": INSTRUCTIONS, "ttlMs": CACHE_MS, "cacheScope": "public"})
        }
        ("tools/call", _) => {
            let arguments = match params.get_mut("arguments") {
                None | Some(Value::Null) => json!({}),
                Some(arguments) => arguments.take(),
            };
            return match params.get("name").and_then(Value::as_str).and_then(tools::named) {
                Some(tool) if arguments.is_object() => Request::Call(envelope, tool, arguments),
                Some(_) => {
                    Request::Answered(envelope.error(200, INVALID_PARAMS, "`arguments` must be an object.", None))
                }
                None => Request::Answered(envelope.error(
                    200,
                    INVALID_PARAMS,
                    "Unknown tool. A tool that find_tools lists is run through invoke_tool.",
                    None,
                )),
            };
        }
        // To a client that shook hands, a 404 would mean that its session had ended.
        (_, is_stateless) => {
            return Request::Answered(envelope.error(
                if is_stateless { 404 } else { 200 },
                METHOD_NOT_FOUND,
                "Method not found.",
                None,
            ));
        }
    };
    Request::Answered(envelope.result(result, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    type Headers<'a> = &'a [(&'a str, &'a str)];

    fn send(message: Value, headers: Headers<'_>) -> Request {
        read(
            message,
            &|wanted| headers.iter().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string()),
            false,
        )
    }

    /// The status and the body, which is null if there is none.
    fn answer(message: Value, headers: Headers<'_>) -> (u16, Value) {
        let Request::Answered(response) = send(message, headers) else { panic!("it became a tool call") };
        (response.status, response.body.map_or(Value::Null, |body| body.parse().unwrap()))
    }

    fn request(method: &str, params: Value) -> Value {
        json!({"jsonrpc": "2.0", "id": 7, "method": method, "params": params})
    }

    fn stateless(method: &str, mut params: Value) -> Value {
        params["_meta"] = json!({"io.modelcontextprotocol/protocolVersion": STATELESS, "io.modelcontextprotocol/clientCapabilities": {}});
        request(method, params)
    }

    const VERSION: (&str, &str) = ("mcp-protocol-version", STATELESS);

    #[test]
    fn a_handshake_gets_the_version_it_asked_for_or_the_newest_with_a_handshake() {
        let cases = [
            (json!("2025-06-18"), "2025-06-18"),
            (json!("2025-11-25"), "2025-11-25"),
            (json!("2024-11-05"), "2025-11-25"),
            (json!(STATELESS), "2025-11-25"),
            (Value::Null, "2025-11-25"),
        ];
        for (asked, agreed) in cases {
            let (status, body) = answer(request("initialize", json!({"protocolVersion": asked})), &[]);
            assert_eq!(status, 200, "{asked}");
            assert_eq!(body["result"]["protocolVersion"], agreed, "{asked}");
        }
    }

    #[test]
    fn only_a_stateless_result_describes_itself() {
        let (_, body) = answer(stateless("tools/list", json!({})), &[VERSION, ("mcp-method", "tools/list")]);
        assert_eq!(body["result"]["resultType"], "complete");
        assert_eq!(body["result"]["ttlMs"], 3_600_000);
        assert_eq!(body["result"]["_meta"]["io.modelcontextprotocol/serverInfo"]["name"], "toolbooth");

        let (_, body) = answer(request("ping", json!({})), &[("mcp-protocol-version", "2025-06-18")]);
        assert_eq!(body, json!({"jsonrpc": "2.0", "id": 7, "result": {}}));
    }

    #[test]
    fn an_unsupported_version_is_told_the_supported_ones() {
        let (status, body) = answer(request("ping", json!({})), &[("mcp-protocol-version", "2024-11-05")]);
        assert_eq!(status, 400);
        assert_eq!(body["error"]["code"], -32022);
        let supported = ["2026-07-28", "2025-11-25", "2025-06-18", "2025-03-26"];
        assert_eq!(body["error"]["data"], json!({"supported": supported, "requested": "2024-11-05"}));
    }

    #[test]
    fn a_faulty_request_gets_its_status_and_code() {
        let list = || stateless("tools/list", json!({}));
        let whoami = || stateless("tools/call", json!({"name": "whoami"}));
        let cases: [(&str, Value, Headers<'_>, u16, i32); 14] = [
            ("a batch", json!([request("ping", json!({}))]), &[], 400, -32600),
            ("no jsonrpc", json!({"id": 7, "method": "ping"}), &[], 400, -32600),
            ("a null id", json!({"jsonrpc": "2.0", "id": null, "method": "ping"}), &[], 400, -32600),
            ("no method", json!({"jsonrpc": "2.0", "id": 7}), &[], 400, -32600),
            ("no version header", list(), &[("mcp-method", "tools/list")], 400, -32020),
            ("no method header", list(), &[VERSION], 400, -32020),
            ("another method header", list(), &[VERSION, ("mcp-method", "ping")], 400, -32020),
            ("another name", whoami(), &[VERSION, ("mcp-method", "tools/call"), ("mcp-name", "x")], 400, -32020),
            ("no _meta", request("tools/list", json!({})), &[VERSION], 400, -32602),
            ("discovery with no version", request("server/discover", json!({})), &[], 400, -32602),
            ("an unknown tool", request("tools/call", json!({"name": "x"})), &[], 200, -32602),
            ("listed arguments", request("tools/call", json!({"name": "whoami", "arguments": []})), &[], 200, -32602),
            ("an unknown method", request("x", json!({})), &[], 200, -32601),
            ("an unknown stateless method", stateless("x", json!({})), &[VERSION, ("mcp-method", "x")], 404, -32601),
        ];
        for (name, message, headers, status, code) in cases {
            let (answered, body) = answer(message, headers);
            assert_eq!(answered, status, "{name}");
            assert_eq!(body["error"]["code"], code, "{name}");
        }
    }

    #[test]
    fn notifications_and_responses_are_accepted_with_no_body() {
        let messages = [
            json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
            json!({"jsonrpc": "2.0", "id": 7, "result": {}}),
        ];
        for message in messages {
            assert_eq!(answer(message, &[]), (202, Value::Null));
        }
    }

    #[test]
    fn a_call_reaches_its_tool_with_an_object_of_arguments() {
        let cases = [
            (json!({"name": "whoami"}), "whoami", json!({})),
            (json!({"name": "whoami", "arguments": null}), "=?base64?d2hvYW1p?=", json!({})),
            (json!({"name": "whoami", "arguments": {"session_id": "s"}}), "whoami", json!({"session_id": "s"})),
        ];
        for (params, name, expected) in cases {
            let headers = [VERSION, ("mcp-method", "tools/call"), ("mcp-name", name)];
            let Request::Call(_, tool, arguments) = send(stateless("tools/call", params), &headers) else {
                panic!("{name} was not called")
            };
            assert_eq!(tool.operation, toolbooth_wire::routes::Operation::Whoami);
            assert_eq!(arguments, expected);
        }
    }

    #[test]
    fn a_result_keeps_the_text_of_its_content() {
        let content = RawValue::from_string(r#"{"b": 1.50,"a":2}"#.to_owned()).unwrap();
        let body = Envelope::default().tool_result(&content, Vec::new(), true).body.unwrap();
        assert!(body.contains(r#""structuredContent":{"b": 1.50,"a":2}"#), "{body}");
        let body: Value = body.parse().unwrap();
        assert_eq!(body["result"]["content"], json!([{"type": "text", "text": content.get()}]));
        assert_eq!(body["result"]["isError"], true);
    }
}
