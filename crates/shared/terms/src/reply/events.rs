//! Watches each event of a stream. A pointer reads the last event that has something there.

use super::{
    Watch,
    document::{Document, Scanned, Watched},
    framing::{Frame, Framing},
};
use crate::connector::StreamFormat;

/// An unfinished event is held back up to this size, so that a stream which is cut short ends with a whole one.
const HELD_BYTES_MAX: usize = 16 * 1024;

pub struct Events {
    framing: Framing,
    reading: Reading,
    held: Vec<u8>,
}

struct Reading {
    watches: Vec<Watch>,
    current: Document,
    has_event: bool,
    last_json: Option<Seen>,
}

/// What the events that are JSON came to.
pub struct Seen {
    pub watched: Vec<Watched>,
    /// The start of the last, which is where an error is.
    pub last_head: Vec<u8>,
}

impl Events {
    pub fn new(format: StreamFormat, watches: Vec<Watch>) -> Self {
        let reading = Reading { current: Document::new(&watches), watches, has_event: false, last_json: None };
        Self { framing: Framing::new(format), reading, held: Vec::new() }
    }

    pub fn has_event(&self) -> bool {
        self.reading.has_event
    }

    /// Returns the bytes that can be passed on.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let whole = self.whole_events(piece);
        if self.held.len() <= HELD_BYTES_MAX {
            return whole;
        }
        [whole, std::mem::take(&mut self.held)].concat()
    }

    /// The same, but never with the start of an unfinished event.
    pub fn whole_events(&mut self, piece: &[u8]) -> Vec<u8> {
        let mut unfinished = None;
        self.framing.push(piece, |frame| match frame {
            Frame::Data(data) => self.reading.current.push(data),
            Frame::End { bytes_after } => {
                self.reading.end_event();
                unfinished = Some(bytes_after);
            }
        });
        self.held.extend_from_slice(piece);
        let Some(unfinished) = unfinished else { return Vec::new() };
        let rest = self.held.split_off(self.held.len().saturating_sub(unfinished));
        std::mem::replace(&mut self.held, rest)
    }

    /// The stream has ended by itself, which ends its last event too. Returns the last bytes.
    pub fn end(&mut self) -> Vec<u8> {
        self.reading.end_event();
        std::mem::take(&mut self.held)
    }

    pub fn into_seen(self) -> Option<Seen> {
        self.reading.last_json
    }
}

impl Reading {
    fn end_event(&mut self) {
        if self.current.is_empty() {
            return;
        }
        self.has_event = true;
        let event: Scanned = std::mem::replace(&mut self.current, Document::new(&self.watches)).finish();
        if !event.is_json {
            return;
        }
        let last_head = event.head_without_costs();
        let mut watched = event.watched;
        let earlier = self.last_json.take().into_iter().flat_map(|seen| seen.watched);
        for (newest, earlier) in watched.iter_mut().zip(earlier) {
            if newest.probe.found.is_none() || (earlier.has_substance() && !newest.has_substance()) {
                *newest = earlier;
            }
        }
        self.last_json = Some(Seen { watched, last_head });
    }
}
