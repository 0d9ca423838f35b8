//! The keywords whose usual implementations take time that the meter cannot see.

use jsonschema::{Keyword, ValidationError, json::Node as _, paths::Location};
use serde_json::{Map, Value};
use toolbooth_wire::Exact;

use crate::{
    meter::spend,
    node::{Metered, Node},
    pattern::Pattern,
};

const STEPS_PER_DIVISION: usize = 80;

type Compiled<'a> = Result<Box<dyn for<'i> Keyword<'i, Metered>>, ValidationError<'a>>;

struct Rule<F> {
    holds: F,
    complaint: String,
}

impl<'i, F: Fn(Node<'_>) -> bool + Send + Sync> Keyword<'i, Metered> for Rule<F> {
    fn validate(&self, node: Node<'i>) -> Result<(), ValidationError<'i>> {
        if self.is_valid(node) { Ok(()) } else { Err(ValidationError::custom(&self.complaint)) }
    }

    fn is_valid(&self, node: Node<'i>) -> bool {
        (self.holds)(node)
    }
}

fn magnitude(number: &serde_json::Number) -> Option<Exact> {
    number.as_str().trim_start_matches('-').parse().ok()
}

pub fn multiple_of<'a>(_: &'a Map<String, Value>, value: &'a Value, _: Location) -> Compiled<'a> {
    let divisor = value.as_number().and_then(magnitude);
    let divisor = divisor.ok_or_else(|| ValidationError::schema("`multipleOf` must be a number"))?;
    let holds = move |node: Node<'_>| match node.as_number() {
        Some(number) if spend(STEPS_PER_DIVISION) => {
            magnitude(number).is_some_and(|number| number.is_multiple_of(&divisor))
        }
        _ => true,
    };
    Ok(Box::new(Rule { holds, complaint: format!("is not a multiple of {value}") }))
}

pub fn pattern<'a>(_: &'a Map<String, Value>, value: &'a Value, _: Location) -> Compiled<'a> {
    let invalid = || ValidationError::schema(format!("{value} is not a regular expression"));
    let text = value.as_str().ok_or_else(invalid)?;
    let pattern = Pattern::new(text).ok_or_else(invalid)?;
    let holds = move |node: Node<'_>| node.as_string().is_none_or(|text| pattern.accepts(&text));
    Ok(Box::new(Rule { holds, complaint: format!("does not match \"{text}\"") }))
}
