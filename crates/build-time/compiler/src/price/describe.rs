//! A price as describe shows it.

use serde_json::{Value, json};
use toolbooth_catalog::records::ListedPrice;
use toolbooth_terms::{
    price::{self, Meter, Rate, Rule, USD_UNIT},
    quantity::Quantity,
};
use toolbooth_wire::{
    Exact, Usd,
    contract::{
        Basis, ImageOffer, ImagePricing, ImageRate, ImageSample, MeterInfo, PriceStatus, Pricing, PromotionInfo,
        PublicPrice, VideoPricing, VideoRate, VideoUnit,
    },
};

use super::Stretch;

/// `pricing_version` is `None` while the price is pending, and then no figure is shown.
pub fn pricing(stretch: &Stretch<'_>, pricing_version: Option<String>) -> Pricing {
    let price = &stretch.price;
    let multiplier = pricing_version.as_ref().map(|_| price.assured_multiplier());
    let max_per_call_usd = multiplier.and_then(|multiplier| {
        if multiplier.is_zero() { Some(Usd::ZERO) } else { stretch.ceiling.as_ref()?.times(multiplier) }
    });
    let free = max_per_call_usd.is_some_and(Usd::is_zero);
    let mut meters: Vec<MeterInfo> = Vec::new();
    if stretch.source.is_some() || multiplier.is_some() {
        meters.extend(price.meters.iter().map(|meter| meter_info(meter, multiplier)));
    }
    let first = meters.first();
    let unit = first.map_or("request", |meter| &meter.unit).to_owned();
    let citation = stretch.source.map(|source| source.source.clone()).unwrap_or_default();
    let rules = [
        ("empty", price.rules.empty),
        ("error", price.rules.error),
        ("timeout", price.rules.timeout),
        ("stop", price.rules.stop),
    ];
    let mut pricing = Pricing {
        basis: if unit == USD_UNIT { Basis::UpstreamUsd } else { Basis::Units },
        price_multiplier: multiplier.cloned(),
        multiplier_label: multiplier.map(label),
        free,
        max_per_call_usd,
        summary: match multiplier {
            None => "Price pending".to_owned(),
            Some(_) if free => "Free".to_owned(),
            Some(_) => meters.iter().map(|meter| meter.summary.as_str()).collect::<Vec<_>>().join(", plus "),
        },
        status: if multiplier.is_some() { PriceStatus::Confirmed } else { PriceStatus::Pending },
        effective_from: stretch.from,
        effective_to: stretch.to,
        public_price: PublicPrice {
            summary: citation.summary,
            source_url: citation.url,
            retrieved_at: citation.retrieved_at.map(|at| at.date()),
        },
        usage_unit: unit.clone(),
        unit,
        maximum_rule: maximum_rule(stretch, max_per_call_usd),
        promotion: stretch.promotion.zip(price.promotion.as_ref()).map(|(source, promotion)| PromotionInfo {
            promotion_id: promotion.id.clone(),
            price_multiplier: promotion.multiplier.clone(),
            ends_at: source.ends_at,
            note: source.note.clone(),
            per_account_daily_calls: promotion.per_account_daily_calls,
        }),
        // Whether the provider is still owed is the operator's business.
        rules: rules
            .map(|(name, rule)| (name.to_owned(), if rule == Rule::Charge { "charge" } else { "waive" }.to_owned()))
            .into(),
        invoke_requires: ["tool_id", "pricing_version"].map(String::from).into(),
        unit_price_usd: first.and_then(|meter| meter.unit_price_usd),
        usage_evidence: first.map(|meter| meter.usage_evidence.clone()).unwrap_or_default(),
        meters,
        pricing_version,
        image_sample: None,
        image_offer: None,
        image_pricing: None,
        video_pricing: None,
    };
    if let Some(multiplier) = multiplier {
        add_images(&mut pricing, stretch, multiplier);
        pricing.video_pricing = video(stretch, multiplier);
    }
    pricing
}

/// Leaves only what the customer pays.
pub fn hide_base(pricing: &mut Pricing, usual_multiplier: &Exact) {
    pricing.price_multiplier = None;
    pricing.multiplier_label = None;
    pricing.public_price = PublicPrice { summary: None, source_url: None, retrieved_at: None };
    if let Some(promotion) = &mut pricing.promotion {
        let share = Usd::rounded(&promotion.price_multiplier, usual_multiplier);
        promotion.price_multiplier = share.map_or_else(Exact::one, Usd::exact);
    }
    let is_reported = |meter: &MeterInfo| meter.unit == USD_UNIT;
    if pricing.status == PriceStatus::Pending || pricing.free || !pricing.meters.iter().any(is_reported) {
        return;
    }
    for meter in pricing.meters.iter_mut().filter(|meter| is_reported(meter)) {
        meter.summary = "Priced by use".to_owned();
    }
    pricing.summary = pricing.meters.iter().map(|meter| meter.summary.as_str()).collect::<Vec<_>>().join(", plus ");
    pricing.maximum_rule = match pricing.max_per_call_usd {
        Some(ceiling) => format!("A call never holds more than ${ceiling}."),
        None => "The schema sets no upper bound, so quote the input.".to_owned(),
    };
}

/// The price as discover shows it.
pub fn listed(stretch: &Stretch<'_>, pricing: &Pricing, first_example: Option<Usd>) -> ListedPrice {
    let counts_results = |meter: &Meter| meter.used.leaves().iter().any(|leaf| matches!(leaf, Quantity::ReplyCount(_)));
    let basis = match &stretch.price.meters[..] {
        _ if pricing.basis == Basis::UpstreamUsd => "reportedCost",
        meters if meters.iter().any(counts_results) => "perResult",
        meters if meters.iter().all(|meter| matches!(meter.used, Quantity::Number(_))) => "perCall",
        _ => "perUnit",
    };

    ListedPrice {
        estimate: first_example.or(pricing.max_per_call_usd),
        basis: basis.to_owned(),
        read_at: stretch.source.and_then(|source| source.source.retrieved_at),
    }
}

fn label(multiplier: &Exact) -> String {
    match multiplier.to_u64() {
        Some(0) => "Free".to_owned(),
        Some(1) => "List price".to_owned(),
        _ => format!("{multiplier}× list price"),
    }
}

fn per_unit(meter: &Meter, rate: &Exact, multiplier: &Exact) -> Option<Usd> {
    Usd::rounded(&rate.times(multiplier), &meter.per)
}

fn meter_info(meter: &Meter, multiplier: Option<&Exact>) -> MeterInfo {
    let reported = meter.unit == USD_UNIT;
    let block =
        if meter.per == Exact::one() { meter.unit.clone() } else { format!("{} {}", meter.per, plural(&meter.unit)) };
    let rates = multiplier
        .map(|multiplier| meter.rate.tiers().into_iter().map(|(_, rate)| rate.times(multiplier)).collect::<Vec<_>>());
    let mut summary = match rates.as_ref().and_then(|rates| rates.iter().min().zip(rates.iter().max())) {
        None => format!("A rate to be set, per {block}"),
        Some((low, _)) if reported && *low == Exact::one() => "The provider's reported cost".to_owned(),
        Some((low, _)) if reported => format!("{low}× the provider's reported cost"),
        Some((low, high)) if low == high => format!("${low} per {block}"),
        Some((low, high)) => format!("${low} to ${high} per {block}"),
    };
    if let Rate::By { at, .. } = &meter.rate {
        summary += &format!(" by {at}");
    }
    if meter.round_up {
        summary += ", rounded up";
    }
    if !meter.min.is_zero() {
        summary += &format!(", counting at least {}", meter.min);
    }
    if !meter.included.is_zero() {
        summary += &format!(" past the first {}", meter.included);
    }
    if let Some(when) = &meter.when {
        summary += &format!(" when {when}");
    }
    let unit_price_usd = match (&meter.rate, multiplier) {
        (Rate::Fixed(rate), Some(multiplier)) if !reported => per_unit(meter, rate, multiplier),
        _ => None,
    };
    let usage_evidence = if meter.used.reads_reply() { json!(meter.used) } else { Value::Null };
    MeterInfo { unit: meter.unit.clone(), summary, unit_price_usd, usage_evidence }
}

fn plural(unit: &str) -> String {
    match unit.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u'])) {
        Some(stem) => format!("{stem}ies"),
        None if ["ch", "sh", "ss", "x"].iter().any(|end| unit.ends_with(end)) => format!("{unit}es"),
        None if unit.ends_with('s') => unit.to_owned(),
        None => format!("{unit}s"),
    }
}

fn maximum_rule(stretch: &Stretch<'_>, max_per_call_usd: Option<Usd>) -> String {
    if let Some(reason) = &stretch.pending {
        return reason.clone();
    }
    let part = |meter: &Meter| match &meter.max {
        Quantity::Number(cost) if meter.unit == USD_UNIT => format!("a reported cost of ${cost}"),
        Quantity::Number(count) if *count == Exact::one() => format!("1 {}", meter.unit),
        Quantity::Number(count) => format!("{count} {}", plural(&meter.unit)),
        other if meter.unit == USD_UNIT => format!("a reported cost of {other}"),
        other => format!("as many {} as {other}", plural(&meter.unit)),
    };
    let held = stretch.price.meters.iter().map(part).collect::<Vec<_>>().join(", plus ");
    match max_per_call_usd {
        Some(ceiling) if ceiling.is_zero() => "No call costs anything.".to_owned(),
        Some(ceiling) => format!("A call holds the price of {held}, and never more than ${ceiling}."),
        None => format!("A call holds the price of {held}. The schema sets no upper bound, so quote the input."),
    }
}

/// The first meter's first tier, for a quantity.
fn sample(stretch: &Stretch<'_>, quantity: &Exact) -> Option<price::Unrounded> {
    let meter = stretch.price.meters.first()?;
    Some(price::total([(meter, meter.rate.tiers().first()?.1, quantity)]))
}

fn add_images(pricing: &mut Pricing, stretch: &Stretch<'_>, multiplier: &Exact) {
    pricing.image_pricing = stretch.price.meters.iter().find(|meter| meter.unit == "image").map(|meter| {
        let rate = |(label, rate): (Option<&str>, &Exact)| {
            Some(ImageRate {
                label: label.unwrap_or("standard").to_owned(),
                usd_per_image: per_unit(meter, rate, multiplier)?,
            })
        };
        ImagePricing { rates: meter.rate.tiers().into_iter().filter_map(rate).collect() }
    });
    let Some(image) = stretch.source.and_then(|source| source.image.as_ref()) else { return };
    pricing.image_sample = image.sample.as_ref().and_then(|shown| {
        let usd = sample(stretch, &shown.usage)?.times(multiplier)?;
        Some(ImageSample { width: shown.width, height: shown.height, usage: shown.usage.clone(), usd })
    });
    // The source still has an offer that has ended.
    if stretch.price.offer.is_none() {
        return;
    }
    pricing.image_offer = image.offer.as_ref().map(|offer| {
        let qualifying =
            image.sample.as_ref().filter(|s| u64::from(s.width) * u64::from(s.height) >= offer.min_delivered_pixels);
        let percent = 100u8.saturating_sub(offer.percent_off);
        ImageOffer {
            percent_off: offer.percent_off,
            min_delivered_pixels: offer.min_delivered_pixels,
            ends_at: offer.ends_at,
            sample_usd: qualifying.and_then(|shown| sample(stretch, &shown.usage)?.percent(percent).times(multiplier)),
        }
    });
}

fn video(stretch: &Stretch<'_>, multiplier: &Exact) -> Option<VideoPricing> {
    let video = stretch.source?.video.as_ref()?;
    let meter = stretch.price.meters.first()?;
    let by_clip = meter.unit == "clip";
    let seconds = Exact::from(u64::from(video.sample_seconds.get()));
    let rate = |(label, rate): (Option<&str>, &Exact)| {
        let each = per_unit(meter, rate, multiplier)?;
        let usd_per_second = if by_clip { Usd::rounded(&each.exact(), &seconds)? } else { each };
        Some(VideoRate {
            label: label.unwrap_or("standard").to_owned(),
            usd_per_second,
            usd_per_clip: by_clip.then_some(each),
        })
    };
    let sampled = if by_clip { Exact::one() } else { seconds.clone() };
    Some(VideoPricing {
        unit: if by_clip { VideoUnit::Clip } else { VideoUnit::Second },
        sample_seconds: video.sample_seconds.get(),
        sample_usd: sample(stretch, &sampled)?.times(multiplier)?,
        rates: meter.rate.tiers().into_iter().filter_map(rate).collect(),
        reference_billing: video.reference_billing.clone(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn units_take_english_plurals() {
        let units = ["company", "day", "search", "address", "tokens", "image"];
        assert_eq!(units.map(super::plural), ["companies", "days", "searches", "addresses", "tokens", "images"]);
    }
}
