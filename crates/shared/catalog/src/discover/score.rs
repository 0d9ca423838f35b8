//! A tool's five score components, and how it is shown.

use toolbooth_wire::{
    DAY_MS, Usd,
    contract::Mode,
    discover::{Components, Endpoint, Matched, Reliability, SearchMode, Works},
    find::Match,
    health::{HealthStatus, Measured},
    run::KeyOwner,
};

use crate::{Live, advice::Found, find::rounded, records::Listing};

/// An unknown component counts as this, the least success rate of a healthy tool.
const UNKNOWN: f32 = 0.9;
const RUNS_MIN: u64 = 5;
/// The price component is a half at this price, and freshness at this age.
const HALF_PRICE: Usd = Usd::from_cents(1);
const HALF_FRESH_DAYS: f32 = 180.0;
/// The most that evidence, availability, price and freshness can each take off relevance.
const WEIGHTS: [f32; 4] = [0.2, 0.3, 0.1, 0.05];

pub struct Scored {
    pub relevance: f32,
    matched_words: Vec<String>,
    listing: Listing,
    pub health: Measured,
    pub price: Option<Usd>,
    pub is_available: bool,
    pub score: f32,
    components: Components,
    credential: KeyOwner,
    basis: String,
}

fn number(amount: Usd) -> Option<serde_json::Number> {
    amount.to_string().parse().ok()
}

impl Scored {
    pub fn new(found: Found, live: &Live<'_>) -> Option<Self> {
        let listing = found.record.listing()?;
        let health = live.health.of(&listing.tool_id);
        let price = listing.prices.at(live.now);
        let is_available = found.record.is_executable(live) && health.status != HealthStatus::Outage;
        let cheapness = |price: Usd| {
            HALF_PRICE.exact().scaled_quotient(&price.saturating_add(HALF_PRICE).exact(), 3).unwrap_or(0) as f32
                / 1000.0
        };
        let age_days = price.read_at.map(|at| live.now.since(at) as f32 / DAY_MS as f32);
        let success_rate = if health.counts.evaluated >= RUNS_MIN { health.success_rate() } else { None };
        let components = Components {
            relevance: found.score,
            evidence: success_rate.map(|rate| rounded(rate as f32)),
            availability: match health.status {
                _ if !is_available => 0.0,
                HealthStatus::Degraded => 0.5,
                _ => 1.0,
            },
            price: price.estimate.map(cheapness),
            freshness: age_days.map(|days| rounded(0.5f32.powf(days.floor() / HALF_FRESH_DAYS))),
        };
        let others =
            [components.evidence, Some(components.availability), components.price.or(Some(0.5)), components.freshness];
        let lost: f32 =
            others.into_iter().zip(WEIGHTS).map(|(value, weight)| weight * (1.0 - value.unwrap_or(UNKNOWN))).sum();
        let credential = match live.first_unset(&listing.settings) {
            None if listing.settings.is_empty() => KeyOwner::None,
            None => KeyOwner::Operator,
            Some(_) => KeyOwner::Account,
        };
        let score = rounded(found.score * (1.0 - lost));
        let basis = price.basis.clone();
        Some(Self {
            health,
            price: price.estimate,
            is_available,
            score,
            components,
            credential,
            basis,
            relevance: found.score,
            matched_words: found.matched_words,
            listing,
        })
    }

    pub fn job(&self) -> &str {
        self.listing.capability.as_ref().unwrap_or(&self.listing.tool_id)
    }

    pub fn evidence(&self) -> f32 {
        self.components.evidence.unwrap_or(UNKNOWN)
    }

    fn reason(&self) -> String {
        let counts = self.health.counts;
        let mut sentences = Vec::new();
        if !self.matched_words.is_empty() {
            sentences.push(format!("Matches {}.", self.matched_words.join(", ")));
        }
        sentences.push(match self.price {
            Some(price) => format!("A typical call costs up to ${price}."),
            None => "Its price is not known in advance.".to_owned(),
        });
        sentences.push(match counts.evaluated {
            0 => "No runs in the last 7 days.".to_owned(),
            runs => format!("{} of {runs} runs in the last 7 days completed.", counts.completed),
        });
        if !self.is_available {
            sentences.push("It cannot run now.".to_owned());
        }
        sentences.join(" ")
    }

    /// `full` has the mode and the query's words, unless only titles are wanted.
    pub fn into_endpoint(self, rank: usize, full: Option<(SearchMode, &[String])>) -> Endpoint {
        let reason = full.map(|_| self.reason());
        let health = self.health;
        let counts = self.health.counts;
        let listing = self.listing;
        let matched_words = self.matched_words;
        Endpoint {
            rank,
            source_capability: listing.tool_id.split_once('.').map_or("", |(_, name)| name).to_owned(),
            endpoint_id: listing.tool_id,
            provider: listing.provider_name,
            name: listing.title,
            capability: listing.capability,
            category: listing.category,
            estimated_price: self.price.and_then(number),
            price_basis: self.basis,
            cost_per_success_usd: self.price.and_then(|price| health.cost_per_success(price)).and_then(number),
            is_async: listing.mode == Mode::Async,
            works: Works {
                rate: health.success_rate(),
                runs: counts.evaluated,
                p50_ms: health.p50_ms,
                thin: counts.evaluated < RUNS_MIN,
            },
            eligibility: full.map(|_| listing.eligibility),
            credential: full.map(|_| self.credential),
            reliability: full.map(|_| Reliability {
                status: health.status,
                success_rate: health.success_rate(),
                p95_ms: health.p95_ms,
                community: counts.evaluated,
            }),
            reason,
            matched: full.map(|(mode, words)| Matched {
                mode,
                quality: if matched_words.len() == words.len() { Match::Exact } else { Match::Partial },
                words: matched_words,
            }),
            ranking: full.map(|_| self.components),
            score: full.map(|_| self.score),
        }
    }
}
