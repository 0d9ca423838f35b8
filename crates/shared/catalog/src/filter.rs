//! Which tools pass a request's filters.

use toolbooth_search::Ordinal;
use toolbooth_wire::{ApiError, Hint, HintCode, limits::FILTER_ITEMS_MAX, text::shorten};

use crate::{Catalog, Live, records::Facet};

#[derive(Default)]
pub struct Filters<'a> {
    pub provider: Option<&'a str>,
    pub category_ids: Option<&'a [String]>,
    pub group_ids: Option<&'a [String]>,
    pub tags: Option<&'a [String]>,
}

pub struct Selection {
    /// By ordinal. `None` lets every tool through.
    pub passed: Option<Vec<bool>>,
    /// About filter values that no tool has.
    pub hints: Vec<Hint>,
}

impl Selection {
    pub fn has(&self, tool: Ordinal) -> bool {
        self.passed.as_ref().is_none_or(|passed| passed.get(usize::from(tool)) == Some(&true))
    }

    pub fn count(&self, tool_count: usize) -> usize {
        self.passed.as_ref().map_or(tool_count, |passed| passed.iter().filter(|passed| **passed).count())
    }

    /// Keeps only the tools that are among `tools`, or only those that are not.
    pub fn keep(&mut self, tool_count: usize, tools: impl Iterator<Item = Ordinal>, among: bool) {
        let mut kept = vec![!among; tool_count];
        for tool in tools {
            if let Some(slot) = kept.get_mut(usize::from(tool)) {
                *slot = among;
            }
        }
        if let Some(earlier) = &self.passed {
            kept.iter_mut().zip(earlier).for_each(|(kept, earlier)| *kept &= earlier);
        }
        self.passed = Some(kept);
    }
}

impl Catalog {
    pub(crate) fn hide_outages(&self, selection: &mut Selection, live: &Live<'_>) {
        if !live.health.outages.is_empty() {
            selection.keep(self.tool_count(), live.health.outages.iter().filter_map(|id| self.ordinal(id)), false);
        }
    }

    /// Disabled tools never pass.
    pub(crate) fn select(&self, filters: &Filters<'_>, live: &Live<'_>) -> Result<Selection, ApiError> {
        let facets = self.facets()?;
        let having = |facet: Facet, value: &str| facets.get(&facet.term(value)).iter().map(|(tool, _)| tool);
        let provider: Vec<String> =
            filters.provider.filter(|id| !id.trim().is_empty()).map(String::from).into_iter().collect();
        let dimensions = [
            ("provider", Facet::Provider, provider.as_slice(), false),
            ("category_ids", Facet::Category, filters.category_ids.unwrap_or_default(), false),
            ("group_ids", Facet::Group, filters.group_ids.unwrap_or_default(), false),
            ("tags", Facet::Tag, filters.tags.unwrap_or_default(), true),
        ];
        let mut selection = Selection { passed: None, hints: Vec::new() };
        for (field, facet, values, needs_all) in dimensions {
            if values.len() > FILTER_ITEMS_MAX {
                return Err(ApiError::invalid(field, format!("may have at most {FILTER_ITEMS_MAX} items")));
            }
            for any_of in values.chunks(if needs_all { 1 } else { FILTER_ITEMS_MAX }) {
                selection.keep(self.tool_count(), any_of.iter().flat_map(|value| having(facet, value)), true);
            }
            if let Some(unknown) = values.iter().find(|value| having(facet, value).next().is_none()) {
                let message = format!(
                    "No tool has `{}` in `{field}`. GET /v1/catalog lists what there is.",
                    shorten(unknown, 100)
                );
                selection.hints.push(Hint::new(HintCode::FixRequest, message).with("field", field));
            }
        }
        if !live.disabled.is_empty() {
            let disabled = live.disabled.iter().flat_map(|id| having(Facet::Provider, id).chain(self.ordinal(id)));
            selection.keep(self.tool_count(), disabled, false);
        }
        Ok(selection)
    }
}
