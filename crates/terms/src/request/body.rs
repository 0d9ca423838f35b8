//! Request bodies, in each format.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Map, Value};
use toolbooth_wire::{json, text::digest};

use super::{
    InputFault,
    style::{self, Fields},
};
use crate::connector::{BodyFormat, Place, RequestSpec, Style};

/// The content type and the bytes.
pub fn build(
    spec: &RequestSpec,
    input: Value,
    fixed: Map<String, Value>,
) -> Result<Option<(String, Vec<u8>)>, InputFault> {
    let from = spec.body.from.as_deref();
    let mut value = part_for_body(spec, input);
    let has_content = value.as_object().map_or(!value.is_null(), |members| !members.is_empty() || from.is_some());
    if !has_content && fixed.is_empty() && (from.is_some() || !spec.method.has_body()) {
        return Ok(None);
    }
    if let (Value::Object(members), None, BodyFormat::Json) = (&mut value, from, spec.body.format) {
        use_wire_names(spec, members);
    }
    overlay(&mut value, fixed);
    let no_members = Map::new();
    let members = value.as_object().unwrap_or(&no_members);
    let (content_type, bytes) = match spec.body.format {
        BodyFormat::None => return Ok(None),
        BodyFormat::Json => ("application/json", json::text(&value).into_bytes()),
        BodyFormat::Form => {
            let fields = style::encode_all(spec, members.iter(), |_| false)?;
            ("application/x-www-form-urlencoded", fields.join("&").into_bytes())
        }
        BodyFormat::Multipart => return multipart(spec, members).map(Some),
        BodyFormat::Text => ("text/plain; charset=utf-8", style::scalar(&value).into_bytes()),
        BodyFormat::Binary => ("application/octet-stream", decode(from.unwrap_or_default(), &style::scalar(&value))?),
    };
    Ok(Some((spec.body.content_type.clone().unwrap_or_else(|| content_type.to_owned()), bytes)))
}

fn part_for_body(spec: &RequestSpec, mut input: Value) -> Value {
    if let Some(name) = &spec.body.from {
        return input.get_mut(name).map(Value::take).unwrap_or_default();
    }
    match &mut input {
        Value::Array(_) => {}
        Value::Object(members) => members.retain(|name, _| spec.place_of(name) == Place::Body),
        _ => input = Value::Object(Map::new()),
    }
    input
}

fn use_wire_names(spec: &RequestSpec, members: &mut Map<String, Value>) {
    if members.keys().any(|name| spec.wire_name(name) != name) {
        let renamed =
            std::mem::take(members).into_iter().map(|(name, value)| (spec.wire_name(&name).to_owned(), value));
        *members = renamed.collect();
    }
}

/// Fixed values win at every depth.
fn overlay(target: &mut Value, fixed: Map<String, Value>) {
    if !fixed.is_empty() && !target.is_object() {
        *target = Value::Object(Map::new());
    }
    let Value::Object(members) = target else { return };
    for (name, value) in fixed {
        match value {
            Value::Object(inner) if !inner.is_empty() => overlay(members.entry(name).or_insert(Value::Null), inner),
            other => drop(members.insert(name, other)),
        }
    }
}

fn decode(input: &str, text: &str) -> Result<Vec<u8>, InputFault> {
    BASE64_STANDARD.decode(text).map_err(|_| InputFault::at(input, "is a file, so it must be in base64"))
}

fn multipart(spec: &RequestSpec, members: &Map<String, Value>) -> Result<(String, Vec<u8>), InputFault> {
    // Content cannot contain its own digest, so it cannot forge a boundary.
    let boundary = digest(json::text(members), 48);
    let mut bytes = Vec::new();
    let mut fields = Fields::new(str::to_owned);
    for (input, value) in members {
        let style = match spec.style_of(input) {
            None if value.is_object() => Some(Style::Json),
            given => given,
        };
        for (name, text) in fields.of(input, spec.wire_name(input), value, style)? {
            let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C");
            let (extra, content) = match style {
                Some(Style::File) => {
                    (format!("; filename=\"{name}\"\r\nContent-Type: application/octet-stream"), decode(input, &text)?)
                }
                Some(Style::Json) => ("\r\nContent-Type: application/json".to_owned(), text.into_bytes()),
                _ => (String::new(), text.into_bytes()),
            };
            bytes.extend(
                format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"{extra}\r\n\r\n").bytes(),
            );
            bytes.extend(content);
            bytes.extend(b"\r\n");
        }
    }
    bytes.extend(format!("--{boundary}--\r\n").bytes());
    Ok((format!("multipart/form-data; boundary={boundary}"), bytes))
}
