//! Catalog sources for tests, whose tools call the scripted provider.

use std::{collections::BTreeMap, fs, path::Path};

use serde_json::{Value, json};

use crate::provider;

/// File contents, by path.
#[derive(Clone, Default)]
pub struct Sources(pub BTreeMap<String, String>);

pub fn merged(base: Value, more: Value) -> Value {
    match (base, more) {
        (Value::Object(mut base), Value::Object(more)) => {
            for (key, value) in more {
                let slot = base.entry(key).or_insert(Value::Null);
                *slot = merged(slot.take(), value);
            }
            Value::Object(base)
        }
        (_, more) => more,
    }
}

pub fn flat(usd: &str) -> Value {
    json!({"meters": [{"unit": "request", "usd": usd}]})
}

impl Sources {
    pub fn read(folder: &Path) -> Self {
        let mut sources = Self::default();
        for entry in fs::read_dir(folder).expect("the folder exists").map(|entry| entry.expect("it can be listed")) {
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.path().is_dir() {
                true => sources.0.extend(
                    Self::read(&entry.path()).0.into_iter().map(|(path, text)| (format!("{name}/{path}"), text)),
                ),
                false => sources.0.extend([(name, fs::read_to_string(entry.path()).expect("a source is text"))]),
            }
        }
        sources
    }

    pub fn write(&self, folder: &Path) {
        fs::remove_dir_all(folder).ok();
        for (path, text) in self.0.iter().map(|(path, text)| (folder.join(path), text)) {
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::write(&path, text))
                .expect("a source can be written");
        }
    }

    pub fn provider(&mut self, id: &str, keys: Value) {
        let auth = json!({"secret": "MOCK_KEY", "header": "Authorization", "prefix": "Bearer "});
        let base = json!({"name": id, "base_url": *provider::URL, "auth": auth, "access": "shared"});
        self.0.insert(format!("{id}/provider.json"), merged(base, keys).to_string());
    }

    /// A tool that posts to `/{tag}` for $0.01, but for what `keys` say.
    pub fn tool(&mut self, id: &str, keys: Value) {
        let properties = json!({"tag": {"type": "string"}, "data": {}});
        let base = json!({
            "title": id,
            "description": "A scripted tool.",
            "input_schema": {"type": "object", "required": ["tag"], "additionalProperties": false, "properties": properties},
            "request": {"method": "POST", "path": "/{tag}"},
            "effects": "read",
            "pricing": flat("0.01"),
        });
        self.0.insert(format!("{}.json", id.replace('.', "/")), merged(base, keys).to_string());
    }
}

fn with_inputs(properties: Value, keys: Value) -> Value {
    merged(json!({"input_schema": {"properties": properties}}), keys)
}

/// An async tool at $0.01 a unit, for up to 10.
pub fn task(rules: Value, keys: Value) -> Value {
    let base = json!({
        "async": {
            "task_id": "/id",
            "poll": {"method": "GET", "path": "/{task_id}/poll"},
            "poll_ms": 50,
            "status": "/status",
            "succeeded": ["done"],
            "failed": ["failed"],
            "stopped": ["cancelled"],
            "timed_out": ["expired"],
            "cancel": {"method": "POST", "path": "/{task_id}/cancel"},
        },
        "max_duration_ms": 120_000,
        "pricing": {"rules": rules, "meters": [{"unit": "unit", "usd": "0.01", "used": {"reply": "/units"}, "max": 10, "max_because": "test"}]},
    });
    merged(base, keys)
}

pub fn standard() -> Sources {
    let mut sources = Sources::default();
    sources.provider("mock", json!({}));
    let limit = json!({"type": "integer", "minimum": 1, "maximum": 200, "default": 5});
    let results = |max: &str| json!({"meters": [{"unit": "result", "usd": "0.001", "used": {"reply_count": "/results"}, "max": {"input": max}}]});
    let reported =
        |max: &str| json!({"meters": [{"unit": "usd", "used": {"reply": "/cost"}, "max": max, "max_because": "test"}]});
    let outcomes = json!({
        "empty_when": [{"at": "/data/email", "is": "empty"}],
        "error_when": [{"at": "/error", "is": "set"}],
        "free_when": [{"at": "/cached", "in": [true]}],
        "errors": [{"when": {"status": [451]}, "origin": "client", "code": "OPTED_OUT", "retryable": false}],
    });
    let every_meter = json!({"multiplier": "1.2", "meters": [
        {"unit": "search", "usd": {"by": "/depth", "cases": {"basic": "0.007", "deep": "0.012"}}},
        {"unit": "email", "usd": "0.0245", "per": 10, "round": "up", "included": 2, "used": {"reply_count": "/results"}, "max": {"input": "/limit"}},
        {"unit": "character", "usd": "0.1", "per": 3000, "min": 20, "when": {"at": "/text", "is": "set"},
         "used": {"first": [{"header": "x-characters"}, {"input_chars": "/text"}]}, "max": {"input_chars": "/text"}},
    ]});
    let depth = json!({"enum": ["basic", "deep"], "default": "basic"});
    let absorbed = json!({"stop": "absorb", "timeout": "absorb"});
    let charged = json!({"stop": "charge", "timeout": "charge", "error": "charge"});
    let late = json!({"async": {"cost_after_ms": 700, "values": {"set": "/set"}, "result": {"method": "GET", "path": "/{set}/result"}}});
    let always_charged = json!({"timeout": "charge", "error": "charge", "empty": "charge"});
    let write = json!({"effects": "write", "pricing": {"rules": always_charged}, "response": outcomes});
    let tools = [
        ("flat", json!({})),
        ("seven", json!({"pricing": flat("0.07")})),
        ("free", json!({"pricing": "free"})),
        ("pending", json!({"pricing": null})),
        ("granted", json!({"access": "granted"})),
        ("get", json!({"request": {"method": "GET"}})),
        ("slow", json!({"max_duration_ms": 300_000})),
        ("quick", json!({"max_duration_ms": 1_000})),
        ("write", write.clone()),
        ("write_quick", merged(write, json!({"max_duration_ms": 1_000}))),
        ("finder", json!({"response": outcomes})),
        ("safe", json!({"request": {"idempotency_header": "Idempotency-Key"}})),
        ("safe_write", json!({"effects": "write", "request": {"idempotency_header": "Idempotency-Key"}})),
        ("repeat", json!({"response": {"repeat_when": [{"status": [202]}]}})),
        ("reported", json!({"pricing": reported("0.1"), "request": {"set": {"body": {"cap": "$hold_usd"}}}})),
        ("shown_free", json!({"pricing": reported("0")})),
        ("per_result", with_inputs(json!({"limit": limit}), json!({"pricing": results("/limit")}))),
        (
            "nested",
            with_inputs(
                json!({"paging": {"type": "object", "default": {}, "properties": {"limit": limit}}}),
                json!({"pricing": results("/paging/limit")}),
            ),
        ),
        (
            "meters",
            with_inputs(
                json!({"limit": limit, "depth": depth, "text": {"type": "string"}}),
                json!({"pricing": every_meter}),
            ),
        ),
        (
            "cursor",
            with_inputs(
                json!({"cursor": {"type": "string"}}),
                json!({"pagination": {"style": "cursor", "input": "cursor", "next": "/next"}}),
            ),
        ),
        ("task", task(charged.clone(), json!({}))),
        ("task_absorbed", task(absorbed.clone(), json!({}))),
        ("task_quick", task(absorbed, json!({"max_duration_ms": 2_000}))),
        ("task_late", task(charged, late)),
        (
            "promoted",
            json!({"pricing": {"promotions": [{"id": "launch", "multiplier": "0", "per_account_daily_calls": 2}]}}),
        ),
        (
            "clip",
            json!({"pricing": {"meters": [{"unit": "clip", "usd": "0.2"}], "video": {"sample_seconds": 6, "reference_billing": "Reference footage is free."}}}),
        ),
        ("one_at_a_time", json!({"pace": {"concurrency": 1}})),
        ("five_a_second", json!({"pace": {"per_second": 5}})),
    ];
    tools.into_iter().for_each(|(name, keys)| sources.tool(&format!("mock.{name}"), keys));
    sources.provider("keyless", json!({"auth": {"secret": "UNSET_KEY"}}));
    sources.tool("keyless.flat", json!({}));
    sources
}
