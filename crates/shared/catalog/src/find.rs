//! Find: the most relevant tools, and among equals the ones that can run, are healthy and cost least.

use toolbooth_search::{Depth, Hit, Ordinal, Ranking};
use toolbooth_wire::{
    ApiError, Hint,
    error::count_within,
    find::{Confidence, FindRequest, FindResponse, Match, check_query},
    health::HealthStatus,
    json,
    limits::{FIND_BYTES_MAX, FIND_LIMIT_DEFAULT, FIND_LIMIT_MAX},
    rights::Rights,
};

use crate::{
    Catalog, Live,
    advice::{Answer, Found},
    filter::{Filters, Selection},
    record::{Record, Relevance, View},
    records::{Facet, Row},
};

/// How far below the limit find looks for tools that the caller can run.
const RUNNERS_UP: usize = 10;
/// The least chance of being right for each confidence.
const HIGH_CHANCE: f32 = 0.8;
const MEDIUM_CHANCE: f32 = 0.35;
/// Below this chance a general tool comes before the others, and otherwise after them.
const HOPELESS_CHANCE: f32 = 0.15;
const GENERAL_TOOLS_MAX: usize = 2;
/// Of equally relevant tools, this many more than were asked for are decoded to compare their health.
const SPARE_MAX: usize = 20;

/// Later candidates go without, and so do the second and third if a default answer would otherwise pass 4 KB.
const WITH_ALTERNATIVES_MAX: usize = 3;
/// Of its candidates, which leaves room for hints.
const DEFAULT_BYTES_MAX: usize = 3_700;

pub struct Results {
    pub found: Vec<Found>,
    /// The query's meaningful words.
    pub words: Vec<String>,
    pub reading: Reading,
}

/// What the ranking made of a query.
#[derive(Default)]
pub struct Reading {
    /// The tools that do the best one's job, and the chance that this is the right one.
    best: Vec<Ordinal>,
    chance: f32,
    is_lookup: bool,
    pub is_foreign: bool,
}

impl Reading {
    fn confidence(&self, first: Option<&Found>) -> Confidence {
        match self.chance {
            _ if first.is_none_or(|first| !self.best.contains(&first.tool)) => Confidence::Low,
            HIGH_CHANCE.. => Confidence::High,
            MEDIUM_CHANCE.. => Confidence::Medium,
            _ => Confidence::Low,
        }
    }
}

/// To three places, and never down to zero.
pub fn rounded(score: f32) -> f32 {
    ((score * 1000.0).ceil() / 1000.0).min(1.0)
}

fn matched_words<'a>(ranking: &'a Ranking<'_>, tool: Ordinal) -> impl Iterator<Item = &'a str> {
    ranking.words(Some(tool)).filter(|(_, has)| *has).map(|(word, _)| word)
}

/// A [`FindResponse`] whose candidates are JSON already, as the bundle has them.
pub struct FindResult {
    quality: Match,
    confidence: Confidence,
    candidates: String,
    pub hints: Vec<Hint>,
}

impl FindResult {
    pub fn to_json(&self) -> String {
        [
            r#"{"object":"find_result","match":"#,
            &json::text(&self.quality),
            r#","confidence":"#,
            &json::text(&self.confidence),
            r#","candidates":["#,
            &self.candidates,
            r#"],"hints":"#,
            &json::text(&self.hints),
            "}",
        ]
        .concat()
    }
}

impl Catalog {
    pub fn find(&self, request: &FindRequest, live: &Live<'_>) -> Result<FindResponse, ApiError> {
        serde_json::from_str(&self.find_for(request, None, live)?.to_json()).map_err(|_| crate::damaged())
    }

    /// With `rights`, the tools that they allow come first.
    pub fn find_for(
        &self,
        request: &FindRequest,
        rights: Option<&Rights>,
        live: &Live<'_>,
    ) -> Result<FindResult, ApiError> {
        check_query("query", &request.query)?;
        let limit = count_within("limit", request.limit, FIND_LIMIT_DEFAULT, FIND_LIMIT_MAX)? as usize;
        let filters = Filters {
            provider: request.provider.as_deref(),
            category_ids: request.category_ids.as_deref(),
            group_ids: request.group_ids.as_deref(),
            tags: request.tags.as_deref(),
        };
        let mut selection = self.select(&filters, live)?;
        if request.include_unavailable != Some(true) {
            self.hide_outages(&mut selection, live);
        }
        let ranked = if rights.is_some() { limit.saturating_add(RUNNERS_UP) } else { limit };
        let Results { mut found, words, reading } = self.ranked(&request.query, ranked, &selection, live)?;
        if let Some(rights) = rights {
            // A tool that was asked for by its id stays first, to say why it cannot run.
            let is_named = |found: &Found| found.record.schedule.tool_id.eq_ignore_ascii_case(request.query.trim());
            found.sort_by_cached_key(|found| !is_named(found) && found.record.is_out_of_reach(rights, live));
            found.truncate(limit);
        }
        let confidence = reading.confidence(found.first());
        let mut general = Vec::new();
        if reading.chance < MEDIUM_CHANCE && !reading.is_foreign {
            general = self.general_tools(&selection, rights, live)?;
        }
        let general_ids: Vec<String> = general.iter().map(|found| found.record.schedule.tool_id.clone()).collect();
        if reading.is_lookup {
            offer(general, &mut found, reading.chance, limit);
        }
        let has_contracts = request.include_contract == Some(true);
        let (candidates, without_contract) = candidates(&found, has_contracts, rights, live)?;
        let answer = Answer { found: &found, confidence, has_contracts, is_foreign: reading.is_foreign, general_ids };
        let (quality, mut hints) = answer.judge(words, selection.hints);
        if let Some(first) = without_contract.first() {
            let message = format!(
                "To keep within {FIND_BYTES_MAX} bytes, the contracts of `tool_ids` were left out. Describe those that you need."
            );
            hints.push(Hint::describe(first, message).with("tool_ids", &without_contract));
        }
        Ok(FindResult { quality, confidence, candidates, hints })
    }

    /// The best `limit` tools for a text. A tool whose id is the text comes first.
    pub(crate) fn ranked(
        &self,
        text: &str,
        limit: usize,
        selection: &Selection,
        live: &Live<'_>,
    ) -> Result<Results, ApiError> {
        let depth = if self.is_exhaustive { Depth::All } else { Depth::Best(limit) };
        let named = self.ordinal(&text.trim().to_lowercase()).filter(|tool| selection.has(*tool));
        let ranking = self.index()?.search(text, depth, &self.weights, selection.passed.as_deref());
        let words: Vec<String> = ranking.words(None).map(|(word, _)| word.to_owned()).collect();
        let mut found = Vec::new();
        if let Some(tool) = named {
            found.push(Found { tool, record: self.record(tool)?, score: 1.0, matched_words: words.clone() });
        }
        let mut hits: Vec<Hit> = ranking.hits.iter().copied().filter(|hit| Some(hit.tool) != named).collect();
        while found.len() < limit
            && let Some(head) = hits.first().copied()
        {
            let matched: Vec<String> = matched_words(&ranking, head.tool).map(String::from).collect();
            // Tools for one job that match the same words can stand in for each other, however they are worded.
            let is_equal = |hit: &mut Hit| hit.job == head.job && matched_words(&ranking, hit.tool).eq(&matched);
            let equals = hits.extract_if(.., is_equal).map(|hit| hit.tool).collect();
            for (tool, record) in self.preferred(equals, limit.saturating_sub(found.len()), live)? {
                found.push(Found { tool, record, score: rounded(head.score), matched_words: matched.clone() });
            }
        }
        Ok(Results { found, words, reading: self.reading(&ranking, named) })
    }

    fn reading(&self, ranking: &Ranking<'_>, named: Option<Ordinal>) -> Reading {
        if let Some(tool) = named {
            return Reading { best: vec![tool], chance: 1.0, ..Reading::default() };
        }
        let job = ranking.hits.first().map(|hit| hit.job);
        let chance = ranking.evidence.map_or(0.0, |evidence| evidence.chance(&self.weights.evidence));
        Reading {
            best: ranking.hits.iter().filter(|hit| Some(hit.job) == job).map(|hit| hit.tool).collect(),
            chance,
            is_lookup: chance < MEDIUM_CHANCE && ranking.is_lookup(),
            is_foreign: chance < HIGH_CHANCE && ranking.is_foreign(),
        }
    }

    /// Those that the caller can run come first, and then the cheapest.
    fn general_tools(
        &self,
        selection: &Selection,
        rights: Option<&Rights>,
        live: &Live<'_>,
    ) -> Result<Vec<Found>, ApiError> {
        let listed = self.facets()?.get(&Facet::General.term("")).iter().map(|(tool, _)| tool);
        let mut tools = self.preferred(listed.filter(|tool| selection.has(*tool)).collect(), RUNNERS_UP, live)?;
        if let Some(rights) = rights {
            tools.sort_by_cached_key(|(_, record)| record.is_out_of_reach(rights, live));
        }
        let found =
            |(tool, record)| Found { tool, record, score: rounded(f32::MIN_POSITIVE), matched_words: Vec::new() };
        Ok(tools.into_iter().take(GENERAL_TOOLS_MAX).map(found).collect())
    }

    /// Puts tools that can run first, and cheaper before dearer, without decoding any.
    pub(crate) fn sort_by_price(&self, tools: &mut [Ordinal], live: &Live<'_>) {
        tools.sort_by_cached_key(|tool| {
            let row = self.row(*tool);
            let index = usize::from(row.requirement).checked_sub(1);
            let required = index.and_then(|index| self.manifest.requirements.get(index));
            let lacks_secret = required.is_some_and(|names| live.first_unset(names).is_some());
            let cannot_run = lacks_secret || row.price_rank == Row::UNPRICED;
            (cannot_run, row.price_rank)
        });
    }

    /// The best `wanted` of some equally relevant tools.
    fn preferred(
        &self,
        mut tools: Vec<Ordinal>,
        wanted: usize,
        live: &Live<'_>,
    ) -> Result<Vec<(Ordinal, Record)>, ApiError> {
        self.sort_by_price(&mut tools, live);
        // With no health to compare, the rows have already decided.
        let spare = if live.health.tools.is_empty() { 0 } else { SPARE_MAX };
        let decoded = tools.into_iter().take(wanted.saturating_add(spare)).map(|tool| Ok((tool, self.record(tool)?)));
        let mut records = decoded.collect::<Result<Vec<_>, ApiError>>()?;
        records.sort_by_cached_key(|(_, record)| {
            let status = live.health.of(&record.schedule.tool_id).status;
            (!record.is_executable(live), status == HealthStatus::Outage, status == HealthStatus::Degraded)
        });
        records.truncate(wanted);
        Ok(records)
    }

    pub(crate) fn ids_matching(&self, text: &str, most: usize) -> Vec<String> {
        let Ok(index) = self.index() else { return Vec::new() };
        let hits = index.search(text, Depth::Best(most), &self.weights, None).hits;
        hits.iter().take(most).filter_map(|hit| Some(self.record(hit.tool).ok()?.schedule.tool_id)).collect()
    }
}

/// Puts general tools among the candidates, unless one is there already. Scores stay in order.
fn offer(mut general: Vec<Found>, found: &mut Vec<Found>, chance: f32, limit: usize) {
    let is_listed = |offered: &Found| found.iter().any(|other| other.tool == offered.tool);
    if chance < HOPELESS_CHANCE || found.is_empty() {
        general.iter_mut().for_each(|offered| offered.score = found.first().map_or(offered.score, |first| first.score));
        found.retain(|other| general.iter().all(|offered| offered.tool != other.tool));
        found.splice(0..0, general);
    } else if !general.is_empty() && !general.iter().any(is_listed) {
        found.truncate(limit.saturating_sub(1).max(1));
        found.extend(general);
    }
    found.truncate(limit);
}

/// Returns the candidates as JSON, and the ids of those whose contract was wanted but did not fit.
fn candidates<'a>(
    found: &'a [Found],
    has_contracts: bool,
    rights: Option<&Rights>,
    live: &Live<'_>,
) -> Result<(String, Vec<&'a str>), ApiError> {
    let mut written = Vec::new();
    let mut without_contract = Vec::new();
    let mut bytes_left = FIND_BYTES_MAX;
    let write = |Found { record, score, matched_words, .. }: &Found, with_contract: bool, with_alternatives: bool| {
        let relevance = Relevance { score: *score, matched_words, with_contract, with_alternatives, rights };
        record.to_json(View::Candidate(Some(relevance)), live).ok_or_else(crate::damaged)
    };
    for (rank, one) in found.iter().enumerate() {
        let with_alternatives = rank < WITH_ALTERNATIVES_MAX;
        let mut candidate = write(one, has_contracts, with_alternatives)?;
        if has_contracts && candidate.len() > bytes_left {
            candidate = write(one, false, with_alternatives)?;
            without_contract.push(one.record.schedule.tool_id.as_str());
        }
        bytes_left = bytes_left.saturating_sub(candidate.len());
        written.push(candidate);
    }
    for (rank, one) in found.iter().enumerate().take(WITH_ALTERNATIVES_MAX).skip(1).rev() {
        let is_too_long =
            written.iter().take(FIND_LIMIT_DEFAULT as usize).map(String::len).sum::<usize>() > DEFAULT_BYTES_MAX;
        if let Some(candidate) = written.get_mut(rank).filter(|_| is_too_long && !has_contracts) {
            *candidate = write(one, false, false)?;
        }
    }
    Ok((written.join(","), without_contract))
}
