//! Reading callers' JSON within the limits, and comparing JSON by value.

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use crate::encode::{name, raw, text, value};
use crate::{
    ApiError, Code, Hint, HintCode, exact,
    limits::{BODY_BYTES_MAX, JSON_DEPTH_MAX, NUMBER_CHARS_MAX, NUMBER_EXPONENT_MAX},
    text::{UnknownName, shorten, without_position},
};

/// serde_json reads an object with such a key as a number or as more JSON, which would slip past the limits.
const RESERVED_KEY_PREFIX: &str = "$serde_json::private";

fn malformed(message: String) -> ApiError {
    ApiError::new(Code::InvalidRequest, message, Hint::new(HintCode::FixRequest, "Send one JSON object, in UTF-8."))
}

/// Parses a request body. An empty one is `{}`.
pub fn parse_body(bytes: &[u8]) -> Result<Value, ApiError> {
    if bytes.len() > BODY_BYTES_MAX {
        return Err(ApiError::too_large("The request body", BODY_BYTES_MAX));
    }
    let text = std::str::from_utf8(bytes).map_err(|error| malformed(format!("The body is not UTF-8: {error}.")))?;
    match text.trim_start_matches('\u{feff}').trim() {
        "" => Ok(Value::Object(serde_json::Map::new())),
        text => parse(text).map_err(|cause| malformed(format!("The body {cause}."))),
    }
}

/// Parses untrusted JSON. The error continues a sentence about the text.
pub fn parse(text: &str) -> Result<Value, String> {
    check_bounds(text)?;
    serde_json::from_str(text).map_err(|error| format!("is not valid JSON: {error}"))
}

fn check_bounds(text: &str) -> Result<(), String> {
    let mut depth = 0usize;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => string_length(rest),
            '-' | '0'..='9' => {
                rest.find(|c: char| !matches!(c, '0'..='9' | '-' | '+' | '.' | 'e' | 'E')).unwrap_or(rest.len())
            }
            other => other.len_utf8(),
        };
        let (token, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        match first {
            '{' | '[' => depth = depth.saturating_add(1),
            '}' | ']' => depth = depth.saturating_sub(1),
            '"' if is_reserved(token) && after.trim_start().starts_with(':') => {
                return Err(format!("has a key that starts with the reserved `{RESERVED_KEY_PREFIX}`"));
            }
            '-' | '0'..='9' if exact::check_size(token).is_err() => {
                return Err(format!(
                    "has a number, `{}`, that is malformed or past the limits of {NUMBER_CHARS_MAX} digits and an \
                     exponent of {NUMBER_EXPONENT_MAX}",
                    shorten(token, 30)
                ));
            }
            _ => {}
        }
        if depth > JSON_DEPTH_MAX {
            return Err(format!("has nesting deeper than the limit of {JSON_DEPTH_MAX}"));
        }
        rest = after;
    }
    Ok(())
}

fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |inner| inner.saturating_add(2))
}

fn is_reserved(quoted: &str) -> bool {
    (quoted.starts_with("\"$") || quoted.starts_with("\"\\"))
        && serde_json::from_str::<String>(quoted).is_ok_and(|key| key.starts_with(RESERVED_KEY_PREFIX))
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

/// Appends one step to a JSON Pointer.
pub fn pointer_to(parent: &str, key: &str) -> String {
    format!("{parent}/{}", key.replace('~', "~0").replace('/', "~1"))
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
