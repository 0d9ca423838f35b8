//! What is printed: tables for a person, JSON for a program, and never a control character from elsewhere.

use std::io::Write;

use comfy_table::{Table, presets::NOTHING};
use serde_json::Value;

use crate::{
    answer::Answer,
    failure::{Failure, Outcome},
};

/// A heading, and a JSON Pointer to its value.
pub type Column = (&'static str, &'static str);

const CELL_CHARS_MAX: usize = 70;

pub struct Screen {
    pub json: bool,
}

/// Control characters, and the marks that reorder text, become JSON escapes. In JSON that changes no value.
pub fn inert(text: &str) -> String {
    let is_active = |c: char| {
        (c.is_control() && !matches!(c, '\n' | '\t')) || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_active(c) {
            shown += &format!("\\u{:04x}", u32::from(c));
        } else {
            shown.push(c);
        }
    }
    shown
}

pub fn write(bytes: &[u8]) -> Outcome {
    Ok(std::io::stdout().write_all(bytes)?)
}

pub fn line(text: &str) -> Outcome {
    write(format!("{}\n", inert(text)).as_bytes())
}

pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.split_whitespace().collect::<Vec<_>>().join(" "),
        Value::Array(items) => items.iter().map(plain).collect::<Vec<_>>().join(", "),
        Value::Object(members) => {
            members.iter().map(|(name, value)| format!("{name} {}", plain(value))).collect::<Vec<_>>().join(", ")
        }
        Value::Number(number) => number.to_string(),
    }
}

fn grid(rows: impl Iterator<Item = Vec<String>>) -> Outcome {
    let mut table = Table::new();
    table.load_style(NOTHING).add_rows(rows.map(|row| row.iter().map(|cell| inert(cell)).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    line(&table.trim_fmt())
}

pub fn table(rows: &Value, columns: &[Column]) -> Outcome {
    let Some(rows) = rows.as_array().filter(|rows| !rows.is_empty()) else { return line("None.") };
    let cell = |row: &Value, (_, at): &Column| {
        let text = plain(row.pointer(at).unwrap_or_default());
        // An id must stay whole, to be copied.
        if text.chars().count() > CELL_CHARS_MAX && text.contains(' ') {
            text.chars().take(CELL_CHARS_MAX - 1).chain(['…']).collect()
        } else {
            text
        }
    };
    let headings = columns.iter().map(|(heading, _)| heading.to_uppercase()).collect();
    let body = rows.iter().map(|row| columns.iter().map(|column| cell(row, column)).collect());
    grid(std::iter::once(headings).chain(body))
}

/// Leaves out what is null or empty.
pub fn fields(value: &Value, columns: &[Column]) -> Outcome {
    let row = |(heading, at): &Column| {
        let text = plain(value.pointer(at).filter(|value| !value.is_null())?);
        if text.is_empty() { None } else { Some(vec![(*heading).to_owned(), text]) }
    };
    grid(columns.iter().filter_map(row))
}

pub fn hints(hints: &Value) {
    for hint in hints.as_array().into_iter().flatten() {
        let names = ["nearest_tool_ids", "accepted_fields", "alternatives"]
            .map(|name| &hint["params"][name])
            .into_iter()
            .find(|names| names[0].is_string());
        eprintln!(
            "hint: {}{}",
            inert(&plain(&hint["message"])),
            names.map(|names| format!(" ({})", inert(&plain(names)))).unwrap_or_default()
        );
    }
}

/// The gateway's hints name fields of its API, and this names the flag.
pub fn flag_for(error: &Value) {
    match error["code"].as_str() {
        Some("CONNECTION_AMBIGUOUS") => eprintln!("      Pick one with --connection NAME."),
        Some("APPROVAL_REQUIRED" | "CONNECTION_REQUIRED") => {
            eprintln!("      With --wait-for-person SECONDS, `invoke` waits for that.");
        }
        _ => {}
    }
}

pub fn warnings(warnings: &Value) {
    for warning in warnings.as_array().into_iter().flatten() {
        eprintln!("warning: {}", inert(&plain(warning)));
    }
}

impl Screen {
    pub fn show(&self, answer: &Answer, for_a_person: impl FnOnce(&Value) -> Outcome) -> Outcome {
        if self.json { line(&answer.text.replace('\r', " ")) } else { for_a_person(&answer.json) }
    }

    pub fn list(&self, answer: &Answer, name: &str, columns: &[Column]) -> Outcome {
        self.show(answer, |page| {
            table(&page[name], columns)?;
            if let Some(cursor) = page["next_cursor"].as_str().or(page["meta"]["nextCursor"].as_str()) {
                eprintln!("There is more: add --cursor {}", inert(cursor));
            }
            Ok(())
        })
    }

    pub fn record(&self, answer: &Answer, columns: &[Column]) -> Outcome {
        self.show(answer, |value| fields(value, columns))?;
        warnings(&answer.json["warnings"]);
        Ok(())
    }

    pub fn failure(&self, Failure { body, .. }: &Failure) {
        let error = &body["error"];
        if self.json && !body.is_null() {
            line(&body.to_string()).ok();
        } else if !body.is_null() {
            eprintln!("error: {} ({})", inert(&plain(&error["message"])), inert(&plain(&error["code"])));
            for fault in error["details"]["errors"].as_array().into_iter().flatten().skip(1) {
                eprintln!("       `input{}` {}.", inert(&plain(&fault["pointer"])), inert(&plain(&fault["message"])));
            }
            hints(&error["hints"]);
            flag_for(error);
        }
    }
}
