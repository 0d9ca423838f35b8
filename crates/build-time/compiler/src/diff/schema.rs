//! The changes to an input schema that can break a caller.

use std::collections::HashSet;

use serde_json::Value;
use toolbooth_wire::{json, text::shorten};

const DEPTH_MAX: usize = 40;
const FLOORS: [&str; 5] = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const CEILINGS: [&str; 5] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/// These only annotate, or are compared where they are referred to.
const HARMLESS: [&str; 12] = [
    "title",
    "description",
    "examples",
    "$comment",
    "deprecated",
    "$defs",
    "definitions",
    "$schema",
    "format",
    "contentEncoding",
    "contentMediaType",
    "readOnly",
];

struct Comparison<'a> {
    roots: [&'a Value; 2],
    seen: HashSet<[*const Value; 2]>,
    found: Vec<String>,
}

fn brief(value: &Value) -> String {
    shorten(&value.to_string(), 80)
}

/// It errs towards reporting: a rule that it cannot compare is reported if it changed.
pub fn breaking(old: &Value, new: &Value) -> Vec<String> {
    let mut comparison = Comparison { roots: [old, new], seen: HashSet::new(), found: Vec::new() };
    comparison.compare("input", [old, new], 0);
    comparison.found
}

impl<'a> Comparison<'a> {
    fn target(&self, side: usize, schema: &'a Value) -> Option<&'a Value> {
        self.roots[side].pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }

    fn compare(&mut self, at: &str, [old, new]: [&'a Value; 2], depth: usize) {
        if depth > DEPTH_MAX || !self.seen.insert([old, new].map(std::ptr::from_ref)) {
            return;
        }
        if *new == false && *old != false {
            return self.found.push(format!("{at} is no longer accepted"));
        }
        match (self.target(0, old), self.target(1, new)) {
            (Some(before), Some(after)) => self.compare(at, [before, after], depth + 1),
            (Some(before), None) => return self.compare(at, [before, new], depth + 1),
            (None, Some(after)) => self.compare(at, [old, after], depth + 1),
            (None, None) => {}
        }
        if old.get("default").is_some() && !json::same(&old["default"], &new["default"]) {
            self.found.push(format!(
                "{at} had the default {}, and now has {}",
                brief(&old["default"]),
                new.get("default").map_or("none".to_owned(), brief)
            ));
        }
        let names = |schema: &'a Value| schema["properties"].as_object().into_iter().flatten();
        for (name, before) in names(old) {
            match new["properties"].get(name) {
                Some(after) => self.compare(&json::pointer_to(at, name), [before, after], depth + 1),
                None => self.found.push(format!("{} is gone", json::pointer_to(at, name))),
            }
        }
        for (keyword, after) in new
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(keyword, _)| !HARMLESS.contains(&keyword.as_str()) && !keyword.starts_with("x-"))
        {
            self.keyword(at, keyword, old.get(keyword), after, depth);
        }
    }

    fn keyword(&mut self, at: &str, keyword: &str, before: Option<&'a Value>, after: &'a Value, depth: usize) {
        let lacks = |all: &Value, one: &Value| {
            !json::listed(all)
                .iter()
                .any(|other| json::same(other, one) || (keyword == "type" && one == "integer" && other == "number"))
        };
        let order = || before?.as_f64()?.partial_cmp(&after.as_f64()?);
        let changes: Vec<String> = match (keyword, before) {
            ("properties" | "default" | "$ref", _) => return,
            ("required", _) => {
                let added = json::listed(after).iter().filter(|name| lacks(before.unwrap_or(&Value::Null), name));
                return self.found.extend(added.map(|name| {
                    format!("{} is now required", json::pointer_to(at, name.as_str().unwrap_or_default()))
                }));
            }
            ("type" | "enum", Some(before)) => json::listed(before)
                .iter()
                .filter(|one| lacks(after, one))
                .map(|one| format!("no longer takes {}", brief(one)))
                .collect(),
            ("additionalProperties", Some(Value::Bool(false))) => return,
            ("additionalProperties", _) if *after == false => vec!["no longer takes other fields".to_owned()],
            ("items" | "additionalProperties", _) if !after.is_array() && before != Some(&Value::Bool(false)) => {
                return self.compare(&format!("{at}/*"), [before.unwrap_or(&Value::Bool(true)), after], depth + 1);
            }
            ("allOf" | "anyOf" | "oneOf", Some(before))
                if json::listed(before).len() == json::listed(after).len()
                    || (keyword == "anyOf" && json::listed(before).len() < json::listed(after).len()) =>
            {
                return json::listed(before)
                    .iter()
                    .zip(json::listed(after))
                    .for_each(|(before, after)| self.compare(at, [before, after], depth + 1));
            }
            _ if before.is_some_and(|before| json::same(before, after)) => return,
            _ if FLOORS.contains(&keyword) && order().is_some_and(|order| order.is_gt()) => return,
            _ if CEILINGS.contains(&keyword) && order().is_some_and(|order| order.is_lt()) => return,
            _ => vec![format!(
                "has {keyword} {}, where it had {}",
                brief(after),
                before.map_or("none".to_owned(), brief)
            )],
        };
        self.found.extend(changes.into_iter().map(|change| format!("{at} {change}")));
    }
}
