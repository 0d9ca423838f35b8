//! What changed between two states of a catalog, as Markdown for a pull request.

mod schema;

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use toolbooth_catalog::records::{Entry, Offer};
use toolbooth_terms::{Terms, price::USD_UNIT};
use toolbooth_wire::{Millis, Usd, contract::Example, json};

use crate::Checked;

/// Catalog text stays text: on one line, with nothing that Markdown or HTML would act on.
fn plain(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '~' | '&' | '@' | '#' => format!("\\{letter}"),
        _ if letter.is_control() => " ".to_owned(),
        _ => letter.to_string(),
    };
    text.chars().map(escaped).collect()
}

fn from_to(old: String, new: String) -> String {
    if old == new { new } else { format!("{old} → **{new}**") }
}

fn terms(offer: &Offer) -> Option<Terms> {
    serde_json::from_str(offer.terms.as_ref().ok()?.get()).ok()
}

fn input_schema(entry: &Entry) -> Value {
    serde_json::from_str(entry.contract.input_schema.get()).unwrap_or_default()
}

fn dollars(amount: Option<Usd>) -> String {
    amount.map_or("–".to_owned(), |amount| format!("${amount}"))
}

fn ceiling(entry: &Entry, offer: &Offer, example: &Example) -> Option<Usd> {
    let validator = toolbooth_validation::Validator::new(&input_schema(entry)).ok()?;
    toolbooth_catalog::plan(&terms(offer)?, &validator, example.input.clone(), &[]).ok().map(|(_, ceiling)| ceiling)
}

/// Everything that a price says to a caller, beside its summary.
fn price_in_words(offer: &Offer) -> String {
    let pricing = &offer.pricing;
    let charged: Vec<&str> =
        pricing.rules.iter().filter(|(_, rule)| *rule == "charge").map(|(ending, _)| ending.as_str()).collect();
    let mut parts = vec![pricing.summary.clone()];
    if !charged.is_empty() {
        parts.push(format!("charged after: {}", charged.join(", ")));
    }
    if let Some(promotion) = &pricing.promotion {
        parts.push(format!("promotion {} at {}×", promotion.promotion_id, promotion.price_multiplier));
    }
    plain(&parts.join("; "))
}

/// A row for now, and for each later time at which either side's price changes.
fn price_rows(sides: [&Entry; 2], now: Millis) -> Vec<String> {
    let [old, new] = sides;
    let later =
        sides.into_iter().flat_map(|entry| &entry.offers.later).map(|(start, _)| *start).filter(|start| *start > now);
    let mut examples: Vec<&Example> = new.contract.examples.iter().collect();
    examples.extend(
        old.contract
            .examples
            .iter()
            .filter(|example| new.contract.examples.iter().all(|kept| kept.title != example.title)),
    );
    let row = |at: Millis| {
        let before = old.offers.at(at);
        let after = new.offers.at(at);
        let is_same_charge = before.pricing.pricing_version == after.pricing.pricing_version;
        if is_same_charge && before.pricing.max_per_call_usd == after.pricing.max_per_call_usd {
            return None;
        }
        let ceilings = examples.iter().map(|example| {
            format!(
                "{}: {}",
                plain(&example.title),
                from_to(dollars(ceiling(old, before, example)), dollars(ceiling(new, after, example)))
            )
        });
        let unseen = (!is_same_charge && price_in_words(before) == price_in_words(after))
            .then_some(" (**what is billed, or when, has changed**)");
        let cells = [
            format!("`{}`", new.contract.tool_id),
            if at == now { "now".to_owned() } else { at.to_string().replace("T00:00:00.000Z", "") },
            from_to(price_in_words(before), price_in_words(after)) + unseen.unwrap_or_default(),
            from_to(dollars(before.pricing.max_per_call_usd), dollars(after.pricing.max_per_call_usd)),
            ceilings.collect::<Vec<_>>().join("<br>"),
        ];
        Some(format!("| {} |", cells.join(" | ")))
    };
    later.chain([now]).collect::<BTreeSet<_>>().into_iter().filter_map(row).collect()
}

/// Where the provider reports each call's cost, only the source's summary has its rates.
fn reported_price(offer: &Offer) -> String {
    let is_reported = offer.pricing.meters.iter().any(|meter| meter.unit == USD_UNIT);
    offer.pricing.public_price.summary.clone().filter(|_| is_reported).unwrap_or_default()
}

/// What a reviewer must see though no caller breaks: where the key goes, who may run the tool, what is sent.
fn other_changes(sides: [&crate::tool::Compiled; 2], now: Millis) -> Vec<String> {
    let [old, new] = sides.map(|tool| &tool.entry.contract);
    let [before, after] = sides.map(|tool| {
        let contract = &tool.entry.contract;
        [
            ("server", tool.server.clone()),
            ("key", tool.key_place.clone()),
            ("reported price", reported_price(tool.entry.offers.at(now))),
            ("access", json::name(&contract.access)),
            ("effects", json::name(&contract.effects)),
            ("eligibility", json::name(&contract.provider.eligibility)),
        ]
    });
    let changed = before.into_iter().zip(after).filter(|(before, after)| before != after);
    let mut changes: Vec<String> = changed
        .map(|((name, before), (_, after))| format!("{name} {}", from_to(plain(&before), plain(&after))))
        .collect();
    if changes.is_empty() && old.tool_version != new.tool_version {
        changes.push("its schema or connector changed".to_owned());
    }
    changes
}

pub fn markdown(old: &Checked, new: &Checked, now: Millis) -> String {
    let [old, new] = [old, new].map(|side| {
        side.tools.iter().map(|tool| (tool.entry.contract.tool_id.as_str(), tool)).collect::<BTreeMap<_, _>>()
    });
    let mut added = Vec::new();
    let mut breaking = Vec::new();
    let mut prices = Vec::new();
    let mut others = Vec::new();
    for (id, after) in &new {
        let Some(before) = old.get(id) else {
            let contract = &after.entry.contract;
            let offer = after.entry.offers.at(now);
            let examples = contract.examples.iter().filter_map(|example| {
                Some(format!("; {}: up to ${}", plain(&example.title), ceiling(&after.entry, offer, example)?))
            });
            added.push(format!(
                "- `{id}`: {} ({}{}; access {})",
                plain(&contract.title),
                price_in_words(offer),
                examples.collect::<String>(),
                json::name(&contract.access)
            ));
            continue;
        };
        let is_same = before.entry.contract.tool_version == after.entry.contract.tool_version;
        let breaks = if is_same {
            Vec::new()
        } else {
            schema::breaking(&input_schema(&before.entry), &input_schema(&after.entry))
        };
        breaking.extend(breaks.iter().map(|change| format!("- `{id}`: {}", plain(change))));
        prices.extend(price_rows([&before.entry, &after.entry], now));
        others.extend(other_changes([before, after], now).iter().map(|change| format!("- `{id}`: {change}")));
    }
    let gone = old.iter().filter(|(id, _)| !new.contains_key(*id));
    let removed = gone.map(|(id, tool)| format!("- `{id}`: {}", plain(&tool.entry.contract.title))).collect();

    let table =
        "| tool | from | price | most a call can cost | each example's ceiling |\n| --- | --- | --- | --- | --- |\n";
    let sections = [
        ("Prices", table, prices),
        ("Breaking schema changes", "", breaking),
        ("Removed", "", removed),
        ("Added", "", added),
        ("Other changes", "", others),
    ];
    let written: Vec<String> = sections
        .iter()
        .filter(|(.., lines)| !lines.is_empty())
        .map(|(title, head, lines)| format!("### {title}\n\n{head}{}\n", lines.join("\n")))
        .collect();
    if written.is_empty() { "No changes to tools, schemas or prices.\n".to_owned() } else { written.join("\n") }
}
