//! One tool's record: lines of JSON, laid out so that find and describe join them without parsing them.
//!
//! The lines are its [`Schedule`], the fixed part of its candidate, its listing, the fixed part of its contract, and
//! then for each of its offers the price in brief, the pricing and the terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_wire::{find::Candidate, json};

use crate::{
    Live,
    records::{Entry, Listing, Timeline},
};

const LINES_BEFORE_OFFERS: usize = 4;
const OFFER_LINES: usize = 3;
pub(crate) const DISABLED: &str = "The operator has disabled it.";

#[derive(Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub tool_id: String,
    secret: Option<String>,
    /// Each offer's number, and why it cannot be run, if it cannot.
    pub offers: Timeline<(usize, Option<String>)>,
}

pub struct Record {
    text: String,
    lines: Vec<Range<usize>>,
    pub(crate) schedule: Schedule,
}

fn without(value: &impl Serialize, names: &[&str]) -> String {
    let mut value = json::value(value);
    if let Value::Object(fields) = &mut value {
        fields.retain(|name, _| !names.contains(&name.as_str()));
    }
    json::text(&value)
}

impl Record {
    /// What changes with the time, the secrets or the health is left out of `candidate` and the contract.
    pub fn write(candidate: &Candidate, listing: &Listing, Entry { contract, secret, offers }: &Entry) -> String {
        let mut numbers = 0..usize::MAX;
        let numbered = offers.map(|offer| (numbers.next().unwrap_or(0), offer.terms.as_ref().err().cloned()));
        let mut lines = vec![
            json::text(&Schedule { tool_id: contract.tool_id.clone(), secret: secret.clone(), offers: numbered }),
            without(candidate, &["executable", "price", "health"]),
            json::text(listing),
            without(contract, &["executable", "not_executable_reason", "pricing", "health"]),
        ];
        lines.extend(offers.values().flat_map(|offer| {
            [json::text(&offer.pricing.brief()), json::text(&offer.pricing), json::text(&offer.terms.as_ref().ok())]
        }));
        lines.join("\n")
    }

    pub(crate) fn read(bytes: Vec<u8>) -> Option<Self> {
        let text = String::from_utf8(bytes).ok()?;
        let mut lines = Vec::with_capacity(LINES_BEFORE_OFFERS + OFFER_LINES);
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', text.as_bytes()).chain([text.len()]) {
            lines.push(start..end);
            start = end.saturating_add(1);
        }
        Some(Self { schedule: serde_json::from_str(text.get(lines.first()?.clone())?).ok()?, lines, text })
    }

    pub(crate) fn bytes(&self) -> usize {
        self.text.len()
    }

    fn line(&self, number: usize) -> Option<&str> {
        self.text.get(self.lines.get(number)?.clone())
    }

    pub(crate) fn listing(&self) -> Option<Listing> {
        serde_json::from_str(self.line(2)?).ok()
    }

    pub(crate) fn contract(&self) -> Option<&str> {
        self.line(3)
    }

    fn offer_line(&self, offer: usize, line: usize) -> Option<&str> {
        self.line(offer.checked_mul(OFFER_LINES)?.checked_add(LINES_BEFORE_OFFERS)?.checked_add(line)?)
    }

    pub(crate) fn terms(&self, offer: usize) -> Option<&str> {
        self.offer_line(offer, 2)
    }

    fn missing_secret(&self, live: &Live<'_>) -> Option<&str> {
        self.schedule.secret.as_deref().filter(|name| !(live.has_secret)(name))
    }

    pub(crate) fn is_executable(&self, live: &Live<'_>) -> bool {
        self.schedule.offers.at(live.now).1.is_none() && self.missing_secret(live).is_none()
    }

    /// The tool as find and the catalog list it, as JSON. `more` has further fields, each after its comma.
    pub(crate) fn candidate(&self, more: &str, live: &Live<'_>) -> Option<String> {
        let fixed = self.line(1)?.strip_suffix('}')?;
        let price = self.offer_line(self.schedule.offers.at(live.now).0, 0)?;
        let executable = if self.is_executable(live) { "true" } else { "false" };
        let health = json::text(&live.health.of(&self.schedule.tool_id).brief());
        Some(
            [fixed, r#","executable":"#, executable, r#","price":"#, price, r#","health":"#, &health, more, "}"]
                .concat(),
        )
    }

    /// The whole contract, as JSON.
    pub(crate) fn describe(&self, live: &Live<'_>) -> Option<String> {
        let tool_id = &self.schedule.tool_id;
        let (offer, obstacle) = self.schedule.offers.at(live.now);
        let keyless = self.missing_secret(live).map(|name| {
            format!(
                "The operator has not set the secret {name}. An account with its own provider key can still run it."
            )
        });
        let reasons: Vec<&str> =
            [live.is_disabled(tool_id).then_some(DISABLED), obstacle.as_deref(), keyless.as_deref()]
                .into_iter()
                .flatten()
                .collect();
        let (executable, reason) =
            if reasons.is_empty() { ("true", "null".to_owned()) } else { ("false", json::text(&reasons.join(" "))) };
        let fixed = self.contract()?.strip_suffix('}')?;
        let pricing = self.offer_line(*offer, 1)?;
        let health = json::text(&live.health.in_full(tool_id, live.now));
        Some(
            [
                fixed,
                r#","executable":"#,
                executable,
                r#","not_executable_reason":"#,
                &reason,
                r#","pricing":"#,
                pricing,
                r#","health":"#,
                &health,
                "}",
            ]
            .concat(),
        )
    }
}
