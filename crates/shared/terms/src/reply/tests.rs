use serde_json::{Value, json};

use super::{Intake, Reply};
use crate::Terms;

fn terms(response: Value) -> Terms {
    let terms = json!({
        "tool_id": "p.t", "provider": "p", "lane": "p", "tool_version": "1", "pricing_version": "1", "access": "shared",
        "connector": {"base_url": "https://provider.invalid", "max_duration_ms": 5_000, "effects": "read",
                      "request": {"method": "GET", "path": "/"}, "response": response},
        "price": {"multiplier": 1, "meters": []},
    });
    serde_json::from_str(&terms.to_string()).unwrap()
}

fn holds(condition: &Value, content_type: &str, body: &str) -> bool {
    let terms = terms(json!({"empty_when": condition}));
    let mut intake = Intake::new(&terms, &[], 200, |name| (name == "content-type").then(|| content_type.to_owned()));
    intake.push(body.as_bytes()).unwrap();
    let reply: Reply = intake.finish().unwrap().0;
    terms.connector.response.empty_when.holds(&reply)
}

#[test]
fn a_pointer_says_nothing_of_content_that_it_cannot_point_into() {
    let conditions = [
        json!({"at": "/results", "is": "empty"}),
        json!({"not": {"at": "/results", "is": "set"}}),
        json!({"not": {"at": "/found", "in": [true]}}),
        json!({"all": [{"status": [200]}, {"not": {"at": "/results", "contains": 1}}]}),
    ];
    let replies = [
        ("application/json", "{}", true),
        ("application/json", " [ ] ", true),
        ("application/json", "null", true),
        ("text/csv", "", true),
        ("text/csv", "a,b\n1,2", false),
        ("text/csv", "42", false),
        ("image/png", "{}", false),
        ("application/x-ndjson", "{\"a\": 1}\n{\"a\": 2}", false),
        ("application/json", r#"[{"a": 1}]"#, false),
        ("application/json", r#""some text""#, false),
    ];
    for condition in &conditions {
        for (content_type, body, expected) in replies {
            assert_eq!(holds(condition, content_type, body), expected, "{condition} on {body}");
        }
    }
}

#[test]
fn a_value_too_long_to_keep_is_not_taken_to_lack_anything() {
    let lacks_a = json!({"not": {"at": "/text", "contains": "a"}});
    assert!(holds(&lacks_a, "application/json", r#"{"text": "b"}"#));
    assert!(!holds(&lacks_a, "application/json", &json!({"text": "a".repeat(70_000)}).to_string()));
}
