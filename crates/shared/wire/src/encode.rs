//! Writes our own types as JSON.

use serde::Serialize;
use serde_json::{Value, value::RawValue};

// Serializing fails only for maps with non-string keys, which no type of ours has.
pub fn text<T: Serialize + ?Sized>(value: &T) -> String {
    serde_json::to_string(value).unwrap_or_else(|_| "null".to_owned())
}

pub fn value<T: Serialize + ?Sized>(value: &T) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

pub fn raw<T: Serialize + ?Sized>(value: &T) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).unwrap_or_default()
}

/// The wire name of a plain enum value.
pub fn name<T: Serialize>(variant: &T) -> String {
    value(variant).as_str().unwrap_or_default().to_owned()
}
