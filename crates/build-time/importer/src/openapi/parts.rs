//! What a document says of the parts of a multipart body.

use std::collections::HashSet;

use serde_json::Value;
use toolbooth_terms::request::is_header_text;

use super::{document::Document, inputs::is_bytes};
use crate::{items, members};

/// The schema, and every schema among its choices and branches.
fn branches<'a>(document: &'a Document, schema: &'a Value) -> Vec<&'a Value> {
    const BRANCHES_MAX: usize = 200;
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![schema];
    while found.len() < BRANCHES_MAX
        && let Some(next) = pending.pop()
    {
        if let Ok(schema) = document.resolve(next)
            && seen.insert(std::ptr::from_ref(schema))
        {
            pending.extend(["allOf", "anyOf", "oneOf"].iter().flat_map(|keyword| items(&schema[keyword])).rev());
            found.push(schema);
        }
    }
    found
}

/// The names of the fields that are a file or a list of files, in any of the schema's choices.
pub fn file_fields<'a>(document: &'a Document, schema: &'a Value) -> Vec<String> {
    let holds_bytes = |schema: &Value| is_bytes(schema) || document.resolve(&schema["items"]).is_ok_and(is_bytes);
    let fields = branches(document, schema).into_iter().flat_map(|branch| members(&branch["properties"]));
    let files = fields.filter(|(_, field)| branches(document, field).into_iter().any(holds_bytes));
    let mut names: Vec<String> = files.map(|(name, _)| name.clone()).collect();
    names.sort();
    names.dedup();
    names
}

/// The first that the document names in full, unless a part would have it anyway.
pub fn part_type(encoding: &Value, schema: &Value) -> Option<String> {
    let listed = encoding["contentType"].as_str().or(schema["contentMediaType"].as_str())?;
    let first = listed.split(',').map(str::trim).find(|name| name.contains('/') && !name.contains('*'))?;
    (is_header_text(first) && first != "application/octet-stream").then(|| first.to_owned())
}
