//! Finds the tools that a search means, each with its relevance.

use std::collections::{BTreeMap, HashMap};

use toolbooth_search::{
    Ordinal,
    keywords::rarity,
    words::{Kind, words},
};
use toolbooth_wire::{
    ApiError,
    discover::{SearchMode, SearchQuery},
    json,
    limits::{FILTER_ITEMS_MAX, SEARCH_LISTED_MAX, SEARCH_RANKED_MAX},
};

use super::mode::Subject;
use crate::{
    Catalog, Live,
    advice::Found,
    filter::{Filters, Selection},
    find::{Reading, Results, rounded},
    records::{Facet, field_names},
};

/// In hybrid mode, what having every word as a field's name is worth.
const HYBRID_SCHEMA_WEIGHT: f32 = 0.5;

impl Catalog {
    fn narrow(&self, query: &SearchQuery, subject: &Subject, live: &Live<'_>) -> Result<Selection, ApiError> {
        const PROVIDER: &[Facet] = &[Facet::Provider, Facet::ProviderName];
        let facets = self.facets()?;
        let mut selection = self.select(&Filters::default(), live)?;
        let listed = |values: &Option<Vec<String>>| values.clone().unwrap_or_default();
        let rules: [(&str, &[Facet], Vec<String>, bool); 8] = [
            ("capability", &[Facet::Capability], subject.capability.as_slice().into(), true),
            ("category", &[Facet::Category, Facet::Group], subject.category.as_slice().into(), true),
            ("provider", PROVIDER, subject.provider.as_slice().into(), true),
            ("allowedProviders", PROVIDER, listed(&query.allowed_providers), true),
            ("blockedProviders", PROVIDER, listed(&query.blocked_providers), false),
            (
                "eligibilities",
                &[Facet::Eligibility],
                query.eligibilities.iter().flatten().map(json::name).collect(),
                true,
            ),
            ("executionModes", &[Facet::Mode], query.execution_modes.iter().flatten().map(json::name).collect(), true),
            ("", &[Facet::Sandbox], vec![String::new()], false),
        ];
        for (field, kinds, values, among) in rules.into_iter().filter(|(_, _, values, _)| !values.is_empty()) {
            if values.len() > FILTER_ITEMS_MAX {
                return Err(ApiError::invalid(field, format!("may have at most {FILTER_ITEMS_MAX} items")));
            }
            // A group stands in only where no category has the id, and a name only where no provider has it.
            let lists = values.iter().filter_map(|value| {
                kinds.iter().map(|facet| facets.get(&facet.term(value))).find(|list| !list.is_empty())
            });
            selection.keep(self.tool_count(), lists.flat_map(|list| list.iter().map(|(tool, _)| tool)), among);
        }
        if let Some(id) = &subject.endpoint {
            selection.keep(self.tool_count(), self.ordinal(&id.trim().to_lowercase()).into_iter(), true);
        }
        Ok(selection)
    }

    /// Also returns warnings.
    pub(super) fn gather(
        &self,
        query: &SearchQuery,
        subject: &Subject,
        live: &Live<'_>,
    ) -> Result<(Results, Vec<String>), ApiError> {
        let selection = self.narrow(query, subject, live)?;
        let text = match &subject.text {
            Some(text) if subject.mode != SearchMode::Endpoint => text,
            _ => return self.cheapest(&selection, live),
        };
        let results = match subject.mode {
            SearchMode::InputSchema => self.by_fields(text, &[Facet::Input], &selection)?,
            SearchMode::OutputSchema => self.by_fields(text, &[Facet::Output], &selection)?,
            SearchMode::Schema => self.by_fields(text, &[Facet::Input, Facet::Output], &selection)?,
            SearchMode::Hybrid => {
                let by_fields = self.by_fields(text, &[Facet::Input, Facet::Output], &selection)?;
                merged(self.ranked(text, SEARCH_RANKED_MAX, &selection, live)?, by_fields)
            }
            _ => self.ranked(text, SEARCH_RANKED_MAX, &selection, live)?,
        };
        Ok((results, Vec::new()))
    }

    /// With no text to rank by, every selected tool is equally relevant. Also returns warnings.
    fn cheapest(&self, selection: &Selection, live: &Live<'_>) -> Result<(Results, Vec<String>), ApiError> {
        let mut tools: Vec<Ordinal> = self.ordinals().filter(|tool| selection.has(*tool)).collect();
        self.sort_by_price(&mut tools, live);
        let mut warnings = Vec::new();
        if tools.len() > SEARCH_LISTED_MAX {
            warnings.push(format!("truncated: only the cheapest {SEARCH_LISTED_MAX} of {} tools", tools.len()));
        }
        let mut found = Vec::new();
        for tool in tools.into_iter().take(SEARCH_LISTED_MAX) {
            found.push(Found { tool, record: self.record(tool)?, score: 1.0, matched_words: Vec::new() });
        }
        Ok((Results { found, words: Vec::new(), reading: Reading::default() }, warnings))
    }

    /// Ranks by the share of the words, rare ones counting for more, that are in the names of a tool's fields.
    /// The text may be a JSON Schema or a sample object.
    fn by_fields(&self, text: &str, kinds: &[Facet], selection: &Selection) -> Result<Results, ApiError> {
        let names = json::parse(text).ok().and_then(|value| {
            let in_schema = field_names(&value).join(" ");
            let keys =
                || value.as_object().map(|sample| sample.keys().map(String::as_str).collect::<Vec<_>>().join(" "));
            if in_schema.is_empty() { keys() } else { Some(in_schema) }
        });
        let meaningful = words(names.as_deref().unwrap_or(text))
            .filter(|word| word.kind == Kind::Word && (names.is_some() || !word.is_filler()));
        let wanted: BTreeMap<String, String> = meaningful.map(|word| (word.stem(), word.text)).collect();
        let facets = self.facets()?;
        let mut total = 0.0;
        let mut tools: HashMap<Ordinal, (f32, Vec<&String>)> = HashMap::new();
        for (stem, word) in &wanted {
            let mut having: Vec<Ordinal> =
                kinds.iter().flat_map(|facet| facets.get(&facet.term(stem)).iter()).map(|(tool, _)| tool).collect();
            having.sort();
            having.dedup();
            let weight = rarity(having.len(), self.tool_count());
            total += weight;
            for tool in having.into_iter().filter(|tool| selection.has(*tool)) {
                let (score, matched) = tools.entry(tool).or_default();
                *score += weight;
                matched.push(word);
            }
        }
        let mut tools: Vec<_> = tools.into_iter().collect();
        tools.sort_by(|(a, (first, _)), (b, (second, _))| second.total_cmp(first).then(a.cmp(b)));
        let found = tools.into_iter().take(SEARCH_RANKED_MAX).map(|(tool, (score, matched))| {
            Ok(Found {
                tool,
                record: self.record(tool)?,
                score: rounded(score / total),
                matched_words: matched.into_iter().cloned().collect(),
            })
        });
        Ok(Results {
            found: found.collect::<Result<_, ApiError>>()?,
            words: wanted.values().cloned().collect(),
            reading: Reading::default(),
        })
    }
}

fn merged(mut by_text: Results, by_fields: Results) -> Results {
    for other in by_fields.found {
        let score = rounded(HYBRID_SCHEMA_WEIGHT * other.score);
        match by_text.found.iter_mut().find(|found| found.tool == other.tool) {
            Some(found) => found.score = found.score.max(score),
            None => by_text.found.push(Found { score, ..other }),
        }
    }
    by_text
}
