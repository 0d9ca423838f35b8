//! A job's file, the table that is its data, and its output.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use serde_json::{Map, Value, json};

use super::{
    follow,
    from_csv::{self, Columns},
    rows::{self, Format, JOB_ROWS_MAX, Table, letters},
};
use crate::{
    failure::{Failure, Outcome, bad_request},
    gateway::{ApiRequest, Gateway},
    show::{inert, plain},
    text_file, yaml,
};

const DATA_EXTENSIONS: [&str; 5] = ["csv", "tsv", "json", "jsonl", "ndjson"];

fn extension_of(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `None` if the file is a list of inputs.
pub fn read(path: &Path, text: &str) -> Outcome<Option<Value>> {
    let has_steps = |job: &Value| job["steps"].as_array().is_some_and(|steps| steps.iter().all(Value::is_object));
    let is_json_lines = || text.trim().lines().next().is_some_and(|line| line.parse::<Value>().is_ok());
    match text.parse::<Value>() {
        Ok(job) => return Ok(Some(job).filter(has_steps)),
        Err(error) if extension_of(path) == "json" && text.contains("\"steps\"") && !is_json_lines() => {
            return Err(bad_request(format!("The job is not valid JSON: {error}.")));
        }
        Err(_) => {}
    }
    let is_yaml =
        ["yaml", "yml"].contains(&extension_of(path).as_str()) || text.lines().any(|line| line.starts_with("steps:"));
    if !is_yaml {
        return Ok(None);
    }
    let job = Some(yaml::parse(text)?).filter(has_steps);
    job.map(Some).ok_or_else(|| bad_request("A job's file must have `steps`, which is a list of objects."))
}

/// Each step's own call, and its fallbacks.
fn calls(job: &Value) -> impl Iterator<Item = &Value> {
    let steps = job["steps"].as_array().into_iter().flatten();
    steps.flat_map(|step| [step].into_iter().chain(step["fallbacks"].as_array().into_iter().flatten()))
}

/// The contract of each tool that it names, by id.
pub fn contracts(job: &Value, describe: impl Fn(&str) -> Outcome<Value>) -> Outcome<HashMap<String, Value>> {
    let mut contracts = HashMap::new();
    for tool_id in calls(job).chain([job]).filter_map(|call| call["tool_id"].as_str()) {
        if !contracts.contains_key(tool_id) {
            contracts.insert(tool_id.to_owned(), describe(tool_id)?);
        }
    }
    Ok(contracts)
}

/// `price_of` gives a tool's current `pricing_version`.
pub fn accept_current_prices(job: &mut Value, price_of: &impl Fn(&str) -> String) {
    let accepted = job["tool_id"]
        .as_str()
        .zip(job["pricing_version"].as_str())
        .map(|(id, version)| (id.to_owned(), version.to_owned()));
    let price_of = |tool_id: &str| {
        accepted.clone().filter(|(id, _)| id == tool_id).map_or_else(|| price_of(tool_id), |(_, version)| version)
    };
    let accept = |call: &mut Value| {
        if let Some(version) = call["tool_id"].as_str().filter(|_| call["pricing_version"].is_null()).map(price_of) {
            call["pricing_version"] = version.into();
        }
    };
    accept(job);
    for step in job["steps"].as_array_mut().into_iter().flatten() {
        accept(step);
        step.get_mut("fallbacks").and_then(Value::as_array_mut).into_iter().flatten().for_each(accept);
    }
}

/// The file that the job's own `data` names. It is beside the job's file.
pub fn data_file(job: &Value, job_file: &Path) -> Option<PathBuf> {
    let name = Path::new(job["data"].as_str()?);
    DATA_EXTENSIONS.contains(&extension_of(name).as_str()).then(|| job_file.with_file_name("").join(name))
}

/// The members that an expression may read, each with whether it is one of `item`. A quoted name is whole.
fn members_in(expression: &str) -> Vec<(&str, bool)> {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let mut members = Vec::new();
    let mut rest = expression;
    while let Some(start) = rest.find(|c: char| is_in_name(c) || "\"'`".contains(c)) {
        let before = &expression[..expression.len() - rest.len() + start];
        let token = &rest[start..];
        let quote = token.chars().next().filter(|c| !is_in_name(*c));
        let name;
        (name, rest) = match quote {
            Some(quote) => token[1..].split_once(quote).unwrap_or_default(),
            None => token.split_at(token.find(|c| !is_in_name(c)).unwrap_or(token.len())),
        };
        let is_literal = quote.is_some_and(|quote| quote != '"');
        let is_key_or_function = rest.trim_start().starts_with([':', '(']);
        let is_builtin = ["data", "item", "output"].contains(&name) && !before.ends_with("item.");
        if !(is_literal || is_key_or_function || is_builtin) {
            members.push((name, before.ends_with("item.")));
        }
    }
    members
}

fn binds(call: &Value) -> impl Iterator<Item = (&String, &str)> {
    call["bind"].as_object().into_iter().flatten().filter_map(|(pointer, text)| Some((pointer, text.as_str()?)))
}

/// The columns that the job may mean, as a schema. One that is bound straight to an input has that input's type.
pub fn schema_of_data(job: &Value, contracts: &HashMap<String, Value>) -> Value {
    let mut members = Vec::new();
    for call in calls(job).chain([job]) {
        let fields = ["for_each", "when", "output"].into_iter().filter_map(|field| call[field].as_str());
        members.extend(fields.chain(binds(call).map(|(_, text)| text)).flat_map(members_in));
    }
    // Of two spellings of one name, that of an item is the column's. The other is in some reply.
    members.sort_by_key(|(_, is_of_item)| !is_of_item);
    let mut columns = Map::new();
    for (name, is_of_item) in members {
        if is_of_item || columns.keys().all(|known| letters(known) != letters(name)) {
            columns.insert(name.to_owned(), json!({}));
        }
    }
    for call in calls(job) {
        let tool_id = call["tool_id"].as_str().or(job["tool_id"].as_str());
        let Some(contract) = tool_id.and_then(|id| contracts.get(id)) else { continue };
        for (pointer, expression) in binds(call) {
            let input = &contract["input_schema"]["properties"][pointer.trim_start_matches('/')];
            let member = expression.trim().strip_prefix("item.").filter(|_| input.is_object());
            let column =
                member.and_then(|member| columns.get_mut(member.trim_start_matches("item.").trim_matches('"')));
            if let Some(column) = column.filter(|column| **column == json!({})) {
                column.clone_from(input);
            }
        }
    }
    json!({"properties": columns})
}

/// With its rows' lines, if it has rows.
pub fn read_data(path: &Path, schema: &Value) -> Outcome<(Value, Table)> {
    let text = text_file::read(path)?;
    let format = Format::of_name(path).unwrap_or(Format::of_text(&text));
    if let (Format::Jsonl, Ok(whole)) = (format, serde_json::from_str::<Value>(&text))
        && (whole.is_array() || extension_of(path) == "json")
    {
        return Ok((whole, Table::default()));
    }
    let table = match format {
        Format::Csv => from_csv::read(&text, schema, Columns::All)?,
        Format::Jsonl => rows::from_json_lines(&text, JOB_ROWS_MAX)?,
    };
    if table.rows.is_empty() {
        return Err(bad_request(format!("{} has no rows.", path.display())));
    }
    Ok((table.rows.iter().map(|row| row.value.clone()).collect(), table))
}

/// Whether a refusal's `index` is that of a row of the data.
pub fn is_about_a_row(failure: &Failure, job: &Value) -> bool {
    let id = &failure.body["error"]["details"]["step"];
    calls(job).any(|step| step["id"] == *id && matches!(step["for_each"].as_str(), Some("data" | "data[]" | "data[*]")))
}

/// As a table if `format` asks for one and the output is one, and otherwise as JSON. `None` if it has no output.
pub fn output(batch: &Value, format: Option<Format>, gateway: &Gateway) -> Outcome<Option<String>> {
    let link = format.and_then(|format| batch["links"][if format == Format::Csv { "csv" } else { "jsonl" }].as_str());
    let id = plain(&batch["batch_id"]);
    // The gateway may know itself by another address than ours for it.
    let path: Vec<&str> = match link.and_then(|link| link.split_once("/results/")) {
        Some((_, rest)) => ["results"].into_iter().chain(rest.split('/')).collect(),
        None if batch["output_left_out"] == true => vec!["v1", "batches", &id, "result"],
        None => return Ok(batch.get("output").map(|output| format!("{output:#}\n"))),
    };
    gateway.download(&ApiRequest::new("GET", &path, ())).map(Some)
}

/// A line for each step, and for each of its errors.
pub fn show_steps(batch: &Value) {
    for step in batch["steps"].as_array().into_iter().flatten() {
        let [id, status, charge] = ["id", "status", "charge_usd"].map(|name| plain(&step[name]));
        eprintln!("{}", inert(&format!("  {id} is {status}: {}. ${charge}", follow::counts(step))));
        for error in step["errors"].as_array().into_iter().flatten() {
            eprintln!("{}", inert(&format!("    {}: {}", plain(&error["code"]), plain(&error["message"]))));
        }
    }
    if let Some(message) = batch["error"]["message"].as_str() {
        eprintln!("{}", inert(message));
    }
}
