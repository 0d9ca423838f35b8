use fastrand::Rng;
use serde_json::{Value, json};

use super::*;

fn check(schema: Value, input: Value) -> Vec<String> {
    let faults = Validator::new(&schema).unwrap().check(&input).err().unwrap_or_default();
    faults.into_iter().map(|fault| format!("{} {}", fault.pointer, fault.message)).collect()
}

#[track_caller]
fn assert_over_the_limit(faults: Vec<String>) {
    assert!(faults.len() == 1 && faults[0].contains("more than the limit of"), "{faults:?}");
}

fn number(text: &str) -> Value {
    text.parse().unwrap()
}

fn any_value(random: &mut Rng, depth: u32) -> Value {
    match random.u8(..if depth == 0 { 4 } else { 6 }) {
        0 => random.choice([json!(null), json!(true)]).unwrap(),
        1 | 2 => number(random.choice(["0", "1", "1.0", "-3", "2.5", "25e-1", "6"]).unwrap()),
        3 => json!(random.choice(["", "a", "ab", "b a", "éa", "aab1"]).unwrap()),
        4 => (0..random.u8(..4)).map(|_| any_value(random, depth.saturating_sub(1))).collect(),
        _ => (0..random.u8(..3))
            .map(|_| (random.choice(["a", "b", "ab"]).unwrap(), any_value(random, depth.saturating_sub(1))))
            .collect(),
    }
}

const PATTERNS: [&str; 11] = [
    "a",
    "^a+b",
    r"\d$",
    "^$",
    r"\ba\b",
    "^(?!a)",
    "^(?=.*b)(?!b).{2,}$",
    "^(?=a)b|1",
    r"(a)\1",
    "(?<=a)b",
    "^(?![)b])",
];

fn any_schema(random: &mut Rng, depth: u32) -> Value {
    let inner = |random: &mut Rng| any_schema(random, depth.saturating_sub(1));
    match random.u8(..if depth == 0 { 9 } else { 19 }) {
        0 => json!({"type": random.choice(["string", "integer", "number", "array", "object"])}),
        1 => json!({"enum": [any_value(random, 1), json!("other")]}),
        2 => json!({"const": any_value(random, 1)}),
        3 => json!({"multipleOf": number(random.choice(["2", "0.5", "3"]).unwrap())}),
        4 | 5 => json!({"pattern": random.choice(PATTERNS)}),
        6 => json!({"uniqueItems": true}),
        7 => json!({"minimum": 1, "maxLength": 2, "minItems": 1}),
        8 => json!({"required": ["a"]}),
        9 => json!({"items": inner(random)}),
        10 => json!({"contains": inner(random)}),
        11 => json!({"properties": {"a": inner(random)}, "additionalProperties": inner(random)}),
        12 => json!({"patternProperties": {"^(?!b)": inner(random)}, "unevaluatedProperties": false}),
        13 => json!({"propertyNames": inner(random)}),
        14 => json!({"not": inner(random)}),
        15 => json!({"if": inner(random), "then": inner(random)}),
        _ => json!({random.choice(["anyOf", "oneOf", "allOf"]).unwrap(): [inner(random), inner(random)]}),
    }
}

#[test]
fn within_the_limits_it_agrees_with_the_library_alone() {
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let schema = any_schema(&mut random, 2);
        let (ours, theirs) = (Validator::new(&schema).unwrap(), jsonschema::validator_for(&schema).unwrap());
        for _ in 0..30 {
            let input = any_value(&mut random, 2);
            let expected: Vec<_> = theirs.iter_errors(&input).flat_map(|error| faults(&error)).collect();
            assert_eq!(ours.check(&input).err().unwrap_or_default(), expected, "{schema} on {input}");
        }
    }
}

#[test]
fn a_large_input_gets_its_first_faults() {
    let faults = check(json!({"items": {"type": "string"}}), json!(vec![0; 190_000]));
    assert_eq!((faults.len(), faults[0].as_str()), (20, r#"/0 is not of type "string""#));
}

#[test]
fn large_ordinary_inputs_pass() {
    let rows: Value = (0..20_000).map(|id| json!({"id": id, "mail": format!("a{id}@example.com")})).collect();
    let row = json!({"properties": {"id": {"type": "integer", "minimum": 0}, "mail": {"pattern": "^[a-z0-9]{1,64}@[a-z.]{1,255}$"}}});
    let base64 = "^(?:[A-Za-z0-9+/]{4})*(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$";
    let close: Value = (0..2_000).map(|last| number(&format!("0.{last:025}"))).collect();
    let cases = [
        (json!({"items": row}), rows),
        (json!({"pattern": base64}), json!("abcd".repeat(250_000))),
        (json!({"pattern": r"^(?!\s*$)[\s\S]{1,3000}$"}), json!("a".repeat(3_000))),
        (json!({"items": {"type": "number"}}), json!(vec![number("0.123456"); 100_000])),
        (json!({"uniqueItems": true}), close),
    ];
    for (schema, input) in cases {
        assert_eq!(check(schema.clone(), input), [""; 0], "{schema}");
    }
}

#[test]
fn work_that_multiplies_stops_at_the_limit() {
    let branch = |name: &str| json!({"type": "object", "properties": {"a": {"$ref": "#"}}, "required": [name]});
    let nested = (0..40).fold(json!(1), |inner, _| json!({"a": inner, "b": 0}));
    assert_over_the_limit(check(json!({"anyOf": [branch("a"), branch("b")]}), nested));

    let mut random = Rng::with_seed(1);
    let noise: String = (0..500_000).map(|_| random.choice(['a', 'b']).unwrap()).collect();
    assert_over_the_limit(check(json!({"pattern": "a[ab]{200}c"}), json!(noise)));
    assert_over_the_limit(check(json!({"pattern": r"^(a|a?)+\1b$"}), json!("a".repeat(200))));
    assert_over_the_limit(check(json!({"items": {"multipleOf": 0.01}}), json!(vec![number("1e400"); 3_000])));
    let long_name = json!({"a".repeat(500_000): vec![0; 1_000]});
    assert_over_the_limit(check(json!({"additionalProperties": {"items": {"type": "string"}}}), long_name));
}

#[test]
fn text_that_a_pattern_cannot_be_matched_against_is_refused() {
    assert_eq!(PATTERNS.map(backtracks)[5..], [false, false, true, true, true, false]);
    assert_eq!(check(json!({"pattern": r"^(a)\1"}), json!("b".repeat(4_000))).len(), 1);
    assert_eq!(check(json!({"pattern": r"^(a)\1"}), json!("a".repeat(4_000))).len(), 0);
    assert_over_the_limit(check(json!({"pattern": r"^(a)\1"}), json!("a".repeat(5_000))));
    let matched_at_last = json!({"patternProperties": {r"^(?:(a|a?)+\1b|a+)$": {"type": "string"}}});
    assert_over_the_limit(check(matched_at_last, json!({"a".repeat(40): 1})));
    assert_eq!(check(json!({"pattern": "^(?!.*a)"}), json!("b".repeat(9_000) + "a")).len(), 1);
}

#[test]
fn a_failed_choice_names_what_each_alternative_lacks() {
    let schema = json!({"anyOf": [{"required": ["email"]}, {"required": ["name", "domain"]}, {"type": "string"}]});
    assert_eq!(
        check(schema, json!({"name": "A"})),
        [" fits none of its alternatives: it lacks `email`, or else `domain`"]
    );
}
