use serde_json::{Value, json};

use crate::{messages, open, priced, pricing_at};

fn flat(usd: &str, from: &str, to: Option<&str>) -> Value {
    json!({"effective_from": from, "effective_to": to, "meters": [{"unit": "request", "usd": usd}]})
}

#[test]
fn prices_follow_one_another_and_a_gap_is_pending() {
    let prices = json!([flat("0.01", "2027-01-01", None), flat("0.02", "2027-02-01", Some("2027-03-01"))]);
    let catalog = open(priced(json!({}), prices));
    let dates = ["2026-12-31T23:59:59.999Z", "2027-01-01", "2027-01-31T23:59:59.999Z", "2027-02-01", "2027-03-01"];
    let ceilings = dates.map(|date| pricing_at(&catalog, date)["max_per_call_usd"].clone());
    assert_eq!(json!(ceilings), json!([null, "0.01", "0.01", "0.02", null]));
    assert_eq!(pricing_at(&catalog, "2027-01-05")["effective_to"], "2027-02-01T00:00:00.000Z");

    let overlapping = json!([flat("0.01", "2027-01-01", Some("2027-03-01")), flat("0.02", "2027-02-01", None)]);
    assert!(messages(&priced(json!({}), overlapping)).concat().contains("Two prices are in effect"));
}

#[test]
fn only_a_promotion_that_cannot_run_out_makes_a_tool_free() {
    let shown = |daily: Option<u32>, date: &str| {
        let promotion = json!({"id": "x", "multiplier": 0, "ends_at": "2027-02-01", "per_account_daily_calls": daily});
        let price = json!({"meters": [{"unit": "request", "usd": "0.01"}], "promotions": [promotion]});
        let pricing = pricing_at(&open(priced(json!({}), price)), date);
        json!([pricing["free"], pricing["max_per_call_usd"], pricing["promotion"]["promotion_id"]])
    };
    assert_eq!(shown(None, "2027-01-01"), json!([true, "0", "x"]));
    assert_eq!(shown(Some(3), "2027-01-01"), json!([false, "0.01", "x"]));
    assert_eq!(shown(None, "2027-02-01"), json!([false, "0.01", null]));
}
