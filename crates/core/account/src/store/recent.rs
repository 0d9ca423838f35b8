//! The counters that changed last. They stay in the account's own row, which a settlement writes anyway, and go to
//! their tables only when others push them out.

use serde::{Deserialize, Serialize};

/// The oldest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recent<K, V, const KEPT: usize>(Vec<(K, V)>);

impl<K, V, const KEPT: usize> Default for Recent<K, V, KEPT> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, V, const KEPT: usize> Recent<K, V, KEPT> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(K, V)> {
        self.0.iter()
    }

    pub fn get<Id: ?Sized>(&self, id: &Id) -> Option<&V>
    where
        K: PartialEq<Id>,
    {
        self.iter().find(|(other, _)| other == id).map(|(_, value)| value)
    }

    #[must_use = "what was pushed out must be written to its table"]
    pub fn put(&mut self, id: K, value: V) -> Option<(K, V)> {
        self.0.retain(|(other, _)| *other != id);
        self.0.push((id, value));
        if self.0.len() <= KEPT {
            return None;
        }
        Some(self.0.remove(0))
    }
}
