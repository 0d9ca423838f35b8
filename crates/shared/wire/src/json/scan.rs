//! A JSON scanner that takes its text in pieces and keeps none of it but the current key.
//! Parsers that build values, or even whole tokens, would hold a 12 MiB string in memory.

use crate::limits::REPLY_DEPTH_MAX;

/// No pointer in a catalog has a longer segment.
const KEY_BYTES_MAX: usize = 4 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Kind {
    Object,
    Array,
    String,
    Number,
    True,
    False,
    Null,
}

/// How a value is reached from its parent.
#[derive(Clone, Copy)]
pub enum Segment<'a> {
    Root,
    Index(usize),
    /// As written, escapes included, and where its opening quote is.
    Key(&'a [u8], usize),
}

/// The root is at depth 0. Offsets count from the start of the whole text.
pub trait Visitor {
    fn open(&mut self, depth: usize, segment: Segment<'_>, kind: Kind, start: usize);
    fn close(&mut self, depth: usize, end: usize);
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Value,
    ValueOrEnd,
    Key,
    KeyOrEnd,
    Colon,
    AfterValue,
    Text {
        key: bool,
    },
    Escape {
        key: bool,
    },
    Hex {
        key: bool,
        left: u8,
    },
    Literal(&'static [u8]),
    Number(Digits),
    Broken,
}

#[derive(Clone, Copy, PartialEq)]
enum Digits {
    Sign,
    Zero,
    Whole,
    Point,
    Fraction,
    E,
    ExponentSign,
    Exponent,
}

impl Digits {
    fn followed_by(self, byte: u8) -> Option<Self> {
        use Digits::*;
        match (self, byte) {
            (Sign, b'0') => Some(Zero),
            (Sign | Whole, b'0'..=b'9') => Some(Whole),
            (Zero | Whole, b'.') => Some(Point),
            (Point | Fraction, b'0'..=b'9') => Some(Fraction),
            (Zero | Whole | Fraction, b'e' | b'E') => Some(E),
            (E, b'+' | b'-') => Some(ExponentSign),
            (E | ExponentSign | Exponent, b'0'..=b'9') => Some(Exponent),
            _ => None,
        }
    }

    fn is_complete(self) -> bool {
        matches!(self, Self::Zero | Self::Whole | Self::Fraction | Self::Exponent)
    }
}

#[derive(Default)]
pub struct Scanner {
    state: State,
    /// For each open container: an array's next index, or `None` for an object.
    open: Vec<Option<usize>>,
    key: Vec<u8>,
    key_start: usize,
    offset: usize,
}

impl Scanner {
    pub fn is_broken(&self) -> bool {
        self.state == State::Broken
    }

    /// For a long text that is all there. It awaits `pause` now and then, so that other work need not wait for it.
    pub async fn push_in_slices(&mut self, text: &[u8], visitor: &mut impl Visitor, pause: &impl AsyncFn()) {
        const SLICE_BYTES: usize = 512 * 1024;
        for (index, piece) in text.chunks(SLICE_BYTES).enumerate() {
            if index > 0 {
                pause().await;
            }
            self.push(piece, visitor);
        }
    }

    pub fn push(&mut self, mut bytes: &[u8], visitor: &mut impl Visitor) {
        while !self.is_broken()
            && let Some((&byte, rest)) = bytes.split_first()
        {
            if self.state == (State::Text { key: false }) && is_plain(byte) {
                let plain = bytes.iter().position(|byte| !is_plain(*byte)).unwrap_or(bytes.len());
                self.offset = self.offset.saturating_add(plain);
                bytes = bytes.get(plain..).unwrap_or_default();
                continue;
            }
            self.state = self.next(byte, visitor);
            self.offset = self.offset.saturating_add(1);
            bytes = rest;
        }
    }

    /// Whether the text was exactly one JSON value.
    pub fn finish(&mut self, visitor: &mut impl Visitor) -> bool {
        self.push(b" ", visitor);
        self.state == State::AfterValue && self.open.is_empty()
    }

    fn next(&mut self, byte: u8, visitor: &mut impl Visitor) -> State {
        use State::*;
        if let Text { key: true } | Escape { key: true } | Hex { key: true, .. } = self.state
            && self.key.len() < KEY_BYTES_MAX
        {
            self.key.push(byte);
        }
        match (self.state, byte) {
            (Text { key: true }, b'"') => Colon,
            (Text { key: false }, b'"') => self.close(visitor),
            (Text { key }, b'\\') => Escape { key },
            (Text { key }, 0x20..) => Text { key },
            (Escape { key }, b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't') => Text { key },
            (Escape { key }, b'u') => Hex { key, left: 3 },
            (Hex { key, left }, _) if byte.is_ascii_hexdigit() => {
                left.checked_sub(1).map_or(Text { key }, |left| Hex { key, left })
            }
            (Literal([last]), _) if byte == *last => self.close(visitor),
            (Literal([first, rest @ ..]), _) if byte == *first => Literal(rest),
            (Number(digits), _) => match digits.followed_by(byte) {
                Some(digits) => Number(digits),
                None if digits.is_complete() => {
                    visitor.close(self.open.len(), self.offset);
                    self.state = AfterValue;
                    self.next(byte, visitor)
                }
                None => Broken,
            },
            (Value | ValueOrEnd | Key | KeyOrEnd | Colon | AfterValue, b' ' | b'\t' | b'\n' | b'\r') => self.state,
            (ValueOrEnd | AfterValue, b']') if matches!(self.open.last(), Some(Some(_))) => self.leave(visitor),
            (KeyOrEnd | AfterValue, b'}') if matches!(self.open.last(), Some(None)) => self.leave(visitor),
            (AfterValue, b',') => self.open.last().map_or(Broken, |index| if index.is_some() { Value } else { Key }),
            (Key | KeyOrEnd, b'"') => {
                self.key.clear();
                self.key.push(byte);
                self.key_start = self.offset;
                Text { key: true }
            }
            (Colon, b':') => Value,
            (Value | ValueOrEnd, _) => self.begin(byte, visitor),
            _ => Broken,
        }
    }

    fn begin(&mut self, byte: u8, visitor: &mut impl Visitor) -> State {
        let (kind, state) = match byte {
            b'{' => (Kind::Object, State::KeyOrEnd),
            b'[' => (Kind::Array, State::ValueOrEnd),
            b'"' => (Kind::String, State::Text { key: false }),
            b't' => (Kind::True, State::Literal(b"rue")),
            b'f' => (Kind::False, State::Literal(b"alse")),
            b'n' => (Kind::Null, State::Literal(b"ull")),
            b'-' => (Kind::Number, State::Number(Digits::Sign)),
            b'0'..=b'9' => (Kind::Number, Digits::Sign.followed_by(byte).map_or(State::Broken, State::Number)),
            _ => return State::Broken,
        };
        let depth = self.open.len();
        let segment = match self.open.last_mut() {
            None => Segment::Root,
            Some(Some(index)) => Segment::Index(std::mem::replace(index, index.saturating_add(1))),
            Some(None) => Segment::Key(&self.key, self.key_start),
        };
        visitor.open(depth, segment, kind, self.offset);
        match kind {
            Kind::Object | Kind::Array if depth >= REPLY_DEPTH_MAX => return State::Broken,
            Kind::Object => self.open.push(None),
            Kind::Array => self.open.push(Some(0)),
            _ => {}
        }
        state
    }

    fn leave(&mut self, visitor: &mut impl Visitor) -> State {
        self.open.pop();
        self.close(visitor)
    }

    fn close(&mut self, visitor: &mut impl Visitor) -> State {
        visitor.close(self.open.len(), self.offset.saturating_add(1));
        State::AfterValue
    }
}

fn is_plain(byte: u8) -> bool {
    byte >= 0x20 && byte != b'"' && byte != b'\\'
}

impl Segment<'_> {
    /// Whether this is the segment that a pointer calls `name`.
    pub fn is(&self, name: &str) -> bool {
        match *self {
            Self::Root => false,
            Self::Index(index) => name.parse() == Ok(index) && (name == "0" || !name.starts_with(['0', '+'])),
            Self::Key(quoted, _) if quoted.contains(&b'\\') => {
                serde_json::from_slice::<String>(quoted).is_ok_and(|key| key == name)
            }
            Self::Key(quoted, _) => matches!(quoted, [_, key @ .., b'"'] if key == name.as_bytes()),
        }
    }
}
