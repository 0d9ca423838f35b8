//! `toolbooth batch`: a file of inputs in and a row for each out, or a job in and its output out.

mod follow;
mod from_csv;
mod guard;
mod job;
mod report;
mod rows;
#[cfg(test)]
mod tests;

use std::{
    collections::HashMap,
    fs::OpenOptions,
    io::IsTerminal,
    path::{Path, PathBuf},
};

use clap::{Args, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

use self::{
    from_csv::Columns,
    rows::{Format, ROWS_MAX, Table},
};
use crate::{
    failure::{Failure, Outcome, bad_request},
    gateway::{ApiRequest, Gateway},
    interrupt::resumable,
    invoke::CallOptions,
    page::Page,
    show::{self, Screen, inert, plain},
    text_file,
};

#[derive(Args)]
pub struct Options {
    /// Inputs as CSV or JSON Lines, a job as YAML or JSON, or - for standard input. Without --tool-id, each JSON line is
    /// a whole call
    file: PathBuf,
    /// A job's data, as CSV, JSON Lines or JSON
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// The file's format [default: by its name, or else by its first character]
    #[arg(long)]
    format: Option<Format>,
    #[command(flatten)]
    shared: Shared,
    /// Give the same one again to get the same batch [default: a new one]
    #[arg(long, value_name = "KEY")]
    idempotency_key: Option<String>,
    /// Print the batch's id as soon as it is accepted
    #[arg(long, conflicts_with = "output")]
    no_wait: bool,
    #[command(flatten)]
    destination: Destination,
}

/// The request's fields beside its calls.
#[derive(Args, Serialize)]
struct Shared {
    /// The tool that every row is an input for
    #[arg(long, visible_alias = "tool")]
    tool_id: Option<String>,
    /// The most that all the calls together may cost. It is required, unless a job's file has it
    #[arg(long, value_name = "USD")]
    max_total_usd: Option<String>,
    /// The most that one call may cost [default: 0.50]
    #[arg(long, value_name = "USD")]
    max_cost_usd: Option<String>,
    /// first_success tries the rows in order, until one finds something
    #[arg(long, value_parser = ["all", "first_success"])]
    mode: Option<String>,
    /// Keep only these JSON Pointers of each output
    #[arg(long, value_name = "POINTERS", value_delimiter = ',')]
    select: Vec<String>,
    /// The price that you accept [default: the current one]
    #[arg(long, requires = "tool_id")]
    pricing_version: Option<String>,
    /// Refuse the batch if the tool has changed
    #[arg(long, requires = "tool_id")]
    tool_version: Option<String>,
    #[arg(long)]
    session_id: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    call: CallOptions,
    /// An earlier job that this one mends. Its finished calls are free
    #[arg(long, value_name = "BATCH_ID")]
    resume: Option<String>,
}

#[derive(Args)]
pub struct Destination {
    /// Write the rows here, as CSV or JSON Lines by its name. A job's output may also be JSON
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// List batches
    List(Page),
    /// Write a row for each call of a batch, or a job's output
    Get {
        batch_id: String,
        /// Wait for it to end
        #[arg(long)]
        wait: bool,
        #[command(flatten)]
        destination: Destination,
    },
    /// Skip the calls that have not begun, and stop those that can be stopped
    Stop { batch_id: String },
}

impl Destination {
    /// Before any money is spent. What the file has is kept until there are rows for it.
    fn check(&self) -> Outcome {
        let Some(path) = &self.output else { return Ok(()) };
        let opened = OpenOptions::new().create(true).append(true).open(path);
        opened.map(drop).map_err(|error| bad_request(format!("{} cannot be written: {error}.", path.display())))
    }

    fn deliver(
        &self,
        batch: &Value,
        (table, format): (&Table, Option<Format>),
        select: &[String],
        gateway: &Gateway,
        screen: &Screen,
    ) -> Outcome {
        let named = self.output.as_deref().and_then(Format::of_name);
        let rows = if batch["steps"].is_array() {
            let is_json =
                self.output.as_deref().and_then(Path::extension).is_some_and(|name| name.eq_ignore_ascii_case("json"));
            job::output(batch, named.or(format).filter(|_| !is_json), gateway)?
        } else {
            let calls = batch["calls"].as_array().map_or(&[][..], Vec::as_slice);
            Some(report::write(named.or(format).unwrap_or(Format::Jsonl), table, calls, select)?)
        };
        match (&self.output, rows) {
            (_, None) => {}
            (Some(path), Some(rows)) => std::fs::write(path, rows)?,
            (None, _) if screen.json => {}
            (None, Some(rows)) if std::io::stdout().is_terminal() => {
                show::write(inert(&rows.replace("\r\n", "\n")).as_bytes())?
            }
            (None, Some(rows)) => show::write(rows.as_bytes())?,
        }
        if screen.json {
            return show::line(&batch.to_string());
        }
        eprintln!("{}", follow::summary(batch));
        job::show_steps(batch);
        show::hints(&batch["hints"]);
        Ok(())
    }
}

fn describe(tool_id: &str, gateway: &Gateway) -> Outcome<Value> {
    Ok(gateway.call("GET", &["v1", "tools", tool_id], ())?.json)
}

/// With no price, the gateway's refusal says why.
fn current_price(contract: &Value) -> String {
    contract["pricing"]["pricing_version"].as_str().unwrap_or("pending").to_owned()
}

/// A call with no `pricing_version` accepts the current price.
fn priced_calls(table: &Table, gateway: &Gateway) -> Outcome<Vec<Value>> {
    let mut prices: HashMap<&str, String> = HashMap::new();
    let mut calls = Vec::new();
    for row in &table.rows {
        let Some(tool_id) = row.value["tool_id"].as_str() else {
            return Err(bad_request(format!("Line {} has no `tool_id`. If it is an input, give --tool-id.", row.line)));
        };
        let mut call = row.value.clone();
        if call["pricing_version"].is_null() {
            if !prices.contains_key(tool_id) {
                let contract = describe(tool_id, gateway).map_err(|failure| on_line(failure, row.line))?;
                prices.insert(tool_id, current_price(&contract));
            }
            call["pricing_version"] = prices[tool_id].clone().into();
        }
        calls.push(call);
    }
    Ok(calls)
}

/// Returns the rows and the request for them.
fn prepare(text: &str, format: Format, shared: &Shared, gateway: &Gateway) -> Outcome<(Table, Value)> {
    let contract = shared.tool_id.as_ref().map(|tool_id| describe(tool_id, gateway)).transpose()?;
    let mut table = match (format, &contract) {
        (Format::Jsonl, _) => rows::from_json_lines(text, ROWS_MAX)?,
        (Format::Csv, Some(contract)) => from_csv::read(text, &contract["input_schema"], Columns::Named)?,
        (Format::Csv, None) => {
            return Err(bad_request("A CSV file holds the inputs of one tool. Name it with --tool-id."));
        }
    };
    if table.rows.is_empty() {
        return Err(bad_request("The file has no rows."));
    }
    let mut body = json!(shared);
    match &contract {
        Some(contract) => {
            let inputs = contract["input_schema"]["properties"].as_object();
            table.input_names = inputs.into_iter().flat_map(|inputs| inputs.keys().cloned()).collect();
            body["pricing_version"] = shared.pricing_version.clone().unwrap_or_else(|| current_price(contract)).into();
            body["inputs"] = table.rows.iter().map(|row| row.value.clone()).collect();
        }
        None => body["calls"] = priced_calls(&table, gateway)?.into(),
    }
    Ok((table, body))
}

/// The same for a job. A flag takes the place of what its file says.
fn prepare_job(mut body: Value, options: &Options, gateway: &Gateway) -> Outcome<(Table, Value)> {
    let Value::Object(flags) = json!(options.shared) else { unreachable!("the options are a struct") };
    for (name, value) in flags.into_iter().filter(|(_, value)| !value.is_null() && *value != json!([])) {
        body[name] = value;
    }
    let contracts = job::contracts(&body, |tool_id| describe(tool_id, gateway))?;
    job::accept_current_prices(&mut body, &|tool_id| current_price(&contracts[tool_id]));
    let Some(file) = options.data.clone().or_else(|| job::data_file(&body, &options.file)) else {
        return Ok((Table::default(), body));
    };
    let output = options.destination.output.as_deref().and_then(|path| path.canonicalize().ok());
    if output.is_some() && output == file.canonicalize().ok() {
        return Err(bad_request("--output names the job's data, which would be lost. Give it another file."));
    }
    let table;
    (body["data"], table) = job::read_data(&file, &job::schema_of_data(&body, &contracts))?;
    Ok((table, body))
}

fn on_line(mut failure: Failure, line: usize) -> Failure {
    let error = &mut failure.body["error"];
    error["message"] = format!("Line {line}: {}", plain(&error["message"])).into();
    error["details"]["line"] = line.into();
    failure
}

fn with_its_line(failure: Failure, table: &Table) -> Failure {
    let index = failure.body["error"]["details"]["index"].as_u64();
    match index.and_then(|index| table.rows.get(index as usize)) {
        Some(row) => on_line(failure, row.line),
        None => failure,
    }
}

pub fn start(options: Options, gateway: &Gateway, screen: &Screen) -> Outcome {
    let text = text_file::read(&options.file)?;
    // A line of a tool's inputs may have `steps` of its own.
    let is_of_inputs = options.format.is_some() || (options.shared.tool_id.is_some() && options.data.is_none());
    let (table, body, format) = match if is_of_inputs { None } else { job::read(&options.file, &text)? } {
        Some(job) => {
            let (table, body) = prepare_job(job, &options, gateway)?;
            let format = (!table.headings.is_empty()).then_some(Format::Csv);
            (table, body, format)
        }
        None if options.data.is_some() => return Err(bad_request("--data is for a job, and the file has no `steps`.")),
        None => {
            let format = options.format.or(Format::of_name(&options.file)).unwrap_or(Format::of_text(&text));
            let (table, body) = prepare(&text, format, &options.shared, gateway)?;
            (table, body, Some(format))
        }
    };
    if body["max_total_usd"].is_null() {
        return Err(bad_request("Give --max-total-usd, the most that all the calls together may cost."));
    }
    options.destination.check()?;
    let (key, advise) = resumable("batch", options.idempotency_key)?;
    let request = ApiRequest {
        idempotency_key: Some(&key),
        wait_s: Some(if options.no_wait { 0 } else { 1 }),
        ..ApiRequest::new("POST", &["v1", "batches"], &body)
    };
    let accepted = gateway.ask(&request).inspect_err(&advise);
    let accepted =
        accepted.map_err(|failure| match body["steps"].is_null() || job::is_about_a_row(&failure, &body) {
            true => with_its_line(failure, &table),
            false => failure,
        })?;
    if options.no_wait {
        return screen.show(&accepted, |batch| show::line(&follow::summary(batch)));
    }
    let select = &options.shared.select;
    let batch = follow::until_ended(accepted.json, select, gateway)
        .and_then(|batch| follow::with_all_outputs(batch, select, gateway));
    let batch = batch.inspect_err(&advise)?;
    options.destination.deliver(&batch, (&table, format), select, gateway, screen)?;
    follow::verdict(&batch)
}

pub fn run(command: Command, gateway: &Gateway, screen: &Screen) -> Outcome {
    match command {
        Command::List(page) => {
            let columns = [
                ("batch", "/batch_id"),
                ("created", "/created_at"),
                ("status", "/status"),
                ("calls", "/size"),
                ("usd", "/spent_usd"),
            ];
            screen.list(&gateway.call("GET", &["v1", "batches"], page)?, "batches", &columns)
        }
        Command::Get { batch_id, wait, destination } => {
            let mut batch = gateway.call("GET", &["v1", "batches", &batch_id], ())?.json;
            if wait {
                batch = follow::until_ended(batch, &[], gateway)?;
            }
            let batch = follow::with_all_outputs(batch, &[], gateway)?;
            destination.deliver(&batch, (&Table::default(), None), &[], gateway, screen)?;
            if wait { follow::verdict(&batch) } else { Ok(()) }
        }
        Command::Stop { batch_id } => {
            let stopped = gateway.call("POST", &["v1", "batches", &batch_id, "stop"], ())?;
            screen.show(&stopped, |batch| show::line(&follow::summary(batch)))
        }
    }
}
