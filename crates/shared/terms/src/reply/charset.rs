//! Turns text into UTF-8 from the charset that its content type declares.

use encoding_rs::{Decoder, Encoding, UTF_8};

use super::redact::Redactor;

pub struct Decoding {
    /// A key that is decoded by the wrong charset becomes other letters that still give it away, so it goes first.
    redactor: Redactor,
    decoder: Decoder,
}

impl Decoding {
    /// `None` for UTF-8, and for a charset that is not declared or not known.
    pub fn of(content_type: &str, redactor: &Redactor) -> Option<Self> {
        let content_type = content_type.to_ascii_lowercase();
        let label = content_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="))?;
        let charset =
            Encoding::for_label_no_replacement(label.trim_matches('"').as_bytes()).filter(|found| *found != UTF_8)?;
        let redactor = if charset.name().starts_with("UTF-16") { redactor.for_wide_text() } else { redactor.clone() };
        Some(Self { redactor, decoder: charset.new_decoder() })
    }

    pub fn push(&mut self, piece: &[u8]) -> String {
        let mut clean = Vec::new();
        self.redactor.push(piece, &mut clean);
        self.decode(&clean, false)
    }

    pub fn finish(mut self) -> String {
        let mut clean = Vec::new();
        self.redactor.finish(&mut clean);
        self.decode(&clean, true)
    }

    fn decode(&mut self, bytes: &[u8], is_last: bool) -> String {
        let mut text = String::with_capacity(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default());
        let _all_read = self.decoder.decode_to_string(bytes, &mut text, is_last);
        text
    }
}
