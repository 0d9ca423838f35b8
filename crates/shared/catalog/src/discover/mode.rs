//! Works out what a search is about, and in which mode.

use toolbooth_wire::{
    ApiError,
    discover::{SearchMode, SearchQuery},
    find::check_query,
};

use crate::{Catalog, records::Facet};

/// In the four modes that look a name up, the text has become that name.
pub struct Subject {
    pub mode: SearchMode,
    pub text: Option<String>,
    pub capability: Option<String>,
    pub category: Option<String>,
    pub provider: Option<String>,
    pub endpoint: Option<String>,
}

fn is_slug(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-_".contains(&byte))
}

fn is_job(text: &str) -> bool {
    text.starts_with(char::is_alphabetic) && text.contains('.') && text.split('.').all(is_slug)
}

impl Catalog {
    fn infer(&self, query: &SearchQuery, text: Option<&str>) -> SearchMode {
        let has =
            |facet: Facet, value: &str| self.facets().is_ok_and(|facets| !facets.get(&facet.term(value)).is_empty());
        let is_narrowed = query.capability.is_some() || query.category.is_some() || query.provider.is_some();
        match text {
            _ if query.endpoint_id.is_some() => SearchMode::Endpoint,
            None if query.capability.is_some() => SearchMode::Capability,
            None if query.category.is_some() => SearchMode::Category,
            None if query.provider.is_some() => SearchMode::Provider,
            None => SearchMode::Hybrid,
            Some(_) if is_narrowed => SearchMode::Hybrid,
            Some(_) if query.task_description.is_some() => SearchMode::Task,
            Some(text) if self.ordinal(&text.to_lowercase()).is_some() => SearchMode::Endpoint,
            Some(text) if is_job(text) || has(Facet::Capability, text) => SearchMode::Capability,
            Some(text) if has(Facet::Category, text) => SearchMode::Category,
            Some(text) if has(Facet::Provider, text) || has(Facet::ProviderName, text) => SearchMode::Provider,
            Some(text) if text.starts_with('{') => SearchMode::Schema,
            Some(_) => SearchMode::Task,
        }
    }

    pub(super) fn subject(&self, query: &SearchQuery) -> Result<Subject, ApiError> {
        let texts = [("query", &query.query), ("taskDescription", &query.task_description)];
        for (field, text) in texts {
            if let Some(text) = text {
                check_query(field, text)?;
            }
        }
        if query.capability.as_deref().is_some_and(|job| !is_job(job)) {
            return Err(ApiError::invalid("capability", "must be a job id such as `web.search`"));
        }
        if query.category.as_deref().is_some_and(|id| !is_slug(id)) {
            return Err(ApiError::invalid("category", "must be a category id such as `web-search`"));
        }
        let text = texts
            .iter()
            .filter_map(|(_, text)| text.as_deref().map(str::trim).map(String::from))
            .reduce(|first, second| format!("{first} {second}"));
        let mode = match query.mode {
            None | Some(SearchMode::Auto) => self.infer(query, text.as_deref()),
            Some(mode) => mode,
        };
        let SearchQuery { capability, category, provider, endpoint_id: endpoint, .. } = query.clone();
        let mut subject = Subject { mode, text, capability, category, provider, endpoint };
        let (field, name) = match mode {
            SearchMode::Hybrid | SearchMode::Auto => return Ok(subject),
            SearchMode::Capability => ("capability", &mut subject.capability),
            SearchMode::Category => ("category", &mut subject.category),
            SearchMode::Provider => ("provider", &mut subject.provider),
            SearchMode::Endpoint => ("endpointId", &mut subject.endpoint),
            _ if subject.text.is_some() => return Ok(subject),
            _ => return Err(ApiError::invalid("query", "is required in this mode")),
        };
        if name.is_none() {
            let Some(text) = subject.text.take() else {
                return Err(ApiError::invalid(field, "or `query` is required in this mode"));
            };
            *name = Some(text);
        }
        Ok(subject)
    }
}
