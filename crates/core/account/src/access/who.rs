//! Turns the credential in a message into a caller with rights.

use toolbooth_auth::{Actor, Consent, Holder};
use toolbooth_sql::TransactionError;
use toolbooth_wire::{
    ApiError, Millis,
    account::Scope,
    approval::ApprovalRule,
    json,
    routes::Guard,
    run::{Caller, CallerKind},
};

use super::{
    connections::Owner,
    delegations::{Delegation, Delegations},
    keys::{Key, Keys, forbidden},
    maker::Maker,
};

/// An authenticated actor.
pub enum Who {
    Admin,
    Bearer(Box<Bearer>),
}

/// Whoever showed a key, or a delegation in its place.
pub struct Bearer {
    key: Key,
    delegation: Option<Delegation>,
    /// For a member at the console: the keys that they have made, whose runs they may read too.
    made_keys: Vec<String>,
}

pub fn unknown_key() -> ApiError {
    ApiError::unauthorized("The key is not valid.")
}

impl Who {
    pub fn authenticate(
        actor: &Actor,
        keys: &Keys,
        delegations: &Delegations,
        now: Millis,
    ) -> Result<Self, TransactionError> {
        let bearer = match actor {
            Actor::Admin => return Ok(Self::Admin),
            Actor::Key { id, hash } => {
                let key = keys.find(id)?.filter(|key| key.has_hash(hash));
                Bearer::new(key.ok_or_else(unknown_key)?, None)
            }
            Actor::Delegate { id, hash, resource } => {
                let accepted = delegations.find(id)?.filter(|found| found.accepts(hash, resource, now));
                let Some(delegation) = accepted else {
                    let message = "The token has expired, has been revoked or is for another resource.";
                    return Err(ApiError::unauthorized(message).into());
                };
                Bearer::new(keys.get(delegation.key_id())?, Some(delegation))
            }
        };
        Self::if_live(bearer, keys, now)
    }

    /// For a credential that was accepted earlier. It is refused if it has ended since.
    pub fn holding(
        holder: &Holder,
        keys: &Keys,
        delegations: &Delegations,
        now: Millis,
    ) -> Result<Self, TransactionError> {
        let bearer = match holder {
            Holder::Operator => return Ok(Self::Admin),
            Holder::Key(id) => Bearer::new(keys.find(id)?.ok_or_else(unknown_key)?, None),
            Holder::Delegate(id) => {
                let live = delegations.find(id)?.filter(|found| found.is_live(now));
                let delegation = live.ok_or_else(|| ApiError::unauthorized("The sign-in or the app has ended."))?;
                Bearer::new(keys.get(delegation.key_id())?, Some(delegation))
            }
        };
        Self::if_live(bearer, keys, now)
    }

    fn if_live(mut bearer: Bearer, keys: &Keys, now: Millis) -> Result<Self, TransactionError> {
        bearer.key.check_live(now)?;
        if let Some(person_id) = bearer.member_at_console() {
            bearer.made_keys = keys.ids_of_person(person_id)?;
        }
        Ok(Self::Bearer(Box::new(bearer)))
    }

    /// The operator passes every guard.
    pub fn check(&self, guard: Guard) -> Result<(), ApiError> {
        let Self::Bearer(bearer) = self else { return Ok(()) };
        match guard {
            Guard::Open | Guard::AnyKey => Ok(()),
            Guard::Admin => Err(ApiError::unauthorized("This needs the admin token.")),
            Guard::Scope(scope) if bearer.has(scope) => Ok(()),
            Guard::Scope(scope) => {
                let message = format!("This needs the `{}` scope, which the key lacks.", json::name(&scope));
                let error = forbidden(message, "Ask the account's owner for a key that has it.");
                Err(error.with("required_scope", scope))
            }
        }
    }

    pub fn bearer(&self) -> Result<&Bearer, ApiError> {
        match self {
            Self::Bearer(bearer) => Ok(bearer),
            Self::Admin => Err(ApiError::unauthorized("This needs an account's key, not the admin token.")),
        }
    }

    pub fn manages(&self) -> bool {
        self.check(Guard::Scope(Scope::Manage)).is_ok()
    }

    /// The person, if it is the sign-in of a member who is not an owner.
    pub fn member_at_console(&self) -> Option<&str> {
        self.bearer().ok()?.member_at_console()
    }

    /// The keys whose runs alone it may read, if it may not read them all.
    pub fn confined_to_keys(&self) -> Option<Vec<&str>> {
        let bearer = self.bearer().ok().filter(|bearer| !bearer.has(Scope::Manage))?;
        Some(bearer.made_keys.iter().map(String::as_str).chain([bearer.key.id()]).collect())
    }

    /// The app whose runs alone it may read.
    pub fn confined_to_app(&self) -> Option<&Delegation> {
        match self {
            Self::Bearer(bearer) => bearer.app(),
            Self::Admin => None,
        }
    }

    pub fn may_see(&self, key_id: &str, app_id: Option<&str>) -> bool {
        let sees_key = self.confined_to_keys().is_none_or(|own| own.contains(&key_id));
        let sees_app = self.confined_to_app().is_none_or(|own| Some(own.id()) == app_id);
        sees_key && sees_app
    }

    pub fn may_read<'a>(&self, work: impl Into<Maker<'a>>) -> bool {
        let maker = work.into();
        self.may_see(maker.key_id, maker.app_id) || self.bearer().is_ok_and(|bearer| bearer.made(maker))
    }
}

impl Bearer {
    pub fn new(key: Key, delegation: Option<Delegation>) -> Self {
        Self { key, delegation, made_keys: Vec::new() }
    }

    fn member_at_console(&self) -> Option<&str> {
        let is_member = self.key.is_personal() && self.kind() == CallerKind::Session && !self.has(Scope::Manage);
        self.key.person_id().filter(|_| is_member)
    }

    /// Whose connections it uses, beside the account's.
    pub fn owner(&self) -> Owner<'_> {
        self.key.owner()
    }

    pub fn key(&self) -> &Key {
        &self.key
    }

    /// Its delegation, if that is an app's.
    pub fn app(&self) -> Option<&Delegation> {
        self.delegation.as_ref().filter(|delegation| delegation.consent().is_some())
    }

    /// Whether a run or batch is this credential's own. An app also has those that it made before it connected again.
    pub fn made<'a>(&self, work: impl Into<Maker<'a>>) -> bool {
        let maker = work.into();
        if maker.key_id != self.key.id() {
            return false;
        }
        let Some(app) = self.app() else { return maker.app_id.is_none() };
        let is_inherited = maker.app_client == app.client() && maker.at <= app.created_at();
        maker.app_id == Some(app.id()) || is_inherited
    }

    pub fn consent(&self) -> Option<&Consent> {
        self.delegation.as_ref()?.consent()
    }

    pub fn has(&self, scope: Scope) -> bool {
        let is_consented = self.consent().is_none_or(|consent| consent.scopes.contains(&scope));
        is_consented && self.key.info().scopes.contains(&scope)
    }

    /// The key's and the app's together.
    pub fn approval_rule(&self) -> ApprovalRule {
        let of_app = self.consent().and_then(|consent| consent.approval);
        self.key.info().approval.unwrap_or_default().with(of_app.unwrap_or_default())
    }

    pub fn kind(&self) -> CallerKind {
        self.delegation.as_ref().map_or(CallerKind::ApiKey, Delegation::kind)
    }

    pub fn caller(&self) -> Caller {
        let name = self.consent().map_or(&self.key.info().name, |consent| &consent.name);
        Caller {
            kind: self.kind(),
            name: name.clone(),
            key_id: self.key.id().to_owned(),
            person_id: self.key.info().person_id.clone(),
        }
    }

    /// A key signs in, and a sign-in lets an app in.
    pub fn delegate(
        &self,
        id: String,
        hash: String,
        mut consent: Option<Consent>,
        now: Millis,
    ) -> Result<Delegation, ApiError> {
        let needed = if consent.is_some() { CallerKind::Session } else { CallerKind::ApiKey };
        if self.kind() != needed {
            let message = "This credential cannot let another in.".to_owned();
            return Err(forbidden(message, "Sign in to the console with an API key."));
        }
        if let Some(Consent { scopes, .. }) = &mut consent {
            scopes.sort();
            scopes.dedup();
            let asks_too_much = scopes.iter().any(|scope| *scope == Scope::Manage || !self.has(*scope));
            if scopes.is_empty() || asks_too_much {
                return Err(ApiError::invalid(
                    "scopes",
                    "must be `invoke`, `read` or both, and the key must have them",
                ));
            }
        }
        Ok(Delegation::new(id, self.key.id().to_owned(), hash, consent, now))
    }
}
