//! Measures and cuts JSON text without building a tree. It leaves the syntax for serde to judge.

use crate::{
    exact,
    limits::{JSON_DEPTH_MAX, NUMBER_CHARS_MAX, NUMBER_EXPONENT_MAX},
    text::shorten,
};

/// serde_json reads an object with such a key as a number or as more JSON, which would slip past the limits.
const RESERVED_KEY_PREFIX: &str = "$serde_json::private";
/// A parsed list or object sets aside room for several members.
const CONTAINER_WEIGHT: usize = 3;
/// A number with an exponent grows when it is written out.
const EXPONENT_PER_WEIGHT: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Open,
    Close,
    Comma,
    Key,
    Number,
    OtherValue,
    Filler,
}

fn tokens(text: &str) -> impl Iterator<Item = (Kind, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let (kind, length) = first_token(rest)?;
        let (token, after) = rest.split_at_checked(length)?;
        rest = after;
        Some((kind, token))
    })
}

fn first_token(text: &str) -> Option<(Kind, usize)> {
    let run_of = |belongs: fn(u8) -> bool| text.bytes().position(|byte| !belongs(byte)).unwrap_or(text.len());
    Some(match text.as_bytes().first()? {
        b'{' | b'[' => (Kind::Open, 1),
        b'}' | b']' => (Kind::Close, 1),
        b',' => (Kind::Comma, 1),
        b'"' => {
            let length = string_length(text);
            let is_key = text.get(length..)?.trim_ascii_start().starts_with(':');
            (if is_key { Kind::Key } else { Kind::OtherValue }, length)
        }
        b'-' | b'0'..=b'9' => {
            (Kind::Number, run_of(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E')))
        }
        b'a'..=b'z' => (Kind::OtherValue, run_of(|byte| byte.is_ascii_lowercase())),
        _ => (Kind::Filler, text.chars().next()?.len_utf8()),
    })
}

fn string_length(text: &str) -> usize {
    let mut escaped = false;
    let closes = |byte: u8| {
        let closes = byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    };
    text.bytes().skip(1).position(closes).map_or(text.len(), |inner| inner.saturating_add(2))
}

/// Counts the values in `text`, with more for those that take more memory. It refuses nesting, numbers and keys that
/// are past the limits, with words that continue a sentence about the text.
pub fn weigh(text: &str) -> Result<usize, String> {
    let mut depth = 0usize;
    let mut weight = 0usize;
    for (kind, token) in tokens(text) {
        match kind {
            Kind::Open => {
                depth = depth.saturating_add(1);
                weight = weight.saturating_add(CONTAINER_WEIGHT);
            }
            Kind::Close => depth = depth.saturating_sub(1),
            Kind::Number => weight = weight.saturating_add(number_weight(token)?),
            Kind::OtherValue => weight = weight.saturating_add(1),
            Kind::Key if is_reserved(token) => {
                return Err(format!("has a key that starts with the reserved `{RESERVED_KEY_PREFIX}`"));
            }
            Kind::Key | Kind::Comma | Kind::Filler => {}
        }
        if depth > JSON_DEPTH_MAX {
            return Err(format!("has nesting deeper than the limit of {JSON_DEPTH_MAX}"));
        }
    }
    Ok(weight)
}

fn number_weight(token: &str) -> Result<usize, String> {
    if token.len() <= NUMBER_CHARS_MAX && token.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(1);
    }
    if exact::check_size(token).is_err() {
        return Err(format!(
            "has a number, `{}`, that is malformed or past the limits of {NUMBER_CHARS_MAX} digits and an exponent \
             of {NUMBER_EXPONENT_MAX}",
            shorten(token, 30)
        ));
    }
    Ok((exact::exponent_size(token) / EXPONENT_PER_WEIGHT).saturating_add(1))
}

fn is_reserved(quoted: &str) -> bool {
    (quoted.starts_with("\"$") || quoted.starts_with("\"\\"))
        && serde_json::from_str::<String>(quoted).is_ok_and(|key| key.starts_with(RESERVED_KEY_PREFIX))
}

/// `text` with only the first `kept` items of each list.
pub fn with_short_lists(text: &str, kept: usize) -> String {
    let mut short = String::new();
    // For each open value, the items that it has begun if it is a list.
    let mut open: Vec<Option<usize>> = Vec::new();
    // The depth of the list whose other items are being left out.
    let mut skipping_at = None;
    for (kind, token) in tokens(text) {
        match kind {
            Kind::Open => open.push(if token == "[" { Some(1) } else { None }),
            Kind::Close => {
                skipping_at.take_if(|depth| *depth == open.len());
                open.pop();
            }
            Kind::Comma if skipping_at.is_none() => match open.last_mut() {
                Some(Some(items)) if *items >= kept => skipping_at = Some(open.len()),
                Some(Some(items)) => *items = items.saturating_add(1),
                _ => {}
            },
            _ => {}
        }
        if skipping_at.is_none() {
            short.push_str(token);
        }
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_weighed_by_the_memory_that_they_take() {
        let cases =
            [("0", 1), (r#""[1,2]""#, 1), ("[true, null]", 5), (r#"{"a" : {}}"#, 6), ("1e-7", 1), ("1e400", 51)];
        for (text, weight) in cases {
            assert_eq!(weigh(text), Ok(weight), "{text}");
        }
    }

    #[test]
    fn lists_are_cut_at_every_depth_and_objects_are_not() {
        let text = r#"{"a":[[1,2,3],"],",[4,5,6],7],"b":[],"c":[8,9],"d":0}"#;
        assert_eq!(with_short_lists(text, 2), r#"{"a":[[1,2],"],"],"b":[],"c":[8,9],"d":0}"#);
    }
}
