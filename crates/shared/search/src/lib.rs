//! Ranks tools for a query, by their words and by their meaning. The index is built once and then read in place.
//! `docs/search.md` explains the method.

mod action;
pub mod cards;
pub mod confidence;
mod direction;
pub mod keywords;
mod language;
mod numbers;
pub mod pieces;
pub mod postings;
mod query;
mod rank;
mod shortlist;
pub mod signs;
mod spelling;
pub mod traits;
mod values;
pub mod vector;
mod weights;
pub mod words;

pub use self::{
    rank::{Depth, Hit, Index, Meanings, Ranking},
    vector::VectorSource,
    weights::Weights,
};

/// A tool's position in the catalog, which is sorted by id.
pub type Ordinal = u16;
