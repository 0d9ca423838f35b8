//! The ways in which one byte gets written: plain, or escaped for URLs, JSON or HTML, even several times over.

/// Longer than any spelling of a byte.
pub const BYTES_MAX: usize = 64;
/// Each round of JSON escaping doubles a backslash and adds one.
const BACKSLASHES_MAX: usize = 7;
const PERCENT_ROUNDS_MAX: usize = 3;
/// UTF-16 has one after each ASCII character, and UTF-32 has three.
const ZEROS_MAX: usize = 3;
const ENTITIES: [(&str, u8); 8] = [
    ("amp;", b'&'),
    ("lt;", b'<'),
    ("gt;", b'>'),
    ("quot;", b'"'),
    ("apos;", b'\''),
    ("sol;", b'/'),
    ("plus;", b'+'),
    ("equals;", b'='),
];

pub fn starts_an_escape(byte: u8) -> bool {
    matches!(byte, b'%' | b'\\' | b'&')
}

/// Forms write a space as `+`, and base64 for URLs has `-` and `_` for `+` and `/`.
pub fn stands_for(seen: u8, wanted: u8) -> bool {
    seen == wanted || matches!((seen, wanted), (b'+', b' ') | (b' ' | b'-', b'+') | (b'_', b'/'))
}

/// What follows `wanted`, if `text` starts with some spelling of it.
pub fn after(wanted: u8, text: &[u8]) -> Option<&[u8]> {
    let (first, rest) = text.split_first()?;
    if starts_an_escape(*first) {
        for (seen, rest) in [backslashed(text), percent_decoded(text), entity(text)].into_iter().flatten() {
            if stands_for(seen, wanted) {
                return Some(rest);
            }
        }
    }
    if stands_for(*first, wanted) { Some(rest) } else { None }
}

/// Steps over what an encoding puts between characters: the zeros of UTF-16, and the line ends of base64 in mail.
pub fn after_gap(text: &[u8]) -> &[u8] {
    if !matches!(text.first(), Some(b'\0' | b'\r' | b'\n' | b'\\')) {
        return text;
    }
    let line_ends: [&[u8]; 4] = [b"\r\n", b"\n", br"\r\n", br"\n"];
    line_ends.iter().find_map(|end| text.strip_prefix(*end)).unwrap_or_else(|| after_zeros(text))
}

pub fn after_zeros(text: &[u8]) -> &[u8] {
    let zeros = text.iter().take(ZEROS_MAX).take_while(|byte| **byte == 0).count();
    text.get(zeros..).unwrap_or_default()
}

fn number(digits: &[u8], radix: u32) -> Option<u8> {
    u8::from_str_radix(std::str::from_utf8(digits).ok()?, radix).ok()
}

fn hex_pair(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, rest) = text.split_at_checked(2)?;
    Some((number(digits, 16)?, rest))
}

/// `%2F`, `%252F` and so on.
fn percent_decoded(text: &[u8]) -> Option<(u8, &[u8])> {
    let (mut byte, mut rest) = hex_pair(text.strip_prefix(b"%")?)?;
    for _ in 1..PERCENT_ROUNDS_MAX {
        match hex_pair(rest) {
            Some(inner) if byte == b'%' => (byte, rest) = inner,
            _ => break,
        }
    }
    Some((byte, rest))
}

fn plain_or_percent(text: &[u8]) -> Option<(u8, &[u8])> {
    percent_decoded(text).or_else(|| text.split_first().map(|(byte, rest)| (*byte, rest)))
}

/// `\/`, `\\\/`, `\u002f`, `\x2f`, and those again in a URL.
fn backslashed(text: &[u8]) -> Option<(u8, &[u8])> {
    let mut rest = text;
    for _ in 0..BACKSLASHES_MAX {
        let Some((b'\\', after_backslash)) = plain_or_percent(rest) else { break };
        rest = after_backslash;
    }
    if rest.len() == text.len() {
        return None;
    }
    if let Some(digits) = rest.strip_prefix(b"u00").or_else(|| rest.strip_prefix(b"x"))
        && let Some(decoded) = hex_pair(digits)
    {
        return Some(decoded);
    }
    match plain_or_percent(rest) {
        Some(escaped @ (b'/' | b'"' | b'\'', _)) => Some(escaped),
        _ => Some((b'\\', rest)),
    }
}

/// `&amp;`, `&#47;` and `&#x2F;`.
fn entity(text: &[u8]) -> Option<(u8, &[u8])> {
    let text = text.strip_prefix(b"&")?;
    let Some(numeric) = text.strip_prefix(b"#") else {
        return ENTITIES.iter().find_map(|(name, byte)| Some((*byte, text.strip_prefix(name.as_bytes())?)));
    };
    let (digits, rest) = numeric.split_at_checked(numeric.iter().take(8).position(|byte| *byte == b';')?)?;
    let byte = match digits {
        [b'x' | b'X', hexadecimal @ ..] => number(hexadecimal, 16)?,
        decimal => number(decimal, 10)?,
    };
    Some((byte, rest.get(1..)?))
}
