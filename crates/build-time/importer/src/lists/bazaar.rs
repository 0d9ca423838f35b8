//! An x402 Bazaar's discovery list, in versions 1 and 2. Each host becomes a provider.

use std::collections::{BTreeMap, btree_map::Entry};

use serde_json::{Value, json};
use toolbooth_terms::x402::{self, BASE, Network};
use toolbooth_wire::{Millis, Usd, text::digest};
use url::Url;

use super::{
    DESCRIPTION_CHARS_MAX, DUPLICATE, Dropped, MALFORMED, NO_WORDING, Reach, Reason, Unnamed, bazaar_request::Request,
    first_sentence, plain_text, tags,
};
use crate::{Draft, items, names, tidy};

const LIST_NAME: &str = "x402 Bazaar";
const HOST_CHARS_MAX: usize = 33;
const TEST_NETWORK_WORDS: [&str; 5] = ["sepolia", "testnet", "devnet", "fuji", "amoy"];
/// Base's, Ethereum's, Avalanche's and Polygon's, and Solana's devnet.
const TEST_NETWORK_IDS: [&str; 5] =
    ["eip155:84532", "eip155:11155111", "eip155:43113", "eip155:80002", "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1"];
const TOP_UP_NAMES: [&str; 6] = ["fund", "topup", "top_up", "deposit", "recharge", "buy_credits"];

pub struct Options {
    network: Network,
    price_max: Usd,
    reach: Reach,
}

impl Options {
    pub fn new(network: &str, price_max: Usd, reach: Reach) -> Result<Self, String> {
        let network =
            x402::chain_id(network).and_then(Network::known).ok_or("--network is `base` or `base-sepolia`.")?;
        Ok(Self { network, price_max, reach })
    }
}

/// The entry of `accepts` that the wallet would pay.
struct Price<'a> {
    entry: &'a Value,
    amount: Usd,
    pay_to: &'a str,
}

struct Listed {
    url: Url,
    operation: String,
    updated_at: Option<Millis>,
    tool: Unnamed,
}

fn is_on_test_network(entry: &Value) -> bool {
    let network = entry["network"].as_str().unwrap_or_default();
    TEST_NETWORK_IDS.contains(&network) || TEST_NETWORK_WORDS.iter().any(|word| network.contains(word))
}

fn price_in<'a>(entry: &'a Value, network: &Network) -> Option<Price<'a>> {
    let is_payable = entry["scheme"] == "exact"
        && entry["extra"]["assetTransferMethod"].as_str().is_none_or(|method| method == "eip3009")
        && x402::chain_id(entry["network"].as_str()?) == Some(network.chain_id)
        && entry["asset"].as_str()?.eq_ignore_ascii_case(network.usdc);
    let units = entry.get("amount").or(entry.get("maxAmountRequired"))?;
    let units: u128 = units.as_str().map_or_else(|| units.to_string(), String::from).parse().ok()?;
    let amount = units.try_into().ok().and_then(x402::dollars).unwrap_or(Usd::MAX);
    let pay_to = entry["payTo"].as_str().filter(|address| x402::is_address(address))?;
    is_payable.then_some(Price { entry, amount, pay_to })
}

fn price<'a>(item: &'a Value, options: &Options) -> Result<Price<'a>, Reason> {
    let accepts = items(&item["accepts"]);
    let cheapest =
        accepts.iter().filter_map(|entry| price_in(entry, &options.network)).min_by_key(|price| price.amount);
    match cheapest {
        Some(price) if price.amount > options.price_max => Err("priced above --max-price"),
        Some(price) => Ok(price),
        None if accepts.is_empty() => Err("no price"),
        None if accepts.iter().all(is_on_test_network) => Err("on a test network"),
        None => Err("no `exact` price in USDC on this network"),
    }
}

fn description(item: &Value, entry: &Value) -> Option<String> {
    let places = [
        &item["description"],
        &entry["description"],
        &item["resource"]["description"],
        &item["metadata"]["description"],
    ];
    let written = places.into_iter().find_map(|text| plain_text(text, DESCRIPTION_CHARS_MAX));
    written.or_else(|| {
        let words = plain_text(&item["serviceName"], 80).into_iter().chain(tags(&item["tags"]));
        words.reduce(|all, word| format!("{all}, {word}"))
    })
}

fn name_candidates(request: &Request) -> Vec<String> {
    let parts: Vec<&str> =
        request.path().split('/').filter(|part| !part.is_empty() && !part.starts_with('{')).collect();
    let ending = |count: usize| names::snake(&parts[parts.len().saturating_sub(count)..].join("_"));
    vec![ending(1), ending(2), ending(3), names::snake(&format!("{} {}", request.method(), request.path()))]
}

fn updated_at(item: &Value) -> Option<Millis> {
    match &item["lastUpdated"] {
        Value::String(text) => text.parse().ok(),
        seconds => Some(Millis(seconds.as_i64()?.saturating_mul(1_000))),
    }
}

fn read(item: &Value, options: &Options) -> Result<Listed, Reason> {
    let address = [&item["resource"], &item["resource"]["url"], &item["url"]].into_iter().find_map(Value::as_str);
    let address = address.ok_or(MALFORMED)?;
    if item["type"].as_str().is_some_and(|kind| kind != "http") {
        return Err("not a plain HTTP call");
    }
    let Price { entry, amount, pay_to } = price(item, options)?;
    let url = options.reach.admit(address)?;
    let description = description(item, entry).ok_or(NO_WORDING)?;
    let request = Request::of(&url, item, entry)?;
    let names = name_candidates(&request);
    if TOP_UP_NAMES.contains(&names[0].as_str()) {
        return Err("tops up an account");
    }
    let network = Some(options.network.name).filter(|name| *name != BASE.name);
    let source = tidy(json!({
        "title": first_sentence(&description),
        "description": description,
        "tags": tags(&item["tags"]),
        "input_schema": request.input_schema(),
        "send_defaults": "priced",
        "examples": request.example().map(|input| json!([{"title": "The seller's example", "input": input}])),
        "request": request.spec(),
        // Cloudflare gives up on a silent server after about two minutes.
        "max_duration_ms": entry["maxTimeoutSeconds"].as_u64().map(|seconds| seconds.clamp(30, 110) * 1_000),
        "x402": tidy(json!({"pay_to": pay_to, "network": network})),
        "pricing": {"source": {"summary": "The seller's listed price"}, "meters": [{"unit": "request", "usd": amount}]},
    }));
    let query = url.query().map(|query| format!("?{query}")).unwrap_or_default();
    let operation = format!("{} {}{query}", request.method(), request.path());
    Ok(Listed { url, operation, updated_at: updated_at(item), tool: Unnamed { names, source } })
}

/// No two origins share one, so a seller cannot write into another's folder.
fn provider_id(url: &Url) -> String {
    let host = url.host_str().unwrap_or_default();
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || ".-".contains(letter);
    let spelled: String =
        host.replace('-', "_").replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "-");
    if url.scheme() == "https" && url.port().is_none() && host.len() <= HOST_CHARS_MAX && host.chars().all(is_plain) {
        return format!("x402-{spelled}");
    }
    let start: String = spelled.chars().take(HOST_CHARS_MAX - 14).collect();
    format!("x402-{start}--{}", digest(url.origin().ascii_serialization(), 12))
}

/// By provider. Of two entries for one request, the one that was updated last stays.
pub fn drafts(list: &[Value], options: &Options, dropped: &mut Dropped) -> BTreeMap<String, Draft> {
    let mut entries: Vec<Listed> = list.iter().filter_map(|item| dropped.unless_dropped(read(item, options))).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.updated_at));
    let mut sellers: BTreeMap<String, (Url, BTreeMap<String, Unnamed>)> = BTreeMap::new();
    for Listed { url, operation, tool, .. } in entries {
        let (_, tools) = sellers.entry(provider_id(&url)).or_insert((url, BTreeMap::new()));
        match tools.entry(operation) {
            Entry::Occupied(_) => dropped.count(DUPLICATE, 1),
            Entry::Vacant(place) => {
                place.insert(tool);
            }
        }
    }
    let provider = |url: &Url| {
        let origin = url.origin().ascii_serialization();
        json!({"name": url.host_str(), "listed_in": LIST_NAME, "base_url": origin, "x402": {}, "access": "granted"})
    };
    sellers.into_iter().map(|(id, (url, tools))| (id, super::draft(provider(&url), tools))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_origin_has_an_id_of_its_own_that_a_folder_can_have() {
        let long = format!("https://{}.example.com", "a".repeat(60));
        let origins =
            ["https://a.b.com", "https://a-b.com", "https://a_b.com", "https://a.b.com:8443", "http://[::1]:80", &long];
        let ids: std::collections::BTreeSet<_> =
            origins.iter().map(|origin| provider_id(&origin.parse().unwrap())).collect();
        assert_eq!(ids.len(), origins.len());
        assert!(ids.contains("x402-a-b-com") && ids.iter().all(|id| crate::Folder::new(id, Vec::new()).is_ok()));
    }
}
