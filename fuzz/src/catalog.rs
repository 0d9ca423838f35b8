//! The catalog's two formats: YAML sources and the bundle.

use std::{collections::BTreeSet, sync::LazyLock};

use serde_json::json;
use toolbooth_catalog::{Catalog, Live};
use toolbooth_compiler::{Options, SourceFile, compile};
use toolbooth_wire::{Millis, health::Snapshot, json};

pub fn yaml(bytes: &[u8]) {
    let Ok(tree) = toolbooth_compiler::yaml::parse(bytes) else { return };
    let value = tree.to_json();
    let written = json::text(&value);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&written).ok(), Some(value), "it is not JSON");
}

fn sound_bundle() -> Vec<u8> {
    let file = |path: &str, text: String| SourceFile::new(path, text);
    let tool = |title: &str| {
        let tool = json!({
            "title": title, "description": title, "tags": ["sky"], "request": {"method": "GET", "path": "/"},
            "input_schema": {"type": "object", "additionalProperties": false, "properties": {"days": {"type": "integer", "minimum": 1, "maximum": 9, "default": 1}}},
            "pricing": {"meters": [{"unit": "day", "usd": "0.01", "used": {"input": "/days"}, "max": {"input": "/days"}}]},
        });
        tool.to_string()
    };
    let files = [
        file("p/provider.yaml", "name: P\nbase_url: https://provider.invalid\n".to_owned()),
        file("p/rain.json", tool("Rain forecast")),
        file("p/wind.json", tool("Wind forecast")),
    ];
    let build = compile(&files, &Options::default());
    build.bundle.unwrap_or_else(|| panic!("{:?}", build.diagnostics))
}

/// Each three bytes of the input are a place in a sound bundle and what to write there.
pub fn bundle(bytes: &[u8]) {
    static SOUND: LazyLock<Vec<u8>> = LazyLock::new(sound_bundle);
    let mut damaged = SOUND.clone();
    for [low, high, byte] in bytes.as_chunks().0 {
        damaged[usize::from(u16::from_le_bytes([*low, *high])) % SOUND.len()] = *byte;
    }
    let Ok(catalog) = Catalog::open(damaged) else { return };
    let live = Live { now: Millis(0), has_secret: &|_| true, disabled: &BTreeSet::new(), health: &Snapshot::default() };
    let request = json!({"query": "rain forcast", "tags": ["sky"], "include_contract": true});
    catalog.find_for(&json::decode(&request).unwrap(), None, &live).ok();
    catalog.browse(&json::decode(&json!({})).unwrap(), None, &live).ok();
    catalog.describe("p.snow", &live).ok();
    catalog.tool("p.rain").and_then(|tool| tool.quote(json!({}), &[], &live)).ok();
}
