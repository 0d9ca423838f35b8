//! What the gateway answered.

use serde_json::Value;

/// A JSON answer, and its text as it came.
pub struct Answer {
    pub json: Value,
    pub text: String,
}

impl Answer {
    /// One that is put together here.
    pub fn of(json: Value) -> Self {
        Self { text: json.to_string(), json }
    }
}
