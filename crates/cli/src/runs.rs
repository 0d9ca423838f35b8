//! Reading, waiting for and stopping runs.

use std::{fs::File, io::IsTerminal, path::PathBuf, time::Instant};

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{
    answer::Answer,
    failure::{Exit, Failure, Outcome, bad_request},
    gateway::{ApiRequest, Gateway},
    interrupt::on_interrupt,
    page::Page,
    show::{self, Column, Screen, inert, plain},
};

pub const RUNS: &[Column] = &[
    ("run", "/run_id"),
    ("created", "/created_at"),
    ("tool", "/tool_id"),
    ("status", "/status"),
    ("usd", "/billing/net_charge_usd"),
    ("session", "/session_id"),
];
pub const RECEIPT: &[Column] = &[
    ("Run", "/run_id"),
    ("Tool", "/tool_id"),
    ("Status", "/status"),
    ("Connection", "/connection/name"),
    ("Error", "/error/message"),
    ("Provider said", "/error/details/body"),
    ("Held, in USD", "/billing/reserved_usd"),
    ("Charged, in USD", "/billing/customer_charge_usd"),
    ("Reason", "/billing/reason"),
    ("Replayed", "/replayed"),
    ("Idempotency key", "/idempotency_key"),
];

#[derive(Args, Serialize)]
pub struct Filter {
    #[arg(long, value_delimiter = ',')]
    status: Vec<String>,
    #[arg(long)]
    tool_id: Option<String>,
    #[arg(long)]
    session_id: Option<String>,
    #[arg(long)]
    idempotency_key: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    page: Page,
}

#[derive(Args, Serialize)]
pub struct Part {
    /// A JSON Pointer into the result
    #[arg(long)]
    pointer: Option<String>,
    #[arg(long)]
    offset: Option<u32>,
    #[arg(long)]
    limit: Option<u32>,
    /// Only as much as fits, with an outline of the rest
    #[arg(long)]
    max_bytes: Option<u32>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List runs, newest first
    List(Filter),
    /// Show a run
    Get {
        run_id: String,
        /// Wait for it to end
        #[arg(long)]
        wait: bool,
    },
    /// Stop a run
    Stop { run_id: String },
    /// Fetch a run's result, or a part of it
    Result {
        run_id: String,
        #[command(flatten)]
        part: Part,
        /// Save it here
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

pub fn wait(mut run: Answer, gateway: &Gateway) -> Outcome<Answer> {
    let id = plain(&run.json["run_id"]);
    let started = Instant::now();
    let is_terminal = std::io::stderr().is_terminal();
    let key = plain(&run.json["idempotency_key"]);
    on_interrupt(format!(
        "The run goes on, under --idempotency-key {key}.\n  Resume: toolbooth runs get {id} --wait\n  Stop:   toolbooth runs stop {id}"
    ));
    let mut said = String::new();
    let is_new = run.json["billing"]["charge_is_new"].clone();
    let replayed = run.json["replayed"].clone();
    while run.json["completed_at"].is_null() {
        let theirs =
            run.json["provider_response"]["status"].as_str().map(|status| format!(" ({status})")).unwrap_or_default();
        let state = inert(&format!("{id} is {}{theirs}", plain(&run.json["status"])));
        if is_terminal {
            eprint!("\r\x1b[K{state}, {} s", started.elapsed().as_secs());
        } else if state != said {
            eprintln!("{state}");
        }
        said = state;
        run = gateway.call("GET", &["v1", "runs", &id], json!({"wait": if is_terminal { 2 } else { 10 }}))?;
    }
    if !said.is_empty() {
        if is_terminal {
            eprint!("\r\x1b[K");
        }
        // A poll charges nothing, but the command as a whole may have.
        run.json["billing"]["charge_is_new"] = is_new;
        run.json["replayed"] = replayed;
        run.text = run.json.to_string();
    }
    Ok(run)
}

pub fn show(run: &Answer, screen: &Screen) -> Outcome {
    screen.show(run, |run| {
        match &run["output"] {
            Value::Null => {}
            Value::String(text) => show::line(&format!("{text}\n"))?,
            output => show::line(&format!("{output:#}\n"))?,
        }
        show::fields(run, RECEIPT)?;
        show::hints(&run["hints"]);
        show::flag_for(&run["error"]);
        if run["result"]["available"] == true && run["result"]["inline"] == false {
            eprintln!("      toolbooth runs result {} --output FILE", inert(&plain(&run["run_id"])));
        }
        Ok(())
    })
}

pub fn verdict(run: &Answer) -> Outcome {
    match run.json["status"].as_str() {
        Some("BLOCKED") => Err(Failure::already_shown(Exit::Blocked)),
        Some("FAILED" | "TIMED_OUT" | "STOPPED") => Err(Failure::already_shown(Exit::NotCompleted)),
        _ => Ok(()),
    }
}

/// For an answer that is not read as JSON.
pub fn body_of(gateway: &Gateway, request: &ApiRequest<'_>) -> Outcome<ureq::Body> {
    gateway.send(request, |response| {
        if response.status().is_success() {
            return Ok(response.into_body());
        }
        // Reading it fails with the gateway's refusal, if it is one.
        gateway.read(response)?;
        Err(Failure::new(Exit::Unexpected, "The gateway sent a run in place of a result."))
    })
}

/// A file or a pipe gets the exact bytes. A terminal gets only inert text.
pub fn download(gateway: &Gateway, request: &ApiRequest<'_>, output: Option<&PathBuf>) -> Outcome {
    let body = body_of(gateway, request)?;
    let is_text = body.mime_type().is_some_and(|kind| kind.starts_with("text/") || kind == "application/json");
    let mut bytes = body.into_reader();
    match output {
        Some(path) => std::io::copy(&mut bytes, &mut File::create(path)?)?,
        None if !std::io::stdout().is_terminal() => std::io::copy(&mut bytes, &mut std::io::stdout())?,
        None if is_text => return show::line(&std::io::read_to_string(bytes)?),
        None => return Err(bad_request("The result is binary. Save it with --output FILE.")),
    };
    Ok(())
}

pub fn run(command: Command, gateway: &Gateway, screen: &Screen) -> Outcome {
    match command {
        Command::List(filter) => screen.list(&gateway.call("GET", &["v1", "runs"], filter)?, "runs", RUNS),
        Command::Get { run_id, wait: false } => show(&gateway.call("GET", &["v1", "runs", &run_id], ())?, screen),
        Command::Get { run_id, wait: true } => {
            let run = wait(gateway.call("GET", &["v1", "runs", &run_id], ())?, gateway)?;
            show(&run, screen).and(verdict(&run))
        }
        Command::Stop { run_id } => show(&gateway.call("POST", &["v1", "runs", &run_id, "stop"], ())?, screen),
        Command::Result { run_id, part, output } => {
            download(gateway, &ApiRequest::new("GET", &["v1", "runs", &run_id, "result"], part), output.as_ref())
        }
    }
}
