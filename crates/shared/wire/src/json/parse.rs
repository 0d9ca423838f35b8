//! Parses untrusted JSON text within a limit on its values.

use serde::de::IgnoredAny;
use serde_json::Value;

use super::tokens::weigh;
use crate::{ApiError, Code, Hint, HintCode, limits::INPUT_VALUES_MAX};

pub fn malformed(message: String) -> ApiError {
    ApiError::new(Code::InvalidRequest, message, Hint::new(HintCode::FixRequest, "Send one JSON object, in UTF-8."))
}

pub fn syntax_fault(error: serde_json::Error) -> String {
    format!("is not valid JSON: {error}")
}

/// Parses untrusted JSON. The error continues a sentence about the text.
pub fn parse(text: &str) -> Result<Value, String> {
    let (value, _) = parse_within(text, INPUT_VALUES_MAX)?;
    Ok(value)
}

/// Returns the value and its weight.
pub fn parse_within(text: &str, weight_max: usize) -> Result<(Value, usize), String> {
    let weight = weigh(text)?;
    if weight > weight_max {
        serde_json::from_str::<IgnoredAny>(text).map_err(syntax_fault)?;
        return Err(format!("has more than the limit of {weight_max} values"));
    }
    Ok((serde_json::from_str(text).map_err(syntax_fault)?, weight))
}
