use serde_json::{Value, json};

use crate::{messages, open, priced, pricing_at};

fn per_result(limit: Value) -> toolbooth_compiler::Build {
    let meter = json!({"unit": "result", "usd": "0.01", "used": {"reply_count": "/r"}, "max": {"input": "/limit"}});
    priced(json!({"limit": limit}), json!({"meters": [meter]}))
}

#[test]
fn an_input_without_a_ceiling_fails_the_build() {
    let cases = [
        (json!({"type": "integer", "minimum": 1}), "neither required nor defaulted"),
        (json!({"type": "integer", "default": 1}), "may be negative"),
        (json!({"anyOf": [{"type": "integer", "minimum": 0}, {"type": "number"}], "default": 1}), "may be negative"),
        (json!({"type": ["integer", "null"], "minimum": 0, "default": 1}), "may not be a number"),
        (json!({"type": "integer", "minimum": 1, "default": 0}), "default does not fit"),
    ];
    for (limit, cause) in cases {
        let build = per_result(limit);
        assert!(build.bundle.is_none() && messages(&build).concat().contains(cause), "{:?}", messages(&build));
    }
    let tiers = json!({"meters": [{"unit": "image", "usd": {"by": "/size", "cases": {"s": "0.01"}}}]});
    let build = priced(json!({"size": {"enum": ["s", "xl"], "default": "s"}}), tiers);
    assert!(build.bundle.is_none() && messages(&build).concat().contains("no rate for `xl`"));
}

#[test]
fn the_ceiling_is_derived_where_the_schema_bounds_the_input() {
    let ceiling = |limit| pricing_at(&open(per_result(limit)), "2027-01-01")["max_per_call_usd"].clone();
    assert_eq!(ceiling(json!({"type": "integer", "minimum": 1, "maximum": 40, "default": 1})), "0.4");
    assert_eq!(ceiling(json!({"type": "integer", "minimum": 1, "exclusiveMaximum": 40, "default": 1})), "0.39");
    assert_eq!(ceiling(json!({"enum": [1, 7, 3], "default": 1})), "0.07");
    assert_eq!(ceiling(json!({"type": "integer", "minimum": 1, "default": 1})), Value::Null);
}

#[test]
fn a_ceiling_that_binds_only_the_customer_is_a_warning() {
    let build = priced(json!({}), json!({"meters": [{"unit": "usd", "used": {"reply": "/cost"}, "max": "0.1"}]}));
    assert!(build.bundle.is_some() && messages(&build).concat().contains("warning: Nothing in the request holds"));
}
