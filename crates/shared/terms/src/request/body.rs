//! Request bodies, in each format.

use serde_json::{Map, Value};
use toolbooth_wire::json;

use super::{
    email, multipart,
    parts::{ANY_FILE, Body, CallDetails},
    style,
};
use crate::{
    connector::{BodyFormat, Place, RequestSpec},
    fault::InputFault,
    files::File,
};

pub fn build(
    spec: &RequestSpec,
    input: Value,
    fixed: Map<String, Value>,
    details: &CallDetails<'_>,
) -> Result<Option<Body>, InputFault> {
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
    let mut body = match spec.body.format {
        BodyFormat::None => return Ok(None),
        BodyFormat::Json => Body::new("application/json", json::text(&value).into_bytes()),
        BodyFormat::Form => {
            let fields = style::encode_all(spec, members.iter(), |_| false)?;
            Body::new("application/x-www-form-urlencoded", fields.join("&").into_bytes())
        }
        BodyFormat::Multipart => return multipart::build(spec, members, details).map(Some),
        BodyFormat::Email => email::build(members)?,
        BodyFormat::Text => Body::new("text/plain; charset=utf-8", style::scalar(&value).into_bytes()),
        BodyFormat::Binary => {
            let file =
                File::read(&value, details.files).map_err(|cause| InputFault::at(from.unwrap_or_default(), &cause))?;
            let mut body = Body::new(file.content_type().unwrap_or(ANY_FILE), Vec::new());
            body.add_file(file.content);
            body
        }
    };
    if let Some(content_type) = &spec.body.content_type {
        body.content_type.clone_from(content_type);
    }
    Ok(Some(body))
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
