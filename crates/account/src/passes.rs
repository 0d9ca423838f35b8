//! Passes: a browser's sign-in or an OAuth app's access. Each stands on a key, has at most its rights, spends from
//! its budgets and ends with it.

use serde::{Deserialize, Serialize};
use toolbooth_auth::{ACCESS_MS, Consent, Exchanged, SIGN_IN_MS, TokenExchange};
use toolbooth_sql::{Cell, SqlError, TransactionError};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode, Millis,
    account::{AppInfo, AppList, Budget, BudgetScope, Scope},
    limits::PASSES_PER_KEY_MAX,
    run::CallerKind,
    time::{DAY_MS, MINUTE_MS},
};

use crate::{
    books::Books,
    counters::Spend,
    keys::{Key, Who, forbidden},
};

const CODE_MS: i64 = 2 * MINUTE_MS;
/// An app that does not refresh for this long must ask again.
const IDLE_MS: i64 = 90 * DAY_MS;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pass {
    pub id: String,
    pub key_id: String,
    /// `None` for a sign-in.
    pub consent: Option<Consent>,
    pub spend: Spend,
    created_at: Millis,
    ends_at: Millis,
    /// Hashes, each with its end. The one before the newest still works, for requests that are under way.
    tokens: Vec<(String, Millis)>,
    /// The hash of the code or refresh token that may be exchanged next.
    next: Option<String>,
}

impl Pass {
    pub fn kind(&self) -> CallerKind {
        if self.consent.is_some() { CallerKind::Oauth } else { CallerKind::Session }
    }

    /// A token is for a resource and what is below it.
    pub fn accepts(&self, hash: &str, resource: &str, now: Millis) -> bool {
        let covers =
            |own: &str| resource.strip_prefix(own).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        self.tokens.iter().any(|(token, end)| token == hash && now < *end)
            && self.consent.as_ref().is_none_or(|consent| covers(&consent.resource))
    }
}

impl Books {
    pub fn pass(&self, id: &str) -> Result<Option<Pass>, SqlError> {
        self.sql.record("SELECT record FROM passes WHERE id = ?", &[id.into()])
    }

    pub fn store_pass(&self, pass: &Pass) -> Result<(), SqlError> {
        let row = [
            (&pass.id).into(),
            (&pass.key_id).into(),
            pass.consent.is_some().into(),
            pass.ends_at.into(),
            Cell::json(pass),
        ];
        self.sql.run("INSERT OR REPLACE INTO passes VALUES (?, ?, ?, ?, ?)", &row)
    }

    pub fn end_delegation(&self, id: &str) -> Result<(), SqlError> {
        self.sql.run("DELETE FROM passes WHERE id = ?", &[id.into()])
    }

    /// A key signs in, and a sign-in lets an app in. `hash` is of the cookie, or of the app's code.
    pub fn open_pass(
        &self,
        key: &Key,
        id: String,
        hash: String,
        mut consent: Option<Consent>,
        now: Millis,
    ) -> Result<(), TransactionError> {
        if key.caller().kind != if consent.is_some() { CallerKind::Session } else { CallerKind::ApiKey } {
            return Err(forbidden(
                "This credential cannot let another in.".to_owned(),
                "Sign in to the console with an API key.",
            )
            .into());
        }
        if let Some(Consent { scopes, .. }) = &mut consent {
            scopes.sort();
            scopes.dedup();
            if scopes.is_empty() || scopes.iter().any(|scope| *scope == Scope::Manage || !key.has(*scope)) {
                return Err(ApiError::invalid(
                    "scopes",
                    "must be `invoke`, `read` or both, and the key must have them",
                )
                .into());
            }
        }
        let crowded = "DELETE FROM passes WHERE key_id = ?1 AND (ends_at <= ?2 OR id IN
            (SELECT id FROM passes WHERE key_id = ?1 AND is_app = ?3 ORDER BY ends_at DESC LIMIT -1 OFFSET ?4))";
        self.sql.run(
            crowded,
            &[(&key.info.key_id).into(), now.into(), consent.is_some().into(), (PASSES_PER_KEY_MAX - 1).into()],
        )?;
        let (ends_at, tokens, next) = match consent {
            Some(_) => (now.plus(CODE_MS), Vec::new(), Some(hash)),
            None => (now.plus(SIGN_IN_MS), vec![(hash, now.plus(SIGN_IN_MS))], None),
        };
        Ok(self.store_pass(&Pass {
            id,
            key_id: key.info.key_id.clone(),
            consent,
            spend: Spend::default(),
            created_at: now,
            ends_at,
            tokens,
            next,
        })?)
    }

    /// The edge has checked the offered token's signature, so one that is not the next has been used before.
    pub fn exchange(&self, offer: TokenExchange, now: Millis) -> Result<Exchanged, TransactionError> {
        let refused = |cause: &str| Ok(Exchanged::Refused(cause.to_owned()));
        let live = self.pass(&offer.delegation_id)?.filter(|pass| now < pass.ends_at);
        let Some((mut pass, consent)) = live.and_then(|pass| pass.consent.clone().map(|consent| (pass, consent)))
        else {
            return refused("It has expired or been revoked.");
        };
        if self.key(&pass.key_id)?.check_live(now).is_err() {
            return refused("The key that approved it has ended.");
        }
        let differs =
            |offered: &Option<String>, agreed: &String| offered.as_ref().is_some_and(|offered| offered != agreed);
        if offer.client != consent.client
            || differs(&offer.challenge, &consent.challenge)
            || differs(&offer.redirect_uri, &consent.redirect_uri)
        {
            return refused("The client, verifier or redirect URI is not the one that it was issued for.");
        }
        if differs(&offer.resource, &consent.resource) {
            return Ok(Exchanged::OtherResource);
        }
        if pass.next != Some(offer.offered) {
            self.end_delegation(&pass.id)?;
            return refused("It was used before, so the app's access has been revoked.");
        }
        pass.tokens = pass.tokens.pop().into_iter().chain([(offer.access, now.plus(ACCESS_MS))]).collect();
        (pass.next, pass.ends_at) = (Some(offer.refresh), now.plus(IDLE_MS));
        self.store_pass(&pass)?;
        Ok(Exchanged::Granted(consent.scopes))
    }

    pub fn list_apps(&self, who: &Who, now: Millis) -> Result<AppList, SqlError> {
        let select = "SELECT passes.record FROM passes JOIN keys ON keys.id = key_id
            WHERE is_app = 1 AND passes.ends_at > ?1 AND coalesce(keys.ends_at > ?1, 1) ORDER BY passes.ends_at DESC";
        let passes: Vec<Pass> = self.sql.records(select, &[now.into()])?;
        let visible =
            passes.into_iter().filter(|pass| !pass.tokens.is_empty() && who.may_see(&pass.key_id, Some(&pass.id)));
        let info = |pass: Pass| {
            let Consent { name, scopes, budget, resource, .. } = pass.consent?;
            let standings = self.standings((BudgetScope::App, Some(&pass.id)), &budget, &pass.spend, now);
            Some(AppInfo {
                app_id: pass.id,
                name,
                key_id: pass.key_id,
                scopes,
                resource,
                created_at: pass.created_at,
                budget,
                standings,
            })
        };
        Ok(AppList { apps: visible.filter_map(info).collect() })
    }

    pub fn revoke_app(&self, who: &Who, id: &str) -> Result<(), TransactionError> {
        let hint = Hint::new(HintCode::FixRequest, "GET /v1/apps lists the connected apps.");
        let pass = self.pass(id)?.filter(|pass| pass.consent.is_some() && who.may_see(&pass.key_id, Some(id)));
        Ok(self.end_delegation(&pass.ok_or_else(|| ApiError::new(Code::NotFound, "There is no such app.", hint))?.id)?)
    }
}
