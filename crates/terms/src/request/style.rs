//! Turns JSON values into the text of paths, queries, headers and forms.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use toolbooth_wire::{exact::plain_spelling, json, limits::BODY_BYTES_MAX};

use super::InputFault;
use crate::connector::{RequestSpec, Style};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// A name repeats for each item of a list, so a small input can make a lot of text.
const FIELD_BYTES_MAX: usize = 4 * BODY_BYTES_MAX;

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

/// Names with their values, where only the values have been through `escape`.
pub struct Fields {
    pub pairs: Vec<(String, String)>,
    escape: fn(&str) -> String,
    bytes: usize,
}

impl Fields {
    pub fn of(
        input: &str,
        name: &str,
        value: &Value,
        style: Option<Style>,
        escape: fn(&str) -> String,
    ) -> Result<Self, InputFault> {
        let mut fields = Self { pairs: Vec::new(), escape, bytes: 0 };
        fields.add(name, value, style).ok_or_else(|| InputFault::at(input, "is too large to send as fields"))?;
        Ok(fields)
    }

    fn add(&mut self, name: &str, value: &Value, style: Option<Style>) -> Option<()> {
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
        if !value.is_null() {
            let text = joined(value, style, self.escape);
            self.bytes = self.bytes.saturating_add(name.len()).saturating_add(text.len());
            self.pairs.push((name.to_owned(), text));
        }
        if self.bytes <= FIELD_BYTES_MAX { Some(()) } else { None }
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
    let mut encoded = Vec::new();
    for (input, value) in &inputs {
        let style = spec.style_of(input);
        for (name, text) in Fields::of(input, spec.wire_name(input), value, style, escape)?.pairs {
            // An object's members must not stand in for another input, which may have been priced.
            let spread = value.is_object() && style == Some(Style::Repeat);
            if spread && inputs.iter().any(|(other, _)| other != input && spec.wire_name(other) == name) {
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
    let pairs = Fields::of(input, name, value, Some(Style::Repeat), escape)?.pairs;
    Ok(pairs.iter().flat_map(|(name, text)| [";".to_owned(), escape(name), "=".to_owned(), text.clone()]).collect())
}
