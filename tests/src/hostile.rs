//! Tools and inputs that are as costly to check as can be found.

use serde_json::{Value, json};

use crate::{Answer, Client, catalog::Sources};

pub struct Case {
    pub tool_id: &'static str,
    /// Of the input's `v`.
    schema: Value,
    value: String,
    /// Words of the refusal. Without them, the input is valid.
    pub refusal: Option<&'static str>,
}

fn list(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(","))
}

pub fn cases() -> Vec<Case> {
    let case = |tool_id, schema, value, refusal| Case { tool_id, schema, value, refusal };
    let branch =
        |name: &str| json!({"type": "object", "properties": {"a": {"$ref": "#/properties/v"}}, "required": [name]});
    let nested = |depth| (0..depth).fold(json!(1), |inner, _| json!({"a": inner, "b": 0})).to_string();
    let close: Vec<String> = (0..2_000).map(|last| format!("0.1{last:024}")).collect();
    let distinct: Vec<u32> = (0..140_000).collect();
    let names: serde_json::Map<String, Value> = (0..100_000).map(|name| (format!("{name:x}"), json!(0))).collect();
    let long_text = json!("a".repeat(1_000_000)).to_string();
    let mut random = fastrand::Rng::with_seed(1);
    let noise: String = (0..1_000_000).map(|_| if random.bool() { 'a' } else { 'b' }).collect();
    let strings = json!({"items": {"type": "string"}, "maxItems": 20});
    let recursive = json!({"anyOf": [branch("a"), branch("b")]});
    vec![
        case("mock.zeros", strings.clone(), list("0", 500_000), Some("is not of type")),
        case("mock.fewer_zeros", strings, list("0", 199_000), Some("is not of type")),
        case("mock.recursive", recursive.clone(), nested(16), Some("limit of")),
        case("mock.deeper", recursive, nested(60), Some("limit of")),
        case("mock.unique", json!({"uniqueItems": true}), format!("[{}]", close.join(",")), None),
        case("mock.many_unique", json!({"uniqueItems": true}), json!(distinct).to_string(), None),
        case("mock.multiples", json!({"items": {"multipleOf": 0.01}}), list("1e400", 150_000), Some("limit of")),
        case("mock.cents", json!({"items": {"multipleOf": 0.01}}), list("1.25", 190_000), Some("limit of")),
        case(
            "mock.bounded",
            json!({"items": {"minimum": 0.1, "maximum": 9.9}}),
            list("1.25", 190_000),
            Some("limit of"),
        ),
        case("mock.lookahead", json!({"pattern": "^(?=(a+)+b)a"}), long_text.clone(), Some("does not match")),
        case("mock.backreference", json!({"pattern": r"^(a+)+\1b"}), long_text, Some("limit of")),
        case(
            "mock.short_backtracks",
            json!({"items": {"pattern": r"^(a|a?)+\1b$"}}),
            list(&json!("a".repeat(250)).to_string(), 4_000),
            Some("limit of"),
        ),
        case("mock.states", json!({"pattern": "a[ab]{200}c"}), json!(noise).to_string(), Some("limit of")),
        case("mock.numbers", json!({"items": {"type": "integer"}}), list("0", 199_000), None),
        case("mock.objects", json!({}), list(r#"{"a":0}"#, 49_000), None),
        case("mock.lists", json!({}), list("[0]", 49_000), None),
        case("mock.names", json!({}), json!(names).to_string(), None),
        case(
            "mock.closed",
            json!({"properties": {"a": {}}, "additionalProperties": false}),
            json!(names).to_string(),
            Some("is not accepted"),
        ),
        case(
            "mock.defaults",
            json!({"items": {"properties": {"a": {"default": [[]]}}}}),
            list("{}", 66_000),
            Some("grows past"),
        ),
    ]
}

impl Case {
    pub fn add_tool(&self, sources: &mut Sources) {
        sources.tool(self.tool_id, json!({"input_schema": {"properties": {"v": self.schema}}}));
    }

    fn input(&self, tag: &str) -> String {
        format!(r#"{{"tag":"{tag}","v":{}}}"#, self.value)
    }

    pub async fn quote(&self, client: &Client) -> Answer {
        let body = format!(r#"{{"tool_id":"{}","input":{}}}"#, self.tool_id, self.input("t"));
        Answer::of(client.request("POST", "/v1/quote").body(body)).await
    }

    pub async fn invoke(&self, client: &Client, tag: &str) -> Answer {
        let call = client.call(self.tool_id, json!("INPUT")).await.to_string();
        Answer::of(client.request("POST", "/v1/invoke").body(call.replace(r#""INPUT""#, &self.input(tag)))).await
    }
}
