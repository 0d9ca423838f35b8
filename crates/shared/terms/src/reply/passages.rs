//! Finds the passages of a result that have the most of some words. Words that are rare in it count for more.

use std::collections::BTreeMap;

use toolbooth_wire::{json::scan::Scanner, run::Passage};

use super::{Content, characters::json_string_pieces, leaves::Leaves};

const WORDS_MAX: usize = 12;
/// Text is judged in windows of two strides, so any stretch of one stride lies whole in some window.
const STRIDE_BYTES: usize = 160;
const BEFORE_BYTES: usize = 80;
const AFTER_BYTES: usize = 160;
const KEPT_MAX: usize = 2_000;
const SCANNED_AT_ONCE_BYTES: usize = 8 * 1024;
const WINDOWS_PER_PAUSE: usize = 2_000;
const PIECES_PER_PAUSE: usize = 8;

/// One bit for each word, and one for the whole phrase.
type Words = u16;

struct Search {
    /// In lower case, with the phrase last.
    words: Vec<String>,
    wanted: usize,
    windows: usize,
    /// By word.
    windows_with: Vec<usize>,
    /// The first few passages with each set of words.
    kept: BTreeMap<Words, Vec<Passage>>,
    kept_count: usize,
}

/// `under` is a pointer to search below.
pub async fn search(
    content: Content,
    bytes: &[u8],
    (text, under): (&str, &str),
    wanted: usize,
    pause: &impl AsyncFn(),
) -> Vec<Passage> {
    let mut search = Search::new(text, wanted);
    if content != Content::Json {
        let mut offset = 0;
        for chunk in bytes.utf8_chunks() {
            offset = search.read("", chunk.valid(), offset, pause).await;
            offset = offset.saturating_add(usize::from(!chunk.invalid().is_empty()));
        }
        return search.best();
    }
    let mut scanner = Scanner::default();
    let mut leaves = Leaves::default();
    for (piece, count) in bytes.chunks(SCANNED_AT_ONCE_BYTES).chain([b" ".as_slice()]).zip(1..=usize::MAX) {
        // What lies outside the pointer has no windows, and still takes time.
        if count.is_multiple_of(PIECES_PER_PAUSE) {
            pause().await;
        }
        scanner.push(piece, &mut leaves);
        for (pointer, span) in leaves.take() {
            if pointer.strip_prefix(under).is_some_and(|rest| rest.is_empty() || rest.starts_with('/')) {
                search.read_value(&pointer, bytes.get(span).unwrap_or_default(), pause).await;
            }
        }
    }
    search.best()
}

impl Search {
    fn new(text: &str, wanted: usize) -> Self {
        let phrase = text.trim().to_lowercase();
        let words = phrase.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
        let mut words: Vec<String> = words.filter(|word| !word.is_empty()).take(WORDS_MAX).map(String::from).collect();
        words.push(phrase);
        Self { windows_with: vec![0; words.len()], words, wanted, windows: 0, kept: BTreeMap::new(), kept_count: 0 }
    }

    async fn read_value(&mut self, pointer: &str, written: &[u8], pause: &impl AsyncFn()) {
        if !written.starts_with(b"\"") {
            self.read(pointer, &String::from_utf8_lossy(written), 0, pause).await;
            return;
        }
        let mut offset = 0;
        for piece in json_string_pieces(written).map_while(|piece| piece) {
            offset = self.read(pointer, &piece, offset, pause).await;
        }
    }

    /// `offset` is that of the text's first character. Returns the offset after its last.
    async fn read(&mut self, pointer: &str, text: &str, offset: usize, pause: &impl AsyncFn()) -> usize {
        // A short value is often known by its name alone.
        let is_short = offset == 0 && text.len() <= STRIDE_BYTES;
        let name = if is_short { pointer.rsplit('/').next().unwrap_or_default().to_lowercase() } else { String::new() };
        let mut start = 0;
        let mut start_offset = offset;
        while start < text.len() {
            self.judge(pointer, &name, text, (start, start_offset));
            let next = text.ceil_char_boundary(start.saturating_add(STRIDE_BYTES));
            start_offset = start_offset.saturating_add(text.get(start..next).unwrap_or_default().chars().count());
            start = next;
            self.windows = self.windows.saturating_add(1);
            if self.windows.is_multiple_of(WINDOWS_PER_PAUSE) {
                pause().await;
            }
        }
        start_offset
    }

    fn judge(&mut self, pointer: &str, name: &str, text: &str, (start, start_offset): (usize, usize)) {
        let end = text.ceil_char_boundary(start.saturating_add(2 * STRIDE_BYTES));
        let window = text.get(start..end).unwrap_or_default().to_lowercase();
        let mut found: Words = 0;
        let mut places = Vec::new();
        for (bit, (word, count)) in self.words.iter().zip(&mut self.windows_with).enumerate() {
            if let Some(place) = window.find(word).or_else(|| name.find(word).map(|_| 0)) {
                found |= 1 << bit;
                places.extend([place, place.saturating_add(word.len())]);
                *count = count.saturating_add(1);
            }
        }
        let (Some(first), Some(last)) = (places.iter().min(), places.iter().max()) else { return };
        let alike = self.kept.entry(found).or_default();
        // Neighbouring windows show one passage twice.
        if alike.len() >= self.wanted.saturating_mul(2) || (self.kept_count >= KEPT_MAX && !alike.is_empty()) {
            return;
        }
        let from = text.floor_char_boundary(start.saturating_add(*first).saturating_sub(BEFORE_BYTES));
        let to = text.ceil_char_boundary(start.saturating_add(*last).saturating_add(AFTER_BYTES));
        let characters = |from: usize, to: usize| text.get(from..to).unwrap_or_default().chars().count();
        let offset = start_offset.saturating_add(characters(start, from)).saturating_sub(characters(from, start));
        alike.push(Passage {
            pointer: pointer.to_owned(),
            offset,
            text: text.get(from..to).unwrap_or_default().to_owned(),
        });
        self.kept_count = self.kept_count.saturating_add(1);
    }

    fn score(&self, found: Words) -> f32 {
        let rarity = |count: usize| (1.0 + self.windows as f32 / count as f32).ln();
        let counts = self.windows_with.iter().enumerate().filter(|(bit, _)| found >> bit & 1 == 1);
        counts.map(|(_, count)| rarity(*count)).sum()
    }

    /// Passages that score under half of the best are noise.
    fn best(self) -> Vec<Passage> {
        let mut ranked: Vec<(f32, &Vec<Passage>)> =
            self.kept.iter().map(|(found, all)| (self.score(*found), all)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        let least = ranked.first().map_or(0.0, |(score, _)| score / 2.0);
        let mut best: Vec<Passage> = Vec::new();
        for passage in ranked.into_iter().filter(|(score, _)| *score >= least).flat_map(|(_, all)| all) {
            if best.len() < self.wanted && !best.iter().any(|other| overlap(other, passage)) {
                best.push(passage.clone());
            }
        }
        best
    }
}

fn overlap(a: &Passage, b: &Passage) -> bool {
    let end = |passage: &Passage| passage.offset.saturating_add(passage.text.chars().count());
    a.pointer == b.pointer && a.offset < end(b) && b.offset < end(a)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_search_gives_way_all_through_a_result_whatever_its_pointer_leaves_out() {
        for rows in [json!(vec![0; 500_000]), json!(vec![[(); 0]; 350_000]), json!("x".repeat(1_000_000))] {
            let text = json!({"rows": rows, "meta": "x"}).to_string();
            for under in ["", "/meta", "/nowhere"] {
                let pauses = std::cell::Cell::new(0);
                let pause = async || pauses.set(pauses.get() + 1);
                search(Content::Json, text.as_bytes(), ("x", under), 3, &pause).now_or_never().unwrap();
                assert!(pauses.get() >= 15, "{} pauses in a megabyte under `{under}`", pauses.get());
            }
        }
    }

    #[test]
    fn a_passage_is_found_wherever_it_lies_and_its_offset_leads_to_it() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let filler = |count| "The café is open, and the harbour is near.\n".repeat(count);
            let page =
                format!("{}The Harbour DEPTH is 14 m. {}", filler(random.usize(..300)), filler(random.usize(..300)));
            let wrapped = json!({"pages": [{"text": page}]}).to_string();
            for (content, text, pointer) in [(Content::Text, &page, ""), (Content::Json, &wrapped, "/pages/0/text")] {
                let query = ("what is the harbour depth?", "");
                let found = search(content, text.as_bytes(), query, 3, &async || ()).now_or_never().unwrap();
                assert!(found[0].text.contains("DEPTH is 14 m") && found[0].pointer == pointer, "{found:?}");
                assert!(page.chars().skip(found[0].offset).collect::<String>().starts_with(&found[0].text));
            }
        }
    }
}
