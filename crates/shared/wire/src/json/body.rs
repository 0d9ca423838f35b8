//! A request's body. A tool's input can be far larger than the rest, so it stays text until it is needed.

use std::{collections::BTreeMap, ops::Range};

use serde_json::{Map, Value, value::RawValue};

use super::{malformed, parse_within, tokens};
use crate::{
    ApiError,
    limits::{BODY_BYTES_MAX, FIELD_VALUES_MAX, INPUT_VALUES_MAX},
};

/// The items of each list that are looked at for faults, in an input that is too large to parse.
const SAMPLED_ITEMS: usize = 1_000;

pub struct Body {
    /// With null in the input's place.
    pub fields: Value,
    /// Of the fields.
    pub weight: usize,
    pub input: InputText,
}

/// Where a request may have a tool's input, or a batch its list or its data.
#[derive(Clone, Copy)]
pub struct InputPlace {
    /// The members that lead to the object that has it.
    pub within: &'static [&'static str],
    /// If it has several of these, the largest is set apart.
    pub names: &'static [&'static str],
}

impl InputPlace {
    pub const CALL: Self = Self { within: &[], names: &[INPUT] };
    pub const BATCH: Self = Self { within: &[], names: &["calls", "inputs", "data"] };
    pub const QUOTE: Self = Self { within: &[], names: &[INPUT, "data"] };
    pub const MCP: Self = Self { within: &["params", "arguments"], names: &[INPUT, "calls", "inputs", "data"] };
}

const INPUT: &str = "input";

/// A tool's input, or a batch's list, as it was sent.
#[derive(Clone)]
pub struct InputText {
    name: &'static str,
    text: String,
}

impl Default for InputText {
    fn default() -> Self {
        Self::from(String::new())
    }
}

impl From<String> for InputText {
    fn from(text: String) -> Self {
        Self { name: INPUT, text }
    }
}

pub enum Input {
    Whole(Value),
    /// It has too many values. This is the start of each of its lists, or null if that is too much as well.
    Sample(Value),
}

fn body_fault(cause: String) -> ApiError {
    malformed(format!("The body {cause}."))
}

/// Parses a request body that has no tool's input in it.
pub fn parse_body(bytes: &[u8]) -> Result<Value, ApiError> {
    Ok(Body::parse(bytes, None)?.fields)
}

impl Body {
    /// An empty body is `{}`.
    pub fn parse(bytes: &[u8], input_at: Option<InputPlace>) -> Result<Self, ApiError> {
        if bytes.len() > BODY_BYTES_MAX {
            return Err(ApiError::too_large("The request body", BODY_BYTES_MAX));
        }
        let text = std::str::from_utf8(bytes).map_err(|error| body_fault(format!("is not UTF-8: {error}")))?;
        let text = match text.trim_start_matches('\u{feff}').trim() {
            "" => "{}",
            text => text,
        };
        let Some((name, span)) = input_at.and_then(|place| find_member(text, place)) else {
            return Self::of(text, InputText::default());
        };
        tokens::weigh(text).map_err(body_fault)?;
        let [before, input, after] =
            [0..span.start, span.clone(), span.end..text.len()].map(|part| text.get(part).unwrap_or_default());
        Self::of(&[before, "null", after].concat(), InputText { name, text: input.to_owned() })
    }

    fn of(fields: &str, input: InputText) -> Result<Self, ApiError> {
        let (fields, weight) = parse_within(fields, FIELD_VALUES_MAX).map_err(body_fault)?;
        Ok(Self { fields, weight, input })
    }
}

/// The member's name, and where its value is in `text`.
fn find_member(text: &str, place: InputPlace) -> Option<(&'static str, Range<usize>)> {
    let mut members: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
    for name in place.within {
        members = serde_json::from_str(members.get(*name)?.get()).ok()?;
    }
    let present = place.names.iter().filter_map(|name| Some((*name, members.get(*name)?.get())));
    let (name, value) = present.filter(|(_, value)| *value != "null").max_by_key(|(_, value)| value.len())?;
    let start = value.as_ptr().addr().checked_sub(text.as_ptr().addr())?;
    Some((name, start..start.checked_add(value.len())?))
}

impl InputText {
    /// For an input that has been parsed along with the rest of its message.
    pub fn of(input: &Value) -> Self {
        Self::from(super::text(input))
    }

    pub fn size_bytes(&self) -> usize {
        self.text.len()
    }

    pub fn contains(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    /// Its text, if it was the member of this name.
    pub fn if_named(&self, name: &str) -> Option<&str> {
        (self.name == name).then_some(&self.text)
    }

    /// Takes `input_json` in its place. A framework may send an empty input beside it.
    pub fn or_json(self, input_json: String) -> Result<Self, ApiError> {
        let other = Self::of(&Value::String(input_json));
        match self.parse()? {
            Input::Whole(Value::Object(members)) if members.is_empty() => Ok(other),
            _ => Err(ApiError::invalid("input_json", "cannot be sent together with `input`")),
        }
    }

    /// No input is `{}`. Models often send the input as a string of JSON, which is parsed.
    pub fn parse(self) -> Result<Input, ApiError> {
        if self.name != INPUT {
            return Err(ApiError::invalid(self.name, "is only for a batch"));
        }
        if self.text.is_empty() {
            return Ok(Input::Whole(Value::Object(Map::new())));
        }
        match read_input(self.text).map_err(body_fault)? {
            Input::Whole(Value::Null) => Self::default().parse(),
            Input::Whole(Value::String(text)) if text.trim_start().starts_with(['{', '[']) => read_input(text)
                .map_err(|cause| ApiError::invalid("input", format!("was sent as a string of JSON, which {cause}"))),
            input => Ok(input),
        }
    }
}

fn read_input(text: String) -> Result<Input, String> {
    if tokens::weigh(&text)? <= INPUT_VALUES_MAX {
        return serde_json::from_str(&text).map(Input::Whole).map_err(super::syntax_fault);
    }
    let sample = super::parse(&tokens::with_short_lists(&text, SAMPLED_ITEMS));
    Ok(Input::Sample(sample.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn input_of(body: &str) -> Result<Input, ApiError> {
        Body::parse(body.as_bytes(), Some(InputPlace { within: &["call"], names: &[INPUT] }))?.input.parse()
    }

    #[test]
    fn the_input_is_the_one_that_a_whole_parse_gives() {
        let cases = [
            (r#"{"call": {"input": {"a": 1}, "b": 2}}"#, json!({"a": 1})),
            (r#"{"call": {"input": 1, "\u0069nput" : [2] }}"#, json!([2])),
            (r#"{"call": {"input": " {\"a\": 1}"}}"#, json!({"a": 1})),
            (r#"{"call": {"input": "text"}}"#, json!("text")),
            (r#"{"call": {"input": null}}"#, json!({})),
            (r#"{"call": 1, "input": [1]}"#, json!({})),
        ];
        for (body, expected) in cases {
            assert!(matches!(input_of(body), Ok(Input::Whole(input)) if input == expected), "{body}");
        }
    }

    #[test]
    fn only_the_input_may_have_many_values() {
        let zeros = |count| json!(vec![0; count]);
        let body = |input| json!({"call": {"input": input}}).to_string();
        assert!(matches!(input_of(&body(zeros(INPUT_VALUES_MAX - 3))), Ok(Input::Whole(_))));
        for input in [zeros(INPUT_VALUES_MAX - 2), zeros(INPUT_VALUES_MAX).to_string().into()] {
            assert!(matches!(input_of(&body(input)), Ok(Input::Sample(start)) if start == zeros(SAMPLED_ITEMS)));
        }
        let elsewhere = json!({"other": zeros(FIELD_VALUES_MAX)}).to_string();
        assert!(input_of(&elsewhere).err().unwrap().message.contains("limit of 5000 values"));
        let unclosed = body(zeros(FIELD_VALUES_MAX)).replace("]}}", "");
        assert!(input_of(&unclosed).err().unwrap().message.contains("not valid JSON"));
    }
}
