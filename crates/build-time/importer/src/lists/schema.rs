//! The part of a seller's schema that can be trusted to build. What is left out, the seller still enforces.

use serde_json::{Map, Value, json};

use super::plain_text;
use crate::{TYPES, items, members};

const DEPTH_MAX: usize = 6;
const PROPERTIES_MAX: usize = 200;
const DESCRIPTION_CHARS_MAX: usize = 300;

pub fn cleaned(schema: &Value) -> Value {
    cleaned_to(schema, DEPTH_MAX)
}

/// Of a schema whose fields may each say `required: true`.
pub fn required_names(schema: &Value) -> Vec<String> {
    let is_required = |(name, field): &(&String, &Value)| {
        field["required"] == true || items(&schema["required"]).iter().any(|listed| listed == *name)
    };
    members(&schema["properties"]).take(PROPERTIES_MAX).filter(is_required).map(|(name, _)| name.clone()).collect()
}

fn types(schema: &Value) -> Vec<String> {
    let written = toolbooth_wire::json::listed(&schema["type"]);
    let is_written = |known: &&str| {
        let is_nullable = *known == "null" && schema["nullable"] == true && schema["type"].is_string();
        is_nullable || written.iter().filter_map(Value::as_str).any(|name| name.eq_ignore_ascii_case(known))
    };
    TYPES.into_iter().filter(is_written).map(String::from).collect()
}

fn cleaned_to(schema: &Value, depth: usize) -> Value {
    // Some sellers give a field's type, or its description, in place of a schema.
    if let Some(text) = schema.as_str() {
        let keyword = if TYPES.contains(&text) { "type" } else { "description" };
        return cleaned_to(&json!({keyword: text}), depth);
    }
    let mut kept = Map::new();
    match types(schema).as_slice() {
        [] => {}
        [only] => drop(kept.insert("type".to_owned(), json!(only))),
        several => drop(kept.insert("type".to_owned(), json!(several))),
    }
    let mut keep = |keyword: &str, value: Option<Value>| kept.extend(value.map(|value| (keyword.to_owned(), value)));
    let wording = plain_text(&schema["description"], DESCRIPTION_CHARS_MAX);
    keep("description", wording.or_else(|| plain_text(&schema["title"], DESCRIPTION_CHARS_MAX)).map(Value::from));
    keep("enum", schema.get("enum").filter(|values| !items(values).is_empty()).cloned());
    keep("const", schema.get("const").cloned());
    keep("default", schema.get("default").filter(|value| !value.is_null()).cloned());
    for bound in ["minimum", "maximum"] {
        keep(bound, schema.get(bound).filter(|value| value.is_number()).cloned());
    }
    for bound in ["minLength", "maxLength", "minItems", "maxItems"] {
        keep(bound, schema.get(bound).filter(|value| value.is_u64()).cloned());
    }
    let Some(depth) = depth.checked_sub(1) else { return kept.into() };
    keep("items", schema.get("items").filter(|item| item.is_object()).map(|item| cleaned_to(item, depth)));
    let choices = items(schema.get("anyOf").unwrap_or(&schema["oneOf"]));
    keep("anyOf", (!choices.is_empty()).then(|| choices.iter().map(|choice| cleaned_to(choice, depth)).collect()));
    let fields = members(&schema["properties"]).take(PROPERTIES_MAX);
    let fields: Map<String, Value> = fields.map(|(name, field)| (name.clone(), cleaned_to(field, depth))).collect();
    keep("properties", (!fields.is_empty()).then(|| fields.into()));
    let required = required_names(schema);
    keep("required", (!required.is_empty()).then(|| required.into()));
    kept.into()
}
