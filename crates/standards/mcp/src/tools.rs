//! The tools. Each is one operation of the HTTP API.

use serde_json::{Value, json};
use toolbooth_wire::{
    ApiError,
    account::WhoamiQuery,
    admin::NewFeedback,
    batch::{BatchQuery, BatchRequest},
    contract::DescribeRequest,
    discover::{DiscoverQuery, SearchQuery},
    find::FindRequest,
    invoke::{InvokeRequest, QuoteRequest},
    routes::Operation,
    run::{PartQuery, RunFilter, WaitQuery},
    top_up::NewTopUp,
    upload::NewFile,
};

use crate::arguments::{describing, open_schema, schema};

/// A larger output comes back as its outline and first part.
pub const OUTPUT_BYTES_MAX: u32 = 20_000;
pub const FIRST_PART_BYTES: u32 = 6_000;
/// A larger input is not repeated in the run: the model has just written it.
pub const ECHOED_INPUT_BYTES_MAX: usize = 2_000;
/// The official SDKs give up on a request after 60 s.
pub const WAIT_S_MAX: u32 = 50;
const LISTED_RUNS_DEFAULT: u32 = 10;

pub struct Tool {
    name: &'static str,
    title: &'static str,
    description: &'static str,
    pub operation: Operation,
    schema: fn() -> Value,
}

#[derive(schemars::JsonSchema)]
struct Nothing {}

#[derive(schemars::JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct SessionCap {
    session_id: String,
    total_usd: String,
}

fn run_id() -> Value {
    json!({"run_id": {"type": "string"}})
}

fn batch_id() -> Value {
    json!({"batch_id": {"type": "string"}})
}

fn objects() -> Value {
    json!({"type": "array", "items": {"type": "object"}})
}

fn input_json() -> Value {
    json!({"type": "string", "description": "The input as JSON text, in place of input."})
}

const TOOLS: &[Tool] = &[
    Tool {
        name: "find_tools",
        title: "Find tools",
        description: "Finds third-party API tools for a task, with each one's price and health. Free.",
        operation: Operation::Find,
        schema: || describing(&["query"], schema::<FindRequest>(json!({}))),
    },
    Tool {
        name: "describe_tool",
        title: "Describe a tool",
        description: "Gives a tool's input schema, examples, price and pricing_version. Free.",
        operation: Operation::Describe,
        schema: || schema::<DescribeRequest>(json!({})),
    },
    Tool {
        name: "quote",
        title: "Price an input",
        description: "Checks an input, or a job as run_batch takes it, and gives the most that it would cost. Free.",
        operation: Operation::Quote,
        schema: || {
            let extra = json!({"input_json": input_json(), "steps": objects(), "data": objects()});
            describing(&[], open_schema::<QuoteRequest>(extra))
        },
    },
    Tool {
        name: "invoke_tool",
        title: "Run a tool",
        description: "Runs a tool and returns its output and receipt. It costs money, never more than max_cost_usd. \
            If no answer came, reuse the same idempotency_key and arguments: that returns the first run and cannot pay twice. \
            If the status is READY or RUNNING, wait with get_run.",
        operation: Operation::Invoke,
        schema: || {
            let schema = schema::<InvokeRequest>(json!({
                "idempotency_key": {"type": "string", "description": "Names this call, in letters, digits and ._:-"},
                "input_json": input_json(),
                "wait": {"type": "integer", "description": "Seconds, up to 50."},
                "max_age_s": {"type": "integer", "description": "Reuse a read this recent, free."},
            }));
            describing(&["max_cost_usd", "session_id", "select", "idempotency_key", "input_json", "wait"], schema)
        },
    },
    Tool {
        name: "get_run",
        title: "Read a run",
        description: "Reads or waits for a run, with its output and receipt. Free.",
        operation: Operation::GetRun,
        schema: || schema::<WaitQuery>(run_id()),
    },
    Tool {
        name: "list_runs",
        title: "List runs",
        description: "Lists your runs, newest first, without outputs. Free.",
        operation: Operation::ListRuns,
        schema: || schema::<RunFilter>(json!({})),
    },
    Tool {
        name: "get_result",
        title: "Read part of a result",
        description: "Searches, selects or pages a run's or batch's output, 20 KB at a time. Free.",
        operation: Operation::GetResult,
        schema: || {
            let ids = json!({"run_id": {"type": "string"}, "batch_id": {"type": "string"}});
            describing(&["pointer", "offset", "select", "search"], open_schema::<PartQuery>(ids))
        },
    },
    Tool {
        name: "stop_run",
        title: "Stop a run",
        description: "Stops a run that is stoppable. Work already done may be charged.",
        operation: Operation::StopRun,
        schema: || schema::<Nothing>(run_id()),
    },
    Tool {
        name: "run_batch",
        title: "Run many calls, or a job",
        description: concat!(
            "Runs many calls under one cap. It costs money. invoke_tool's fields, given once, apply to every call. \
            first_success tries the calls in order until one finds something.\n\
            A job chains steps: ",
            r#"{"steps":[{"id":"s","tool_id":…,"pricing_version":…,"input":{"q":"owls"}},"#,
            r#"{"id":"p",…,"for_each":"s.results[:3]","bind":{"/url":"item.url"}}],"output":"p[].{url:item.url,t:output.title}"}. "#,
            "bind values, for_each, when and output are JMESPath over data, earlier ids and item. \
            A step's value is its output (a file's is a link); with pages:N a list of outputs; with for_each a list of \
            {item,status,output}. fallbacks:[{tool_id,pricing_version,input,bind}] are tried on a miss. \
            {id,run_id} reuses a result. An output list of objects gets a CSV link.",
        ),
        operation: Operation::StartBatch,
        schema: || {
            let extra = json!({"data": objects(), "idempotency_key": {"type": "string"}, "wait": {"type": "integer"}});
            describing(&["calls", "inputs", "resume", "max_cost_usd"], schema::<BatchRequest>(extra))
        },
    },
    Tool {
        name: "get_batch",
        title: "Read a batch",
        description: "Reads or waits for a batch. Free.",
        operation: Operation::GetBatch,
        schema: || describing(&["wait"], schema::<BatchQuery>(batch_id())),
    },
    Tool {
        name: "stop_batch",
        title: "Stop a batch",
        description: "Skips its calls that have not begun.",
        operation: Operation::StopBatch,
        schema: || schema::<Nothing>(batch_id()),
    },
    Tool {
        name: "upload_link",
        title: "Upload a file",
        description: "Gives a URL to PUT a file to, and its file_id for an input.",
        operation: Operation::CreateUploadLink,
        schema: || describing(&[], schema::<NewFile>(json!({}))),
    },
    Tool {
        name: "discover",
        title: "Compare tools",
        description: "Compares up to 5 tools by relevance, price and reliability. Free.",
        operation: Operation::Discover,
        schema: || describing(&["capability", "maxPrice"], schema::<DiscoverQuery>(json!({}))),
    },
    Tool {
        name: "search_catalog",
        title: "Search the catalog",
        description: "Discover, in pages of up to 200. Use detail=title for long lists. Free.",
        operation: Operation::SearchCatalog,
        schema: || describing(&[], schema::<SearchQuery>(json!({}))),
    },
    Tool {
        name: "whoami",
        title: "Check budgets",
        description: "Gives your scopes and what is left of each budget. Free.",
        operation: Operation::Whoami,
        schema: || schema::<WhoamiQuery>(json!({})),
    },
    Tool {
        name: "cap_session",
        title: "Cap a session",
        description: "Caps what your calls with this session_id spend in all. You can lower it, never raise it.",
        operation: Operation::SetSessionBudget,
        schema: || schema::<SessionCap>(json!({})),
    },
    Tool {
        name: "top_up",
        title: "Ask for money",
        description: "Gives a link at which the account's owner can add money by card. Free.",
        operation: Operation::CreateTopUp,
        schema: || schema::<NewTopUp>(json!({})),
    },
    Tool {
        name: "feedback",
        title: "Send feedback",
        description: "Reports a missing tool or a fault. Free.",
        operation: Operation::SendFeedback,
        schema: || describing(&[], schema::<NewFeedback>(json!({}))),
    },
];

pub fn named(name: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.name == name)
}

pub fn list(takes_cards: bool) -> Vec<Value> {
    let listed = |tool: &Tool| {
        let annotations = match tool.operation {
            // Whether it changes anything depends on the tool that is run.
            Operation::Invoke | Operation::StartBatch => {
                json!({"readOnlyHint": false, "destructiveHint": true, "openWorldHint": true})
            }
            Operation::StopRun | Operation::StopBatch => {
                json!({"readOnlyHint": false, "destructiveHint": true, "idempotentHint": true, "openWorldHint": true})
            }
            Operation::SendFeedback
            | Operation::SetSessionBudget
            | Operation::CreateUploadLink
            | Operation::CreateTopUp => {
                json!({"readOnlyHint": false, "destructiveHint": false, "openWorldHint": false})
            }
            _ => json!({"readOnlyHint": true, "openWorldHint": false}),
        };
        json!({"name": tool.name, "title": tool.title, "description": tool.description, "inputSchema": (tool.schema)(), "annotations": annotations})
    };
    TOOLS.iter().filter(|tool| takes_cards || tool.operation != Operation::CreateTopUp).map(listed).collect()
}

/// The arguments that HTTP carries in the path and in headers.
#[derive(Default)]
pub struct Outside {
    /// What the route's path names, such as a run.
    pub subject: Option<String>,
    pub idempotency_key: Option<String>,
    pub wait_s: Option<u32>,
    pub input_json: Option<String>,
}

impl Tool {
    /// Leaves in `arguments` what the operation reads as its body or query.
    pub fn take_outside(&self, arguments: &mut Value) -> Result<Outside, ApiError> {
        let mut outside = Outside::default();
        let Some(fields) = arguments.as_object_mut() else { return Ok(outside) };
        // Strict function calling sends null for what a model leaves out.
        fields.retain(|name, value| name == "input" || !value.is_null());
        let mut text = |name: &str| match fields.remove(name) {
            Some(Value::String(text)) => Ok(Some(text)),
            None | Some(Value::Null) => Ok(None),
            Some(_) => Err(ApiError::invalid(name, "must be a string")),
        };
        if let Some(name) = self.operation.route().placeholders().next() {
            let batch_id = if self.operation == Operation::GetResult { text("batch_id")? } else { None };
            let id = text(name)?.filter(|id| !id.is_empty() || batch_id.is_none());
            outside.subject = Some(id.or(batch_id).ok_or_else(|| ApiError::invalid(name, "is required"))?);
        }
        if matches!(self.operation, Operation::Invoke | Operation::Quote) {
            outside.input_json = text("input_json")?.filter(|text| !text.trim().is_empty());
        }
        if self.operation.buys() {
            outside.idempotency_key = text("idempotency_key")?;
            if let Some(wait) = fields.remove("wait")
                && !wait.is_null()
            {
                let seconds =
                    wait.as_u64().ok_or_else(|| ApiError::invalid("wait", "must be a whole number of seconds"))?;
                outside.wait_s = Some(seconds.min(WAIT_S_MAX.into()) as u32);
            }
        }
        if self.operation == Operation::ListRuns {
            fields.entry("limit").or_insert(LISTED_RUNS_DEFAULT.into());
        }
        if self.operation == Operation::GetResult {
            let asked = fields.get("max_bytes").and_then(Value::as_u64).unwrap_or(u64::MAX);
            fields.insert("max_bytes".to_owned(), asked.min(OUTPUT_BYTES_MAX.into()).into());
        }
        Ok(outside)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_http_carries_outside_the_body_is_taken_out() {
        // The tool, its arguments, the run id, idempotency key and wait that are taken, and what is left.
        let cases = [
            ("get_run", json!({"run_id": "r", "wait": 5}), json!(["r", null, null]), json!({"wait": 5})),
            ("stop_run", json!({"run_id": "r"}), json!(["r", null, null]), json!({})),
            ("invoke_tool", json!({"idempotency_key": "k", "wait": 0}), json!([null, "k", 0]), json!({})),
            ("invoke_tool", json!({"wait": 61, "input": {}}), json!([null, null, 50]), json!({"input": {}})),
            ("invoke_tool", json!({"idempotency_key": null, "wait": null}), json!([null, null, null]), json!({})),
            ("feedback", json!({"run_id": "r"}), json!([null, null, null]), json!({"run_id": "r"})),
        ];
        for (name, mut arguments, taken, left) in cases {
            let outside = named(name).unwrap().take_outside(&mut arguments).unwrap();
            assert_eq!(json!([outside.subject, outside.idempotency_key, outside.wait_s]), taken, "{name}");
            assert_eq!(arguments, left, "{name}");
        }
    }

    #[test]
    fn the_longest_list_is_under_12_kb() {
        let bytes = json!(list(true)).to_string().len();
        assert!(bytes < 12_000, "{bytes}");
    }

    #[test]
    fn a_part_of_a_result_is_never_larger_than_the_limit() {
        for (asked, given) in [(None, 20_000), (Some(500), 500), (Some(20_001), 20_000)] {
            let mut arguments = json!({"run_id": "r", "max_bytes": asked});
            named("get_result").unwrap().take_outside(&mut arguments).unwrap();
            assert_eq!(arguments, json!({"max_bytes": given}));
        }
    }

    #[test]
    fn a_faulty_argument_is_named() {
        let cases = [
            ("get_run", json!({}), "`run_id` is required."),
            ("get_run", json!({"run_id": 7}), "`run_id` must be a string."),
            ("invoke_tool", json!({"idempotency_key": 7}), "`idempotency_key` must be a string."),
            ("invoke_tool", json!({"wait": -1}), "`wait` must be a whole number of seconds."),
            ("invoke_tool", json!({"wait": "5"}), "`wait` must be a whole number of seconds."),
        ];
        for (name, mut arguments, message) in cases {
            let error = named(name).unwrap().take_outside(&mut arguments).err().unwrap();
            assert_eq!(error.message, message);
        }
    }
}
