//! Turns OpenAPI's schemas into JSON Schema 2020-12. References are not inlined: a tool carries the definitions that
//! it reaches, once each, under `$defs`.

use std::collections::HashSet;

use serde_json::{Map, Value, json};
use toolbooth_wire::text::digest;

use super::document::{Document, Version, is_true};
use crate::{TYPES, members, wording};

const DESCRIPTION_CHARS_MAX: usize = 600;
/// What a subschema is reckoned to take, apart from its text.
const NODE_BYTES: usize = 32;
const BOUNDS: [&str; 13] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "minContains",
    "maxContains",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Input,
    /// An update leaves alone what the caller does not mention, so no default applies.
    Update,
    Output,
}

pub struct Converter<'a> {
    pub document: &'a Document,
    pub purpose: Purpose,
    bytes_max: usize,
    pub bytes: usize,
    named: HashSet<String>,
    pending: Vec<(String, &'a Value)>,
    /// The definition being converted, for `$recursiveRef`.
    inside: Option<String>,
}

/// A component keeps its name. Anything else is named for the end of its pointer.
fn definition_name(pointer: &str) -> String {
    let last = pointer.rsplit('/').next().unwrap_or_default();
    let plain: String =
        last.chars().filter(|letter| letter.is_ascii_alphanumeric() || "_-.".contains(*letter)).take(80).collect();
    let is_component =
        ["/components/schemas/", "/definitions/"].iter().any(|start| pointer.strip_prefix(start) == Some(&plain));
    if is_component && !plain.is_empty() { plain } else { format!("{plain}_{}", digest(pointer, 8)) }
}

impl<'a> Converter<'a> {
    pub fn new(document: &'a Document, purpose: Purpose, bytes_max: usize) -> Self {
        Self { document, purpose, bytes_max, bytes: 0, named: HashSet::new(), pending: Vec::new(), inside: None }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes += NODE_BYTES + bytes;
        if self.bytes > self.bytes_max {
            Err(format!("Its schema is over the limit of {} bytes.", self.bytes_max))
        } else {
            Ok(())
        }
    }

    pub fn copy(&mut self, value: &Value) -> Result<Value, String> {
        self.spend(value.to_string().len()).map(|()| value.clone())
    }

    /// Whether a property belongs only to the other direction.
    pub fn leaves_out(&self, property: &Value) -> bool {
        let flag = if self.purpose == Purpose::Output { "writeOnly" } else { "readOnly" };
        is_true(&property[flag]) || self.document.resolve(property).is_ok_and(|target| is_true(&target[flag]))
    }

    fn refer(&mut self, reference: &str) -> Result<Value, String> {
        let (pointer, target) = self.document.target(reference)?;
        let name = definition_name(&pointer);
        if self.named.insert(name.clone()) {
            self.pending.push((name.clone(), target));
        }
        Ok(format!("#/$defs/{name}").into())
    }

    /// For a tool's own inputs. A reference to a simple value is replaced by it, which reads better.
    pub fn convert_shallow(&mut self, schema: &'a Value) -> Result<Value, String> {
        let target = self.document.resolve(schema)?;
        let has_own_rules = members(schema).any(|(keyword, _)| !["$ref", "description"].contains(&keyword.as_str()));
        let is_simple = TYPES[..4].iter().any(|name| target["type"] == *name);
        let mut converted = self.convert(if is_simple && !has_own_rules { target } else { schema })?;
        describe(&mut converted, &schema["description"]);
        Ok(converted)
    }

    pub fn convert(&mut self, schema: &'a Value) -> Result<Value, String> {
        self.spend(0)?;
        let Some(keywords) = schema.as_object() else {
            return Ok(if schema.is_boolean() { schema.clone() } else { json!({}) });
        };
        let ref_stands_alone = self.document.version != Version::V31 && schema["$ref"].is_string();
        let mut out = Map::new();
        for (keyword, value) in keywords
            .iter()
            .filter(|(keyword, _)| !ref_stands_alone || ["$ref", "description"].contains(&keyword.as_str()))
        {
            out.extend(self.keyword(schema, keyword, value)?);
        }
        let is_nullable = is_true(&schema["nullable"]) || is_true(&schema["x-nullable"]);
        Ok(if is_nullable { or_null(out) } else { out.into() })
    }

    /// `None` for what only annotates, or is malformed and so says nothing.
    fn keyword(
        &mut self,
        schema: &'a Value,
        keyword: &str,
        value: &'a Value,
    ) -> Result<Option<(String, Value)>, String> {
        let renamed = |name: &str, value: Value| Ok(Some((name.to_owned(), value)));
        let takes_no_schema = ["properties", "enum", "required"].contains(&keyword);
        let value = if takes_no_schema { self.document.resolve(value)? } else { value };
        let converted = match (keyword, value) {
            ("$ref", Value::String(reference)) => self.refer(reference)?,
            ("$recursiveRef", _) => {
                return Ok(self.inside.as_ref().map(|name| ("$ref".to_owned(), format!("#/$defs/{name}").into())));
            }
            ("$dynamicRef", _) => return Err("Its schema has a `$dynamicRef`.".to_owned()),
            ("type", _) => return Ok(types(value).map(|types| (keyword.to_owned(), types))),
            ("description", _) => {
                let Some(text) = wording(value, DESCRIPTION_CHARS_MAX) else { return Ok(None) };
                self.copy(&text.into())?
            }
            ("properties" | "patternProperties" | "dependentSchemas", Value::Object(named)) => {
                let mut out = Map::new();
                for (name, property) in named {
                    self.spend(name.len())?;
                    if !self.leaves_out(property) {
                        out.insert(name.clone(), self.convert(property)?);
                    }
                }
                out.into()
            }
            ("required", Value::Array(names)) => {
                let mut seen = HashSet::new();
                let wanted = names
                    .iter()
                    .filter_map(Value::as_str)
                    .filter(|name| seen.insert(*name) && !self.leaves_out(&schema["properties"][name]));
                let wanted = wanted.collect();
                self.copy(&wanted)?
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems" | "items", Value::Array(all)) if !all.is_empty() => {
                let all = all.iter().map(|branch| self.convert(branch)).collect::<Result<_, _>>()?;
                // No version allows a list under `items`. Those who write one mean a choice.
                if keyword == "items" { json!({"anyOf": Value::Array(all)}) } else { Value::Array(all) }
            }
            (
                "items"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "unevaluatedItems"
                | "propertyNames"
                | "contains"
                | "not"
                | "if"
                | "then"
                | "else",
                Value::Object(_) | Value::Bool(_),
            ) => self.convert(value)?,
            ("exclusiveMinimum" | "exclusiveMaximum", Value::Bool(_)) => return Ok(None),
            (_, Value::Number(_) | Value::String(_)) if BOUNDS.contains(&keyword) => {
                let quoted = value.as_str().map(|text| toolbooth_wire::json::parse(text).ok().filter(Value::is_number));
                let bound = quoted
                    .unwrap_or(Some(value.clone()))
                    .ok_or_else(|| format!("Its schema has a `{keyword}` that is not a number."))?;
                let exclusive = keyword.replace("minimum", "exclusiveMinimum").replace("maximum", "exclusiveMaximum");
                return renamed(if schema[&exclusive] == true { &exclusive } else { keyword }, bound);
            }
            ("default", _) if self.purpose != Purpose::Input || value.is_null() => return Ok(None),
            // A pattern in another dialect is left for the provider to enforce.
            ("pattern", Value::String(_)) if jsonschema::validator_for(&json!({"pattern": value})).is_err() => {
                return Ok(None);
            }
            ("pattern" | "format" | "contentEncoding" | "contentMediaType", Value::String(_))
            | ("uniqueItems" | "deprecated", Value::Bool(true))
            | ("dependentRequired", Value::Object(_))
            | ("const" | "default", _) => self.copy(value)?,
            ("enum", Value::Array(values)) => {
                // YAML reads an unquoted `1` or `true` as something other than the text that was meant.
                let as_declared = |value: &Value| {
                    if schema["type"] == "string" && (value.is_number() || value.is_boolean()) {
                        value.to_string().into()
                    } else {
                        value.clone()
                    }
                };
                self.copy(&values.iter().map(as_declared).collect())?
            }
            _ => return Ok(None),
        };
        renamed(keyword, converted)
    }

    /// Adds the definitions that the schemas converted so far reach.
    pub fn finish(&mut self, mut root: Value) -> Result<Value, String> {
        let mut definitions = Map::new();
        while let Some((name, schema)) = self.pending.pop() {
            self.inside = Some(name.clone());
            definitions.insert(name, self.convert(schema)?);
        }
        if !definitions.is_empty() {
            definitions.sort_keys();
            root["$defs"] = definitions.into();
        }
        Ok(root)
    }
}

pub fn describe(schema: &mut Value, description: &Value) {
    if let (Some(keywords), Some(text)) = (schema.as_object_mut(), wording(description, DESCRIPTION_CHARS_MAX)) {
        keywords.insert("description".to_owned(), text.into());
    }
}

fn types(written: &Value) -> Option<Value> {
    let listed = toolbooth_wire::json::listed(written);
    let name =
        |name: &Value| name.as_str().map_or("null".to_owned(), |name| name.to_lowercase().replace("file", "string"));
    let names: Vec<String> = listed.iter().map(name).collect();
    let known: Vec<&str> = TYPES.into_iter().filter(|known| names.iter().any(|name| name == known)).collect();
    match known[..] {
        _ if written.is_null() || names.iter().any(|name| !known.contains(&name.as_str())) => None,
        [] => None,
        [only] => Some(only.into()),
        _ => Some(known.into()),
    }
}

fn or_null(mut keywords: Map<String, Value>) -> Value {
    if ["$ref", "allOf", "anyOf", "oneOf", "const"].iter().any(|keyword| keywords.contains_key(*keyword)) {
        let outer: Map<String, Value> =
            ["description", "default"].iter().filter_map(|keyword| keywords.shift_remove_entry(*keyword)).collect();
        return Value::Object(
            [("anyOf".to_owned(), json!([keywords, {"type": "null"}]))].into_iter().chain(outer).collect(),
        );
    }
    for (keyword, null) in [("type", json!("null")), ("enum", Value::Null)] {
        if let Some(value) = keywords.get_mut(keyword) {
            let mut listed = value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
            listed.retain(|other| *other != null);
            *value = listed.into_iter().chain([null]).collect();
        }
    }
    keywords.into()
}
