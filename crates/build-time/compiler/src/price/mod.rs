//! Lays a tool's prices, promotions and offers out in time, so that a scheduled change needs no deploy.

pub mod describe;
mod meters;
pub mod proof;
pub mod source;

use std::collections::BTreeSet;

use toolbooth_catalog::records::Timeline;
use toolbooth_terms::{
    connector::{Connector, HOLD_PLACEHOLDER},
    price::{PixelOffer, Price, Promotion, Rules, Unrounded},
};
use toolbooth_wire::{Exact, Millis, json};

use self::{
    meters::Resolver,
    proof::Prover,
    source::{PeriodSource, PricingSource, PromotionSource},
};
use crate::{report::Findings, schema::facts::OBJECT, source::Rates};

pub struct Context<'a> {
    pub provider: &'a str,
    pub prover: Prover<'a>,
    pub connector: &'a Connector,
    pub rates: &'a Rates,
    pub multiplier: Option<&'a Exact>,
}

/// One stretch of time with one price.
#[derive(Clone)]
pub struct Stretch<'a> {
    pub start: Millis,
    /// The price's own dates, which may span several stretches.
    pub from: Millis,
    pub to: Option<Millis>,
    pub source: Option<&'a PeriodSource>,
    pub promotion: Option<&'a PromotionSource>,
    pub price: Price,
    /// The highest base price of any input.
    pub ceiling: Option<Unrounded>,
    /// Why it cannot be charged.
    pub pending: Option<String>,
}

impl Stretch<'_> {
    fn unmetered(pending: Option<&str>) -> Self {
        let ceiling = Some(toolbooth_terms::price::total([]));
        let pending = pending.map(String::from);
        Self {
            start: Millis(0),
            from: Millis(0),
            to: None,
            source: None,
            promotion: None,
            price: Price::free(),
            ceiling,
            pending,
        }
    }
}

fn within(at: Millis, from: Option<Millis>, to: Option<Millis>) -> bool {
    from.is_none_or(|from| from <= at) && to.is_none_or(|to| at < to)
}

pub fn timeline<'a>(
    source: Option<&'a PricingSource>,
    context: &Context<'_>,
    findings: &mut Findings,
) -> Timeline<Stretch<'a>> {
    let only = |first| Timeline { first, later: Vec::new() };
    let mut periods: Vec<Stretch<'a>> = match source {
        None => return only(Stretch::unmetered(Some("Its price is pending: the catalog has no `pricing` for it."))),
        Some(PricingSource::Free) => return only(Stretch::unmetered(None)),
        Some(PricingSource::One(source)) => vec![period(source, "/pricing", context, findings)],
        Some(PricingSource::Scheduled(sources)) => sources
            .iter()
            .enumerate()
            .map(|(i, source)| period(source, &format!("/pricing/{i}"), context, findings))
            .collect(),
    };
    periods.sort_by_key(|period| period.from);
    for next in 1..periods.len() {
        let start = periods[next].from;
        let earlier = &mut periods[next - 1];
        if earlier.from == start || earlier.to.is_some_and(|end| end > start) {
            findings
                .error("/pricing", format!("Two prices are in effect at {start}. Give each its own `effective_from`."));
        }
        earlier.to.get_or_insert(start);
    }

    let mut changes = BTreeSet::from([Millis(0)]);
    for (period, source) in periods.iter().filter_map(|period| Some((period, period.source?))) {
        let promotions = source.promotions.iter().flat_map(|promotion| [promotion.starts_at, promotion.ends_at]);
        let offer = source.image.iter().filter_map(|image| image.offer.as_ref()).map(|offer| offer.ends_at);
        changes.extend(promotions.flatten().chain(offer).filter(|at| within(*at, Some(period.from), period.to)));
        changes.extend([period.from].into_iter().chain(period.to));
    }
    let at = |start: Millis| Stretch { start, ..stretch_at(&periods, start) };
    Timeline {
        first: at(Millis(0)),
        later: changes.into_iter().filter(|now| now.0 > 0).map(|now| (now, at(now))).collect(),
    }
}

fn stretch_at<'a>(periods: &[Stretch<'a>], now: Millis) -> Stretch<'a> {
    let Some(mut stretch) = periods.iter().find(|period| within(now, Some(period.from), period.to)).cloned() else {
        let reason = match periods.iter().find(|period| period.from > now) {
            Some(next) => format!("Its price is pending until {}.", next.from),
            None => "Its price is pending: the last one has ended.".to_owned(),
        };
        return Stretch { from: now, ..Stretch::unmetered(Some(&reason)) };
    };
    let Some(source) = stretch.source else { return stretch };
    stretch.promotion = source.promotions.iter().find(|promotion| within(now, promotion.starts_at, promotion.ends_at));
    stretch.price.promotion = stretch.promotion.map(|promotion| Promotion {
        id: promotion.id.clone(),
        multiplier: promotion.multiplier.clone().min(stretch.price.multiplier.clone()),
        per_account_daily_calls: promotion.per_account_daily_calls.map(u32::from),
    });
    let offer = source.image.as_ref().and_then(|image| image.offer.as_ref()).filter(|offer| now < offer.ends_at);
    stretch.price.offer = offer.map(|offer| PixelOffer {
        percent_off: offer.percent_off,
        min_pixels: offer.min_delivered_pixels,
        pixels: offer.pixels.clone(),
    });
    stretch
}

fn period<'a>(source: &'a PeriodSource, at: &str, context: &Context<'_>, findings: &mut Findings) -> Stretch<'a> {
    let passes_hold = json::text(&context.connector.request.set).contains(HOLD_PLACEHOLDER);
    let mut resolver = Resolver { rates: context.rates, unset: BTreeSet::new(), passes_hold };
    let meters = source.meters.iter().enumerate();
    let meters: Vec<_> =
        meters.map(|(i, meter)| resolver.meter(meter, &format!("{at}/meters/{i}"), findings)).collect();
    let ceiling = context.prover.ceiling(&meters, &format!("{at}/meters"), findings);
    let from = source.effective_from.or(source.source.retrieved_at).unwrap_or_default();
    check(source, from, at, context, findings);

    let written = source.rules;
    let rules = Rules {
        empty: written.empty.unwrap_or_default(),
        error: written.error.unwrap_or_default(),
        timeout: written.timeout.unwrap_or_default(),
        stop: written.stop.unwrap_or_default(),
    };
    let multiplier = context.multiplier.or(source.multiplier.as_ref()).cloned().unwrap_or_else(Exact::one);
    let price = Price { meters, multiplier, rules, promotion: None, offer: None };
    let pending = (!resolver.unset.is_empty()).then(|| {
        let rates: Vec<_> = resolver.unset.iter().map(|name| format!("{name}: \"<usd>\"")).collect();
        let line = format!("providers: {{{}: {{rates: {{{}}}}}}}", context.provider, rates.join(", "));
        format!(
            "Its price is pending: the rate depends on the operator's plan. To set it, put `{line}` in operator.yaml."
        )
    });
    Stretch {
        start: from,
        from,
        to: source.effective_to,
        source: Some(source),
        promotion: None,
        price,
        ceiling,
        pending,
    }
}

fn check(source: &PeriodSource, from: Millis, at: &str, context: &Context<'_>, findings: &mut Findings) {
    let schema = context.prover.schema;
    let mut require = |holds: bool, at: &str, message: &str| {
        if !holds {
            findings.error(at, message);
        }
    };
    require(!source.meters.is_empty(), at, "A price needs at least one meter. For no charge, write `pricing: free`.");
    require(
        // A seller gets no more than the hold, whatever an option would cost.
        context.connector.x402.is_some() || schema.is_closed() || schema.facts(&[]).kinds & OBJECT == 0,
        "/input_schema",
        "A paid tool's schema needs `additionalProperties: false` at its root, so that no unpriced option gets through.",
    );
    require(
        context.connector.task.is_none() || (source.rules.stop.is_some() && source.rules.timeout.is_some()),
        &format!("{at}/rules"),
        "A paid async tool must state `rules.stop` and `rules.timeout`: waive, absorb or charge.",
    );
    require(
        source.effective_to.is_none_or(|to| from < to),
        &format!("{at}/effective_to"),
        "The price ends before it starts.",
    );
    for (index, promotion) in source.promotions.iter().enumerate() {
        let at = format!("{at}/promotions/{index}");
        let span = |promotion: &PromotionSource| {
            (promotion.starts_at.unwrap_or_default(), promotion.ends_at.unwrap_or(Millis(i64::MAX)))
        };
        let (start, end) = span(promotion);
        require(start < end, &at, "The promotion ends before it starts.");
        let overlaps = source.promotions[..index].iter().map(span).any(|(from, to)| from < end && start < to);
        require(!overlaps, &at, "The promotion overlaps an earlier one.");
        let raises = promotion.multiplier > source.multiplier.clone().unwrap_or_else(Exact::one);
        require(!raises, &format!("{at}/multiplier"), "A promotion's multiplier cannot be above the price's own.");
    }
    let offer = source.image.as_ref().and_then(|image| image.offer.as_ref());
    let percent_fits = offer.is_none_or(|offer| (1..=100).contains(&offer.percent_off));
    require(percent_fits, &format!("{at}/image/offer/percent_off"), "`percent_off` must be 1 to 100.");
    let by_length = source.meters.first().is_some_and(|meter| ["second", "clip"].contains(&meter.unit.as_str()));
    require(
        source.video.is_none() || by_length,
        &format!("{at}/video"),
        "With `video`, the first meter's unit is `second` or `clip`.",
    );
}
