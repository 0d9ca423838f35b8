//! The account's own keys for providers. They are sealed at the edge, and nothing here can open them.

use std::{collections::BTreeSet, rc::Rc};

use toolbooth_sql::{Row, SqlError};
use toolbooth_wire::{
    Millis,
    account::{CredentialInfo, CredentialList},
};

use crate::store::Store;

pub struct ProviderKeys {
    store: Rc<Store>,
    providers: BTreeSet<String>,
}

impl ProviderKeys {
    pub fn read(store: &Rc<Store>) -> Result<Self, SqlError> {
        let providers = store.texts("SELECT provider FROM credentials", &[])?;
        Ok(Self { store: store.clone(), providers: providers.into_iter().collect() })
    }

    pub fn has(&self, provider: &str) -> bool {
        self.providers.contains(provider)
    }

    pub fn sealed(&self, provider: &str) -> Result<Option<String>, SqlError> {
        Ok(self.store.texts("SELECT sealed FROM credentials WHERE provider = ?", &[provider.into()])?.pop())
    }

    pub fn list(&self) -> Result<CredentialList, SqlError> {
        let rows = self.store.query("SELECT provider, updated_at FROM credentials", &[])?;
        let info =
            |row: &Row| Some(CredentialInfo { provider: row.text(0)?.to_owned(), updated_at: Millis(row.int(1)?) });
        Ok(CredentialList { credentials: rows.iter().filter_map(info).collect(), providers: Vec::new() })
    }

    pub fn set(&mut self, provider: String, sealed: &str, now: Millis) -> Result<(), SqlError> {
        let row = [(&provider).into(), now.into(), sealed.into()];
        self.store.run("INSERT OR REPLACE INTO credentials VALUES (?, ?, ?)", &row)?;
        self.providers.insert(provider);
        Ok(())
    }

    pub fn remove(&mut self, provider: &str) -> Result<(), SqlError> {
        self.store.run("DELETE FROM credentials WHERE provider = ?", &[provider.into()])?;
        self.providers.remove(provider);
        Ok(())
    }
}
