//! Reads a provider's reply as it streams past, without building a tree of it.

mod characters;
mod charset;
mod document;
mod events;
mod framing;
mod headers;
mod intake;
mod leaves;
pub mod media;
mod outline;
pub mod part;
mod passages;
mod probe;
mod redact;
mod rpc;
pub mod select;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{
    Millis, SECOND_MS,
    json::{self, scan::Kind},
    limits::ERROR_BODY_CHARS_MAX,
};

pub use self::{
    document::Watch,
    intake::{Intake, Oversize},
    redact::Redactor,
    rpc::RpcAnswer,
};
use self::{
    document::{Watched, without_costs},
    probe::Found,
};
use crate::{condition::Subject, pointer::Pointer};

const REQUEST_ID: [&str; 2] = ["x-request-id", "request-id"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Json,
    Text,
    Binary,
}

/// What is known of a reply once its bytes have gone by. Credentials are already out of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub status: u16,
    pub content: Content,
    pub content_type: String,
    pub bytes: usize,
    /// It should have been JSON and is not, or it is compressed in a way that cannot be read.
    pub garbled: bool,
    /// It is a stream that had not ended when its time or its room ran out.
    #[serde(default)]
    pub is_cut_short: bool,
    /// It answers a redirect, after the provider has done its work or from another origin.
    #[serde(default)]
    pub is_secondhand: bool,
    /// The provider needs a contact, and the request had none.
    #[serde(default)]
    pub lacked_contact: bool,
    /// Its tool expects a stream, so a pointer that no event has is known to be missing.
    #[serde(default)]
    is_expected_stream: bool,
    headers: Vec<(String, String)>,
    watched: Vec<Watched>,
    #[serde(with = "hex")]
    head: Vec<u8>,
}

impl Reply {
    pub fn is_2xx(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_redirect(&self) -> bool {
        (300..400).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn request_id(&self, at: Option<&Pointer>) -> Option<String> {
        let from_header = || REQUEST_ID.iter().find_map(|name| self.header(name)).map(str::to_owned);
        at.and_then(|at| self.scalar(at)).or_else(from_header)
    }

    /// `Retry-After` has seconds or a date.
    pub fn retry_after_ms(&self, now: Millis) -> Option<u32> {
        let text = self.header("retry-after")?.trim();
        let wait_ms = match text.parse::<u32>() {
            Ok(seconds) => i64::from(seconds).saturating_mul(SECOND_MS),
            Err(_) => Millis::from_http_date(text)?.since(now).max(0),
        };
        wait_ms.try_into().ok()
    }

    fn found(&self, at: &Pointer) -> Option<&Found> {
        self.watched.iter().find(|watched| watched.watch.at == *at)?.probe.found.as_ref()
    }

    /// The JSON text of a kept value, unless it was too long to keep.
    fn text(&self, at: &Pointer) -> Option<&str> {
        let watched = self.watched.iter().find(|watched| watched.watch.at == *at && watched.watch.keep)?;
        let found = watched.probe.found.as_ref()?;
        let text = &watched.kept;
        let length = found.end?.checked_sub(found.start)?;
        if text.len() != length {
            return None;
        }
        std::str::from_utf8(text).ok()
    }

    /// A string's contents, or a number or boolean as written.
    pub fn scalar(&self, at: &Pointer) -> Option<String> {
        match self.found(at)?.kind {
            Kind::String => serde_json::from_str(self.text(at)?).ok(),
            Kind::Number | Kind::True | Kind::False => self.text(at).map(str::to_owned),
            Kind::Object | Kind::Array | Kind::Null => None,
        }
    }

    /// The items of a list or the members of an object.
    pub fn count(&self, at: &Pointer) -> Option<usize> {
        self.found(at).filter(|found| matches!(found.kind, Kind::Array | Kind::Object)).map(|found| found.children)
    }

    /// The start of the reply without the operator's costs. `None` if it is empty.
    pub fn excerpt(&self) -> Option<Excerpt> {
        let bytes =
            if self.content == Content::Json { without_costs(&self.head, &self.watched) } else { self.head.clone() };
        if bytes.is_empty() {
            return None;
        }
        let is_base64 = self.content == Content::Binary && std::str::from_utf8(&bytes).is_err();
        let text = if is_base64 { BASE64_STANDARD.encode(bytes) } else { String::from_utf8_lossy(&bytes).into_owned() };
        let is_truncated = self.head.len() < self.bytes || text.chars().nth(ERROR_BODY_CHARS_MAX).is_some();
        Some(Excerpt { text: text.chars().take(ERROR_BODY_CHARS_MAX).collect(), is_truncated, is_base64 })
    }
}

pub struct Excerpt {
    pub text: String,
    pub is_truncated: bool,
    pub is_base64: bool,
}

impl Subject for Reply {
    fn http_status(&self) -> Option<u16> {
        Some(self.status)
    }

    fn value(&self, at: &Pointer) -> Option<Cow<'_, Value>> {
        json::parse(self.text(at)?).ok().map(Cow::Owned)
    }

    fn can_have(&self, at: &Pointer) -> bool {
        if self.bytes == 0 || self.is_expected_stream || self.found(at).is_some() {
            return true;
        }
        if self.content != Content::Json {
            return false;
        }
        let Some(first_step) = at.steps().into_iter().next() else { return true };
        match self.head.trim_ascii() {
            [b'{', ..] | b"null" => true,
            [b'[', items @ ..] => first_step.parse::<usize>().is_ok() || items.trim_ascii() == b"]",
            _ => false,
        }
    }

    fn is_empty(&self, at: &Pointer) -> bool {
        match self.found(at) {
            // Text and binary replies have no places inside them, but they are a whole.
            None => *at != Pointer::default() || self.bytes == 0,
            Some(found) => found.is_empty(),
        }
    }

    fn is_set(&self, at: &Pointer) -> bool {
        self.found(at).is_some_and(|found| !matches!(found.kind, Kind::Null | Kind::False))
    }
}
