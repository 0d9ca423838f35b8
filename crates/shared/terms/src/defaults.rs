//! Fills in a schema's defaults, so that the provider is sent the values that were priced.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{
    json,
    limits::{BODY_BYTES_MAX, JSON_DEPTH_MAX},
};

/// A value takes memory however short its text is, so each counts as this many bytes more.
const BYTES_PER_VALUE: usize = 20;

/// The parts of a schema that lead to a default. The first node is the root; a recursive schema makes a cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Defaults(pub Vec<Node>);

#[serde_with::apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Node {
    pub values: Vec<(String, Value)>,
    /// The nodes that apply to each property's value.
    pub properties: Vec<(String, usize)>,
    pub items: Vec<usize>,
}

/// The defaults would add more than a request body may hold.
#[derive(Debug, PartialEq)]
pub struct TooLarge;

fn size_of_member(name: &str, value: &Value) -> usize {
    let text = json::text(value);
    let values = json::weigh(&text).unwrap_or(1);
    values.saturating_mul(BYTES_PER_VALUE).saturating_add(name.len()).saturating_add(text.len())
}

impl Defaults {
    /// Returns whether anything was added.
    pub fn fill(&self, input: &mut Value) -> Result<bool, TooLarge> {
        let mut bytes_left = BODY_BYTES_MAX;
        self.fill_node(0, input, JSON_DEPTH_MAX, &mut bytes_left)?;
        Ok(bytes_left < BODY_BYTES_MAX)
    }

    fn fill_node(
        &self,
        node: usize,
        value: &mut Value,
        depth_left: usize,
        bytes_left: &mut usize,
    ) -> Result<(), TooLarge> {
        let Some(node) = self.0.get(node) else { return Ok(()) };
        let deeper = depth_left.checked_sub(1);
        match value {
            Value::Object(members) => {
                for (name, default) in &node.values {
                    if !members.contains_key(name) {
                        *bytes_left = bytes_left.checked_sub(size_of_member(name, default)).ok_or(TooLarge)?;
                        members.insert(name.clone(), default.clone());
                    }
                }
                for (name, child) in &node.properties {
                    if let Some(member) = members.get_mut(name) {
                        self.fill_node(*child, member, deeper.ok_or(TooLarge)?, bytes_left)?;
                    }
                }
            }
            Value::Array(items) => {
                for child in &node.items {
                    for item in items.iter_mut() {
                        self.fill_node(*child, item, deeper.ok_or(TooLarge)?, bytes_left)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
