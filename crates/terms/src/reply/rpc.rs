//! Takes the answer out of a JSON-RPC reply as it streams past, whether that is one JSON message or an event stream
//! with notifications around it. The answer is the `result`, or `{"error": …}`.

use super::scan::{Kind, Scanner, Segment, Visitor};

const DATA: &[u8] = b"data:";

#[derive(Clone, Copy)]
enum Line {
    /// What is left to match of [`DATA`].
    Start(&'static [u8]),
    Data,
    Other,
}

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
    line: Option<Line>,
    after_return: bool,
    scanner: Scanner,
    scanned: usize,
    span: Span,
}

impl RpcAnswer {
    pub fn new(content_type: Option<&str>) -> Self {
        let is_stream = content_type.is_some_and(|name| name.to_ascii_lowercase().starts_with("text/event-stream"));
        Self {
            line: if is_stream { Some(Line::Start(DATA)) } else { None },
            after_return: false,
            scanner: Scanner::default(),
            scanned: 0,
            span: Span::default(),
        }
    }

    /// A server may keep its stream open after it has answered.
    pub fn is_complete(&self) -> bool {
        self.span.end.is_some()
    }

    /// Returns the bytes of `piece` that are the answer's.
    pub fn push(&mut self, mut piece: &[u8]) -> Vec<u8> {
        let mut answer = Vec::new();
        while !self.is_complete()
            && let Some((&byte, rest)) = piece.split_first()
        {
            let follows_return = std::mem::replace(&mut self.after_return, byte == b'\r');
            let line_end = || piece.iter().position(|byte| matches!(byte, b'\r' | b'\n')).unwrap_or(piece.len());
            let (line, taken) = match (self.line, byte) {
                (None, _) => (None, piece.len()),
                (Some(Line::Data), byte) if !matches!(byte, b'\r' | b'\n') => (self.line, line_end()),
                (Some(line), _) => {
                    if !(follows_return && byte == b'\n') {
                        self.line = Some(self.after(line, byte));
                    }
                    piece = rest;
                    continue;
                }
            };
            let (data, rest) = piece.split_at_checked(taken).unwrap_or((piece, &[]));
            self.scan(data, &mut answer);
            self.line = line;
            piece = rest;
        }
        answer
    }

    fn after(&mut self, line: Line, byte: u8) -> Line {
        match (line, byte) {
            // A blank line ends an event. An answer that it cuts short stays broken.
            (Line::Start(DATA), b'\r' | b'\n') if self.span.start.is_none() => {
                self.scanner = Scanner::default();
                self.scanned = 0;
                line
            }
            (_, b'\r' | b'\n') => Line::Start(DATA),
            // A byte-order mark.
            (Line::Start(DATA), 0xEF | 0xBB | 0xBF) => line,
            (Line::Start([last]), _) if byte == *last => Line::Data,
            (Line::Start([first, rest @ ..]), _) if byte == *first => Line::Start(rest),
            _ => Line::Other,
        }
    }

    fn scan(&mut self, data: &[u8], answer: &mut Vec<u8>) {
        let offset = self.scanned;
        let had_begun = self.span.start.is_some();
        self.scanner.push(data, &mut self.span);
        self.scanned = offset.saturating_add(data.len());
        let Span { start: Some(start), end, is_error } = self.span else { return };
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
