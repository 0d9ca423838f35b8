//! How many units: a number, or a reading of the input or the reply.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::{Value, value::RawValue};
use toolbooth_wire::{Exact, exact::NumberFault, json, text::without_position};

use crate::{files::FileSizes, pointer::Pointer, reply::Reply};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(remote = "Self", rename_all = "snake_case")]
#[schemars(!remote)]
pub enum Quantity {
    Input(Pointer),
    /// Items of a list or members of an object. Any other value counts as one.
    InputCount(Pointer),
    /// Characters of a string, or of all the strings in a list.
    InputChars(Pointer),
    /// The same, in UTF-8 bytes.
    InputBytes(Pointer),
    /// The size of a file, or of all the files in a list.
    FileBytes(Pointer),
    Reply(Pointer),
    ReplyCount(Pointer),
    Header(String),
    Sum(Vec<Quantity>),
    Product(Vec<Quantity>),
    /// The first that is present.
    First(Vec<Quantity>),
    #[serde(skip)]
    #[schemars(!skip, untagged)]
    Number(Exact),
}

/// Why a quantity has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gap {
    Missing,
    /// Negative, or not a number.
    Invalid,
    Overflow,
}

pub type Measure = Result<Exact, Gap>;

pub fn read_number(text: &str) -> Measure {
    match text.trim().parse() {
        Ok(number) => Ok(number),
        Err(NumberFault::TooFine) => Ok(Exact::zero()),
        Err(NumberFault::TooLarge) => Err(Gap::Overflow),
        Err(NumberFault::Malformed | NumberFault::Negative) => Err(Gap::Invalid),
    }
}

impl Quantity {
    /// Replaces each reading of the input with its value, so that settling needs only the reply.
    pub fn bind(&self, input: &Value, files: &FileSizes) -> Self {
        let missing = || Self::First(Vec::new());
        let number = |count: u64| Self::Number(count.into());
        let text_size = |at: &Pointer, of: fn(&str) -> usize| {
            let seen = present(at, input).map_or(0, |value| length(value, of)) as u64;
            number(seen.saturating_add(files.unseen_chars(at)))
        };
        let all = |parts: &[Self]| parts.iter().map(|part| part.bind(input, files)).collect();
        match self {
            Self::Input(at) => {
                present(at, input).and_then(|value| Exact::from_json(value).ok()).map_or_else(missing, Self::Number)
            }
            Self::InputCount(at) => number(present(at, input).map_or(0, count) as u64),
            Self::InputChars(at) => text_size(at, |text| text.chars().count()),
            Self::InputBytes(at) => text_size(at, str::len),
            Self::FileBytes(at) => number(files.bytes(at)),
            Self::Sum(parts) => Self::Sum(all(parts)),
            Self::Product(parts) => Self::Product(all(parts)),
            Self::First(parts) => {
                let absent = |part: &&Self| part.input_pointer().is_some_and(|at| present(at, input).is_none());
                // A size that nothing follows is zero when absent, as it is outside `first`.
                let last = parts.last().filter(absent);
                Self::First(
                    parts.iter().filter(|part| !absent(part)).chain(last).map(|part| part.bind(input, files)).collect(),
                )
            }
            other => other.clone(),
        }
    }

    /// The value of a bound quantity.
    pub fn measure(&self, reply: Option<&Reply>) -> Measure {
        let mut parts = self.parts().iter().map(|part| part.measure(reply));
        match self {
            Self::Number(number) => Ok(number.clone()),
            Self::Reply(at) => read_number(&reply.and_then(|reply| reply.scalar(at)).ok_or(Gap::Missing)?),
            Self::ReplyCount(at) => {
                Ok(Exact::from(reply.and_then(|reply| reply.count(at)).ok_or(Gap::Missing)? as u64))
            }
            Self::Header(name) => read_number(reply.and_then(|reply| reply.header(name)).ok_or(Gap::Missing)?),
            Self::Sum(_) => parts.try_fold(Exact::zero(), |total, part| Ok(total.plus(&part?))),
            Self::Product(_) => parts.try_fold(Exact::one(), |total, part| Ok(total.times(&part?))),
            Self::First(_) => parts.find(|part| *part != Err(Gap::Missing)).unwrap_or(Err(Gap::Missing)),
            Self::Input(_) | Self::InputCount(_) | Self::InputChars(_) | Self::InputBytes(_) | Self::FileBytes(_) => {
                Err(Gap::Missing)
            }
        }
        // No real usage is this large, and a receipt could not hold it.
        .and_then(|number| if number.exceeds_digits(40) { Err(Gap::Overflow) } else { Ok(number) })
    }

    fn parts(&self) -> &[Self] {
        match self {
            Self::Sum(parts) | Self::Product(parts) | Self::First(parts) => parts,
            _ => &[],
        }
    }

    /// The readings and numbers inside it.
    pub fn leaves(&self) -> Vec<&Self> {
        if self.parts().is_empty() { vec![self] } else { self.parts().iter().flat_map(Self::leaves).collect() }
    }

    pub fn input_pointer(&self) -> Option<&Pointer> {
        match self {
            Self::Input(at)
            | Self::InputCount(at)
            | Self::InputChars(at)
            | Self::InputBytes(at)
            | Self::FileBytes(at) => Some(at),
            _ => None,
        }
    }

    pub fn reads_reply(&self) -> bool {
        self.leaves().iter().any(|leaf| matches!(leaf, Self::Reply(_) | Self::ReplyCount(_) | Self::Header(_)))
    }
}

fn present<'a>(at: &Pointer, input: &'a Value) -> Option<&'a Value> {
    at.find(input).filter(|value| !value.is_null())
}

fn count(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        _ => 1,
    }
}

/// Other values are measured as the JSON text that is sent.
fn length(value: &Value, of: fn(&str) -> usize) -> usize {
    match value {
        Value::String(text) => of(text),
        Value::Array(items) => items.iter().map(|item| length(item, of)).fold(0, usize::saturating_add),
        other => of(&json::text(other)),
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |word: &str| self.parts().iter().map(Self::to_string).collect::<Vec<_>>().join(word);
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Input(at) => write!(f, "input {at}"),
            Self::InputCount(at) => write!(f, "the number of items in input {at}"),
            Self::InputChars(at) => write!(f, "the characters in input {at}"),
            Self::InputBytes(at) => write!(f, "the bytes in input {at}"),
            Self::FileBytes(at) => write!(f, "the bytes of the file in input {at}"),
            Self::Reply(at) => write!(f, "reply {at}"),
            Self::ReplyCount(at) => write!(f, "the number of items in reply {at}"),
            Self::Header(name) => write!(f, "the {name} header"),
            Self::Sum(_) => write!(f, "({})", joined(" + ")),
            Self::Product(_) => write!(f, "({})", joined(" × ")),
            Self::First(_) => write!(f, "({})", joined(", or else ")),
        }
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if let Self::Number(number) = self { number.serialize(serializer) } else { Self::serialize(self, serializer) }
    }
}

impl<'de> Deserialize<'de> for Quantity {
    // From text, because serde's untagged enums would read a number as a float.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let mut text = serde_json::Deserializer::from_str(raw.get());
        if raw.get().starts_with('{') {
            Self::deserialize(&mut text).map_err(|error| match error.is_data() {
                true => D::Error::custom(without_position(&error)),
                false => D::Error::custom("a quantity has exactly one key"),
            })
        } else {
            Exact::deserialize(&mut text).map(Self::Number).map_err(|error| D::Error::custom(without_position(&error)))
        }
    }
}
