//! Which way a text goes. "Speech to text" and "text from speech" go one way, and "text to speech" the other.

use crate::words::{Kind, Token};

/// Each pair of stems, from and to.
pub fn pairs(tokens: &[Token]) -> Vec<(String, String)> {
    let is_link = |token: &Token| ["to", "into", "from"].contains(&token.text.as_str());
    if !tokens.iter().any(is_link) {
        return Vec::new();
    }
    let is_kept = |token: &&Token| token.kind == Kind::Word && (is_link(token) || !token.is_filler());
    let kept: Vec<&Token> = tokens.iter().filter(is_kept).collect();
    let pair = |three: &[&Token]| match three {
        [before, _, after] if is_link(before) || is_link(after) => None,
        [before, link, after] if link.text == "from" => Some((after.stem(), before.stem())),
        [before, link, after] if is_link(link) => Some((before.stem(), after.stem())),
        _ => None,
    };
    kept.windows(3).filter_map(pair).filter(|(from, to)| from != to).collect()
}

/// It sorts apart from single words, so no typo is mended into one.
pub fn term(from: &str, to: &str) -> String {
    [" ", from, ">", to].concat()
}
