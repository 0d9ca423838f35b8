//! Removes a credential from a stream, however the provider spelled it and wherever the pieces break.

const MARK: &[u8] = b"[REDACTED]";
/// The longest way to write one byte: `\u002f`.
const SPELLING_BYTES_MAX: usize = 6;

pub struct Redactor {
    secrets: Vec<Vec<u8>>,
    /// The end of the last piece, which may be the start of a secret.
    tail: Vec<u8>,
}

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let secrets = secrets.into_iter().filter(|secret| !secret.is_empty());
        Self { secrets: secrets.map(|secret| secret.as_bytes().to_vec()).collect(), tail: Vec::new() }
    }

    pub fn push(&mut self, piece: &[u8], out: &mut Vec<u8>) {
        let longest = self.secrets.iter().map(Vec::len).max().unwrap_or(0);
        self.tail.extend_from_slice(piece);
        self.drain(longest.saturating_mul(SPELLING_BYTES_MAX), out);
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) {
        self.drain(0, out);
    }

    pub fn text(&self, text: &str) -> String {
        let mut out = Vec::new();
        Self { secrets: self.secrets.clone(), tail: text.as_bytes().to_vec() }.finish(&mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Passes on all but the last `keep` bytes.
    fn drain(&mut self, keep: usize, out: &mut Vec<u8>) {
        let mut rest = self.tail.as_slice();
        while let Some(decidable) = rest.get(..rest.len().saturating_sub(keep)).filter(|part| !part.is_empty()) {
            let could_start = |byte: &u8| {
                self.secrets.iter().any(|secret| matches!(byte, b'%' | b'\\' | b'+') || secret.first() == Some(byte))
            };
            let clear = decidable.iter().position(could_start).unwrap_or(decidable.len());
            let after_secret =
                if clear == 0 { self.secrets.iter().find_map(|secret| after(secret, rest)) } else { None };
            let (passed, unread) = match after_secret {
                Some(unread) => (MARK, unread),
                None => rest.split_at_checked(clear.max(1)).unwrap_or((rest, &[])),
            };
            out.extend_from_slice(passed);
            rest = unread;
        }
        let used = self.tail.len().saturating_sub(rest.len());
        self.tail.drain(..used);
    }
}

/// What follows `secret`, if `text` starts with it: plain, JSON-escaped, percent-encoded or a mix.
fn after<'a>(secret: &[u8], text: &'a [u8]) -> Option<&'a [u8]> {
    let spelled = secret.iter().try_fold(text, |text, &wanted| {
        let readings =
            [percent_decoded(text), json_decoded(text), text.split_first().map(|(byte, rest)| (*byte, rest))];
        let is_wanted = |byte: u8| byte == wanted || (byte, wanted) == (b'+', b' ');
        readings.into_iter().flatten().find(|(byte, _)| is_wanted(*byte)).map(|(_, rest)| rest)
    });
    // A secret that itself holds `%25` or `\\` reads as an escape above.
    spelled.or_else(|| text.strip_prefix(secret))
}

fn hex(digits: &[u8]) -> Option<u8> {
    u8::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}

fn percent_decoded(text: &[u8]) -> Option<(u8, &[u8])> {
    let (digits, rest) = text.strip_prefix(b"%")?.split_at_checked(2)?;
    Some((hex(digits)?, rest))
}

fn json_decoded(text: &[u8]) -> Option<(u8, &[u8])> {
    match text {
        [b'\\', byte @ (b'/' | b'"' | b'\\'), rest @ ..] => Some((*byte, rest)),
        [b'\\', b'u', b'0', b'0', high, low, rest @ ..] => Some((hex(&[*high, *low])?, rest)),
        _ => None,
    }
}
