//! Who is calling, and what they may do.

pub mod approvals;
mod delegations;
pub mod keys;
mod maker;
mod members;
mod profile;
mod provider_keys;
pub mod who;

pub use self::{
    approvals::Approvals,
    delegations::{Delegation, Delegations},
    keys::{Key, Keys},
    maker::Maker,
    members::{Member, Members},
    profile::Profile,
    provider_keys::ProviderKeys,
    who::{Bearer, Who},
};

use toolbooth_sql::TransactionError;
use toolbooth_terms::Terms;
use toolbooth_wire::{ApiError, Code, Hint, HintCode, Millis, contract, text::provider_of};

pub struct Access {
    pub profile: Profile,
    pub keys: Keys,
    pub members: Members,
    pub delegations: Delegations,
    pub approvals: Approvals,
    pub provider_keys: ProviderKeys,
}

impl Access {
    /// Whether the tool would be called with the account's own provider key.
    pub fn has_own_key(&self, terms: &Terms) -> bool {
        terms.connector.auth.is_some() && self.provider_keys.has(&terms.provider)
    }

    /// For a tool whose provider the operator has set no key for.
    pub fn check_own_key(&self, tool_id: &str) -> Result<(), ApiError> {
        let provider = provider_of(tool_id);
        if self.provider_keys.has(provider) {
            return Ok(());
        }
        let message = format!("`{tool_id}` cannot run: the operator has set no key for `{provider}`.");
        Err(ApiError::new(Code::ToolNotExecutable, message, bring_a_key(provider)).with("tool_id", tool_id))
    }

    pub fn check_not_suspended(&self) -> Result<(), ApiError> {
        if !self.profile.is_suspended() {
            return Ok(());
        }
        let hint = Hint::new(HintCode::AskOperator, "Ask the operator to lift the suspension.");
        Err(ApiError::new(Code::Forbidden, "The account is suspended.", hint).with("suspended", true))
    }

    pub fn check_grant(&self, terms: &Terms) -> Result<(), ApiError> {
        if terms.access != contract::Access::Granted || self.profile.is_granted(terms) {
            return Ok(());
        }
        let message = format!("`{}` needs the operator's grant.", terms.tool_id);
        let hint = Hint::new(HintCode::AskOperator, "Ask the operator to grant this tool or its provider.");
        let error = ApiError::new(Code::Forbidden, message, hint).with("tool_id", &terms.tool_id);
        if terms.connector.auth.is_none() {
            return Err(error);
        }
        Err(error.also(bring_a_key(&terms.provider)))
    }

    pub fn bearer_of(&self, maker: Maker<'_>, now: Millis) -> Result<Bearer, TransactionError> {
        let key = self.keys.get(maker.key_id)?;
        key.check_live(now)?;
        if maker.app_id.is_none() {
            return Ok(Bearer::new(key, None));
        }
        match self.delegations.app_of(maker)? {
            Some(app) => Ok(Bearer::new(key, Some(app))),
            None => Err(ApiError::unauthorized("The app has been disconnected.").into()),
        }
    }
}

fn bring_a_key(provider: &str) -> Hint {
    Hint::new(HintCode::UseOwnKey, format!("The owner can add the account's own key: PUT /v1/credentials/{provider}."))
}
