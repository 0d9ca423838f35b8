//! The account's name, and what the operator allows it.

use std::{collections::BTreeSet, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Row, SqlError};
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, Millis, limits::GRANTS_MAX};

use crate::store::{Saved, Store};

pub struct Profile {
    saved: Saved<Fields>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    id: String,
    name: String,
    created_at: Millis,
    suspended: bool,
    /// Ids of tools and providers.
    grants: BTreeSet<String>,
}

impl Profile {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { saved: Saved::read(store, account_row)? })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    /// The row of a new account. Every other subject starts from its defaults.
    pub fn first_row(id: String, name: String, now: Millis) -> impl Serialize {
        Fields { id, name, created_at: now, ..Fields::default() }
    }

    pub fn id(&self) -> &str {
        &self.saved.id
    }

    pub fn name(&self) -> &str {
        &self.saved.name
    }

    pub fn created_at(&self) -> Millis {
        self.saved.created_at
    }

    pub fn is_suspended(&self) -> bool {
        self.saved.suspended
    }

    pub fn set_suspended(&mut self, suspended: bool) {
        self.saved.edit().suspended = suspended;
    }

    pub fn grants(&self) -> Vec<String> {
        self.saved.grants.iter().cloned().collect()
    }

    pub fn is_granted(&self, terms: &Terms) -> bool {
        self.saved.grants.contains(&terms.tool_id) || self.saved.grants.contains(&terms.provider)
    }

    pub fn grant(&mut self, id: String) -> Result<(), ApiError> {
        if self.saved.grants.len() >= GRANTS_MAX {
            let problem = format!("would be past the limit of {GRANTS_MAX} grants; grant a provider");
            return Err(ApiError::invalid("id", problem));
        }
        self.saved.edit().grants.insert(id);
        Ok(())
    }

    pub fn remove_grant(&mut self, id: &str) {
        self.saved.edit().grants.remove(id);
    }
}
