//! `multipart/form-data` bodies. Files come last, since a server that streams them wants the other fields first.

use serde_json::{Map, Value};
use toolbooth_wire::{json, text::digest};

use super::{
    parts::{ANY_FILE, Body, CallDetails},
    style::Fields,
};
use crate::{
    connector::{RequestSpec, Style},
    fault::InputFault,
    files::{File, each_file},
};

struct Form {
    boundary: String,
    body: Body,
}

pub fn build(spec: &RequestSpec, members: &Map<String, Value>, details: &CallDetails<'_>) -> Result<Body, InputFault> {
    // No input can contain its own digest, and no stored file the id of a run that is made after it.
    let boundary = digest(format!("{}{}", details.run_id, json::text(members)), 48);
    let body = Body::new(&format!("multipart/form-data; boundary={boundary}"), Vec::new());
    let mut form = Form { boundary, body };
    let is_file = |input: &String| spec.style_of(input) == Some(Style::File) || spec.body.files.contains(input);
    let declared_type =
        |input: &str| spec.parameters.get(input).and_then(|parameter| parameter.content_type.as_deref());

    let mut fields = Fields::new(str::to_owned);
    for (input, value) in members.iter().filter(|(input, _)| !is_file(input)) {
        let style = spec.style_of(input).or(value.is_object().then_some(Style::Json));
        let lists_objects = value.as_array().is_some_and(|items| items.iter().all(Value::is_object));
        let is_json = style == Some(Style::Json) || (style.is_none() && lists_objects);
        let content_type = declared_type(input).or(is_json.then_some("application/json"));
        for (name, text) in fields.of(input, spec.wire_name(input), value, style)? {
            form.begin_part(&name, None, content_type);
            form.write(&text);
            form.write("\r\n");
        }
    }
    for (input, value) in members.iter().filter(|(input, _)| is_file(input)) {
        let name = spec.wire_name(input);
        for item in each_file(value) {
            let file = File::read(item, details.files).map_err(|cause| InputFault::at(input, &cause))?;
            let content_type = file.content_type().or(declared_type(input)).unwrap_or(ANY_FILE);
            form.begin_part(name, Some(&file.name_or(name)), Some(content_type));
            form.body.add_file(file.content);
            form.write("\r\n");
        }
    }
    form.write(&format!("--{}--\r\n", form.boundary));
    Ok(form.body)
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C"))
}

impl Form {
    fn write(&mut self, text: &str) {
        self.body.bytes.extend_from_slice(text.as_bytes());
    }

    fn begin_part(&mut self, name: &str, file_name: Option<&str>, content_type: Option<&str>) {
        self.write(&format!("--{}\r\nContent-Disposition: form-data; name={}", self.boundary, quoted(name)));
        if let Some(file_name) = file_name {
            self.write(&format!("; filename={}", quoted(file_name)));
        }
        if let Some(content_type) = content_type {
            self.write(&format!("\r\nContent-Type: {content_type}"));
        }
        self.write("\r\n\r\n");
    }
}
