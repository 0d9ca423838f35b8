//! What calls have lacked at a provider, so that its next flow asks for it.

use std::rc::Rc;

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, SqlError};
use toolbooth_wire::{DAY_MS, Millis, connection::add_scopes};

use super::record::Owner;
use crate::store::Store;

const REQUESTS_KEPT: usize = 20;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Wish {
    scopes: Vec<String>,
    /// Digests of the requests that have been given the link, the newest first.
    requests: Vec<(String, Millis)>,
}

pub struct Wishes {
    store: Rc<Store>,
}

impl Wishes {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    fn find(&self, owner: Owner<'_>, provider: &str) -> Result<Wish, SqlError> {
        let select = "SELECT record FROM connection_wishes WHERE owner = ? AND provider = ?";
        Ok(self.store.record(select, &[owner.into(), provider.into()])?.unwrap_or_default())
    }

    pub fn scopes(&self, owner: Owner<'_>, provider: &str) -> Result<Vec<String>, SqlError> {
        Ok(self.find(owner, provider)?.scopes)
    }

    /// Each provider with its scopes.
    pub fn all_scopes(&self, owner: Owner<'_>) -> Result<Vec<(String, Vec<String>)>, SqlError> {
        let select = "SELECT json_array(provider, record -> '$.scopes') FROM connection_wishes WHERE owner = ?";
        self.store.records(select, &[owner.into()])
    }

    /// Returns whether the same request has been given the link before.
    pub fn add(
        &mut self,
        owner: Owner<'_>,
        provider: &str,
        scopes: &[String],
        request: Option<String>,
        now: Millis,
    ) -> Result<bool, SqlError> {
        let known = self.find(owner, provider)?;
        let mut wish = known.clone();
        add_scopes(&mut wish.scopes, scopes);
        wish.requests.retain(|(_, at)| now.since(*at) < DAY_MS);
        let was_asked_before = wish.requests.iter().any(|(earlier, _)| Some(earlier) == request.as_ref());
        if let Some(request) = request.filter(|_| !was_asked_before) {
            wish.requests.insert(0, (request, now));
            wish.requests.truncate(REQUESTS_KEPT);
        }
        if wish != known {
            let row = [owner.into(), provider.into(), Cell::json(&wish)];
            self.store.run("INSERT OR REPLACE INTO connection_wishes VALUES (?, ?, ?)", &row)?;
        }
        Ok(was_asked_before)
    }

    /// With no provider, all of the owner's.
    pub fn forget(&mut self, owner: Owner<'_>, provider: Option<&str>) -> Result<(), SqlError> {
        let delete = "DELETE FROM connection_wishes WHERE owner = ? AND provider = coalesce(?, provider)";
        self.store.run(delete, &[owner.into(), provider.into()])
    }
}
