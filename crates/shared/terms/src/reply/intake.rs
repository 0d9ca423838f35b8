//! Takes a reply piece by piece: decodes and redacts it, holds it to its size limit and notes what the terms will ask.

use toolbooth_wire::limits::{BINARY_REPLY_BYTES_MAX, MEDIA_TYPE_CHARS_MAX, TEXT_REPLY_BYTES_MAX};

use super::{Content, Reply, charset::Decoding, document::Document, events::Events, headers, redact::Redactor};
use crate::{Terms, connector::StreamFormat};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The reply went past this many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Oversize(pub usize);

pub struct Intake {
    reply: Reply,
    /// For text whose declared charset is not UTF-8.
    decoding: Option<Decoding>,
    redactor: Redactor,
    whole: Document,
    events: Option<Events>,
    /// The first bytes, until there are enough to tell a byte-order mark.
    opening: Option<Vec<u8>>,
    /// A credential in it could not be seen, so none of it is passed on.
    is_withheld: bool,
    may_be_error: bool,
    has_cost: bool,
}

impl Intake {
    /// `header` looks one up by name.
    pub fn new(terms: &Terms, secrets: &[&str], status: u16, header: impl Fn(&str) -> Option<String>) -> Self {
        let response = &terms.connector.response;
        let declared = header("content-type").unwrap_or_default();
        let redactor = Redactor::new(secrets, terms.connector.all_auth().any(|auth| auth.base64));
        let media_type = redactor.text(&declared).split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let is_2xx = (200..300).contains(&status);
        let format = response.stream.filter(|_| is_2xx).or(StreamFormat::of(&media_type));
        let content = if format.is_some() { Content::Text } else { content_of(&media_type) };
        let watches = terms.watches();
        let reply = Reply {
            status,
            content,
            content_type: media_type.chars().take(MEDIA_TYPE_CHARS_MAX).collect(),
            bytes: 0,
            garbled: false,
            is_cut_short: false,
            is_secondhand: false,
            lacked_contact: false,
            is_expected_stream: is_2xx && response.stream.is_some(),
            headers: headers::kept(terms, &redactor, &header),
            watched: Vec::new(),
            head: Vec::new(),
        };
        Self {
            reply,
            decoding: if content == Content::Binary { None } else { Decoding::of(&declared, &redactor) },
            redactor,
            whole: Document::new(&watches),
            opening: if content == Content::Binary { None } else { Some(Vec::new()) },
            is_withheld: !secrets.is_empty() && header("content-encoding").is_some_and(|name| stays_compressed(&name)),
            may_be_error: !is_2xx || !response.error_when.is_empty() || !response.errors.is_empty(),
            has_cost: watches.iter().any(|watch| watch.is_cost),
            events: format.map(|format| Events::new(format, watches)),
        }
    }

    pub fn is_binary(&self) -> bool {
        self.reply.content == Content::Binary
    }

    /// Whether the rest of the reply is of no use.
    pub fn is_finished(&self) -> bool {
        (self.is_withheld && self.reply.garbled) || self.reply.is_cut_short
    }

    pub fn is_stream(&self) -> bool {
        self.events.is_some()
    }

    fn has_event(&self) -> bool {
        self.events.as_ref().is_some_and(Events::has_event)
    }

    /// No more of the stream will be read. Returns the last bytes to store, or `None` if no event has come.
    pub fn cut_short(&mut self) -> Option<Vec<u8>> {
        let clean = self.last_clean_bytes();
        let whole = self.events.as_mut().map(|events| events.whole_events(&clean)).unwrap_or_default();
        self.reply.is_cut_short = true;
        self.has_event().then(|| self.observe(whole).unwrap_or_default())
    }

    pub fn bytes_max(&self) -> usize {
        if self.is_binary() { BINARY_REPLY_BYTES_MAX } else { TEXT_REPLY_BYTES_MAX }
    }

    /// Returns the bytes to store.
    pub fn push(&mut self, piece: &[u8]) -> Result<Vec<u8>, Oversize> {
        if self.is_withheld {
            self.reply.garbled = true;
            return Ok(Vec::new());
        }
        let decoded = self.decoding.as_mut().map(|decoding| decoding.push(piece));
        let mut clean = self.clean(decoded.as_ref().map_or(piece, String::as_bytes));
        let had_event = self.has_event();
        if let Some(events) = &mut self.events {
            clean = events.push(&clean);
        }
        match self.observe(clean) {
            Err(_) if had_event => {
                self.reply.is_cut_short = true;
                Ok(Vec::new())
            }
            other => other,
        }
    }

    fn clean(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut clean = Vec::with_capacity(piece.len());
        match self.opening.take() {
            None => self.redactor.push(piece, &mut clean),
            Some(mut opening) => {
                opening.extend_from_slice(piece);
                if opening.len() < BYTE_ORDER_MARK.len() {
                    self.opening = Some(opening);
                } else {
                    self.redactor.push(opening.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&opening), &mut clean);
                }
            }
        }
        clean
    }

    fn last_clean_bytes(&mut self) -> Vec<u8> {
        let decoded = self.decoding.take().map(Decoding::finish);
        let mut clean = self.clean(decoded.unwrap_or_default().as_bytes());
        self.redactor.push(&self.opening.take().unwrap_or_default(), &mut clean);
        self.redactor.finish(&mut clean);
        clean
    }

    /// Returns the reply and the last bytes to store.
    pub fn finish(mut self) -> Result<(Reply, Vec<u8>), Oversize> {
        let mut last = Vec::new();
        if !self.reply.is_cut_short {
            last = self.last_clean_bytes();
            if let Some(events) = &mut self.events {
                last = [events.push(&last), events.end()].concat();
            }
            last = self.observe(last)?;
        }
        let Self { mut reply, whole, events, may_be_error, has_cost, .. } = self;
        let whole = whole.finish();
        if reply.content != Content::Binary && whole.is_json {
            reply.content = Content::Json;
            reply.watched = whole.watched;
            reply.head = whole.head;
            return Ok((reply, last));
        }
        if reply.content == Content::Json {
            reply.garbled |= reply.bytes > 0;
            reply.content = Content::Text;
        }
        if may_be_error {
            reply.head = whole.head_without_costs();
        }
        if let Some(seen) = events.and_then(Events::into_seen) {
            reply.watched = seen.watched;
            if reply.is_2xx() || has_cost {
                reply.head = seen.last_head;
            }
        }
        Ok((reply, last))
    }

    fn observe(&mut self, clean: Vec<u8>) -> Result<Vec<u8>, Oversize> {
        let bytes = self.reply.bytes.saturating_add(clean.len());
        if bytes > self.bytes_max() {
            return Err(Oversize(self.bytes_max()));
        }
        self.reply.bytes = bytes;
        self.whole.push(&clean);
        Ok(clean)
    }
}

/// The runtime undoes `gzip` and `br`, when the header says exactly that.
fn stays_compressed(content_encoding: &str) -> bool {
    const COMPRESSIONS: [&str; 5] = ["gzip", "br", "deflate", "zstd", "compress"];
    let named = content_encoding.to_ascii_lowercase();
    !["gzip", "br"].contains(&content_encoding) && COMPRESSIONS.iter().any(|name| named.contains(name))
}

/// Providers often label JSON as plain text or not at all, so every textual reply is scanned.
fn content_of(media_type: &str) -> Content {
    const TEXTUAL: [&str; 6] = ["xml", "yaml", "json", "javascript", "urlencoded", "csv"];
    if ["/json", "+json", "dns-json"].iter().any(|ending| media_type.ends_with(ending)) {
        Content::Json
    } else if media_type.is_empty()
        || media_type.starts_with("text/")
        || TEXTUAL.iter().any(|t| media_type.ends_with(t))
    {
        Content::Text
    } else {
        Content::Binary
    }
}
