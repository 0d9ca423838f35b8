//! API keys: who is calling, and what they may do.

use serde::{Deserialize, Serialize};
use toolbooth_auth::{Actor, Consent};
use toolbooth_run::Run;
use toolbooth_sql::{Cell, Paging, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    account::{AllowList, KeyInfo, KeyPage, NewKey, PageQuery, Scope},
    error::check_name,
    json,
    limits::{FILTER_ITEMS_MAX, LIVE_KEYS_MAX},
    run::{Caller, CallerKind},
};

use crate::{books::Books, counters::Spend, message::Needs, passes::Pass};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    pub info: KeyInfo,
    hash: String,
    /// It may be behind: read [`Books::key_spend`].
    spend: Spend,
    /// The pass that the caller showed in place of the key.
    #[serde(skip)]
    pub pass: Option<Pass>,
}

/// An authenticated actor.
pub enum Who {
    Admin,
    Key(Box<Key>),
}

impl Who {
    /// The key whose runs alone it may read, if it may not read them all.
    pub fn confined_to(&self) -> Option<&str> {
        match self {
            Self::Key(key) if !key.has(Scope::Manage) => Some(&key.info.key_id),
            _ => None,
        }
    }

    /// The app whose runs alone it may read.
    pub fn app_id(&self) -> Option<&str> {
        self.key().ok()?.app().map(|(pass, _)| pass.id.as_str())
    }

    pub fn may_see(&self, key_id: &str, app_id: Option<&str>) -> bool {
        self.confined_to().is_none_or(|own| own == key_id) && self.app_id().is_none_or(|own| Some(own) == app_id)
    }

    pub fn may_read(&self, run: &Run) -> bool {
        self.may_see(&run.caller.key_id, run.app_id.as_deref())
    }

    pub fn key(&self) -> Result<&Key, ApiError> {
        match self {
            Self::Key(key) => Ok(key),
            Self::Admin => Err(ApiError::unauthorized("This needs an account's key, not the admin token.")),
        }
    }
}

pub fn unknown_key() -> ApiError {
    ApiError::unauthorized("The key is not valid.")
}

pub fn forbidden(message: String, advice: &str) -> ApiError {
    ApiError::new(Code::Forbidden, message, Hint::new(HintCode::AskOwner, advice))
}

impl Key {
    pub fn app(&self) -> Option<(&Pass, &Consent)> {
        self.pass.as_ref().and_then(|pass| Some((pass, pass.consent.as_ref()?)))
    }

    pub fn has(&self, scope: Scope) -> bool {
        self.info.scopes.contains(&scope) && self.app().is_none_or(|(_, consent)| consent.scopes.contains(&scope))
    }

    pub fn caller(&self) -> Caller {
        let name = self.app().map_or(&self.info.name, |(_, consent)| &consent.name).clone();
        Caller {
            kind: self.pass.as_ref().map_or(CallerKind::ApiKey, Pass::kind),
            name,
            key_id: self.info.key_id.clone(),
        }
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

    pub fn check_allowed(&self, tool_id: &str, provider: &str) -> Result<(), ApiError> {
        let KeyInfo { allowed_tools, allowed_providers, .. } = &self.info;
        let lists = |list: &Option<Vec<String>>, id: &str| list.iter().flatten().any(|allowed| allowed == id);
        if !self.has_allow_list() || lists(allowed_tools, tool_id) || lists(allowed_providers, provider) {
            return Ok(());
        }
        Err(forbidden(format!("This key may not run `{tool_id}`."), "Use an allowed tool, or ask the account's owner.")
            .with("allowed_tools", allowed_tools)
            .with("allowed_providers", allowed_providers))
    }

    fn check(&self) -> Result<(), ApiError> {
        for (field, list) in
            [("allowed_tools", &self.info.allowed_tools), ("allowed_providers", &self.info.allowed_providers)]
        {
            if list.as_ref().is_some_and(|list| list.len() > FILTER_ITEMS_MAX) {
                return Err(ApiError::invalid(field, format!("may have at most {FILTER_ITEMS_MAX} items")));
            }
            list.iter().flatten().try_for_each(|id| check_name(field, id))?;
        }
        if self.has(Scope::Manage) && (self.has_allow_list() || !self.info.budget.is_empty()) {
            return Err(ApiError::invalid(
                "scopes",
                "cannot have `manage` on a key with a budget or allow-list, which it could lift",
            ));
        }
        Ok(())
    }
}

impl Books {
    pub fn authenticate(&self, actor: &Actor, needs: Needs, now: Millis) -> Result<Who, TransactionError> {
        let key = match actor {
            Actor::Admin => return Ok(Who::Admin),
            Actor::Key { id, hash } => self.find_key(id)?.filter(|key| key.hash == *hash).ok_or_else(unknown_key)?,
            Actor::Delegate { id, hash, resource } => {
                let pass = self.pass(id)?.filter(|pass| pass.accepts(hash, resource, now));
                let pass = pass.ok_or_else(|| {
                    ApiError::unauthorized("The token has expired, has been revoked or is for another resource.")
                })?;
                let key = self.key(&pass.key_id)?;
                Key { pass: Some(pass), ..key }
            }
        };
        key.check_live(now)?;
        match needs {
            Needs::Admin => Err(ApiError::unauthorized("This needs the admin token.").into()),
            Needs::Scope(scope) if !key.has(scope) => {
                let message = format!("This needs the `{}` scope, which the key lacks.", json::name(&scope));
                Err(forbidden(message, "Ask the account's owner for a key that has it.")
                    .with("required_scope", scope)
                    .into())
            }
            _ => Ok(Who::Key(Box::new(key))),
        }
    }

    fn find_key(&self, id: &str) -> Result<Option<Key>, SqlError> {
        let mut last = self.last_key.borrow_mut();
        if last.as_ref().is_none_or(|key| key.info.key_id != id) {
            *last = self.sql.record("SELECT record FROM keys WHERE id = ?", &[id.into()])?;
        }
        Ok(last.clone())
    }

    pub fn key(&self, id: &str) -> Result<Key, TransactionError> {
        let hint = Hint::new(HintCode::FixRequest, "GET /v1/keys lists the account's keys.");
        Ok(self.find_key(id)?.ok_or_else(|| ApiError::new(Code::KeyNotFound, "The account has no such key.", hint))?)
    }

    pub fn key_spend<'a>(&'a self, key: &'a Key) -> &'a Spend {
        self.state.key_spend.get(&key.info.key_id).unwrap_or(&key.spend)
    }

    pub fn set_key_spend(&mut self, id: &str, spend: Spend) -> Result<(), TransactionError> {
        let Some((id, spend)) = self.state_mut().key_spend.put(id.to_owned(), spend) else { return Ok(()) };
        self.change_key(&id, |key| key.spend = spend).map(drop)
    }

    pub fn live_keys(&self, now: Millis) -> Result<Vec<Key>, SqlError> {
        self.sql.records("SELECT record FROM keys WHERE ends_at IS NULL OR ends_at > ?", &[now.into()])
    }

    pub fn change_key(&self, id: &str, change: impl FnOnce(&mut Key)) -> Result<Key, TransactionError> {
        let mut key = self.key(id)?;
        change(&mut key);
        key.check()?;
        let ends_at = key.info.revoked_at.or(key.info.expires_at);
        self.sql.run(
            "UPDATE keys SET ends_at = ?, record = ? WHERE id = ?",
            &[ends_at.into(), Cell::json(&key), id.into()],
        )?;
        self.last_key.replace(Some(key.clone()));
        Ok(key)
    }

    pub fn create_key(
        &self,
        key_id: String,
        hash: String,
        new: NewKey,
        now: Millis,
    ) -> Result<KeyInfo, TransactionError> {
        let NewKey { name, mut scopes, expires_at, budget, allowed_tools, allowed_providers } = new;
        check_name("name", &name)?;
        scopes.sort();
        scopes.dedup();
        if scopes.is_empty() {
            return Err(ApiError::invalid("scopes", "needs at least one of invoke, read and manage").into());
        }
        if expires_at.is_some_and(|end| end <= now) {
            return Err(ApiError::invalid("expires_at", "must be in the future").into());
        }
        if self.sql.number("SELECT count(*) FROM keys WHERE ends_at IS NULL OR ends_at > ?", &[now.into()])?
            >= LIVE_KEYS_MAX
        {
            let message = format!("The account has reached its limit of {LIVE_KEYS_MAX} live keys.");
            return Err(
                ApiError::new(Code::LimitReached, message, Hint::new(HintCode::AskOwner, "Revoke one first.")).into()
            );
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
            allowed_tools,
            allowed_providers,
            key: None,
        };
        let key = Key { info, hash, spend: Spend::default(), pass: None };
        key.check()?;
        let row = [(&key.info.key_id).into(), expires_at.into(), Cell::json(&key)];
        self.sql.run("INSERT INTO keys (id, ends_at, record) VALUES (?, ?, ?)", &row)?;
        Ok(key.info)
    }

    pub fn list_keys(&self, query: &PageQuery) -> Result<KeyPage, TransactionError> {
        let select = "SELECT record, seq FROM keys WHERE seq < ? ORDER BY seq DESC LIMIT ?";
        let (keys, next_cursor) =
            Paging::new(query.limit, query.cursor.as_deref())?.records::<Key>(&*self.sql, select, &[])?;
        Ok(KeyPage { keys: keys.into_iter().map(|key| key.info).collect(), next_cursor })
    }

    pub fn revoke_key(&self, id: &str, now: Millis) -> Result<KeyInfo, TransactionError> {
        self.sql.run("DELETE FROM passes WHERE key_id = ?", &[id.into()])?;
        Ok(self.change_key(id, |key| key.info.revoked_at = key.info.revoked_at.or(Some(now)))?.info)
    }

    pub fn set_allow_list(&self, id: &str, list: AllowList) -> Result<KeyInfo, TransactionError> {
        let set = |key: &mut Key| {
            (key.info.allowed_tools, key.info.allowed_providers) = (list.allowed_tools, list.allowed_providers)
        };
        Ok(self.change_key(id, set)?.info)
    }
}
