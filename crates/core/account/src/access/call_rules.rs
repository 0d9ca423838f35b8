//! The rules on calls that the account, its members, its keys and its apps have.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Row, SqlError, TransactionError};
use toolbooth_wire::{ApiError, Code, Hint, HintCode, json, rule::Rule};

use crate::store::{Saved, Store};

/// Of the text of the lists that are kept parsed.
const CACHED_BYTES_MAX: usize = 64 * 1024;
const MEMBER: &str = "member ";

/// Who has a list of rules.
#[derive(Clone, Copy)]
pub enum Ruled<'a> {
    Account,
    Member(&'a str),
    Key(&'a str),
    /// By its key and its client, so that its rules are still there when it connects again.
    App(&'a str, &'a str),
}

impl Ruled<'_> {
    fn name(self) -> String {
        match self {
            Self::Account => "account".to_owned(),
            Self::Member(id) => format!("{MEMBER}{id}"),
            Self::Key(id) => id.to_owned(),
            Self::App(key_id, client) => format!("{key_id} {client}"),
        }
    }
}

#[derive(Clone, Copy)]
struct Entry {
    version: u64,
    bytes: usize,
}

/// The bytes that the lists take, and the lists.
type Cache = (usize, BTreeMap<String, Rc<[Rule]>>);

pub struct CallRules {
    store: Rc<Store>,
    saved: Saved<Fields>,
    /// So that a call which has no rules reads no row.
    entries: BTreeMap<String, Entry>,
    cached: RefCell<Cache>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// That of the list which was saved last.
    rules_version: Option<u64>,
}

impl CallRules {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        let entry = |row: &Row| {
            let entry = Entry { version: row.int(1)?.try_into().ok()?, bytes: row.int(2)?.try_into().ok()? };
            Some((row.text(0)?.to_owned(), entry))
        };
        let rows = store.query("SELECT name, version, bytes FROM call_rules", &[])?;
        let entries = rows.iter().filter_map(entry).collect();
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)?, entries, cached: RefCell::default() })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn version(&self) -> Option<u64> {
        self.saved.rules_version
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn has_any_of_members(&self) -> bool {
        self.entries.range(MEMBER.to_owned()..).next().is_some_and(|(name, _)| name.starts_with(MEMBER))
    }

    /// Of the keys that have rules, or an app with rules.
    pub fn key_ids(&self) -> Vec<&str> {
        let names = self.entries.keys().filter(|name| **name != Ruled::Account.name() && !name.starts_with(MEMBER));
        names.filter_map(|name| name.split(' ').next()).collect()
    }

    pub fn bytes_of(&self, ruled: Ruled<'_>) -> usize {
        self.entries.get(&ruled.name()).map_or(0, |entry| entry.bytes)
    }

    pub fn of(&self, ruled: Ruled<'_>) -> Result<Vec<Rule>, SqlError> {
        Ok(self.newer_than(ruled, None)?.map(|rules| rules.to_vec()).unwrap_or_default())
    }

    /// `None` unless it has rules that were saved after that version.
    pub fn newer_than(&self, ruled: Ruled<'_>, version: Option<u64>) -> Result<Option<Rc<[Rule]>>, SqlError> {
        let name = ruled.name();
        let Some(entry) = self.entries.get(&name).filter(|entry| Some(entry.version) > version) else {
            return Ok(None);
        };
        let (cached_bytes, cached) = &mut *self.cached.borrow_mut();
        if let Some(rules) = cached.get(&name) {
            return Ok(Some(rules.clone()));
        }

        let rules: Option<Rc<[Rule]>> =
            self.store.record("SELECT record FROM call_rules WHERE name = ?", &[(&name).into()])?;
        *cached_bytes = cached_bytes.saturating_add(entry.bytes);
        if *cached_bytes > CACHED_BYTES_MAX {
            cached.clear();
            *cached_bytes = entry.bytes;
        }
        cached.extend(rules.clone().map(|rules| (name, rules)));
        Ok(rules)
    }

    /// The edge has checked them. `bytes_max` is for all the account's rules together.
    pub fn set(&mut self, ruled: Ruled<'_>, rules: &[Rule], bytes_max: usize) -> Result<(), TransactionError> {
        if rules.is_empty() {
            return Ok(self.remove(ruled)?);
        }
        if self.of(ruled)? == rules {
            return Ok(());
        }

        let (name, text) = (ruled.name(), json::text(&rules));
        let others = self.entries.iter().filter(|(other, _)| **other != name).map(|(_, entry)| entry.bytes);
        if others.fold(text.len(), usize::saturating_add) > bytes_max {
            let message = format!("The account's rules would pass their limit of {bytes_max} bytes in all.");
            let hint =
                Hint::new(HintCode::AskOwner, "Give the account one rule in place of the same rule on many keys.");
            return Err(ApiError::new(Code::LimitReached, message, hint).into());
        }

        let entry = Entry { version: self.version().unwrap_or(0).saturating_add(1), bytes: text.len() };
        self.saved.edit().rules_version = Some(entry.version);
        let row = [(&name).into(), (entry.version as i64).into(), (entry.bytes as i64).into(), (&text).into()];
        self.store.run("INSERT OR REPLACE INTO call_rules VALUES (?, ?, ?, ?)", &row)?;
        self.entries.insert(name, entry);
        self.cached.take();
        Ok(())
    }

    /// A key's go with those of its apps.
    pub fn remove_with_apps(&mut self, key_id: &str) -> Result<(), SqlError> {
        let names = self.entries.keys().filter(|name| name.split(' ').next() == Some(key_id));
        names.cloned().collect::<Vec<_>>().iter().try_for_each(|name| self.remove_named(name))
    }

    pub fn remove(&mut self, ruled: Ruled<'_>) -> Result<(), SqlError> {
        self.remove_named(&ruled.name())
    }

    fn remove_named(&mut self, name: &str) -> Result<(), SqlError> {
        if self.entries.contains_key(name) {
            self.store.run("DELETE FROM call_rules WHERE name = ?", &[name.into()])?;
            self.entries.remove(name);
            self.cached.take();
        }
        Ok(())
    }
}
