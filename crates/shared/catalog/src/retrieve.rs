//! `retrieve_tools`: find's ranking, remembered for an hour.

use toolbooth_wire::{
    ApiError, HOUR_MS,
    error::count_within,
    find::{check_query, check_score},
    json,
    limits::{FIND_LIMIT_DEFAULT, FIND_LIMIT_MAX},
    retrieve::{RetrieveRequest, Retrieved, RetrievedTool},
    text::digest,
};

use crate::{Catalog, Live, filter::Filters};

const CACHED_QUERIES_MAX: usize = 2_000;

impl Catalog {
    /// Also returns whether the ranking came from the cache.
    pub fn retrieve(&self, request: &RetrieveRequest, live: &Live<'_>) -> Result<(Retrieved, bool), ApiError> {
        check_query("query", &request.query)?;
        let limit = count_within("top_k", request.top_k, FIND_LIMIT_DEFAULT, FIND_LIMIT_MAX)? as usize;
        let filter = request.filter.clone().unwrap_or_default();
        let score_min = check_score("filter.min_score", filter.min_score)?;
        let filters = Filters {
            provider: filter.server.as_deref(),
            category_ids: Some(filter.category.as_slice()),
            ..Filters::default()
        };
        let mut selection = self.select(&filters, live)?;
        self.hide_outages(&mut selection, live);

        let cache = &mut *self.retrievals.borrow_mut();
        let key = digest(json::text(&(request, live.disabled, &live.health.outages)), 32);
        let is_cached = cache.get(&key).is_some_and(|(at, _)| live.now.since(*at) < HOUR_MS);
        if !is_cached {
            let found = self.ranked(&request.query, limit, &selection, live)?.found;
            if cache.len() >= CACHED_QUERIES_MAX {
                cache.clear();
            }
            cache.insert(key.clone(), (live.now, found.iter().map(|found| (found.tool, found.score)).collect()));
        }
        let ranking = cache.get(&key).into_iter().flat_map(|(_, ranking)| ranking);
        let tools = ranking.filter(|(_, score)| *score >= score_min).map(|&(tool, score)| {
            let contract = self.contract(tool, live)?;
            Ok(RetrievedTool {
                name: contract.tool_id,
                server: contract.provider.id,
                score,
                description: contract.description,
                category: contract.category_ids.into_iter().next(),
                tags: contract.tags,
            })
        });
        let tools = tools.collect::<Result<_, ApiError>>()?;
        Ok((Retrieved { tools, query_time_ms: 0, total_tools_searched: selection.count(self.tool_count()) }, is_cached))
    }
}
