//! The input as the library sees it. Each look at a value costs steps.
//!
//! The library cannot be interrupted. So when the steps run out, every value reads as null and every list as ended,
//! and the check soon returns by itself. Its verdict is then thrown away.

use std::{borrow::Cow, slice};

use jsonschema::{
    JsonType,
    json::{self as model, NodeIdentity},
};
use jsonschema_value::LazyInstance;
use serde_json::{Map, Number, Value};
use toolbooth_wire::{exact, json, limits::NAME_CHARS_MAX};

use crate::meter::{self, spend, spend_on_text};

/// Comparing a decimal exactly takes long arithmetic.
const STEPS_PER_DECIMAL: usize = 40;
/// A value's canonical text takes several allocations.
const STEPS_PER_WRITTEN_VALUE: usize = 6;

/// An error holds one of these instead of its value, because the library copies it.
static SOUND: Value = Value::Bool(true);
static UNSOUND: Value = Value::Bool(false);

/// Whether the error that holds `instance` was found before the steps ran out.
pub fn is_sound(instance: &Value) -> bool {
    *instance != UNSOUND
}

pub struct Metered;

#[derive(Clone, Copy)]
pub struct Node<'a> {
    value: &'a Value,
    path_bytes: usize,
}

impl<'a> Node<'a> {
    pub fn root(value: &'a Value) -> Self {
        Self { value, path_bytes: 0 }
    }

    fn look(&self) -> &'a Value {
        if spend(1) { self.value } else { &Value::Null }
    }

    fn member(value: &'a Value, parent_path_bytes: usize, name: &str) -> Option<Self> {
        let tariff = meter::tariff();
        let path_bytes = parent_path_bytes.saturating_add(name.len());
        if path_bytes > tariff.path_bytes_max {
            meter::exhaust();
        }
        let steps = name.len().div_ceil(16).saturating_mul(tariff.per_name);
        if spend(steps.max(1)) { Some(Self { value, path_bytes }) } else { None }
    }
}

impl model::Json for Metered {
    type Node<'a> = Node<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>((): &mut (), string: &str, check: impl FnOnce(Node<'_>) -> T) -> T {
        check(Node::root(&string.into()))
    }
}

impl<'a> model::Node<'a, Metered> for Node<'a> {
    type Object = Object<'a>;
    type Array = List<'a>;
    type Number = &'a Number;

    fn as_object(&self) -> Option<Object<'a>> {
        Some(Object { members: self.look().as_object()?, path_bytes: self.path_bytes })
    }

    fn as_array(&self) -> Option<List<'a>> {
        Some(List { items: self.look().as_array()?.iter(), path_bytes: self.path_bytes })
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        let text = self.value.as_str()?;
        if spend_on_text(text) { Some(text.into()) } else { None }
    }

    fn as_number(&self) -> Option<&'a Number> {
        let number = self.value.as_number()?;
        if spend(steps_to_compare(number)) { Some(number) } else { None }
    }

    fn as_boolean(&self) -> Option<bool> {
        self.look().as_bool()
    }

    fn is_null(&self) -> bool {
        self.look().is_null()
    }

    fn is_number(&self) -> bool {
        self.look().is_number()
    }

    fn json_type(&self) -> JsonType {
        JsonType::from(self.look())
    }

    fn equals_value(&self, expected: &Value) -> bool {
        are_equal(self.value, expected)
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Borrowed(if spend_on_whole(self.value) { self.value } else { &Value::Null })
    }

    fn lazy_value(&self) -> LazyInstance<'a> {
        let was_found_in_time = spend(0);
        spend(meter::tariff().per_error);
        LazyInstance::from(match self.value {
            _ if !was_found_in_time => &UNSOUND,
            // The message about a member's name quotes it.
            Value::String(text) if text.len() <= NAME_CHARS_MAX => self.value,
            _ => &SOUND,
        })
    }

    fn identity(&self) -> Option<NodeIdentity> {
        Some(NodeIdentity::new(std::ptr::from_ref(self.value).addr()))
    }
}

fn steps_to_compare(number: &Number) -> usize {
    if number.is_i64() {
        return 1;
    }
    let digits = number.as_str().len().saturating_add(exact::exponent_size(number.as_str()));
    (digits.saturating_mul(digits) / 16).saturating_add(STEPS_PER_DECIMAL)
}

/// Pays for going through all of `value`.
fn spend_on_whole(value: &Value) -> bool {
    spend(STEPS_PER_WRITTEN_VALUE)
        && match value {
            Value::String(text) => spend_on_text(text),
            Value::Array(items) => items.iter().all(spend_on_whole),
            Value::Object(members) => members.iter().all(|(name, value)| spend_on_text(name) && spend_on_whole(value)),
            _ => true,
        }
}

/// It looks at no more of `value` than `expected` has.
fn are_equal(value: &Value, expected: &Value) -> bool {
    spend(1)
        && match (value, expected) {
            (Value::Number(_), Value::Number(_)) => spend(STEPS_PER_WRITTEN_VALUE) && json::same(value, expected),
            (Value::Array(items), Value::Array(wanted)) => {
                items.len() == wanted.len() && items.iter().zip(wanted).all(|(item, wanted)| are_equal(item, wanted))
            }
            (Value::Object(members), Value::Object(wanted)) => {
                let has = |(name, wanted)| members.get(name).is_some_and(|member| are_equal(member, wanted));
                members.len() == wanted.len() && wanted.iter().all(has)
            }
            _ => value == expected,
        }
}

pub struct Object<'a> {
    members: &'a Map<String, Value>,
    path_bytes: usize,
}

pub struct Members<'a> {
    rest: serde_json::map::Iter<'a>,
    path_bytes: usize,
}

impl<'a> Iterator for Members<'a> {
    type Item = (&'a str, Node<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let (name, value) = self.rest.next()?;
        Some((name, Node::member(value, self.path_bytes, name)?))
    }
}

impl<'a> model::Object<'a, Metered> for Object<'a> {
    type Node = Node<'a>;
    type MemberName = &'a str;
    type MembersIter = Members<'a>;

    fn len(&self) -> usize {
        self.members.len()
    }

    fn get(&self, name: &String) -> Option<Node<'a>> {
        if !spend(2) {
            return None;
        }
        Some(Node { value: self.members.get(name)?, path_bytes: self.path_bytes.saturating_add(name.len()) })
    }

    fn members(&self) -> Members<'a> {
        Members { rest: self.members.iter(), path_bytes: self.path_bytes }
    }
}

#[derive(Clone)]
pub struct List<'a> {
    items: slice::Iter<'a, Value>,
    path_bytes: usize,
}

impl<'a> Iterator for List<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let value = self.items.next()?;
        if spend(1) { Some(Node { value, path_bytes: self.path_bytes }) } else { None }
    }
}

impl<'a> model::Array<'a, Metered> for List<'a> {
    type Node = Node<'a>;
    type ElementsIter = Self;

    fn len(&self) -> usize {
        self.items.len()
    }

    fn elements(&self) -> Self {
        self.clone()
    }

    /// The library hashes numbers as floats, so decimals that are close together would all be compared in pairs.
    fn is_unique(&self) -> bool {
        let items = self.items.as_slice();
        if !items.iter().all(spend_on_whole) {
            return false;
        }
        let mut texts: Vec<String> = items.iter().map(json::canonical).collect();
        texts.sort_unstable();
        texts.dedup();
        texts.len() == items.len()
    }
}
