//! The Apify store. Each actor runs as a task, and costs what Apify reports for the run.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use toolbooth_wire::{Exact, Usd};

use super::{
    DESCRIPTION_CHARS_MAX, DUPLICATE, Dropped, MALFORMED, NO_WORDING, Reason, TITLE_CHARS_MAX, Unnamed, first_sentence,
    plain_text, schema, tags,
};
use crate::{Draft, members, names, tidy};

pub const PROVIDER_ID: &str = "apify-store";
pub const API_URL: &str = "https://api.apify.com/v2";
const CAP_DEFAULT: Usd = Usd::from_cents(50);
const CAP_MIN: Usd = Usd::from_cents(1);
const CAP_MAX: Usd = Usd::from_cents(5_000);
const EVENTS_SHOWN_MAX: usize = 12;

/// `owner~name`, as Apify's paths take it.
pub fn actor_id(item: &Value) -> Option<String> {
    let is_plain = |part: &&str| {
        !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
    };
    let [owner, name] = ["username", "name"].map(|key| item[key].as_str().filter(is_plain));
    Some(format!("{}~{}", owner?, name?))
}

/// From an actor's default build, or from a saved item that has it.
pub fn input_schema_in(build: &Value) -> Option<Value> {
    let build = build.get("data").unwrap_or(build);
    let written = [&build["actorDefinition"]["input"], &build["inputSchema"]];
    written.into_iter().find_map(|schema| match schema {
        Value::String(text) => serde_json::from_str(text).ok().filter(Value::is_object),
        _ => schema.is_object().then(|| schema.clone()),
    })
}

/// A rate that depends on the plan is given for the dearest.
fn rate(priced: &Value, flat: &str, tiers: &str, in_tier: &str) -> Option<Exact> {
    let tiered = members(&priced[tiers]).map(|(_, tier)| &tier[in_tier]);
    tiered.chain([&priced[flat]]).filter_map(|rate| Exact::from_json(rate).ok()).max()
}

fn events_in_words(pricing: &Value) -> Option<String> {
    let mut events: Vec<_> = members(&pricing["pricingPerEvent"]["actorChargeEvents"]).collect();
    events.sort_by_key(|(name, event)| (event["isPrimaryEvent"] != true, *name));
    let in_words = |(name, event): (&String, &Value)| {
        let title = plain_text(&event["eventTitle"], 60).unwrap_or_else(|| names::in_words(name));
        Some(format!("{title}: ${}", rate(event, "eventPriceUsd", "eventTieredPricingUsd", "tieredEventPriceUsd")?))
    };
    let mut parts: Vec<String> = events.into_iter().filter_map(in_words).take(EVENTS_SHOWN_MAX).collect();
    if pricing["isPPEPlatformUsagePaidByUser"] == true {
        parts.push("and Apify's compute".to_owned());
    }
    (!parts.is_empty()).then(|| parts.join("; "))
}

/// An actor's price, and the input that limits a run's cost.
struct Price {
    summary: String,
    limit_name: &'static str,
    limit_schema: Value,
    /// In dollars, as a meter's `max`.
    ceiling: Value,
}

impl Price {
    fn of(pricing: &Value) -> Result<Self, Reason> {
        match pricing["pricingModel"].as_str() {
            Some("PAY_PER_EVENT") => Ok(Self::capped(events_in_words(pricing).ok_or("no price")?, pricing)),
            Some("PRICE_PER_DATASET_ITEM") => Self::by_item(pricing).ok_or("no price"),
            Some("FREE") => Ok(Self::capped("The actor is free, and Apify bills its compute".to_owned(), pricing)),
            Some("FLAT_PRICE_PER_MONTH") => Err("rented by the month"),
            _ => Err("no price"),
        }
    }

    fn capped(summary: String, pricing: &Value) -> Self {
        let lowest = Exact::from_json(&pricing["minimalMaxTotalChargeUsd"]).unwrap_or_default().max(CAP_MIN.exact());
        let [usual, highest] = [CAP_DEFAULT, CAP_MAX].map(|cap| cap.exact().max(lowest.clone()).to_json_number());
        let limit_schema = json!({
            "type": "number", "minimum": lowest.to_json_number(), "maximum": highest, "default": usual,
            "description": "The actor stops when it has cost this much.",
        });
        Self { summary, limit_name: "maxTotalChargeUsd", limit_schema, ceiling: json!({"input": "/maxTotalChargeUsd"}) }
    }

    fn by_item(pricing: &Value) -> Option<Self> {
        let each = rate(pricing, "pricePerUnitUsd", "tieredPricing", "tieredPricePerUnitUsd")?;
        let unit = plain_text(&pricing["unitName"], 40).unwrap_or("result".to_owned());
        Some(Self {
            summary: format!("${each} for each {unit}"),
            limit_name: "maxItems",
            limit_schema: json!({"type": "integer", "minimum": 1, "maximum": 1_000, "default": 20}),
            ceiling: json!({"product": [{"input": "/maxItems"}, each.to_json_number()]}),
        })
    }
}

/// The schema of the actor's own input, and an example from the samples in its form.
fn actor_input(written: Option<&Value>) -> Result<(Value, Value), Reason> {
    let Some(written) = written else { return Ok((json!({"type": "object"}), json!({}))) };
    let mut written = written.clone();
    let fields = members(&written["properties"]);
    let example = fields
        .filter_map(|(name, field)| Some((name.clone(), field.get("prefill")?.clone())))
        .collect::<serde_json::Map<_, _>>();
    // Apify fills in a default before it checks what is required.
    let mut required = schema::required_names(&written);
    required.retain(|name| written["properties"][name].get("default").is_none());
    if required.iter().any(|name| written["properties"][name]["isSecret"] == true) {
        return Err("needs a key as well");
    }
    written["required"] = required.into();
    if let Some(fields) = written["properties"].as_object_mut() {
        fields.retain(|_, field| field["isSecret"] != true);
    }
    written["type"] = "object".into();
    Ok((schema::cleaned(&written), example.into()))
}

fn task() -> Value {
    json!({
        "task_id": "/data/id",
        "values": {"dataset": "/data/defaultDatasetId"},
        "poll": {"method": "GET", "path": "/actor-runs/{task_id}"},
        "poll_ms": 2_000,
        "status": "/data/status",
        "succeeded": ["SUCCEEDED"],
        "failed": ["FAILED"],
        "stopped": ["ABORTED"],
        "timed_out": ["TIMED-OUT"],
        "cost_after_ms": 10_000,
        "result": {"method": "GET", "path": "/datasets/{dataset}/items", "set": {"query": {"limit": 1_000}}},
        "cancel": {"method": "POST", "path": "/actor-runs/{task_id}/abort", "body": {"format": "none"}},
    })
}

fn tool(id: &str, item: &Value, input_schema: Option<&Value>) -> Result<Unnamed, Reason> {
    let price = Price::of(&item["currentPricingInfo"])?;
    let title = plain_text(&item["title"], TITLE_CHARS_MAX);
    let description = plain_text(&item["description"], DESCRIPTION_CHARS_MAX).or(title.clone()).ok_or(NO_WORDING)?;
    let (input, example) = actor_input(input_schema)?;
    let source = tidy(json!({
        "title": title.unwrap_or_else(|| first_sentence(&description)),
        "description": description,
        "tags": tags(&item["categories"]),
        "input_schema": {
            "type": "object",
            "required": ["input"],
            "additionalProperties": false,
            "properties": {"input": input, price.limit_name: price.limit_schema},
        },
        "send_defaults": "priced",
        "examples": [{"title": "The actor's sample input", "input": {"input": example}}],
        "output": {"description": "The first 1,000 items of the run's dataset, as a list."},
        "request": {"method": "POST", "path": format!("/actors/{id}/runs"), "body": {"from": "input"}, "set": {"query": {"timeout": 600}}},
        "max_duration_ms": 900_000,
        "async": task(),
        "pricing": {
            "source": {"summary": price.summary, "url": format!("https://apify.com/{}", id.replace('~', "/"))},
            "rules": {"stop": "charge", "timeout": "charge", "error": "charge"},
            "meters": [{"unit": "usd", "used": {"reply": "/data/usageTotalUsd"}, "max": price.ceiling}],
        },
    }));
    // With its owner, so that no actor can take the name of a better known one.
    Ok(Unnamed { names: vec![names::snake(id)], source })
}

/// `input_schemas` are by actor. One that has none takes any input.
pub fn draft(list: &[Value], input_schemas: &BTreeMap<String, Value>, api_url: &str, dropped: &mut Dropped) -> Draft {
    let mut tools = BTreeMap::new();
    for item in list {
        let read = actor_id(item).ok_or(MALFORMED).and_then(|id| match tools.contains_key(&id) {
            true => Err(DUPLICATE),
            false => tool(&id, item, input_schemas.get(&id)).map(|tool| (id, tool)),
        });
        tools.extend(dropped.unless_dropped(read));
    }
    let provider = json!({
        "name": "Apify Store",
        "listed_in": "Apify Store",
        "base_url": api_url,
        "auth": {"secret": "APIFY_API_KEY", "header": "Authorization", "prefix": "Bearer "},
        "access": "granted",
    });
    super::draft(provider, tools)
}
