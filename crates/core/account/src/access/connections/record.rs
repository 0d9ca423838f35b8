//! One connection, as it is stored.

use serde::{Deserialize, Serialize};
use toolbooth_protocol::connection::{ConnectionName, Sealed};
use toolbooth_sql::Cell;
use toolbooth_wire::{
    Millis,
    connection::{ConnectionInfo, ConnectionKind, ConnectionStatus, ID_PREFIX, add_scopes},
};

/// A token is used for at least this long, so that a provider which gives it no time cannot keep us renewing.
const USE_MS_MIN: i64 = 500;

/// A person, or with `None` the account.
#[derive(Clone, Copy, PartialEq)]
pub struct Owner<'a>(pub Option<&'a str>);

impl<'a> Owner<'a> {
    pub const ACCOUNT: Self = Self(None);

    /// As the tables have it, since null equals nothing in SQL.
    pub fn text(self) -> &'a str {
        self.0.unwrap_or_default()
    }
}

impl From<Owner<'_>> for Cell {
    fn from(owner: Owner<'_>) -> Self {
        owner.text().into()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Connection {
    info: ConnectionInfo,
    /// Providers reword and leave out scopes, so only one that was never asked for is known to be missing.
    asked_scopes: Vec<String>,
    /// Goes up with each new key or token.
    token: u64,
    /// The number of the first token since it was last connected.
    first_token: u64,
    renew_at: Option<Millis>,
}

impl Connection {
    /// It has no key or token yet.
    pub fn new(nonce: &str, owner: Owner<'_>, of: &ConnectionName, now: Millis) -> Self {
        let info = ConnectionInfo {
            connection_id: format!("{ID_PREFIX}{nonce}"),
            provider: of.provider.clone(),
            name: of.name.clone(),
            kind: ConnectionKind::Key,
            status: ConnectionStatus::Dead,
            person_id: owner.0.map(String::from),
            identity: None,
            scopes: Vec::new(),
            created_at: now,
            updated_at: now,
        };
        Self { info, asked_scopes: Vec::new(), token: 0, first_token: 0, renew_at: None }
    }

    pub fn info(&self) -> &ConnectionInfo {
        &self.info
    }

    pub fn id(&self) -> &str {
        &self.info.connection_id
    }

    pub fn owner(&self) -> Owner<'_> {
        Owner(self.info.person_id.as_deref())
    }

    pub fn token(&self) -> u64 {
        self.token
    }

    /// It changes whenever the account at the provider may have.
    pub fn generation(&self) -> u64 {
        self.first_token
    }

    pub fn is_dead(&self) -> bool {
        self.info.status == ConnectionStatus::Dead
    }

    pub fn can_be_renewed(&self) -> bool {
        self.renew_at.is_some()
    }

    pub fn needs_renewal(&self, now: Millis) -> bool {
        !self.is_dead() && self.renew_at.is_some_and(|at| at <= now)
    }

    pub fn asked_scopes(&self) -> &[String] {
        &self.asked_scopes
    }

    /// Nothing is known of what a token that was made by hand may do.
    pub fn may_have(&self, scope: &String) -> bool {
        self.info.kind != ConnectionKind::Oauth || self.asked_scopes.contains(scope) || self.info.scopes.contains(scope)
    }

    pub fn connect(&mut self, sealed: &Sealed, asked_scopes: Vec<String>, now: Millis) {
        self.info.kind = sealed.kind;
        self.info.identity.clone_from(&sealed.identity);
        self.info.scopes.clone_from(&asked_scopes);
        self.info.updated_at = now;
        self.asked_scopes = asked_scopes;
        self.renew(sealed, now);
        self.first_token = self.token;
    }

    pub fn renew(&mut self, sealed: &Sealed, now: Millis) {
        self.info.status = ConnectionStatus::Active;
        self.token = self.token.saturating_add(1);
        self.renew_at = sealed.renew_at.map(|at| at.max(now.plus(USE_MS_MIN)));
        if let Some(scopes) = &sealed.scopes {
            self.info.scopes.clear();
            add_scopes(&mut self.info.scopes, scopes);
        }
    }

    pub fn renew_at_once(&mut self) {
        self.renew_at = Some(Millis::default());
    }

    pub fn die(&mut self) {
        self.info.status = ConnectionStatus::Dead;
    }
}
