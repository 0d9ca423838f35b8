//! Takes some characters out of a long text, without making a copy of all of it.

use std::ops::Range;

use toolbooth_wire::json;

/// A JSON string is decoded about this much at a time.
const PIECE_BYTES: usize = 32 * 1024;

pub struct Characters {
    wanted: Range<usize>,
    /// Of the part, once it is escaped. `None` when a character has not fitted.
    bytes_left: Option<usize>,
    part: String,
    seen: usize,
}

impl Characters {
    pub fn new(wanted: Range<usize>, bytes_max: usize) -> Self {
        Self { wanted, bytes_left: Some(bytes_max), part: String::new(), seen: 0 }
    }

    pub fn of_text(mut self, bytes: &[u8]) -> Self {
        for chunk in bytes.utf8_chunks() {
            self.push(chunk.valid());
            if !chunk.invalid().is_empty() {
                self.push("\u{fffd}");
            }
        }
        self
    }

    /// `None` if it is not text, as when it has half of a surrogate pair.
    pub fn of_json_string(mut self, quoted: &[u8]) -> Option<Self> {
        for piece in json_string_pieces(quoted) {
            self.push(&piece?);
        }
        Some(self)
    }

    fn push(&mut self, piece: &str) {
        let first = self.seen;
        self.seen = first.saturating_add(piece.chars().count());
        if self.seen <= self.wanted.start {
            return;
        }
        let skipped = self.wanted.start.saturating_sub(first);
        for character in piece.chars().take(self.wanted.end.saturating_sub(first)).skip(skipped) {
            self.bytes_left = self.bytes_left.and_then(|left| left.checked_sub(escaped_bytes(character)));
            if self.bytes_left.is_none() {
                return;
            }
            self.part.push(character);
        }
    }

    pub fn as_json(&self) -> String {
        json::text(&self.part)
    }

    pub fn taken(&self) -> usize {
        self.part.chars().count()
    }

    pub fn total(&self) -> usize {
        self.seen
    }
}

/// Decodes a JSON string a piece at a time. A piece that is not text is `None`.
pub fn json_string_pieces(quoted: &[u8]) -> impl Iterator<Item = Option<String>> {
    let mut rest = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    std::iter::from_fn(move || {
        let (piece, after) = rest.split_at_checked(piece_length(rest))?;
        rest = after;
        if piece.is_empty() { None } else { Some(serde_json::from_slice(&[b"\"", piece, b"\""].concat()).ok()) }
    })
}

/// At most.
fn escaped_bytes(character: char) -> usize {
    match character {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        ..' ' => 6,
        _ => character.len_utf8(),
    }
}

/// A piece ends between characters, and never inside an escape or a surrogate pair.
fn piece_length(escaped: &[u8]) -> usize {
    let mut length = 0usize;
    loop {
        let step = match escaped.get(length..).unwrap_or_default() {
            [] => return length.min(escaped.len()),
            [0x80..=0xbf, ..] => 1,
            _ if length >= PIECE_BYTES => return length,
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => 1,
        };
        length = length.saturating_add(step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_is_the_same_wherever_the_pieces_break() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..10 {
            let spelling = |_| random.choice(["a", "é", "🦀", r"\\", r"\n", r"\u00e9", r"\ud83e\udd80"]).unwrap();
            let quoted = format!("\"{}\"", (0..30_000).map(spelling).collect::<String>());
            let text: String = serde_json::from_str(&quoted).unwrap();
            let start = random.usize(..20_000);
            let expected: String = text.chars().skip(start).take(15_000).collect();

            let wanted = || Characters::new(start..start + 15_000, usize::MAX);
            for found in [wanted().of_json_string(quoted.as_bytes()).unwrap(), wanted().of_text(text.as_bytes())] {
                assert!(found.as_json() == json::text(&expected) && found.total() == 30_000);
            }
        }
    }
}
