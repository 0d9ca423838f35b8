//! Finding tools and reading about them.

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    connections,
    failure::Outcome,
    gateway::Gateway,
    invoke::Input,
    show::{self, Column, Screen},
};

const TOOLS: &[Column] = &[
    ("tool", "/tool_id"),
    ("title", "/title"),
    ("price", "/price/summary"),
    ("health", "/health/status"),
    ("runs", "/executable"),
];
const ENDPOINTS: &[Column] = &[
    ("tool", "/endpointId"),
    ("title", "/name"),
    ("job", "/capability"),
    ("usd", "/estimatedPrice"),
    ("works", "/works/rate"),
    ("score", "/score"),
];
const CONTRACT: &[Column] = &[
    ("Tool", "/tool_id"),
    ("Title", "/title"),
    ("Provider", "/provider/name"),
    ("About", "/description"),
    ("Price", "/pricing/summary"),
    ("Maximum", "/pricing/maximum_rule"),
    ("Pricing version", "/pricing/pricing_version"),
    ("Mode", "/execution/mode"),
    ("Effects", "/effects"),
    ("Connection", "/connection"),
    ("Scopes", "/scopes"),
    ("Health", "/health/status"),
    ("Cannot run", "/not_executable_reason"),
];

#[derive(Args, Serialize)]
pub struct Filters {
    #[arg(long)]
    provider: Option<String>,
    /// Any of these
    #[arg(long = "category", value_name = "ID", value_delimiter = ',')]
    category_ids: Vec<String>,
    /// Any of these
    #[arg(long = "group", value_name = "ID", value_delimiter = ',')]
    group_ids: Vec<String>,
    /// All of these
    #[arg(long = "tag", value_name = "TAG", value_delimiter = ',')]
    tags: Vec<String>,
    #[arg(long)]
    limit: Option<u32>,
}

#[derive(Args, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Discover {
    query: Option<String>,
    /// auto, task, capability, category, provider, endpoint, input-schema, output-schema, schema or hybrid
    #[arg(long)]
    mode: Option<String>,
    /// cheapest, reliable, fastest or balanced
    #[arg(long)]
    prefer: Option<String>,
    /// relevance, price, reliability, community or balanced
    #[arg(long)]
    ranking: Option<String>,
    #[arg(long)]
    capability: Option<String>,
    #[arg(long)]
    category: Option<String>,
    #[arg(long)]
    provider: Option<String>,
    #[arg(long)]
    endpoint_id: Option<String>,
    #[arg(long, value_name = "USD")]
    max_price: Option<String>,
    #[arg(long, value_delimiter = ',')]
    allowed_providers: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    blocked_providers: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    eligibilities: Vec<String>,
    #[arg(long, value_delimiter = ',')]
    execution_modes: Vec<String>,
    #[arg(long)]
    minimum_score: Option<String>,
    /// Up to 200
    #[arg(long = "limit", value_name = "N")]
    result_limit: Option<u32>,
    #[arg(long)]
    cursor: Option<String>,
    /// title or full
    #[arg(long)]
    detail: Option<String>,
    #[arg(long)]
    include_unavailable: bool,
}

#[derive(Subcommand, Serialize)]
#[serde(untagged)]
pub enum Command {
    /// Find tools for a task
    Find {
        #[arg(required = true)]
        #[serde(serialize_with = "joined")]
        query: Vec<String>,
        #[command(flatten)]
        #[serde(flatten)]
        filters: Filters,
        /// Also list tools in an outage
        #[arg(long)]
        include_unavailable: bool,
        /// With --json, add each tool's contract
        #[arg(long)]
        include_contract: bool,
    },
    /// Show a tool's inputs and price
    Describe { tool_id: String },
    /// Check an input, and show the most that it can cost
    Quote {
        tool_id: String,
        #[command(flatten)]
        #[serde(skip)]
        input: Input,
    },
    /// Compare tools by relevance, price and reliability
    Discover(Box<Discover>),
    /// List the catalog
    Catalog {
        #[command(flatten)]
        #[serde(flatten)]
        filters: Filters,
        #[arg(long)]
        cursor: Option<String>,
    },
    /// Tell the operator what is missing or wrong
    Feedback {
        message: String,
        /// tool_request, bug or other
        #[arg(long, default_value = "tool_request")]
        kind: String,
        #[arg(long)]
        query: Option<String>,
        #[arg(long)]
        tool_id: Option<String>,
        #[arg(long)]
        run_id: Option<String>,
    },
}

fn joined<S: serde::Serializer>(words: &[String], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&words.join(" "))
}

fn with_connection_in_words(tool: &Value) -> Value {
    let mut shown = tool.clone();
    if let Some(connection) = connections::of_tool(tool) {
        shown["connection"] = connection.into();
    }
    shown
}

/// Most tools use no connection, so its column is there only if one does.
fn candidates(found: &Value) -> Outcome {
    let tools: Vec<Value> =
        found["candidates"].as_array().into_iter().flatten().map(with_connection_in_words).collect();
    let mut columns = TOOLS.to_vec();
    if tools.iter().any(|tool| tool["connection"].is_string()) {
        columns.push(("connection", "/connection"));
    }
    show::table(&tools.into(), &columns)
}

fn describe(contract: &Value) -> Outcome {
    show::fields(&with_connection_in_words(contract), CONTRACT)?;
    let schema = &contract["input_schema"];
    let inputs = schema["properties"].as_object().into_iter().flatten().map(|(name, field)| {
        let required = schema["required"].as_array().is_some_and(|names| names.contains(&json!(name)));
        json!({"name": name, "type": field.get("enum").unwrap_or(&field["type"]), "required": required, "default": field["default"], "about": field["description"]})
    });
    show::line("")?;
    show::table(
        &inputs.collect(),
        &[
            ("input", "/name"),
            ("type", "/type"),
            ("required", "/required"),
            ("default", "/default"),
            ("about", "/about"),
        ],
    )?;
    if !contract["alternatives"][0].is_null() {
        show::line("")?;
        show::table(
            &contract["alternatives"],
            &[("alternative", "/tool_id"), ("usd a success", "/cost_per_success_usd")],
        )?;
    }
    for example in contract["examples"].as_array().into_iter().flatten() {
        let input = example["input"].to_string().replace('\'', r"'\''");
        show::line(&format!(
            "\n# {}\ntoolbooth invoke {} --input '{input}'",
            show::plain(&example["title"]),
            show::plain(&contract["tool_id"])
        ))?;
    }
    Ok(())
}

pub fn run(command: Command, gateway: &Gateway, screen: &Screen) -> Outcome {
    match &command {
        Command::Find { .. } => screen.show(&gateway.call("POST", &["v1", "find"], &command)?, |found| {
            candidates(found)?;
            let hints = found["hints"].as_array().into_iter().flatten();
            let for_a_person =
                hints.filter(|hint| hint["code"] != "DESCRIBE_TOOL" || hint["params"]["differences"].is_object());
            show::hints(&for_a_person.cloned().collect());
            Ok(())
        }),
        Command::Describe { .. } => screen.show(&gateway.call("POST", &["v1", "describe"], &command)?, describe),
        Command::Quote { tool_id, input } => {
            let quote = gateway.call("POST", &["v1", "quote"], json!({"tool_id": tool_id, "input": input.read()?}))?;
            screen.record(
                &quote,
                &[
                    ("At most, in USD", "/maximum_usd"),
                    ("Pricing version", "/pricing_version"),
                    ("Tool version", "/tool_version"),
                ],
            )
        }
        Command::Discover(options) => {
            let route = if options.result_limit > Some(5) || options.cursor.is_some() { "search" } else { "discover" };
            let found = gateway.call("GET", &["v1", route], options)?;
            show::warnings(&found.json["meta"]["warnings"]);
            screen.list(&found, "candidates", ENDPOINTS)
        }
        Command::Catalog { .. } => screen.list(&gateway.call("GET", &["v1", "catalog"], &command)?, "tools", TOOLS),
        Command::Feedback { .. } => screen
            .record(&gateway.call("POST", &["v1", "feedback"], &command)?, &[("Sent as feedback", "/feedback_id")]),
    }
}
