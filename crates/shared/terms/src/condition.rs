//! Tests on an input or a reply.

use std::{borrow::Cow, fmt};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use toolbooth_wire::json;

use crate::{one_or_many::OneOrMany, pointer::Pointer};

/// What a condition looks at.
pub trait Subject {
    fn http_status(&self) -> Option<u16>;
    fn value(&self, at: &Pointer) -> Option<Cow<'_, Value>>;

    /// Whether it has the kind of content in which `at` could name a place.
    fn can_have(&self, _at: &Pointer) -> bool {
        true
    }

    fn is_empty(&self, at: &Pointer) -> bool {
        self.value(at).is_none_or(|value| match value.as_ref() {
            Value::Null => true,
            Value::String(text) => text.is_empty(),
            Value::Array(items) => items.is_empty(),
            Value::Object(members) => members.is_empty(),
            _ => false,
        })
    }

    fn is_set(&self, at: &Pointer) -> bool {
        self.value(at).is_some_and(|value| !matches!(value.as_ref(), Value::Null | Value::Bool(false)))
    }
}

impl Subject for Value {
    fn http_status(&self) -> Option<u16> {
        None
    }

    fn value(&self, at: &Pointer) -> Option<Cow<'_, Value>> {
        at.find(self).map(Cow::Borrowed)
    }
}

/// A small reply that has been read whole: its status, and its body if that is JSON.
impl Subject for (u16, Option<Value>) {
    fn http_status(&self) -> Option<u16> {
        Some(self.0)
    }

    fn value(&self, at: &Pointer) -> Option<Cow<'_, Value>> {
        self.1.as_ref()?.value(at)
    }

    fn can_have(&self, _at: &Pointer) -> bool {
        self.1.is_some()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "Written", into = "Written")]
pub enum Condition {
    Status(Vec<u16>),
    In(Pointer, Vec<Value>),
    Contains(Pointer, Value),
    Is(Pointer, State),
    All(Vec<Condition>),
    Not(Box<Condition>),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Missing, null, `""`, `[]` or `{}`.
    Empty,
    /// Not missing, null or false.
    Set,
}

impl Condition {
    pub fn holds(&self, subject: &impl Subject) -> bool {
        self.verdict(subject) == Some(true)
    }

    /// `None` when the subject says nothing either way. Then neither the condition nor its `not` holds.
    fn verdict(&self, subject: &impl Subject) -> Option<bool> {
        match self {
            Self::Status(statuses) => Some(subject.http_status().is_some_and(|status| statuses.contains(&status))),
            Self::All(conditions) => {
                let verdicts: Vec<_> = conditions.iter().map(|condition| condition.verdict(subject)).collect();
                if verdicts.contains(&Some(false)) {
                    return Some(false);
                }
                if verdicts.contains(&None) { None } else { Some(true) }
            }
            Self::Not(condition) => condition.verdict(subject).map(|holds| !holds),
            // Anything at all is a whole, which is empty or not.
            Self::Is(at, State::Empty) if *at == Pointer::default() => Some(subject.is_empty(at)),
            Self::In(at, _) | Self::Contains(at, _) | Self::Is(at, _) if !subject.can_have(at) => None,
            Self::Is(at, State::Empty) => Some(subject.is_empty(at)),
            Self::Is(at, State::Set) => Some(subject.is_set(at)),
            Self::In(at, values) => {
                Some(subject.value(at).is_some_and(|seen| values.iter().any(|value| json::same(value, &seen))))
            }
            Self::Contains(at, wanted) => match subject.value(at) {
                Some(seen) => Some(contains(&seen, wanted)),
                // It is there, but too long to have been kept.
                None if subject.is_set(at) => None,
                None => Some(false),
            },
        }
    }

    /// The tests inside it, without `all` and `not`.
    pub fn leaves(&self) -> Vec<&Self> {
        match self {
            Self::All(conditions) => conditions.iter().flat_map(Self::leaves).collect(),
            Self::Not(condition) => condition.leaves(),
            leaf => vec![leaf],
        }
    }

    pub fn pointer(&self) -> Option<&Pointer> {
        match self {
            Self::In(at, _) | Self::Contains(at, _) | Self::Is(at, _) => Some(at),
            _ => None,
        }
    }
}

fn contains(whole: &Value, wanted: &Value) -> bool {
    match (whole, wanted) {
        (Value::Array(items), _) => items.iter().any(|item| json::same(item, wanted)),
        (Value::String(text), Value::String(part)) => text.contains(part.as_str()),
        _ => false,
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |parts: Vec<String>, word: &str| parts.join(word);
        match self {
            Self::Status(list) => {
                write!(f, "the status is {}", joined(list.iter().map(u16::to_string).collect(), " or "))
            }
            Self::In(at, values) => write!(f, "{at} is {}", joined(values.iter().map(json::text).collect(), " or ")),
            Self::Contains(at, value) => write!(f, "{at} contains {value}"),
            Self::Is(at, state) => write!(f, "{at} is {}", json::name(state)),
            Self::All(all) => f.write_str(&joined(all.iter().map(Self::to_string).collect(), " and ")),
            Self::Not(condition) => write!(f, "not ({condition})"),
        }
    }
}

/// One of `{status}`, `{at, in}`, `{at, contains}`, `{at, is}`, `{all}` and `{not}`.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "ConditionKeys")]
struct Written {
    status: Option<Vec<u16>>,
    at: Option<Pointer>,
    #[serde(rename = "in", skip_serializing_if = "Option::is_none")]
    among: Option<Vec<Value>>,
    contains: Option<Value>,
    is: Option<State>,
    all: Option<Vec<Condition>>,
    not: Option<Box<Condition>>,
}

impl TryFrom<Written> for Condition {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let Written { status, at, among, contains, is, all, not } = written;
        match (status, at, among, contains, is, all, not) {
            (Some(statuses), None, None, None, None, None, None) => Ok(Self::Status(statuses)),
            (None, Some(at), Some(values), None, None, None, None) => Ok(Self::In(at, values)),
            (None, Some(at), None, Some(value), None, None, None) => Ok(Self::Contains(at, value)),
            (None, Some(at), None, None, Some(state), None, None) => Ok(Self::Is(at, state)),
            (None, None, None, None, None, Some(all), None) => Ok(Self::All(all)),
            (None, None, None, None, None, None, Some(not)) => Ok(Self::Not(not)),
            _ => Err("a condition is exactly one of {status}, {at, in}, {at, contains}, {at, is}, {all} and {not}"),
        }
    }
}

impl From<Condition> for Written {
    fn from(condition: Condition) -> Self {
        let base = Self { at: condition.pointer().cloned(), ..Self::default() };
        match condition {
            Condition::Status(statuses) => Self { status: Some(statuses), ..base },
            Condition::In(_, values) => Self { among: Some(values), ..base },
            Condition::Contains(_, value) => Self { contains: Some(value), ..base },
            Condition::Is(_, state) => Self { is: Some(state), ..base },
            Condition::All(all) => Self { all: Some(all), ..base },
            Condition::Not(not) => Self { not: Some(not), ..base },
        }
    }
}

/// One condition, or a list that holds when any entry does.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AnyOf(pub Vec<Condition>);

impl AnyOf {
    pub fn holds(&self, subject: &impl Subject) -> bool {
        self.0.iter().any(|condition| condition.holds(subject))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Condition> {
        self.0.iter().flat_map(Condition::leaves)
    }
}

impl fmt::Display for AnyOf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.iter().map(Condition::to_string).collect::<Vec<_>>().join(", or "))
    }
}

impl<'de> Deserialize<'de> for AnyOf {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OneOrMany {
            expected: "a condition or a list of conditions",
            one: |condition| Self(vec![condition]),
            many: Self,
            null: None,
            word: None,
        })
    }
}

impl JsonSchema for AnyOf {
    fn schema_name() -> Cow<'static, str> {
        "Conditions".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<Condition>();
        json_schema!({"anyOf": [one, {"type": "array", "items": one}]})
    }
}
