//! Delegations: a browser's sign-in or an OAuth app's access. Each stands on a key, has at most its rights, spends
//! from its budgets and ends with it. Their table is called `passes`.

use std::{collections::BTreeMap, rc::Rc};

use serde::{Deserialize, Serialize};
use toolbooth_auth::{ACCESS_MS, Consent, Exchanged, SIGN_IN_MS, TokenExchange};
use toolbooth_sql::{Cell, SqlError, TransactionError};
use toolbooth_wire::{DAY_MS, MINUTE_MS, Millis, account::Scope, limits::DELEGATIONS_PER_KEY_MAX, run::CallerKind};

use super::{keys::Keys, maker::Maker};
use crate::store::{Spend, Store};

const CODE_MS: i64 = 2 * MINUTE_MS;
/// An app that does not refresh for this long must ask again.
const IDLE_MS: i64 = 90 * DAY_MS;
/// A host's windows refresh at once, and retry a lost answer. So a used refresh token gives its successor this long.
const GRACE_MS: i64 = 2 * MINUTE_MS;
const IN_GRACE_MAX: usize = 8;
const REPLACED_MAX: usize = 50;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Delegation {
    id: String,
    key_id: String,
    /// `None` for a sign-in.
    consent: Option<Consent>,
    /// An app's is read from `app_spend`, where it outlives each connection of its client.
    spend: Spend,
    created_at: Millis,
    ends_at: Millis,
    /// Hashes, each with its end. The one before the newest still works, for requests that are under way.
    tokens: Vec<(String, Millis)>,
    /// The hash of the code or refresh token that may be exchanged next.
    next: Option<String>,
    /// The hashes of refresh tokens that were just used, the newest first, each with the end of its grace.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    in_grace: Vec<(String, Millis)>,
    /// The connections whose place it has taken, the latest first. Their waiting runs and upload links go on under it,
    /// so one that may not invoke has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replaces: Vec<String>,
}

impl Delegation {
    /// `hash` is of the cookie, or of the app's code.
    pub fn new(id: String, key_id: String, hash: String, consent: Option<Consent>, now: Millis) -> Self {
        let is_app = consent.is_some();
        let ends_at = now.plus(if is_app { CODE_MS } else { SIGN_IN_MS });
        let spend = Spend::default();
        let mut new = Self {
            id,
            key_id,
            consent,
            spend,
            created_at: now,
            ends_at,
            tokens: Vec::new(),
            next: None,
            in_grace: Vec::new(),
            replaces: Vec::new(),
        };
        if is_app {
            new.next = Some(hash);
        } else {
            new.tokens.push((hash, ends_at));
        }
        new
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn key_id(&self) -> &str {
        &self.key_id
    }

    pub fn consent(&self) -> Option<&Consent> {
        self.consent.as_ref()
    }

    pub fn client(&self) -> Option<&str> {
        Some(&self.consent()?.client)
    }

    pub fn spend(&self) -> &Spend {
        &self.spend
    }

    pub fn created_at(&self) -> Millis {
        self.created_at
    }

    pub fn kind(&self) -> CallerKind {
        if self.consent.is_some() { CallerKind::Oauth } else { CallerKind::Session }
    }

    pub fn is_live(&self, now: Millis) -> bool {
        now < self.ends_at
    }

    fn is_current(&self, hash: &str, now: Millis) -> bool {
        self.tokens.iter().any(|(token, end)| token == hash && now < *end)
    }

    pub fn accepts(&self, hash: &str, resource: &str, now: Millis) -> bool {
        self.is_current(hash, now) && self.consent().is_none_or(|consent| covers(&consent.resource, resource))
    }

    fn is_in_grace(&self, hash: &str, now: Millis) -> bool {
        self.in_grace.iter().any(|(used, until)| used == hash && now < *until)
    }

    /// Later refreshes may have pushed the successor's access token out.
    fn repeat(&mut self, offer: TokenExchange, now: Millis) {
        if !self.is_current(&offer.access, now) && self.tokens.len() <= IN_GRACE_MAX {
            self.tokens.insert(0, (offer.access, now.plus(ACCESS_MS)));
        }
    }

    /// The earlier connections could call until now, so it dates from now and not from its consent.
    fn take_over(&mut self, earlier: Vec<Self>, now: Millis) {
        self.created_at = now;
        if self.consent().is_some_and(|consent| consent.scopes.contains(&Scope::Invoke)) {
            let ids = earlier.into_iter().flat_map(|earlier| std::iter::once(earlier.id).chain(earlier.replaces));
            self.replaces = ids.take(REPLACED_MAX).collect();
        }
    }

    fn renew(&mut self, offer: TokenExchange, now: Millis) {
        let is_refresh = offer.challenge.is_none();
        if is_refresh {
            self.in_grace.retain(|(_, until)| now < *until);
            self.in_grace.insert(0, (offer.offered, now.plus(GRACE_MS)));
            self.in_grace.truncate(IN_GRACE_MAX);
        }
        let previous = self.tokens.pop();
        self.tokens = previous.into_iter().collect();
        self.tokens.push((offer.access, now.plus(ACCESS_MS)));
        self.next = Some(offer.refresh);
        self.ends_at = now.plus(IDLE_MS);
    }
}

/// A token is for a resource and what is below it.
fn covers(own: &str, resource: &str) -> bool {
    resource.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn differs(offered: Option<&String>, agreed: &String) -> bool {
    offered.is_some_and(|offered| offered != agreed)
}

fn is_from_its_client(offer: &TokenExchange, consent: &Consent) -> bool {
    offer.client == consent.client
        && !differs(offer.challenge.as_ref(), &consent.challenge)
        && !differs(offer.redirect_uri.as_ref(), &consent.redirect_uri)
}

/// Each record with what its key and client have spent.
const WITH_SPEND: &str = "SELECT json_set(passes.record, '$.spend',
        json(coalesce(app_spend.record, json_extract(passes.record, '$.spend'))))
    FROM passes LEFT JOIN app_spend
        ON app_spend.key_id = passes.key_id AND client = json_extract(passes.record, '$.consent.client')";
const OF_CLIENT: &str = "passes.key_id = ?1 AND json_extract(passes.record, '$.consent.client') = ?2";
/// Its code has been exchanged.
const IS_CONNECTED: &str = "json_array_length(passes.record, '$.tokens') > 0";

pub struct Delegations {
    store: Rc<Store>,
}

impl Delegations {
    pub fn new(store: &Rc<Store>) -> Self {
        Self { store: store.clone() }
    }

    pub fn find(&self, id: &str) -> Result<Option<Delegation>, SqlError> {
        self.store.record(&format!("{WITH_SPEND} WHERE id = ?"), &[id.into()])
    }

    /// The app that made the work or, if that has connected again since, the one that took its place.
    pub fn app_of(&self, maker: Maker<'_>) -> Result<Option<Delegation>, SqlError> {
        let Some(app_id) = maker.app_id else { return Ok(None) };
        if let Some(app) = self.find(app_id)? {
            return Ok(Some(app));
        }
        let connections = self.connections(maker.key_id, maker.app_client)?;
        Ok(connections.into_iter().find(|app| app.replaces.iter().any(|id| id == app_id)))
    }

    fn connections(&self, key_id: &str, client: Option<&str>) -> Result<Vec<Delegation>, SqlError> {
        let select = format!("{WITH_SPEND} WHERE {OF_CLIENT} AND {IS_CONNECTED}");
        self.store.records(&select, &[key_id.into(), client.into()])
    }

    /// The apps that have exchanged their code and whose key is live, the most recently renewed first. They can be
    /// narrowed to some keys or one app.
    pub fn connected_apps(
        &self,
        key_ids: Option<Vec<&str>>,
        app_id: Option<&str>,
        most: usize,
        now: Millis,
    ) -> Result<Vec<Delegation>, SqlError> {
        let select = format!(
            "{WITH_SPEND} JOIN keys ON keys.id = passes.key_id
            WHERE is_app = 1 AND passes.ends_at > ?1 AND coalesce(keys.ends_at > ?1, 1) AND {IS_CONNECTED}
            AND (?2 IS NULL OR passes.key_id IN (SELECT value FROM json_each(?2))) AND passes.id = coalesce(?3, passes.id)
            ORDER BY passes.ends_at DESC LIMIT ?4"
        );
        let key_ids = key_ids.map(|ids| Cell::json(&ids));
        self.store.records(&select, &[now.into(), key_ids.into(), app_id.into(), (most as i64).into()])
    }

    /// It makes room by ending those of its key and kind that would end soonest.
    pub fn add(&mut self, new: &Delegation, now: Millis) -> Result<(), SqlError> {
        let evict = "DELETE FROM passes WHERE key_id = ?1 AND (ends_at <= ?2 OR id IN
            (SELECT id FROM passes WHERE key_id = ?1 AND is_app = ?3 ORDER BY ends_at DESC LIMIT -1 OFFSET ?4))";
        let kept = DELEGATIONS_PER_KEY_MAX - 1;
        self.store.run(evict, &[new.key_id().into(), now.into(), new.consent.is_some().into(), kept.into()])?;
        self.save(new)
    }

    fn save(&mut self, delegation: &Delegation) -> Result<(), SqlError> {
        let row = [
            delegation.id().into(),
            delegation.key_id().into(),
            delegation.consent.is_some().into(),
            delegation.ends_at.into(),
            Cell::json(delegation),
        ];
        self.store.run("INSERT OR REPLACE INTO passes VALUES (?, ?, ?, ?, ?)", &row)
    }

    pub fn end(&mut self, id: &str) -> Result<(), SqlError> {
        self.store.run("DELETE FROM passes WHERE id = ?", &[id.into()])
    }

    /// Ends every connection of the app's client that stands on its key.
    pub fn disconnect(&mut self, app: &Delegation) -> Result<(), SqlError> {
        self.store.run(&format!("DELETE FROM passes WHERE {OF_CLIENT}"), &[app.key_id().into(), app.client().into()])
    }

    /// Ends it if `hash` is of one of its tokens that still works.
    pub fn end_for_holder(&mut self, id: &str, hash: &str, now: Millis) -> Result<(), SqlError> {
        let Some(found) = self.find(id)? else { return Ok(()) };
        if found.is_current(hash, now) || found.next.as_deref() == Some(hash) {
            self.end(id)?;
        }
        Ok(())
    }

    pub fn end_all_of_key(&mut self, key_id: &str) -> Result<(), SqlError> {
        self.store.run("DELETE FROM passes WHERE key_id = ?", &[key_id.into()])
    }

    /// It counts even if the app has been disconnected, as it may connect again.
    pub fn count_spend(&mut self, maker: Maker<'_>, change: impl Fn(&mut Spend)) -> Result<(), SqlError> {
        let client = match maker.app_client {
            Some(client) => Some(client.to_owned()),
            None => self.app_of(maker)?.and_then(|app| app.consent).map(|consent| consent.client),
        };
        let Some(client) = client else { return Ok(()) };
        let select = "SELECT record FROM app_spend WHERE key_id = ? AND client = ?";
        let mut spend: Spend = self.store.record(select, &[maker.key_id.into(), (&client).into()])?.unwrap_or_default();
        change(&mut spend);
        let row = [maker.key_id.into(), (&client).into(), Cell::json(&spend)];
        self.store.run("INSERT OR REPLACE INTO app_spend VALUES (?, ?, ?)", &row)
    }

    /// For an account that kept each connection's spend in its own record.
    pub fn gather_spend(&mut self) -> Result<(), SqlError> {
        let mut by_client: BTreeMap<(String, String), Spend> = BTreeMap::new();
        let select = "SELECT key_id, json_extract(record, '$.consent.client'), json_extract(record, '$.spend')
            FROM passes WHERE is_app = 1";
        for row in self.store.query(select, &[])? {
            let [key_id, client] = [0, 1].map(|column| row.text(column).unwrap_or_default().to_owned());
            by_client.entry((key_id, client)).or_default().add(&row.json(2)?);
        }
        for ((key_id, client), spend) in &by_client {
            let row = [key_id.into(), client.into(), Cell::json(spend)];
            self.store.run("INSERT OR IGNORE INTO app_spend VALUES (?, ?, ?)", &row)?;
        }
        Ok(())
    }

    /// The edge has checked the offered token's signature, so one that is not the next has been used before.
    pub fn exchange(&mut self, offer: TokenExchange, keys: &Keys, now: Millis) -> Result<Exchanged, TransactionError> {
        const GONE: &str = "It has expired or been revoked.";
        let refused = |cause: &str| Ok(Exchanged::Refused(cause.to_owned()));
        let live = self.find(&offer.delegation_id)?.filter(|app| app.is_live(now));
        let Some(mut app) = live else { return refused(GONE) };
        let Some(consent) = app.consent.clone() else { return refused(GONE) };
        if keys.get(&app.key_id)?.check_live(now).is_err() {
            return refused("The key that approved it has ended.");
        }
        if !is_from_its_client(&offer, &consent) {
            return refused("The client, verifier or redirect URI is not the one that it was issued for.");
        }
        if differs(offer.resource.as_ref(), &consent.resource) {
            return Ok(Exchanged::OtherResource);
        }
        if app.next.as_ref() == Some(&offer.offered) {
            let is_connecting = app.tokens.is_empty();
            if is_connecting {
                app.take_over(self.connections(app.key_id(), app.client())?, now);
                self.disconnect(&app)?;
            }
            app.renew(offer, now);
        } else if app.is_in_grace(&offer.offered, now) {
            app.repeat(offer, now);
        } else {
            self.end(&app.id)?;
            return refused("It was used before, so the app's access has been revoked.");
        }
        self.save(&app)?;
        Ok(Exchanged::Granted(consent.scopes))
    }
}
