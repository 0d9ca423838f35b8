//! Writes catalog sources from an API's own description. It does no I/O: it is given the description and the
//! provider's folder as it is, and answers with the files to write.

mod connection;
pub mod discovery;
mod emit;
mod folder;
pub mod lists;
pub mod mcp;
mod merge;
mod names;
pub mod openapi;
mod vet;

use serde_json::Value;
use toolbooth_compiler::yaml;
use toolbooth_wire::limits::DOCUMENT_BYTES_MAX;

pub use self::{
    connection::{Connect, OFFLINE_SCOPE},
    emit::file as yaml_text,
    folder::{Folder, Imported},
    merge::rewrite,
};

/// What a description comes to, before it meets the folder.
pub struct Draft {
    provider: Value,
    tools: Vec<DraftTool>,
    /// Each operation that cannot be expressed, and why.
    skipped: Vec<(String, String)>,
    notes: Vec<String>,
    /// The operations that the description has, selected or not.
    operations: Vec<String>,
    /// The address that the maintainer gave, which later imports go on using.
    base_url: Option<String>,
    /// Later imports go on with this too.
    connect: Connect,
}

impl Draft {
    /// Any account may then run its tools, with no grant.
    pub fn share(&mut self) {
        self.provider["access"] = "shared".into();
    }
}

struct DraftTool {
    /// What it is at its provider, such as `GET /users`. Its name stays with this from one import to the next.
    operation: String,
    name: String,
    /// As JSON text, which takes far less memory than a tree.
    source: String,
}

/// JSON has its own reader, because YAML's holds a whole JSON document as tokens first.
pub fn read(bytes: &[u8]) -> Result<Value, String> {
    if bytes.len() > DOCUMENT_BYTES_MAX {
        return Err(format!("The document is over the limit of {DOCUMENT_BYTES_MAX} bytes."));
    }
    let at_line = |(line, message): yaml::LineError| format!("Line {line}: {message}");
    let text = yaml::text_of(bytes).map_err(at_line)?;
    if !text.trim_start().starts_with(['{', '[']) {
        return yaml::parse(bytes).map(|tree| tree.to_json()).map_err(at_line);
    }
    serde_json::from_str(text).map_err(|error| {
        if error.to_string().starts_with("recursion limit") {
            format!("Line {}: The nesting here is deeper than the limit of 127.", error.line())
        } else {
            format!("This is not valid JSON: {error}.")
        }
    })
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// Text that is not blank, trimmed and cut to length.
fn wording(value: &Value, chars_max: usize) -> Option<String> {
    let text = value.as_str().map(str::trim).filter(|text| !text.is_empty())?;
    Some(toolbooth_wire::text::shorten(&text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n"), chars_max))
}

/// An object without its null and empty members.
fn tidy(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        let is_blank = |value: &Value| {
            value.is_null()
                || value.as_array().is_some_and(Vec::is_empty)
                || value.as_object().is_some_and(|inner| inner.is_empty())
        };
        members.retain(|_, value| !is_blank(value));
    }
    object
}

const TYPES: [&str; 7] = ["string", "number", "integer", "boolean", "array", "object", "null"];
const TITLE_CHARS_MAX: usize = 100;
const DESCRIPTION_CHARS_MAX: usize = 2_000;
