//! Short, unique names for tools.

use std::collections::{HashMap, HashSet};

use toolbooth_wire::text::digest;

const NAME_CHARS_MAX: usize = 48;
const DIGEST_CHARS: usize = 6;
/// What a provider's id must leave for a name and two rounds of telling names apart.
pub const RESERVED_CHARS: usize = NAME_CHARS_MAX + 2 * (DIGEST_CHARS + 1);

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

/// The name of a Worker secret or variable: `setting("maps", "appId")` is `MAPS_APP_ID`.
pub fn setting(provider: &str, what: &str) -> String {
    let name = format!("{}_{}", provider.replace('-', "_"), snake(what)).to_uppercase();
    if name.starts_with(char::is_numeric) || name.starts_with("TOOLBOOTH_") { format!("PROVIDER_{name}") } else { name }
}

/// A name that no other operation has.
pub fn apart(name: &str, operation: &str) -> String {
    format!("{name}_{}", digest(operation, DIGEST_CHARS))
}

/// For each operation, the first of its candidates that is short and that no other wants in the same round. So a
/// name does not depend on the order of the operations.
pub fn choose(operations: &[(String, Vec<String>)]) -> Vec<String> {
    let mut names: Vec<Option<&String>> = vec![None; operations.len()];
    let mut taken = HashSet::from(["", "provider"]);
    for round in 0..operations.iter().map(|(_, candidates)| candidates.len()).max().unwrap_or(0) {
        let mut wanted: HashMap<&String, Vec<usize>> = HashMap::new();
        for (index, (_, candidates)) in operations.iter().enumerate().filter(|(index, _)| names[*index].is_none()) {
            if let Some(name) = candidates.get(round) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_spelled_in_snake_case_and_in_words() {
        let cases = [
            ("listUserIDs", "list_user_ids", "List user ids"),
            ("list-user.ids", "list_user_ids", "List user ids"),
            ("/users/{id}/", "users_id", "Users id"),
            ("v2Search", "v2_search", "V2 search"),
            ("天気", "", "天気"),
        ];
        for (text, name, words) in cases {
            assert_eq!(snake(text), name);
            assert_eq!(in_words(text), words);
        }
    }

    #[test]
    fn a_secret_is_never_the_gateways_own_and_starts_with_a_letter() {
        let cases = [
            ("open-meteo", "OPEN_METEO_API_KEY"),
            ("1forge", "PROVIDER_1FORGE_API_KEY"),
            ("toolbooth", "PROVIDER_TOOLBOOTH_API_KEY"),
        ];
        for (provider, expected) in cases {
            assert_eq!(setting(provider, "apiKey"), expected);
        }
    }

    #[test]
    fn each_operation_gets_its_first_free_candidate_in_any_order() {
        let long = "x".repeat(NAME_CHARS_MAX + 1);
        let mut cases = vec![
            ("alone", vec!["search", "get_search"], "search".to_owned()),
            ("contested", vec!["list", "list_pets"], "list_pets".to_owned()),
            ("contesting", vec!["list", "list_owners"], "list_owners".to_owned()),
            ("late", vec!["", "search", "post_search"], "post_search".to_owned()),
            ("reserved", vec!["provider", "get_provider"], "get_provider".to_owned()),
            ("twin", vec!["get_item"], apart("get_item", "twin")),
            ("other twin", vec!["get_item"], apart("get_item", "other twin")),
            ("long", vec![long.as_str()], apart(&"x".repeat(41), "long")),
            ("nameless", vec![""], apart("tool", "nameless")),
        ];
        for _ in 0..2 {
            let operations: Vec<_> = cases
                .iter()
                .map(|(operation, candidates, _)| {
                    (operation.to_string(), candidates.iter().map(|name| name.to_string()).collect())
                })
                .collect();
            let expected: Vec<String> = cases.iter().map(|(.., name)| name.clone()).collect();
            assert_eq!(choose(&operations), expected);
            cases.reverse();
        }
    }
}
