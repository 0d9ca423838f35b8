//! Path parameters that span segments. OpenAPI has no way to say so, and each generator has its own.

use serde_json::Value;
use toolbooth_terms::request::placeholders;

use super::document::is_true;

const FLAGS: [&str; 4] = ["allowReserved", "x-multi-segment", "x-ms-skip-url-encoding", "x-reserved-expansion"];

/// What stands between a pair of braces in a path.
pub struct Placeholder<'a> {
    pub written: &'a str,
    pub name: &'a str,
    pub spans: bool,
    /// Google's, such as `shelves/*/books/**`.
    template: Option<&'a str>,
}

impl<'a> Placeholder<'a> {
    pub fn all_in(path: &'a str) -> impl Iterator<Item = Self> {
        placeholders(path).map(Self::read)
    }

    /// `{+name}`, `{*name}`, `{name+}`, `{name*}`, `{name:path}`, `{name:.*}` and `{name=shelves/*}` all span.
    fn read(written: &'a str) -> Self {
        if let Some((name, template)) = written.split_once('=') {
            return Self { written, name, spans: template != "*", template: Some(template) };
        }
        if let Some((name, kind)) = written.split_once(':') {
            return Self { written, name, spans: ["path", ".*", ".+"].contains(&kind.trim()), template: None };
        }
        let name = written.trim_matches(['+', '*']);
        Self { written, name, spans: name != written, template: None }
    }

    /// What its template allows, as a regular expression.
    pub fn pattern(&self) -> Option<String> {
        let segment = |part: &str| match part {
            "*" => "[^/]+".to_owned(),
            "**" => ".+".to_owned(),
            word => word.replace('.', r"\."),
        };
        Some(format!("^{}$", self.template?.split('/').map(segment).collect::<Vec<_>>().join("/")))
    }
}

pub fn is_said_to_span(parameter: &Value, schema: &Value) -> bool {
    let is_flagged = FLAGS.iter().any(|flag| is_true(&parameter[flag]) || is_true(&schema[flag]));
    is_flagged || schema["format"] == "path" || schema["pattern"].as_str().is_some_and(has_literal_slash)
}

/// One in a class does not count, as in `[^/]+`.
fn has_literal_slash(pattern: &str) -> bool {
    let is_delimited = pattern.starts_with('/') && pattern.ends_with('/');
    let mut outside_classes = pattern.split('[').map(|part| part.split_once(']').map_or(part, |(_, after)| after));
    !is_delimited && outside_classes.any(|part| part.contains('/'))
}
