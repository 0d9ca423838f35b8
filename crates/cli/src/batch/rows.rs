//! The file that a batch is read from.

use std::path::Path;

use clap::ValueEnum;
use serde_json::Value;

use crate::failure::{Outcome, bad_request};

pub const ROWS_MAX: usize = 500;
/// Of a job's data.
pub const JOB_ROWS_MAX: usize = 5_000;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Csv,
    Jsonl,
}

pub struct Row {
    pub line: usize,
    /// An input, or a whole call.
    pub value: Value,
    /// As a CSV file has them, one for each heading.
    pub cells: Vec<String>,
}

#[derive(Default)]
pub struct Table {
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
    /// The tool's, if the batch has one tool.
    pub input_names: Vec<String>,
}

pub fn letters(name: &str) -> String {
    name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect()
}

impl Format {
    pub fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" | "tsv" => Some(Self::Csv),
            "jsonl" | "ndjson" | "json" => Some(Self::Jsonl),
            _ => None,
        }
    }

    pub fn of_text(text: &str) -> Self {
        if text.trim_start().starts_with(['{', '[']) { Self::Jsonl } else { Self::Csv }
    }
}

impl Table {
    /// For a column of ours, which must not pass for an input when the output is run again.
    pub fn free_heading(&self, mut name: String) -> String {
        while self.headings.contains(&name) || self.input_names.iter().any(|input| letters(input) == letters(&name)) {
            name.insert_str(0, "toolbooth_");
        }
        name
    }

    pub fn push(&mut self, row: Row, rows_max: usize) -> Outcome {
        if self.rows.len() == rows_max {
            return Err(bad_request(format!(
                "Line {} is past the limit of {rows_max} rows. Split the file.",
                row.line
            )));
        }
        self.rows.push(row);
        Ok(())
    }
}

pub fn from_json_lines(text: &str, rows_max: usize) -> Outcome<Table> {
    let mut table = Table::default();
    for (line, written) in (1..).zip(text.lines()).filter(|(_, written)| !written.trim().is_empty()) {
        let value = serde_json::from_str(written.trim()).map_err(|error| {
            bad_request(format!("Line {line} is not one whole JSON value. Read on its own, it gives: {error}."))
        })?;
        table.push(Row { line, value, cells: Vec::new() }, rows_max)?;
    }
    Ok(table)
}
