//! Reads a query: its steps, its words and what each may stand for.

use crate::{
    action::{Action, speaks_of_many},
    direction,
    keywords::{phrase, provider_term, rarity},
    language::{self, Sign},
    pieces::{Piece, Pieces},
    postings::{List, Postings},
    spelling,
    values::{Form, chunks},
    words::{Kind, Token, tokens},
};

/// Scores are kept in lanes: the first is for the whole query, and each other for one of its steps.
pub const LANES: usize = 8;
/// Looking for what a word stands for is slow beside the rest, and long queries are full of names.
const GUESSED_WORDS_MAX: usize = 3;
const GUESS_WEIGHT: f32 = 0.8;
const PHRASE_WEIGHT: f32 = 0.3;
const VALUE_WEIGHT: f32 = 0.3;
const IMPLIED_WEIGHT: f32 = 0.5;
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
    /// A name, number, address or quotation, which counts for little and has no meaning.
    pub is_value: bool,
    is_name: bool,
    pub pieces: Vec<Piece>,
}

impl Word<'_> {
    pub fn importance(&self) -> f32 {
        if self.is_value { VALUE_WEIGHT * self.rarity } else { self.rarity }
    }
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
    /// Its tokens but for the values, filler included.
    own_tokens: Vec<Token>,
    implied: Vec<&'static str>,
}

/// A meaningful word, as it was typed.
struct Typed {
    token: Token,
    form: Form,
}

/// What the second pass compares a tool with.
pub struct Intent<'a> {
    pub action: Action,
    pub wants_many: bool,
    /// The tools of each provider that it may name.
    pub providers: Vec<List<'a>>,
    /// For each direction in it, the tools that go that way and those that go the other.
    pub directions: Vec<[List<'a>; 2]>,
}

/// The meaningful words of each step, and the tokens that are not values. A step ends with a sentence, or at a word that
/// joins two requests.
fn steps(text: &str) -> (Vec<Vec<Typed>>, Vec<Token>) {
    let mut steps = vec![Vec::new()];
    let mut own_tokens = Vec::new();
    for chunk in chunks(text) {
        let is_value = matches!(chunk.form, Form::Value(_));
        for token in tokens(chunk.text).into_iter().filter(|token| token.kind != Kind::Punctuation) {
            if !is_value {
                own_tokens.push(token.clone());
            }
            match (token.is_filler(), steps.last_mut()) {
                (false, Some(step)) => step.push(Typed { token, form: chunk.form }),
                _ if !is_value && ["and", "then", "also"].contains(&token.text.as_str()) => steps.push(Vec::new()),
                _ => {}
            }
        }
        if chunk.ends_sentence || chunk.ends_request {
            steps.push(Vec::new());
        }
    }
    steps.retain(|step| !step.is_empty());
    // With nothing else to go by, the filler or the values are searched for.
    if steps.is_empty() {
        steps.push(own_tokens.iter().map(|token| Typed { token: token.clone(), form: Form::Plain }).collect());
    }
    if steps.iter().flatten().all(|typed| typed.form != Form::Plain) {
        steps.iter_mut().flatten().for_each(|typed| typed.form = Form::Plain);
    }
    (steps, own_tokens)
}

impl<'a> Query<'a> {
    pub fn read(lexicon: Lexicon<'a>, text: &str) -> Self {
        let (steps, own_tokens) = steps(text);
        let is_step = |words: &[Typed]| {
            words.iter().filter(|typed| !matches!(typed.form, Form::Value(_))).count() >= STEP_WORDS_MIN
        };
        let has_steps = steps.iter().filter(|words| is_step(words)).count() > 1;
        let is_one_word = matches!(&steps[..], [words] if words.len() == 1);
        let mut query = Self { own_tokens, ..Self::default() };
        let mut guesses = 0..GUESSED_WORDS_MAX;
        for words in steps {
            let mut lanes: Lanes = 1;
            if has_steps && is_step(&words) {
                query.steps = query.steps.saturating_add(1).min(LANES - 1);
                lanes |= 1 << query.steps;
            }
            let mut previous: Option<String> = None;
            for typed in words {
                let stem = typed.token.stem();
                if let Form::Value(Some(kind)) = typed.form {
                    query.imply(lexicon, kind, lanes);
                }
                if typed.token.kind == Kind::Word
                    && !matches!(typed.form, Form::Value(_))
                    && let Some(first) = previous.replace(stem.clone())
                {
                    let list = lexicon.words.get(&phrase(&first, &stem));
                    if !list.is_empty() {
                        let weight = PHRASE_WEIGHT * rarity(list.len(), lexicon.tool_count);
                        query.terms.push(Term { list, weight, lanes });
                    }
                }
                query.add(lexicon, typed, stem, lanes, is_one_word, &mut guesses);
            }
        }
        for word in &query.words {
            // Its own list is the last.
            let is_guess = word.lists.last().is_none_or(|own| own.is_empty());
            let weight = word.importance() * if is_guess { GUESS_WEIGHT } else { 1.0 };
            query.terms.extend(word.lists.iter().map(|list| Term { list: *list, weight, lanes: word.lanes }));
        }
        query
    }

    /// An address in a task stands for the word `email`, though less surely.
    fn imply(&mut self, lexicon: Lexicon<'a>, kind: &'static str, lanes: Lanes) {
        if !self.implied.contains(&kind) {
            self.implied.push(kind);
            let list = lexicon.words.get(kind);
            self.terms.push(Term { list, weight: IMPLIED_WEIGHT * rarity(list.len(), lexicon.tool_count), lanes });
        }
    }

    pub fn own_words(&self) -> impl Iterator<Item = &Word<'a>> {
        self.words.iter().filter(|word| !word.is_value && word.role != Role::Joined)
    }

    pub fn intent(&self, words: &'a Postings) -> Intent<'a> {
        let texts: Vec<&str> = self.own_tokens.iter().map(|token| token.text.as_str()).collect();
        let providers =
            self.words.iter().filter(|word| !word.is_value).map(|word| words.get(&provider_term(&word.stem)));
        let both_ways = |(from, to): &(String, String)| {
            [direction::term(from, to), direction::term(to, from)].map(|term| words.get(&term))
        };
        Intent {
            action: Action::asked(&texts),
            wants_many: speaks_of_many(&texts),
            providers: providers.filter(|list| !list.is_empty()).collect(),
            directions: direction::pairs(&self.own_tokens).iter().map(both_ways).collect(),
        }
    }

    /// Whether it asks for a fact, or names someone or something to look up.
    pub fn is_lookup(&self) -> bool {
        let texts: Vec<&str> = self.own_tokens.iter().map(|token| token.text.as_str()).collect();
        match Action::asked(&texts) {
            Action::Read => true,
            Action::Unknown => {
                self.words.iter().any(|word| word.is_value)
                    || texts.iter().any(|text| ["of", "why", "about"].contains(text))
            }
            Action::Create | Action::Change | Action::Delete => false,
        }
    }

    pub fn is_foreign(&self) -> bool {
        let sign = |word: &'_ Word<'a>| word.pieces.len() == 1 || word.lists.last().is_some_and(|own| !own.is_empty());
        let words = self.words.iter().filter(|word| word.role != Role::Joined && (!word.is_value || word.is_name));
        let signs = words.map(|word| Sign { text: &word.text, is_known: sign(word) });
        // Many languages have words of one letter.
        language::is_foreign(signs, self.own_tokens.iter().any(|token| token.is_filler() && token.text.len() > 1))
    }

    fn add(
        &mut self,
        lexicon: Lexicon<'a>,
        Typed { token, form }: Typed,
        stem: String,
        lanes: Lanes,
        is_alone: bool,
        guesses: &mut std::ops::Range<usize>,
    ) {
        let vocabulary = lexicon.vocabulary;
        let own = lexicon.words.get(&stem);
        let is_value = matches!(form, Form::Value(_)) || (form == Form::Name && own.is_empty());
        // The model knows only English. Other scripts would be spelled out letter by letter.
        let has_meaning = token.kind == Kind::Word && token.text.is_ascii() && !is_value;
        let mut pieces = match vocabulary {
            Some(known) if has_meaning => known.of_word(&token.text),
            _ => Vec::new(),
        };
        if let Some(word) = self.words.iter_mut().find(|word| word.stem == stem) {
            word.lanes |= lanes;
            if word.is_value && !is_value {
                word.is_value = false;
                word.pieces.clone_from(&pieces);
            }
        } else {
            let is_real_word = pieces.len() == 1;
            let may_guess =
                own.is_empty() && !is_value && token.kind == Kind::Word && token.text.chars().all(char::is_alphabetic);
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
                is_value,
                is_name: form == Form::Name,
                pieces: pieces.clone(),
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
        let joined = |step: Vec<Typed>| step.into_iter().map(|typed| typed.token.text).collect::<Vec<_>>().join(" ");
        for (text, expected) in cases {
            assert_eq!(steps(text).0.into_iter().map(joined).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
