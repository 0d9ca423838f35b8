//! A rule's schema as a plain tree. References could make a check endless, so each is written out.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};
use toolbooth_wire::{
    limits::{JSON_DEPTH_MAX, RULE_BYTES_MAX},
    text::shorten,
};

pub fn too_large() -> String {
    format!("is over the limit of {RULE_BYTES_MAX} bytes for all the rules, with each `$ref` written out")
}

/// What a local `$ref` leads to.
pub fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
}

pub fn expanded(root: &Value, bytes_left: &mut usize) -> Result<Value, String> {
    Expansion { root, bytes_left }.copy(root, JSON_DEPTH_MAX)
}

struct Expansion<'a> {
    root: &'a Value,
    bytes_left: &'a mut usize,
}

impl Expansion<'_> {
    fn spend(&mut self, bytes: usize) -> Result<(), String> {
        *self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    fn copy(&mut self, value: &Value, depth_left: usize) -> Result<Value, String> {
        let deeper = depth_left.checked_sub(1).ok_or("is nested too deeply, or refers to itself")?;
        self.spend(1)?;
        match value {
            Value::Array(items) => items.iter().map(|item| self.copy(item, deeper)).collect(),
            Value::Object(members) => self.copy_members(members, deeper),
            scalar => self.spend(scalar.to_string().len()).map(|()| scalar.clone()),
        }
    }

    fn copy_members(&mut self, members: &Map<String, Value>, depth_left: usize) -> Result<Value, String> {
        let mut own = Map::new();
        let mut referred = None;
        for (name, member) in members {
            self.spend(name.len())?;
            match (name.as_str(), member) {
                ("$ref", Value::String(reference)) => {
                    let missing = || format!("has the `$ref` `{}`, which is no place in it", shorten(reference, 100));
                    referred = Some(self.copy(target(self.root, reference).ok_or_else(missing)?, depth_left)?);
                }
                ("$dynamicRef" | "$recursiveRef", Value::String(_)) => return Err(format!("cannot have `{name}`")),
                _ => drop(own.insert(name.clone(), self.copy(member, depth_left)?)),
            }
        }
        Ok(match referred {
            None => own.into(),
            Some(referred) if own.is_empty() => referred,
            Some(referred) => json!({"allOf": [own, referred]}),
        })
    }
}

/// Every regular expression in an expanded schema.
pub fn patterns(schema: &Value) -> Vec<&str> {
    let mut found = Vec::new();
    let mut pending = vec![schema];
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(value.as_object().into_iter().flat_map(Map::values));
        found.extend(value.get("pattern").and_then(Value::as_str));
        let by_name = value.get("patternProperties").and_then(Value::as_object);
        found.extend(by_name.into_iter().flat_map(Map::keys).map(String::as_str));
    }
    found
}
