//! Reads a query: its steps, its words and what each may stand for.

use crate::{
    keywords::{phrase, rarity},
    pieces::{Piece, Pieces},
    postings::{List, Postings},
    spelling,
    words::{Kind, Token, tokens},
};

/// Scores are kept in lanes: the first is for the whole query, and each other for one of its steps.
pub const LANES: usize = 8;
/// Looking for what a word stands for is slow beside the rest, and long queries are full of names.
const GUESSED_WORDS_MAX: usize = 3;
const GUESS_WEIGHT: f32 = 0.8;
const PHRASE_WEIGHT: f32 = 0.3;
const STEP_WORDS_MIN: usize = 2;

/// One bit for each lane that something counts in.
pub type Lanes = u8;

/// The words that the tools and the model know.
#[derive(Clone, Copy)]
pub struct Lexicon<'a> {
    pub words: &'a Postings,
    /// `None` without the model.
    pub vocabulary: Option<&'a Pieces>,
    pub tool_count: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Wanted,
    /// An identifier whose parts are words of their own, so a tool need not have it.
    Joined,
    /// A real word that tools have only as the start of a longer one, which is no match.
    Started,
}

pub struct Word<'a> {
    pub text: String,
    stem: String,
    pub lanes: Lanes,
    pub rarity: f32,
    /// The tools that have it or, for a guess, each word that it may stand for.
    pub lists: Vec<List<'a>>,
    pub role: Role,
}

pub struct Term<'a> {
    pub list: List<'a>,
    pub weight: f32,
    pub lanes: Lanes,
}

#[derive(Default)]
pub struct Query<'a> {
    /// The meaningful words, once each.
    pub words: Vec<Word<'a>>,
    pub terms: Vec<Term<'a>>,
    pub pieces: Vec<(Piece, Lanes)>,
    /// Zero when the query is a single step.
    pub steps: usize,
}

/// The meaningful words of each step. A step ends with a sentence, or at a word that joins two requests.
fn steps(text: &str) -> Vec<Vec<Token>> {
    let ends_sentence = |chunk: &&str| chunk.ends_with(['.', '?', '!', ';']);
    let mut steps = vec![Vec::new()];
    let mut fillers = Vec::new();
    let chunks: Vec<&str> = text.split_whitespace().collect();
    for sentence in chunks.split_inclusive(ends_sentence) {
        for token in tokens(&sentence.join(" ")).into_iter().filter(|token| token.kind != Kind::Punctuation) {
            match (token.is_filler(), steps.last_mut()) {
                (false, Some(step)) => step.push(token),
                _ => {
                    if ["and", "then", "also"].contains(&token.text.as_str()) {
                        steps.push(Vec::new());
                    }
                    fillers.push(token);
                }
            }
        }
        steps.push(Vec::new());
    }
    steps.retain(|step| !step.is_empty());
    if steps.is_empty() { vec![fillers] } else { steps }
}

impl<'a> Query<'a> {
    pub fn read(lexicon: Lexicon<'a>, text: &str) -> Self {
        let steps = steps(text);
        let is_step = |words: &[Token]| words.len() >= STEP_WORDS_MIN;
        let has_steps = steps.iter().filter(|words| is_step(words)).count() > 1;
        let is_one_word = matches!(&steps[..], [words] if words.len() == 1);
        let mut query = Self::default();
        let mut guesses = 0..GUESSED_WORDS_MAX;
        for words in steps {
            let mut lanes: Lanes = 1;
            if has_steps && is_step(&words) {
                query.steps = query.steps.saturating_add(1).min(LANES - 1);
                lanes |= 1 << query.steps;
            }
            let mut previous: Option<String> = None;
            for token in words {
                let stem = token.stem();
                if token.kind == Kind::Word
                    && let Some(first) = previous.replace(stem.clone())
                {
                    let list = lexicon.words.get(&phrase(&first, &stem));
                    if !list.is_empty() {
                        let weight = PHRASE_WEIGHT * rarity(list.len(), lexicon.tool_count);
                        query.terms.push(Term { list, weight, lanes });
                    }
                }
                query.add(lexicon, token, stem, lanes, is_one_word, &mut guesses);
            }
        }
        for word in &query.words {
            // Its own list is the last.
            let is_guess = word.lists.last().is_none_or(|own| own.is_empty());
            let weight = word.rarity * if is_guess { GUESS_WEIGHT } else { 1.0 };
            query.terms.extend(word.lists.iter().map(|list| Term { list: *list, weight, lanes: word.lanes }));
        }
        query
    }

    fn add(
        &mut self,
        lexicon: Lexicon<'a>,
        token: Token,
        stem: String,
        lanes: Lanes,
        is_alone: bool,
        guesses: &mut std::ops::Range<usize>,
    ) {
        let vocabulary = lexicon.vocabulary;
        // The model knows only English. Other scripts would be spelled out letter by letter.
        let has_meaning = token.kind == Kind::Word && token.text.is_ascii();
        let mut pieces = match vocabulary {
            Some(known) if has_meaning => known.of_word(&token.text),
            _ => Vec::new(),
        };
        if let Some(word) = self.words.iter_mut().find(|word| word.stem == stem) {
            word.lanes |= lanes;
        } else {
            let own = lexicon.words.get(&stem);
            let is_real_word = pieces.len() == 1;
            let may_guess = own.is_empty() && token.kind == Kind::Word && token.text.chars().all(char::is_alphabetic);
            let mut readings = Vec::new();
            // A real word is no typo, but on its own it may be the start of another.
            if may_guess && (is_alone || !is_real_word) && guesses.next().is_some() {
                readings = spelling::completions(lexicon.words, &token.text);
                if readings.is_empty() && !is_real_word {
                    readings = spelling::corrections(lexicon.words, &stem, token.text.len());
                }
            }
            if has_meaning
                && !is_real_word
                && let Some((meant, _)) = readings.first()
            {
                // Stemming turns a final `y` into `i`.
                let whole = vocabulary.and_then(|known| known.completing(meant.strip_suffix('i').unwrap_or(meant)));
                if let Some(piece) = whole {
                    pieces = vec![piece];
                }
            }
            let role = match token.kind {
                Kind::Joined => Role::Joined,
                _ if is_real_word && !readings.is_empty() => Role::Started,
                _ => Role::Wanted,
            };
            let lists: Vec<List<'a>> = readings.into_iter().map(|(_, list)| list).chain([own]).collect();
            let having = lists.iter().map(|list| list.len()).fold(0, usize::saturating_add).min(lexicon.tool_count);
            self.words.push(Word {
                text: token.text,
                stem,
                lanes,
                rarity: rarity(having, lexicon.tool_count),
                lists,
                role,
            });
        }
        for piece in pieces {
            match self.pieces.iter_mut().find(|(known, _)| *known == piece) {
                Some((_, earlier)) => *earlier |= lanes,
                None => self.pieces.push((piece, lanes)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_query_is_split_into_steps_of_meaningful_words() {
        let cases: [(&str, &[&str]); 6] = [
            ("What is the weather in Paris?", &["weather paris"]),
            ("find a company and then verify its email", &["find company", "verify email"]),
            ("Search news. Translate it; also speak", &["search news", "translate", "speak"]),
            ("open example.com now", &["open example com now"]),
            // With nothing else to go by, the filler is searched for.
            ("who is it", &["who is it"]),
            ("?!", &[""]),
        ];
        let joined = |step: Vec<Token>| step.into_iter().map(|token| token.text).collect::<Vec<_>>().join(" ");
        for (text, expected) in cases {
            assert_eq!(steps(text).into_iter().map(joined).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
