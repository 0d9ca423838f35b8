//! Waits for a batch, showing its progress, and gathers its outputs.

use std::io::IsTerminal;

use serde_json::{Value, json};

use super::rows::ROWS_MAX;
use crate::{
    failure::{Exit, Failure, Outcome},
    gateway::Gateway,
    interrupt::on_interrupt,
    person,
    show::{inert, plain},
};

fn read(id: &str, query: Value, gateway: &Gateway) -> Outcome<Value> {
    Ok(gateway.call("GET", &["v1", "batches", id], query)?.json)
}

/// Of a batch or a step.
pub fn counts(whole: &Value) -> String {
    let counts = whole["counts"].as_object().into_iter().flatten();
    let counts: Vec<String> = counts.map(|(status, count)| format!("{count} {}", status.to_lowercase())).collect();
    if counts.is_empty() { "no calls".to_owned() } else { counts.join(", ") }
}

pub fn summary(batch: &Value) -> String {
    let [id, status, charge, total] =
        ["batch_id", "status", "total_charge_usd", "max_total_usd"].map(|name| plain(&batch[name]));
    inert(&format!("{id} is {status}: {}. ${charge} of ${total} is charged.", counts(batch)))
}

pub fn until_ended(mut batch: Value, select: &[String], gateway: &Gateway) -> Outcome<Value> {
    if !batch["completed_at"].is_null() {
        return Ok(batch);
    }
    let id = plain(&batch["batch_id"]);
    on_interrupt(format!(
        "The batch goes on.\n  Resume: toolbooth batches get {id} --wait\n  Stop:   toolbooth batches stop {id}"
    ));
    let is_terminal = std::io::stderr().is_terminal();
    let mut said = String::new();
    while batch["completed_at"].is_null() {
        let link = person::request_in(&batch["hints"]).map(|asked| format!(" {asked}"));
        let state = summary(&batch) + &link.unwrap_or_default();
        if is_terminal {
            eprint!("\r\x1b[K{state}");
        } else if state != said {
            eprintln!("{state}");
        }
        said = state;
        // Past its last call, a batch has only its counts.
        batch = read(&id, json!({"wait": 2, "offset": ROWS_MAX, "include_calls": false}), gateway)?;
    }
    if is_terminal {
        eprint!("\r\x1b[K");
    }
    read(&id, json!({"select": select}), gateway)
}

pub fn with_all_outputs(mut batch: Value, select: &[String], gateway: &Gateway) -> Outcome<Value> {
    while let Some(offset) = batch["next_offset"].as_u64() {
        let mut page = read(&plain(&batch["batch_id"]), json!({"offset": offset, "select": select}), gateway)?;
        if let (Some(calls), Some(rest)) = (batch["calls"].as_array_mut(), page["calls"].as_array_mut()) {
            calls.truncate(offset as usize);
            calls.append(rest);
        }
        batch["next_offset"] = page["next_offset"].take();
    }
    Ok(batch)
}

/// For a batch that has ended.
pub fn verdict(batch: &Value) -> Outcome {
    let counts = &batch["counts"];
    let has_only_completed = match batch["steps"].as_array() {
        // A failure that a fallback has made good is none.
        Some(steps) => steps.iter().all(|step| step["errors"] == json!([])),
        None => counts.as_object().is_some_and(|counts| counts.keys().all(|status| status == "COMPLETED")),
    };
    if !batch["success_index"].is_null() || (has_only_completed && batch["status"] == "COMPLETED") {
        return Ok(());
    }
    Err(Failure::already_shown(if counts["BLOCKED"].is_null() { Exit::NotCompleted } else { Exit::Blocked }))
}
