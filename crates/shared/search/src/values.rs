//! Tells a task's values from its words. In `Text "Running late" to +1 415 555 0100`, only `Text` says which tool.

const QUOTES: [(char, char); 5] = [('"', '"'), ('\'', '\''), ('`', '`'), ('“', '”'), ('‘', '’')];
const MARKS_AFTER: [char; 7] = ['.', ',', ';', ':', '?', '!', ')'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Plain,
    /// Capitalized inside a sentence. It is a value unless some tool has the word.
    Name,
    /// With the word for its kind, if its shape tells.
    Value(Option<&'static str>),
}

/// The text between spaces.
pub struct Chunk<'a> {
    pub text: &'a str,
    pub form: Form,
    pub ends_sentence: bool,
    /// It has a comma, and what follows reads like another request: `…, convert the price`.
    pub ends_request: bool,
}

pub fn chunks(text: &str) -> Vec<Chunk<'_>> {
    let parts: Vec<&str> = text.split_whitespace().collect();
    let mut chunks: Vec<Chunk<'_>> = Vec::with_capacity(parts.len());
    let mut quoted_through = None;
    for (index, text) in parts.iter().copied().enumerate() {
        if quoted_through < Some(index) {
            quoted_through = closing(&parts, index);
        }
        let is_quoted = quoted_through >= Some(index);
        let starts_sentence = chunks.last().is_none_or(|before| before.ends_sentence);
        let form =
            if is_quoted { Form::Value(None) } else { form_of(text.trim_end_matches(MARKS_AFTER), starts_sentence) };
        let ends_sentence = quoted_through <= Some(index) && text.ends_with(['.', '?', '!', ';']);
        let is_article = |word: &&str| ["the", "a", "an", "my", "it", "them"].contains(word);
        let ends_request =
            !is_quoted && text.ends_with(',') && parts.get(index.saturating_add(2)).is_some_and(is_article);
        chunks.push(Chunk { text, form, ends_sentence, ends_request });
    }
    chunks
}

/// The part that closes a quotation which opens at this one.
fn closing(parts: &[&str], index: usize) -> Option<usize> {
    let (_, close) = QUOTES.iter().find(|(open, _)| parts.get(index).is_some_and(|part| part.starts_with(*open)))?;
    let closes = |(at, part): &(usize, &&str)| {
        let bare = part.trim_end_matches(MARKS_AFTER);
        bare.ends_with(*close) && (*at > index || bare.chars().count() > 1)
    };
    parts.iter().enumerate().skip(index).find(closes).map(|(at, _)| at)
}

fn form_of(text: &str, starts_sentence: bool) -> Form {
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let letters = text.chars().filter(|letter| letter.is_alphabetic()).count();
    let has_inside = |mark: char| text.trim_matches(mark).contains(mark);
    if text.contains("://") || text.starts_with("www.") {
        Form::Value(Some("url"))
    } else if has_inside('@') && has_inside('.') {
        Form::Value(Some("email"))
    } else if text.starts_with('+') && digits > 0 {
        Form::Value(Some("phone"))
    } else if text.starts_with('@') {
        Form::Value(Some("user"))
    } else if text.strip_prefix('#').is_some_and(|name| name.starts_with(char::is_alphabetic)) {
        Form::Value(Some("channel"))
    } else if has_inside('.') || has_inside('/') || (digits > 0 && (digits > 2 || digits >= letters.saturating_mul(2)))
    {
        // One or two digits among letters are a term, such as `mp3` or `2fa`.
        Form::Value(None)
    } else if !starts_sentence && text.starts_with(char::is_uppercase) && text.chars().any(char::is_lowercase) {
        Form::Name
    } else {
        Form::Plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_told_by_their_shape_and_their_quotes() {
        let cases = [
            (r#"Text "Late. Sorry!" to +14155550100"#, "Text ? ? to phone"),
            ("Don't mail 'the team' at a@b.co, it's over", "Don't mail ? ? at email it's over"),
            ("post “hi” in #ops about #58", "post ? in channel about ?"),
            (
                "open https://a.example or acme/docs. Ask Dana for an mp3 by 2027",
                "open url or ? Ask Name for an mp3 by ?",
            ),
            ("a 5\" screen, \"unclosed and SMS", "a ? screen, \"unclosed and SMS"),
        ];
        for (text, expected) in cases {
            let shown = chunks(text).into_iter().map(|chunk| match chunk.form {
                Form::Plain => chunk.text,
                Form::Name => "Name",
                Form::Value(kind) => kind.unwrap_or("?"),
            });
            assert_eq!(shown.collect::<Vec<_>>().join(" "), expected);
        }
    }
}
