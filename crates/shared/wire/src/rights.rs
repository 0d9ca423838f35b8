//! What a credential may run, so that find can say so without asking its account each time.

use serde::{Deserialize, Serialize};

use crate::{account::AllowList, contract::Access};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rights {
    pub has_scope: bool,
    pub is_suspended: bool,
    pub allow_list: AllowList,
    /// Ids of tools and providers.
    pub grants: Vec<String>,
    pub providers_with_own_key: Vec<String>,
}

/// What a tool asks of its caller.
pub struct Needs<'a> {
    pub tool_id: &'a str,
    pub access: Access,
    pub takes_key: bool,
    pub lacks_operator_key: bool,
}

impl Rights {
    /// Why the credential cannot run the tool, if it cannot.
    pub fn obstacle(&self, tool: &Needs<'_>) -> Option<&'static str> {
        let provider = crate::text::provider_of(tool.tool_id);
        let has = |ids: &[String], wanted: &str| ids.iter().any(|id| id == wanted);
        let is_allowed = match (&self.allow_list.allowed_tools, &self.allow_list.allowed_providers) {
            (None, None) => true,
            (tools, providers) => {
                has(tools.as_deref().unwrap_or_default(), tool.tool_id)
                    || has(providers.as_deref().unwrap_or_default(), provider)
            }
        };
        let is_granted = has(&self.grants, tool.tool_id) || has(&self.grants, provider);
        if !self.has_scope {
            Some("The credential lacks the `invoke` scope.")
        } else if self.is_suspended {
            Some("The account is suspended.")
        } else if !is_allowed {
            Some("It is not on the key's allow-list.")
        } else if tool.takes_key && has(&self.providers_with_own_key, provider) {
            None
        } else if tool.lacks_operator_key {
            Some("It needs the account's own provider key.")
        } else if tool.access == Access::Granted && !is_granted {
            Some("It needs the operator's grant.")
        } else {
            None
        }
    }
}
