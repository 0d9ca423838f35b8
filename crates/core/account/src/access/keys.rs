//! API keys, with their scopes, allow-lists and spend.

use std::{cell::RefCell, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_sql::{Cell, Paging, Row, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    account::{AllowList, Budget, KeyInfo, KeyPage, KeyQuery, NewKey, Scope, is_allowed},
    approval::ApprovalRule,
    error::check_name,
    limits::{FILTER_ITEMS_MAX, LIVE_KEYS_MAX, UNUSED_KEYS_KEPT},
};

use super::connections::Owner;
use crate::store::{Recent, Saved, Spend, Store};

const KEYS_PER_SWEEP: i64 = 100;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    info: KeyInfo,
    /// Empty for a personal key, which is never shown or listed. A person's sign-ins and apps stand on it.
    hash: String,
    /// It may be behind: read [`Keys::spend`].
    spend: Spend,
}

pub fn forbidden(message: impl Into<String>, advice: &str) -> ApiError {
    ApiError::new(Code::Forbidden, message, Hint::new(HintCode::AskOwner, advice))
}

impl Key {
    pub fn info(&self) -> &KeyInfo {
        &self.info
    }

    pub fn id(&self) -> &str {
        &self.info.key_id
    }

    pub fn has_hash(&self, hash: &str) -> bool {
        !self.is_personal() && self.hash == hash
    }

    pub fn is_personal(&self) -> bool {
        self.hash.is_empty()
    }

    pub fn person_id(&self) -> Option<&str> {
        self.info.person_id.as_deref()
    }

    /// Whose connections it may use, beside the account's.
    pub fn owner(&self) -> Owner<'_> {
        Owner(self.person_id().filter(|_| !self.info.shared_connections_only))
    }

    pub fn check_live(&self, now: Millis) -> Result<(), ApiError> {
        if self.info.revoked_at.is_some() {
            return Err(ApiError::unauthorized("The key has been revoked."));
        }
        if self.info.expires_at.is_some_and(|end| end <= now) {
            return Err(ApiError::unauthorized("The key has expired."));
        }
        Ok(())
    }

    fn has_allow_list(&self) -> bool {
        self.info.allowed_tools.is_some() || self.info.allowed_providers.is_some()
    }

    pub fn check_allowed(&self, tool_id: &str) -> Result<(), ApiError> {
        let KeyInfo { allowed_tools, allowed_providers, .. } = &self.info;
        if is_allowed(allowed_tools.as_deref(), allowed_providers.as_deref(), tool_id) {
            return Ok(());
        }
        Err(forbidden(format!("This key may not run `{tool_id}`."), "Use an allowed tool, or ask the account's owner.")
            .with("allowed_tools", allowed_tools)
            .with("allowed_providers", allowed_providers))
    }

    fn check_rules(&self) -> Result<(), ApiError> {
        check_list("allowed_tools", self.info.allowed_tools.as_deref())?;
        check_list("allowed_providers", self.info.allowed_providers.as_deref())?;
        let is_limited = self.has_allow_list() || !self.info.budget.is_empty() || self.info.approval.is_some();
        if (is_limited || self.info.shared_connections_only) && self.info.scopes.contains(&Scope::Manage) {
            let problem =
                "cannot have `manage` on a key with a budget, an allow-list or another limit, which it could lift";
            return Err(ApiError::invalid("scopes", problem));
        }
        Ok(())
    }
}

fn not_found() -> ApiError {
    let hint = Hint::new(HintCode::FixRequest, "GET /v1/keys lists the account's keys.");
    ApiError::new(Code::KeyNotFound, "The account has no such key.", hint)
}

fn check_list(field: &str, ids: Option<&[String]>) -> Result<(), ApiError> {
    let ids = ids.unwrap_or_default();
    if ids.len() > FILTER_ITEMS_MAX {
        return Err(ApiError::invalid(field, format!("may have at most {FILTER_ITEMS_MAX} items")));
    }
    ids.iter().try_for_each(|id| check_name(field, id))
}

pub struct Keys {
    store: Rc<Store>,
    saved: Saved<Fields>,
    /// The key that was last read or written. A call needs it twice, and the next call most often has the same.
    last: RefCell<Option<Key>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
struct Fields {
    /// It stands in for what the table has.
    key_spend: Recent<String, Spend, 2>,
    /// It may still count some that have expired. `None` until they have been counted.
    live_keys_at_most: Option<i64>,
}

impl Keys {
    pub fn read(store: &Rc<Store>, account_row: &Row) -> Result<Self, SqlError> {
        Ok(Self { store: store.clone(), saved: Saved::read(store, account_row)?, last: RefCell::default() })
    }

    pub fn saved(&self) -> &impl Serialize {
        &self.saved
    }

    pub fn find(&self, id: &str) -> Result<Option<Key>, SqlError> {
        let mut last = self.last.borrow_mut();
        if last.as_ref().is_none_or(|key| key.id() != id) {
            *last = self.store.record("SELECT record FROM keys WHERE id = ?", &[id.into()])?;
        }
        Ok(last.clone())
    }

    pub fn get(&self, id: &str) -> Result<Key, TransactionError> {
        Ok(self.find(id)?.ok_or_else(not_found)?)
    }

    /// For a command that names a key. With `person_id`, it must be that person's.
    pub fn check_listed(&self, id: &str, person_id: Option<&str>) -> Result<(), TransactionError> {
        let key = self.get(id)?;
        if key.is_personal() || (person_id.is_some() && key.person_id() != person_id) {
            return Err(not_found().into());
        }
        Ok(())
    }

    /// The newest first, whether live or not.
    pub fn ids_of_person(&self, person_id: &str) -> Result<Vec<String>, SqlError> {
        self.store.texts("SELECT id FROM keys WHERE person_id = ? ORDER BY seq DESC LIMIT 1000", &[person_id.into()])
    }

    pub fn live_of_person(&self, person_id: &str, now: Millis) -> Result<Vec<Key>, SqlError> {
        let select = "SELECT json_remove(record, '$.info.allowed_tools', '$.info.allowed_providers') FROM keys
            WHERE person_id = ? AND (ends_at IS NULL OR ends_at > ?)";
        self.store.records(select, &[person_id.into(), now.into()])
    }

    pub fn ended_among(&self, ids: &[&str], now: Millis) -> Result<Vec<String>, SqlError> {
        let select = "SELECT id FROM keys WHERE id IN (SELECT value FROM json_each(?)) AND +ends_at <= ?";
        self.store.texts(select, &[Cell::json(&ids), now.into()])
    }

    /// Makes a person's personal key, or gives it their present name and scopes.
    pub fn keep_personal(
        &mut self,
        id: &str,
        person_id: &str,
        name: &str,
        scopes: Vec<Scope>,
        now: Millis,
    ) -> Result<(), TransactionError> {
        if self.find(id)?.is_none() {
            let new = NewKey { name: name.to_owned(), scopes, ..NewKey::default() };
            return self.create(id.to_owned(), String::new(), new, Some(person_id), now).map(drop);
        }
        self.change(id, |key| {
            key.info.name = name.to_owned();
            key.info.scopes = scopes;
        })?;
        Ok(())
    }

    /// Without their allow-lists, which can be large.
    pub fn live_in_brief(&self, now: Millis) -> Result<Vec<Key>, SqlError> {
        let select = "SELECT json_remove(record, '$.info.allowed_tools', '$.info.allowed_providers') FROM keys
            WHERE ends_at IS NULL OR ends_at > ?";
        self.store.records(select, &[now.into()])
    }

    /// With `person_id`, only that person's.
    pub fn list(&self, query: &KeyQuery, person_id: Option<&str>, now: Millis) -> Result<KeyPage, TransactionError> {
        let paging = Paging::new(query.limit, query.cursor.as_deref())?;
        let select = "SELECT record, seq FROM keys WHERE (?1 IS NULL OR person_id = ?1)
            AND json_extract(record, '$.hash') != '' AND (?2 IS NULL OR ends_at IS NULL OR ends_at > ?2)
            AND (?3 IS NULL OR instr(lower(id || ' ' || json_extract(record, '$.info.name')), lower(?3)) > 0)
            AND seq < ?4 ORDER BY seq DESC LIMIT ?5";
        let live_at = (query.live == Some(true)).then_some(now);
        let (rows, next_cursor) =
            paging.rows(self.store.sql(), select, &[person_id.into(), live_at.into(), query.query.as_ref().into()])?;
        let keys = rows.iter().map(|row| row.json(0).map(|key: Key| key.info)).collect::<Result<_, _>>()?;
        Ok(KeyPage { keys, next_cursor })
    }

    pub fn spend<'a>(&'a self, key: &'a Key) -> &'a Spend {
        self.saved.key_spend.get(&key.info.key_id).unwrap_or(&key.spend)
    }

    pub fn set_spend(&mut self, id: &str, spend: Spend) -> Result<(), TransactionError> {
        if let Some((pushed_out, spend)) = self.saved.edit().key_spend.put(id.to_owned(), spend) {
            self.change(&pushed_out, |key| key.spend = spend)?;
        }
        Ok(())
    }

    pub fn create(
        &mut self,
        key_id: String,
        hash: String,
        new: NewKey,
        person_id: Option<&str>,
        now: Millis,
    ) -> Result<KeyInfo, TransactionError> {
        let NewKey {
            name,
            mut scopes,
            expires_at,
            budget,
            approval,
            allowed_tools,
            allowed_providers,
            shared_connections_only,
            rules: _,
        } = new;
        check_name("name", &name)?;
        scopes.sort();
        scopes.dedup();
        if scopes.is_empty() {
            return Err(ApiError::invalid("scopes", "needs at least one of invoke, read and manage").into());
        }
        if expires_at.is_some_and(|end| end <= now) {
            return Err(ApiError::invalid("expires_at", "must be in the future").into());
        }
        let budget = budget.unwrap_or_default();
        let info = KeyInfo {
            key_id,
            name,
            scopes,
            created_at: now,
            expires_at,
            revoked_at: None,
            budget,
            approval: approval.and_then(ApprovalRule::unless_empty),
            allowed_tools,
            allowed_providers,
            shared_connections_only,
            rules: Vec::new(),
            warnings: Vec::new(),
            person_id: person_id.map(String::from),
            key: None,
        };
        let key = Key { info, hash, spend: Spend::default() };
        key.check_rules()?;
        if !key.is_personal() {
            self.count_new_key(now)?;
        }
        let row = [key.id().into(), expires_at.into(), Cell::json(&key), person_id.into()];
        self.store.run("INSERT INTO keys (id, ends_at, record, person_id) VALUES (?, ?, ?, ?)", &row)?;
        Ok(key.info)
    }

    /// The table is read only when the account may be at its limit.
    fn count_new_key(&mut self, now: Millis) -> Result<(), TransactionError> {
        let count = "SELECT count(*) FROM keys WHERE (ends_at IS NULL OR ends_at > ?)
            AND (person_id IS NULL OR json_extract(record, '$.hash') != '')";
        let live = match self.saved.live_keys_at_most.filter(|most| *most < LIVE_KEYS_MAX) {
            Some(most) => most,
            None => self.store.number(count, &[now.into()])?,
        };
        if live < LIVE_KEYS_MAX {
            self.saved.edit().live_keys_at_most = Some(live.saturating_add(1));
            return Ok(());
        }
        let message = format!("The account has reached its limit of {LIVE_KEYS_MAX} live keys.");
        let hint = Hint::new(HintCode::AskOwner, "Revoke one first.");
        Err(ApiError::new(Code::LimitReached, message, hint).into())
    }

    /// Now and then, after a key has been made, it deletes the oldest of those that have ended and spent nothing.
    /// Returns their ids.
    pub fn sweep(&mut self, in_use: &[&str], now: Millis) -> Result<Vec<String>, SqlError> {
        let made = self.store.number("SELECT max(seq) FROM keys", &[])?;
        if made <= UNUSED_KEYS_KEPT || made % KEYS_PER_SWEEP != 0 {
            return Ok(Vec::new());
        }
        let select = "SELECT id FROM keys WHERE ends_at <= ? AND json_extract(record, '$.spend') = ?
            ORDER BY seq DESC LIMIT -1 OFFSET ?";
        let mut ids =
            self.store.texts(select, &[now.into(), Cell::json(&Spend::default()), UNUSED_KEYS_KEPT.into()])?;
        ids.retain(|id| !in_use.contains(&id.as_str()) && self.saved.key_spend.get(id).is_none());
        self.store.run("DELETE FROM keys WHERE id IN (SELECT value FROM json_each(?))", &[Cell::json(&ids)])?;
        self.last.take();
        Ok(ids)
    }

    pub fn revoke(&mut self, id: &str, now: Millis) -> Result<KeyInfo, TransactionError> {
        let key = self.get(id)?;
        if !key.is_personal() && key.check_live(now).is_ok() {
            self.saved.edit().live_keys_at_most = self.saved.live_keys_at_most.map(|most| most.saturating_sub(1));
        }
        self.change(id, |key| key.info.revoked_at = key.info.revoked_at.or(Some(now)))
    }

    pub fn set_budget(&mut self, id: &str, budget: Budget) -> Result<KeyInfo, TransactionError> {
        self.change(id, |key| key.info.budget = budget)
    }

    pub fn set_approval_rule(&mut self, id: &str, rule: ApprovalRule) -> Result<KeyInfo, TransactionError> {
        self.change(id, |key| key.info.approval = rule.unless_empty())
    }

    pub fn set_allow_list(&mut self, id: &str, list: AllowList) -> Result<KeyInfo, TransactionError> {
        self.change(id, |key| {
            key.info.allowed_tools = list.allowed_tools;
            key.info.allowed_providers = list.allowed_providers;
        })
    }

    fn change(&mut self, id: &str, change: impl FnOnce(&mut Key)) -> Result<KeyInfo, TransactionError> {
        let mut key = self.get(id)?;
        change(&mut key);
        key.check_rules()?;
        let ends_at = key.info.revoked_at.or(key.info.expires_at);
        let row = [ends_at.into(), Cell::json(&key), id.into()];
        self.store.run("UPDATE keys SET ends_at = ?, record = ? WHERE id = ?", &row)?;
        self.last.replace(Some(key.clone()));
        Ok(key.info)
    }
}
