//! A YAML file as JSON, with every number as it was written.

use std::collections::HashMap;

use saphyr::{ScalarStyle, Yaml, YamlLoader};
use saphyr_parser::{Event, Parser};
use serde_json::{Map, Value};

use crate::failure::{Outcome, bad_request};

const DEPTH_MAX: usize = 64;
/// Of all that aliases repeat.
const REPEATED_BYTES_MAX: usize = 1024 * 1024;

/// The loader copies each alias, and recurses, without any limit.
fn check_size(text: &str) -> Outcome {
    let mut anchored: HashMap<usize, usize> = HashMap::new();
    // Each list or mapping that is open, with its anchor and the bytes before it.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut bytes, mut repeated) = (0, 0);
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let before = bytes;
        bytes += 1;
        match event {
            Event::SequenceStart(anchor, _) | Event::MappingStart(anchor, _) => open.push((anchor, before)),
            Event::SequenceEnd | Event::MappingEnd => {
                anchored.extend(open.pop().map(|(id, start)| (id, bytes - start)))
            }
            Event::Scalar(text, _, anchor, _) => {
                bytes += text.len();
                anchored.insert(anchor, bytes - before);
            }
            Event::Alias(anchor) => {
                let size = anchored.get(&anchor).copied().unwrap_or_default();
                (bytes, repeated) = (bytes + size, repeated + size);
            }
            _ => {}
        }
        if open.len() > DEPTH_MAX || repeated > REPEATED_BYTES_MAX {
            let limits = format!("{DEPTH_MAX} levels of nesting, or {REPEATED_BYTES_MAX} bytes that aliases repeat");
            return Err(bad_request(format!("Line {} passes the limit of {limits}.", span.start.line())));
        }
    }
    Ok(())
}

/// The parser's own words seldom name a slip that was pasted in. It may notice one a line late.
fn advice(text: &str, line: usize) -> &'static str {
    let near: Vec<&str> = text.lines().take(line).skip(line.saturating_sub(2)).collect();
    if near.iter().any(|written| written.starts_with("```")) {
        "Remove the lines of backticks."
    } else if near.iter().any(|written| written.contains(['\t', '\u{a0}'])) {
        "Use plain spaces, and not tabs or no-break spaces."
    } else {
        "Put quotes around text that starts with `{`, `[`, `!`, `@` or `*`, or has `: ` in it."
    }
}

pub fn parse(text: &str) -> Outcome<Value> {
    check_size(text)?;
    let mut loader = YamlLoader::<Yaml<'_>>::default();
    loader.early_parse(false);
    let parsed = Parser::new_from_str(text).load(&mut loader, true);
    if let Some(error) = parsed.as_ref().err().or(loader.error()) {
        let line = error.marker().line();
        return Err(bad_request(format!("Line {line} is not valid YAML: {}. {}", error.info(), advice(text, line))));
    }
    let mut documents = loader.into_documents().iter().map(as_json).collect::<Outcome<Vec<Value>>>()?;
    documents.retain(|document| !document.is_null());
    if documents.len() > 1 {
        return Err(bad_request("The file has several YAML documents, and must have one."));
    }
    Ok(documents.pop().unwrap_or_default())
}

fn as_json(node: &Yaml<'_>) -> Outcome<Value> {
    Ok(match node {
        Yaml::Representation(text, ScalarStyle::Plain, None) => plain(text),
        Yaml::Representation(text, ..) => text.as_ref().into(),
        Yaml::Sequence(items) => items.iter().map(as_json).collect::<Outcome<_>>()?,
        Yaml::Mapping(members) => {
            let member = |(key, value): (&Yaml<'_>, _)| match key {
                Yaml::Representation(name, ..) => Ok((name.to_string(), as_json(value)?)),
                _ => Err(bad_request("A key must be text. Put quotes around an expression that starts with `{`.")),
            };
            merged(members.iter().map(member).collect::<Outcome<_>>()?)
        }
        Yaml::Tagged(_, node) => as_json(node)?,
        Yaml::Value(_) | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    })
}

/// `<<: *other` gives a mapping the members that it lacks.
fn merged(mut members: Map<String, Value>) -> Value {
    let others = members.shift_remove("<<").unwrap_or_default();
    let others = others.as_array().map_or(std::slice::from_ref(&others), Vec::as_slice);
    for (name, value) in others.iter().filter_map(Value::as_object).flatten() {
        members.entry(name).or_insert_with(|| value.clone());
    }
    members.into()
}

/// What JSON would not read as a number, such as `007` or `+49`, stays text.
fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => text.parse().map_or_else(|_| text.into(), Value::Number),
    }
}
