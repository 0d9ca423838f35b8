//! Cuts a stream into its events, whether they are server-sent events or lines.

use crate::connector::StreamFormat;

const DATA: &[u8] = b"data:";

pub enum Frame<'a> {
    /// Some of an event's data.
    Data(&'a [u8]),
    /// An event is whole, and so many bytes of the piece are left after it.
    End { bytes_after: usize },
}

#[derive(Clone, Copy)]
enum Line {
    /// What is left to match of [`DATA`].
    Start(&'static [u8]),
    Data,
    Other,
}

pub struct Framing {
    format: StreamFormat,
    line: Line,
    after_return: bool,
}

impl StreamFormat {
    /// `media_type` is in lower case.
    pub fn of(media_type: &str) -> Option<Self> {
        if media_type.starts_with("text/event-stream") {
            Some(Self::Events)
        } else if ["ndjson", "jsonl", "jsonlines", "json-lines", "/stream+json"]
            .iter()
            .any(|end| media_type.ends_with(end))
        {
            Some(Self::Lines)
        } else {
            None
        }
    }

    fn first_line(self) -> Line {
        if self == Self::Events { Line::Start(DATA) } else { Line::Data }
    }
}

impl Framing {
    pub fn new(format: StreamFormat) -> Self {
        Self { format, line: format.first_line(), after_return: false }
    }

    pub fn push(&mut self, mut piece: &[u8], mut take: impl FnMut(Frame<'_>)) {
        while let Some((&byte, after_byte)) = piece.split_first() {
            let follows_return = std::mem::replace(&mut self.after_return, byte == b'\r');
            if matches!(byte, b'\r' | b'\n') {
                piece = after_byte;
                if !(follows_return && byte == b'\n') && self.end_line() {
                    take(Frame::End { bytes_after: piece.len() });
                }
            } else if let Line::Start(wanted) = self.line {
                piece = after_byte;
                self.line = matching(wanted, byte);
            } else {
                let line_end = memchr::memchr2(b'\r', b'\n', piece).unwrap_or(piece.len());
                let (text, rest) = piece.split_at_checked(line_end).unwrap_or((piece, &[]));
                piece = rest;
                if let Line::Data = self.line {
                    take(Frame::Data(text));
                }
            }
        }
    }

    /// Returns whether that ends an event.
    fn end_line(&mut self) -> bool {
        let ended = std::mem::replace(&mut self.line, self.format.first_line());
        self.format == StreamFormat::Lines || matches!(ended, Line::Start(DATA))
    }
}

fn matching(wanted: &'static [u8], byte: u8) -> Line {
    match wanted {
        // A byte-order mark.
        DATA if matches!(byte, 0xEF | 0xBB | 0xBF) => Line::Start(DATA),
        [last] if byte == *last => Line::Data,
        [first, rest @ ..] if byte == *first => Line::Start(rest),
        _ => Line::Other,
    }
}
