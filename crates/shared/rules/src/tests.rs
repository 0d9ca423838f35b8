use serde_json::{Value, json};
use toolbooth_terms::connector::Connector;
use toolbooth_wire::{rule::Rule, text::matches};

use crate::{Tools, Verdict, check, judge, warnings};

struct Mail;

impl Tools for Mail {
    fn ids_like(&self, pattern: &str, _: usize) -> Vec<String> {
        ["mail.send", "mail.list"].into_iter().filter(|id| matches(pattern, id)).map(String::from).collect()
    }

    fn input_schema(&self, tool_id: &str) -> Option<Value> {
        let addresses = json!({"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]});
        let properties =
            json!({"to": {"$ref": "#/$defs/a"}, "cc": {"$ref": "#/$defs/a"}, "loop": {"$ref": "#/properties/loop"}});
        Some(match tool_id {
            "mail.send" => json!({"required": ["to"], "$defs": {"a": addresses}, "properties": properties}),
            _ => json!({"properties": {"limit": {"type": "integer"}}}),
        })
    }
}

fn rules(list: Value) -> Vec<Rule> {
    serde_json::from_value(list).unwrap()
}

fn connector() -> Connector {
    let request = json!({"method": "GET", "path": "/"});
    let defaults = json!([{"values": [["limit", 50]]}]);
    let connector = json!({"base_url": "https://a.example", "request": request, "defaults": defaults, "max_duration_ms": 1, "effects": "read"});
    serde_json::from_value(connector).unwrap()
}

#[test]
fn each_way_to_slip_through_is_named_and_a_tight_rule_has_no_warning() {
    let one = "^[^@,]+@example\\.com$";
    let both = json!({"pattern": one, "items": {"pattern": one}});
    let cases = [
        (json!({"tools": ["mail"]}), vec!["write `mail.*`"]),
        (json!({"tools": ["mail.sned", "mail.*"]}), vec!["nearest is `mail.send`"]),
        (json!({"input": {"to": {"const": "a"}}}), vec!["`to` checks nothing"]),
        (json!({"input": {"properties": {"too": false}}}), vec!["input `too`. The nearest is `to`"]),
        (json!({"input": {"properties": {"limit": {"maximum": 5}}}}), vec!["leaves out `limit`"]),
        (
            json!({"input": {"properties": {"to": {"pattern": "@a$"}}}}),
            vec!["a part of the text", "in `cc`", "can be a list"],
        ),
        (json!({"input": {"properties": {"to": {"items": {"pattern": one}}, "cc": false}}}), vec!["can be text"]),
        (
            json!({"input": {"properties": {"to": {"anyOf": [{"pattern": one}, {"const": 1}]}, "cc": false}}}),
            vec!["can be a list"],
        ),
        (
            json!({"input": {"properties": {"to": {"type": "string", "pattern": one}, "cc": false, "loop": {"maxLength": 1}}}}),
            vec![],
        ),
        (
            json!({"input": {"$defs": {"a": both}, "properties": {"to": {"$ref": "#/$defs/a"}, "cc": {"$ref": "#/$defs/a"}}}}),
            vec![],
        ),
        (json!({"input": {"patternProperties": {"^(to|cc)$": both}}}), vec![]),
        (json!({"input": {"patternProperties": {"^too$": false}}}), vec!["input `^too$`"]),
        (
            json!({"input": {"patternProperties": {"^to$": {"items": {"pattern": "@a$"}}}}}),
            vec!["a part of the text", "in `cc`", "can be text"],
        ),
        (
            json!({"tools": ["mail.send"], "input": {"properties": {"to": both}, "additionalProperties": {"pattern": one}}}),
            vec!["`cc` of `mail.send` can be a list"],
        ),
    ];
    for (rule, expected) in cases {
        let found = warnings(&rules(json!([rule])), &Mail);
        let is_as_expected =
            found.len() == expected.len() && found.iter().zip(&expected).all(|(text, part)| text.contains(part));
        assert!(is_as_expected, "{rule}: {found:#?}");
    }
}

#[test]
fn a_schema_that_could_cost_too_much_is_refused() {
    let mut doubling = serde_json::Map::from_iter([("d0".to_owned(), json!({"type": "string"}))]);
    for level in 1..15 {
        let inner = json!({"$ref": format!("#/$defs/d{}", level - 1)});
        doubling.insert(format!("d{level}"), json!({"allOf": [inner, inner]}));
    }
    let cases = [
        (json!({"$ref": "#"}), "refers to itself"),
        (json!({"$ref": "https://a.example/schema"}), "no place in it"),
        (json!({"$defs": doubling}), "over the limit"),
        (json!({"pattern": "(a+)+\\1"}), "backtrack"),
        (json!({"pattern": "("}), "not valid"),
        (json!({"allOf": vec![json!({"pattern": "(a{100}){100}"}); 20]}), "compile to over"),
        (json!({"allOf": vec![json!({"pattern": "a"}); 51]}), "limit of 50 patterns"),
        (json!({"type": "text"}), "not a valid JSON Schema"),
        (json!("to"), "not a valid JSON Schema"),
    ];
    for (input, expected) in cases {
        let message = check(&rules(json!([{"input": input}]))).unwrap_err().message;
        assert!(message.starts_with("`rules[0].input`") && message.contains(expected), "{message}");
    }
}

#[test]
fn all_rules_must_pass_on_what_is_sent_and_a_denial_outranks_an_approval() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2_000 {
        let bounds: Vec<(u32, bool)> = (0..random.usize(..4)).map(|_| (random.u32(..100), random.bool())).collect();
        let rule = |(most, denies): &(u32, bool)| {
            let input = json!({"required": ["limit"], "properties": {"limit": {"maximum": most}}});
            json!({"input": input, "otherwise": if *denies { "deny" } else { "approve" }})
        };
        let all = rules(bounds.iter().map(rule).collect());
        let limit = random.u32(..100);
        // A null is left out of a query, and the default does not take its place.
        let (input, sent) = [(json!({"limit": limit}), limit), (json!({}), 50), (json!({"limit": null}), u32::MAX)]
            [random.usize(..3)]
        .clone();

        let failing: Vec<bool> = bounds.iter().filter(|(most, _)| sent > *most).map(|(_, denies)| *denies).collect();
        match judge(&all.iter().collect::<Vec<_>>(), &connector(), Some(&input.to_string())) {
            Verdict::Pass => assert!(failing.is_empty()),
            Verdict::Approve(asking) => assert!(!failing.contains(&true) && asking.len() == failing.len()),
            Verdict::Deny(_) => assert!(failing.contains(&true)),
        }
    }
}

#[test]
fn an_input_that_cannot_be_checked_in_time_does_not_pass() {
    let all = rules(Value::Array(vec![json!({"input": {"properties": {"a": {"items": {"minimum": 0}}}}}); 50]));
    let input = json!({"a": vec![1; 100_000]}).to_string();
    let verdict = |count: usize| judge(&all.iter().take(count).collect::<Vec<_>>(), &connector(), Some(&input));
    assert_eq!(verdict(1), Verdict::Pass);
    assert!(matches!(verdict(50), Verdict::Deny(_)));
}
