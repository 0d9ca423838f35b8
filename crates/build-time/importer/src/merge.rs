//! Brings a source file up to date without losing what a maintainer did to it: a three-way merge, whose base is an
//! outline of what the last import generated.

use serde_json::Value;
use toolbooth_compiler::yaml::{self, Kind, Node};
use toolbooth_wire::{json, text::digest};

use crate::{emit, members};

/// Deep enough to tell the keywords of one input apart.
const DEPTH: usize = 4;
/// Where both sides changed one value, the description wins under these keys, and the maintainer elsewhere.
const DESCRIBED: [&str; 2] = ["/input_schema", "/request"];

fn outline_to(value: &Value, depth: usize) -> Value {
    match value {
        Value::Object(all) if depth > 0 => {
            Value::Object(all.iter().map(|(key, member)| (key.clone(), outline_to(member, depth - 1))).collect())
        }
        leaf => digest(json::canonical(leaf), 8).into(),
    }
}

pub fn outline(source: &Value) -> Value {
    outline_to(source, DEPTH)
}

/// Adds to `overruled` the places where a maintainer's edit was lost.
pub fn merge(base: Option<&Value>, edited: &Value, generated: &Value, overruled: &mut Vec<String>) -> Value {
    merge_at("", DEPTH, [base, Some(edited), Some(generated)], overruled).unwrap_or_default()
}

fn merge_at(
    at: &str,
    depth: usize,
    [base, edited, generated]: [Option<&Value>; 3],
    overruled: &mut Vec<String>,
) -> Option<Value> {
    let [ours, theirs] = [edited, generated].map(|side| side.map(|value| outline_to(value, depth)));
    if ours == theirs || theirs.as_ref() == base {
        return edited.cloned();
    }
    if ours.as_ref() == base {
        return generated.cloned();
    }
    if let (Some(Value::Object(ours)), Some(Value::Object(theirs)), 1..) = (edited, generated, depth) {
        let keys = ours.keys().chain(theirs.keys().filter(|key| !ours.contains_key(*key)));
        let merged = keys.filter_map(|key| {
            let sides = [base.and_then(|base| base.get(key)), ours.get(key), theirs.get(key)];
            Some((key.clone(), merge_at(&json::pointer_to(at, key), depth - 1, sides, overruled)?))
        });
        return Some(Value::Object(merged.collect()));
    }
    let is_wording = edited.is_some_and(Value::is_string) && (at.ends_with("/description") || at.ends_with("/title"));
    if is_wording || !DESCRIBED.iter().any(|start| at.starts_with(start)) {
        return edited.cloned();
    }
    overruled.push(at.to_owned());
    generated.cloned()
}

/// The file with `merged` in it. Top-level keys that did not change keep their text and comments.
pub fn rewrite(text: &str, tree: &Node, merged: &Value) -> String {
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let keys = if let Kind::Map(keys) = &tree.kind { &keys[..] } else { &[] };
    let own = |written: String| if text.contains("\r\n") { written.replace('\n', "\r\n") } else { written };
    let starts: Vec<usize> = keys.iter().map(|(_, node)| node.line - 1).chain([lines.len()]).collect();
    let mut out = lines.get(..starts[0]).unwrap_or_default().concat();
    for ((key, node), span) in keys.iter().zip(starts.windows(2)) {
        let block = lines.get(span[0]..span[1]).unwrap_or_default();
        let trailing = block.iter().rev().take_while(|line| line.trim().is_empty() || line.starts_with('#')).count();
        let (value, after) = block.split_at(block.len() - trailing);
        match merged.get(key) {
            Some(new) if json::same(new, &node.to_json()) => out.push_str(&value.concat()),
            Some(new) => out.push_str(&own(emit::key(key, new))),
            None => {}
        }
        out.push_str(&after.concat());
    }
    if !out.ends_with('\n') {
        out.push_str(&own("\n".to_owned()));
    }
    out.extend(
        members(merged)
            .filter(|(key, _)| keys.iter().all(|(known, _)| known != *key))
            .map(|(key, value)| own(emit::key(key, value))),
    );
    // A file in flow style, or with aliases between its keys, cannot be cut up by lines.
    let is_faithful = yaml::parse(out.as_bytes()).is_ok_and(|tree| json::same(&tree.to_json(), merged));
    if is_faithful { out } else { emit::file(merged) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_side_keeps_its_changes_and_a_conflict_has_one_winner() {
        let title = |text: &str| json!({"title": text});
        let path = |text: &str| json!({"request": {"path": text}});
        let wording = |text: &str| json!({"input_schema": {"description": text}});
        let priced = |text: &str| json!({"title": text, "pricing": "free"});
        // What was imported, the file now, what is generated now, the result, and the edit that is lost.
        let cases = [
            (title("a"), title("a"), title("new"), title("new"), None),
            (title("a"), title("mine"), title("a"), title("mine"), None),
            (title("a"), title("mine"), title("new"), title("mine"), None),
            (title("a"), priced("a"), title("new"), priced("new"), None),
            (title("a"), json!({}), title("a"), json!({}), None),
            (path("/a"), path("/a"), json!({}), json!({}), None),
            (path("/a"), path("/mine"), path("/a"), path("/mine"), None),
            (path("/a"), path("/new"), path("/new"), path("/new"), None),
            (path("/a"), path("/mine"), path("/new"), path("/new"), Some("/request/path")),
            (wording("a"), wording("mine"), wording("new"), wording("mine"), None),
        ];
        for (imported, edited, generated, expected, lost) in cases {
            let mut overruled = Vec::new();
            let merged = merge(Some(&outline(&imported)), &edited, &generated, &mut overruled);
            assert_eq!(merged, expected, "{edited} with {generated}");
            assert_eq!(overruled, lost.as_slice(), "{edited} with {generated}");
        }
    }

    #[test]
    fn a_rewrite_keeps_the_text_of_what_did_not_change() {
        let cases = [
            ("# Top\na:  'x' # why\n\n# About b\nb: 1\n", "# Top\na:  'x' # why\n\n# About b\nb: 2\n"),
            ("a: 'x'\r\nb: 1\r\n", "a: 'x'\r\nb: 2\r\n"),
            ("a: 'x'", "a: 'x'\nb: 2\n"),
            ("gone: 1\na: 'x'\nb: 2\n", "a: 'x'\nb: 2\n"),
            // Flow style cannot be cut up by lines, so it is written afresh.
            ("{ a: 'x', b: 1 }", "a: x\nb: 2\n"),
        ];
        for (text, expected) in cases {
            let tree = yaml::parse(text.as_bytes()).unwrap();
            assert_eq!(rewrite(text, &tree, &json!({"a": "x", "b": 2})), expected);
        }
    }
}
