//! Keeps text from being a formula in a spreadsheet, in a way that can be undone when the table is read again.

/// A spreadsheet that splits on semicolons or tabs ignores our quotes, so a formula could also start after either.
const STARTS_A_CELL: [char; 4] = [';', '\t', '\n', '\r'];

/// With any apostrophes in front, so that text which has its own comes back with them.
fn is_formula(part: &str) -> bool {
    let start = part.trim_start_matches('\'').trim_start_matches(|c: char| c.is_whitespace() || c == '"');
    start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
}

/// What a spreadsheet could take for a formula gets a leading apostrophe. A negative number is no formula.
pub fn guarded(text: &str) -> String {
    if text.trim() == text && text.parse::<serde_json::Number>().is_ok() {
        return text.to_owned();
    }
    text.split_inclusive(STARTS_A_CELL).flat_map(|part| [if is_formula(part) { "'" } else { "" }, part]).collect()
}

pub fn unguarded(text: &str) -> String {
    let parts = text.split_inclusive(STARTS_A_CELL);
    parts.map(|part| part.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(part)).collect()
}
