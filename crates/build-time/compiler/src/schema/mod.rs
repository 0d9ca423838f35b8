//! What the build needs to know of an input schema.

pub mod defaults;
pub mod facts;
mod files;

use std::collections::HashMap;

use jsonschema::Draft;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use toolbooth_validation::{Validator, backtracks};
use toolbooth_wire::{json::pointer_to, limits::BACKTRACKED_BYTES_MAX};

use crate::report::Findings;

/// How many subschemas may apply to one value. References can multiply them far beyond the file's size.
const APPLIED_MAX: usize = 10_000;
const CHAIN_MAX: usize = 100;
const AT: &str = "/input_schema";

/// A subschema, and the JSON Pointer to it.
pub type Place<'a> = (String, &'a Value);

pub struct Schema<'a> {
    pub root: &'a Value,
    /// Before 2019-09, keywords beside a `$ref` are ignored.
    ref_stands_alone: bool,
    anchors: HashMap<&'a str, Place<'a>>,
    /// Every subschema.
    pub places: Vec<Place<'a>>,
}

fn children<'a>((at, schema): &Place<'a>, keywords: &[&str]) -> Vec<Place<'a>> {
    const NAMED: [&str; 6] =
        ["properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"];
    let mut children = Vec::new();
    for (keyword, value) in keywords.iter().filter_map(|keyword| Some((keyword, schema.get(keyword)?))) {
        let at = pointer_to(at, keyword);
        match value {
            Value::Object(members) if NAMED.contains(keyword) => {
                children.extend(members.iter().map(|(name, member)| (pointer_to(&at, name), member)));
            }
            Value::Array(items) => {
                children.extend(items.iter().enumerate().map(|(i, item)| (format!("{at}/{i}"), item)))
            }
            other => children.push((at, other)),
        }
    }
    children
}

/// These apply to the same value as the schema that has them.
const IN_PLACE: [&str; 9] =
    ["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"];
const BELOW: [&str; 12] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "unevaluatedProperties",
    "propertyNames",
    "items",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "contains",
    "$defs",
    "definitions",
];

impl<'a> Schema<'a> {
    pub fn new(root: &'a Value) -> Self {
        let mut places = vec![(String::new(), root)];
        let mut next = 0;
        while let Some(place) = places.get(next) {
            let found = [children(place, &IN_PLACE), children(place, &BELOW)].concat();
            places.extend(found);
            next += 1;
        }
        let anchor = |place: &Place<'a>| {
            let legacy = || place.1.get("$id")?.as_str()?.strip_prefix('#');
            Some((place.1.get("$anchor").and_then(Value::as_str).or_else(legacy)?, place.clone()))
        };
        let ref_stands_alone = matches!(Draft::default().detect(root), Draft::Draft4 | Draft::Draft6 | Draft::Draft7);
        Self { root, ref_stands_alone, anchors: places.iter().filter_map(anchor).collect(), places }
    }

    fn target(&self, schema: &Value) -> Option<Place<'a>> {
        let fragment = percent_decode_str(schema.get("$ref")?.as_str()?.strip_prefix('#')?).decode_utf8().ok()?;
        let by_pointer = self.root.pointer(&fragment).map(|target| (fragment.to_string(), target));
        by_pointer.or_else(|| self.anchors.get(fragment.as_ref()).cloned())
    }

    fn has_own_keywords(&self, schema: &Value) -> bool {
        !(self.ref_stands_alone && schema.get("$ref").is_some())
    }

    /// The subschemas that always apply where this one does: itself, and those behind `$ref` and `allOf`.
    pub fn conjuncts(&self, place: &Place<'a>) -> Vec<Place<'a>> {
        let mut pending = vec![place.clone()];
        let mut all = Vec::new();
        let mut seen = std::collections::HashSet::new();
        while let Some(place) = pending.pop() {
            if seen.insert(place.0.clone()) {
                pending.extend(self.target(place.1));
                if self.has_own_keywords(place.1) {
                    pending.extend(children(&place, &["allOf"]).into_iter().rev());
                    all.push(place);
                }
            }
        }
        all
    }

    fn root_keywords(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.conjuncts(&(String::new(), self.root)).into_iter().filter_map(move |(_, schema)| schema.get(keyword))
    }

    pub fn required_inputs(&self) -> Vec<String> {
        let names = self.root_keywords("required").filter_map(Value::as_array).flatten().filter_map(Value::as_str);
        let mut seen = std::collections::HashSet::new();
        names.filter(|name| seen.insert(*name)).map(String::from).collect()
    }

    pub fn inputs(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.root_keywords("properties").filter_map(Value::as_object).flatten()
    }

    pub fn input_names(&self) -> Vec<&'a str> {
        self.inputs().map(|(name, _)| name.as_str()).collect()
    }

    pub fn is_closed(&self) -> bool {
        let closes = |keyword| self.root_keywords(keyword).any(|value| *value == Value::Bool(false));
        closes("additionalProperties") || closes("unevaluatedProperties")
    }

    /// Compiles the schema, unless it is invalid, remote or would never finish validating.
    pub fn check(&self, findings: &mut Findings) -> Option<Validator> {
        let before = findings.0.len();
        let mut applied = HashMap::new();
        for place in &self.places {
            let reference = place.1.get("$ref").and_then(Value::as_str);
            let at = format!("{AT}{}/$ref", place.0);
            match reference {
                Some(text) if !text.starts_with('#') => {
                    findings.error(&at, format!("`{text}` is a remote `$ref`. Copy its schema under `$defs`."));
                }
                Some(text) if self.target(place.1).is_none() => {
                    findings.error(&at, format!("`{text}` refers to nothing."))
                }
                _ => {}
            }
            if let Err(cause) = self.count_applied(place, &mut applied, 0) {
                findings.error(&at, format!("The schema's references {cause}."));
                return None;
            }
        }
        if findings.0.len() > before {
            return None;
        }
        let invalid = |error: jsonschema::ValidationError<'_>| {
            let message = toolbooth_wire::text::shorten(&error.to_string(), 300);
            findings
                .error(&format!("{AT}{}", error.instance_path()), format!("`input_schema` is not valid: {message}."));
        };
        let validator = Validator::new(self.root).map_err(invalid).ok()?;
        self.warn_of_backtracking(findings);
        Some(validator)
    }

    fn warn_of_backtracking(&self, findings: &mut Findings) {
        for (at, schema) in &self.places {
            // A character takes up to four bytes.
            let longest = schema.get("maxLength").and_then(Value::as_u64).unwrap_or(u64::MAX).saturating_mul(4);
            let may_be_long = longest > BACKTRACKED_BYTES_MAX as u64;
            if may_be_long && schema.get("pattern").and_then(Value::as_str).is_some_and(backtracks) {
                let message = format!(
                    "The pattern cannot be matched in bounded time, so text over {BACKTRACKED_BYTES_MAX} bytes is \
                    refused. Add a `maxLength` of 1024, or leave out lookarounds, backreferences and counts \
                     in the thousands."
                );
                findings.warn(&format!("{AT}{at}/pattern"), message);
            }
        }
    }

    fn count_applied(
        &self,
        place: &Place<'a>,
        known: &mut HashMap<String, usize>,
        chain: usize,
    ) -> Result<usize, String> {
        if let Some(count) = known.get(&place.0) {
            return Ok(*count);
        }
        if chain > CHAIN_MAX {
            return Err(format!("loop, or chain more than {CHAIN_MAX} deep, without descending into the input"));
        }
        let mut count = 1;
        for child in children(place, &IN_PLACE).into_iter().chain(self.target(place.1)) {
            count += self.count_applied(&child, known, chain + 1)?;
            if count > APPLIED_MAX {
                return Err(format!("apply more than the limit of {APPLIED_MAX} subschemas to one value"));
            }
        }
        known.insert(place.0.clone(), count);
        Ok(count)
    }
}
