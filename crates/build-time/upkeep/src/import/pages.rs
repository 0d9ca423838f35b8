//! Reads every page of a list, from its address or from a saved copy.

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use toolbooth_builder::progress;
use toolbooth_wire::text::digest;
use ureq::Agent;
use url::Url;

use super::fetch::fetch;

const ENTRIES_MAX: usize = 300_000;
const TRIES: u32 = 4;
const ENTRIES_AT: [&str; 5] = ["/items", "/resources", "/data/items", "/servers", "/data"];

#[derive(Clone, Copy)]
pub enum Paging {
    /// `offset` goes on by the entries that came.
    Bazaar,
    /// `offset` goes on by a whole page, because pages come back short.
    Apify,
    /// `cursor`.
    Registry,
}

/// A busy server is asked again.
pub fn fetch_json(http: &Agent, url: &Url) -> Result<Value> {
    let is_busy = |error: &anyhow::Error| matches!(error.downcast_ref(), Some(ureq::Error::StatusCode(429 | 500..)));
    let mut fetched = fetch(http, url);
    for attempt in 1..TRIES {
        if fetched.as_ref().is_err_and(is_busy) {
            std::thread::sleep(Duration::from_millis(250 << (2 * attempt)));
            fetched = fetch(http, url);
        }
    }
    toolbooth_importer::read(&fetched?.bytes).map_err(|cause| anyhow!(cause))
}

fn take_entries(page: &mut Value) -> Option<Vec<Value>> {
    let at = ENTRIES_AT.into_iter().find(|at| page.pointer(at).is_some_and(Value::is_array))?;
    page.pointer_mut(at)?.as_array_mut().map(std::mem::take)
}

/// A saved list is a page, a list of pages or a list of entries.
fn entries_in(saved: &mut Value) -> Option<Vec<Value>> {
    let Value::Array(parts) = saved else { return take_entries(saved) };
    Some(parts.iter_mut().flat_map(|part| take_entries(part).unwrap_or_else(|| vec![part.take()])).collect())
}

fn parameter(url: &Url, name: &str) -> Option<String> {
    url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn with_parameter(url: &Url, name: &str, value: &str) -> Url {
    let mut changed = url.clone();
    changed
        .query_pairs_mut()
        .clear()
        .extend_pairs(url.query_pairs().filter(|(key, _)| key != name))
        .append_pair(name, value);
    changed
}

impl Paging {
    fn first(self, url: &Url) -> Url {
        let usual: &[(&str, &str)] = match self {
            Self::Bazaar => &[("limit", "100")],
            Self::Apify => &[("limit", "1000")],
            Self::Registry => &[("limit", "100"), ("version", "latest")],
        };
        let missing = usual.iter().filter(|(name, _)| parameter(url, name).is_none());
        missing.fold(url.clone(), |url, (name, value)| with_parameter(&url, name, value))
    }

    fn next(self, url: &Url, page: &Value, entries: usize) -> Option<Url> {
        let about = match self {
            Self::Registry => {
                let cursor = page["metadata"]["nextCursor"].as_str().filter(|cursor| !cursor.is_empty())?;
                return Some(with_parameter(url, "cursor", cursor));
            }
            Self::Bazaar => page.get("pagination")?,
            Self::Apify => page.get("data")?,
        };
        let step = match self {
            Self::Apify => about["limit"].as_u64().unwrap_or_default().max(entries as u64),
            _ => entries as u64,
        };
        let offset = parameter(url, "offset")
            .and_then(|offset| offset.parse::<u64>().ok())
            .unwrap_or_default()
            .saturating_add(step);
        let has_more = entries > 0 && about["total"].as_u64().is_none_or(|total| offset < total);
        has_more.then(|| with_parameter(url, "offset", &offset.to_string()))
    }

    pub fn read(self, http: &Agent, source: &Url, entries_wanted: usize) -> Result<Vec<Value>> {
        let is_saved = source.scheme() == "file";
        let mut next = Some(if is_saved { source.clone() } else { self.first(source) });
        let mut all = Vec::new();
        let mut seen = HashSet::new();
        while let Some(url) = next.take().filter(|_| all.len() < entries_wanted) {
            let mut page = fetch_json(http, &url).with_context(|| format!("reading {url}"))?;
            // A server that ignores the offset or the cursor sends one page for ever.
            if !seen.insert(digest(page.to_string(), 32)) {
                break;
            }
            let entries = entries_in(&mut page).with_context(|| format!("{url} has no list of entries"))?;
            next = self.next(&url, &page, entries.len()).filter(|_| !is_saved);
            all.extend(entries);
            ensure!(
                all.len() <= ENTRIES_MAX,
                "the list has more than the limit of {ENTRIES_MAX} entries; pass --limit"
            );
            if seen.len() % 20 == 0 {
                progress(&format!("Read {} entries", all.len()));
            }
        }
        all.truncate(entries_wanted);
        Ok(all)
    }
}
