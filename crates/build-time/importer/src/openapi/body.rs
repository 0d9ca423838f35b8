//! An operation's body: its fields sit beside the parameters where they can, and under `body` where they cannot.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use toolbooth_terms::connector::{BodyFormat, Method, Place, Style};

use super::{
    document::{Document, Operation, Version, is_true, place_and_name},
    inputs::{Input, Inputs, collection_style, kinds, query_style},
    parts::{file_fields, part_type},
    schema::describe,
    segments::Placeholder,
};
use crate::{items, members};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";
/// A schema with one of these says more about the body than its fields can.
const WHOLE_BODY_RULES: [&str; 11] = [
    "oneOf",
    "anyOf",
    "not",
    "if",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "dependentSchemas",
    "enum",
];

struct Field<'a> {
    name: String,
    /// More than one where branches of `allOf` each have the field.
    schemas: Vec<&'a Value>,
    is_required: bool,
}

pub struct Body<'a> {
    format: BodyFormat,
    content_type: Option<String>,
    /// What has `required` and `description`. Null for the form parameters of OpenAPI 2.
    parent: &'a Value,
    /// What has `schema`, `encoding` and examples.
    media: &'a Value,
    fields: Option<Vec<Field<'a>>>,
}

fn format_of(media_type: &str) -> BodyFormat {
    let essence = media_type.split(';').next().unwrap_or_default().trim().to_lowercase();
    match essence.as_str() {
        FORM => BodyFormat::Form,
        MULTIPART => BodyFormat::Multipart,
        "*/*" | "application/*" => BodyFormat::Json,
        other if other.ends_with("/json") || other.ends_with("+json") => BodyFormat::Json,
        other
            if other.starts_with("text/")
                || ["xml", "yaml", "ndjson", "jsonl", "graphql"].iter().any(|end| other.ends_with(end)) =>
        {
            BodyFormat::Text
        }
        _ => BodyFormat::Binary,
    }
}

/// The fields of a schema that is nothing but an object's fields.
fn fields<'a>(document: &'a Document, schema: &'a Value) -> Option<Vec<Field<'a>>> {
    let mut fields = Vec::<Field<'a>>::new();
    let mut positions = HashMap::new();
    let mut pending = vec![schema];
    let mut seen = HashSet::new();
    let mut is_closed = false;
    while let Some(schema) = pending.pop() {
        if !seen.insert(std::ptr::from_ref(schema)) {
            continue;
        }
        if let Some(reference) = schema["$ref"].as_str() {
            pending.push(document.target(reference).ok()?.1);
            if document.version != Version::V31 {
                continue;
            }
        }
        let is_object =
            schema.get("type").is_none_or(|name| name == "object" || items(name).contains(&"object".into()));
        if !is_object
            || members(&schema["additionalProperties"]).next().is_some()
            || WHOLE_BODY_RULES.iter().any(|keyword| schema.get(keyword).is_some())
        {
            return None;
        }
        is_closed |= schema["additionalProperties"] == false;
        pending.extend(items(&schema["allOf"]).iter().rev());
        let declared = members(document.resolve(&schema["properties"]).ok()?)
            .map(|(name, property)| (name.as_str(), Some(property)));
        for (name, property) in
            declared.chain(items(&schema["required"]).iter().filter_map(|name| Some((name.as_str()?, None))))
        {
            let position = *positions.entry(name).or_insert(fields.len());
            if position == fields.len() {
                fields.push(Field { name: name.to_owned(), schemas: Vec::new(), is_required: false });
            }
            fields[position].schemas.extend(property);
            fields[position].is_required |= property.is_none();
        }
    }
    (is_closed || !fields.is_empty()).then_some(fields)
}

impl<'a> Body<'a> {
    pub fn of(
        document: &'a Document,
        operation: &Operation<'a>,
        parameters: &[&'a Value],
    ) -> Result<Option<Self>, String> {
        let placed = |place: &'static str| {
            parameters.iter().copied().filter(move |parameter| place_and_name(parameter).0 == place)
        };
        let consumes = items(operation.node.get("consumes").unwrap_or(&document.root["consumes"]))
            .iter()
            .filter_map(Value::as_str);
        if placed("formdata").next().is_some() {
            let formats: Vec<BodyFormat> = consumes.map(format_of).collect();
            let is_multipart = placed("formdata").any(|field| field["type"] == "file")
                || (formats.contains(&BodyFormat::Multipart) && !formats.contains(&BodyFormat::Form));
            let field = |parameter: &'a Value| Field {
                name: place_and_name(parameter).1,
                schemas: vec![parameter],
                is_required: is_true(&parameter["required"]),
            };
            let format = if is_multipart { BodyFormat::Multipart } else { BodyFormat::Form };
            return Ok(Some(Self {
                format,
                content_type: None,
                parent: &Value::Null,
                media: &Value::Null,
                fields: Some(placed("formdata").map(field).collect()),
            }));
        }
        let (parent, offered): (&Value, Vec<(&str, &Value)>) = match placed("body").next() {
            Some(parameter) => {
                let listed: Vec<_> = consumes.map(|media_type| (media_type, parameter)).collect();
                (parameter, if listed.is_empty() { vec![("application/json", parameter)] } else { listed })
            }
            None => {
                let parent = document.resolve(&operation.node["requestBody"])?;
                let content = members(document.at(parent, &["content"])?);
                (parent, content.map(|(media_type, media)| (media_type.as_str(), media)).collect())
            }
        };
        let is_new = !operation.keeps_first_form;
        let effort = |(media_type, media): &(&str, &Value)| {
            let format = format_of(media_type);
            let takes_files =
                is_new && format == BodyFormat::Multipart && !file_fields(document, &media["schema"]).is_empty();
            (!takes_files, format as u8, *media_type != "application/json")
        };
        let Some((media_type, media)) = offered.iter().copied().min_by_key(effort) else { return Ok(None) };
        let file_types = offered.iter().filter(|(offered, _)| format_of(offered) == BodyFormat::Binary).count();
        let media = document.resolve(media)?;
        let schema = document.resolve(&media["schema"])?;
        let mut format = format_of(media_type);
        if format == BodyFormat::Json && (schema["format"] == "binary" || schema["type"] == "file") {
            format = BodyFormat::Binary;
        }
        let has_fields = matches!(format, BodyFormat::Json | BodyFormat::Form | BodyFormat::Multipart);
        if !has_fields && (media_type.starts_with("multipart/") || members(&schema["properties"]).next().is_some()) {
            return Err(format!("Its body is an object written as {media_type}."));
        }
        // Where several types of file are taken, each goes under its own.
        let is_usual = media_type.contains('*')
            || (is_new && format == BodyFormat::Binary && file_types > 1)
            || matches!(format, BodyFormat::Form | BodyFormat::Multipart)
            || (format == BodyFormat::Json && media_type == "application/json");
        let fields = if has_fields { fields(document, &media["schema"]) } else { None };
        Ok(Some(Self { format, content_type: (!is_usual).then(|| media_type.to_owned()), parent, media, fields }))
    }

    pub fn is_required(&self) -> bool {
        is_true(&self.parent["required"])
            || (self.parent.is_null() && self.fields.iter().flatten().any(|field| field.is_required))
    }

    /// Sets the request's body. It comes before the parameters are added, because where they go by default depends on it.
    pub fn declare(&mut self, inputs: &mut Inputs<'a, '_>, parameters: &[&'a Value]) {
        let others = parameters
            .iter()
            .map(|parameter| place_and_name(parameter))
            .filter(|(place, _)| place != "body" && place != "formdata");
        let mut names: HashSet<String> = others.map(|(_, name)| name).collect();
        names.extend(Placeholder::all_in(&inputs.request.path).map(|placeholder| placeholder.name.to_owned()));
        let clashes = |field: &Field<'a>| {
            names.contains(&field.name) && !field.schemas.iter().any(|schema| inputs.schemas.leaves_out(schema))
        };
        // A form's field can take another name instead, and keeps its own encoding that way.
        if self.format == BodyFormat::Json && self.fields.iter().flatten().any(clashes) {
            self.fields = None;
        }
        let from = match self.fields {
            Some(_) => None,
            None => ["body", "request_body", "whole_request_body"].into_iter().find(|name| !names.contains(*name)),
        };
        let spec = &mut inputs.request.body;
        spec.format = self.format;
        spec.content_type = self.content_type.clone();
        spec.from = from.map(String::from);
        if self.format == BodyFormat::Multipart && from.is_some() && !inputs.keeps_first_form {
            spec.files = file_fields(inputs.schemas.document, &self.media["schema"]);
        }
    }

    pub fn add_to(&self, inputs: &mut Inputs<'a, '_>) -> Result<(), String> {
        let example = inputs.example(&[self.media, &self.media["schema"]]);
        let Some(fields) = &self.fields else { return self.add_whole(inputs, example) };
        let names_part_types = self.format == BodyFormat::Multipart && !inputs.keeps_first_form;
        for field in fields {
            let first = field.schemas.first().copied().unwrap_or(&Value::Null);
            let is_credential = inputs.take_credential(
                if self.parent.is_null() { "formdata" } else { "body" },
                &field.name,
                &first["description"],
                field.is_required,
            )?;
            if is_credential || field.schemas.iter().any(|schema| inputs.schemas.leaves_out(schema)) {
                continue;
            }
            let kinds = kinds(&inputs.schemas, first);
            let encoding = &self.media["encoding"][&field.name];
            let says_how = ["style", "explode"].iter().any(|key| encoding.get(key).is_some());
            let style = match self.format {
                BodyFormat::Json => None,
                BodyFormat::Multipart if kinds.contains("file") || kinds.contains("files") => Some(Style::File),
                _ if self.parent.is_null() => collection_style(first),
                _ if says_how => query_style(encoding, &kinds)?,
                _ if encoding["contentType"].as_str().is_some_and(|name| format_of(name) == BodyFormat::Json)
                    && !kinds.contains("string") =>
                {
                    Some(Style::Json)
                }
                BodyFormat::Form if kinds.contains("object") && !kinds.contains("string") => Some(Style::Json),
                _ => None,
            };
            let mut schema = match field.schemas[..] {
                _ if style == Some(Style::File) => file_schema(kinds.contains("file"), kinds.contains("files")),
                [] | [_] => inputs.schemas.convert_shallow(first)?,
                _ => {
                    let branches = field.schemas.iter().map(|schema| inputs.schemas.convert(schema));
                    json!({"allOf": branches.collect::<Result<Vec<_>, _>>()?})
                }
            };
            describe(&mut schema, &first["description"]);
            let example =
                example.as_ref().and_then(|whole| whole.get(&field.name).cloned()).or_else(|| inputs.example(&[first]));
            inputs.add(Input {
                name: field.name.clone(),
                place: Place::Body,
                style,
                content_type: if names_part_types { part_type(encoding, first) } else { None },
                is_required: field.is_required,
                schema,
                example,
            });
        }
        Ok(())
    }

    fn add_whole(&self, inputs: &mut Inputs<'a, '_>, example: Option<Value>) -> Result<(), String> {
        let written = &self.media["schema"];
        let mut schema = match self.format {
            BodyFormat::Binary => file_schema(true, false),
            BodyFormat::Text => json!({"type": "string"}),
            BodyFormat::Json => inputs.schemas.convert_shallow(written)?,
            _ if kinds(&inputs.schemas, written).iter().any(|kind| *kind != "object") => {
                return Err("Its form is not an object of fields.".to_owned());
            }
            _ => json!({"type": "object", "allOf": [inputs.schemas.convert(written)?]}),
        };
        describe(&mut schema, &self.parent["description"]);
        let name = inputs
            .request
            .body
            .from
            .clone()
            .filter(|name| !inputs.has(name))
            .ok_or("Its parameters leave no name for its body.")?;
        let is_required =
            self.is_required() || (inputs.request.method != Method::Delete && self.format != BodyFormat::Json);
        inputs.add(Input { name, place: Place::Body, style: None, content_type: None, is_required, schema, example });
        Ok(())
    }
}

fn file_schema(one: bool, many: bool) -> Value {
    let file = json!({"type": "string", "contentEncoding": "base64"});
    match (one, many) {
        (_, false) => file,
        (false, true) => json!({"type": "array", "items": file}),
        (true, true) => json!({"anyOf": [file, {"type": "array", "items": file}]}),
    }
}
