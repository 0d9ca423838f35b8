//! `toolbooth invoke`: one idempotency key through every retry, and a way back after Ctrl-C.

use std::{io::Read, path::PathBuf};

use clap::Args;
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    failure::{Outcome, bad_request},
    files,
    gateway::{ApiRequest, Gateway},
    interrupt::resumable,
    person, runs,
    show::Screen,
};

/// One byte more than the gateway takes.
const INPUT_BYTES_MAX: u64 = 1024 * 1024 + 1;
/// The first wait is short, so that the run's id is known early.
const FIRST_WAIT_S: u32 = 2;

#[derive(Args, Default)]
pub struct Input {
    /// JSON, @FILE, or - for standard input
    #[arg(long, short, value_name = "JSON|@FILE|-", allow_hyphen_values = true)]
    input: Option<String>,
}

/// For a call on its own, or each call of a batch.
#[derive(Args, Serialize)]
pub struct CallOptions {
    /// Which of your accounts at the provider to use, if you have several
    #[arg(long, value_name = "NAME|ID")]
    connection: Option<String>,
    /// For a tool that only reads: take, for free, the result of an identical call of up to this age that gave it too
    #[arg(long = "max-age", visible_alias = "max-age-s", value_name = "SECONDS")]
    max_age_s: Option<u32>,
}

#[derive(Args)]
pub struct Options {
    tool_id: String,
    #[command(flatten)]
    input: Input,
    /// Upload a local file as this input. Repeat it for more
    #[arg(long, value_name = "NAME=PATH", value_parser = files::named_path)]
    file: Vec<(String, PathBuf)>,
    /// The most that the call may cost [default: 0.50]
    #[arg(long, value_name = "USD")]
    max_cost_usd: Option<String>,
    /// The price that you accept [default: the current one]
    #[arg(long)]
    pricing_version: Option<String>,
    /// Refuse the call if the tool has changed
    #[arg(long)]
    tool_version: Option<String>,
    #[arg(long)]
    session_id: Option<String>,
    #[command(flatten)]
    call: CallOptions,
    /// If the call needs an approval or a connection, print the link and wait this long for it
    #[arg(long, value_name = "SECONDS", conflicts_with = "no_wait")]
    wait_for_person: Option<u32>,
    /// Give the same one again to get the same run [default: a new one]
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    /// Print the run as soon as it is accepted
    #[arg(long)]
    no_wait: bool,
}

impl Input {
    pub fn read(&self) -> Outcome<Value> {
        let bad = |message: String| bad_request(message);
        let given = self.input.as_deref().unwrap_or("{}");
        let source: Box<dyn Read> = match given.strip_prefix('@').unwrap_or(given) {
            "-" => Box::new(std::io::stdin()),
            path if given.starts_with('@') => {
                Box::new(std::fs::File::open(path).map_err(|error| bad(format!("{path} cannot be read: {error}.")))?)
            }
            inline => Box::new(inline.as_bytes()),
        };
        let text = std::io::read_to_string(source.take(INPUT_BYTES_MAX))
            .map_err(|error| bad(format!("The input must be UTF-8 text of up to 1 MiB: {error}.")))?;
        if text.len() as u64 == INPUT_BYTES_MAX {
            return Err(bad("The input is over the limit of 1 MiB.".to_owned()));
        }
        serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| bad(format!("The input is not valid JSON: {error}.")))
    }
}

/// The run that the idempotency key already has, or null.
fn earlier_run(options: &Options, gateway: &Gateway) -> Outcome<Value> {
    let Some(key) = &options.idempotency_key else { return Ok(Value::Null) };
    let page = gateway.call("GET", &["v1", "runs"], json!({"idempotency_key": key}))?.json;
    let accepted = page["runs"].as_array().into_iter().flatten().find(|run| run["status"] != "BLOCKED");
    Ok(accepted.cloned().unwrap_or_default())
}

pub fn run(options: Options, gateway: &Gateway, screen: &Screen) -> Outcome {
    let mut input = options.input.read()?;
    let has_files = !options.file.is_empty();
    let earlier =
        if has_files || options.pricing_version.is_none() { earlier_run(&options, gateway)? } else { Value::Null };
    // A key that already has a run must be sent with that run's price, even if the tool's has changed since.
    let known_version = options.pricing_version.as_deref().or(earlier["billing"]["pricing_version"].as_str());
    let contract = match known_version {
        Some(_) if !has_files => Value::Null,
        _ => gateway.call("GET", &["v1", "tools", &options.tool_id], ())?.json,
    };
    // With no price, the gateway's refusal says why.
    let version = known_version.or(contract["pricing"]["pricing_version"].as_str()).unwrap_or("pending").to_owned();
    files::attach(&options.file, &mut input, &contract["input_schema"], &earlier["input"], gateway)?;
    let Options { tool_id, max_cost_usd, tool_version, session_id, call, idempotency_key, no_wait, .. } = options;
    let (key, advise) = resumable("call", idempotency_key)?;
    let body = json!({
        "tool_id": tool_id,
        "pricing_version": version,
        "input": input,
        "max_cost_usd": max_cost_usd,
        "session_id": session_id,
        "tool_version": tool_version,
        "connection": call.connection,
        "max_age_s": call.max_age_s,
    });
    let request = ApiRequest {
        idempotency_key: Some(&key),
        wait_s: Some(if no_wait { 0 } else { FIRST_WAIT_S }),
        ..ApiRequest::new("POST", &["v1", "invoke"], body)
    };
    let run = person::invoke(request, options.wait_for_person.unwrap_or(0), gateway);
    let run = run.and_then(|run| if no_wait { Ok(run) } else { runs::wait(run, gateway) });
    let run = run.inspect_err(advise)?;
    runs::show(&run, screen)?;
    runs::verdict(&run)
}
