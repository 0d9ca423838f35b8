//! Checks a tool's input against its schema, in bounded time and memory whatever the two hold.

mod keywords;
mod meter;
mod node;
mod pattern;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use jsonschema::{PatternOptions, ValidationError, error::ValidationErrorKind};
use serde_json::Value;
use toolbooth_terms::request::InputFault;
use toolbooth_wire::{
    json,
    limits::{INPUT_FAULTS_MAX, VALIDATION_STEPS_MAX},
    text::shorten,
};

use self::{
    meter::Tariff,
    node::{Metered, Node},
    pattern::Pattern,
};
pub use self::{meter::counting_steps, pattern::automaton_bytes};

/// For finding the faults of an input that has some. The library gathers them all before it returns any.
const EXPLAINING_STEPS_MAX: usize = 500_000;
const ERRORS_MAX: usize = 1_000;
/// An error holds a copy of the `enum`, `const` or `not` that it is about. This is for all errors together.
const QUOTED_VALUES_MAX: usize = 50_000;
const EXPLAINED_PATH_BYTES_MAX: usize = 1_024;
/// For the patterns of `patternProperties`, which the library matches itself.
const NAME_BACKTRACKS_MAX: usize = 1_000;
const FAULT_CHARS_MAX: usize = 300;

pub struct Validator {
    compiled: jsonschema::Validator<Metered>,
    /// Those of `patternProperties` that may backtrack.
    name_patterns: Vec<jsonschema::Validator>,
    checking: Tariff,
    explaining: Tariff,
}

/// If so, the pattern refuses all text past `BACKTRACKED_BYTES_MAX`.
pub fn backtracks(pattern: &str) -> bool {
    Pattern::new(pattern).is_some_and(|pattern| pattern.backtracks())
}

/// The parts of a schema that make a step or an error cost more.
#[derive(Default)]
struct Costs {
    largest_quote: usize,
    backtracking_names: BTreeSet<String>,
}

impl Costs {
    fn gather(&mut self, schema: &Value) {
        schema.as_array().into_iter().flatten().for_each(|item| self.gather(item));
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("enum" | "const" | "not", _) => {
                    let weight = json::weigh(&json::text(value)).unwrap_or(QUOTED_VALUES_MAX);
                    self.largest_quote = self.largest_quote.max(weight);
                }
                ("patternProperties", Value::Object(patterns)) => {
                    let may_backtrack = patterns.keys().filter(|pattern| pattern.contains("(?") || backtracks(pattern));
                    self.backtracking_names.extend(may_backtrack.cloned());
                }
                _ => {}
            }
            self.gather(value);
        }
    }
}

impl Validator {
    pub fn new(schema: &Value) -> Result<Self, ValidationError<'static>> {
        let compiled = jsonschema::options_for::<Metered>()
            .with_keyword("multipleOf", keywords::multiple_of)
            .with_keyword("pattern", keywords::pattern)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(NAME_BACKTRACKS_MAX))
            // Older drafts have these parse or compile the text, which the meter cannot follow.
            .without_content_media_type_support("application/json")
            .with_format("regex", |_: &str| true)
            .build(schema)?;

        let mut costs = Costs::default();
        costs.gather(schema);
        let per_name = if costs.backtracking_names.is_empty() { 1 } else { NAME_BACKTRACKS_MAX };
        let backtracker = |source: &String| pattern::backtracker(source, NAME_BACKTRACKS_MAX);
        let name_patterns = costs.backtracking_names.iter().filter_map(backtracker).collect();
        let errors_max = QUOTED_VALUES_MAX.checked_div(costs.largest_quote).unwrap_or(ERRORS_MAX).clamp(2, ERRORS_MAX);
        let checking = Tariff { steps: VALIDATION_STEPS_MAX, per_error: 1, per_name, path_bytes_max: usize::MAX };
        let explaining = Tariff {
            steps: EXPLAINING_STEPS_MAX,
            per_error: EXPLAINING_STEPS_MAX.checked_div(errors_max).unwrap_or(1),
            // An error also copies each name that is not accepted.
            per_name: per_name.max(4),
            path_bytes_max: EXPLAINED_PATH_BYTES_MAX,
        };
        Ok(Self { compiled, name_patterns, checking, explaining })
    }

    /// The library takes a name on which a pattern runs out of backtracks for one that does not match, and so would
    /// leave its value unchecked.
    fn can_match_names(&self, value: &Value) -> bool {
        let can_match = |name: &str| {
            let steps = name.len().div_ceil(16).saturating_mul(NAME_BACKTRACKS_MAX);
            meter::spend(steps) && self.name_patterns.iter().all(|pattern| pattern::verdict(pattern, name).is_some())
        };
        match value {
            Value::Array(items) => items.iter().all(|item| self.can_match_names(item)),
            Value::Object(members) => {
                members.iter().all(|(name, member)| can_match(name) && self.can_match_names(member))
            }
            _ => true,
        }
    }

    /// Whether the input fits. `None` if finding out takes too many steps.
    pub fn decide(&self, input: &Value) -> Option<bool> {
        let (is_valid, is_decided) = meter::run(self.checking, || self.compiled.is_valid(Node::root(input)));
        let has_matched_names =
            self.name_patterns.is_empty() || meter::run(self.checking, || self.can_match_names(input)).0;
        (is_decided && has_matched_names).then_some(is_valid)
    }

    /// The error has at least one fault.
    pub fn check(&self, input: &Value) -> Result<(), Vec<InputFault>> {
        let Some(is_valid) = self.decide(input) else {
            let message = format!("takes more than the limit of {VALIDATION_STEPS_MAX} steps to check; send less");
            return Err(vec![InputFault::whole(message)]);
        };
        if is_valid {
            return Ok(());
        }
        let faults = self.first_faults(input);
        if faults.is_empty() {
            let message =
                format!("does not fit, and finding where takes more than the limit of {EXPLAINING_STEPS_MAX} steps");
            return Err(vec![InputFault::whole(message)]);
        }
        Err(faults)
    }

    /// Those that can be found within the limits.
    pub fn first_faults(&self, input: &Value) -> Vec<InputFault> {
        self.certain_faults(input, &[])
    }

    /// The same, for an input whose values at the `unknown` pointers are still to come: those that hold whatever comes.
    pub fn certain_faults(&self, input: &Value, unknown: &[String]) -> Vec<InputFault> {
        let (errors, _) = meter::run(self.explaining, || self.compiled.iter_errors(Node::root(input)));
        let sound = errors.take_while(|error| node::is_sound(error.instance()));
        let certain = sound.filter(|error| unknown.is_empty() || is_certain(error, unknown));
        certain.flat_map(|error| faults(&error)).take(INPUT_FAULTS_MAX).collect()
    }
}

fn is_certain(error: &ValidationError<'_>, unknown: &[String]) -> bool {
    let at = error.instance_path().as_str();
    let is_conditional = error.evaluation_path().as_str().split('/').any(|keyword| ["then", "else"].contains(&keyword));
    if is_conditional || unknown.iter().any(|place| json::is_within(at, place)) {
        return false;
    }
    match error.kind() {
        _ if !unknown.iter().any(|place| json::is_within(place, at)) => true,
        ValidationErrorKind::Required { .. }
        | ValidationErrorKind::AdditionalProperties { .. }
        | ValidationErrorKind::Type { .. } => true,
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            context.iter().all(|branch| branch.iter().any(|error| is_certain(error, unknown)))
        }
        _ => false,
    }
}

/// Those that one alternative requires, unless it is for another type or constant altogether.
fn missing_fields(branch: &[ValidationError<'_>], at: &str) -> Option<String> {
    let mut names = Vec::new();
    for error in branch {
        let below = error.instance_path().as_str().strip_prefix(at).unwrap_or_default().trim_start_matches('/');
        match error.kind() {
            ValidationErrorKind::Constant { .. } => return None,
            ValidationErrorKind::Required { property } => {
                let place = json::pointer_to(below, property.as_str().unwrap_or_default());
                names.push(format!("`{}`", place.trim_start_matches('/')));
            }
            ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
                names.extend(context.iter().find_map(|inner| missing_fields(inner, at)));
            }
            _ => {}
        }
    }
    if names.is_empty() { None } else { Some(names.join(" and ")) }
}

fn faults(error: &ValidationError<'_>) -> Vec<InputFault> {
    let at = error.instance_path().as_str();
    let fault = |pointer: String, message: &str| InputFault {
        pointer: shorten(&pointer, FAULT_CHARS_MAX),
        message: shorten(message, FAULT_CHARS_MAX),
    };
    match error.kind() {
        ValidationErrorKind::Required { property } => {
            vec![fault(json::pointer_to(at, property.as_str().unwrap_or_default()), "is required")]
        }
        ValidationErrorKind::AdditionalProperties { unexpected }
        | ValidationErrorKind::UnevaluatedProperties { unexpected } => {
            let names = unexpected.iter().take(INPUT_FAULTS_MAX);
            names.map(|name| fault(json::pointer_to(at, name), "is not accepted")).collect()
        }
        ValidationErrorKind::AnyOf { context } | ValidationErrorKind::OneOfNotValid { context } => {
            let general = error.masked_with("").to_string();
            let remedies: Vec<String> = context.iter().filter_map(|branch| missing_fields(branch, at)).collect();
            if remedies.is_empty() {
                return vec![fault(at.to_owned(), general.trim_start())];
            }
            vec![fault(
                at.to_owned(),
                &format!("fits none of its alternatives: it lacks {}", remedies.join(", or else ")),
            )]
        }
        ValidationErrorKind::PropertyNames { error } => {
            let name = error.instance().as_str().map_or("has a name that".to_owned(), json::text);
            vec![fault(at.to_owned(), &format!("{name} {}", error.masked_with("").to_string().trim_start()))]
        }
        ValidationErrorKind::AdditionalItems { limit } => {
            vec![fault(at.to_owned(), &format!("may have at most {limit} items"))]
        }
        ValidationErrorKind::Enum { options } => vec![fault(at.to_owned(), &format!("must be one of {options}"))],
        _ => vec![fault(at.to_owned(), error.masked_with("").to_string().trim_start())],
    }
}
