//! The compiled catalog. Find, describe, browsing and quotes are answered from its bytes, with no storage call.

mod advice;
mod browse;
pub mod bundle;
pub mod credentials;
mod discover;
mod filter;
mod find;
mod input;
mod live;
pub mod record;
pub mod records;
mod retrieve;
pub mod rivals;
mod tool;

use std::{
    cell::{OnceCell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use fst::{Automaton, IntoStreamer, Map, Streamer, automaton::Str};
use ruzstd::decoding::{BlockDecodingStrategy, Dictionary, FrameDecoder};
use serde_json::Value;
use toolbooth_search::{
    Index, Meanings, Ordinal, Weights,
    cards::Cards,
    pieces::Pieces,
    postings::{Postings, open_map},
};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis, Usd,
    contract::{Contract, ToolAccess},
    json::Input,
    rights::Rights,
    text::{matches, shorten},
};

use self::{
    bundle::{Bundle, BundleError, Section, Source, damaged},
    record::{Record, View},
    records::{Manifest, Row, Settings},
};
pub use self::{
    find::FindResult,
    input::{InputCheck, plan},
    live::Live,
    tool::{Admitted, Priced, Tool},
};
pub use toolbooth_validation::counting_steps;

/// Decoded tools are dropped when their records add up to this much. A compiled schema is a few times its text.
const CACHE_BYTES_MAX: usize = 2 * 1024 * 1024;

/// By a digest of the request and of what is hidden, so that disabling a tool need not wait for the hour to pass.
type Retrievals = HashMap<String, (Millis, Vec<(Ordinal, f32)>)>;

pub struct Catalog {
    bundle: Bundle,
    ids: Map<Vec<u8>>,
    manifest: Manifest,
    /// Only a few routes need them, and thousands of providers would slow every start.
    settings: OnceCell<Option<Settings>>,
    // Invoke needs none of these, so they are read on the first search.
    index: OnceCell<Option<Index>>,
    facets: OnceCell<Option<Postings>>,
    rows: OnceCell<Vec<u8>>,
    cache: RefCell<(usize, HashMap<Ordinal, Rc<Tool>>)>,
    retrievals: RefCell<Retrievals>,
    decoder: RefCell<Option<FrameDecoder>>,
    /// These two are changed only to measure the ranking.
    pub weights: Weights,
    pub is_exhaustive: bool,
}

/// Whether `typed` could be a slip for `id`. A shared provider alone does not make it so.
fn is_near(id: &str, typed: &str) -> bool {
    const LIKENESS_MIN: f64 = 0.6;
    let (provider, name) = id.split_once('.').unwrap_or(("", id));
    let is_like = |a: &str, b: &str| strsim::normalized_damerau_levenshtein(a, b) >= LIKENESS_MIN;
    match typed.split_once('.') {
        Some((typed_provider, typed_name)) if is_like(provider, typed_provider) => {
            is_like(name, typed_name) || (typed_name.len() > 2 && name.contains(typed_name))
        }
        Some((_, typed_name)) => name == typed_name,
        None => typed == provider || is_like(name, typed) || strsim::damerau_levenshtein(id, typed) <= 2,
    }
}

impl Catalog {
    pub fn open(source: impl Source + 'static) -> Result<Self, BundleError> {
        let bundle = Bundle::open(Rc::new(source))?;
        let ids = bundle.section(Section::Ids).and_then(open_map);
        let manifest = bundle.section(Section::Manifest).and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let ids = ids.ok_or(BundleError::Damaged)?;
        let manifest = manifest.ok_or(BundleError::Damaged)?;
        Ok(Self {
            bundle,
            ids,
            manifest,
            settings: OnceCell::new(),
            index: OnceCell::new(),
            facets: OnceCell::new(),
            rows: OnceCell::new(),
            cache: RefCell::default(),
            retrievals: RefCell::default(),
            decoder: RefCell::default(),
            weights: Weights::default(),
            is_exhaustive: false,
        })
    }

    /// Reads every index and record, which opening does not. The build does this once, so a cold start need not.
    pub fn verify(&self) -> Result<(), ApiError> {
        self.index()?;
        self.facets()?;
        self.settings()?;
        for ordinal in self.ordinals() {
            let record = self.record(ordinal)?;
            if record.listing().is_none() || record.terms(0).is_none() {
                return Err(damaged());
            }
        }
        Ok(())
    }

    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub fn settings(&self) -> Result<&Settings, ApiError> {
        let read = || serde_json::from_slice(&self.bundle.section(Section::Settings)?).ok();
        self.settings.get_or_init(read).as_ref().ok_or_else(damaged)
    }

    pub fn tool_count(&self) -> usize {
        self.ids.len()
    }

    fn ordinals(&self) -> impl Iterator<Item = Ordinal> + use<> {
        (0..=Ordinal::MAX).take(self.tool_count())
    }

    pub fn ordinal(&self, tool_id: &str) -> Option<Ordinal> {
        self.ids.get(tool_id).and_then(|ordinal| ordinal.try_into().ok())
    }

    fn postings(&self, terms: Section, lists: Section) -> Option<Postings> {
        Postings::open(self.bundle.section(terms)?, self.bundle.section(lists)?)
    }

    /// Whether it searches by meaning as well as by keywords.
    pub fn has_vectors(&self) -> bool {
        self.bundle.has(Section::Pieces)
    }

    pub fn index(&self) -> Result<&Index, ApiError> {
        let meanings = || {
            Some(Meanings {
                pieces: Pieces::open(self.bundle.section(Section::Pieces)?)?,
                signs: self.bundle.section(Section::ToolSigns)?,
                vectors: Box::new(bundle::Vectors::of(&self.bundle)),
            })
        };
        let open = || {
            let meanings = if self.has_vectors() { Some(meanings()?) } else { None };
            let cards = Cards::open(self.bundle.section(Section::Cards)?);
            Some(Index::new(self.postings(Section::Words, Section::WordLists)?, cards, meanings, self.tool_count()))
        };
        self.index.get_or_init(open).as_ref().ok_or_else(damaged)
    }

    fn row(&self, tool: Ordinal) -> Row {
        let (rows, _) = self.rows.get_or_init(|| self.bundle.section(Section::Rows).unwrap_or_default()).as_chunks();
        rows.get(usize::from(tool)).copied().map(Row::from_bytes).unwrap_or_default()
    }

    fn facets(&self) -> Result<&Postings, ApiError> {
        self.facets.get_or_init(|| self.postings(Section::Facets, Section::FacetLists)).as_ref().ok_or_else(damaged)
    }

    fn decompressed(&self, mut frame: &[u8]) -> Option<Vec<u8>> {
        let mut slot = self.decoder.borrow_mut();
        if slot.is_none() {
            let dictionary = Dictionary::decode_dict(&self.bundle.section(Section::Dictionary)?).ok()?;
            slot.insert(FrameDecoder::new()).add_dict(dictionary).ok()?;
        }
        let decoder = slot.as_mut()?;

        decoder.reset(&mut frame).ok()?;
        decoder.decode_blocks(frame, BlockDecodingStrategy::All).ok()?;
        decoder.collect()
    }

    fn record(&self, ordinal: Ordinal) -> Result<Record, ApiError> {
        let stored = self.bundle.record(ordinal);
        let bytes = if self.bundle.has(Section::Dictionary) {
            stored.and_then(|frame| self.decompressed(&frame))
        } else {
            stored
        };
        bytes.and_then(Record::read).ok_or_else(damaged)
    }

    fn contract(&self, ordinal: Ordinal, live: &Live<'_>) -> Result<Contract, ApiError> {
        let text = self.record(ordinal)?.to_json(View::Contract(None), live).ok_or_else(damaged)?;
        serde_json::from_str(&text).map_err(|_| damaged())
    }

    /// A tool's contract, as JSON.
    pub fn describe(&self, tool_id: &str, live: &Live<'_>) -> Result<String, ApiError> {
        self.describe_for(tool_id, None, live)
    }

    /// With `rights`, it says which of their connections the tool would use.
    pub fn describe_for(&self, tool_id: &str, rights: Option<&Rights>, live: &Live<'_>) -> Result<String, ApiError> {
        let ordinal = self.ordinal(tool_id).ok_or_else(|| self.not_found(tool_id))?;
        self.record(ordinal)?.to_json(View::Contract(rights), live).ok_or_else(damaged)
    }

    /// The ceiling over all of a tool's inputs, if it has one.
    pub fn max_per_call(&self, tool_id: &str, live: &Live<'_>) -> Option<Usd> {
        self.contract(self.ordinal(tool_id)?, live).ok()?.pricing.max_per_call_usd
    }

    pub fn access(&self, tool_id: &str, rights: &Rights, live: &Live<'_>) -> Result<ToolAccess, ApiError> {
        let ordinal = self.ordinal(tool_id).ok_or_else(|| self.not_found(tool_id))?;
        Ok(self.record(ordinal)?.access(rights, live))
    }

    fn tool_at(&self, ordinal: Ordinal) -> Result<Rc<Tool>, ApiError> {
        let (cached_bytes, tools) = &mut *self.cache.borrow_mut();
        if let Some(tool) = tools.get(&ordinal) {
            return Ok(tool.clone());
        }
        let record = self.record(ordinal)?;
        let bytes = record.bytes();
        let tool = Rc::new(Tool::decode(&record).ok_or_else(damaged)?);
        *cached_bytes = cached_bytes.saturating_add(bytes);
        if *cached_bytes > CACHE_BYTES_MAX {
            tools.clear();
            *cached_bytes = bytes;
        }
        tools.insert(ordinal, tool.clone());
        Ok(tool)
    }

    pub fn tool(&self, tool_id: &str) -> Result<Rc<Tool>, ApiError> {
        self.tool_at(self.ordinal(tool_id).ok_or_else(|| self.not_found(tool_id))?)
    }

    /// Refuses an input that was too large to parse, with the faults that its start shows.
    pub fn whole_input(&self, tool_id: &str, input: Input) -> Result<Value, ApiError> {
        match input {
            Input::Whole(input) => Ok(input),
            Input::Sample(sample) => Err(self.tool(tool_id)?.input_check()?.refusal_of_sample(&sample)),
        }
    }

    /// Whether `id` names a tool or a provider.
    pub fn knows(&self, id: &str) -> bool {
        self.ordinal(id).is_some()
            || (!id.contains('*') && self.ids_like(&format!("{id}.*"), 1).iter().any(|known| known.starts_with(id)))
    }

    /// The first ids that fit a pattern, in which `*` is any text.
    pub fn ids_like(&self, pattern: &str, most: usize) -> Vec<String> {
        let start = pattern.trim().split('*').next().unwrap_or_default().to_ascii_lowercase();
        let mut stream = self.ids.search(Str::new(&start).starts_with()).into_stream();
        let ids = std::iter::from_fn(|| stream.next().map(|(id, _)| String::from_utf8_lossy(id).into_owned()));
        ids.filter(|id| matches(pattern, id)).take(most).collect()
    }

    fn not_found(&self, tool_id: &str) -> ApiError {
        const COMPARED_MAX: usize = 1_000;
        let typed = shorten(tool_id, toolbooth_wire::limits::TOOL_ID_CHARS_MAX);
        let lower = typed.trim().to_lowercase();
        // Comparing with every id of a large catalog would be slow: take the same provider's and the best matches.
        let mut known =
            self.ids_like(&format!("{}.*", lower.split(['.', '*']).next().unwrap_or_default()), COMPARED_MAX);
        known.extend(self.ids_matching(&lower, 10));
        if self.tool_count() <= COMPARED_MAX {
            known = self.ids_like("*", COMPARED_MAX);
        }
        known.retain(|id| is_near(id, &lower));
        let likeness = |id: &String| std::cmp::Reverse((strsim::sorensen_dice(id, &lower) * 1000.0) as u32);
        known.sort_by_cached_key(|id| (likeness(id), id.clone()));
        known.dedup();
        known.truncate(3);
        let advice = if known.is_empty() {
            "Find a tool for the task."
        } else {
            "Use one of the nearest ids, or find a tool for the task."
        };
        let hint = Hint::new(HintCode::FindTool, advice);
        ApiError::new(Code::ToolNotFound, format!("There is no tool `{typed}`."), hint.with("nearest_tool_ids", &known))
            .with("tool_id", typed)
    }
}
