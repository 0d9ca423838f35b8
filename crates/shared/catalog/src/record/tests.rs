use std::collections::BTreeSet;

use serde_json::json;
use toolbooth_wire::{
    Millis,
    contract::{Contract, Pricing},
    health::{HealthCounts, HealthStatus, Measured, Snapshot},
};

use super::*;
use crate::records::{ListedPrice, Offer};

const TOOL_ID: &str = "maps.route";
const PRICE_ENDS: Millis = Millis(1_000);
const PENDING: &str = "Its price is \"pending\".";
const NO_SECRET: &str =
    "The operator has not set the secret MAPS_KEY. An account with its own provider key can still run it.";

fn typed<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_str(&value.to_string()).unwrap()
}

fn pricing(now: Millis) -> Pricing {
    let usd = if now < PRICE_ENDS { Some("0.005") } else { None };
    typed(json!({
        "pricing_version": usd.map(|_| "pv_1"), "max_per_call_usd": usd, "summary": usd.unwrap_or("Price pending"),
        "basis": "units", "unit": "request", "usage_unit": "request", "free": false, "status": "confirmed",
        "effective_from": "2026-12-01", "public_price": {}, "maximum_rule": "One request.", "rules": {},
        "invoke_requires": [], "meters": [], "usage_evidence": null,
    }))
}

/// As the compiler gives it. Its text has the characters that splicing could trip on.
fn contract() -> Contract {
    typed(json!({
        "object": "tool", "tool_id": TOOL_ID, "tool_version": "tv_1", "title": "Route \"A\" }",
        "description": "Two\nlines, é \\", "provider": {"id": "maps", "name": "Maps", "eligibility": "byok"},
        "category_ids": ["travel"], "group_ids": [], "tags": [], "use_cases": [],
        "input_schema": {"properties": {"health": {}, "pricing": {}}}, "examples": [], "output": {},
        "execution": {"mode": "sync", "stoppable": false, "max_duration_ms": 1, "long_running": false},
        "effects": "read", "access": "shared", "sandbox": false, "executable": false,
        "pricing": pricing(Millis(0)), "health": Measured::default().in_full(Millis(0)), "alternatives": [],
    }))
}

fn candidate() -> Candidate {
    let contract = contract();
    typed(json!({
        "tool_id": TOOL_ID, "title": contract.title, "description": contract.description, "provider": "maps",
        "category_ids": ["travel"], "group_ids": [], "required_inputs": [], "effects": "read", "executable": false,
        "price": contract.pricing.brief(), "health": Measured::default().brief(),
    }))
}

fn record() -> Record {
    let contract = contract();
    let price = ListedPrice { estimate: None, basis: "perCall".to_owned(), read_at: None };
    let listing = typed(json!({
        "tool_id": TOOL_ID, "title": contract.title, "provider_name": "Maps", "eligibility": "byok", "mode": "sync",
        "prices": {"first": price, "later": []},
    }));
    let offers = Timeline {
        first: Offer { pricing: pricing(Millis(0)), terms: Ok(json::raw(&json!({}))) },
        later: vec![(PRICE_ENDS, Offer { pricing: pricing(PRICE_ENDS), terms: Err(PENDING.to_owned()) })],
    };
    let entry = Entry { contract, settings: vec!["MAPS_KEY".to_owned()], offers };
    let rivals = typed(json!({"own_price": {"first": "0.003", "later": []}, "others": [
        {"tool_id": "a.pending", "title": "A", "provider": "a", "price": {"first": null, "later": []}},
        {"tool_id": "b.untried", "title": "B", "provider": "b", "price": {"first": "0.1", "later": []}},
    ]}));
    Record::read(Record::write(&candidate(), &listing, &rivals, &entry).into_bytes()).unwrap()
}

#[track_caller]
fn check(view: View<'_>, live: &Live<'_>, expected: &impl Serialize) {
    let spliced = record().to_json(view, live).unwrap();
    let by_serde = json::text(expected);
    assert_eq!(json::parse(&spliced).unwrap(), json::parse(&by_serde).unwrap());
    // Parsing would hide a member that is there twice.
    assert_eq!(spliced.len(), by_serde.len());
}

#[test]
fn every_view_is_what_serde_writes_for_its_wire_type() {
    let counts = HealthCounts { evaluated: 8, completed: 6, failed: 2, ..HealthCounts::default() };
    let measured = Measured { status: HealthStatus::Degraded, counts, p50_ms: Some(40), ..Measured::default() };
    let health = Snapshot { tools: [(TOOL_ID.to_owned(), measured)].into(), ..Snapshot::default() };
    let per_success = Some("0.004".parse().unwrap());
    let words = ["route".to_owned(), "\"é\"".to_owned()];

    // The time, whether the secret is set, what is disabled, and why the tool cannot run.
    let cases = [
        (Millis(0), true, None, None),
        (Millis(0), false, None, Some(NO_SECRET.to_owned())),
        (PRICE_ENDS, true, None, Some(PENDING.to_owned())),
        (
            PRICE_ENDS,
            false,
            Some("maps"),
            NO_SECRET.split_once(" An account").map(|(unset, _)| format!("{DISABLED} {PENDING} {unset}")),
        ),
    ];
    for (now, has_secret, disabled, reason) in cases {
        let disabled: BTreeSet<String> = disabled.map(String::from).into_iter().collect();
        let live = Live { now, has_secret: &|_| has_secret, disabled: &disabled, health: &health };
        let executable = reason.is_none();

        let contract = Contract {
            executable,
            not_executable_reason: reason,
            pricing: pricing(now),
            health: health.in_full(TOOL_ID, now),
            cost_per_success_usd: per_success,
            alternatives: typed(json!([
                {"tool_id": "b.untried", "title": "B", "provider": "b", "cost_per_success_usd": "0.1"},
                {"tool_id": "a.pending", "title": "A", "provider": "a"},
            ])),
            ..contract()
        };
        check(View::Contract(None), &live, &contract);

        let listed = Candidate { executable, price: pricing(now).brief(), health: measured.brief(), ..candidate() };
        check(View::Candidate(None), &live, &listed);

        let relevance = Relevance {
            score: 0.731,
            matched_words: &words,
            with_contract: false,
            with_alternatives: true,
            rights: None,
        };
        let found = Candidate {
            score: Some(0.731),
            matched_words: Some(words.to_vec()),
            cost_per_success_usd: per_success,
            alternatives: typed(json!([{"tool_id": "b.untried", "cost_per_success_usd": "0.1"}])),
            ..listed
        };
        check(View::Candidate(Some(relevance)), &live, &found);

        let relevance = Relevance { with_contract: true, ..relevance };
        check(View::Candidate(Some(relevance)), &live, &Candidate { contract: Some(Box::new(contract)), ..found });
    }
}
