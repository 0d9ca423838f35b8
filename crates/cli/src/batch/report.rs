//! Writes one row for each input of a batch.

use serde_json::Value;

use super::{
    guard::guarded,
    rows::{Format, Table},
};
use crate::failure::{Exit, Failure, Outcome};

const OWN_COLUMNS: [&str; 4] = ["status", "charge_usd", "run_id", "error"];

/// `table` has no rows for a batch that was read back by its id.
pub fn write(format: Format, table: &Table, calls: &[Value], select: &[String]) -> Outcome<String> {
    match format {
        Format::Jsonl => Ok(json_lines(table, calls)),
        Format::Csv => csv(table, calls, select).map_err(|error| Failure::new(Exit::Unexpected, error)),
    }
}

fn json_lines(table: &Table, calls: &[Value]) -> String {
    let mut text = String::new();
    for (index, call) in calls.iter().enumerate() {
        let mut line = call.clone();
        if let Some(row) = table.rows.get(index) {
            line["input"] = row.value.clone();
        }
        text += &format!("{line}\n");
    }
    text
}

fn csv(table: &Table, calls: &[Value], select: &[String]) -> Result<String, Box<dyn std::error::Error>> {
    // A pointer with no `*` is one value, which gets a column of its own.
    let is_flat = !select.is_empty() && select.iter().all(|pointer| is_one_member(pointer));
    let pointers = if is_flat { select } else { &[String::new()] };
    let own =
        OWN_COLUMNS.map(String::from).into_iter().chain(pointers.iter().map(|pointer| format!("output{pointer}")));
    let has_json_rows = table.headings.is_empty() && !table.rows.is_empty();
    let mut headings =
        if has_json_rows { vec![table.free_heading("input".to_owned())] } else { table.headings.clone() };
    headings.extend(own.map(|name| table.free_heading(name)));

    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(headings.iter().map(|heading| guarded(heading)))?;
    for (index, call) in calls.iter().enumerate() {
        let mut cells: Vec<String> = match table.rows.get(index) {
            Some(row) if has_json_rows => vec![cell(&row.value)],
            Some(row) => row.cells.iter().map(|text| guarded(text)).collect(),
            None => Vec::new(),
        };
        cells.extend([cell(&call["status"]), cell(&call["charge_usd"]), cell(&call["run_id"]), problem(call)]);
        cells.extend(pointers.iter().map(|pointer| cell(call["output"].pointer(pointer).unwrap_or_default())));
        writer.write_record(cells)?;
    }
    Ok(String::from_utf8(writer.into_inner()?)?)
}

/// `select` closes the gaps in a list, so a pointer with an index would not find its value again.
fn is_one_member(pointer: &str) -> bool {
    pointer.split('/').all(|step| step != "*" && step.parse::<usize>().is_err())
}

fn problem(call: &Value) -> String {
    if call["output_left_out"] == true {
        return format!("Fetch the output with: toolbooth runs result {}", cell(&call["run_id"]));
    }
    let error = &call["error"];
    let words = [&error["message"], &error["hints"][0]["params"]["url"]].into_iter().filter_map(Value::as_str);
    guarded(&words.collect::<Vec<&str>>().join(" "))
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => guarded(text),
        other => guarded(&other.to_string()),
    }
}
