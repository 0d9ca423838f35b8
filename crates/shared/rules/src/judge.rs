//! What rules say of one call.

use std::{cell::RefCell, collections::HashMap};

use serde_json::Value;
use toolbooth_terms::connector::{Connector, Place};
use toolbooth_validation::{Validator, automaton_bytes, counting_steps};
use toolbooth_wire::{
    json,
    limits::{RULE_BYTES_MAX, VALIDATION_STEPS_MAX},
    rule::{Otherwise, Rule},
};

use crate::schema;

const CACHE_BYTES_MAX: usize = 2 * 1024 * 1024;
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

/// As the provider would get it.
fn as_sent(input: &str, connector: &Connector) -> Option<Value> {
    let mut input = serde_json::from_str(input).ok()?;
    connector.defaults.fill(&mut input).ok()?;
    if let Some(members) = input.as_object_mut() {
        members.retain(|name, value| !value.is_null() || connector.request.place_of(name) == Place::Body);
    }
    Some(input)
}

/// `rules` are those that cover the tool. An input that cannot be had, or be checked within the steps that they share,
/// does not pass.
pub fn judge<'a>(rules: &[&'a Rule], connector: &Connector, input: Option<&str>) -> Verdict<'a> {
    if let Some(ban) = rules.iter().find(|rule| rule.is_ban()) {
        return Verdict::Deny(ban);
    }

    let is_read = rules.iter().any(|rule| rule.input.is_some());
    let input = input.filter(|_| is_read).and_then(|text| as_sent(text, connector));
    let mut steps_left = VALIDATION_STEPS_MAX;
    let mut passes = |rule: &Rule| match (&rule.input, &input) {
        (Some(schema), Some(input)) if steps_left > 0 => {
            CACHE.with_borrow_mut(|cache| cache.fits(schema, input, &mut steps_left))
        }
        _ => false,
    };

    let (denying, mut asking): (Vec<&Rule>, _) = rules.iter().partition(|rule| rule.otherwise == Otherwise::Deny);
    if let Some(rule) = denying.into_iter().find(|rule| !passes(rule)) {
        return Verdict::Deny(rule);
    }
    asking.retain(|rule| !passes(rule));
    if asking.is_empty() { Verdict::Pass } else { Verdict::Approve(asking) }
}
