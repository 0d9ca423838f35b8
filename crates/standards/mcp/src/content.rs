//! How a run reads to a model: its files as blocks, its hints in terms of MCP tools, and its receipt in brief.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use toolbooth_wire::{
    Hint, HintCode, RunStatus, Usd,
    run::{ResultPart, Run},
};

/// Of all the files in one result. Hosts refuse images that are much larger.
pub const INLINE_FILE_BYTES_MAX: usize = 3 * 1024 * 1024;
/// The images that models read.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub struct Attachment {
    content_type: String,
    link: String,
    bytes: usize,
    base64: Option<String>,
}

impl Attachment {
    pub fn new(content_type: &str, link: String, bytes: usize) -> Self {
        Self { content_type: content_type.to_owned(), link, bytes, base64: None }
    }

    fn block_type(&self) -> Option<&'static str> {
        if IMAGE_TYPES.contains(&self.content_type.as_str()) {
            Some("image")
        } else if self.content_type.starts_with("audio/") {
            Some("audio")
        } else {
            None
        }
    }

    pub fn can_be_inline(&self, bytes_max: usize) -> bool {
        self.block_type().is_some() && self.bytes <= bytes_max
    }

    pub fn put_inline(&mut self, base64: String) {
        self.base64 = Some(base64);
    }

    pub(crate) fn into_block(mut self, knows_links: bool) -> Value {
        if let (Some(kind), Some(data)) = (self.block_type(), self.base64.take()) {
            return Value::from_iter([("type", kind.to_owned()), ("data", data), ("mimeType", self.content_type)]);
        }
        if !knows_links {
            return json!({"type": "text", "text": format!("A file of type {}: {}", self.content_type, self.link)});
        }
        let name = self.link.rsplit('/').next();
        json!({"type": "resource_link", "uri": self.link, "name": name, "mimeType": self.content_type})
    }
}

/// What a model needs of a run. `get_run` has the rest.
#[serde_with::skip_serializing_none]
#[derive(Serialize)]
pub struct Brief<'a> {
    status: RunStatus,
    run_id: &'a str,
    charge_usd: Usd,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    replayed: bool,
    /// Its name.
    connection: Option<&'a str>,
    output: Option<&'a RawValue>,
    output_preview: Option<&'a ResultPart>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cut_short: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    headers: &'a BTreeMap<String, String>,
    /// Unless the whole result is here.
    link: Option<&'a str>,
    error: Option<Value>,
    #[serde(skip_serializing_if = "<[Hint]>::is_empty")]
    hints: &'a [Hint],
}

impl<'a> Brief<'a> {
    pub fn of(run: &'a Run) -> Self {
        let error = run.error.as_ref();
        Self {
            status: run.status,
            run_id: &run.run_id,
            charge_usd: run.billing.net_charge_usd,
            replayed: run.replayed,
            connection: run.connection.as_ref().map(|used| used.name.as_str()),
            output: run.output.as_deref(),
            output_preview: run.output_preview.as_ref(),
            cut_short: run.result.cut_short,
            headers: &run.provider_response.headers,
            link: if run.result.inline { None } else { run.result.link.as_deref() },
            error: error.map(|error| json!({"code": error.code, "message": error.message, "details": error.details})),
            hints: &run.hints,
        }
    }
}

/// What the HTTP API's hints say, and what that is over MCP.
const ROUTES: [(&str, &str); 6] = [
    ("POST /v1/top-ups", "call top_up"),
    ("POST /v1/feedback", "call feedback"),
    ("GET /v1/catalog", "search_catalog"),
    ("GET /v1/runs", "list_runs"),
    ("`Idempotency-Key: ", "`idempotency_key: "),
    ("`Prefer: wait=60`", "`wait: 50`"),
];

pub fn reword(hint: &mut Hint) {
    for (route, tool) in ROUTES {
        hint.message = hint.message.replace(route, tool);
    }
    let tool = match hint.code {
        HintCode::DescribeTool => "describe_tool",
        HintCode::FetchResult => "get_result",
        HintCode::FindTool => "find_tools",
        HintCode::PollBatch => "get_batch",
        HintCode::PollRun => "get_run",
        HintCode::ListRuns => "list_runs",
        HintCode::SendFeedback => "feedback",
        HintCode::UseOwnKey => {
            hint.message = "The owner can add the account's own provider key in the console.".to_owned();
            return;
        }
        _ => return,
    };
    if !hint.message.contains(tool) {
        hint.message = format!("{} Use {tool}.", hint.message);
    }
}

pub fn reword_run(run: &mut Run) {
    run.hints.iter_mut().chain(run.error.iter_mut().flat_map(|error| &mut error.hints)).for_each(reword);
}
