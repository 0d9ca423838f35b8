//! Reads a provider's reply as it streams past, without building a tree of it.

mod characters;
mod intake;
mod leaves;
pub mod media;
mod outline;
pub mod part;
mod passages;
mod probe;
mod redact;
mod rpc;
mod scan;
pub mod select;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{json, limits::ERROR_BODY_CHARS_MAX};

pub use self::{
    intake::{Intake, Oversize},
    rpc::RpcAnswer,
};
use self::{
    probe::{Found, Probe},
    scan::Kind,
};
use crate::{condition::Subject, pointer::Pointer};

const REQUEST_ID_HEADERS: [&str; 2] = ["x-request-id", "request-id"];

/// A place in the reply that something will ask about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub at: Pointer,
    /// Keep the value, not only its kind and size.
    pub keep: bool,
    /// It is what the operator pays, which error details leave out.
    pub is_cost: bool,
}

impl Watch {
    pub fn shape(at: &Pointer) -> Self {
        Self { at: at.clone(), keep: false, is_cost: false }
    }

    pub fn value(at: &Pointer) -> Self {
        Self { keep: true, ..Self::shape(at) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Json,
    Text,
    Binary,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Watched {
    watch: Watch,
    probe: Probe,
    /// The value's text so far, and the offset that it starts at.
    #[serde(with = "hex")]
    kept: Vec<u8>,
    kept_from: usize,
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
    headers: Vec<(String, String)>,
    watched: Vec<Watched>,
    #[serde(with = "hex")]
    head: Vec<u8>,
}

impl Reply {
    pub fn is_2xx(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn request_id(&self, at: Option<&Pointer>) -> Option<String> {
        let from_header = || REQUEST_ID_HEADERS.iter().find_map(|name| self.header(name)).map(str::to_owned);
        at.and_then(|at| self.scalar(at)).or_else(from_header)
    }

    pub fn retry_after_ms(&self) -> Option<u32> {
        self.header("retry-after")?.trim().parse::<u32>().ok()?.checked_mul(1_000)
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

    /// The start of a JSON reply without the operator's costs, and whether there was more.
    pub fn excerpt(&self) -> Option<(String, bool)> {
        if self.content != Content::Json {
            return None;
        }
        let costs = self.watched.iter().filter(|watched| watched.watch.is_cost);
        let mut spans: Vec<_> = costs.filter_map(|w| w.probe.found.as_ref()).map(|f| (f.start, f.end)).collect();
        spans.sort_unstable();
        let mut bytes = Vec::new();
        let mut from = 0;
        for (start, end) in spans {
            if let Some(before) = self.head.get(from..start) {
                bytes.extend_from_slice(before);
                bytes.extend_from_slice(b"\"[REDACTED]\"");
                from = end.unwrap_or(usize::MAX);
            }
        }
        bytes.extend_from_slice(self.head.get(from..).unwrap_or_default());
        let text = String::from_utf8_lossy(&bytes);
        let truncated = self.head.len() < self.bytes || text.chars().nth(ERROR_BODY_CHARS_MAX).is_some();
        Some((text.chars().take(ERROR_BODY_CHARS_MAX).collect(), truncated))
    }
}

impl Subject for Reply {
    fn http_status(&self) -> Option<u16> {
        Some(self.status)
    }

    fn value(&self, at: &Pointer) -> Option<Cow<'_, Value>> {
        json::parse(self.text(at)?).ok().map(Cow::Owned)
    }

    fn can_have(&self, at: &Pointer) -> bool {
        if self.bytes == 0 {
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
            Some(found) => match found.kind {
                Kind::Null => true,
                Kind::Object | Kind::Array => found.children == 0,
                Kind::String => found.end == found.start.checked_add(2),
                Kind::Number | Kind::True | Kind::False => false,
            },
        }
    }

    fn is_set(&self, at: &Pointer) -> bool {
        self.found(at).is_some_and(|found| !matches!(found.kind, Kind::Null | Kind::False))
    }
}
