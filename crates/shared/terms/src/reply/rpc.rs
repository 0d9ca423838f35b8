//! Takes the answer out of a JSON-RPC reply as it streams past, whether that is one JSON message or an event stream
//! with notifications around it. The answer is the `result`, or `{"error": …}`.

use serde_json::Value;
use toolbooth_wire::json::scan::{Kind, Scanner, Segment, Visitor};

use super::framing::{Frame, Framing};
use crate::connector::StreamFormat;

/// A larger request from the server gets no answer.
const REQUEST_BYTES_MAX: usize = 16 * 1024;

/// Where the answer is in the current message.
#[derive(Default)]
struct Span {
    start: Option<usize>,
    end: Option<usize>,
    is_error: bool,
}

impl Visitor for Span {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize) {
        if depth == 1 && kind == Kind::Object && self.start.is_none() && (segment.is("result") || segment.is("error")) {
            self.start = Some(start);
            self.is_error = segment.is("error");
        }
    }

    fn close(&mut self, depth: usize, end: usize) {
        if depth == 1 && self.start.is_some() {
            self.end.get_or_insert(end);
        }
    }
}

pub struct RpcAnswer {
    /// `None` when the reply is not an event stream.
    framing: Option<Framing>,
    message: Message,
    requests: Vec<Value>,
}

#[derive(Default)]
struct Message {
    scanner: Scanner,
    scanned: usize,
    span: Span,
    /// The start of one that is not known to be the answer.
    text: Vec<u8>,
}

impl RpcAnswer {
    pub fn new(content_type: Option<&str>) -> Self {
        let format = StreamFormat::of(&content_type.unwrap_or_default().to_ascii_lowercase());
        let framing = format.filter(|format| *format == StreamFormat::Events).map(Framing::new);
        Self { framing, message: Message::default(), requests: Vec::new() }
    }

    /// A server may keep its stream open after it has answered.
    pub fn is_complete(&self) -> bool {
        self.message.span.end.is_some()
    }

    /// What the server has asked of us since this was last called. It may be waiting for the answers.
    pub fn take_requests(&mut self) -> Vec<Value> {
        std::mem::take(&mut self.requests)
    }

    /// Returns the bytes of `piece` that are the answer's.
    pub fn push(&mut self, piece: &[u8]) -> Vec<u8> {
        let Self { framing, message, requests } = self;
        let mut answer = Vec::new();
        let mut take = |frame: Frame<'_>| match frame {
            Frame::Data(data) if message.span.end.is_none() => message.scan(data, &mut answer),
            // An answer that the end of its event cuts short stays broken.
            Frame::End { .. } if message.span.start.is_none() => requests.extend(std::mem::take(message).as_request()),
            _ => {}
        };
        match framing {
            Some(framing) => framing.push(piece, take),
            None => take(Frame::Data(piece)),
        }
        answer
    }
}

impl Message {
    fn as_request(&self) -> Option<Value> {
        let message: Value = serde_json::from_slice(&self.text).ok()?;
        (message.get("id").is_some() && message.get("method").is_some()).then_some(message)
    }

    fn scan(&mut self, data: &[u8], answer: &mut Vec<u8>) {
        let offset = self.scanned;
        let had_begun = self.span.start.is_some();
        self.scanner.push(data, &mut self.span);
        self.scanned = offset.saturating_add(data.len());
        let Span { start: Some(start), end, is_error } = self.span else {
            return self.text.extend(data.iter().take(REQUEST_BYTES_MAX.saturating_sub(self.text.len())));
        };
        if is_error && !had_begun {
            answer.extend_from_slice(br#"{"error":"#);
        }
        let from = start.saturating_sub(offset);
        let to = end.unwrap_or(self.scanned).saturating_sub(offset);
        answer.extend_from_slice(data.get(from..to).unwrap_or_default());
        if is_error && end.is_some() {
            answer.push(b'}');
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_answer_is_the_same_wherever_the_pieces_break() {
        let result = r#"{"content":[{"text":"data: \"result\": }"}],"n":12345678901234567890}"#;
        let note = r#"{"method":"notifications/message","params":{"result":{},"error":{}}}"#;
        let stream = format!(
            "\u{feff}: hello\nid: 1\ndata:\n\ndata: {note}\n\nevent: message\ndata: {{\"id\":1,\ndata:\"result\":{result}}}\n\ndata: {note}\n\n"
        );
        let cases = [
            ("application/json", format!(r#"{{"result": {result}, "id": 1}}"#), result),
            ("application/json", r#"{"id":1,"error":{"code":-1}}"#.to_owned(), r#"{"error":{"code":-1}}"#),
            ("text/event-stream", stream.replace('\n', "\r\n"), result),
            ("text/event-stream", stream.replace('\n', "\r"), result),
            ("Text/Event-Stream; charset=utf-8", stream, result),
        ];
        for (seed, (content_type, reply, wanted)) in (0..500).zip(cases.iter().cycle()) {
            let mut reader = RpcAnswer::new(Some(content_type));
            let pieces = reply.as_bytes().chunks(fastrand::Rng::with_seed(seed).usize(1..reply.len()));
            let answer: Vec<u8> = pieces.flat_map(|piece| reader.push(piece)).collect();
            assert_eq!(
                (String::from_utf8_lossy(&answer).as_ref(), reader.is_complete()),
                (*wanted, true),
                "seed {seed}"
            );
        }
    }
}
