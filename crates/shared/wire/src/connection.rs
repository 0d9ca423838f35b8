//! Connections: a person's own account at a provider, or the account's.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApiError, Millis,
    credential::{CredentialForm, NewCredential},
    limits::{CONNECTION_NAME_CHARS_MAX, SCOPE_BYTES_MAX},
};

pub const DEFAULT_NAME: &str = "default";
pub const ID_PREFIX: &str = "con_";

/// With `secret`, `secrets` or `variables` it stores a key. Without them it begins the provider's OAuth flow.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewConnection {
    pub provider: String,
    /// Such as `work`. The default is `default`. One that exists is connected anew.
    pub name: Option<String>,
    /// Let all of the account's keys and apps use it. It needs `manage`.
    pub shared: Option<bool>,
    /// To ask for on top of the provider's usual ones. The default is those that calls have lacked.
    pub scopes: Option<Vec<String>>,
    /// The provider's API key or, where the provider takes only OAuth, a token that is made by hand.
    pub secret: Option<String>,
    pub secrets: Option<BTreeMap<String, String>>,
    pub variables: Option<BTreeMap<String, String>>,
}

impl NewConnection {
    pub fn checked_name(&self) -> Result<String, ApiError> {
        let name = self.name.as_deref().map(str::trim).filter(|name| !name.is_empty()).unwrap_or(DEFAULT_NAME);
        let is_allowed = |letter: char| letter.is_alphanumeric() || " -_.@".contains(letter);
        if name.chars().count() > CONNECTION_NAME_CHARS_MAX || !name.chars().all(is_allowed) {
            let rule = format!("must be up to {CONNECTION_NAME_CHARS_MAX} letters, digits, spaces and any of -_.@");
            return Err(ApiError::invalid("name", rule));
        }
        if name.to_lowercase().starts_with(ID_PREFIX) {
            return Err(ApiError::invalid("name", format!("cannot start with `{ID_PREFIX}`, as ids do")));
        }
        Ok(name.to_lowercase())
    }

    pub fn checked_scopes(&self) -> Result<Option<Vec<String>>, ApiError> {
        let Some(scopes) = self.scopes.clone() else { return Ok(None) };
        if !scopes.iter().all(|scope| is_scope(scope)) || scopes.concat().len() > SCOPE_BYTES_MAX {
            let rule = format!("must be scopes with no space in them, of up to {SCOPE_BYTES_MAX} bytes in all");
            return Err(ApiError::invalid("scopes", rule));
        }
        Ok(Some(scopes))
    }

    pub fn key(&self) -> Option<NewCredential> {
        let is_given = self.secret.is_some() || self.secrets.is_some() || self.variables.is_some();
        is_given.then(|| NewCredential {
            secret: self.secret.clone(),
            secrets: self.secrets.clone().unwrap_or_default(),
            variables: self.variables.clone().unwrap_or_default(),
        })
    }
}

/// As RFC 6749 defines one.
pub fn is_scope(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
}

/// Those of `more` that are new, as far as they fit the limit.
pub fn add_scopes(scopes: &mut Vec<String>, more: impl IntoIterator<Item = impl AsRef<str>>) {
    let mut bytes: usize = scopes.iter().map(String::len).sum();
    for scope in more {
        let scope = scope.as_ref();
        let is_new = is_scope(scope) && scopes.iter().all(|known| known != scope);
        if is_new && bytes.saturating_add(scope.len()) <= SCOPE_BYTES_MAX {
            bytes = bytes.saturating_add(scope.len());
            scopes.push(scope.to_owned());
        }
    }
}

/// It has one of the two.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Connecting {
    /// Open it within ten minutes, in the browser that got this answer and its cookie.
    pub authorization_url: Option<String>,
    /// The key that has been stored.
    pub connection: Option<ConnectionInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionKind {
    Oauth,
    /// A token that was made by hand, in place of the OAuth flow.
    Token,
    Key,
}

impl ConnectionKind {
    /// Whether it serves the tools that need a connection, or else those that take a key.
    pub fn is_token(self) -> bool {
        self != Self::Key
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ConnectionStatus {
    Active,
    /// The provider no longer takes it, so it must be connected again.
    Dead,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionInfo {
    pub connection_id: String,
    pub provider: String,
    pub name: String,
    pub kind: ConnectionKind,
    pub status: ConnectionStatus,
    /// Whose it is. Null for the account's, which all its keys and apps may use.
    pub person_id: Option<String>,
    /// What the provider calls the account that was connected. Only those who may use it see this, and its scopes.
    pub identity: Option<String>,
    pub scopes: Vec<String>,
    pub created_at: Millis,
    /// When it was last connected.
    pub updated_at: Millis,
}

impl ConnectionInfo {
    pub fn in_brief(&self) -> ConnectionUse {
        let (connection_id, name) = (self.connection_id.clone(), self.name.clone());
        ConnectionUse { connection_id, name, shared: self.person_id.is_none() }
    }
}

/// Newest first: the caller's and the account's or, with `manage`, everyone's.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionPage {
    pub connections: Vec<ConnectionInfo>,
    pub next_cursor: Option<String>,
    /// On the first page: each provider that can be connected, or takes a key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub providers: Vec<CredentialForm>,
    /// By provider: what calls have lacked that a connection of the caller's own would serve.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lacked_scopes: BTreeMap<String, Vec<String>>,
    /// With `manage`, the same for the account's connections.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub lacked_shared_scopes: BTreeMap<String, Vec<String>>,
}

/// The connection that a call is made with.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ConnectionUse {
    pub connection_id: String,
    pub name: String,
    /// It is the account's, and not a person's.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
}

/// Which of the caller's connections a tool would use.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct ToolConnection {
    /// Absent if the call must name one of `choices`.
    pub name: Option<String>,
    pub identity: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shared: bool,
    /// What `connection` can be, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

/// A caller's connections that would suit one tool: their own, and the account's.
pub struct Choices<'a>(Vec<&'a ConnectionInfo>);

pub enum Choice<'a> {
    None,
    One(&'a ConnectionInfo),
    Several,
}

impl<'a> Choices<'a> {
    /// `usable` has nobody's but the caller's and the account's.
    pub fn new(usable: impl IntoIterator<Item = &'a ConnectionInfo>, provider: &str, takes_token: bool) -> Self {
        let suits = |info: &&ConnectionInfo| info.provider == provider && info.kind.is_token() == takes_token;
        let mut all: Vec<&ConnectionInfo> = usable.into_iter().filter(suits).collect();
        all.sort_by_key(|info| (info.person_id.is_none(), &info.name));
        Self(all)
    }

    /// `wanted` is a name or an id. The account's stand in only for someone who has none of their own, even a dead one.
    pub fn choose(&self, wanted: Option<&str>) -> Choice<'a> {
        let wanted = wanted.map(|name| name.trim().to_lowercase());
        let is_wanted = |info: &&ConnectionInfo| {
            wanted.as_ref().is_none_or(|name| [&info.name, &info.connection_id].contains(&name))
        };
        let mut fitting = self.0.iter().copied().filter(is_wanted);
        match (fitting.next(), fitting.next()) {
            (None, _) => Choice::None,
            (Some(first), Some(second)) if first.person_id == second.person_id => Choice::Several,
            (Some(first), _) => Choice::One(first),
        }
    }

    /// What picks each. That is its id, if one of the caller's own has its name.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = Vec::new();
        for info in &self.0 {
            names.push(if names.contains(&info.name) { &info.connection_id } else { &info.name }.clone());
        }
        names
    }

    pub fn shown(&self) -> Option<ToolConnection> {
        let choices = if self.0.len() > 1 { self.names() } else { Vec::new() };
        match self.choose(None) {
            Choice::None => None,
            Choice::Several => Some(ToolConnection { choices, ..ToolConnection::default() }),
            Choice::One(info) => Some(ToolConnection {
                name: Some(info.name.clone()),
                identity: info.identity.clone(),
                shared: info.person_id.is_none(),
                choices,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn connection(number: usize, name: &str, is_shared: bool) -> ConnectionInfo {
        ConnectionInfo {
            connection_id: format!("con_{number}"),
            provider: "p".to_owned(),
            name: name.to_owned(),
            kind: ConnectionKind::Oauth,
            status: ConnectionStatus::Active,
            person_id: (!is_shared).then(|| "per_1".to_owned()),
            identity: None,
            scopes: Vec::new(),
            created_at: Millis(0),
            updated_at: Millis(0),
        }
    }

    #[test]
    fn each_listed_name_picks_its_own_connection_and_none_is_guessed() {
        let possible = [("work", false), ("home", false), ("work", true), ("team", true)];
        for subset in 0..16 {
            let present = possible.iter().enumerate().filter(|(number, _)| subset >> number & 1 == 1);
            let all: Vec<_> = present.map(|(number, (name, is_shared))| connection(number, name, *is_shared)).collect();
            let choices = Choices::new(&all, "p", true);
            for (name, info) in choices.names().iter().zip(&choices.0) {
                assert!(matches!(choices.choose(Some(&name.to_uppercase())), Choice::One(one) if one == *info));
            }
            assert!(matches!(choices.choose(Some("other")), Choice::None));

            let own = all.iter().filter(|info| info.person_id.is_some()).count();
            match (choices.choose(None), if own > 0 { own } else { all.len() }) {
                (Choice::None, 0) | (Choice::Several, 2) => {}
                (Choice::One(one), 1) => assert_eq!(one.person_id.is_some(), own == 1),
                _ => panic!("{all:?}"),
            }
            assert!(Choices::new(&all, "p", false).shown().is_none());
        }
    }
}
