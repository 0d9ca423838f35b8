//! Short, unique names for tools.

use std::collections::{HashMap, HashSet};

use toolbooth_wire::text::digest;

const NAME_CHARS_MAX: usize = 48;
const DIGEST_CHARS: usize = 6;
/// What a provider's id must leave for a name and two rounds of telling names apart.
pub const ROOM_CHARS: usize = NAME_CHARS_MAX + 2 * (DIGEST_CHARS + 1);

/// `listUserIDs` and `list-user.ids` both give `list_user_ids`.
pub fn snake(text: &str) -> String {
    let mut name = String::new();
    let mut before = ' ';
    for letter in text.chars() {
        let starts_word =
            !before.is_ascii_alphanumeric() || (letter.is_ascii_uppercase() && !before.is_ascii_uppercase());
        if letter.is_ascii_alphanumeric() {
            if starts_word && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase());
        }
        before = letter;
    }
    name
}

pub fn in_words(name: &str) -> String {
    let words = snake(name).replace('_', " ");
    let (first, rest) = words.split_at(words.len().min(1));
    if words.is_empty() { name.to_owned() } else { first.to_uppercase() + rest }
}

pub fn secret(provider: &str) -> String {
    let name = format!("{}_API_KEY", provider.to_uppercase().replace('-', "_"));
    if name.starts_with(char::is_numeric) || name.starts_with("TOOLBOOTH_") { format!("PROVIDER_{name}") } else { name }
}

/// A name that no other operation has.
pub fn apart(name: &str, operation: &str) -> String {
    format!("{name}_{}", digest(operation, DIGEST_CHARS))
}

/// For each operation, the first of its candidates that is short and that no other wants at the same turn. So a
/// name does not depend on the order of the operations.
pub fn choose(operations: &[(String, Vec<String>)]) -> Vec<String> {
    let mut names: Vec<Option<&String>> = vec![None; operations.len()];
    let mut taken = HashSet::from(["", "provider"]);
    for turn in 0..operations.iter().map(|(_, candidates)| candidates.len()).max().unwrap_or(0) {
        let mut wanted: HashMap<&String, Vec<usize>> = HashMap::new();
        for (index, (_, candidates)) in operations.iter().enumerate().filter(|(index, _)| names[*index].is_none()) {
            if let Some(name) = candidates.get(turn) {
                wanted.entry(name).or_default().push(index);
            }
        }
        for (name, wanting) in wanted {
            if wanting.len() == 1 && name.len() <= NAME_CHARS_MAX && taken.insert(name) {
                names[wanting[0]] = Some(name);
            }
        }
    }
    let last_resort = |(operation, candidates): &(String, Vec<String>)| {
        let name = candidates
            .iter()
            .filter(|name| !name.is_empty())
            .min_by_key(|name| !name.contains('_'))
            .map_or("tool", String::as_str);
        let kept = name.len().min(NAME_CHARS_MAX - DIGEST_CHARS - 1);
        apart(name[..kept].trim_end_matches(['_', '-']), operation)
    };
    names
        .into_iter()
        .zip(operations)
        .map(|(name, operation)| name.cloned().unwrap_or_else(|| last_resort(operation)))
        .collect()
}
