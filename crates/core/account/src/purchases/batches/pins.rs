//! The connections that a batch's calls have been given. If one ends, the calls that are left must not go to another account.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toolbooth_terms::Terms;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Pins {
    /// By what the calls asked for. `None` for one that has yet to be made.
    pins: BTreeMap<String, Option<Pin>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pin {
    connection_id: String,
    is_shared: bool,
}

impl Pin {
    pub fn new(connection_id: &str, is_shared: bool) -> Self {
        Self { connection_id: connection_id.to_owned(), is_shared }
    }

    pub fn connection_id(&self) -> &str {
        &self.connection_id
    }

    pub fn is_shared(&self) -> bool {
        self.is_shared
    }
}

/// Equal for the calls that must get the same connection.
fn key(terms: &Terms, wanted: Option<&str>) -> String {
    let kind = if terms.connector.connection().is_some() { "token" } else { "key" };
    format!("{} {kind} {}", terms.provider, wanted.unwrap_or_default().trim().to_lowercase())
}

impl Pins {
    pub fn is_empty(&self) -> bool {
        self.pins.is_empty()
    }

    /// `wanted` is the name or id that the call gives.
    pub fn get(&self, terms: &Terms, wanted: Option<&str>) -> Option<&Pin> {
        if self.is_empty() { None } else { self.pins.get(&key(terms, wanted))?.as_ref() }
    }

    pub fn set(&mut self, terms: &Terms, wanted: Option<&str>, pin: Pin) {
        self.pins.insert(key(terms, wanted), Some(pin));
    }

    pub fn note_lack(&mut self, terms: &Terms, wanted: Option<&str>) {
        self.pins.entry(key(terms, wanted)).or_default();
    }

    pub fn may_be_personal(&self) -> bool {
        self.pins.values().any(|pin| !pin.as_ref().is_some_and(Pin::is_shared))
    }
}
