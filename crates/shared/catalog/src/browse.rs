//! Pages through the catalog in order of tool id.

use fst::{IntoStreamer, Streamer};
use toolbooth_wire::{
    ApiError,
    error::count_within,
    find::{CatalogQuery, Topic},
    json,
    limits::{CATALOG_PAGE_BYTES, CATALOG_PAGE_MAX},
    rights::Rights,
};

use crate::{Catalog, Live, filter::Filters, records::Facet};

impl Catalog {
    /// The page, as JSON.
    pub fn browse(&self, query: &CatalogQuery, rights: Option<&Rights>, live: &Live<'_>) -> Result<String, ApiError> {
        let limit = count_within("limit", query.limit, CATALOG_PAGE_MAX, CATALOG_PAGE_MAX)? as usize;
        let filters = Filters {
            provider: query.provider.as_deref(),
            category_ids: query.category_ids.as_deref(),
            group_ids: query.group_ids.as_deref(),
            tags: query.tags.as_deref(),
        };
        let selection = self.select(&filters, live)?;
        // The cursor is the last id served, so it outlives a deploy.
        let after = query.cursor.as_deref().unwrap_or_default();
        if !after.is_empty() && !after.contains('.') {
            return Err(ApiError::invalid("cursor", "must be the `next_cursor` of an earlier page"));
        }
        let first = self.ids.range().gt(after).into_stream().next().map_or(u64::MAX, |(_, ordinal)| ordinal);
        let mut remaining = self.ordinals().filter(|tool| u64::from(*tool) >= first && selection.has(*tool));
        let mut tools = String::new();
        let mut last_id = None;
        for tool in remaining.by_ref().take(limit) {
            let record = self.record(tool)?;
            if last_id.is_some() {
                tools.push(',');
            }
            tools.push_str(&record.to_listed_json(rights, live).ok_or_else(crate::damaged)?);
            last_id = Some(record.schedule.tool_id);
            if tools.len() >= CATALOG_PAGE_BYTES {
                break;
            }
        }
        let next_cursor = json::text(&remaining.next().and(last_id));

        let facets = self.facets()?;
        let counted = |topics: &[Topic], facet: Facet| {
            let count = |id: &str| facets.get(&facet.term(id)).iter().filter(|(tool, _)| selection.has(*tool)).count();
            let topics = topics.iter().map(|topic| Topic { tool_count: count(&topic.id), ..topic.clone() });
            json::text(&topics.filter(|topic| topic.tool_count > 0).collect::<Vec<_>>())
        };
        let groups = counted(&self.manifest.groups, Facet::Group);
        let categories = counted(&self.manifest.categories, Facet::Category);
        Ok(format!(r#"{{"tools":[{tools}],"groups":{groups},"categories":{categories},"next_cursor":{next_cursor}}}"#))
    }
}
