//! Discover and catalog search: gathers the tools that a request means, then scores, orders and pages them.

mod gather;
mod mode;
mod score;

use std::{cmp::Ordering, collections::HashMap};

use toolbooth_wire::{
    ApiError, Exact,
    discover::{Detail, Discovery, DiscoveryMeta, Prefer, RankBy, SearchQuery},
    error::count_within,
    find::check_score,
    limits::{SEARCH_PAGE_DEFAULT, SEARCH_PAGE_MAX},
};

use self::score::Scored;
use crate::{Catalog, Live};

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Balanced,
    Relevance,
    Price,
    Reliability,
    Community,
    Fastest,
}

impl Order {
    /// With its name. `prefer` wins over its alias.
    fn of(query: &SearchQuery) -> (Self, &'static str) {
        match (query.prefer, query.ranking) {
            (Some(Prefer::Cheapest), _) | (None, Some(RankBy::Price)) => (Self::Price, "price"),
            (Some(Prefer::Reliable), _) | (None, Some(RankBy::Reliability)) => (Self::Reliability, "reliability"),
            (Some(Prefer::Fastest), _) => (Self::Fastest, "fastest"),
            (None, Some(RankBy::Relevance)) => (Self::Relevance, "relevance"),
            (None, Some(RankBy::Community)) => (Self::Community, "community"),
            (Some(Prefer::Balanced), _) | (None, Some(RankBy::Balanced) | None) => (Self::Balanced, "balanced"),
        }
    }

    fn compare(self, a: &Scored, b: &Scored) -> Ordering {
        let price = |tool: &Scored| (tool.price.is_none(), tool.price);
        let latency = |tool: &Scored| tool.health.p50_ms.unwrap_or(u32::MAX);
        let own = match self {
            Self::Balanced => Ordering::Equal,
            Self::Relevance => b.relevance.total_cmp(&a.relevance),
            Self::Price => price(a).cmp(&price(b)),
            Self::Reliability => b.evidence().total_cmp(&a.evidence()),
            Self::Community => b.health.counts.evaluated.cmp(&a.health.counts.evaluated),
            Self::Fastest => latency(a).cmp(&latency(b)),
        };
        own.then(b.score.total_cmp(&a.score)).then(price(a).cmp(&price(b)))
    }

    /// A preference orders the tools of one job, and never puts a less relevant job first.
    fn sort(self, tools: &mut [Scored]) {
        if matches!(self, Self::Balanced | Self::Relevance) {
            return tools.sort_by(|a, b| self.compare(a, b));
        }
        let mut jobs: HashMap<String, f32> = HashMap::new();
        for tool in tools.iter() {
            let best = jobs.entry(tool.job().to_owned()).or_default();
            *best = best.max(tool.relevance);
        }
        let relevance = |tool: &Scored| jobs.get(tool.job()).copied().unwrap_or_default();
        tools.sort_by(|a, b| {
            relevance(b)
                .total_cmp(&relevance(a))
                .then(b.is_available.cmp(&a.is_available))
                .then_with(|| self.compare(a, b))
        });
    }
}

impl Catalog {
    pub fn search(&self, query: &SearchQuery, live: &Live<'_>) -> Result<Discovery, ApiError> {
        let limit = count_within("resultLimit", query.result_limit, SEARCH_PAGE_DEFAULT, SEARCH_PAGE_MAX)? as usize;
        let skipped: usize = query
            .cursor
            .as_deref()
            .map_or(Ok(0), str::parse)
            .map_err(|_| ApiError::invalid("cursor", "must be the `nextCursor` of an earlier page"))?;
        let score_min = check_score("minimumScore", query.minimum_score)?;
        let price_max = query
            .max_price
            .as_ref()
            .map(|text| text.0.trim().parse::<Exact>())
            .transpose()
            .map_err(|fault| ApiError::invalid("maxPrice", fault))?;
        let subject = self.subject(query)?;
        let (order, ranking) = Order::of(query);
        let (results, mut warnings) = self.gather(query, &subject, live)?;

        let passes = |tool: &Scored| {
            let is_affordable =
                price_max.as_ref().is_none_or(|most| tool.price.is_some_and(|price| price.exact() <= *most));
            (tool.is_available || query.include_unavailable == Some(true)) && is_affordable && tool.score >= score_min
        };
        let mut tools: Vec<Scored> =
            results.found.into_iter().filter_map(|found| Scored::new(found, live)).filter(passes).collect();
        order.sort(&mut tools);
        if tools.is_empty()
            && let Some(job) = &subject.capability
        {
            warnings.push(format!("no_supply_for_job: {job}"));
        }
        let total_count = tools.len();
        let end = skipped.saturating_add(limit);
        let full = (query.detail != Some(Detail::Title)).then_some((subject.mode, &results.words[..]));
        let page = tools.into_iter().zip(1..=usize::MAX).skip(skipped).take(limit);
        let candidates: Vec<_> = page.map(|(tool, rank)| tool.into_endpoint(rank, full)).collect();
        let meta = DiscoveryMeta {
            requested_mode: query.mode.unwrap_or_default(),
            resolved_mode: subject.mode,
            ranking: ranking.to_owned(),
            result_count: candidates.len(),
            total_count,
            next_cursor: (end < total_count).then(|| end.to_string()),
            warnings,
        };
        Ok(Discovery { candidates, meta })
    }
}
