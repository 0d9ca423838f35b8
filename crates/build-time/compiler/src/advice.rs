//! Warnings for entries that build, but that an agent will find or use poorly.

use toolbooth_wire::{DAY_MS, Millis};

use crate::{price::source::PricingSource, report::Findings, source::ToolSource};

const DESCRIPTION_CHARS_MIN: usize = 30;
const PRICE_AGE_DAYS_MAX: i64 = 180;
/// Cloudflare gives up on a silent origin soon after this.
const SILENCE_MS_MAX: u32 = 120_000;

pub fn weak_spots(source: &ToolSource, today: Millis, findings: &mut Findings) {
    if source.examples.is_empty() {
        findings
            .warn("", "There is no example. Agents copy the first one, and its ceiling is the tool's estimated price.");
    }
    let is_thin =
        |text: &String| text.trim().chars().count() < DESCRIPTION_CHARS_MIN || Some(text) == source.title.as_ref();
    if source.description.as_ref().is_some_and(is_thin) {
        findings.warn("/description", "The description is thin. Say what the tool takes and what it returns.");
    }
    if source.task.is_none() && source.max_duration_ms.is_some_and(|duration| duration > SILENCE_MS_MAX) {
        let message = format!(
            "Cloudflare gives up on a provider that has not begun to answer after about {SILENCE_MS_MAX} ms. \
             Lower `max_duration_ms`, or use the provider's `async` form."
        );
        findings.warn("/max_duration_ms", message);
    }
    let periods = source.pricing.iter().flat_map(PricingSource::periods);
    let newest = periods.filter_map(|period| period.source.retrieved_at).max();
    if let Some(read_at) = newest.filter(|read_at| today.since(*read_at) > PRICE_AGE_DAYS_MAX * DAY_MS) {
        let message = format!(
            "The price's source is old: it was read on {}, over {PRICE_AGE_DAYS_MAX} days ago. Check it.",
            read_at.date()
        );
        findings.warn("/pricing/source/retrieved_at", message);
    }
}
