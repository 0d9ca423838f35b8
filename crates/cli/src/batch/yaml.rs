//! A YAML file as JSON, with every number as it was written.

use saphyr::{ScalarStyle, Yaml, YamlLoader};
use saphyr_parser::Parser;
use serde_json::Value;

use crate::failure::{Outcome, bad_request};

pub fn parse(text: &str) -> Outcome<Value> {
    let mut loader = YamlLoader::<Yaml<'_>>::default();
    loader.early_parse(false);
    let parsed = Parser::new_from_str(text).load(&mut loader, true);
    if let Some(error) = parsed.as_ref().err().or(loader.error()) {
        let advice = "Put quotes around an expression that starts with `{`, `[`, `!` or `*`, or has `: ` in it.";
        return Err(bad_request(format!(
            "Line {} is not valid YAML: {}. {advice}",
            error.marker().line(),
            error.info()
        )));
    }
    let mut documents = loader.into_documents().iter().map(as_json).collect::<Outcome<Vec<Value>>>()?;
    documents.retain(|document| !document.is_null());
    if documents.len() > 1 {
        return Err(bad_request("The file has several YAML documents. Use one file for each job."));
    }
    Ok(documents.pop().unwrap_or_default())
}

fn as_json(node: &Yaml<'_>) -> Outcome<Value> {
    Ok(match node {
        Yaml::Representation(text, ScalarStyle::Plain, None) => plain(text),
        Yaml::Representation(text, ..) => text.as_ref().into(),
        Yaml::Sequence(items) => items.iter().map(as_json).collect::<Outcome<_>>()?,
        Yaml::Mapping(members) => {
            let member = |(key, value)| match key {
                &Yaml::Representation(ref name, ..) => Ok((name.to_string(), as_json(value)?)),
                _ => Err(bad_request("A key must be text. Put quotes around an expression that starts with `{`.")),
            };
            Value::Object(members.iter().map(member).collect::<Outcome<_>>()?)
        }
        Yaml::Tagged(_, node) => as_json(node)?,
        Yaml::Value(_) | Yaml::Alias(_) | Yaml::BadValue => Value::Null,
    })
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
