//! Finds the indexed words that a misspelled or unfinished one may stand for.

use fst::{Automaton, IntoStreamer, Streamer, automaton::Str};

use crate::postings::{List, Postings};

const READINGS_MAX: usize = 4;
const VISITED_MAX: usize = 200;
const PREFIX_BYTES_MIN: usize = 3;
/// Shorter words have too many neighbours.
const ONE_SLIP_BYTES_MIN: usize = 4;
const TWO_SLIPS_BYTES_MIN: usize = 9;
const WORD_BYTES_MAX: usize = 31;

type Row = [u8; WORD_BYTES_MAX + 1];

/// Accepts words with the same first letter that are within `slips` insertions, deletions, changes or swaps. The
/// automaton in `fst` builds a whole table for each word, which takes longer than the rest of a search.
struct Near<'a> {
    word: &'a [u8],
    slips: u8,
}

#[derive(Clone)]
struct Distances {
    /// From what has been read to each prefix of the word.
    row: Row,
    row_before: Row,
    last: Option<u8>,
}

impl Automaton for Near<'_> {
    /// `None` once nothing can match.
    type State = Option<Distances>;

    fn start(&self) -> Self::State {
        Some(Distances { row: std::array::from_fn(|length| length as u8), row_before: [u8::MAX; _], last: None })
    }

    fn is_match(&self, state: &Self::State) -> bool {
        state.as_ref().and_then(|state| state.row.get(self.word.len())).is_some_and(|distance| *distance <= self.slips)
    }

    fn can_match(&self, state: &Self::State) -> bool {
        state.is_some()
    }

    fn accept(&self, state: &Self::State, byte: u8) -> Self::State {
        let state = state.as_ref()?;
        if state.last.is_none() && self.word.first() != Some(&byte) {
            return None;
        }
        let mut row = [u8::MAX; _];
        let [first, rest @ ..]: &mut Row = &mut row;
        *first = state.row[0].saturating_add(1);
        let mut left = *first;
        let mut least = *first;
        let mut previous = None;
        let above = state.row.iter().zip(state.row.iter().skip(1)).zip([u8::MAX].iter().chain(&state.row_before));
        for ((cell, wanted), ((diagonal, up), before_swap)) in rest.iter_mut().zip(self.word).zip(above) {
            let swapped = if previous == Some(byte) && state.last == Some(*wanted) { *before_swap } else { u8::MAX };
            *cell =
                left.min(*up).min(swapped).saturating_add(1).min(diagonal.saturating_add(u8::from(*wanted != byte)));
            left = *cell;
            least = least.min(*cell);
            previous = Some(*wanted);
        }
        (least <= self.slips).then_some(Distances { row, row_before: state.row, last: Some(byte) })
    }
}

/// The stems that the most tools have come first.
fn readings(index: &Postings, automaton: impl Automaton) -> Vec<(String, List<'_>)> {
    let mut stream = index.terms().search(automaton).into_stream();
    let next = || stream.next().map(|(stem, place)| (String::from_utf8_lossy(stem).into_owned(), index.at(place)));
    let mut found: Vec<_> = std::iter::from_fn(next).take(VISITED_MAX).collect();
    found.sort_by_key(|(_, list)| std::cmp::Reverse(list.len()));
    found.truncate(READINGS_MAX);
    found
}

pub fn completions<'a>(index: &'a Postings, start: &str) -> Vec<(String, List<'a>)> {
    if start.len() < PREFIX_BYTES_MIN { Vec::new() } else { readings(index, Str::new(start).starts_with()) }
}

/// `typed_bytes` is the word's length before it was stemmed.
pub fn corrections<'a>(index: &'a Postings, stem: &str, typed_bytes: usize) -> Vec<(String, List<'a>)> {
    let most = match typed_bytes {
        ONE_SLIP_BYTES_MIN..TWO_SLIPS_BYTES_MIN => 1,
        TWO_SLIPS_BYTES_MIN..=WORD_BYTES_MAX => 2,
        _ => 0,
    };
    let mut nearest_first = (1..=most).map(|slips| readings(index, Near { word: stem.as_bytes(), slips }));
    nearest_first.find(|found| !found.is_empty()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each stem with how many tools have it.
    fn index() -> Postings {
        let stems = [("map", 1), ("weather", 1), ("wealth", 2), ("currenc", 1), ("geolocat", 1)];
        let lists = stems.map(|(stem, tools)| (stem.to_owned(), (0..tools).map(|tool| (tool, 1)).collect()));
        let (terms, lists) = Postings::build(&lists.into()).unwrap();
        Postings::open(terms, lists).unwrap()
    }

    fn stems(readings: Vec<(String, List<'_>)>) -> Vec<String> {
        readings.into_iter().map(|(stem, _)| stem).collect()
    }

    #[test]
    fn a_longer_word_may_have_more_slips() {
        let cases: [(&str, &[&str]); 6] = [
            ("mop", &[]),
            ("mapp", &["map"]),
            ("waether", &["weather"]),
            ("feather", &[]),
            ("corranc", &[]),
            ("gaolocatt", &["geolocat"]),
        ];
        for (typed, expected) in cases {
            assert_eq!(stems(corrections(&index(), typed, typed.len())), expected, "{typed}");
        }
    }

    #[test]
    fn three_letters_are_completed_with_the_commonest_first() {
        let cases: [(&str, &[&str]); 3] = [("we", &[]), ("wea", &["wealth", "weather"]), ("weat", &["weather"])];
        for (typed, expected) in cases {
            assert_eq!(stems(completions(&index(), typed)), expected, "{typed}");
        }
    }

    #[test]
    fn the_automaton_agrees_with_the_edit_distance() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut word = || (0..random.usize(1..8)).map(|_| random.char('a'..='c')).collect::<String>();
        for slips in [1, 2].into_iter().cycle().take(20_000) {
            let typed = word();
            let known = word();
            let near = Near { word: typed.as_bytes(), slips };
            let accepted = near.is_match(&known.bytes().fold(near.start(), |state, byte| near.accept(&state, byte)));
            let is_near = strsim::osa_distance(&typed, &known) <= usize::from(slips);
            assert_eq!(accepted, is_near && typed.bytes().next() == known.bytes().next(), "{typed} {known}");
        }
    }
}
