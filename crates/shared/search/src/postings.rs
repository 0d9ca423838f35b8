//! An `fst` from terms to the tools that have them, each with a weight.

use std::collections::BTreeMap;

use fst::{Map, MapBuilder};

use crate::Ordinal;

/// Two bytes of ordinal and one of weight.
const POSTING_BYTES: usize = 3;

/// fst may panic on bytes that are damaged, so their checksum is tested first.
pub fn open_map(bytes: Vec<u8>) -> Option<Map<Vec<u8>>> {
    let map = Map::new(bytes).ok()?;
    map.as_fst().verify().ok()?;
    Some(map)
}

pub struct Postings {
    terms: Map<Vec<u8>>,
    lists: Vec<u8>,
}

/// The tools that have one term, in order.
#[derive(Clone, Copy, Default)]
pub struct List<'a>(&'a [[u8; POSTING_BYTES]]);

impl<'a> List<'a> {
    pub fn len(self) -> usize {
        self.0.len()
    }

    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(self) -> impl Iterator<Item = (Ordinal, u8)> + 'a {
        self.0.iter().map(|&[low, high, weight]| (Ordinal::from_le_bytes([low, high]), weight))
    }

    /// Quicker than [`List::iter`] in wasm, where each iteration costs a check.
    #[inline]
    pub(crate) fn visit(self, mut visit: impl FnMut(Ordinal, u8)) {
        let (rounds, rest) = self.0.as_chunks::<8>();
        for round in rounds {
            List(round).iter().for_each(|(tool, weight)| visit(tool, weight));
        }
        List(rest).iter().for_each(|(tool, weight)| visit(tool, weight));
    }

    pub fn weight_of(self, tool: Ordinal) -> Option<u8> {
        let index = self.0.binary_search_by_key(&tool, |&[low, high, _]| Ordinal::from_le_bytes([low, high])).ok()?;
        self.0.get(index).map(|[.., weight]| *weight)
    }

    pub fn contains(self, tool: Ordinal) -> bool {
        self.weight_of(tool).is_some()
    }
}

impl Postings {
    /// Returns the two byte strings that [`Postings::open`] takes.
    pub fn build(lists: &BTreeMap<String, Vec<(Ordinal, u8)>>) -> Result<(Vec<u8>, Vec<u8>), fst::Error> {
        let mut terms = MapBuilder::memory();
        let mut bytes = Vec::new();
        for (term, list) in lists {
            terms.insert(term, ((bytes.len() as u64) << 16) | list.len() as u64)?;
            for (tool, weight) in list {
                bytes.extend(tool.to_le_bytes());
                bytes.push(*weight);
            }
        }
        Ok((terms.into_inner()?, bytes))
    }

    pub fn open(terms: Vec<u8>, lists: Vec<u8>) -> Option<Self> {
        Some(Self { terms: open_map(terms)?, lists })
    }

    pub fn terms(&self) -> &Map<Vec<u8>> {
        &self.terms
    }

    pub fn get(&self, term: &str) -> List<'_> {
        self.terms.get(term).map(|place| self.at(place)).unwrap_or_default()
    }

    /// The list for a value of [`Postings::terms`].
    pub fn at(&self, place: u64) -> List<'_> {
        let (postings, _) = self.lists.get((place >> 16) as usize..).unwrap_or_default().as_chunks();
        List(postings.get(..(place & 0xffff) as usize).unwrap_or_default())
    }
}
