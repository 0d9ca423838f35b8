//! Splits text into the words that are indexed and searched.

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Longer runs of letters are data, not words.
const WORD_CHARS_MAX: usize = 40;

/// Words that say nothing about which tool is wanted.
#[rustfmt::skip]
pub fn is_filler(word: &str) -> bool {
    matches!(
        word,
        "a" | "about" | "also" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "but" | "by" | "can" | "could"
        | "d" | "did" | "do" | "does" | "for" | "from" | "had" | "has" | "have" | "he" | "her" | "his" | "how" | "i" | "if" | "in"
        | "into" | "is" | "it" | "its" | "just" | "like" | "ll" | "m" | "me" | "my" | "need" | "of" | "on" | "or" | "our" | "please"
        | "s" | "she" | "should" | "so" | "some" | "t" | "than" | "that" | "the" | "their" | "them" | "then" | "there" | "these"
        | "they" | "this" | "those" | "to" | "ve" | "want" | "was" | "we" | "were" | "what" | "when" | "where" | "which" | "who"
        | "why" | "will" | "with" | "would" | "you" | "your"
    )
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    /// An identifier in one piece, just after its parts, for those who type it as one word.
    Joined,
    Punctuation,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Token {
    /// In lower case, without accents.
    pub text: String,
    pub kind: Kind,
}

impl Token {
    pub fn is_filler(&self) -> bool {
        is_filler(&self.text)
    }

    pub fn stem(&self) -> String {
        Stemmer::create(Algorithm::English).stem(&self.text).into_owned()
    }
}

/// Scripts that put no spaces between words.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{0e00}'..='\u{0eff}' | '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}')
}

fn is_accent(c: char) -> bool {
    ('\u{0300}'..='\u{036f}').contains(&c)
}

/// `getHTTPStatus` gives `get`, `http`, `status` and `gethttpstatus`. Unspaced scripts give overlapping pairs of
/// characters.
pub fn tokens(text: &str) -> Vec<Token> {
    let folded: Vec<char> =
        if text.is_ascii() { text.chars().collect() } else { text.nfkd().filter(|c| !is_accent(*c)).nfc().collect() };
    let in_word = |c: char| c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c));
    let mut tokens = Vec::with_capacity(folded.len() / 4);
    let mut push = |piece: &[char], kind: Kind| {
        let mut text: String = piece.iter().collect();
        if text.is_ascii() {
            text.make_ascii_lowercase()
        } else {
            text = text.to_lowercase()
        }
        tokens.push(Token { text, kind });
    };
    for run in folded.chunk_by(|a, b| in_word(*a) && in_word(*b) && is_unspaced(*a) == is_unspaced(*b)) {
        match run {
            [c] if c.is_whitespace() || *c == '_' => {}
            [c] if !in_word(*c) => push(run, Kind::Punctuation),
            [c, _, ..] if is_unspaced(*c) => run.windows(2).for_each(|pair| push(pair, Kind::Word)),
            _ if run.len() > WORD_CHARS_MAX => {}
            [_, rest @ ..] if !rest.iter().any(|c| c.is_uppercase()) => push(run, Kind::Word),
            _ => {
                let parts = split_on_case(run);
                parts.iter().for_each(|part| push(part, Kind::Word));
                if parts.len() > 1 {
                    push(run, Kind::Joined);
                }
            }
        }
    }
    tokens
}

pub fn words(text: &str) -> impl Iterator<Item = Token> + use<> {
    tokens(text).into_iter().filter(|token| token.kind != Kind::Punctuation)
}

fn split_on_case(run: &[char]) -> Vec<&[char]> {
    let starts_word = |at: usize| {
        let before = at.checked_sub(1).and_then(|at| run.get(at));
        let after = run.get(at.saturating_add(1)..);
        // The `s` of `URLs` is a plural, not the start of `Ls`.
        let word_follows = matches!(after, Some([next, _, ..]) if next.is_lowercase());
        run.get(at).is_some_and(|c| c.is_uppercase()) && before.is_some_and(|c| c.is_lowercase() || word_follows)
    };
    let mut parts = Vec::new();
    let mut from = 0;
    for at in (1..run.len()).filter(|at| starts_word(*at)).chain([run.len()]) {
        parts.extend(run.get(from..at));
        from = at;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str, expected: &str) {
        assert_eq!(words(text).map(|word| word.text).collect::<Vec<_>>().join(" "), expected);
    }

    #[test]
    fn text_is_split_and_folded() {
        check("getHTTPStatus, URLs", "get http status gethttpstatus urls");
        check("hunter.email_verifier", "hunter email verifier");
        check("Café ＡＰＩ", "cafe api");
        check("天気予報API", "天気 気予 予報 api");
        check("Прогноз погоды", "прогноз погоды");
    }

    #[test]
    fn identifiers_split_at_their_capitals_and_data_is_dropped() {
        check("userID", "user id userid");
        check("AWS S3", "aws s3");
        check("listURLs", "list urls listurls");
        check("e-mail/v2", "e mail v2");
        check(&format!("key {} end", "a".repeat(WORD_CHARS_MAX + 1)), "key end");
    }

    #[test]
    fn forms_of_a_word_share_a_stem() {
        for (forms, stem) in [("search searches searching", "search"), ("company companies", "compani")] {
            assert!(words(forms).all(|word| word.stem() == stem), "{forms}");
        }
    }
}
