//! Input schemas from the wire types, cut down to what every host accepts and a model needs.

use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value, json};

/// A list's own description is enough.
fn without_description(mut schema: Value) -> Value {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.remove("description");
    }
    schema
}

/// One type for each value, with no null and no composition.
fn simplified(schema: &Value) -> Value {
    let branches = || ["anyOf", "oneOf"].into_iter().filter_map(|keyword| schema.get(keyword)?.as_array()).flatten();
    let has_value =
        |branch: &&Value| branch.get("type").is_some_and(|kind| kind != "null") || branch.get("oneOf").is_some();
    let mut simple = match branches().find(has_value).map(simplified) {
        Some(Value::Object(branch)) => branch,
        _ => Map::new(),
    };
    let constants: Vec<&Value> = branches().filter_map(|branch| branch.get("const")).collect();
    if !constants.is_empty() {
        simple.remove("description");
        simple.insert("enum".to_owned(), json!(constants));
    }
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let kept = match (keyword.as_str(), value) {
            ("type", Value::Array(kinds)) => kinds.first().cloned().unwrap_or_default(),
            ("enum", Value::Array(values)) => values.iter().filter(|value| !value.is_null()).cloned().collect(),
            ("items", items) => without_description(simplified(items)),
            ("type" | "description", value) => value.clone(),
            _ => continue,
        };
        simple.insert(keyword.clone(), kept);
    }
    // Frameworks close an object that does not say otherwise, and then nothing can be put in it.
    if simple.entry("type").or_insert("object".into()) == "object" {
        simple.insert("additionalProperties".to_owned(), true.into());
    }
    Value::Object(simple)
}

/// Keeps the descriptions of only these fields. The list of tools has a budget, and the others' names say enough.
pub fn describing(names: &[&str], mut schema: Value) -> Value {
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten();
    for (_, field) in fields.filter(|(name, _)| !names.contains(&name.as_str())) {
        *field = without_description(field.take());
    }
    schema
}

/// The same for a tool that also has another form, so that none of its fields is required.
pub fn open_schema<T: JsonSchema>(extra: Value) -> Value {
    let mut schema = schema::<T>(extra);
    if let Some(keywords) = schema.as_object_mut() {
        keywords.shift_remove("required");
    }
    schema
}

/// The fields of `T`, and `extra` ones. Of those, an id is required.
pub fn schema<T: JsonSchema>(extra: Value) -> Value {
    let generator = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<T>();
    let mut required = schema.get("required").and_then(Value::as_array).cloned().unwrap_or_default();
    required.extend(["run_id", "batch_id"].into_iter().filter(|id| extra.get(id).is_some()).map(Value::from));
    let own = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    let all = own.chain(extra.as_object().into_iter().flatten()).map(|(name, field)| (name.clone(), simplified(field)));
    let mut members = vec![("type", json!("object")), ("properties", all.collect())];
    if !required.is_empty() {
        members.push(("required", required.into()));
    }
    Value::from_iter(members)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_is_cut_down_to_one_type() {
        let cases = [
            (json!({"type": ["integer", "null"], "minimum": 0}), json!({"type": "integer"})),
            (json!({"anyOf": [{"type": "null"}, {"type": "string"}]}), json!({"type": "string"})),
            (json!({"type": "string", "enum": ["a", null]}), json!({"type": "string", "enum": ["a"]})),
            (
                json!({"oneOf": [{"type": "string", "const": "a", "description": "Only a."}, {"const": "b"}]}),
                json!({"type": "string", "enum": ["a", "b"]}),
            ),
            (
                json!({"description": "Anything."}),
                json!({"description": "Anything.", "type": "object", "additionalProperties": true}),
            ),
        ];
        for (schema, expected) in cases {
            assert_eq!(simplified(&schema), expected, "{schema}");
        }
    }
}
