//! The model's vocabulary, and WordPiece over it. The build and the edge share this, so they split text alike.

use fst::{Automaton, IntoStreamer, Map, Streamer, automaton::Str};

use crate::words::{Kind, tokens};

/// Marks a piece that continues a word.
pub const CONTINUES: &str = "##";

/// A piece's position in the vocabulary, where commoner words come first.
pub type Piece = u32;

pub struct Pieces(Map<Vec<u8>>);

impl Pieces {
    pub fn new<'a>(vocabulary: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let sorted: std::collections::BTreeMap<&str, u64> = vocabulary.into_iter().zip(0..).collect();
        Map::from_iter(sorted).ok().map(Self)
    }

    pub fn open(bytes: Vec<u8>) -> Option<Self> {
        crate::postings::open_map(bytes).map(Self)
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_fst().as_bytes()
    }

    pub fn get(&self, piece: &str) -> Option<Piece> {
        self.0.get(piece)?.try_into().ok()
    }

    /// The commonest word that starts with `prefix`.
    pub(crate) fn completing(&self, prefix: &str) -> Option<Piece> {
        let mut words = self.0.search(Str::new(prefix).starts_with()).into_stream();
        std::iter::from_fn(|| words.next().map(|(_, piece)| piece)).min()?.try_into().ok()
    }

    /// The longest piece that is `marker` and then the start of `text`, and the rest of the text.
    fn longest<'a>(&self, marker: &str, text: &'a [u8]) -> Option<(Piece, &'a [u8])> {
        let fst = self.0.as_fst();
        let mut node = fst.root();
        let mut output = fst::raw::Output::zero();
        let mut found = None;
        let bytes = marker.bytes().map(|byte| (byte, 0)).chain(text.iter().copied().zip(1..));
        for (byte, length) in bytes {
            let Some(step) = node.find_input(byte).map(|index| node.transition(index)) else { break };
            node = fst.node(step.addr);
            output = output.cat(step.out);
            if node.is_final() && length > 0 {
                found = Some((output.cat(node.final_output()).value(), length));
            }
        }
        let (piece, length) = found?;
        Some((piece.try_into().ok()?, text.get(length..)?))
    }

    /// Nothing for a word that the vocabulary cannot spell.
    pub fn of_word(&self, word: &str) -> Vec<Piece> {
        let mut pieces = Vec::new();
        let mut rest = word.as_bytes();
        while !rest.is_empty() {
            let Some((piece, after)) = self.longest(if pieces.is_empty() { "" } else { CONTINUES }, rest) else {
                return Vec::new();
            };
            pieces.push(piece);
            rest = after;
        }
        pieces
    }

    pub fn of_text(&self, text: &str) -> impl Iterator<Item = Piece> {
        tokens(text).into_iter().filter(|token| token.kind != Kind::Joined).flat_map(|token| self.of_word(&token.text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_spelled_with_the_longest_pieces_or_not_at_all() {
        let pieces = Pieces::new(["geo", "code", "##code", "##co", "##r", "geography"]).unwrap();
        let cases: [(&str, &[Piece]); 5] =
            [("code", &[1]), ("geography", &[5]), ("geocoder", &[0, 2, 4]), ("geocor", &[0, 3, 4]), ("geox", &[])];
        for (word, expected) in cases {
            assert_eq!(pieces.of_word(word), expected, "{word}");
        }
    }
}
