//! Turns JSON values into the text of paths, queries, headers and forms.

use std::collections::HashSet;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use toolbooth_wire::{
    exact::plain_spelling,
    json,
    limits::{FIELD_BYTES_MAX, FIELDS_MAX},
};

use crate::{
    connector::{RequestSpec, Style},
    fault::InputFault,
};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Numbers are written out, because a provider may read `1e2` as 1 after it was priced as 100.
pub fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) => plain_spelling(number.as_str()).unwrap_or_else(|| number.to_string()),
        other => json::text(other),
    }
}

/// A value as one piece of text. `escape` applies to the parts and not to the commas between them.
pub fn joined(value: &Value, style: Option<Style>, escape: fn(&str) -> String) -> String {
    let separator = match style {
        Some(Style::Json) => return escape(&json::text(value)),
        Some(Style::Space) => escape(" "),
        Some(Style::Pipe) => escape("|"),
        Some(Style::Tab) => escape("\t"),
        Some(Style::Dots) => ".".to_owned(),
        _ => ",".to_owned(),
    };
    let link = if matches!(style, Some(Style::Pairs | Style::Dots)) { "=" } else { &separator };
    let part = |value: &Value| escape(&scalar(value));
    let parts: Vec<String> = match value {
        Value::Array(items) => items.iter().map(part).collect(),
        Value::Object(members) => members.iter().map(|(key, v)| format!("{}{link}{}", escape(key), part(v))).collect(),
        other => vec![part(other)],
    };
    parts.join(&separator)
}

/// Turns inputs into names with their values, and holds them all together to the limits.
pub struct Fields {
    /// Only the values go through it.
    escape: fn(&str) -> String,
    pairs: Vec<(String, String)>,
    fields_left: usize,
    bytes_left: usize,
}

impl Fields {
    pub fn new(escape: fn(&str) -> String) -> Self {
        Self { escape, pairs: Vec::new(), fields_left: FIELDS_MAX, bytes_left: FIELD_BYTES_MAX }
    }

    pub fn of(
        &mut self,
        input: &str,
        name: &str,
        value: &Value,
        style: Option<Style>,
    ) -> Result<Vec<(String, String)>, InputFault> {
        if self.add(name, value, style).is_none() {
            let limits = format!("{FIELDS_MAX} fields and {FIELD_BYTES_MAX} bytes");
            return Err(InputFault::at(input, &format!("is too large to send as fields, past the limits of {limits}")));
        }
        Ok(std::mem::take(&mut self.pairs))
    }

    fn add(&mut self, name: &str, value: &Value, style: Option<Style>) -> Option<()> {
        // Names that lead to no field take time all the same.
        if value.is_null() || whole(value).is_some() {
            self.bytes_left = self.bytes_left.checked_sub(name.len())?;
        }
        let brackets = Some(Style::Brackets);
        match (value, style) {
            (Value::Null, _) => Some(()),
            (Value::Array(items), None | Some(Style::Repeat | Style::File)) => {
                items.iter().try_for_each(|item| self.push(name, item, whole(item)))
            }
            (Value::Array(items), Some(Style::Brackets)) => items.iter().enumerate().try_for_each(|(index, item)| {
                let index = if whole(item).is_some() { index.to_string() } else { String::new() };
                self.add(&format!("{name}[{index}]"), item, brackets)
            }),
            (Value::Object(members), None | Some(Style::Brackets)) => {
                members.iter().try_for_each(|(key, member)| self.add(&format!("{name}[{key}]"), member, brackets))
            }
            (Value::Object(members), Some(Style::Repeat)) => {
                members.iter().try_for_each(|(key, member)| self.push(key, member, whole(member)))
            }
            _ => self.push(name, value, style),
        }
    }

    fn push(&mut self, name: &str, value: &Value, style: Option<Style>) -> Option<()> {
        if value.is_null() {
            return Some(());
        }
        let text = joined(value, style, self.escape);
        self.fields_left = self.fields_left.checked_sub(1)?;
        self.bytes_left = self.bytes_left.checked_sub(name.len())?.checked_sub(text.len())?;
        self.pairs.push((name.to_owned(), text));
        Some(())
    }
}

/// A list or object inside another is sent as JSON.
fn whole(value: &Value) -> Option<Style> {
    match value {
        Value::Array(_) | Value::Object(_) => Some(Style::Json),
        _ => None,
    }
}

/// `name=value` for each input, percent-encoded. Names for which `is_fixed` holds are dropped.
pub fn encode_all<'a>(
    spec: &RequestSpec,
    inputs: impl Iterator<Item = (&'a String, &'a Value)>,
    is_fixed: impl Fn(&str) -> bool,
) -> Result<Vec<String>, InputFault> {
    let inputs: Vec<_> = inputs.collect();
    let mut other_names = HashSet::new();
    let mut fields = Fields::new(escape);
    let mut encoded = Vec::new();
    for (input, value) in &inputs {
        let style = spec.style_of(input);
        let is_spread = value.is_object() && style == Some(Style::Repeat);
        if is_spread {
            let others = inputs.iter().filter(|(other, _)| other != input);
            other_names = others.map(|(other, _)| spec.wire_name(other)).collect();
        }
        for (name, text) in fields.of(input, spec.wire_name(input), value, style)? {
            // An object's members must not stand in for another input, which may have been priced.
            if is_spread && other_names.contains(name.as_str()) {
                return Err(InputFault::at(input, "has a member with the name of another input"));
            }
            if !is_fixed(name.split('[').next().unwrap_or(&name)) && !is_fixed(&name) {
                encoded.push(format!("{}={text}", escape(&name)));
            }
        }
    }
    Ok(encoded)
}

/// `;name=value` for each item or member.
pub fn matrix(input: &str, name: &str, value: &Value) -> Result<String, InputFault> {
    let pairs = Fields::new(escape).of(input, name, value, Some(Style::Repeat))?;
    Ok(pairs.iter().flat_map(|(name, text)| [";".to_owned(), escape(name), "=".to_owned(), text.clone()]).collect())
}

/// Each segment is escaped by itself. Only the last may be empty, as in a folder's name.
pub fn segments(input: &str, value: &Value) -> Result<String, InputFault> {
    let text = match value {
        Value::Array(items) => items.iter().map(scalar).collect::<Vec<_>>().join("/"),
        other => scalar(other),
    };
    if text.starts_with('/') || text.contains("//") {
        return Err(InputFault::at(input, "goes in the path, so it cannot start with `/` or have `//` in it"));
    }
    Ok(escape(&text).replace("%2F", "/"))
}
