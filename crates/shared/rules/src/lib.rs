//! Rules on a call's input: whether they can be kept, what they say of a call, and where they may not do what was meant.

mod judge;
mod lint;
mod schema;
#[cfg(test)]
mod tests;

use toolbooth_validation::{Validator, automaton_bytes};
use toolbooth_wire::{
    ApiError,
    error::check_name,
    json,
    limits::{
        FILTER_ITEMS_MAX, REASON_CHARS_MAX, RULE_BYTES_MAX, RULE_PATTERN_CHARS_MAX, RULE_PATTERNS_MAX, RULES_MAX,
    },
    rule::Rule,
    text::shorten,
};

use self::judge::AUTOMATA_BYTES_MAX;
pub use self::{
    judge::{Verdict, judge},
    lint::{Tools, warnings},
};

/// What is left of the limits on one list of rules.
struct Room {
    bytes: usize,
    patterns: usize,
    automata_bytes: usize,
}

/// Anyone who has an account can write rules, so all that they cost to compile is bounded here.
pub fn check(rules: &[Rule]) -> Result<(), ApiError> {
    if rules.len() > RULES_MAX {
        return Err(ApiError::invalid("rules", format!("has {} items, and the limit is {RULES_MAX}", rules.len())));
    }
    if json::text(&rules).len() > RULE_BYTES_MAX {
        return Err(ApiError::invalid("rules", schema::too_large()));
    }

    let mut room = Room { bytes: RULE_BYTES_MAX, patterns: RULE_PATTERNS_MAX, automata_bytes: AUTOMATA_BYTES_MAX };
    for (index, rule) in rules.iter().enumerate() {
        let field = |name: &str| format!("rules[{index}].{name}");
        if let Some(tools) = &rule.tools {
            if !(1..=FILTER_ITEMS_MAX).contains(&tools.len()) {
                let problem = format!("must have 1 to {FILTER_ITEMS_MAX} items. Leave it out for every tool");
                return Err(ApiError::invalid(&field("tools"), problem));
            }
            tools.iter().try_for_each(|pattern| check_name(&field("tools"), pattern))?;
        }
        if rule.message.as_ref().is_some_and(|message| message.chars().count() > REASON_CHARS_MAX) {
            return Err(ApiError::invalid(
                &field("message"),
                format!("may have at most {REASON_CHARS_MAX} characters"),
            ));
        }
        if let Some(input) = &rule.input {
            check_schema(input, &mut room).map_err(|problem| ApiError::invalid(&field("input"), problem))?;
        }
    }
    Ok(())
}

fn check_schema(written: &serde_json::Value, room: &mut Room) -> Result<(), String> {
    let expanded = schema::expanded(written, &mut room.bytes)?;
    for pattern in schema::patterns(&expanded) {
        let too_many = || format!("takes the rules past their limit of {RULE_PATTERNS_MAX} patterns");
        room.patterns = room.patterns.checked_sub(1).ok_or_else(too_many)?;
        if pattern.chars().count() > RULE_PATTERN_CHARS_MAX {
            return Err(format!("has a pattern of over {RULE_PATTERN_CHARS_MAX} characters"));
        }

        let quoted = shorten(pattern, 60);
        let unusable = || format!("has the pattern `{quoted}`, which is not valid, is too large or needs to backtrack");
        let too_large =
            || format!("has patterns that compile to over {AUTOMATA_BYTES_MAX} bytes. Repeat less in `{quoted}`");
        let bytes = automaton_bytes(pattern).ok_or_else(unusable)?;
        room.automata_bytes = room.automata_bytes.checked_sub(bytes).ok_or_else(too_large)?;
    }
    match Validator::new(&expanded) {
        Ok(_) => Ok(()),
        Err(error) => Err(format!("is not a valid JSON Schema: {}", shorten(&error.to_string(), 300))),
    }
}
