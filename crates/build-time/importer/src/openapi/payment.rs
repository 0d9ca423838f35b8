//! `x-payment-info`: the price of an operation that is paid for after a 402.

use serde_json::{Value, json};
use toolbooth_terms::x402::{self, BASE};
use toolbooth_wire::{Exact, Usd};

use crate::{items, tidy};

/// From `0.01`, `"$0.01"` or `"0.01 USDC"`.
fn dollars(written: &Value) -> Option<Usd> {
    let text = written.as_str().map_or_else(|| written.to_string(), String::from);
    let number = text.trim().trim_start_matches('$').trim_end_matches("USDC").trim_end_matches("USD").trim();
    Usd::rounded(&number.parse().ok()?, &Exact::one())
}

/// A price that varies counts as its highest. The charge is still what the seller asks.
fn decimal_price(info: &Value) -> Option<Usd> {
    let price = &info["price"];
    let currency = price["currency"].as_str().unwrap_or("USD").to_uppercase();
    let places = [&price["max"], &info["maxPrice"], &price["amount"], price, &info["priceUsd"]];
    places.into_iter().find_map(dollars).filter(|_| ["USD", "USDC"].contains(&currency.as_str()))
}

/// An offer of the Machine Payments Protocol, whose amount is in its currency's smallest unit.
fn offered_price(offer: &Value) -> Option<Usd> {
    let units: u64 = offer["amount"].as_str()?.parse().ok()?;
    match offer["currency"].as_str()?.to_lowercase() {
        code if code == "usd" => Some(Usd::from_cents(units.try_into().ok()?)),
        token if token == BASE.usdc.to_lowercase() || offer["method"] == "tempo" => x402::dollars(units),
        _ => None,
    }
}

fn payee(info: &Value) -> Option<&str> {
    let protocols = items(&info["protocols"]).iter().map(|protocol| &protocol["x402"]);
    let places = protocols.chain([info, &info["x402"]]);
    places.filter_map(|place| place["payTo"].as_str()).find(|address| x402::is_address(address))
}

/// Makes `tool` one that the wallet pays for, if its operation says so.
pub fn add_to(tool: &mut Value, operation: &Value) {
    let (Some(info), Some(keys)) =
        (operation.get("x-payment-info").filter(|info| info.is_object()), tool.as_object_mut())
    else {
        return;
    };
    // The payment takes the place of a key.
    keys.shift_remove("secrets");
    keys.shift_remove("scopes");
    keys.insert("keyless".to_owned(), true.into());
    keys.insert("x402".to_owned(), tidy(json!({"pay_to": payee(info)})));
    let offers = items(&info["offers"]).iter().chain([info]);
    if let Some(price) = decimal_price(info).or_else(|| offers.filter_map(offered_price).max()) {
        let source = json!({"summary": "The price in the seller's OpenAPI document"});
        keys.insert("pricing".to_owned(), json!({"source": source, "meters": [{"unit": "request", "usd": price}]}));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_price_is_read_and_none_is_guessed() {
        let cases = [
            (json!({"price": {"mode": "fixed", "currency": "USD", "amount": "0.002"}}), Some("0.002")),
            (json!({"price": {"mode": "dynamic", "currency": "USD", "min": "0.01", "max": "0.30"}}), Some("0.3")),
            (json!({"pricingMode": "fixed", "price": 0.05}), Some("0.05")),
            (json!({"priceUsd": "$0.01"}), Some("0.01")),
            (json!({"price": "0.004 USDC"}), Some("0.004")),
            (json!({"offers": [{"method": "tempo", "amount": "2000", "currency": "0x20c0"}]}), Some("0.002")),
            (json!({"method": "stripe", "amount": "50", "currency": "usd"}), Some("0.5")),
            (json!({"price": {"mode": "dynamic", "currency": "USD", "min": "0.01"}}), None),
            (json!({"price": {"mode": "fixed", "currency": "EUR", "amount": "1"}}), None),
            (json!({"method": "evm", "amount": "2000", "currency": "0x01"}), None),
        ];
        for (info, expected) in cases {
            let mut tool = json!({});
            add_to(&mut tool, &json!({"x-payment-info": info}));
            assert_eq!(tool["pricing"]["meters"][0]["usd"].as_str(), expected, "{info}");
        }
    }
}
