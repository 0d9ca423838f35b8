//! Rules for the text that goes into a request or names a price.

use serde_json::Value;
use toolbooth_wire::{exact::plain_spelling, json};

/// The names in `{braces}`.
pub fn placeholders(path: &str) -> impl Iterator<Item = &str> {
    path.split('{').skip(1).filter_map(|rest| rest.split_once('}')).map(|(name, _)| name)
}

pub fn is_header_text(text: &str) -> bool {
    text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
}

/// The key under which `cases` lists an input value.
pub fn case_name(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => plain_spelling(number.as_str()).unwrap_or_default(),
        other => json::text(other),
    }
}
