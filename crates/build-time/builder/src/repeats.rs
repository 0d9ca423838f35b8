//! Prints many warnings of one kind as one line with a count.

use std::collections::HashMap;

/// So many of a kind are still listed one by one.
const LISTED_MAX: usize = 3;

pub struct Warning {
    /// The file or operation that it is about, with what separates that from the message.
    pub subject: String,
    pub message: String,
}

/// A message without the names and numbers that vary from one case to the next.
fn kind_of(message: &str) -> String {
    let unquoted = message.split('`').step_by(2).flat_map(str::split_whitespace);
    let is_a_name = |word: &&str| word.trim_end_matches(['.', ',', ':']).contains(['/', '.', '_']);
    unquoted.filter(|word| !is_a_name(word)).flat_map(str::chars).filter(|letter| letter.is_alphabetic()).collect()
}

/// In the order in which each kind first appears. With `lists_all`, a line for each warning.
pub fn lines(warnings: &[Warning], lists_all: bool) -> Vec<String> {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for warning in warnings {
        *counts.entry(kind_of(&warning.message)).or_default() += 1;
    }
    let mut lines = Vec::new();
    for Warning { subject, message } in warnings {
        let kind = kind_of(message);
        let Some(&count) = counts.get(&kind) else { continue };
        if lists_all || count <= LISTED_MAX {
            lines.push(format!("{subject}{message}"));
        } else {
            lines.push(format!("{subject}{message} ({count} like this in all; --all-warnings lists them)"));
            counts.remove(&kind);
        }
    }
    lines
}
