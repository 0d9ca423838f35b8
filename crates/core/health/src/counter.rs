//! A count for each of some keys.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, derive_more::Deref)]
pub struct Counter<K: Ord>(BTreeMap<K, u64>);

impl<K: Ord + Clone> Counter<K> {
    pub fn add(&mut self, key: K, more: u64) {
        let count = self.0.entry(key).or_default();
        *count = count.saturating_add(more);
    }

    pub fn merge(&mut self, other: &Self) {
        other.iter().for_each(|(key, more)| self.add(key.clone(), *more));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn total(&self) -> u64 {
        self.values().fold(0, |sum, count| sum.saturating_add(*count))
    }
}
