//! What a schema guarantees about one place in the input. A keyword that is not understood only makes the
//! facts looser, so what they say holds for every valid input.

use std::collections::BTreeSet;

use serde_json::Value;
use toolbooth_wire::{Exact, exact::NumberFault, json};

use super::Schema;

pub const NULL: u8 = 1;
pub const BOOLEAN: u8 = 2;
pub const NUMBER: u8 = 4;
pub const STRING: u8 = 8;
pub const ARRAY: u8 = 16;
pub const OBJECT: u8 = 32;
const ANY: u8 = 63;

#[derive(Clone, Copy)]
pub enum PathSegment<'a> {
    Key(&'a str),
    EachItem,
}

/// A bound is `None` when there is none, and zero when its kind is ruled out.
#[derive(Clone, Debug)]
pub struct Facts {
    pub kinds: u8,
    pub may_be_negative: bool,
    pub maximum: Option<Exact>,
    pub length_max: Option<Exact>,
    pub items_max: Option<Exact>,
    pub members_max: Option<Exact>,
    /// Every value that is allowed, where the schema lists them.
    pub values: Option<Vec<Value>>,
    pub required: BTreeSet<String>,
}

fn kind_of(value: &Value) -> u8 {
    match value {
        Value::Null => NULL,
        Value::Bool(_) => BOOLEAN,
        Value::Number(_) => NUMBER,
        Value::String(_) => STRING,
        Value::Array(_) => ARRAY,
        Value::Object(_) => OBJECT,
    }
}

fn kind_named(name: &Value) -> u8 {
    match name.as_str() {
        Some("null") => NULL,
        Some("boolean") => BOOLEAN,
        Some("number" | "integer") => NUMBER,
        Some("string") => STRING,
        Some("array") => ARRAY,
        Some("object") => OBJECT,
        _ => ANY,
    }
}

/// A negative bound counts as zero.
fn bound(value: &Value) -> Option<Exact> {
    match Exact::from_json(value) {
        Err(NumberFault::Negative) => Some(Exact::zero()),
        Ok(number) if value.is_number() => Some(number),
        _ => None,
    }
}

fn tighter(a: Option<Exact>, b: Option<Exact>) -> Option<Exact> {
    a.into_iter().chain(b).min()
}

fn looser(a: Option<Exact>, b: Option<Exact>) -> Option<Exact> {
    Some(a?.max(b?))
}

impl Facts {
    fn of_kinds(kinds: u8) -> Self {
        let unbounded = Self {
            kinds,
            may_be_negative: true,
            maximum: None,
            length_max: None,
            items_max: None,
            members_max: None,
            values: None,
            required: BTreeSet::new(),
        };
        unbounded.tidied()
    }

    fn of_value(value: &Value) -> Self {
        let size = |size: Option<usize>| size.map(|size| Exact::from(size as u64));
        Self {
            may_be_negative: Exact::from_json(value).is_err(),
            maximum: bound(value),
            length_max: size(value.as_str().map(|text| text.chars().count())),
            items_max: size(value.as_array().map(Vec::len)),
            members_max: size(value.as_object().map(|members| members.len())),
            values: Some(vec![value.clone()]),
            ..Self::of_kinds(kind_of(value))
        }
        .tidied()
    }

    fn of_keywords(schema: &Value) -> Self {
        let kinds = match schema.get("type") {
            Some(Value::Array(names)) => names.iter().map(kind_named).fold(0, |all, kind| all | kind),
            Some(name) => kind_named(name),
            None if *schema == Value::Bool(false) => 0,
            None => ANY,
        };
        let read = |keyword: &str| schema.get(keyword).and_then(bound);
        let is_floor = |keyword: &&str| {
            schema.get(keyword).is_some_and(|floor| floor.is_number() && Exact::from_json(floor).is_ok())
        };
        let is_integer = schema.get("type").is_some_and(|name| name == "integer");
        let below =
            |limit: Exact| if is_integer && limit.to_u64().is_some() { limit.less(&Exact::one()) } else { limit };
        let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
        let own = Self {
            kinds,
            may_be_negative: !["minimum", "exclusiveMinimum"].iter().any(is_floor),
            maximum: tighter(read("maximum"), read("exclusiveMaximum").map(below)),
            length_max: read("maxLength"),
            items_max: read("maxItems"),
            members_max: read("maxProperties"),
            values: if is_integer { few_integers(schema) } else { None },
            required: required.filter_map(Value::as_str).map(String::from).collect(),
        };
        let listed =
            schema.get("enum").and_then(Value::as_array).map(|values| Self::any_of(values.iter().map(Self::of_value)));
        listed.into_iter().chain(schema.get("const").map(Self::of_value)).fold(own.tidied(), Self::and)
    }

    fn tidied(mut self) -> Self {
        self.may_be_negative &= self.kinds & NUMBER != 0;
        let bounds = [
            (NUMBER, &mut self.maximum),
            (STRING, &mut self.length_max),
            (ARRAY, &mut self.items_max),
            (OBJECT, &mut self.members_max),
        ];
        for (_, bound) in bounds.into_iter().filter(|(kind, _)| self.kinds & kind == 0) {
            *bound = Some(Exact::zero());
        }
        if self.kinds & !(NULL | BOOLEAN) == 0 {
            self.values.get_or_insert_with(|| vec![Value::Null, true.into(), false.into()]);
        }
        if let Some(values) = &mut self.values {
            values.retain(|value| kind_of(value) & self.kinds != 0);
        }
        self
    }

    fn and(self, other: Self) -> Self {
        let values = match (self.values, other.values) {
            (Some(ours), Some(theirs)) => {
                let theirs: BTreeSet<String> = theirs.iter().map(json::canonical).collect();
                Some(ours.into_iter().filter(|value| theirs.contains(&json::canonical(value))).collect())
            }
            (ours, theirs) => ours.or(theirs),
        };
        Self {
            kinds: self.kinds & other.kinds,
            may_be_negative: self.may_be_negative && other.may_be_negative,
            maximum: tighter(self.maximum, other.maximum),
            length_max: tighter(self.length_max, other.length_max),
            items_max: tighter(self.items_max, other.items_max),
            members_max: tighter(self.members_max, other.members_max),
            values,
            required: &self.required | &other.required,
        }
        .tidied()
    }

    fn any_of(branches: impl Iterator<Item = Self>) -> Self {
        branches.fold(Self::of_kinds(0), |ours, theirs| Self {
            required: match (ours.kinds & OBJECT, theirs.kinds & OBJECT) {
                (0, _) => theirs.required,
                (_, 0) => ours.required,
                _ => &ours.required & &theirs.required,
            },
            kinds: ours.kinds | theirs.kinds,
            may_be_negative: ours.may_be_negative || theirs.may_be_negative,
            maximum: looser(ours.maximum, theirs.maximum),
            length_max: looser(ours.length_max, theirs.length_max),
            items_max: looser(ours.items_max, theirs.items_max),
            members_max: looser(ours.members_max, theirs.members_max),
            values: ours.values.zip(theirs.values).map(|(mut ours, theirs)| {
                ours.extend(theirs);
                ours
            }),
        })
    }
}

/// A short range of integers is as good as a list, for picking a rate.
fn few_integers(schema: &Value) -> Option<Vec<Value>> {
    let low = schema.get("minimum")?.as_i64()?;
    let high = schema.get("maximum")?.as_i64()?;
    (high.checked_sub(low)? <= 1_000).then(|| (low..=high).map(Value::from).collect())
}

impl Schema<'_> {
    /// What holds for the value at `path`, when there is one.
    pub fn facts(&self, path: &[PathSegment<'_>]) -> Facts {
        let mut fuel = super::APPLIED_MAX;
        self.facts_below(self.root, path, &mut fuel)
    }

    fn facts_below(&self, schema: &Value, path: &[PathSegment<'_>], fuel: &mut usize) -> Facts {
        let unknown = Facts::of_kinds(ANY);
        let Some(left) = fuel.checked_sub(1) else { return unknown };
        *fuel = left;
        let referred = self.target(schema).map(|(_, target)| self.facts_below(target, path, fuel));
        let mut facts = referred.unwrap_or(unknown.clone());
        if !self.has_own_keywords(schema) {
            return facts;
        }
        let own = Facts::of_keywords(schema);
        let (below, container) = match path.first() {
            None => (None, ANY),
            // A pointer's step may also index an array.
            Some(PathSegment::Key(name)) if name.parse::<usize>().is_ok() && own.kinds & ARRAY != 0 => (None, ANY),
            Some(PathSegment::Key(name)) => {
                (schema.get("properties").and_then(|properties| properties.get(name)), OBJECT)
            }
            Some(PathSegment::EachItem) if schema.get("prefixItems").is_some() => (None, ARRAY),
            Some(PathSegment::EachItem) => (schema.get("items"), ARRAY),
        };
        facts = facts.and(match below {
            _ if path.is_empty() => own,
            _ if own.kinds & container == 0 => Facts::of_kinds(0),
            Some(below) => self.facts_below(below, &path[1..], fuel),
            None => unknown,
        });
        let branches = |keyword: &str| schema.get(keyword).and_then(Value::as_array);
        for branch in branches("allOf").into_iter().flatten() {
            facts = facts.and(self.facts_below(branch, path, fuel));
        }
        for branches in ["anyOf", "oneOf"].into_iter().filter_map(branches) {
            facts = facts.and(Facts::any_of(branches.iter().map(|branch| self.facts_below(branch, path, fuel))));
        }
        facts
    }
}
