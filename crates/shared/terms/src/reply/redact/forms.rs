//! The whole texts that give a credential away: itself, its parts, and their base64 and hexadecimal.

use base64::{
    Engine,
    prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD},
};

/// An encoding shorter than this could as well be something else.
const ENCODED_CHARS_MIN: usize = 8;
const PASSWORD_CHARS_MIN: usize = 4;
/// Shorter parts are most often fixed words, like the `api` of `api:<key>`.
const SECRET_PART_CHARS_MIN: usize = 16;

/// The longest first, so that a form is not redacted in part because it starts with another.
pub fn of(secrets: &[&str], is_basic_auth: bool) -> Vec<String> {
    let mut forms: Vec<String> = secrets.iter().flat_map(|secret| of_one(secret, is_basic_auth)).collect();
    forms.retain(|form| !form.is_empty());
    forms.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    forms.dedup();
    forms
}

fn of_one(secret: &str, is_basic_auth: bool) -> Vec<String> {
    let mut forms = Vec::new();
    if is_basic_auth {
        forms.push(BASE64_STANDARD.encode(secret));
        forms.push(BASE64_STANDARD_NO_PAD.encode(secret));
    }
    for text in [secret].into_iter().chain(secret_parts(secret, is_basic_auth)) {
        forms.push(text.to_owned());
        let encodings = [hex::encode(text), hex::encode_upper(text), BASE64_STANDARD.encode(text)];
        let encodings = encodings.into_iter().chain([0, 1, 2].map(|offset| inside_base64(text, offset)));
        forms.extend(encodings.filter(|encoded| encoded.len() >= ENCODED_CHARS_MIN));
    }
    forms
}

/// Of `user:password`, either of which may be the key.
fn secret_parts(secret: &str, is_basic_auth: bool) -> Vec<&str> {
    let Some((user, password)) = secret.split_once(':') else { return Vec::new() };
    let mut parts = Vec::new();
    if user.len() >= SECRET_PART_CHARS_MIN || (is_basic_auth && user.len() >= password.len()) {
        parts.push(user);
    }
    let is_a_password = password.len() >= PASSWORD_CHARS_MIN || password.len() >= user.len();
    if password.len() >= SECRET_PART_CHARS_MIN || (is_basic_auth && is_a_password) {
        parts.push(password);
    }
    parts
}

/// The characters that `text` alone decides, when `offset` other bytes of a group of three come before it.
fn inside_base64(text: &str, offset: usize) -> String {
    let bytes = [&vec![0; offset], text.as_bytes()].concat();
    let first = offset.saturating_mul(8).div_ceil(6);
    let end = bytes.len().saturating_mul(8) / 6;
    BASE64_STANDARD.encode(bytes).get(first..end).unwrap_or_default().to_owned()
}
