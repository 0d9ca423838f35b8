//! One tool's record: lines of JSON, laid out so that find and describe join them without parsing them.
//!
//! The lines are its [`Schedule`], the fixed part of its candidate, its listing, the fixed part of its contract, its
//! [`Rivals`], and then for each of its offers the price in brief, the pricing and the terms.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use toolbooth_terms::x402;
use toolbooth_wire::{
    connection::ToolConnection,
    contract::Access,
    contract::ToolAccess,
    find::Candidate,
    json,
    rights::{Needs, Obstacle, Rights},
};

use crate::{
    Live,
    records::{Entry, Listing, Timeline},
    rivals::Rivals,
};

const LINES_BEFORE_OFFERS: usize = 5;
const OFFER_LINES: usize = 3;
pub(crate) const NO_WALLET: &str = "The operator has not set the secret TOOLBOOTH_X402_KEY, which pays its seller.";
pub(crate) const DISABLED: &str = "The operator has disabled it.";

#[derive(Serialize, Deserialize)]
pub(crate) struct Schedule {
    pub tool_id: String,
    settings: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    needs_connection: bool,
    /// Each offer's number, and why it cannot be run, if it cannot.
    pub offers: Timeline<(usize, Option<String>)>,
}

pub struct Record {
    text: String,
    lines: Vec<Range<usize>>,
    pub(crate) schedule: Schedule,
}

/// Which wire type a record is served as.
#[derive(Clone, Copy)]
pub(crate) enum View<'a> {
    /// A [`Candidate`]. It has a relevance in find, and none when browsing.
    Candidate(Option<Relevance<'a>>),
    /// A [`toolbooth_wire::contract::Contract`], for a caller with these rights.
    Contract(Option<&'a Rights>),
}

/// What find adds to a candidate.
#[derive(Clone, Copy)]
pub(crate) struct Relevance<'a> {
    pub score: f32,
    pub matched_words: &'a [String],
    pub with_contract: bool,
    pub with_alternatives: bool,
    pub rights: Option<&'a Rights>,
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
    pub fn write(
        candidate: &Candidate,
        listing: &Listing,
        rivals: &Rivals,
        Entry { contract, settings, offers }: &Entry,
    ) -> String {
        let mut numbers = 0..usize::MAX;
        let numbered = offers.map(|offer| (numbers.next().unwrap_or(0), offer.terms.as_ref().err().cloned()));
        let mut lines = vec![
            json::text(&Schedule {
                tool_id: contract.tool_id.clone(),
                settings: settings.clone(),
                needs_connection: contract.needs_connection,
                offers: numbered,
            }),
            without(candidate, &["executable", "price", "health"]),
            json::text(listing),
            without(
                contract,
                &["executable", "not_executable_reason", "pricing", "health", "cost_per_success_usd", "alternatives"],
            ),
            json::text(rivals),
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

    /// Without reading the rest of its listing, which starts with its id and title.
    pub(crate) fn title(&self) -> Option<String> {
        let (_, from_title) = self.line(2)?.split_once(r#""title":"#)?;
        serde_json::Deserializer::from_str(from_title).into_iter().next()?.ok()
    }

    pub(crate) fn contract(&self) -> Option<&str> {
        self.line(3)
    }

    pub(crate) fn rivals(&self) -> Option<Rivals> {
        serde_json::from_str(self.line(4)?).ok()
    }

    fn offer_line(&self, offer: usize, line: usize) -> Option<&str> {
        self.line(offer.checked_mul(OFFER_LINES)?.checked_add(LINES_BEFORE_OFFERS)?.checked_add(line)?)
    }

    pub(crate) fn terms(&self, offer: usize) -> Option<&str> {
        self.offer_line(offer, 2)
    }

    fn missing_secret(&self, live: &Live<'_>) -> Option<&str> {
        live.first_unset(&self.schedule.settings)
    }

    pub(crate) fn is_executable(&self, live: &Live<'_>) -> bool {
        self.schedule.offers.at(live.now).1.is_none() && self.missing_secret(live).is_none()
    }

    /// Why a credential with these rights cannot run it, if it cannot.
    pub(crate) fn obstacle(&self, rights: &Rights, live: &Live<'_>) -> Option<Obstacle<'_>> {
        #[derive(Deserialize)]
        struct Terms {
            access: Access,
        }
        let (offer, obstacle) = self.schedule.offers.at(live.now);
        if obstacle.is_some() {
            return obstacle.as_deref().map(Obstacle::Other);
        }
        let Terms { access } = serde_json::from_str(self.terms(*offer)?).ok()?;
        if self.missing_secret(live) == Some(x402::KEY_SETTING) {
            return Some(Obstacle::Other(NO_WALLET));
        }
        let (takes_key, needs_connection) = (self.takes_key(), self.schedule.needs_connection);
        let lacks_operator_key = self.missing_secret(live).is_some();
        rights.obstacle(&Needs {
            tool_id: &self.schedule.tool_id,
            access,
            takes_key,
            needs_connection,
            lacks_operator_key,
        })
    }

    /// Whether find puts it behind the tools that can run. One that only lacks a connection stays, since a call of it is
    /// how an agent gets the link.
    pub(crate) fn is_out_of_reach(&self, rights: &Rights, live: &Live<'_>) -> bool {
        !matches!(self.obstacle(rights, live), None | Some(Obstacle::Connection(_)))
    }

    fn takes_key(&self) -> bool {
        self.schedule.settings.iter().any(|name| name != x402::KEY_SETTING)
    }

    fn connection(&self, rights: &Rights) -> Option<ToolConnection> {
        let Schedule { tool_id, needs_connection, .. } = &self.schedule;
        (*needs_connection || self.takes_key()).then(|| rights.choices(tool_id, *needs_connection).shown())?
    }

    /// The tool as it is now, as JSON: what serde would write for the view's wire type, but for the order of the
    /// members. `None` if the record is damaged.
    pub(crate) fn to_json(&self, view: View<'_>, live: &Live<'_>) -> Option<String> {
        let tool_id = &self.schedule.tool_id;
        let (offer, _) = *self.schedule.offers.at(live.now);
        let mut object;
        match view {
            View::Candidate(relevance) => {
                object = Object::reopen(self.line(1)?)?;
                object.add("executable", &self.is_executable(live));
                object.add_written("price", self.offer_line(offer, 0)?);
                object.add("health", &live.health.of(tool_id).brief());
                if let Some(relevance) = relevance {
                    object.add("score", &relevance.score);
                    object.add("matched_words", &relevance.matched_words);
                    if relevance.with_alternatives {
                        self.add_alternatives(&mut object, live)?;
                    }
                    if let Some(rights) = relevance.rights {
                        self.add_whether_it_can_run(&mut object, rights, live);
                    }
                    if relevance.with_contract {
                        object.add_written("contract", &self.to_json(View::Contract(None), live)?);
                    }
                }
            }
            View::Contract(rights) => {
                let reason = self.not_executable_reason(live);
                object = Object::reopen(self.contract()?)?;
                object.add("executable", &reason.is_none());
                object.add("not_executable_reason", &reason);
                object.add_written("pricing", self.offer_line(offer, 1)?);
                object.add("health", &live.health.in_full(tool_id, live.now));
                rights
                    .and_then(|rights| self.connection(rights))
                    .iter()
                    .for_each(|used| object.add("connection", used));
                let rivals = self.rivals()?;
                object.add("cost_per_success_usd", &rivals.own_cost(tool_id, live));
                object.add("alternatives", &rivals.cheapest_first(live));
            }
        }
        Some(object.close())
    }

    /// As the catalog lists it.
    pub(crate) fn to_listed_json(&self, rights: Option<&Rights>, live: &Live<'_>) -> Option<String> {
        let mut object = Object::reopen(&self.to_json(View::Candidate(None), live)?)?;
        if let Some(reason) = self.not_executable_reason(live) {
            object.add("not_executable_reason", &reason);
        }
        if let Some(rights) = rights {
            self.add_whether_it_can_run(&mut object, rights, live);
        }
        Some(object.close())
    }

    fn add_whether_it_can_run(&self, candidate: &mut Object, rights: &Rights, live: &Live<'_>) {
        let obstacle = self.obstacle(rights, live);
        candidate.add("can_run", &obstacle.is_none());
        obstacle.iter().for_each(|obstacle| candidate.add("cannot_run_reason", &obstacle.reason()));
        self.connection(rights).iter().for_each(|used| candidate.add("connection", used));
    }

    pub(crate) fn access(&self, rights: &Rights, live: &Live<'_>) -> ToolAccess {
        let is_disabled = live.is_disabled(&self.schedule.tool_id);
        let obstacle = if is_disabled { Some(Obstacle::Other(DISABLED)) } else { self.obstacle(rights, live) };
        ToolAccess {
            cannot_run_reason: obstacle.map(|obstacle| obstacle.reason().to_owned()),
            own_key_would_help: matches!(obstacle, Some(Obstacle::Key(_))),
            connection: self.connection(rights),
        }
    }

    fn add_alternatives(&self, candidate: &mut Object, live: &Live<'_>) -> Option<()> {
        let rivals = self.rivals()?;
        let own_cost = rivals.own_cost(&self.schedule.tool_id, live);
        let alternatives = rivals.in_brief(live);
        if !alternatives.is_empty() {
            own_cost.iter().for_each(|cost| candidate.add("cost_per_success_usd", cost));
            candidate.add("alternatives", &alternatives);
        }
        Some(())
    }

    fn not_executable_reason(&self, live: &Live<'_>) -> Option<String> {
        let mut reasons = Vec::new();
        if live.is_disabled(&self.schedule.tool_id) {
            reasons.push(DISABLED.to_owned());
        }
        if let (_, Some(obstacle)) = self.schedule.offers.at(live.now) {
            reasons.push(obstacle.clone());
        }
        match self.missing_secret(live) {
            Some(x402::KEY_SETTING) => reasons.push(NO_WALLET.to_owned()),
            Some(name) if reasons.is_empty() => reasons.push(format!(
                "The operator has not set the secret {name}. An account with its own provider key can still run it."
            )),
            Some(name) => reasons.push(format!("The operator has not set the secret {name}.")),
            None => {}
        }
        if reasons.is_empty() { None } else { Some(reasons.join(" ")) }
    }
}

/// A stored JSON object that has members already, and takes more without being parsed.
struct Object(String);

impl Object {
    /// Most views add less than this, so their text is allocated once.
    const ADDED_BYTES: usize = 2 * 1024;

    fn reopen(stored: &str) -> Option<Self> {
        let mut text = String::with_capacity(stored.len().saturating_add(Self::ADDED_BYTES));
        text.push_str(stored.strip_suffix('}')?);
        Some(Self(text))
    }

    fn add(&mut self, name: &'static str, value: &impl Serialize) {
        self.add_written(name, &json::text(value));
    }

    /// `written` is JSON already.
    fn add_written(&mut self, name: &'static str, written: &str) {
        self.0.extend([",\"", name, "\":", written]);
    }

    fn close(mut self) -> String {
        self.0.push('}');
        self.0
    }
}

#[cfg(test)]
mod tests;
