//! Warnings for rules that can be kept, but may let through what they were meant to stop.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use toolbooth_validation::Validator;
use toolbooth_wire::{
    json::{self, pointer_to},
    limits::RULE_BYTES_MAX,
    rule::Rule,
    text::{nearest, shorten},
};

use crate::schema;

/// The tools whose schemas are read, for one list of rules.
const TOOLS_READ_MAX: usize = 300;
/// The subschemas that are looked at, for one list and for one value. A tool's references can make a circle.
const LOOKS_MAX: usize = 200_000;
const BRANCHES_MAX: usize = 100;
const WARNINGS_MAX: usize = 20;

/// Each type in words, and the keywords that say nothing of any other.
const TYPES: [(&str, &str, &[&str]); 5] = [
    ("string", "text", &["pattern", "minLength", "maxLength"]),
    ("number", "a number", &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"]),
    ("array", "a list", &["items", "prefixItems", "contains", "minItems", "maxItems", "uniqueItems"]),
    (
        "object",
        "an object",
        &[
            "properties",
            "required",
            "additionalProperties",
            "patternProperties",
            "propertyNames",
            "minProperties",
            "maxProperties",
            "dependentRequired",
            "dependentSchemas",
        ],
    ),
    ("boolean", "true or false", &[]),
];
const OTHER_KEYWORDS: [&str; 25] = [
    "type",
    "enum",
    "const",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "minContains",
    "maxContains",
    "additionalItems",
    "dependencies",
    "unevaluatedItems",
    "unevaluatedProperties",
    "$schema",
    "$id",
    "$defs",
    "definitions",
    "$comment",
    "title",
    "description",
    "examples",
    "default",
];

/// The catalog, as far as a warning needs it.
pub trait Tools {
    fn ids_like(&self, pattern: &str, most: usize) -> Vec<String>;
    fn input_schema(&self, tool_id: &str) -> Option<Value>;
}

pub fn warnings(rules: &[Rule], tools: &impl Tools) -> Vec<String> {
    let tools_each = TOOLS_READ_MAX.checked_div(rules.iter().filter(|rule| rule.input.is_some()).count()).unwrap_or(0);
    let mut looks_left = LOOKS_MAX;
    let mut all = Vec::new();
    for (number, rule) in (1..usize::MAX).zip(rules) {
        let mut lint = Lint { warnings: Vec::new(), names: BTreeMap::new(), patterns: BTreeMap::new(), looks_left };
        lint.rule(rule, tools, tools_each);
        looks_left = lint.looks_left;
        all.extend(lint.warnings.into_iter().map(|(_, warning)| format!("Rule {number}: {warning}")));
    }
    all.truncate(WARNINGS_MAX);
    all
}

struct Lint {
    /// Each with what it is about, so that it is given for one tool only.
    warnings: Vec<(String, String)>,
    /// By each place that the rule names: `None` once a tool has it, and until then the names beside it.
    names: BTreeMap<String, Option<BTreeSet<String>>>,
    /// Those for names, compiled.
    patterns: BTreeMap<String, Option<Validator>>,
    looks_left: usize,
}

#[derive(Clone, Copy)]
struct Tool<'a> {
    id: &'a str,
    root: &'a Value,
}

fn members<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
    schema.get(keyword).and_then(Value::as_object).into_iter().flatten()
}

fn listed<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema.get(keyword).map_or(&[], json::listed)
}

/// The schemas, and those that they lead to by a `$ref` or one of `keywords`.
fn branches<'a>(schemas: Vec<&'a Value>, root: &'a Value, keywords: &[&str]) -> Vec<&'a Value> {
    let mut all = schemas;
    let mut next = 0;
    while let Some(schema) = all.get(next).copied().filter(|_| next < BRANCHES_MAX) {
        all.extend(schema.get("$ref").and_then(|reference| schema::target(root, reference.as_str()?)));
        all.extend(keywords.iter().flat_map(|keyword| listed(schema, keyword)).take(BRANCHES_MAX));
        next = next.saturating_add(1);
    }
    all
}

fn has_type(schema: &Value, name: &str) -> bool {
    listed(schema, "type").iter().any(|own| own == name || (own == "integer" && name == "number"))
}

fn takes_anything(schema: &Value) -> bool {
    schema
        .as_object()
        .is_some_and(|keywords| keywords.keys().all(|name| ["title", "description"].contains(&name.as_str())))
}

fn shown(at: &str) -> String {
    shorten(at.trim_start_matches('/'), 100)
}

impl Lint {
    fn warn(&mut self, subject: String, warning: String) {
        if self.warnings.len() < WARNINGS_MAX && self.warnings.iter().all(|(known, _)| *known != subject) {
            self.warnings.push((subject, warning));
        }
    }

    fn rule(&mut self, rule: &Rule, tools: &impl Tools, tools_max: usize) {
        let mut ids = BTreeSet::new();
        for pattern in rule.tools.clone().unwrap_or_else(|| vec!["*".to_owned()]) {
            let found = tools.ids_like(&pattern, tools_max.saturating_add(1));
            if found.is_empty() {
                self.warn(pattern.clone(), no_such_tool(&pattern, tools));
            }
            ids.extend(found);
        }
        let expanded = rule.input.as_ref().and_then(|input| schema::expanded(input, &mut { RULE_BYTES_MAX }).ok());
        let Some(input) = expanded else { return };

        self.wording(&input, "", false);
        for id in ids.iter().take(tools_max) {
            let Some(root) = tools.input_schema(id) else { continue };
            self.compare(&input, vec![&root], "", Tool { id, root: &root });
            self.omission(&input, Tool { id, root: &root });
        }
        let has_read_all = ids.len() <= tools_max && self.looks_left > 0;
        for (at, beside) in std::mem::take(&mut self.names).into_iter().filter(|_| has_read_all) {
            let Some(beside) = beside else { continue };
            let near = nearest(at.rsplit('/').next().unwrap_or_default(), beside.iter().map(String::as_str));
            let advice = near.map(|name| format!(" The nearest is `{name}`.")).unwrap_or_default();
            self.warn(at.clone(), format!("None of its tools has the input `{}`.{advice}", shown(&at)));
        }
    }

    /// What is doubtful whatever the tool.
    fn wording(&mut self, schema: &Value, at: &str, is_negated: bool) {
        let known = || TYPES.iter().flat_map(|(.., keywords)| *keywords).chain(&OTHER_KEYWORDS).copied();
        for keyword in schema.as_object().into_iter().flat_map(|all| all.keys()) {
            if known().all(|own| own != keyword) {
                let advice = "Use a JSON Schema keyword that does, and put the names of inputs under `properties`.";
                self.warn(keyword.clone(), format!("`{}` checks nothing. {advice}", shorten(keyword, 100)));
            }
        }
        let is_anchored = |pattern: &str| pattern.starts_with('^') && pattern.ends_with('$');
        if !is_negated && schema.get("pattern").and_then(Value::as_str).is_some_and(|text| !is_anchored(text)) {
            let warning = format!(
                "The pattern for `{}` can match a part of the text, so whatever else is in it passes. Put `^` before it and `$` after it.",
                shown(at)
            );
            self.warn(format!("pattern {at}"), warning);
        }

        for (name, inner) in members(schema, "properties").chain(members(schema, "patternProperties")) {
            self.wording(inner, &pointer_to(at, name), is_negated);
        }
        if let Some(inner) = schema.get("additionalProperties") {
            self.wording(inner, &pointer_to(at, "*"), is_negated);
        }
        for keyword in ["allOf", "anyOf", "oneOf", "items", "then", "else", "not", "if"] {
            let is_negated = is_negated || ["not", "if"].contains(&keyword);
            listed(schema, keyword).iter().for_each(|inner| self.wording(inner, at, is_negated));
        }
    }

    /// `own` is the rule's schema for a value, and `theirs` are the tool's.
    fn compare<'a>(&mut self, own: &Value, theirs: Vec<&'a Value>, at: &str, tool: Tool<'a>) {
        let theirs = branches(theirs, tool.root, &["allOf", "anyOf", "oneOf"]);
        self.looks_left = self.looks_left.saturating_sub(theirs.len());
        if self.looks_left == 0 {
            return;
        }

        let all_of = branches(vec![own], own, &["allOf"]);
        self.other_forms(&all_of, &theirs, at, tool);
        let checked: Vec<_> = all_of.iter().flat_map(|schema| self.checked_inputs(schema, &theirs, at)).collect();
        let covered = checked.iter().map(|(name, _)| *name).collect();
        for (name, inner) in checked {
            if self.looks_left == 0 {
                return;
            }
            let found = self.input(name, &theirs, at);
            self.twins(name, &covered, &theirs, at, tool);
            self.compare(inner, found, &pointer_to(at, name), tool);
        }
        for schema in &all_of {
            for name in listed(schema, "required").iter().filter_map(Value::as_str) {
                self.input(name, &theirs, at);
            }
            if let Some(inner) = schema.get("items") {
                self.compare(inner, theirs.iter().filter_map(|their| their.get("items")).collect(), at, tool);
            }
            let is_typed = all_of.iter().any(|schema| schema.get("type").is_some()) && !at.is_empty();
            for branch in ["anyOf", "oneOf"].iter().flat_map(|keyword| listed(schema, keyword)).filter(|_| !is_typed) {
                self.compare(branch, theirs.clone(), at, tool);
            }
        }
    }

    fn name_matches(&mut self, pattern: &str, name: &str) -> bool {
        self.looks_left = self.looks_left.saturating_sub(1);
        let compile = || Validator::new(&json!({"pattern": pattern})).ok();
        let validator = self.patterns.entry(pattern.to_owned()).or_insert_with(compile);
        self.looks_left > 0 && validator.as_ref().and_then(|validator| validator.decide(&name.into())) == Some(true)
    }

    /// Each name with a schema that the rule has for it: by that name, by a pattern, or as one of the rest.
    fn checked_inputs<'a>(&mut self, own: &'a Value, theirs: &[&'a Value], at: &str) -> Vec<(&'a String, &'a Value)> {
        let mut checked: Vec<_> = members(own, "properties").collect();
        let names = || theirs.iter().flat_map(|their| members(their, "properties")).map(|(name, _)| name);
        for (pattern, inner) in members(own, "patternProperties") {
            let matching: Vec<&String> = names().filter(|name| self.name_matches(pattern, name)).collect();
            if matching.is_empty() {
                self.input(pattern, theirs, at);
            } else {
                self.names.insert(pointer_to(at, pattern), None);
            }
            checked.extend(matching.into_iter().map(|name| (name, inner)));
        }
        if let Some(inner) = own.get("additionalProperties") {
            let named: BTreeSet<&String> = checked.iter().map(|(name, _)| *name).collect();
            checked.extend(names().filter(|name| !named.contains(name)).map(|name| (name, inner)));
        }
        checked
    }

    /// Notes that the rule names it, and returns the tool's schemas for it.
    fn input<'a>(&mut self, name: &str, theirs: &[&'a Value], at: &str) -> Vec<&'a Value> {
        let inputs = || theirs.iter().flat_map(|their| members(their, "properties"));
        let found: Vec<&Value> = theirs.iter().filter_map(|their| their.get("properties")?.get(name)).collect();
        if !found.is_empty() {
            self.names.insert(pointer_to(at, name), None);
        } else if at.is_empty() || inputs().next().is_some() {
            let beside = self.names.entry(pointer_to(at, name)).or_insert_with(|| Some(BTreeSet::new()));
            for beside in beside.iter_mut().filter(|beside| beside.len() < BRANCHES_MAX) {
                beside.extend(inputs().take(BRANCHES_MAX).map(|(name, _)| name.clone()));
            }
        }
        found
    }

    /// A keyword such as `pattern` lets every value of another type pass.
    fn other_forms(&mut self, all_of: &[&Value], theirs: &[&Value], at: &str, tool: Tool<'_>) {
        let has =
            |keywords: &[&str]| all_of.iter().any(|schema| keywords.iter().any(|name| schema.get(name).is_some()));
        let Some((checked, ..)) = TYPES.iter().find(|(.., keywords)| has(keywords)) else { return };
        if at.is_empty() || has(&["enum", "const", "anyOf", "oneOf", "not", "if"]) {
            return;
        }
        for (name, in_words, keywords) in TYPES {
            let is_let_in = all_of.iter().all(|schema| schema.get("type").is_none() || has_type(schema, name));
            let can_be = |their: &&Value| has_type(their, name) || (name == "array" && takes_anything(their));
            if is_let_in && !has(keywords) && theirs.iter().any(can_be) {
                let advice = match name {
                    "array" => "Say the same of its `items`".to_owned(),
                    _ => "Say what that must be".to_owned(),
                };
                let warning = format!(
                    "`{}` of `{}` can be {in_words}, which passes unchecked. {advice}, or add `\"type\": \"{checked}\"`.",
                    shown(at),
                    tool.id
                );
                self.warn(format!("{name} {at}"), warning);
            }
        }
    }

    /// Inputs that share a definition, such as `to` and `cc`, are often ways to do the same thing.
    fn twins(&mut self, name: &str, covered: &BTreeSet<&String>, theirs: &[&Value], at: &str, tool: Tool<'_>) {
        let Some(definition) = theirs.iter().find_map(|their| their.get("properties")?.get(name)?.get("$ref")) else {
            return;
        };
        let inputs = theirs.iter().flat_map(|their| members(their, "properties"));
        let twins = inputs.filter(|(name, schema)| schema.get("$ref") == Some(definition) && !covered.contains(name));
        let twins: Vec<&str> = twins.map(|(name, _)| name.as_str()).collect();
        if !twins.is_empty() {
            let twins = shorten(&twins.join("`, `"), 200);
            let warning =
                format!("`{}` takes the same values as `{name}` in `{twins}`, which it does not check.", tool.id);
            self.warn(format!("twins {at} {twins}"), warning);
        }
    }

    fn omission(&mut self, own: &Value, tool: Tool<'_>) {
        let theirs = branches(vec![tool.root], tool.root, &["allOf"]);
        let their_input = |name: &str| theirs.iter().find_map(|their| their.get("properties")?.get(name));
        let is_always_there = |name: &str| {
            let is_required = theirs.iter().any(|their| listed(their, "required").iter().any(|own| own == name));
            is_required || their_input(name).is_some_and(|schema| schema.get("default").is_some())
        };
        let is_plain = ["required", "allOf", "anyOf", "oneOf", "not", "if"].iter().all(|name| own.get(name).is_none());
        let limited =
            members(own, "properties").filter(|(name, schema)| **schema != false && their_input(name).is_some());
        let names: Vec<&str> = limited.map(|(name, _)| name.as_str()).collect();
        if is_plain && !names.is_empty() && !names.iter().any(|name| is_always_there(name)) {
            let names = shorten(&names.join("` and `"), 200);
            let warning =
                format!("A call of `{}` that leaves out `{names}` passes. `required` would stop that.", tool.id);
            self.warn("omission".to_owned(), warning);
        }
    }
}

fn no_such_tool(pattern: &str, tools: &impl Tools) -> String {
    let provider = pattern.trim().split('.').next().unwrap_or_default();
    let siblings = tools.ids_like(&format!("{provider}.*"), TOOLS_READ_MAX);
    let advice = match nearest(pattern, siblings.iter().map(String::as_str)) {
        Some(_) if !pattern.contains('.') => format!(" For a whole provider, write `{provider}.*`."),
        Some(id) => format!(" The nearest is `{id}`."),
        None => String::new(),
    };
    format!("`{pattern}` matches no tool.{advice}")
}
