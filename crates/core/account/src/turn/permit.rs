//! Whether a caller may run a tool at all, and on whose provider key.

use toolbooth_terms::{Terms, bill::Deal};
use toolbooth_wire::{
    ApiError, Code, Hint, HintCode,
    contract::Access,
    limits::{ACCOUNT_BYTES_MAX, OPEN_RUNS_MAX},
};

use super::Turn;
use crate::access::keys::Key;

impl Turn<'_> {
    /// For a tool whose provider the operator has set no key for.
    pub(super) fn check_own_key(&self, tool_id: &str) -> Result<(), ApiError> {
        let provider = tool_id.split('.').next().unwrap_or(tool_id);
        if self.state.provider_keys.has(provider) {
            return Ok(());
        }
        let message = format!("`{tool_id}` cannot run: the operator has set no key for `{provider}`.");
        Err(ApiError::new(Code::ToolNotExecutable, message, bring_a_key(provider)).with("tool_id", tool_id))
    }

    pub(super) fn permit(&self, key: &Key, session_id: Option<&str>, terms: &Terms) -> Result<Deal, ApiError> {
        self.check_not_suspended()?;
        key.check_allowed(&terms.tool_id, &terms.provider)?;
        if key.info().budget.per_session_usd.is_some() && session_id.is_none() {
            return Err(ApiError::invalid("session_id", "is required, because this key has a cap for each session"));
        }
        let has_own_key = terms.connector.auth.is_some() && self.state.provider_keys.has(&terms.provider);
        if !has_own_key {
            self.check_grant(terms)?;
        }
        self.check_room()?;
        if has_own_key {
            return Ok(Deal::OwnKey);
        }
        Ok(self.state.promotions.deal(terms, &self.state.runs, self.now))
    }

    pub(super) fn check_not_suspended(&self) -> Result<(), ApiError> {
        if !self.state.profile.is_suspended() {
            return Ok(());
        }
        let hint = Hint::new(HintCode::AskOperator, "Ask the operator to lift the suspension.");
        Err(ApiError::new(Code::Forbidden, "The account is suspended.", hint).with("suspended", true))
    }

    pub(super) fn check_grant(&self, terms: &Terms) -> Result<(), ApiError> {
        if terms.access != Access::Granted || self.state.profile.is_granted(terms) {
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

    fn check_room(&self) -> Result<(), ApiError> {
        if self.state.runs.open().count() >= OPEN_RUNS_MAX {
            let message = format!("The account is at its limit of {OPEN_RUNS_MAX} open runs.");
            let hint = Hint::new(HintCode::RetryWithSameKey, "Wait for some to end.").with("retry_after_ms", 1_000);
            return Err(ApiError::new(Code::TooManyOpenRuns, message, hint));
        }
        self.check_storage()
    }

    pub(super) fn check_storage(&self) -> Result<(), ApiError> {
        if self.state.size_bytes() >= ACCOUNT_BYTES_MAX {
            let message = format!("The account is at its limit of {ACCOUNT_BYTES_MAX} stored bytes.");
            let hint = Hint::new(HintCode::AskOperator, "Ask the operator for a new account.");
            return Err(ApiError::new(Code::LimitReached, message, hint));
        }
        Ok(())
    }
}

fn bring_a_key(provider: &str) -> Hint {
    Hint::new(HintCode::UseOwnKey, format!("The owner can add the account's own key: PUT /v1/credentials/{provider}."))
}
