//! Collects a schema's defaults, and checks each against the subschema that has it.

use std::collections::HashMap;

use serde_json::Value;
use toolbooth_terms::defaults::{Defaults, Node};
use toolbooth_wire::json::pointer_to;

use super::{AT, Place, Schema};
use crate::report::Findings;

/// A null default says only that the input may be left out.
fn default_of(schema: &Value) -> Option<&Value> {
    schema.get("default").filter(|value| !value.is_null())
}

impl<'a> Schema<'a> {
    /// The subschemas whose default they reject, with the reason.
    pub fn invalid_defaults(&self) -> Vec<(String, String)> {
        let with_default: Vec<_> =
            self.places.iter().filter_map(|(at, schema)| Some((at, default_of(schema)?))).collect();
        if with_default.is_empty() {
            return Vec::new();
        }
        let Ok(validators) = jsonschema::validator_map_for(self.root) else { return Vec::new() };
        let fault = |(at, default): (&String, &Value)| {
            let error = validators.get(&format!("#{at}"))?.validate(default).err()?;
            Some((at.clone(), error.to_string()))
        };
        with_default.into_iter().filter_map(fault).collect()
    }

    /// Defaults under `anyOf` and `oneOf` are not filled in, as they may belong to another branch.
    pub fn defaults(&self, findings: &mut Findings) -> Defaults {
        for (at, cause) in self.invalid_defaults() {
            findings.error(&format!("{AT}{at}/default"), format!("The default does not fit its schema: {cause}."));
        }
        let mut places: Vec<Place<'a>> = vec![(String::new(), self.root)];
        let mut index_of = HashMap::from([(String::new(), 0)]);
        let mut nodes: Vec<Node> = Vec::new();
        while let Some(place) = places.get(nodes.len()).cloned() {
            let mut node = Node::default();
            let mut link = |child: Place<'a>| {
                *index_of.entry(child.0.clone()).or_insert_with(|| {
                    places.push(child);
                    places.len() - 1
                })
            };
            for (at, schema) in self.conjuncts(&place) {
                for (name, property) in schema.get("properties").and_then(Value::as_object).into_iter().flatten() {
                    let child = (pointer_to(&format!("{at}/properties"), name), property);
                    let default = self.conjuncts(&child).into_iter().find_map(|(_, schema)| default_of(schema));
                    node.values.extend(default.map(|value| (name.clone(), value.clone())));
                    node.properties.push((name.clone(), link(child)));
                }
                if let Some(items) = schema.get("items")
                    && items.is_object()
                    && schema.get("prefixItems").is_none()
                {
                    node.items.push(link((format!("{at}/items"), items)));
                }
            }
            nodes.push(node);
        }
        pruned(nodes)
    }
}

/// Keeps the defaults on the way to each of `paths`, and all that are below their ends.
pub fn only_along(defaults: Defaults, paths: &[Vec<String>]) -> Defaults {
    if defaults.0.is_empty() || paths.iter().any(Vec::is_empty) {
        return defaults;
    }
    // The new root comes first, so each of the old nodes moves up by one.
    let mut nodes = vec![Node::default()];
    for mut node in defaults.0 {
        node.properties.iter_mut().for_each(|(_, child)| *child += 1);
        node.items.iter_mut().for_each(|child| *child += 1);
        nodes.push(node);
    }
    let paths: Vec<&[String]> = paths.iter().map(Vec::as_slice).collect();
    nodes[0] = narrowed(1, &paths, &mut nodes);
    pruned(without_strays(nodes))
}

/// A copy of a node that keeps only what `paths` lead to. The copies of its children are added to `nodes`.
fn narrowed(index: usize, paths: &[&[String]], nodes: &mut Vec<Node>) -> Node {
    let below = |is_next: &dyn Fn(&str) -> bool| -> Vec<&[String]> {
        let split = paths.iter().filter_map(|path| path.split_first());
        split.filter(|(step, _)| is_next(step)).map(|(_, rest)| rest).collect()
    };
    let mut node = nodes[index].clone();
    let mut narrow_child = |child: &mut usize, rest: Vec<&[String]>| {
        if !rest.is_empty() && !rest.iter().any(|path| path.is_empty()) {
            let copy = narrowed(*child, &rest, nodes);
            *child = nodes.len();
            nodes.push(copy);
        }
        !rest.is_empty()
    };
    node.values.retain(|(name, _)| !below(&|step| step == name).is_empty());
    node.properties.retain_mut(|(name, child)| narrow_child(child, below(&|step| step == name)));
    node.items.retain_mut(|child| narrow_child(child, below(&|step| step.parse::<usize>().is_ok())));
    node
}

/// Empties the nodes that the root does not lead to.
fn without_strays(mut nodes: Vec<Node>) -> Vec<Node> {
    let mut reached = vec![Node::default(); nodes.len()];
    let mut pending = vec![0];
    while let Some(index) = pending.pop() {
        let node = std::mem::take(&mut nodes[index]);
        if node != Node::default() {
            pending.extend(node.properties.iter().map(|(_, child)| child).chain(&node.items));
            reached[index] = node;
        }
    }
    reached
}

/// Keeps the nodes that lead to a default.
fn pruned(nodes: Vec<Node>) -> Defaults {
    let mut parents = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        let properties = node.properties.iter().map(|(_, child)| child);
        for child in properties.chain(&node.items) {
            parents[*child].push(index);
        }
    }
    let mut useful = vec![false; nodes.len()];
    let mut pending: Vec<usize> = (0..nodes.len()).filter(|index| !nodes[*index].values.is_empty()).collect();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut useful[index], true) {
            pending.extend(&parents[index]);
        }
    }
    let renumbered: HashMap<usize, usize> = (0..nodes.len()).filter(|index| useful[*index]).zip(0..).collect();
    let kept = nodes.into_iter().zip(useful).filter(|(_, useful)| *useful).map(|(node, _)| Node {
        properties: node
            .properties
            .into_iter()
            .filter_map(|(name, child)| Some((name, *renumbered.get(&child)?)))
            .collect(),
        items: node.items.iter().filter_map(|child| renumbered.get(child).copied()).collect(),
        values: node.values,
    });
    Defaults(kept.collect())
}

/// Whether the last step of `path` is filled in whenever its parent is there.
pub fn is_defaulted(defaults: &Defaults, path: &[String]) -> bool {
    let Some((last, parents)) = path.split_last() else { return false };
    let mut nodes: Vec<&Node> = defaults.0.first().into_iter().collect();
    for step in parents {
        let children = nodes.iter().flat_map(|node| &node.properties).filter(|(name, _)| name == step);
        nodes = children.map(|(_, child)| &defaults.0[*child]).collect();
    }
    nodes.iter().flat_map(|node| &node.values).any(|(name, _)| name == last)
}
