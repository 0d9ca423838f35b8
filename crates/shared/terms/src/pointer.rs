//! JSON Pointers (RFC 6901).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// A place in an input or a reply, such as `/data/emails`. The empty pointer is the whole value.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, derive_more::Display,
)]
#[serde(try_from = "String")]
pub struct Pointer(String);

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if !text.is_empty() && !text.starts_with('/') {
            return Err(format!("`{text}` is not a JSON Pointer: write `/{}`", text.replace('.', "/")));
        }
        if !text.split('~').skip(1).all(|rest| rest.starts_with(['0', '1'])) {
            return Err(format!("`{text}` is not a JSON Pointer: write `~` as `~0`"));
        }
        Ok(Self(text))
    }
}

impl Pointer {
    pub fn steps(&self) -> Vec<String> {
        self.0.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")).collect()
    }

    pub fn find<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        value.pointer(&self.0)
    }

    /// Makes the place if it is not there, with a list on the way for an index and otherwise an object. `None` if
    /// something else is in the way, or a list would have a gap.
    pub fn place_in<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        self.steps().into_iter().try_fold(value, |parent, step| {
            let index = step.parse::<usize>().ok().filter(|index| index.to_string() == step);
            if parent.is_null() {
                *parent = if index.is_some() { Value::Array(Vec::new()) } else { Value::Object(Map::new()) };
            }
            match parent {
                Value::Object(members) => Some(members.entry(step).or_insert(Value::Null)),
                Value::Array(items) => {
                    items.extend((index == Some(items.len())).then_some(Value::Null));
                    items.get_mut(index?)
                }
                _ => None,
            }
        })
    }
}
