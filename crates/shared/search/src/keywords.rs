//! The keyword index, by BM25F: each field's count of a word is weighted and normalized by length, and the sum
//! saturates once.

use std::collections::{BTreeMap, HashMap};

use crate::{
    Ordinal, direction,
    words::{Kind, Token, tokens, words},
};

const K1: f32 = 1.2;
const B: f32 = 0.75;
const FIELDS: usize = 9;
/// A phrase is there or it is not, so its weight is fixed.
const PHRASE_WEIGHT: u8 = 128;

/// What is left of a listed tool's words, so that many copies cannot crowd a curated tool off the shortlist, and then of its score.
pub(crate) const LISTED_SHARE: f32 = 0.8;

/// The searchable text of one tool.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub id: String,
    pub title: String,
    pub description: String,
    /// Its tags and its capability, one to a line.
    pub labels: String,
    /// One to a line.
    pub use_cases: String,
    pub method: String,
    pub path: String,
    pub provider_name: String,
    /// It is from a public list, where a seller can write anything.
    pub is_listed: bool,
    /// Equal for tools that can stand in for each other.
    pub job: String,
    /// The names and aliases of its provider, categories and groups, one to a line.
    pub topics: String,
    pub parameter_names: String,
    pub parameter_descriptions: String,
}

impl Document {
    /// Each field's text and weight, and whether its phrases are indexed.
    fn fields(&self) -> [(&str, f32, bool); FIELDS] {
        [
            (&self.id, 1.0, false),
            (&self.title, 2.0, true),
            (&self.description, 1.0, false),
            (&self.labels, 1.0, true),
            (&self.use_cases, 1.5, true),
            (&self.path, 0.8, false),
            (&self.topics, 0.6, true),
            (&self.parameter_names, 0.5, false),
            (&self.parameter_descriptions, 0.3, false),
        ]
    }
}

/// The term for two meaningful words in a row. It sorts apart from single words, so no typo is mended into one.
pub(crate) fn phrase(first: &str, second: &str) -> String {
    [" ", first, " ", second].concat()
}

/// How much it says about a tool that it has a term which `having` tools have.
pub fn rarity(having: usize, tool_count: usize) -> f32 {
    (1.0 + (tool_count as f32 - having as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// Stems each spelling once, and numbers the stems.
#[derive(Default)]
struct Stems {
    by_spelling: HashMap<String, usize>,
    numbers: HashMap<String, usize>,
}

impl Stems {
    fn number(&mut self, word: &Token) -> usize {
        if let Some(number) = self.by_spelling.get(&word.text) {
            return *number;
        }
        let next = self.numbers.len();
        let number = *self.numbers.entry(word.stem()).or_insert(next);
        self.by_spelling.insert(word.text.clone(), number);
        number
    }
}

/// One stem, or the two of a phrase.
type Term = (usize, Option<usize>);

pub fn build(documents: &[Document]) -> BTreeMap<String, Vec<(Ordinal, u8)>> {
    let mut stems = Stems::default();
    let mut lists: HashMap<Term, Vec<(Ordinal, u8)>> = HashMap::new();
    let mut split = Vec::new();
    for (tool, document) in (0..=Ordinal::MAX).zip(documents) {
        split.push(document.fields().map(|(text, weight, has_phrases)| {
            let mut numbers = Vec::new();
            for line in text.lines() {
                let mut previous = None;
                for word in words(line) {
                    let number = stems.number(&word);
                    numbers.push(number);
                    if has_phrases
                        && word.kind == Kind::Word
                        && !word.is_filler()
                        && let Some(first) = previous.replace(number)
                    {
                        lists.entry((first, Some(number))).or_default().push((tool, PHRASE_WEIGHT));
                    }
                }
            }
            (numbers, weight)
        }));
    }
    let mut mean_lengths = [0f32; FIELDS];
    for fields in &split {
        for (mean, (numbers, _)) in mean_lengths.iter_mut().zip(fields) {
            *mean += numbers.len() as f32 / documents.len() as f32;
        }
    }
    for (tool, fields) in (0..=Ordinal::MAX).zip(split) {
        let mut counts: BTreeMap<usize, f32> = BTreeMap::new();
        for ((numbers, weight), mean) in fields.into_iter().zip(mean_lengths) {
            let each = weight / (1.0 - B + B * numbers.len() as f32 / mean.max(1.0));
            numbers.into_iter().for_each(|number| *counts.entry(number).or_default() += each);
        }
        let is_listed = documents.get(usize::from(tool)).is_some_and(|document| document.is_listed);
        let full = if is_listed { 255.0 * LISTED_SHARE } else { 255.0 };
        for (number, count) in counts {
            lists.entry((number, None)).or_default().push((tool, (full * count / (count + K1)).ceil() as u8));
        }
    }
    let names: HashMap<usize, &str> = stems.numbers.iter().map(|(stem, number)| (*number, stem.as_str())).collect();
    let name = |number: usize| names.get(&number).copied().unwrap_or_default();
    let named = lists.into_iter().map(|((first, second), mut list)| {
        list.dedup();
        (second.map_or_else(|| name(first).to_owned(), |second| phrase(name(first), name(second))), list)
    });
    named.chain(marks(documents)).collect()
}

/// The term for a word of a provider's name. Its weight is that word's share of the name.
pub(crate) fn provider_term(stem: &str) -> String {
    [" @", stem].concat()
}

/// The terms that the second pass looks up: providers' names, and the directions in what a tool says of itself.
fn marks(documents: &[Document]) -> BTreeMap<String, Vec<(Ordinal, u8)>> {
    let mut lists: BTreeMap<String, Vec<(Ordinal, u8)>> = BTreeMap::new();
    for (tool, document) in (0..=Ordinal::MAX).zip(documents) {
        let mut terms: BTreeMap<String, u8> = BTreeMap::new();
        let name: Vec<Token> = words(&document.provider_name).filter(|word| !word.is_filler()).collect();
        let parts = name.iter().filter(|word| word.kind == Kind::Word).count();
        for word in &name {
            let share = if word.kind == Kind::Joined { 1.0 } else { 1.0 / parts as f32 };
            terms.insert(provider_term(&word.stem()), (255.0 * share) as u8);
        }
        for line in [&document.title, &document.labels, &document.use_cases].into_iter().flat_map(|text| text.lines()) {
            let pairs = direction::pairs(&tokens(line));
            terms.extend(pairs.iter().map(|(from, to)| (direction::term(from, to), PHRASE_WEIGHT)));
        }
        terms.into_iter().for_each(|(term, weight)| lists.entry(term).or_default().push((tool, weight)));
    }
    lists
}
