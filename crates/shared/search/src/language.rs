//! Guesses that a query is not in English.

/// Common in German, French, Spanish, Portuguese, Italian, Dutch, Polish or Turkish, and no words of English.
const FOREIGN_FILLER: [&str; 44] = [
    "aus", "avec", "bir", "che", "como", "cual", "dans", "das", "de", "del", "dem", "der", "des", "een", "ein", "eine",
    "einen", "el", "es", "est", "fur", "het", "ich", "icin", "il", "ist", "jak", "jaka", "je", "le", "les", "mit",
    "naar", "para", "por", "qual", "que", "quel", "um", "uma", "una", "und", "une", "wie",
];
/// English has these too, as names and abbreviations.
const AMBIGUOUS_FILLER: [&str; 12] = ["con", "di", "die", "du", "en", "et", "la", "ma", "mi", "mon", "un", "van"];

/// One meaningful word that is not a value.
pub struct Sign<'a> {
    pub text: &'a str,
    /// Some tool has it, or it is one of the model's words.
    pub is_known: bool,
}

pub fn is_foreign<'a>(words: impl Iterator<Item = Sign<'a>>, has_english_filler: bool) -> bool {
    let mut all = 0usize;
    let mut unknown = 0usize;
    let mut foreign = 0usize;
    for Sign { text, is_known } in words {
        all = all.saturating_add(1);
        if FOREIGN_FILLER.contains(&text) || (!is_known && !text.is_ascii()) {
            foreign = foreign.saturating_add(1);
        } else if !is_known || AMBIGUOUS_FILLER.contains(&text) {
            unknown = unknown.saturating_add(1);
        }
    }
    let strange = foreign.saturating_add(unknown);
    if foreign > 0 {
        return strange.saturating_mul(5) >= all.saturating_mul(2);
    }
    !has_english_filler && unknown >= 2 && unknown.saturating_mul(3) >= all.saturating_mul(2)
}
