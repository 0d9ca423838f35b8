//! Reading callers' JSON within the limits, and comparing JSON by value.

mod body;
pub mod scan;
mod tokens;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

pub use self::{
    body::{Body, Input, InputPlace, InputText, parse_body},
    tokens::weigh,
};
pub use crate::encode::{name, raw, text, value};
use crate::{
    ApiError, Code, Hint, HintCode, exact,
    limits::INPUT_VALUES_MAX,
    text::{UnknownName, shorten, without_position},
};

fn malformed(message: String) -> ApiError {
    ApiError::new(Code::InvalidRequest, message, Hint::new(HintCode::FixRequest, "Send one JSON object, in UTF-8."))
}

fn syntax_fault(error: serde_json::Error) -> String {
    format!("is not valid JSON: {error}")
}

/// Parses untrusted JSON. The error continues a sentence about the text.
pub fn parse(text: &str) -> Result<Value, String> {
    let (value, _) = parse_within(text, INPUT_VALUES_MAX)?;
    Ok(value)
}

/// For texts that are about to be parsed into one input. The error continues a sentence about that.
pub fn check_weight<'a>(mut texts: impl Iterator<Item = &'a str>) -> Result<(), String> {
    let weight = texts.try_fold(0usize, |weight, text| weigh(text).map(|more| weight.saturating_add(more)))?;
    if weight > INPUT_VALUES_MAX { Err(too_many_values(INPUT_VALUES_MAX)) } else { Ok(()) }
}

pub(crate) fn too_many_values(weight_max: usize) -> String {
    format!("has more than the limit of {weight_max} values")
}

/// Returns the value and its weight.
fn parse_within(text: &str, weight_max: usize) -> Result<(Value, usize), String> {
    let weight = weigh(text)?;
    if weight > weight_max {
        serde_json::from_str::<IgnoredAny>(text).map_err(syntax_fault)?;
        return Err(too_many_values(weight_max));
    }
    Ok((serde_json::from_str(text).map_err(syntax_fault)?, weight))
}

/// Reads a request type out of parsed JSON, naming the field at fault.
pub fn decode<T: DeserializeOwned>(body: &Value) -> Result<T, ApiError> {
    if !body.is_object() {
        return Err(malformed("The body must be a JSON object.".to_owned()));
    }
    // Through text, so that numbers keep their digits.
    let body = text(body);
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(&body))
        .map_err(|error| field_error(&error.path().to_string(), &without_position(error.inner())))
}

/// Turns serde's complaint about `path` into a refusal.
pub fn field_error(path: &str, message: &str) -> ApiError {
    let path = shorten(path, 100);
    if let Some(unknown) = UnknownName::from_message(message) {
        let accepted = unknown.accepted.join(", ");
        let (problem, param) = match (unknown.is_field, unknown.nearest()) {
            (true, Some(near)) => {
                (format!("is not accepted; did you mean `{near}`? Use {accepted}"), "accepted_fields")
            }
            (true, None) => ("is not accepted".to_owned(), "accepted_fields"),
            (false, _) => (format!("must be one of {accepted}"), "accepted_values"),
        };
        let mut error = ApiError::invalid(&path, problem).with(param, &unknown.accepted);
        error.hints = error.hints.into_iter().map(|hint| hint.with(param, &unknown.accepted)).collect();
        return error;
    }
    match message.strip_prefix("missing field `").and_then(|rest| rest.strip_suffix('`')) {
        Some(field) if path == "." => ApiError::invalid(field, "is required"),
        Some(field) => ApiError::invalid(&format!("{path}.{field}"), "is required"),
        None => ApiError::invalid(&path, format!("is not valid: {}", shorten(message, 200))),
    }
}

/// Text that is equal exactly when the values are, whatever the key order or the spelling of numbers.
/// Stored request hashes depend on it: a change needs a new hash version.
pub fn canonical(value: &Value) -> String {
    let mut out = String::new();
    write_canonical(value, &mut out);
    out
}

fn write_canonical(value: &Value, out: &mut String) {
    match value {
        Value::Number(number) => {
            out.push_str(&exact::short_spelling(number.as_str()).unwrap_or_else(|| number.to_string()));
        }
        Value::Array(items) => {
            out.push('[');
            items.iter().for_each(|item| write_canonical(item, out));
            out.push(']');
        }
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_unstable_by_key(|(key, _)| *key);
            out.push('{');
            for (key, member) in members {
                out.push_str(&text(key));
                write_canonical(member, out);
            }
            out.push('}');
        }
        scalar => out.push_str(&text(scalar)),
    }
    out.push(',');
}

pub fn same(a: &Value, b: &Value) -> bool {
    a == b || canonical(a) == canonical(b)
}

/// The items of a list, or else the value itself.
pub fn listed(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// Appends one step to a JSON Pointer.
pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
}

/// Whether the first pointer is the second, or leads on from it.
pub fn is_within(pointer: &str, outer: &str) -> bool {
    pointer.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bounds_are_exact_and_ignore_strings() {
        let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        assert!(parse(&nested(64)).is_ok());
        assert!(parse(&nested(65)).unwrap_err().contains("64"));
        assert!(parse(&text(&format!("\\\" 1e9999 {}", nested(100)))).is_ok());
        assert!(parse("[1e401]").unwrap_err().contains("exponent"));
        assert!(parse(r#"{"\u0024serde_json::private::Number" : "1e999999"}"#).unwrap_err().contains("reserved"));
    }

    #[test]
    fn equal_values_have_one_canonical_text() {
        let same = |a, b| same(&parse(a).unwrap(), &parse(b).unwrap());
        assert!(same(r#"{"a":1.0,"b":[1e2,-0]}"#, r#"{ "b": [100, 0], "\u0061": 1 }"#));
        assert!(!same("9007199254740993", "9007199254740992"));
        assert!(!same("[1,23]", "[12,3]"));
        assert!(!same("\"1\"", "1"));
    }
}
