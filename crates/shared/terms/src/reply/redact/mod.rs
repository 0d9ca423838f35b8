//! Removes credentials from a stream, however the provider spelled them and wherever the pieces break.

mod forms;
mod spelling;

const MARK: &[u8] = b"[REDACTED]";
const WIDE_MARK: &[u8] = b"[\0R\0E\0D\0A\0C\0T\0E\0D\0]\0";
/// So much of a form is taken for the form itself, which bounds the work done at each byte.
const TELLING_BYTES: usize = 128;

#[derive(Clone)]
pub struct Redactor {
    forms: Vec<String>,
    mark: &'static [u8],
    /// By byte: whether a form could start with it.
    starts: Vec<bool>,
    /// The end of the last piece, which may be the start of a form.
    tail: Vec<u8>,
}

enum Finding<'a> {
    /// With the text after it.
    Form(&'a [u8]),
    Nothing,
    Undecided,
}

impl Redactor {
    pub fn new(secrets: &[&str], is_basic_auth: bool) -> Self {
        let forms = forms::of(secrets, is_basic_auth);
        let mut firsts: Vec<u8> = forms.iter().filter_map(|form| form.bytes().next()).collect();
        firsts.sort_unstable();
        firsts.dedup();
        let could_start =
            |byte| firsts.iter().any(|first| spelling::stands_for(byte, *first) || spelling::starts_an_escape(byte));
        Self { starts: (0..=u8::MAX).map(could_start).collect(), forms, mark: MARK, tail: Vec::new() }
    }

    pub fn for_wide_text(&self) -> Self {
        Self { mark: WIDE_MARK, ..self.clone() }
    }

    pub fn push(&mut self, piece: &[u8], out: &mut Vec<u8>) {
        self.tail.extend_from_slice(piece);
        let undecided = self.pass_on(&self.tail, false, out);
        self.tail = undecided.to_vec();
    }

    pub fn finish(&mut self, out: &mut Vec<u8>) {
        let tail = std::mem::take(&mut self.tail);
        self.pass_on(&tail, true, out);
    }

    pub fn text(&self, text: &str) -> String {
        let mut out = Vec::new();
        self.pass_on(text.as_bytes(), true, &mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    /// Returns the end of `text` that cannot be judged until more has come.
    fn pass_on<'a>(&self, mut text: &'a [u8], is_last: bool, out: &mut Vec<u8>) -> &'a [u8] {
        loop {
            let could_start = |byte: &u8| self.starts.get(usize::from(*byte)) == Some(&true);
            let clear = text.iter().position(could_start).unwrap_or(text.len());
            let (passed, suspect) = text.split_at_checked(clear).unwrap_or((text, &[]));
            out.extend_from_slice(passed);
            let Some((first, after_first)) = suspect.split_first() else { return suspect };
            let mut findings = self.forms.iter().map(|form| find(form.as_bytes(), suspect, is_last));
            match findings.find(|finding| !matches!(finding, Finding::Nothing)) {
                Some(Finding::Undecided) => return suspect,
                Some(Finding::Form(after)) => {
                    out.extend_from_slice(self.mark);
                    text = after;
                }
                Some(Finding::Nothing) | None => {
                    out.push(*first);
                    text = after_first;
                }
            }
        }
    }
}

/// Whether `text` starts with `form`.
fn find<'a>(form: &[u8], text: &'a [u8], is_last: bool) -> Finding<'a> {
    // A form that itself holds `%25` or `\\` would read as an escape below.
    let plain_length = text.iter().zip(form).take(TELLING_BYTES).take_while(|(seen, wanted)| seen == wanted).count();
    if plain_length == form.len().min(TELLING_BYTES) || plain_length == text.len() {
        match text.strip_prefix(form) {
            Some(after) => return Finding::Form(after),
            None if !is_last && form.starts_with(text) => return Finding::Undecided,
            None => {}
        }
    }
    let mut rest = text;
    let mut is_wide = false;
    for (matched, wanted) in form.iter().enumerate() {
        if !is_last && rest.len() < spelling::BYTES_MAX {
            return Finding::Undecided;
        }
        is_wide |= rest.first() == Some(&0);
        let spelled = spelling::after(*wanted, rest);
        match spelled.or_else(|| if matched > 0 { spelling::after(*wanted, spelling::after_gap(rest)) } else { None }) {
            Some(after) => rest = after,
            None if matched >= TELLING_BYTES => return Finding::Form(rest),
            None => return Finding::Nothing,
        }
    }
    // Taking the last character's zeros too keeps wide text aligned.
    Finding::Form(if is_wide { spelling::after_zeros(rest) } else { rest })
}

#[cfg(test)]
mod tests {
    use base64::{
        Engine,
        prelude::{BASE64_STANDARD, BASE64_URL_SAFE},
    };
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

    use super::*;

    fn redacted(secret: &str, is_basic_auth: bool, text: &[u8], piece_bytes: usize) -> String {
        let mut redactor = Redactor::new(&[secret], is_basic_auth);
        let mut out = Vec::new();
        text.chunks(piece_bytes).for_each(|piece| redactor.push(piece, &mut out));
        redactor.finish(&mut out);
        String::from_utf8_lossy(&out).into_owned()
    }

    fn in_json(text: &str) -> String {
        text.replace('\\', r"\\").replace('"', "\\\"").replace('/', r"\/")
    }

    fn in_url(text: &str) -> String {
        utf8_percent_encode(text, NON_ALPHANUMERIC).to_string()
    }

    #[test]
    fn every_spelling_goes_wherever_the_pieces_break() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..100 {
            let character = |_| random.choice("abcXYZ0189/+=&_-\" ".chars().collect::<Vec<_>>()).unwrap();
            let key = format!("k{}k", (0..20).map(character).collect::<String>());
            let spellings = [
                key.clone(),
                in_json(&key),
                in_json(&in_json(&key)),
                in_url(&key),
                in_url(&in_url(&key)),
                in_url(&in_json(&key)),
                key.bytes().map(|byte| format!("\\u{byte:04x}")).collect(),
                key.replace('&', "&amp;").replace('/', "&#x2F;").replace('"', "&#34;"),
                hex::encode(&key),
                BASE64_STANDARD.encode(&key),
                key.chars().flat_map(|character| [character, '\0']).collect(),
            ];
            for spelling in spellings {
                let found = redacted(&key, false, format!("<{spelling}>").as_bytes(), random.usize(1..40));
                assert_eq!(found, "<[REDACTED]>", "{key} as {spelling}");
            }
        }
    }

    #[test]
    fn a_key_goes_from_base64_at_each_alignment() {
        let key = "sk-live/???>>>0123456789";
        for before in ["", "a", "ab"] {
            for engine in [BASE64_STANDARD, BASE64_URL_SAFE] {
                let mut encoded = engine.encode(format!("{before}{key}."));
                encoded.insert_str(17, "\r\n");
                let left = redacted(key, false, encoded.as_bytes(), 5).replace("[REDACTED]", "");
                assert!(left.len() <= 8, "{left}");
            }
        }
    }

    #[test]
    fn the_secret_parts_of_basic_auth_go_and_fixed_words_stay() {
        let cases = [
            ("abc:", "abc YWJjOg==", "[REDACTED] [REDACTED]"),
            (":abc", "abc", "[REDACTED]"),
            ("api:key-1234", "api key-1234", "api [REDACTED]"),
            ("key-1234:X", "X key-1234", "X [REDACTED]"),
            ("me@example.com:pass", "pass", "[REDACTED]"),
        ];
        for (secret, text, expected) in cases {
            assert_eq!(redacted(secret, true, text.as_bytes(), 3), expected);
        }
    }

    #[test]
    fn other_text_is_left_alone_and_a_key_that_looks_escaped_still_goes() {
        let text = r"100%25 \\ &amp; sk-a sk-abcdefg \u0041";
        assert_eq!(redacted("sk-abcdefgh", false, text.as_bytes(), 4), text);
        assert_eq!(redacted(r"a%25\\b-key", false, br"<a%25\\b-key>", 2), "<[REDACTED]>");
    }
}
