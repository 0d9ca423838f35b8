//! The terms that runs were accepted under, stored once for all the runs that share them.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use toolbooth_sql::SqlError;
use toolbooth_terms::Terms;

use crate::store::Store;

const CACHED_MAX: usize = 64;

pub struct TermsCache {
    store: Rc<Store>,
    /// Only stored terms are cached.
    cached: RefCell<HashMap<String, Rc<Terms>>>,
}

impl TermsCache {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone(), cached: RefCell::default() }
    }

    pub fn get(&self, id: &str) -> Result<Rc<Terms>, SqlError> {
        self.find(id)?.ok_or_else(|| SqlError(format!("the terms {id} are missing")))
    }

    pub fn find(&self, id: &str) -> Result<Option<Rc<Terms>>, SqlError> {
        let mut cached = self.cached.borrow_mut();
        if let Some(terms) = cached.get(id) {
            return Ok(Some(terms.clone()));
        }
        let stored = self.store.record("SELECT record FROM terms WHERE id = ?", &[id.into()])?;
        let Some(terms): Option<Rc<Terms>> = stored else { return Ok(None) };
        if cached.len() >= CACHED_MAX {
            cached.clear();
        }
        cached.insert(id.to_owned(), terms.clone());
        Ok(Some(terms))
    }

    /// Stores terms the first time that they are seen.
    pub fn learn(&self, id: &str, text: &str) -> Result<Rc<Terms>, SqlError> {
        if self.find(id)?.is_none() {
            self.store.run("INSERT INTO terms VALUES (?, ?)", &[id.into(), text.into()])?;
        }
        self.get(id)
    }
}
