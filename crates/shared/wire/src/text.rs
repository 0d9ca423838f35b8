//! Text for messages, and digests of it.

use sha2::{Digest, Sha256};

/// At most `chars_max` characters, ending in an ellipsis when cut.
pub fn shorten(text: &str, chars_max: usize) -> String {
    if text.chars().nth(chars_max).is_none() {
        return text.to_owned();
    }
    let kept: String = text.chars().take(chars_max.saturating_sub(1)).collect();
    format!("{}…", kept.trim_end())
}

/// `exa` for the tool `exa.search`, and for the provider `exa`.
pub fn provider_of(id: &str) -> &str {
    id.split('.').next().unwrap_or(id)
}

/// Whether `id` fits a pattern in which `*` is any text. Ids are in lower case, and a pattern need not be.
pub fn matches(pattern: &str, id: &str) -> bool {
    let pattern = pattern.trim().to_ascii_lowercase();
    let mut parts = pattern.split('*');
    let Some(mut rest) = id.strip_prefix(parts.next().unwrap_or_default()) else { return false };
    let Some(last) = parts.next_back() else { return rest.is_empty() };
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}

/// The known name that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = shorten(typed, crate::limits::NAME_CHARS_MAX).to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&typed, &name.to_lowercase());
    known.into_iter().map(|name| (likeness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, name)| name)
}

/// SHA-256 in hexadecimal, cut to `chars`.
pub fn digest(bytes: impl AsRef<[u8]>, chars: usize) -> String {
    let mut text = hex::encode(Sha256::digest(bytes));
    text.truncate(chars);
    text
}

/// A name that serde did not know, taken from its message, and the names it would accept.
pub struct UnknownName<'a> {
    pub is_field: bool,
    pub typed: &'a str,
    pub accepted: Vec<&'a str>,
}

impl<'a> UnknownName<'a> {
    pub fn from_message(message: &'a str) -> Option<Self> {
        let field = message.strip_prefix("unknown field `");
        let rest = field.or_else(|| message.strip_prefix("unknown variant `"))?;
        let (typed, list) = rest.rsplit_once("`, expected ").or_else(|| rest.rsplit_once("`, there are no"))?;
        Some(Self { is_field: field.is_some(), typed, accepted: list.split('`').skip(1).step_by(2).collect() })
    }

    pub fn nearest(&self) -> Option<&'a str> {
        nearest(self.typed, self.accepted.iter().copied())
    }
}

/// A serde_json message without its line and column, for text that the user never saw in that layout.
pub fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    message.split(" at line ").next().unwrap_or(&message).to_owned()
}

#[cfg(test)]
mod tests {
    use super::matches;

    fn slowly(pattern: &[u8], id: &[u8]) -> bool {
        match pattern {
            [] => id.is_empty(),
            [b'*', rest @ ..] => (0..=id.len()).any(|skipped| slowly(rest, &id[skipped..])),
            [first, rest @ ..] => id.first() == Some(first) && slowly(rest, &id[1..]),
        }
    }

    #[test]
    fn a_star_is_any_text() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text =
            |letters: &[char]| (0..random.usize(..7)).map(|_| letters[random.usize(..letters.len())]).collect();
        for _ in 0..20_000 {
            let (pattern, id): (String, String) = (text(&['a', 'b', '.', '*']), text(&['a', 'b', '.']));
            assert_eq!(matches(&pattern, &id), slowly(pattern.as_bytes(), id.as_bytes()), "{pattern} {id}");
        }
    }
}
