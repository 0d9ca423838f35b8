//! What is wrong with an input, and where.

use serde::Serialize;
use toolbooth_wire::{json, limits::NAME_CHARS_MAX, text::shorten};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct InputFault {
    pub pointer: String,
    pub message: String,
}

impl InputFault {
    pub(crate) fn at(input: &str, message: &str) -> Self {
        Self { pointer: json::pointer_to("", &shorten(input, NAME_CHARS_MAX)), message: message.to_owned() }
    }

    pub fn whole(message: String) -> Self {
        Self { pointer: String::new(), message }
    }
}
