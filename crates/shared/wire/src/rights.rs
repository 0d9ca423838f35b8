//! What a credential may run, so that find can say so without asking its account each time.

use serde::{Deserialize, Serialize};

use crate::{
    account::{AllowList, is_allowed},
    connection::{Choice, Choices, ConnectionInfo, ConnectionStatus},
    contract::Access,
    text::{matches, provider_of},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rights {
    pub has_scope: bool,
    pub is_suspended: bool,
    pub allow_list: AllowList,
    /// The patterns of the tools that a rule denies whatever their input.
    pub banned_tools: Vec<String>,
    /// Ids of tools and providers.
    pub grants: Vec<String>,
    /// Its person's, and the account's.
    pub connections: Vec<ConnectionInfo>,
}

/// What a tool asks of its caller.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub tool_id: &'a str,
    pub access: Access,
    pub takes_key: bool,
    pub needs_connection: bool,
    pub lacks_operator_key: bool,
}

/// Why a credential cannot run a tool.
#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle<'a> {
    /// Its own person can remove it, by the link that a call gives.
    Connection(&'a str),
    /// A provider key of its own would remove it.
    Key(&'a str),
    Other(&'a str),
}

impl<'a> Obstacle<'a> {
    pub fn reason(self) -> &'a str {
        let (Self::Connection(reason) | Self::Key(reason) | Self::Other(reason)) = self;
        reason
    }
}

impl Rights {
    pub fn choices(&self, tool_id: &str, needs_connection: bool) -> Choices<'_> {
        Choices::new(&self.connections, provider_of(tool_id), needs_connection)
    }

    pub fn obstacle(&self, tool: &Needs<'_>) -> Option<Obstacle<'static>> {
        let AllowList { allowed_tools, allowed_providers } = &self.allow_list;
        let reason = if !self.has_scope {
            "The credential lacks the `invoke` scope."
        } else if self.is_suspended {
            "The account is suspended."
        } else if !is_allowed(allowed_tools.as_deref(), allowed_providers.as_deref(), tool.tool_id) {
            "It is not on the key's allow-list."
        } else if self.banned_tools.iter().any(|pattern| matches(pattern, tool.tool_id)) {
            "A rule forbids it."
        } else {
            return self.lack(tool);
        };
        Some(Obstacle::Other(reason))
    }

    fn lack(&self, tool: &Needs<'_>) -> Option<Obstacle<'static>> {
        let takes_own = tool.takes_key || tool.needs_connection;
        match self.choices(tool.tool_id, tool.needs_connection).choose(None) {
            Choice::One(info) if info.status == ConnectionStatus::Dead => {
                return Some(Obstacle::Connection(
                    "Its connection has ended. A call is free, and gives a link to mend it.",
                ));
            }
            Choice::One(_) | Choice::Several if takes_own => return None,
            _ => {}
        }
        let is_granted = self.grants.iter().any(|id| id == tool.tool_id || id == provider_of(tool.tool_id));
        if tool.lacks_operator_key {
            Some(Obstacle::Key("It needs the account's own provider key."))
        } else if tool.needs_connection {
            Some(Obstacle::Connection("It needs a connection. A call is free, and gives a link to make one."))
        } else if tool.access == Access::Granted && !is_granted {
            let reason = "It needs the operator's grant.";
            Some(if tool.takes_key { Obstacle::Key(reason) } else { Obstacle::Other(reason) })
        } else {
            None
        }
    }
}
