//! Watches one JSON text as it goes by: a whole reply, or one event of a stream.

use serde::{Deserialize, Serialize};
use toolbooth_wire::{
    json::scan::{Kind, Scanner, Segment, Visitor},
    limits::{ERROR_BODY_CHARS_MAX, PROBED_VALUE_BYTES_MAX},
};

use super::probe::Probe;
use crate::pointer::Pointer;

const HEAD_BYTES_MAX: usize = 4 * ERROR_BODY_CHARS_MAX;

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

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watched {
    pub watch: Watch,
    pub probe: Probe,
    /// The value's text so far, and the offset that it starts at.
    #[serde(with = "hex")]
    pub kept: Vec<u8>,
    kept_from: usize,
}

pub struct Document {
    scanner: Scanner,
    watched: Vec<Watched>,
    head: Vec<u8>,
    bytes: usize,
}

/// What a text came to.
pub struct Scanned {
    pub is_json: bool,
    pub watched: Vec<Watched>,
    /// Its first bytes.
    pub head: Vec<u8>,
}

impl Document {
    pub fn new(watches: &[Watch]) -> Self {
        let watched = watches.iter().map(|watch| Watched {
            watch: watch.clone(),
            probe: Probe::new(&watch.at, 0..0),
            kept: Vec::new(),
            kept_from: 0,
        });
        Self { scanner: Scanner::default(), watched: watched.collect(), head: Vec::new(), bytes: 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn push(&mut self, piece: &[u8]) {
        let offset = self.bytes;
        self.bytes = offset.saturating_add(piece.len());
        self.head.extend(piece.iter().take(HEAD_BYTES_MAX.saturating_sub(self.head.len())));
        if !self.scanner.is_broken() {
            self.scanner.push(piece, &mut Probes(&mut self.watched));
            self.watched
                .iter_mut()
                .filter(|watched| watched.watch.keep)
                .for_each(|watched| watched.keep(piece, offset));
        }
    }

    pub fn finish(mut self) -> Scanned {
        let is_json = self.scanner.finish(&mut Probes(&mut self.watched));
        Scanned { is_json, watched: self.watched, head: self.head }
    }
}

impl Scanned {
    /// The head, with the operator's costs taken out.
    pub fn head_without_costs(&self) -> Vec<u8> {
        without_costs(&self.head, &self.watched)
    }
}

pub fn without_costs(head: &[u8], watched: &[Watched]) -> Vec<u8> {
    let costs =
        watched.iter().filter(|watched| watched.watch.is_cost).filter_map(|watched| watched.probe.found.as_ref());
    let mut spans: Vec<_> = costs.map(|found| (found.start, found.end)).collect();
    spans.sort_unstable();
    let mut bytes = Vec::new();
    let mut from = 0;
    for (start, end) in spans {
        if let Some(before) = head.get(from..start) {
            bytes.extend_from_slice(before);
            bytes.extend_from_slice(b"\"[REDACTED]\"");
            from = end.unwrap_or(usize::MAX);
        }
    }
    bytes.extend_from_slice(head.get(from..).unwrap_or_default());
    bytes
}

impl Watched {
    /// Copies the part of `piece`, which starts at `offset`, that belongs to the watched value.
    fn keep(&mut self, piece: &[u8], offset: usize) {
        let Some(found) = &self.probe.found else { return };
        let text = &mut self.kept;
        if self.kept_from != found.start {
            self.kept_from = found.start;
            text.clear();
        }
        let end = found.end.map_or(piece.len(), |end| end.saturating_sub(offset));
        let part = piece.get(found.start.saturating_sub(offset)..end).unwrap_or_default();
        text.extend(part.iter().take(PROBED_VALUE_BYTES_MAX.saturating_sub(text.len())));
    }

    /// Whether it found something other than nothing, null or an empty list, object or string.
    pub fn has_substance(&self) -> bool {
        self.probe.found.as_ref().is_some_and(|found| !found.is_empty())
    }
}

struct Probes<'a>(&'a mut [Watched]);

impl Visitor for Probes<'_> {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        self.0.iter_mut().for_each(|watched| watched.probe.open(depth, segment, kind, start));
    }

    fn close(&mut self, depth: usize, end: usize) {
        self.0.iter_mut().for_each(|watched| watched.probe.close(depth, end));
    }
}
