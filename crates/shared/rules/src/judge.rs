//! What rules say of one call.

use std::{cell::RefCell, collections::HashMap};

use serde_json::{Map, Value};
use toolbooth_terms::connector::{BodyFormat, Connector, Place, RequestSpec, Style};
use toolbooth_validation::{Validator, automaton_bytes, counting_steps};
use toolbooth_wire::{
    json,
    limits::{RULE_BYTES_MAX, VALIDATION_STEPS_MAX},
    rule::{Otherwise, Rule},
};

use crate::schema;

/// Of all the patterns in one list of rules, once they are compiled.
pub const AUTOMATA_BYTES_MAX: usize = 384 * 1024;
/// The four lists that can bind a call fit at their largest, with room for their patterns' states. So repeating a call
/// does not compile them again.
const CACHE_BYTES_MAX: usize = 4 * (AUTOMATA_BYTES_MAX + RULE_BYTES_MAX * BYTES_PER_BYTE) + 512 * 1024;
/// About what a compiled schema takes for each byte of its text, and what a step can add to a pattern's states.
const BYTES_PER_BYTE: usize = 20;
const BYTES_PER_STEP: usize = 3;

/// Compiled schemas by their text. The accounts of an isolate share it, so that it has one bound.
#[derive(Default)]
struct Cache {
    validators: HashMap<String, Option<Validator>>,
    bytes: usize,
}

thread_local! {
    static CACHE: RefCell<Cache> = RefCell::default();
}

impl Cache {
    fn fits(&mut self, written: &Value, input: &Value, steps_left: &mut usize) -> bool {
        let validator = self.validators.entry(json::text(written)).or_insert_with(|| {
            let mut bytes_left = RULE_BYTES_MAX;
            let expanded = schema::expanded(written, &mut bytes_left).ok()?;
            let text_bytes = RULE_BYTES_MAX.saturating_sub(bytes_left).saturating_mul(BYTES_PER_BYTE);
            let automata = schema::patterns(&expanded).into_iter().filter_map(automaton_bytes);
            self.bytes = automata.fold(self.bytes.saturating_add(text_bytes), usize::saturating_add);
            Validator::new(&expanded).ok()
        });
        let (fits, steps) = counting_steps(|| validator.as_ref().and_then(|validator| validator.decide(input)));

        *steps_left = steps_left.saturating_sub(steps);
        self.bytes = self.bytes.saturating_add(steps.saturating_mul(BYTES_PER_STEP));
        if self.bytes > CACHE_BYTES_MAX {
            *self = Self::default();
        }
        fits == Some(true)
    }
}

#[derive(Debug, PartialEq)]
pub enum Verdict<'a> {
    Pass,
    /// With each rule that asks for it.
    Approve(Vec<&'a Rule>),
    Deny(&'a Rule),
}

fn is_json(spec: &RequestSpec, input: &str) -> bool {
    spec.place_of(input) == Place::Body && spec.body.format == BodyFormat::Json
}

/// Only JSON can say null, or that a list is empty.
fn is_sent(spec: &RequestSpec, input: &str, value: &Value) -> bool {
    let is_empty_list = value.as_array().is_some_and(Vec::is_empty) && spec.style_of(input) != Some(Style::Json);
    is_json(spec, input) || !(value.is_null() || is_empty_list)
}

/// An object whose members are sent as parameters of their own can stand in for an input that is left out.
fn lift_spread_members(spec: &RequestSpec, members: &mut Map<String, Value>) {
    let is_spread = |input: &&String| spec.style_of(input) == Some(Style::Repeat) && !is_json(spec, input);
    for input in spec.parameters.keys().filter(is_spread) {
        for (name, value) in members.get(input).and_then(Value::as_object).cloned().unwrap_or_default() {
            let renamed = spec.parameters.keys().find(|other| spec.wire_name(other) == name && *other != input);
            members.entry(renamed.cloned().unwrap_or(name)).or_insert(value);
        }
    }
}

fn with_defaults(input: &str, connector: &Connector) -> Option<Value> {
    let mut input = serde_json::from_str(input).ok()?;
    connector.defaults.fill(&mut input).ok()?;
    input.as_object_mut().into_iter().for_each(|members| lift_spread_members(&connector.request, members));
    Some(input)
}

/// Leaves what the provider would get, and returns whether that is less.
fn drop_unsent(spec: &RequestSpec, input: &mut Value) -> bool {
    let Some(members) = input.as_object_mut() else { return false };
    let given = members.len();
    members.retain(|name, value| is_sent(spec, name, value));
    let has_dropped = members.len() < given;
    lift_spread_members(spec, members);
    has_dropped
}

/// `rules` are those that cover the tool. An input that cannot be had, or be checked within the steps that they share,
/// does not pass.
pub fn judge<'a>(rules: &[&'a Rule], connector: &Connector, input: Option<&str>) -> Verdict<'a> {
    if let Some(ban) = rules.iter().find(|rule| rule.is_ban()) {
        return Verdict::Deny(ban);
    }

    let is_read = rules.iter().any(|rule| rule.input.is_some());
    let mut input = input.filter(|_| is_read).and_then(|text| with_defaults(text, connector));
    let mut steps_left = VALIDATION_STEPS_MAX;
    let mut fails = |rule: &Rule, input: Option<&Value>| match (&rule.input, input) {
        (Some(schema), Some(input)) if steps_left > 0 => {
            !CACHE.with_borrow_mut(|cache| cache.fits(schema, input, &mut steps_left))
        }
        _ => true,
    };

    let mut passing = rules.to_vec();
    passing.sort_by_key(|rule| rule.otherwise != Otherwise::Deny);
    let mut failing: Vec<&Rule> = passing.extract_if(.., |rule| fails(rule, input.as_ref())).collect();
    // An empty list must get past neither `minItems`, by being left out, nor `required`, by being there.
    if input.as_mut().is_some_and(|input| drop_unsent(&connector.request, input)) {
        failing.extend(passing.into_iter().filter(|rule| fails(rule, input.as_ref())));
    }
    match failing.iter().find(|rule| rule.otherwise == Otherwise::Deny) {
        Some(rule) => Verdict::Deny(rule),
        None if failing.is_empty() => Verdict::Pass,
        None => Verdict::Approve(failing),
    }
}
